//! Tables change in place, so that what analysts built on them survives.

use crate::support::Feed;

const COLUMNS: &str = "id = { json = '$.id' }\nsize = { json = '$.size' }\nprice = { json = '$.price' }";
const FIRST: &str = r#"[{"id": "1", "size": "S", "price": "10", "colour": "red"}]"#;
const SECOND: &str = r#"[{"id": "1", "size": "S", "price": "20", "colour": "red"}]"#;

/// A table with two versions of one row, on which an analyst has built.
fn in_use() -> Feed {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.run(FIRST, 0);
    feed.run(SECOND, 0);
    feed.project.rows(
        "CREATE VIEW public.sizes AS SELECT size FROM shop.items;
         CREATE VIEW public.versions WITH (security_barrier) AS SELECT size, _valid_from FROM shop.items_history;
         CREATE VIEW public.version_count AS SELECT count(*) FROM public.versions;
         CREATE INDEX by_size ON shop.items (size);
         GRANT SELECT ON shop.items, shop.items_history, public.versions TO pg_monitor",
    );
    feed
}

#[track_caller]
fn assert_analysts_work_survives(Feed { project, .. }: &Feed) {
    assert_eq!(project.value("SELECT size, count FROM public.sizes, public.version_count"), "S|2");
    let may_read = ["shop.items", "shop.items_history", "public.versions"]
        .map(|name| format!("has_table_privilege('pg_monitor', '{name}', 'SELECT')"));
    let options = "(SELECT reloptions FROM pg_class WHERE relname = 'versions')";
    let kept = project.value(&format!("SELECT {}, to_regclass('shop.by_size'), {options}", may_read.join(" AND ")));
    assert_eq!(kept, "t|shop.by_size|{security_barrier=true}");
}

fn columns(feed: &Feed, table: &str) -> String {
    feed.project.value(&format!(
        "SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute
         WHERE attrelid = 'shop.{table}'::regclass AND attnum > 0 AND NOT attisdropped"
    ))
}

#[test]
fn new_column_comes_last_is_logged_and_reparse_fills_its_past() {
    let feed = in_use();
    feed.project.edit("size =", "colour = { json = '$.colour' }\nsize =");
    feed.run(SECOND, 0).complains("adding column colour");
    assert!(
        columns(&feed, "items").ends_with("_flags colour")
            && columns(&feed, "items_history").ends_with("_valid_to colour")
    );
    let logged =
        r#"SELECT count(*) FROM creel.ddl_log WHERE statement = 'ALTER TABLE "shop"."items" ADD COLUMN "colour" text'"#;
    assert_eq!(feed.project.value(logged), "1");
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.project.rows("SELECT colour FROM shop.items_history"), ["red", "red"]);
    assert_analysts_work_survives(&feed);
}

#[test]
fn changed_declaration_stops_the_run_before_any_request_and_a_whole_reparse_applies_it() {
    for (old, new, difference, check, expected) in [
        ("'$.price'", "'$.price', type = 'integer'", "price was text and is now bigint", "sum(price)", "30"),
        ("price =", "cost =", "price was dropped or renamed (new: cost)", "max(cost)", "20"),
        (
            "price = { json = '$.price' }",
            "[tables.items.columns.other]\njson = '$.price'",
            "price was dropped",
            "min(other)",
            "10",
        ),
        ("'$.id'", "'$.id', type = 'integer'", "id was text and is now bigint", "sum(id)", "2"),
        ("key = 'id'", "key = 'size'", "the key was (id) and is now (size)", "count(_valid_to)", "1"),
        ("key = 'id'", "load = 'by_page'", "the key was (id) and is now ()", "count(_valid_to)", "1"),
    ] {
        let feed = in_use();
        feed.project.edit(old, new);
        feed.run(SECOND, 2).complains(difference).complains("creel reparse shop");
        assert_eq!(feed.site.requests().len(), 2);
        let start = feed.project.last_run("to_json(started_at) #>> '{}'");
        feed.project.creel(&format!("reparse shop --start {start}"), 2).complains(difference);
        feed.project.creel("reparse shop", 0);
        assert_eq!(feed.project.value(&format!("SELECT {check} FROM shop.items_history")), expected, "{new}");
        feed.run(SECOND, 0).prints("1 unchanged");
        assert_analysts_work_survives(&feed);
    }
}

#[test]
fn views_that_read_a_changed_column_are_named_and_nothing_changes() {
    let feed = in_use();
    feed.project.edit("size =", "fit =");
    let refused = feed.project.creel("reparse shop", 2);
    refused.complains("view public.sizes reads column size").complains("view public.versions reads column size");
    assert_analysts_work_survives(&feed);
    feed.project.rows("DROP VIEW public.sizes, public.versions CASCADE");
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.items("fit"), ["S"]);
    assert!(!columns(&feed, "items").contains("size"));
}

#[test]
fn column_added_by_hand_is_logged_once_and_keeps_its_values() {
    let feed = in_use();
    feed.project.rows("ALTER TABLE shop.items ADD COLUMN remark text; UPDATE shop.items SET remark = 'mine'");
    feed.run(FIRST, 0).complains("column remark was added by hand");
    feed.project.edit("'$.price'", "'$.price', type = 'integer'");
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.items("price, remark"), ["10|mine"]);
    assert_eq!(feed.project.value("SELECT count(*) FROM creel.ddl_log WHERE statement LIKE '%by hand%'"), "1");
}

#[test]
fn change_by_hand_that_stands_in_the_way_is_named_and_reparse_repairs_it() {
    for (by_hand, message) in [
        ("ALTER TABLE shop.items DROP COLUMN price CASCADE", "column price was dropped or renamed by hand"),
        ("ALTER TABLE shop.items RENAME COLUMN price TO cost", "column price was dropped or renamed by hand"),
        ("DROP VIEW shop.items_history; ALTER TABLE shop.items ALTER price TYPE varchar(2)", "to character varying(2)"),
        ("ALTER TABLE shop.items DROP CONSTRAINT items_pkey", "primary key was changed by hand"),
        ("DROP TABLE shop.items CASCADE", "the table was dropped"),
        ("DROP SCHEMA shop CASCADE", "the table was dropped"),
        ("DROP SCHEMA creel CASCADE", "no record of it"),
    ] {
        let feed = Feed::new("key = 'id'", COLUMNS);
        feed.run(FIRST, 0);
        feed.project.rows(by_hand);
        feed.run(SECOND, 2).complains("shop.items").complains(message);
        feed.project.creel("reparse shop", 0);
        feed.run(SECOND, 0);
        assert_eq!(feed.project.rows("SELECT price FROM shop.items_history ORDER BY 1"), ["10", "20"], "{by_hand}");
    }
}

#[test]
fn constraint_added_by_hand_fails_the_load_by_name_and_loses_no_run() {
    let feed = in_use();
    feed.project.rows("ALTER TABLE shop.items ADD CONSTRAINT no_bargains CHECK (price <> '10')");
    feed.run(FIRST, 1).complains("shop.items").complains("no_bargains");
    assert_eq!(feed.project.last_run("status, error LIKE '%no_bargains%'"), "failed|t");
    assert_eq!(feed.items("price"), ["20"]);
    feed.project.rows("ALTER TABLE shop.items DROP CONSTRAINT no_bargains");
    feed.project.creel("load shop", 0);
    assert_eq!(feed.items("price"), ["10"]);
}

#[test]
fn table_that_creel_did_not_make_is_never_touched() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.project.rows("CREATE SCHEMA shop; CREATE TABLE shop.items AS SELECT 'theirs' AS id");
    feed.run(FIRST, 2).complains("creel did not make it");
    assert_eq!(feed.items("id"), ["theirs"]);
}

#[test]
fn source_that_has_published_nothing_is_free_to_change() {
    let feed = Feed::new("key = 'id'", COLUMNS);
    feed.project.edit("'$.size'", "'$.size', type = 'integer'");
    feed.run(FIRST, 3);
    feed.project.edit(", type = 'integer'", "");
    feed.run(SECOND, 0);
    assert_eq!(feed.project.rows("SELECT price FROM shop.items_history ORDER BY 1"), ["10", "20"]);
}
