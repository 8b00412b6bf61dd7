//! `[tables.NAME]`, with its columns and their selectors.

use super::{SOURCE, assert_one_problem, assert_refused_at};

#[test]
fn bad_selectors_and_columns_are_refused() {
    assert_refused_at(
        "#columns",
        &[
            ("a = { css = 'h1::text' }", "leave out ::text"),
            ("a = { css = 'p:contains(x)' }", ":contains() is not CSS"),
            ("a = { css = '//h1' }", "looks like XPath"),
            ("a = { css = ['h1', 'a['] }", "check its brackets"),
            ("a = { json = 'name' }", "it must start with `$`"),
            ("a = { json = '$[' }", "is not a JSONPath"),
            ("a = { regex = '(' }", "is not a regex: unclosed group"),
            ("a = { attr = 'a b' }", "name one attribute"),
            ("a = { meta = 'uri' }", "did you mean `url`?"),
            ("a = { meta = 'header:Set-Cookie' }", "is private"),
            ("a = { meta = 'url', css = 'a' }", "keep one of them"),
            ("a = { css = 'a', map = {} }", "an empty map"),
            ("a = { css = 'a', map = 'x' }", "expected a table"),
            ("a = { css = 'a', map = { x = [1] } }", "expected text, a decimal number"),
            ("a = { css = 'a', type = 'float' }", "is not one of text, integer, decimal"),
            ("a = { css = 'a', optional = 'yes' }", "true or false, without quotes"),
            ("a = { css = 'a', format = '%Y' }", "this is for dates and timestamps"),
            ("a = { css = 'a', decimal_mark = ',' }", "this is for numbers,"),
            ("a = { css = 'a', min = 1 }", "this is for numbers, dates and timestamps"),
            ("a = { css = 'a', on_violation = 'flag' }", "the column has no rule"),
            ("a = { css = 'a', type = 'date', format = 'DD/MM/YYYY' }", "with a year, month and day"),
            ("xmin = { css = 'a' }", "a system column"),
            ("_url = { css = 'a' }", "a column of its own"),
            ("_creel_x = { css = 'a' }", "a column of its own"),
            ("' ' = { css = 'a' }", "cannot be blank"),
            (&format!("'{}' = {{ css = 'a' }}", "é".repeat(32)), "it has 64 bytes, and the limit is 63"),
        ],
    );
}

#[test]
fn bad_tables_are_refused() {
    let (key, id) = (r#"key = ["id"]"#, r#"id = { css = ".id" }"#);
    for (old, new, expected) in [
        (key, "", "`key` is missing"),
        (key, "key = ['sku']", "no column is called \"sku\"; choose from id"),
        (key, "key = ['id', 'id']", "named twice"),
        (key, "load = 'partition'", "`partition_by` is missing"),
        (key, "load = 'append'\norder_by = 'id'", "the table has no `key`"),
        ("#table", "load = 'append'", "a table loaded by append has no key"),
        ("#table", "partition_by = 'id'", "this is for load = \"partition\""),
        ("#table", "rows = { json = '$[*]' }", "`rows` are not elements"),
        ("page = \"list\"", "", "`page` is missing"),
        (id, "id = { css = 'a', optional = true }", "a key column cannot be `optional`"),
        (id, "id = { css = 'a', track = false }", "for a column outside the key"),
        (id, "id = { css = 'a', type = 'json' }", "a json column cannot identify"),
        ("tables.items", "tables.items_history", "cannot end in `_history`"),
        ("tables.items", &format!("tables.{}", "t".repeat(56)), "the limit is 55"),
        (&format!("[tables.items.columns]\n{id}"), "", "`columns` is missing"),
    ] {
        assert_one_problem(&SOURCE.replace(old, new), expected);
    }
    let with_columns = |count| {
        SOURCE.replace("#columns", &(0..count).map(|n| format!("c{n} = {{ css = 'a' }}\n")).collect::<String>())
    };
    assert_one_problem(&with_columns(1000), "from 1 to 1000 columns");
    let wide_key: Vec<String> = (0..31).map(|n| format!("c{n}")).collect();
    assert_one_problem(&with_columns(31).replace(key, &format!("key = {wide_key:?}")), "at most 30 columns");
}
