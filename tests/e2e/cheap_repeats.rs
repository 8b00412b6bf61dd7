//! A second look at a page that has not changed costs little, and counts as having seen it.

use std::path::Path;

use crate::support::Shop;

const STOCK: [(&str, &str); 3] = [("a", "1"), ("b", "2"), ("c", "3")];

fn files(folder: &Path) -> usize {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| !path.ends_with("runs")).map(|path| if path.is_dir() { files(&path) } else { 1 }).sum()
}

fn last_fetches(shop: &Shop) -> Vec<String> {
    shop.project.rows(
        "SELECT split_part(url, '/', 5), status, verdict FROM creel.fetches
         WHERE page = 'product' AND run_id = (SELECT max(id) FROM creel.runs) ORDER BY 1",
    )
}

fn with_etags() -> Shop {
    let shop = Shop::new(&STOCK).with_table_keys("load = 'snapshot'");
    shop.site.use_etags();
    shop.project.creel("run", 0);
    shop
}

fn revisiting(after: &str) -> Shop {
    let shop = Shop::new(&STOCK).with_table_keys("load = 'snapshot'");
    shop.project.edit("[pages.product]", &format!("[pages.product]\nrevisit = '{after}'"));
    shop
}

#[test]
fn unchanged_site_with_validators_stores_no_body_and_removes_nothing() {
    let mut shop = with_etags();
    let archive = shop.project.path(".creel/raw/shop");
    let (bodies, rows) = (files(&archive), shop.project.rows("SELECT p::text FROM shop.products p ORDER BY sku"));
    for _ in 0..2 {
        shop.project.creel("run", 0).prints("3 unchanged");
        assert_eq!(last_fetches(&shop), ["a|304|ok", "b|304|ok", "c|304|ok"]);
    }
    assert_eq!(files(&archive), bodies);
    shop.project.lose_database();
    shop.project.creel("reparse shop", 0);
    assert_eq!(shop.project.rows("SELECT p::text FROM shop.products p ORDER BY sku"), rows);

    shop.stock(&[("a", "1"), ("b", "9"), ("c", "3")]);
    shop.project.creel("run", 0);
    assert_eq!(last_fetches(&shop), ["a|304|ok", "b|200|ok", "c|304|ok"]);
    assert_eq!(shop.prices(), ["a|1", "b|9", "c|3"]);
}

#[test]
fn a_reused_body_is_read_with_the_time_that_it_came() {
    let shop = Shop::new(&STOCK);
    shop.project.edit("name = {", "seen = { meta = 'fetched_at', type = 'timestamp' }\nname = {");
    shop.site.use_etags();
    shop.project.creel("run", 0);
    shop.project.creel("run", 0).prints("3 unchanged");
}

#[test]
fn validators_never_come_from_a_wall() {
    let shop = with_etags();
    shop.site.wall("/p/b");
    shop.project.creel("run", 1);
    shop.site.take_conditions();
    shop.project.creel("run", 1);
    assert_eq!(shop.site.take_conditions(), ["/ if-none-match", "/p/a if-none-match", "/p/c if-none-match"]);
}

#[test]
fn a_304_for_a_body_that_the_archive_has_lost_is_fetched_again() {
    let shop = with_etags();
    let key = shop.project.value("SELECT _raw_key FROM shop.products WHERE sku = 'b'");
    std::fs::remove_file(shop.project.path(".creel/raw").join(key)).unwrap();
    shop.project.creel("run", 0).prints("3 unchanged");
    assert_eq!(last_fetches(&shop), ["a|304|ok", "b|200|ok", "c|304|ok"]);
}

#[test]
fn last_modified_is_sent_back_unless_it_is_too_fresh_to_show_a_change() {
    for (modified, sent_back) in [("Wed, 01 Jan 2020 00:00:00 GMT", 4), ("Fri, 01 Jan 2100 00:00:00 GMT", 0)] {
        let shop = Shop::new(&STOCK);
        shop.site.add_header("last-modified", modified);
        shop.project.creel("run", 0);
        shop.project.creel("run", 0);
        let conditions = shop.site.take_conditions();
        assert_eq!(conditions.iter().filter(|condition| condition.ends_with("if-modified-since")).count(), sent_back);
    }
}

#[test]
fn revisit_spares_recent_links_and_they_count_as_seen() {
    let shop = revisiting("30d");
    shop.site.wall("/p/c");
    shop.project.creel("run", 1);
    shop.stock(&[("a", "9"), ("b", "2"), ("c", "3"), ("d", "4")]);
    shop.project.creel("run", 0);
    assert_eq!(last_fetches(&shop), ["a|NULL|ok", "b|NULL|ok", "c|200|ok", "d|200|ok"]);

    let requests = shop.site.requests().len();
    shop.stock(&[("a", "9"), ("c", "3"), ("d", "4")]);
    shop.project.creel("run", 0);
    assert_eq!(shop.site.requests()[requests..], ["/"]);
    assert_eq!(shop.prices(), ["a|1", "c|3", "d|4"]);

    shop.project.edit("'30d'", "'1ms'");
    shop.project.creel("run", 0);
    assert_eq!(shop.prices(), ["a|9", "c|3", "d|4"]);
}

#[test]
fn revisit_fetches_a_link_whose_carried_value_changed() {
    let shop = revisiting("30d");
    let follow = "rows = { css = 'li' }, css = 'a.product', carry = { teaser = { css = 'b' } }";
    shop.project.edit(r#"css = "a.product""#, follow);
    let list = |teasers: [&str; 2]| {
        let item = |(sku, teaser)| format!("<li>{}<b>{teaser}</b></li>", Shop::links(&[sku]));
        shop.site.html("/", &["a", "b"].into_iter().zip(teasers).map(item).collect::<String>());
        shop.project.creel("run", 0);
    };
    list(["1", "2"]);
    list(["1", "5"]);
    assert_eq!(last_fetches(&shop), ["a|NULL|ok", "b|200|ok"]);
}

#[test]
fn revisit_lets_runs_under_max_pages_add_up_to_the_whole_site() {
    let shop = revisiting("30d");
    shop.project.edit("retries = 0", "retries = 0\nmax_pages = 3");
    shop.project.creel("run", 1);
    shop.project.creel("run", 0);
    assert_eq!(shop.prices().len(), 3);
}
