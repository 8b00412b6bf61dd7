//! The last resort: one row of what a page says of itself in its title, meta tags and microdata.

use creel_shared::value::Type;

use super::hooks;
use super::names::has_word;
use super::outline::Outline;
use super::plan::{Column, Plan, attr_of, step, text_of};

/// Each column with the elements that may hold it, in their `content` or else their text.
#[rustfmt::skip]
const FACTS: &[(&str, &[&str], Option<Type>)] = &[
    ("title", &["meta[property='og:title']", "title"], Some(Type::Text)),
    ("heading", &["h1"], Some(Type::Text)),
    ("description", &["meta[name=description]", "meta[property='og:description']"], Some(Type::Text)),
    ("price", &["meta[property='product:price:amount']", "meta[property='og:price:amount']", "[itemprop=price]"], Some(Type::Money)),
    ("currency", &["meta[property='product:price:currency']", "[itemprop=priceCurrency]"], Some(Type::Text)),
    ("sku", &["[itemprop=sku]"], Some(Type::Text)),
    ("brand", &["meta[property='product:brand']", "[itemprop=brand] [itemprop=name]", "[itemprop=brand]"], Some(Type::Text)),
    ("ingredients", &["[itemprop=recipeIngredient]", "[itemprop=ingredients]"], Some(Type::Text)),
    ("author", &["meta[name=author]"], Some(Type::Text)),
    ("published", &["meta[property='article:published_time']", "meta[itemprop=datePublished]"], None),
    ("image", &["meta[property='og:image']"], Some(Type::Url)),
];

/// Words of a class that mark the price before a sale.
const FORMER: &[&str] = &["old", "was", "compare", "original", "previous", "strike", "strikethrough", "rrp", "msrp"];

pub fn plan(outline: &Outline) -> Plan {
    let found = |css: &str| hooks::matches(outline, css).unwrap_or_default();
    let column = |(name, choices, hint): &(&str, &[&str], Option<Type>)| {
        choices.iter().find_map(|css| {
            let node = &outline.nodes[*found(css).first()?];
            let selector = match node.element.attr("content").filter(|content| !content.trim().is_empty()) {
                Some(_) => attr_of(css, "content"),
                None => (node.text > 0).then(|| step("css", css))?,
            };
            Some(Column::new(name, selector).hinted(*hint).listed(*name == "ingredients"))
        })
    };
    let mut columns = Vec::from_iter(std::iter::once(Column::of_page_url()).chain(FACTS.iter().filter_map(column)));
    let price = own_price(outline);
    if let Some(selector) = price.as_ref().filter(|_| columns.iter().all(|column| column.name != "price")) {
        columns.push(Column::new("price", selector).hinted(Type::Money));
    }
    if columns.len() == 1 {
        columns.push(Column::new("text", step("css", "body")).hinted(Type::Text));
    }
    // A page that marks one thing as its subject is about that, whatever else it lists.
    let is_headed = |kind: &str| {
        let things = found(&format!("[itemtype$='schema.org/{kind}']"));
        things.len() == 1
            || outline.named("h1").take(3).any(|h1| things.iter().any(|at| outline.within(*at).contains(&h1)))
    };
    let is_product =
        price.is_some() || is_headed("Product") || !found("meta[property='og:type'][content$=product]").is_empty();
    let (rank, table) = match is_product {
        _ if is_headed("Recipe") => (76.0, "recipe"),
        true => (if price.is_some() { 84.0 } else { 76.0 }, "product"),
        false => (30.0, "page"),
    };
    Plan::of_page(rank, "the page's title and meta tags", table, columns)
}

/// A selector for the one price that stands by the page's heading. On a listing, several would.
fn own_price(outline: &Outline) -> Option<String> {
    let is_price = |place: &usize| {
        let node = &outline.nodes[*place];
        (1..30).contains(&node.text)
            && node.element.attr("class").is_some_and(|class| has_word(class, &["price"]) && !has_word(class, FORMER))
            && !outline.is_struck(*place)
            && outline.text(*place).contains(char::is_numeric)
    };
    let heading = outline.named("h1").find(|place| !outline.nodes[*place].is_aside)?;
    let prices = |block: usize| Vec::from_iter(outline.within(block).filter(is_price));
    let near = outline.ancestors(heading).take(2).map(prices).find(|prices| !prices.is_empty())?;
    let (first, last) = (*near.first()?, *near.last()?);
    let is_alone = outline.within(outline.nodes[first].parent?).contains(&last);
    let is_own = first > heading && !(heading..first).any(|place| matches!(outline.name(place), "h2" | "h3" | "h4"));
    let own = Some(hooks::describe(outline.nodes[first].element)).filter(|_| is_alone && is_own && near.len() < 6)?;
    let css = hooks::locate(outline, &[first], &own)?;
    // A column takes the first match, which may be the old price.
    let css = [css.clone(), css + ":not(del, s, del *, s *)"]
        .into_iter()
        .find(|css| hooks::matches(outline, css).is_some_and(|found| found.first() == Some(&first)))?;
    Some(text_of(&css, outline.holds_sale(first)))
}
