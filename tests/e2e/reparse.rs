//! `reparse`: history corrected from the archive, and the guards that stand before it.

use std::path::PathBuf;

use serde_json::json;

use crate::support::{Feed, Outcome, Project, Shop, eventually};

const HISTORY: &str = "SELECT h::text FROM shop.products_history h ORDER BY 1";
const PRICES_OF_A: &str = "SELECT price FROM shop.products_history WHERE sku = 'a' ORDER BY _valid_from";

/// Two published runs in the old layout, then one in the new that is held.
fn redesigned() -> Shop {
    let shop = Shop::new(&[("a", "1"), ("b", "5")]);
    shop.project.creel("run", 0);
    shop.stock(&[("a", "2"), ("b", "5")]);
    shop.project.creel("run", 0);
    shop.redesign(&[("a", "3"), ("b", "5")]);
    shop.project.creel("run", 3);
    shop
}

fn body_of(project: &Project, condition: &str) -> PathBuf {
    project
        .path(".creel/raw")
        .join(project.value(&format!("SELECT DISTINCT raw_key FROM creel.fetches WHERE {condition}")))
}

#[test]
fn fallback_list_mends_all_of_history_with_no_request() {
    let Shop { site, project } = &redesigned();
    let requests = site.requests();
    project.edit(r#"".price""#, r#"[".amount", ".price"]"#);
    project.creel("reparse shop", 0);
    assert_eq!(project.rows(PRICES_OF_A), ["1", "2", "3"]);
    assert_eq!(project.rows("SELECT DISTINCT status FROM creel.runs"), ["succeeded"]);
    assert_eq!(project.value("SELECT count(DISTINCT _parser_version) FROM shop.products_history"), "1");
    assert_eq!(site.requests(), requests);
}

#[test]
fn selector_that_cannot_read_the_old_layout_is_refused_and_the_suggested_start_works() {
    let Shop { project, .. } = &redesigned();
    let history = project.rows(HISTORY);
    project.edit(".price", ".amount");
    let refused = project.creel("reparse shop", 3);
    for run in project.rows("SELECT id FROM creel.runs WHERE status = 'succeeded'") {
        refused.complains(&run).complains("fallback list");
    }
    assert_eq!(project.rows(HISTORY), history);

    let suggested = refused.stderr.lines().find_map(|line| line.split_once("as they are: creel ")).unwrap().1;
    project.creel(suggested, 0).complains("mixes parser versions");
    assert_eq!(project.rows(PRICES_OF_A), ["1", "2", "3"]);
}

#[test]
fn accepted_reparse_is_what_a_rebuild_gives() {
    let Shop { mut project, site: _site } = redesigned();
    project.edit(".price", ".amount");
    project.creel("reparse shop --accept", 0);
    assert_eq!(project.rows(PRICES_OF_A), ["3"]);
    let accepted = (project.rows(HISTORY), project.rows("SELECT r::text FROM creel.runs r ORDER BY id"));
    project.lose_database();
    project.creel("reparse shop", 0);
    assert_eq!((project.rows(HISTORY), project.rows("SELECT r::text FROM creel.runs r ORDER BY id")), accepted);
}

#[test]
fn next_run_after_a_mended_selector_publishes_the_held_one_first() {
    let shop = redesigned();
    shop.project.edit(".price", ".amount");
    shop.redesign(&[("a", "4"), ("b", "5")]);
    shop.project.creel("run", 0).complains("mixes parser versions");
    assert_eq!(shop.project.rows(PRICES_OF_A), ["1", "2", "3", "4"]);
}

#[test]
fn result_that_loses_most_live_rows_is_gated_although_every_run_passes() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }");
    feed.run(r#"[{"id": "a"}, {"id": "b"}, {"id": "c"}]"#, 0);
    feed.project.edit("$[*]", "$[0]");
    feed.project.creel("reparse shop", 3).complains("2 of 3 rows would go");
    assert_eq!(feed.items("id").len(), 3);
    feed.project.creel("reparse shop --accept", 0);
    assert_eq!(feed.items("id"), ["a"]);
}

#[test]
fn dry_run_shows_the_difference_and_changes_nothing() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }\nprice = { json = '$.net', type = 'decimal' }");
    let Feed { site, project } = &feed;
    project.edit("[fetch]", "gates.max_removed = '100%'\n[fetch]");
    feed.run(
        r#"[{"id": "same", "net": 1, "gross": 1}, {"id": "changed", "net": 2, "gross": 3},
            {"id": "broken", "net": 4, "gross": "lots"}, {"id": "mended", "gross": 5}]"#,
        0,
    );
    let tables =
        ["shop.items_history", "creel.runs", "creel.rejects", "creel.steps", "creel.parser_versions", "creel.ddl_log"];
    let everything = || tables.map(|table| project.rows(&format!("SELECT t::text FROM {table} t ORDER BY 1")));
    let before = everything();
    project.edit("$.net", "$.gross");

    let shown = project.creel("reparse shop --dry-run", 0);
    shown.prints("1 added, 1 removed, 1 changed").prints(&format!(r#""2" -> "3"  {}"#, site.url("/")));
    shown.prints("1 row newly rejected").prints("1 row newly let through");
    let difference = &project.creel("reparse shop --dry-run --json", 0).json()[0];
    let example = json!({ "old": "2", "new": "3", "url": site.url("/") });
    assert_eq!(difference["columns"], json!([{ "column": "price", "changed": 1, "examples": [example] }]));
    assert_eq!(difference["newly_rejected_examples"][0]["raw_value"], "lots");
    assert_eq!(difference["newly_let_through_examples"][0]["record"]["id"], "mended");
    assert_eq!(everything(), before);
}

#[test]
fn dry_run_shows_a_changed_shape_and_works_with_no_table_yet() {
    let mut feed = Feed::new("load = 'append'", "id = { json = '$.id' }\nsize = { json = '$.size' }");
    feed.run(r#"[{"id": "1", "size": "S"}, {"id": "2", "size": "M"}]"#, 0);
    feed.project.edit("'$.id' }\nsize =", "'$.id', type = 'integer' }\nfit =");
    feed.project.creel("reparse shop --dry-run", 0).prints("id was text and is now bigint").prints("fit: 2 changed");
    feed.project.lose_database();
    feed.project.creel("reparse shop --dry-run", 0).prints("2 added");
    assert_eq!(feed.project.value("SELECT to_regclass('shop.items')"), "NULL");
}

#[test]
fn readers_see_the_old_tables_until_the_reparse_commits() {
    let shop = redesigned();
    let project = &shop.project;
    project.edit(r#"".price""#, r#"[".amount", ".price"]"#);
    // The ledger is written after the rows, so this stops the reparse with every row replaced but not committed.
    let mut obstacle = project.session();
    obstacle.rows("BEGIN; LOCK creel.steps IN SHARE MODE").unwrap();
    let waiting =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    let reparse = project.spawn("reparse shop");
    eventually("the reparse waits", || project.value(waiting) == "1");
    let writers =
        "SELECT count(*) FROM pg_locks WHERE relation = 'shop.products'::regclass AND mode = 'RowExclusiveLock'
                   AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    assert_eq!((project.value(writers), shop.prices()), ("1".to_owned(), vec!["a|2".to_owned(), "b|5".to_owned()]));
    drop(obstacle);
    Outcome::of_child(reparse, 0);
    assert_eq!(shop.prices(), ["a|3", "b|5"]);
}

#[test]
fn lost_body_is_named_and_removes_no_row() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]).with_table_keys("load = 'snapshot'");
    let project = &shop.project;
    project.creel("run", 0);
    let (missing, damaged) = (body_of(project, "url LIKE '%/a'"), body_of(project, "url LIKE '%/b'"));
    std::fs::remove_file(&missing).unwrap();
    std::fs::write(&damaged, zstd::encode_all(&b"<h1>Other bytes</h1>"[..], 0).unwrap()).unwrap();
    let history = project.rows(HISTORY);
    let outcome = project.creel("reparse shop", 1);
    for (body, fault) in [(missing, "is missing"), (damaged, "is damaged")] {
        outcome.complains(&format!("{} {fault}", body.file_name().unwrap().display()));
    }
    assert_eq!(project.rows(HISTORY), history);
}

#[test]
fn reparse_against_the_wrong_store_changes_nothing() {
    let shop = redesigned();
    let history = shop.project.rows(HISTORY);
    Outcome::of(shop.project.command(&["reparse", "shop"]).env("CREEL_STORE_URL", "elsewhere"), 1)
        .complains("missing from the store");
    assert_eq!(shop.project.rows(HISTORY), history);
}

#[test]
fn renamed_page_kind_is_found_again_by_was() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }");
    feed.run(r#"[{"id": "a"}]"#, 0);
    feed.project.edit("[pages.feed]", "[pages.list]");
    feed.project.edit("page = 'feed'", "page = 'list'");
    feed.project.creel("reparse shop", 3).complains("`was`");
    feed.project.edit("[pages.list]", "[pages.list]\nwas = 'feed'");
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.items("id"), ["a"]);
}

#[test]
fn runs_from_before_a_page_kind_existed_owe_its_table_no_rows() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }");
    feed.run(r#"[{"id": "a"}]"#, 0);
    feed.site.html("/about", "<h1>Us</h1>");
    let about = format!("[pages.about]\nstart = '{}'", feed.site.url("/about"));
    let table = "[tables.about]\npage = 'about'\nkey = 'title'\ncolumns.title = { css = 'h1' }";
    feed.project.edit("[pages.feed]", &format!("{about}\n{table}\n[pages.feed]"));
    feed.project.creel("run", 0);
    feed.project.creel("reparse shop", 0);
    assert_eq!(feed.project.rows("SELECT status FROM creel.runs"), ["succeeded", "succeeded"]);
    assert_eq!(feed.project.rows("SELECT title FROM shop.about"), ["Us"]);
}

#[test]
fn links_that_only_the_mended_parser_finds_make_old_runs_incomplete() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]).with_table_keys("load = 'snapshot'");
    shop.project.creel("run", 0);
    shop.site.html("/", &format!(r#"{}<a class="more" href="/2">more</a>"#, Shop::links(&["a"])));
    shop.project.creel("run", 0).prints("1 removed");
    shop.project.edit("a.next", "a.more");
    shop.project.creel("reparse shop", 0).prints("/2: the run did not request it");
    assert_eq!(shop.prices(), ["a|1", "b|2"]);
}

#[test]
fn start_is_a_time_or_a_date_and_nothing_else() {
    let Shop { project, .. } = &redesigned();
    project.creel("reparse shop --start 03/04/2025", 2).complains("2026-06-18");
    project.creel("reparse shop --start 2999-01-01", 0).prints("nothing to reparse");
    project.creel("reparse shop --start 2001-01-01", 0).prints("reparsed 3 runs");
}

#[test]
fn an_acceptance_does_not_cover_a_later_parser_that_reads_less_of_the_run() {
    let shop = Shop::new(&[("a", "1"), ("b", "2"), ("c", "n/a"), ("d", "n/a")]);
    let project = &shop.project;
    project.creel("run", 3);
    let accepted = project.last_run("id");
    project.creel(&format!("load shop --accept {accepted}"), 0);
    project.edit(r#""h1""#, r#""body h1""#);
    project.creel("reparse shop", 0);

    shop.redesign(&[("a", "3"), ("b", "2")]);
    project.creel("run", 3);
    project.edit(".price", ".amount");
    project.creel("reparse shop", 3).complains(&accepted);
    assert_eq!(project.rows(PRICES_OF_A), ["1"]);
}

#[test]
fn lost_end_record_is_named_and_undoes_no_removal() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]).with_table_keys("load = 'snapshot'");
    shop.project.creel("run", 0);
    shop.stock(&[("a", "1")]);
    shop.project.creel("run", 0);
    let end = shop.project.path(&format!(".creel/raw/shop/runs/{}/end.json", shop.project.last_run("id")));
    std::fs::remove_file(&end).unwrap();
    shop.project.creel("reparse shop", 1).complains("end.json");
    assert_eq!((shop.prices(), end.exists()), (vec!["a|1".to_owned()], false));
}

#[test]
fn reparse_of_a_table_with_no_key_keeps_an_analysts_values_on_unchanged_rows() {
    let feed = Feed::new("load = 'by_page'", "n = { json = '$.n', type = 'integer' }");
    feed.run(r#"[{"n": 1}, {"n": 2}]"#, 0);
    feed.project.rows("ALTER TABLE shop.items ADD remark text; UPDATE shop.items SET remark = 'seen ' || n");
    feed.project.edit("'integer'", "'integer', min = 0");
    assert!(!feed.project.creel("reparse shop", 0).stderr.contains("mixes"));
    assert_eq!(feed.items("remark"), ["seen 1", "seen 2"]);
}
