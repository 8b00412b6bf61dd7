//! The columns of a group of cards: which part is the title, the link or the price, and what the others are called.

use std::collections::HashSet;

use creel_shared::value::Type;

use super::card_parts::{Cards, FACTS, Part, varies};
use super::hooks;
use super::names::{self, has_word, words};
use super::outline::Outline;
use super::plan::{Column, attr_of, step, text_of};

const MOST_CARDS: usize = 60;
const MOST_PARTS: usize = 12;
/// Words of a class that say nothing of the value.
#[rustfmt::skip]
const FILLER: &[&str] = &[
    "product", "card", "item", "post", "entry", "listing", "result", "job", "event", "article", "color", "wrapper",
    "wrap", "container", "box", "inner", "link", "field", "value", "styles", "style", "module", "woocommerce", "loop",
];
/// Beside `price`, these do not make it another price.
const PLAIN_PRICE: &[&str] = &["price", "amount", "current", "final", "now", "text"];

pub struct Card {
    pub columns: Vec<Column>,
    /// How much of the cards' text the columns hold, from 0 to 1. Sections that only share a class score low.
    pub regularity: f64,
    /// Some part tells nearly all of them apart. None does where they are the two halves of each true card.
    pub are_whole: bool,
}

pub fn of(outline: &Outline, members: &[usize]) -> Card {
    let cards = Cards { outline, members: &members[..members.len().min(MOST_CARDS)] };
    let mut parts = cards.parts();
    let text = |place: &usize| outline.nodes[*place].text;
    let held: usize = parts.iter().flat_map(|part| part.places.iter().flatten()).map(text).sum();
    let regularity = (held as f64 * 1.5 / cards.members.iter().map(text).sum::<usize>().max(1) as f64).min(1.0);

    let is_telling =
        |part: &Part| HashSet::<&String>::from_iter(part.texts.iter().flatten()).len() * 4 >= cards.members.len() * 3;
    let are_whole = parts.iter().any(is_telling);

    let title = cards.title(&parts).map(|place| parts.remove(place));
    let link = cards.link(title.as_ref());
    let mut columns = Vec::from_iter(title.iter().map(|title| cards.title_column(title, link.as_ref())));
    if let Some(link) = link {
        // Any other link that differs on this page may still be an author's or a tag's, and so is no key.
        let is_own = |title: &Part| outline.within(link.first()).contains(&title.first()) || cards.have_one_target();
        let name = if link.name == "url" || title.as_ref().is_some_and(is_own) { "url" } else { "link" };
        let selector = if link.css.is_empty() { step("attr", "href") } else { attr_of(&link.css, "href") };
        columns.push(Column::new(name, selector).hinted(Type::Url));
    }
    columns.extend(parts.iter().take(MOST_PARTS).map(|part| cards.column(part)));
    columns.extend([cards.own_text(), cards.rating(), cards.image(), cards.id()].into_iter().flatten());
    Card { columns, regularity, are_whole }
}

impl Cards<'_> {
    fn title(&self, parts: &[Part]) -> Option<usize> {
        let outline = self.outline;
        let usual = |test: &dyn Fn(&Part) -> bool| {
            let is_usual = |part: &Part| part.filled() * 5 >= self.members.len() * 4 && !has_word(&part.name, FACTS);
            parts.iter().position(|part| is_usual(part) && varies(&part.texts) && test(part))
        };
        let is_link = |part: &Part| {
            let node = &outline.nodes[part.first()];
            !part.is_list && (node.link_text == node.text || outline.name(self.members[0]) == "a")
        };
        usual(&|part| matches!(outline.name(part.first()), "h1" | "h2" | "h3" | "h4" | "h5" | "h6"))
            .or_else(|| usual(&|part| has_word(&part.name, &["title", "name", "headline", "heading", "titleline"])))
            .or_else(|| usual(&is_link))
    }

    /// The card's own link: that of its title, else the first that differs from card to card.
    fn link(&self, title: Option<&Part>) -> Option<Part> {
        let of_title = title.into_iter().flat_map(|title| [title.css.clone(), format!("{} a", title.css)]);
        let near = std::iter::once(String::new()).chain(of_title).map(|css| self.part(&css, "url"));
        let is_own = |part: &Part| {
            let targets = self.attrs(part, "href").into_iter().flatten();
            let targets: HashSet<&str> = targets.filter(|href| !href.starts_with("javascript:")).collect();
            !part.is_list && targets.len() * 10 >= self.members.len() * 9
        };
        let near = near.map(|part| Part { is_list: false, ..part }).find(is_own);
        let others = || self.gather(|place| self.outline.name(place) == "a").into_iter();
        near.or_else(|| {
            others()
                .map(|part| Part { is_list: part.is_list && title.is_none(), name: String::new(), ..part })
                .find(is_own)
        })
    }

    fn have_one_target(&self) -> bool {
        let target = |place: usize| self.outline.nodes[place].element.attr("href");
        self.members
            .iter()
            .all(|card| HashSet::<&str>::from_iter(self.outline.within(*card).filter_map(target)).len() < 2)
    }

    /// A title that is cut short is often whole in its link's `title`.
    fn title_column(&self, title: &Part, link: Option<&Part>) -> Column {
        let by_text = step("css", &title.css);
        let whole = [Some(title), link].into_iter().flatten().filter(|part| !part.css.is_empty()).find_map(|part| {
            let attrs = self.attrs(part, "title");
            let is_cut = |(text, whole): (&Option<String>, &Option<&str>)| {
                let start = text.as_ref().and_then(|text| text.strip_suffix("...").or_else(|| text.strip_suffix('…')));
                start.zip(*whole).is_some_and(|(start, whole)| whole.starts_with(start.trim_end()))
            };
            let by_attr = attr_of(&part.css, "title");
            title.texts.iter().zip(&attrs).any(is_cut).then(|| match attrs.iter().all(Option::is_some) {
                true => by_attr,
                false => format!("first = [{{ {by_attr} }}, {{ {by_text} }}]"),
            })
        });
        Column::new("title", whole.unwrap_or(by_text)).hinted(Type::Text)
    }

    fn column(&self, part: &Part) -> Column {
        let (mut name, mut css) = (self.name(part), part.css.clone());
        let is_price =
            has_word(&name, &["price"]) && part.texts.iter().flatten().any(|it| it.contains(char::is_numeric));
        if is_price && part.places.iter().flatten().all(|place| self.outline.is_struck(*place)) {
            name = "old_price".to_owned();
        } else if is_price && self.may_be_struck(part) {
            css += ":not(del, s, del *, s *)";
        }
        let has_attr = |attr: &&str| self.attrs(part, attr).iter().flatten().count() == part.filled();
        let exact = ["datetime", "content"].into_iter().find(has_attr);
        let is_on_sale = is_price && part.places.iter().flatten().any(|place| self.outline.holds_sale(*place));
        let selector = exact.map_or_else(|| text_of(&css, is_on_sale), |attr| attr_of(&css, attr));
        Column::new(&name, selector).listed(part.is_list).hinted(is_price.then_some(Type::Money))
    }

    /// Where a price's box holds an amount, it holds two in a sale, and the old one comes first.
    fn may_be_struck(&self, part: &Part) -> bool {
        let class = |place: usize| self.outline.nodes[place].element.attr("class");
        let boxes =
            self.outline.ancestors(part.first()).take(3).filter_map(class).filter(|it| has_word(it, &["price"]));
        boxes.count() > usize::from(part.css.contains('>') || self.outline.nodes[part.first()].element.is_block())
            || part.places.iter().flatten().any(|place| self.outline.is_struck(*place))
    }

    fn name(&self, part: &Part) -> String {
        let is_amount = |text: &String| {
            text.len() < 24 && text.contains(['$', '€', '£', '¥', '₹']) && text.contains(char::is_numeric)
        };
        let mut telling = words(part.name.rsplit("__").next().unwrap_or_default());
        telling.retain(|word| !FILLER.contains(&word.as_str()));
        let of_card = words(&hooks::describe(self.outline.nodes[self.members[0]].element));
        if telling.len() > 1 && of_card.contains(&telling[0]) {
            telling.remove(0);
        }
        let is_tag = part.name == self.outline.name(part.first()) && !part.css.contains(['.', '[']);
        if let Some(label) = self.label(part).filter(|_| is_tag || telling.is_empty()) {
            return label;
        }
        match telling.join("_").as_str() {
            _ if (is_tag || telling.is_empty()) && part.texts.iter().flatten().all(is_amount) => "price".to_owned(),
            _ if part.is_price() && telling.iter().all(|word| PLAIN_PRICE.contains(&word.as_str())) => {
                "price".to_owned()
            }
            "time" if is_tag => "date".to_owned(),
            "address" => "address".to_owned(),
            _ if is_tag && part.is_list => "tags".to_owned(),
            "h2" | "h3" | "h4" | "h5" | "h6" => "subtitle".to_owned(),
            _ if is_tag || telling.is_empty() => "text".to_owned(),
            name if part.is_list => names::table(name),
            name => name.to_owned(),
        }
    }

    /// The words that stand before it in every card, as a `dt` does.
    fn label(&self, part: &Part) -> Option<String> {
        let outline = self.outline;
        let before = |place: &usize| {
            let sibling = outline.children(outline.nodes[*place].parent?).take_while(|at| at < place).last()?;
            let is_label = matches!(outline.name(sibling), "dt" | "th" | "label" | "strong" | "b");
            (is_label && outline.nodes[sibling].text < 30).then(|| outline.text(sibling))
        };
        let mut labels = part.places.iter().flatten().map(before);
        labels.next()?.filter(|first| labels.all(|label| label.as_ref() == Some(first)))
    }

    /// What a card says outside its elements.
    fn own_text(&self) -> Option<Column> {
        let own = |card: &usize| Some(words(self.outline.nodes[*card].element.own_text().trimmed()));
        varies(&Vec::from_iter(self.members.iter().map(own)))
            .then(|| Column::new("text", r#"css = ":scope", text = "own""#))
    }

    /// Stars that are drawn by a class, such as `rating four`.
    fn rating(&self) -> Option<Column> {
        let is_drawn = |place: usize| {
            let node = &self.outline.nodes[place];
            node.text == 0 && node.element.attr("class").is_some_and(|class| has_word(class, &["rating", "stars"]))
        };
        let part = self.gather(is_drawn).into_iter().find(|part| varies(&self.attrs(part, "class")))?;
        let pattern = format!(r"{} (\S+)", regex::escape(&part.name).replace(r"\-", "-"));
        Some(Column::new("rating", format!("{}, {}", attr_of(&part.css, "class"), step("regex", &pattern))))
    }

    fn image(&self) -> Option<Column> {
        let plain = self.part("img", "image");
        std::iter::once(plain).chain(self.gather(|place| self.outline.name(place) == "img")).find_map(|part| {
            // Until a script runs, a lazy image's `src` is a placeholder.
            let attr = ["data-src", "data-lazy-src", "data-original", "src"].into_iter().find(|attr| {
                let values = self.attrs(&part, attr);
                varies(&values) && !values.iter().flatten().any(|value| value.starts_with("data:"))
            })?;
            Some(Column::new("image", attr_of(&part.css, attr)).hinted(Type::Url))
        })
    }

    fn id(&self) -> Option<Column> {
        let card = self.part("", "id");
        let names = [("data-sku", "sku"), ("data-product-id", "id"), ("data-item-id", "id"), ("data-id", "id")];
        // Small numbers are places on the page, which the next page uses again.
        let is_id = |value: &Option<&str>| value.is_some_and(|value| value.len() > 3 || value.parse::<u32>().is_err());
        let (attr, name) = names.into_iter().find(|(attr, _)| self.attrs(&card, attr).iter().all(is_id))?;
        Some(Column::new(name, step("attr", attr)).hinted(Type::Text))
    }
}
