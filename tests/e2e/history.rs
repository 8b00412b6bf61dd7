//! `TABLE_history`: what each row was, and when.

use crate::support::{Feed, Project, Shop};

const PRICES: &str = "id = { json = '$.id' }\nprice = { json = '$.price', type = 'decimal' }";

/// Each version's price, and the numbers of the runs during which it began and ended.
fn periods(project: &Project, table: &str, key: &str) -> Vec<String> {
    let run_at = |time| format!("(SELECT nullif(count(*), 0) FROM creel.runs WHERE started_at <= {time})");
    let (from, to) = (run_at("_valid_from"), run_at("_valid_to"));
    project.rows(&format!("SELECT price, {from}, {to} FROM shop.{table}_history WHERE {key} ORDER BY _valid_from"))
}

#[test]
fn item_that_goes_and_returns_unchanged_has_two_periods_with_a_gap() {
    let shop = Shop::new(&[]).with_table_keys("load = 'snapshot'");
    for stock in [&[("a", "1"), ("b", "2")][..], &[("a", "1")], &[("a", "1"), ("b", "2")]] {
        shop.stock(stock);
        shop.project.creel("run", 0);
    }
    assert_eq!(periods(&shop.project, "products", "sku = 'b'"), ["2|1|2", "2|3|NULL"]);
    assert_eq!(periods(&shop.project, "products", "sku = 'a'"), ["1|1|NULL"]);
}

#[test]
fn wall_between_two_fetches_of_one_price_leaves_history_alone() {
    let stock = [("a", "1"), ("b", "2")];
    let shop = Shop::new(&stock).with_table_keys("load = 'snapshot'");
    shop.project.creel("run", 0);
    shop.site.wall("/p/b");
    shop.project.creel("run", 1).prints("1 absent row");
    shop.stock(&stock);
    shop.project.creel("run", 0);
    assert_eq!(periods(&shop.project, "products", "sku = 'b'"), ["2|1|NULL"]);
    assert_eq!(shop.project.value("SELECT sum(rows_updated + rows_deleted) FROM creel.runs"), "0");
}

#[test]
fn monday_loaded_after_tuesday_takes_its_place_in_history() {
    let shop = Shop::new(&[("a", "1"), ("b", "5")]);
    let project = &shop.project;
    project.creel("fetch shop", 0);
    let monday = project.path(&format!(".creel/raw/shop/runs/{}", project.last_run("id")));
    std::fs::rename(&monday, project.path("monday")).unwrap();
    shop.stock(&[("a", "2"), ("b", "5")]);
    project.creel("run", 0);
    std::fs::rename(project.path("monday"), &monday).unwrap();
    project.creel("load shop", 0);
    assert_eq!(shop.prices(), ["a|2", "b|5"]);
    assert_eq!(periods(project, "products", "sku = 'a'"), ["1|1|2", "2|2|NULL"]);
    assert_eq!(
        project.value("SELECT _run_id = (SELECT min(id) FROM creel.runs) FROM shop.products WHERE sku = 'b'"),
        "t"
    );
}

#[test]
fn equal_values_in_another_spelling_are_unchanged() {
    let columns = "at = { json = '$.at', type = 'timestamp' }\nmore = { json = '$.more', type = 'json' }";
    let feed = Feed::new("key = 'id'", &format!("{PRICES}\n{columns}"));
    feed.run(r#"[{"id": "a", "price": 19.5, "at": "2025-01-01T12:00:00Z", "more": {"x": 1.0, "y": 2}}]"#, 0);
    feed.run(r#"[{"id": "a", "price": "19.50", "at": "2025-01-01T13:00:00+01:00", "more": {"y": 2, "x": 1}}]"#, 0);
    assert_eq!(feed.project.last_run("rows_unchanged, rows_updated"), "1|0");
    assert_eq!(periods(&feed.project, "items", "true"), ["19.5|1|NULL"]);
}

#[test]
fn untracked_change_updates_the_row_and_its_lineage_without_a_version() {
    let feed =
        Feed::new("key = 'id'", &format!("{PRICES}\nviews = {{ json = '$.views', type = 'integer', track = false }}"));
    feed.run(r#"[{"id": "a", "price": 1, "views": 10}]"#, 0);
    feed.run(r#"[{"id": "a", "price": 1, "views": 20}]"#, 0);
    assert_eq!(feed.items("views, _run_id"), [format!("20|{}", feed.project.last_run("id"))]);
    assert_eq!(periods(&feed.project, "items", "true"), ["1|1|NULL"]);
    feed.run(r#"[{"id": "a", "price": 2, "views": 30}]"#, 0);
    assert_eq!(periods(&feed.project, "items", "true"), ["1|1|3", "2|3|NULL"]);
}

#[test]
fn order_by_keeps_the_newest_version_whenever_it_was_fetched() {
    let feed = Feed::new(
        "key = 'id'\norder_by = 'edit'",
        &format!("{PRICES}\nedit = {{ json = '$.edit', type = 'integer' }}"),
    );
    let edit = |edit, price| format!(r#"{{"id": "a", "price": {price}, "edit": {edit}}}"#);
    feed.run(&format!("[{}, {}, {}]", edit(9, 1), edit(10, 2), edit(8, 3)), 0);
    assert_eq!(feed.items("price"), ["2"]);
    feed.run(&format!("[{}]", edit(9, 4)), 0);
    assert_eq!((feed.items("price"), feed.project.last_run("rows_duplicate")), (vec!["2".to_owned()], "1".to_owned()));
    feed.run(&format!("[{}]", edit(10, 5)), 0);
    assert_eq!(feed.items("price"), ["5"]);
}

#[test]
fn table_without_history_has_no_history_view() {
    let feed = Feed::new("key = 'id'\nhistory = false", PRICES);
    feed.run(r#"[{"id": "a", "price": 1}]"#, 0);
    feed.run(r#"[{"id": "a", "price": 2}]"#, 0);
    assert_eq!(feed.items("price"), ["2"]);
    assert_eq!(feed.project.value("SELECT to_regclass('shop.items_history')"), "NULL");

    feed.project.edit("history = false", "");
    feed.project.creel("reparse shop", 0);
    assert_eq!(periods(&feed.project, "items", "true"), ["1|1|2", "2|2|NULL"]);
}

#[test]
fn unusable_keys_reject_their_rows_and_the_rest_load() {
    let feed = Feed::new("key = ['id', 'size']", "id = { json = '$.id' }\nsize = { json = '$.size' }");
    feed.project.edit("[fetch]", "gates.max_rejected = '100%'\n[fetch]");
    let mut random = fastrand::Rng::with_seed(1);
    let mut noise = |length| (0..length).map(|_| random.alphanumeric()).collect::<String>();
    let (too_long, long) = (noise(7000), noise(1990));
    feed.run(&format!(r#"[{{"id": "a"}}, {{"id": "{too_long}", "size": "S"}}, {{"id": "{long}", "size": "S"}}]"#), 0);
    assert_eq!(feed.items("length(id)"), ["1990"]);
    assert_eq!(
        feed.project.rows("SELECT reason, column_name FROM creel.rejects ORDER BY 1"),
        ["MISSING|size", "TOO_LONG|id"]
    );
}

#[test]
fn column_names_that_differ_only_after_63_bytes_are_refused() {
    let stem = "é".repeat(32);
    let feed =
        Feed::new("key = 'id'", &format!("{PRICES}\n'{stem}a' = {{ json = '$.a' }}\n'{stem}b' = {{ json = '$.b' }}"));
    feed.project.creel("validate", 2).complains("too long for Postgres");
}
