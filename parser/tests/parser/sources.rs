//! What the parser makes of a source file: its version, and the values written in it.

use creel_parser::Parser;
use creel_shared::reading::Reader;

use crate::harness::{JSON, Site, source, source_text};
use crate::types::column;

#[test]
fn the_version_changes_with_a_selector_and_not_with_how_pages_are_fetched() {
    let version = |text: &str| Site::of(text).parser.version().clone();
    let plain = source_text("", "", "name.css = 'h1'");
    let (pages, tables) = plain.split_at(plain.find("[tables").unwrap());
    let pages = pages.replace("shop.example", "other.example");
    let dressed = format!("# A shop.\n[gates]\nmin_rows = 5\n{tables}\n[fetch]\nrate = '9/s'\n{pages}");
    assert_eq!(version(&plain), version(&dressed));
    assert_ne!(version(&plain), version(&plain.replace("h1", "h2")));
}

#[test]
fn each_value_that_does_not_fit_its_column_is_reported_with_its_place() {
    let columns = "a = { css = 'a', type = 'integer', map = { one = 1, half = 0.5 } }\n\
                   b = { css = 'b', type = 'money', min = 10, max = 9.5 }\n\
                   c = { css = 'i', type = 'date', one_of = ['soon'] }";
    let problems = Parser::new(source(&source_text("", "", columns))).unwrap_err().0;
    let keys: Vec<_> = problems.iter().map(|problem| problem.place.key.as_str()).collect();
    assert_eq!(keys, ["a.map.half", "b.min", "c.one_of"].map(|key| format!("tables.items.columns.{key}")));
}

#[test]
fn toml_numbers_and_dates_ignore_the_sites_conventions() {
    let prices = column("type = 'money', decimal_mark = ',', one_of = [1.299, 1_000]");
    assert_eq!(prices.records(JSON, r#"["1,2990", "1.299", "1.000"]"#), ["1.2990", "RULE", "1000"]);
    let days = column("type = 'date', format = '%d/%m/%Y', min = 2025-04-01, max = '30/04/2025'");
    assert_eq!(days.records(JSON, r#"["03/04/2025", "04/03/2025", "01/05/2025"]"#), ["2025-04-03", "RULE", "RULE"]);
}

#[test]
fn map_gives_typed_values_and_an_empty_one_is_absent() {
    let site = column("type = 'integer', optional = true, map = { One = 1, 2 = 20, '-' = '' }");
    assert_eq!(site.records(JSON, r#"[" One", 2, "-", "one"]"#), ["1", "20", "NULL", "UNMAPPED"]);
}
