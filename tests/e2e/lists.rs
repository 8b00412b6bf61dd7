//! `list` columns, which are arrays.

use serde_json::json;

use crate::support::Feed;

#[test]
fn a_list_of_each_type_is_an_array_of_it() {
    let kinds = ["text", "integer", "decimal", "boolean", "date", "timestamp", "json"];
    let columns = kinds.map(|kind| format!("{kind}s = {{ json = '$.{kind}[*]', type = '{kind}', list = true }}"));
    let feed = Feed::new("key = 'id'", &format!("id = {{ json = '$.id' }}\n{}", columns.join("\n")));
    let item = json!([{
        "id": "a", "text": ["a, \"b\"", "NULL"], "integer": [1, -2], "decimal": ["1.50"], "boolean": [true, false],
        "date": ["2024-02-29"], "timestamp": ["2024-02-29T12:00:00Z"], "json": [{ "a": [1] }],
    }]);
    feed.run(&item.to_string(), 0);
    feed.run(&item.to_string(), 0).prints("1 unchanged");
    assert_eq!(
        feed.project
            .value(&format!("SELECT {} FROM shop.items", kinds.map(|kind| format!("pg_typeof({kind}s)")).join(", "))),
        "text[]|bigint[]|numeric[]|boolean[]|date[]|timestamp with time zone[]|jsonb[]"
    );
    let printed = feed.project.creel("sql --json table/**/shop.items", 0).json().remove(0);
    for kind in kinds {
        assert_eq!(printed[format!("{kind}s")], item[0][kind], "{kind}");
    }
}

#[test]
fn turning_list_on_is_a_retyped_column_and_a_changed_list_is_a_new_version() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }\ntags = { json = '$.tags[*]' }");
    feed.run(r#"[{"id": "a", "tags": ["x", "y"]}]"#, 0);
    feed.run(r#"[{"id": "a", "tags": ["x", "z"]}]"#, 0).prints("1 unchanged");
    feed.project.edit("'$.tags[*]'", "'$.tags[*]', list = true");
    feed.project.creel("run", 2).complains("column tags was text and is now text[]");
    feed.project.creel("reparse shop --dry-run", 0).prints(r#""x" -> "{x,z}""#);
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.project.rows("SELECT tags FROM shop.items_history ORDER BY _valid_from"), ["{x,y}", "{x,z}"]);
}

#[test]
fn rows_with_no_key_are_compared_by_their_lists() {
    let feed = Feed::new("load = 'append'", "sizes = { json = '$.sizes[*]', type = 'decimal', list = true }");
    feed.run(r#"[{"sizes": [1.5, 2]}]"#, 0);
    feed.run(r#"[{"sizes": [1.50, 2]}, {"sizes": [2, 1.5]}]"#, 0).prints("1 inserted, 1 unchanged");
    assert_eq!(feed.items("sizes"), ["{1.5,2}", "{2,1.5}"]);
}
