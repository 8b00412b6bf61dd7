//! `creel raw import` and `export`: other tools' crawls come in, and ours go out.

use std::io::Write;

use crate::support::{Outcome, Project, Shop, eventually};

const SOURCE: &str = r#"
[pages.listing]
start = ["http://shop.example/"]

[pages.product]
match = "/p/"

[tables.products]
page = "product"
key = ["sku"]
load = "snapshot"

[tables.products.columns]
sku = { css = ".sku" }
price = { css = ".price", type = "money" }
"#;

/// A response on a day of January 2024. `fields` are whole lines.
fn response(path: &str, day: u32, fields: &str, body: &str) -> String {
    let block = format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{body}");
    format!(
        "WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: http://shop.example{path}\r\n{fields}\
         WARC-Date: 2024-01-{day:02}T08:00:00.1234567Z\r\nContent-Length: {}\r\n\r\n{block}\r\n\r\n",
        block.len()
    )
}

fn product(sku: &str, day: u32, price: &str) -> String {
    response(&format!("/p/{sku}"), day, "", &format!(r#"<p class="sku">{sku}</p><p class="price">{price}</p>"#))
}

fn with_crawl(records: &[String]) -> Project {
    let project = Project::with_source(SOURCE);
    project.write("crawl.warc", records.concat());
    project
}

fn prices(project: &Project) -> Vec<String> {
    project.rows("SELECT sku, price FROM shop.products ORDER BY sku")
}

#[test]
fn imported_responses_load_by_match() {
    let project = with_crawl(&[product("a", 1, "1.50"), response("/style.css", 1, "", "b {}"), product("b", 1, "2")]);
    let imported = project.creel("raw import shop crawl.warc", 0);
    imported.prints("imported 3 responses as 1 run").prints("1 response archived that no page kind takes; set `match`");
    assert!(imported.stdout.ends_with("Next: creel load shop\n"));
    assert_eq!(project.last_run("id, command, status"), "20240101-080000-01|import|fetched");

    project.creel("load shop", 0);
    assert_eq!(prices(&project), ["a|1.50", "b|2"]);
    let fetched = "SELECT DISTINCT _fetched_at = '2024-01-01T08:00:00.123456Z' FROM shop.products";
    assert_eq!(project.value(fetched), "t");
}

#[test]
fn a_match_that_is_set_after_the_import_finds_its_responses() {
    let project = with_crawl(&[product("a", 1, "1")]);
    project.edit("match = \"/p/\"", "");
    project.creel("raw import shop crawl.warc", 0).prints("set `match`");
    project.edit("[pages.product]", "[pages.product]\nmatch = \"/p/\"");
    project.creel("load shop", 0);
    assert_eq!(prices(&project), ["a|1"]);
}

#[test]
fn a_repeated_request_starts_a_run_which_removes_nothing() {
    let project = with_crawl(&[product("a", 1, "1"), product("b", 1, "2"), product("a", 2, "3")]);
    let runs = project.creel("raw import shop crawl.warc --json", 0).json();
    assert_eq!(runs.iter().map(|run| &run["id"]).collect::<Vec<_>>(), ["20240101-080000-01", "20240102-080000-01"]);
    project.creel("load shop", 0);
    assert_eq!(prices(&project), ["a|3", "b|2"]);
    assert_eq!(
        project.rows("SELECT price FROM shop.products_history WHERE sku = 'a' ORDER BY _valid_from"),
        ["1", "3"]
    );
}

#[test]
fn importing_twice_changes_nothing_and_says_so() {
    let mut project = with_crawl(&[product("a", 1, "1")]);
    project.creel("raw import shop crawl.warc", 0);
    project.creel("load shop", 0);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(product("a", 1, "1").as_bytes()).unwrap();
    project.write("copy.warc.gz", packed.finish().unwrap());

    project.creel("raw import shop copy.warc.gz", 0).prints("already imported");
    assert_eq!(project.rows("SELECT status FROM creel.runs"), ["succeeded"]);
    project.lose_database();
    assert_eq!(project.creel("raw import shop crawl.warc --json", 0).json()[0]["status"], "fetched");
    assert_eq!(project.creel("raw ls shop --runs", 0).stdout.lines().count(), 1);
}

#[test]
fn a_cut_file_is_named_with_its_offset_and_no_file_is_imported() {
    let (whole, cut) = (product("b", 2, "2"), product("c", 2, "3"));
    let project = with_crawl(&[product("a", 1, "1")]);
    project.write("cut.warc", format!("{whole}{}", &cut[..cut.len() - 20]));
    let refused = project.creel("raw import shop crawl.warc cut.warc", 1);
    refused.complains(&format!("nothing was imported: cut.warc, byte {}: ", whole.len()));
    project.creel("raw import shop crawl.warc absent.warc", 1).complains("cannot read absent.warc");
    assert_eq!(project.value("SELECT count(*) FROM creel.runs"), "0");
    assert!(!project.path(".creel/raw/shop").exists());
}

#[test]
fn a_truncated_response_is_never_parsed() {
    let cut = response("/p/b", 1, "WARC-Truncated: length\r\n", r#"<p class="sku">b</p><p class="price">12"#);
    let project = with_crawl(&[product("a", 1, "1"), cut]);
    project.creel("raw import shop crawl.warc", 0).prints("1 response not whole").prints("http://shop.example/p/b");
    project.creel("load shop", 1);
    assert_eq!((prices(&project), project.last_run("status")), (vec!["a|1".to_owned()], "partial".to_owned()));
}

#[test]
fn an_import_is_refused_while_a_fetch_holds_the_source() {
    let shop = Shop::new(&[("a", "1")]);
    shop.project.write("crawl.warc", product("b", 1, "2"));
    let held = shop.site.hold("/");
    let fetch = shop.project.spawn("fetch shop");
    eventually("the fetch has begun", || !shop.site.requests().is_empty());
    shop.project.creel("raw import shop crawl.warc", 4);
    drop(held);
    Outcome::of_child(fetch, 0);
}

#[test]
fn an_export_imported_elsewhere_gives_the_same_rows_and_history() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    shop.project.edit("[pages.product]", "[pages.product]\nmatch = \"/p/\"");
    shop.project.edit("name = ", "listing = { meta = \"parent_url\" }\nname = ");
    shop.project.creel("run", 0);
    shop.stock(&[("a", "1.10"), ("b", "2"), ("c", "3")]);
    shop.project.creel("run", 0);
    shop.project.creel("raw export shop -o out.warc.gz", 0).prints("9 responses of 2 runs to out.warc.gz");

    let copy = Project::with_source(&std::fs::read_to_string(shop.project.path("sources/shop.toml")).unwrap());
    copy.write("in.warc.gz", std::fs::read(shop.project.path("out.warc.gz")).unwrap());
    copy.creel("raw import shop in.warc.gz", 0).prints("9 responses as 2 runs");
    copy.creel("load shop", 0);
    let history = "SELECT sku, name, price, listing, _url, _fetched_at, _valid_from, _valid_to
                   FROM shop.products_history ORDER BY sku, _valid_from";
    assert_eq!(copy.rows(history).len(), 4);
    assert_eq!(copy.rows(history), shop.project.rows(history));
}

#[test]
fn an_export_takes_only_the_chosen_runs_and_times() {
    let project = with_crawl(&[product("a", 1, "1"), product("a", 2, "2"), product("a", 3, "3")]);
    project.creel("raw import shop crawl.warc", 0);
    let days = |choice: &str| -> Vec<u32> {
        let warc = project.creel(&format!("raw export shop {choice}"), 0).stdout;
        (1..=3).filter(|day| warc.contains(&format!("WARC-Date: 2024-01-0{day}T08:00:00.123456Z"))).collect()
    };
    assert_eq!(days(""), [1, 2, 3]);
    assert_eq!(days("--start 2024-01-02 --end 2024-01-03"), [2]);
    assert_eq!(days("--run 20240103-080000-01 --run 20240101-080000-01"), [1, 3]);
    project.creel("raw export shop --run 20240104-080000-01", 2).complains("has no run 20240104-080000-01");
    assert_eq!(project.creel("raw export shop out.warc --json", 0).json()[0]["responses"], 3);
}

#[test]
fn an_export_that_fails_leaves_the_earlier_file_alone() {
    let project = with_crawl(&[product("a", 1, "1")]);
    project.creel("raw import shop crawl.warc", 0);
    std::fs::remove_dir_all(project.path(".creel/raw/shop/2024")).unwrap();
    project.write("out/old.warc", "earlier");
    project.creel("raw export shop out/old.warc", 1).complains("is missing from the store");
    assert_eq!(std::fs::read_to_string(project.path("out/old.warc")).unwrap(), "earlier");
    assert_eq!(std::fs::read_dir(project.path("out")).unwrap().count(), 1);
}
