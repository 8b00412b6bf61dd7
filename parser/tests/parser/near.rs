//! What `try` says is near a selector that missed.

use crate::harness::{HTML, JSON, Site, fetch};

const SHOP: &str = r#"<html><body><h1>Lamps</h1><ul>
  <li class="product-card"><a href="/1"><img data-src="/1.png"></a><b class="price_now">9.50</b><i>In stock (3)</i></li>
  <li class="product-card"><a href="/2"><img data-src="/2.png"></a><b class="price_now">12.00</b></li></ul>
  <nav><span class="next"><a href="?page=2">More</a></span></nav><meta itemprop="brand" content="Lumo">
  <script type="application/ld+json">{"@type":"Product","name":"Lamp","offers":{"@type":"Offer","gtin":"401"}}</script>
  <script id="state" type="application/json">{"props":{"rating":4.5}}</script>
  <script>track({"warranty": 2});</script></body></html>"#;
const CARDS: &str = "rows = { css = 'li' }";
const API: &str = r#"{"shop":"Lumo","data":{"items":[{"id":1,"unitPrice":9.5,"seller":{"name":"Ann"},"note":null}]}}"#;
const ITEMS: &str = "rows = { json = '$.data.items[*]' }";

/// Each miss as its key, and then its hints, a line each.
fn told(site: &Site, content_type: &str, body: &str) -> String {
    let (fetch, mut lines) = (fetch(200, content_type, body.as_bytes()), Vec::new());
    for miss in site.parser.misses(&fetch, &body.as_bytes().into(), &Default::default()) {
        lines.push(miss.key + &miss.share.map(|(missed, all)| format!(" {missed}/{all}")).unwrap_or_default());
        lines.extend(miss.hints);
    }
    lines.join("\n")
}

#[track_caller]
fn check(content_type: &str, body: &str, table: &str, cases: &[(&str, &str)]) {
    for (column, hint) in cases {
        let told = told(&Site::new("", table, column), content_type, body);
        assert!(told.contains(hint), "{column} should be told {hint}, and was told:\n{told}");
    }
}

#[test]
fn selectors_that_find_something_get_no_hint() {
    let columns = "price = { css = 'b' }\nstock = { css = 'i', optional = true }";
    assert_eq!(told(&Site::new("next = { css = '.next a' }", CARDS, columns), HTML, SHOP), "");
}

#[test]
fn computed_columns_and_filtered_rows_get_no_hint() {
    let columns = "stock = { css = 'i' }\nsame = { expr = 'row.stock' }";
    assert_eq!(told(&Site::new("", &format!("{CARDS}\nwhere = 'row.stock is not none'"), columns), HTML, SHOP), "");
}

#[test]
fn css_is_told_how_far_it_matches_and_what_would_match() {
    let site = Site::new("", "", "v = { css = 'ul li .price' }");
    assert_eq!(
        told(&site, HTML, SHOP),
        "items.v\n`ul li` matches 2 elements, and `ul li .price` none\n`ul li .price_now` matches 2 elements: \"9.50\""
    );
    let cases = [
        ("v = { css = 'li.productCard b' }", r#"`li.product-card b` matches 2 elements: "9.50""#),
        ("v = { css = 'h1 ul' }", "`h1 + ul` matches 1 element"),
        ("v = { css = 'ul > b' }", "`ul b` matches 2 elements"),
        ("v = { css = '#price_now' }", "`.price_now` matches 2 elements"),
        ("v = { css = 'main ul b' }", "`ul b` matches 2 elements"),
        ("v = { css = ['.gone', '.brand'] }", "`[itemprop='brand']` matches 1 element"),
        ("v = { first = [{ css = 'h9' }, { css = 'li:nth-child(7) b' }] }", "`li b` matches 2 elements"),
        ("v = { css = 'a[title=\"x, y > z\"]' }", "`a` matches 3 elements"),
    ];
    check(HTML, SHOP, "", &cases);
}

#[test]
fn a_column_is_told_what_lies_outside_its_row() {
    let cases = [
        (
            "v = { css = 'h1' }",
            r#"outside this row, `h1` matches 1 element: "Lamps"; if all rows share it, add from ="#,
        ),
        ("v = { xpath = '//h1' }", r#"add from = "page""#),
        ("v = { css = 'li' }", r#"is the row itself, and `css` looks within it; write css = ":scope""#),
        ("v = { css = 'ul li .prices' }", "`ul li .price_now` matches 1 element"),
        ("v = { css = '.zzz' }", "the row holds `a`, `img`, `b.price_now`, `i`"),
        ("v = { css = 'i' }", "items.v 1/2\nthe first is row 2"),
    ];
    check(HTML, SHOP, CARDS, &cases);
}

#[test]
fn a_later_step_that_misses_is_told_what_it_was_given() {
    let cases = [
        ("v = { css = 'img', attr = 'src' }", r#"it finds a <img> with no `src`; it has data-src="/1.png""#),
        ("v = { css = 'li', attr = 'href' }", r#"a <a> within it has one: "/1""#),
        (r"v = { css = 'i', regex = '(\d+) left' }", r#"`regex` does not match the text: "In stock (3)""#),
        ("v = { css = 'i', regex = 'in stock' }", "open it with (?i)"),
        ("v = { css = 'b', regex = '12' }", r#"it does fit match 2: "12.00""#),
        (r"v = { regex = 'warranty: (\d+)' }", r#"{"warranty": 2}"#),
        ("v = { css = 'meta' }", r#"content="Lumo""#),
        ("v = { css = 'a' }", r#"match 3 has a value: "More""#),
        ("v = { css = 'h1', null_if = ['Lamps'] }", "`null_if`"),
    ];
    check(HTML, SHOP, "", &cases);
}

#[test]
fn content_in_json_ld_or_a_script_is_pointed_at() {
    let cases = [
        ("v = { css = '.gtin' }", r#"{ jsonld = "Product", json = "$.offers.gtin" } gives 1 value: "401""#),
        ("rating = { css = '.stars' }", r#"{ css = "script#state", json = "$.props.rating" } gives 1 value: "4.5""#),
        ("v = { css = '.warranty' }", "a script has the key `warranty`"),
        ("v = { jsonld = 'Recipe', json = '$.name' }", "the page's JSON-LD types are Product, Offer"),
        ("v = { jsonld = 'Product', json = '$.gtin' }", r#"`$.offers.gtin` gives 1 value: "401""#),
        ("v = { css = '#state', json = '$.props.ratings' }", "`$.props.rating` gives"),
    ];
    check(HTML, SHOP, "", &cases);
}

#[test]
fn a_json_path_is_told_where_it_stops() {
    let cases = [
        (
            "v = { json = '$.unit_price' }",
            "`$` has no key `unit_price`; the nearest: \"unitPrice\"\n`$.unitPrice` gives",
        ),
        ("v = { json = '$.name' }", r#"`$.seller.name` gives 1 value: "Ann""#),
        ("v = { json = '$.zzz' }", r#"its keys are "id", "unitPrice", "seller", "note""#),
        ("v = { json = '$.shop' }", r#"with from = "page" it gives 1 value: "Lumo""#),
        ("v = { json = '$.note' }", "it is there, and is null"),
        ("v = { json = '$.id.value' }", "the path stops at `$.id`"),
    ];
    check(JSON, API, ITEMS, &cases);
    let id = "v = { json = '$.id' }";
    check(JSON, API, "rows = { json = '$.items[*]' }", &[(id, "items, rows"), (id, "`$.data.items[*]` gives 1 value")]);
    check(JSON, API, "rows = { json = '$.data.items' }", &[(id, "end `rows` with [*]")]);
}

#[test]
fn an_xpath_is_told_its_first_failing_step() {
    let feed = "<rss xmlns:dc='urn:dc'><channel><item><pubDate>May</pubDate><dc:creator>Ann</dc:creator></item></channel></rss>";
    let cases = [
        ("v = { xpath = '/rss/item/pubDate' }", "`/rss` matches 1 node, and `/rss/item` none"),
        ("v = { xpath = '/rss/item/pubDate' }", r#"`/rss//item/pubDate` matches 1 node: "May""#),
        ("v = { xpath = 'normalize-space(substring(//item/date, 2))' }", "`//item/pubDate` matches"),
        ("v = { xpath = '//item/pubdate' }", "`//item/pubDate` matches"),
        ("v = { xpath = '//item/creator' }", r#"`//item/*[local-name()='creator']` matches 1 node: "Ann""#),
    ];
    check("application/xml", feed, "", &cases);
    check(
        HTML,
        SHOP,
        "",
        &[("v = { xpath = '//b[@class=\"price\"]' }", "`//b[@class=\"price_now\"]` matches 2 nodes")],
    );
}

#[test]
fn a_field_is_told_the_nearest_header() {
    let columns = "id = { field = 'id' }\nv = { field = 'Unit Prise', optional = true }";
    check("text/csv", "id,Unit Price\n1,2\n", "", &[(columns, r#"the nearest: "Unit Price""#)]);
}

#[test]
fn rows_links_and_expect_are_explained_too() {
    let page =
        "expect = { css = 'ul.products' }\nnext = { css = '.next' }\nfollow = [{ css = '.card a', page = 'page' }]";
    let told = told(&Site::new(page, "rows = [{ css = 'ul' }, { css = 'li.tile' }]", "v = { css = 'b' }"), HTML, SHOP);
    for hint in [
        "expect\n`ul` matches 1 element, and `ul.products` none",
        "next\nit finds a <span> with no `href`",
        "follow to page\n`.product-card a` matches 2 elements: \"/1\"",
        "items, rows\n`li` matches 2 elements, and `li.tile` none",
    ] {
        assert!(told.contains(hint), "{hint} is not in:\n{told}");
    }
}

#[test]
fn with_a_mask_in_the_source_no_hint_quotes_the_page() {
    let page = r#"<p class="emails" title="ann@x.example">ann@x.example</p>
        <script>{"ann@x.example":{"email":"ann@x.example"}}</script>"#;
    for selector in [
        "css = '.email'",
        "css = 'p', attr = 'alt'",
        "css = 'p', regex = '^x'",
        "css = 'script', json = '$.email'",
        "xpath = '//p[@title=\"ann\"]'",
        "regex = 'email=(.*)'",
    ] {
        let columns = format!("hidden = {{ css = 'p', mask = 'redact' }}\nv = {{ {selector} }}");
        let told = told(&Site::new("", "", &columns), HTML, page);
        assert!(told.lines().count() > 1 && !told.contains("ann@"), "{selector} was told:\n{told}");
    }
}

#[test]
fn js_is_told_what_the_scripts_assign() {
    let page = r#"<h1>Lamp</h1><script>window["__STATE__"] = {item: {stock: 3}}; var shop = [1]</script>
      <script id="__DATA__" type="application/json">{}</script>"#;
    let cases = [
        ("v = { js = 'window.__STATE' }", r#"the nearest: "window.__STATE__""#),
        ("v = { js = 'other' }", r#"scripts assign "window.__STATE__", "shop""#),
        ("v = { js = 'window.__DATA__' }", r#"css = "script#__DATA__""#),
        ("v = { js = '__STATE__', json = '$.item.stok' }", "`$.item.stock` gives 1 value"),
        ("v = { css = '.stock' }", r#"{ js = "window.__STATE__", json = "$.item.stock" } gives 1 value"#),
    ];
    check(HTML, page, "", &cases);
}
