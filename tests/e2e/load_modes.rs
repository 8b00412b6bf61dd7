//! The load modes, and the rule that only a seen absence removes a row.

use crate::support::{Feed, Shop};

const STOCK: [(&str, &str); 4] = [("a", "1"), ("b", "2"), ("c", "3"), ("d", "4")];
const SALES: &str =
    "day = { json = '$[0]', type = 'integer' }\nitem = { json = '$[1]' }\namount = { json = '$[2]', type = 'decimal' }";

fn loaded_snapshot() -> Shop {
    let shop = Shop::new(&STOCK).with_table_keys("load = 'snapshot'");
    shop.project.creel("run", 0);
    shop
}

#[test]
fn upsert_removes_nothing() {
    let shop = Shop::new(&STOCK);
    shop.project.creel("run", 0);
    shop.stock(&[("a", "9")]);
    shop.project.creel("run", 0);
    assert_eq!(shop.prices(), ["a|9", "b|2", "c|3", "d|4"]);
}

#[test]
fn snapshot_removes_a_product_whose_page_is_gone() {
    let shop = loaded_snapshot();
    shop.site.remove("/p/d");
    shop.project.creel("run", 0).prints("1 removed");
    assert_eq!(shop.prices(), ["a|1", "b|2", "c|3"]);
}

#[test]
fn snapshot_removes_nothing_when_a_later_listing_page_is_missing() {
    let shop = loaded_snapshot();
    shop.site.html("/", &format!(r#"{}<a class="next" href="/2">more</a>"#, Shop::links(&["a", "b", "c"])));
    shop.project.creel("run", 1).prints("no row of products was removed");
    assert_eq!(shop.project.last_run("status, rows_deleted"), "partial|0");
    assert_eq!(shop.prices().len(), 4);
}

#[test]
fn snapshot_keeps_blocked_and_rejected_rows_while_it_removes_a_delisted_one() {
    let shop = loaded_snapshot();
    shop.stock(&[("a", "1"), ("b", "ask us"), ("c", "3")]);
    shop.site.wall("/p/c");
    shop.project.creel("run", 1);
    assert_eq!(shop.prices(), ["a|1", "b|2", "c|3"]);
}

#[test]
fn snapshot_keeps_the_row_of_a_page_whose_key_cannot_be_read() {
    let shop = loaded_snapshot();
    shop.site.html("/p/b", r#"<h1>Item b</h1><p class="price">2</p>"#);
    shop.project.creel("run", 0);
    assert_eq!(shop.prices().len(), 4);
}

#[test]
fn snapshot_protects_a_row_by_the_page_that_it_moved_to() {
    let shop = loaded_snapshot();
    shop.site.html("/", &Shop::links(&["a", "b", "c", "new-d"]));
    shop.site.html("/p/new-d", r#"<h1>Item d</h1><p class="sku">d</p><p class="price">4</p>"#);
    shop.project.creel("run", 0).prints("4 unchanged");
    shop.site.wall("/p/new-d");
    shop.project.creel("run", 1);
    assert_eq!(shop.prices().len(), 4);
}

#[test]
fn mass_removal_is_held_until_it_is_accepted_and_the_decision_outlasts_the_database() {
    let mut shop = loaded_snapshot();
    shop.stock(&STOCK[..1]);
    shop.project.creel("run", 3).prints("3 of 4 rows would go");
    shop.project.creel("load shop", 3);
    assert_eq!(shop.prices().len(), 4);
    let held = shop.project.last_run("id");
    shop.project.creel(&format!("load shop --accept {held} --note closing-down"), 0);
    assert_eq!(shop.prices(), ["a|1"]);

    shop.project.lose_database();
    shop.project.creel("reparse shop", 0);
    assert_eq!(shop.prices(), ["a|1"]);
    assert_eq!(
        shop.project.value("SELECT action, subject, note FROM creel.audit_log"),
        format!("accept|{held}|closing-down")
    );
}

#[test]
fn only_a_held_run_can_be_accepted() {
    let Shop { project, .. } = &loaded_snapshot();
    project.creel(&format!("load shop --accept {}", project.last_run("id")), 2).complains("not held");
    project.creel("load shop --accept 20200101-000000-01", 2).complains("no such run");
    assert_eq!(project.value("SELECT count(*) FROM creel.audit_log"), "0");
}

#[test]
fn partition_replaces_only_the_values_that_the_run_saw() {
    for key in ["key = ['day', 'item']", ""] {
        let feed = Feed::new(&format!("load = 'partition'\npartition_by = 'day'\n{key}"), SALES);
        feed.run(r#"[[1, "a", 10], [2, "a", 20], [2, "b", 30]]"#, 0);
        feed.run(r#"[[2, "a", 25], [3, "a", 40]]"#, 0);
        assert_eq!(feed.items("day, item, amount"), ["1|a|10", "2|a|25", "3|a|40"], "{key}");
    }
}

#[test]
fn append_adds_what_the_request_has_not_given_before_and_equal_rows_each_count() {
    let feed = Feed::new("load = 'append'", SALES);
    feed.run(r#"[[1, "a", 5], [1, "a", 5], [1, "b", 7]]"#, 0);
    feed.run(r#"[[1, "a", 5.0], [1, "a", 5], [1, "a", 5], [2, "c", 9]]"#, 0);
    assert_eq!(feed.project.last_run("rows_inserted, rows_unchanged, rows_deleted"), "2|2|0");
    assert_eq!(feed.items("item"), ["a", "a", "a", "b", "c"]);
}

#[test]
fn append_does_not_repeat_its_rows_when_a_column_is_added() {
    let feed = Feed::new("load = 'append'", SALES);
    feed.run(r#"[[1, "a", 5, "x"]]"#, 0);
    feed.project.edit("[tables.items.columns]", "[tables.items.columns]\ntill = { json = '$[3]' }");
    feed.run(r#"[[1, "a", 5, "x"], [2, "b", 6, "y"]]"#, 0);
    assert_eq!(feed.items("item, till"), ["a|NULL", "b|y"]);
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.items("item, till"), ["a|x", "b|y"]);
}

#[test]
fn by_page_takes_a_wholly_corrected_page_and_keeps_the_row_that_it_cannot_read() {
    let feed = Feed::new("load = 'by_page'", SALES);
    feed.run(r#"[[1, "a", 1], [1, "b", 2], [1, "c", 3]]"#, 0);
    feed.run(r#"[[1, "a", 10], [1, "b", "n/a"], [1, "c", 30]]"#, 0);
    assert_eq!(feed.items("item, amount"), ["a|10", "b|2", "c|30"]);
    assert_eq!(feed.project.value("SELECT count(*) FROM shop.items_history WHERE _valid_to IS NOT NULL"), "2");
    feed.site.wall("/");
    feed.project.creel("run", 1);
    assert_eq!(feed.items("item").len(), 3);
}

#[test]
fn snapshot_keeps_a_row_whose_blocked_link_changed_only_in_its_query() {
    let shop = loaded_snapshot();
    shop.site.html("/", &Shop::links(&["a", "b", "c?session=2"]));
    shop.site.wall("/p/c?session=2");
    shop.project.creel("run", 1);
    assert_eq!(shop.prices(), ["a|1", "b|2", "c|3"]);
}

#[test]
fn partition_with_no_key_neither_doubles_a_correction_nor_loses_a_moved_row_in_a_partial_run() {
    let feed = Feed::new("load = 'partition'\npartition_by = 'day'", SALES);
    feed.project.edit("/']", &format!("/', '{}']", feed.site.url("/2")));
    feed.site.json("/2", "[]");
    feed.run(r#"[[1, "a", 10], [1, "moved", 5]]"#, 0);
    feed.site.json("/2", r#"[[1, "moved", 5]]"#);
    feed.run(r#"[[1, "a", 10]]"#, 0);
    feed.site.wall("/2");
    feed.run(r#"[[1, "a", 11], [2, "b", 20]]"#, 1).prints("1 row of items may be corrections");
    assert_eq!(feed.items("item, amount"), ["a|10", "b|20", "moved|5"]);
    feed.site.json("/2", r#"[[1, "moved", 5]]"#);
    feed.run(r#"[[1, "a", 11], [2, "b", 20]]"#, 0);
    assert_eq!(feed.items("item, amount"), ["a|11", "b|20", "moved|5"]);
}
