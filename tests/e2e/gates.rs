//! What holds a run, what makes it partial, and what does neither.

use serde_json::{Value, json};

use crate::support::{Api, Project, Shop};

const COLUMNS: &str = r#"
id = { json = "$.id", type = "integer" }
note = { json = "$.note", optional = true }
"#;

fn items(count: usize, item: impl Fn(usize) -> Value) -> String {
    json!((0..count).map(item).collect::<Vec<_>>()).to_string()
}

fn set_gate(project: &Project, gate: &str) {
    project.edit("[fetch]", &format!("[gates]\n{gate}\n[fetch]"));
}

fn count(project: &Project) -> String {
    project.value("SELECT count(*) FROM shop.items")
}

/// The path and verdict of each page that was not ok.
fn not_ok(project: &Project) -> Vec<String> {
    project
        .rows("SELECT substring(url FROM '//[^/]+(.*)'), verdict FROM creel.fetches WHERE verdict <> 'ok' ORDER BY 1")
}

#[test]
fn min_rows_counts_distinct_good_rows() {
    let api = Api::new(COLUMNS, r#"[{"id": 1}, {"id": 2}, {"id": 2}, {"id": "bad"}]"#);
    set_gate(&api.project, "min_rows = 3");
    api.project.creel("run", 3).prints("2 good rows, under min_rows = 3");
    assert_eq!(count(&api.project), "0");
    api.serve(&items(3, |id| json!({ "id": id })));
    api.project.creel("run", 0);
    assert_eq!(count(&api.project), "3");
}

#[test]
fn min_rows_of_zero_lets_an_empty_run_succeed() {
    let Api { project, .. } = &Api::new(COLUMNS, "[]");
    set_gate(project, "min_rows = 0");
    project.creel("run", 0);
    assert_eq!(project.last_run("status"), "succeeded");
}

#[test]
fn rejects_hold_a_run_only_past_max_rejected() {
    let with_bad =
        |bad| items(100, |id| if id < bad { json!({ "id": format!("x{id}") }) } else { json!({ "id": id }) });
    let api = Api::new(COLUMNS, &with_bad(6));
    api.project.creel("run", 3).prints("6 of 100 rows rejected, mostly BAD_NUMBER in id, over max_rejected = 5%");
    assert_eq!(count(&api.project), "0");
    api.serve(&with_bad(5));
    api.project.creel("run", 0);
    assert_eq!(count(&api.project), "95");

    set_gate(&api.project, "max_rejected = '50%'");
    api.serve(&with_bad(50));
    api.project.creel("run", 0);
}

#[test]
fn a_wrong_key_is_held_by_max_conflicting_and_plain_repeats_are_not() {
    let api = Api::new(COLUMNS, &items(10, |n| json!({ "id": n % 2, "note": n })));
    api.project.creel("run", 3).prints("8 of 10 rows lost to another").prints("is `key` right?");
    assert_eq!(count(&api.project), "0");
    api.serve(&items(10, |n| json!({ "id": n % 2, "note": n % 2 })));
    api.project.creel("run", 0);
    assert_eq!(api.project.last_run("rows_inserted, rows_duplicate"), "2|8");
}

#[test]
fn an_optional_column_that_empties_holds_every_run_until_one_is_accepted() {
    let api = Api::new(COLUMNS, &items(4, |id| json!({ "id": id, "note": "kept" })));
    let project = &api.project;
    let filled = || project.value("SELECT count(note) FROM shop.items");
    project.creel("run", 0);
    api.serve(&items(4, |id| json!({ "id": id })));
    for _ in 0..2 {
        project.creel("run", 3).prints("note was filled in 4 of 4 rows, and is now empty in all 4");
        assert_eq!(filled(), "4");
    }
    project.creel(&format!("load shop --accept {}", project.last_run("id")), 0);
    assert_eq!(filled(), "0");
    project.creel("run", 0);
}

#[test]
fn max_failed_pages_changes_the_exit_and_not_the_status() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    let Shop { site, project } = &shop;
    site.reply("/p/b", 503, "text/plain", "later");
    project.creel("run", 1).prints("HTTP 503");
    set_gate(project, "max_failed_pages = '25%'");
    project.creel("run", 0);
    assert_eq!(project.last_run("status, pages_ok, pages_failed"), "partial|3|1");
    site.wall("/p/c");
    project.creel("run", 1);
    assert_eq!(shop.prices(), ["a|1", "c|3"]);
}

#[test]
fn held_outranks_partial() {
    let shop = Shop::new(&[]);
    shop.redesign(&[("a", "1"), ("b", "2"), ("c", "3")]);
    shop.site.wall("/p/a");
    shop.project.creel("run", 3);
    assert_eq!(shop.project.last_run("status, pages_blocked"), "held|1");
}

#[test]
fn a_page_that_misses_expect_or_matches_blocked_if_gives_no_rows_or_links() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    let Shop { site, project } = &shop;
    let rules = "expect = { css = 'h1' }\nblocked_if = { css = '.paywall' }\nnext = { css = 'a' }";
    project.edit("[pages.product]", &format!("[pages.product]\n{rules}"));
    site.html("/p/b", r#"<p class="sku">b</p><p class="price">2</p><a href="/beyond">x</a>"#);
    site.html("/p/c", r#"<h1>C</h1><p class="sku">c</p><p class="price paywall">3</p><a href="/beyond">x</a>"#);
    project.creel("run", 1).prints("`expect` found nothing").prints("`blocked_if` matched");
    assert_eq!(not_ok(project), ["/p/b|unexpected", "/p/c|blocked"]);
    assert_eq!(project.last_run("status, rows_read, rows_rejected"), "partial|1|0");
    assert_eq!(shop.prices(), ["a|1"]);
    assert_eq!(site.requests().len(), 4);
}

#[test]
fn a_gone_follow_link_is_a_success() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]);
    shop.site.remove("/p/b");
    shop.site.reply("/p/c", 410, "text/html", "gone");
    shop.project.creel("run", 0).prints("2 gone");
    assert_eq!(not_ok(&shop.project), ["/p/b|gone", "/p/c|gone"]);
    assert_eq!(shop.project.last_run("status, pages_failed"), "succeeded|0");
}

#[test]
fn a_gone_next_page_makes_the_run_partial() {
    let shop = Shop::new(&[("a", "1")]);
    shop.site.html("/", &format!(r#"{}<a class="next" href="/2">next</a>"#, Shop::links(&["a"])));
    shop.project.creel("run", 1).prints(&format!("{}: HTTP 404", shop.site.url("/2")));
    assert_eq!(shop.project.last_run("status, pages_failed"), "partial|1");
    assert_eq!(shop.prices(), ["a|1"]);
}

#[test]
fn a_gone_start_page_fails_the_run_alone_and_makes_it_partial_beside_another() {
    let shop = Shop::new(&[("a", "1")]);
    let Shop { site, project } = &shop;
    project.edit("start = [", &format!("start = ['{}', ", site.url("/missing")));
    project.creel("run", 1);
    assert_eq!(project.last_run("status, rows_inserted"), "partial|1");
    site.remove("/");
    project.creel("run", 1).complains("no page was read");
    assert_eq!(project.last_run("status"), "failed");
    assert_eq!(shop.prices(), ["a|1"]);
}

#[test]
fn a_ring_of_next_links_is_fetched_once_and_makes_the_run_partial() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let Shop { site, project } = &shop;
    site.html("/", &format!(r#"{}<a class="next" href="/2">next</a>"#, Shop::links(&["a"])));
    site.html("/2", &format!(r#"{}<a class="next" href="/#top">next</a>"#, Shop::links(&["a", "b"])));
    project.creel("run", 1).prints("the pages go round");
    let mut requests = site.requests();
    requests.sort();
    assert_eq!(requests, ["/", "/2", "/p/a", "/p/b"]);
    assert_eq!(project.last_run("status"), "partial");
    assert_eq!(shop.prices(), ["a|1", "b|2"]);
}

#[test]
fn a_link_outside_hosts_is_counted_and_requested_only_once_its_host_is_listed() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let Shop { site, project } = &shop;
    let elsewhere = site.url("/p/b").replace("127.0.0.1", "localhost");
    site.html("/", &format!(r#"{}<a class="product" href="{elsewhere}">b</a>"#, Shop::links(&["a"])));
    project.creel("run", 0).prints("1 link outside `hosts`");
    assert_eq!(site.requests(), ["/", "/p/a"]);

    project.edit("[fetch]", "[fetch]\nhosts = ['127.0.0.1', 'localhost']");
    project.creel("run", 0);
    assert_eq!(shop.prices(), ["a|1", "b|2"]);
}
