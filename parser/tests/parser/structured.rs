//! JSON-LD and page state, as sites ship them.

use crate::harness::{HTML, Site};

fn page(blocks: &[&str]) -> String {
    let scripts: String =
        blocks.iter().map(|json| format!("<script type='application/ld+json'>{json}</script>")).collect();
    format!("{scripts}<h1>Shop</h1><p>Kettles and more.</p>")
}

fn name() -> Site {
    Site::new("", "", "name = { jsonld = 'Product', json = '$.name' }")
}

#[test]
fn an_item_is_found_wherever_it_is_nested_and_however_its_type_is_written() {
    for block in [
        r#"{"@type": "Product", "name": "Kettle"}"#,
        r#"[{"@type": "WebSite", "name": "Shop"}, {"@type": "product", "name": "Kettle"}]"#,
        r#"{"@graph": [{"@type": ["Thing", "schema:Product"], "name": "Kettle"}]}"#,
        r#"{"@type": "WebPage", "mainEntity": {"@type": "https://schema.org/Product", "name": "Kettle"}}"#,
    ] {
        assert_eq!(name().records(HTML, page(&[block])), ["Kettle"], "{block}");
    }
}

#[test]
fn broken_json_is_read_and_a_hopeless_block_hides_no_other() {
    for block in [
        "{\"@type\": \"Product\", \"name\": \"Steel\n\t kettle\"}",
        r#"{"@type": "Product", "name": "Steel kettle", "tags": [1,],}"#,
        r#"{"@type": "Product", "name": "Steel kettle"};"#,
        r#"<!-- {"@type": "Product", "name": "Steel kettle"} -->"#,
        r#"{"@type": "WebSite"}, {"@type": "Product", "name": "Steel kettle"}"#,
        r#"{"@type": "Product", "name": "Steel kettle", "brand": "Ann\'s \\'s"}"#,
        "//<![CDATA[\n{\"@type\": \"Product\", \"name\": \"Steel kettle\"}\n//]]>",
    ] {
        assert_eq!(
            name().records(HTML, page(&[r#"{"@type": "Product", "name": }"#, block])),
            ["Steel kettle"],
            "{block}"
        );
    }
}

#[test]
fn strings_are_decoded_but_in_a_json_column() {
    let columns =
        "a = { jsonld = 'Product', json = '$.name' }\nb = { jsonld = 'Product', json = '$.name', type = 'json' }";
    let read = Site::new("", "", columns).records(HTML, page(&[r#"{"@type": "Product", "name": "Tea &amp;  cake"}"#]));
    assert_eq!(read, [r#"Tea & cake|"Tea &amp;  cake""#]);
}

#[test]
fn a_gap_is_filled_from_the_same_thing_and_never_from_another() {
    let site = Site::new("", "", "sku = { jsonld = 'Product', json = '$.sku', optional = true }");
    let kettle = r#"{"@type": "Product", "name": "Kettle"}"#;
    assert_eq!(site.records(HTML, page(&[kettle, r#"{"@type": "Product", "name": "Kettle", "sku": "K"}"#])), ["K"]);
    assert_eq!(site.records(HTML, page(&[kettle, r#"{"@type": "Product", "name": "Mug", "sku": "M"}"#])), ["NULL"]);
}

#[test]
fn items_are_rows_in_document_order_with_their_digits() {
    let site = Site::new("", "rows.jsonld = 'Offer'", "price = { json = '$.price', type = 'money' }");
    let offers =
        r#"{"@type": "Product", "offers": [{"@type": "Offer", "price": 1.299}, {"@type": "Offer", "price": "2.50"}]}"#;
    assert_eq!(site.records(HTML, page(&[offers, r#"{"@type": "Offer", "price": 3.10}"#])), ["1.299", "2.50", "3.10"]);
}

#[test]
fn page_state_is_found_in_whichever_script_holds_it() {
    let site = Site::new("", "", "sku = { css = 'script', json = '$.product.sku' }");
    assert_eq!(
        site.records(HTML, r#"<script>go()</script><script>{}</script><script>{"product": {"sku": "K"}}</script>"#),
        ["K"]
    );
}

#[test]
fn first_takes_the_earliest_selector_that_gives_a_value() {
    let site = Site::new("", "", "name.first = [{ jsonld = 'Product', json = '$.name' }, { css = 'h1' }]");
    assert_eq!(site.records(HTML, page(&[r#"{"@type": "Product", "name": "Kettle"}"#])), ["Kettle"]);
    assert_eq!(site.records(HTML, page(&[r#"{"@type": "Product", "name": ""}"#])), ["Shop"]);
}

#[test]
fn text_can_be_an_elements_own_or_its_markup() {
    let site = Site::new("", "", "own = { css = 'p', text = 'own' }\nhtml = { css = 'p', text = 'html' }");
    assert_eq!(site.records(HTML, "<p>Now <s>9</s> 5 &amp; up</p>"), ["Now 5 & up|Now <s>9</s> 5 &amp; up"]);
}
