//! Nested rows, lists, and what stands in for an absent value.

use crate::harness::{HTML, JSON, Site};

#[test]
fn inner_rows_read_their_parent_and_their_page() {
    let rows = "rows = [{ json = '$.products[*]' }, { json = '$.variants[*]' }]";
    let columns =
        "sku.json = '$.sku'\nof = { json = '$.name', from = 'parent' }\nin = { json = '$.name', from = 'page' }";
    let body = r#"{"name": "Shop", "products": [{"name": "Mug", "variants": [{"sku": "a"}, {"sku": "b"}]},
                   {"name": "None", "variants": []}, {"name": "Pot", "variants": [{"sku": "c"}]}]}"#;
    assert_eq!(Site::new("", rows, columns).records(JSON, body), ["a|Mug|Shop", "b|Mug|Shop", "c|Pot|Shop"]);
}

#[test]
fn the_levels_of_rows_may_differ_in_kind() {
    let rows = "rows = [{ css = 'section' }, { attr = 'data-sizes', json = '$[*]' }]";
    let site = Site::new("", rows, "size.json = '$'\nname = { css = 'h2', from = 'parent' }");
    let body = "<section data-sizes='[1, 2]'><h2>Mug</h2></section><section data-sizes='[oops'><h2>Pot</h2></section>";
    assert_eq!(site.records(HTML, body), ["1|Mug", "2|Mug", "BAD_JSON"]);
}

#[test]
fn a_list_is_every_match_and_one_bad_item_rejects_its_row() {
    let site = Site::new(
        "",
        "rows.css = 'ul'",
        "sizes = { css = 'li', list = true, type = 'integer', max = 9, null_if = '-' }",
    );
    let body = "<ul><li>1<li><li>-<li>2</ul><ul><li>1<li>x</ul><ul><li>10</ul><ul></ul>";
    assert_eq!(site.records(HTML, body), ["[1,2]", "BAD_NUMBER", "RULE", "MISSING"]);
}

#[test]
fn a_json_array_is_a_list_even_when_empty() {
    let read = |keys: &str| {
        let site = Site::new("", "rows.json = '$[*]'", &format!("tags = {{ json = '$.tags', list = true, {keys} }}"));
        site.records(JSON, r#"[{"tags": ["a", null, "b"]}, {"tags": "c"}, {"tags": []}, {}]"#)
    };
    assert_eq!(read("optional = true"), [r#"["a","b"]"#, r#"["c"]"#, "[]", "NULL"]);
    assert_eq!(read("default = []")[3], "[]");
}

#[test]
fn a_default_stands_for_an_absent_value_and_never_for_an_unreadable_one() {
    let site = Site::new(
        "",
        "rows.json = '$[*]'",
        "n = { json = '$.n', type = 'integer', default = 0, null_if = ['n/a', -1] }",
    );
    let body = r#"[{}, {"n": null}, {"n": " n/a "}, {"n": -1}, {"n": "many"}, {"n": 3}]"#;
    assert_eq!(site.records(JSON, body), ["0", "0", "0", "0", "BAD_NUMBER", "3"]);
}

#[test]
fn a_columns_null_if_replaces_the_sources() {
    let text = crate::harness::source_text(
        "",
        "",
        "a = { json = '$[0]', optional = true }\nb = { json = '$[0]', null_if = [] }",
    );
    assert_eq!(Site::of(&format!("null_if = 'NA'\n{text}")).records(JSON, r#"["NA"]"#), ["NULL|NA"]);
}
