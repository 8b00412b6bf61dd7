//! `creel raw ls`, `cat` and `verify`, which read the archive with no database.

use std::path::PathBuf;

use crate::support::{Outcome, Project, Shop};

/// Two runs of three pages, in which only the price of `a` changes. Gives the runs' ids.
fn two_runs() -> (Shop, Vec<String>) {
    let shop = Shop::new(&[("a", "1.00"), ("b", "2.00")]);
    shop.project.creel("run", 0);
    shop.stock(&[("a", "1.10"), ("b", "2.00")]);
    shop.project.creel("run", 0);
    let runs = shop.project.rows("SELECT id FROM creel.runs ORDER BY id");
    (shop, runs)
}

fn key_of(project: &Project, sku: &str) -> String {
    project.value(&format!("SELECT _raw_key FROM shop.products WHERE sku = '{sku}'"))
}

fn stored(project: &Project, key: &str) -> PathBuf {
    project.path(&format!(".creel/raw/{key}"))
}

#[test]
fn ls_lists_responses_and_runs() {
    let (Shop { project, site }, runs) = two_runs();
    assert_eq!(project.creel("raw ls shop", 0).stdout.lines().count(), 8, "robots.txt and three pages a run");
    let line = project.creel(&format!("raw ls shop {} --url /p/a", runs[1]), 0).stdout;
    let words: Vec<_> = line.split_whitespace().collect();
    assert!(words[1].parse::<jiff::Timestamp>().is_ok(), "{line}");
    assert_eq!([words[0], words[2], words[3]], [&runs[1], "200", "60"]);
    assert_eq!(words[4..], [site.url("/p/a"), key_of(&project, "a")]);

    assert_eq!(project.creel("raw ls shop --url /p/b --json", 0).json()[1]["raw_key"], key_of(&project, "b"));
    let listed = project.creel("raw ls shop --runs --json", 0).json();
    assert_eq!(listed.iter().map(|run| run["id"].as_str().unwrap()).collect::<Vec<_>>(), runs);
    assert_eq!(listed[0]["responses"], 4);
    project.creel("raw ls shop 20000101-000000-01", 2).complains("creel raw ls shop --runs");
}

#[test]
fn cat_finds_a_body_by_key_by_url_and_by_run() {
    let (Shop { project, site }, runs) = two_runs();
    let url = site.url("/p/a");
    project.creel(&format!("raw cat shop {}", key_of(&project, "a")), 0).prints("1.10");
    project.creel(&format!("raw cat shop {url}#reviews"), 0).prints("1.10");
    project.creel(&format!("raw cat shop {url} --run {}", runs[0]), 0).prints("1.00");
    project.creel(&format!("raw cat shop {url}x"), 1).complains("has no response for");
    project.creel("raw cat shop nonsense", 2).complains("neither a URL nor a raw key");
}

#[test]
fn cat_gives_a_pipe_the_exact_bytes() {
    let Shop { project, site } = Shop::new(&[]);
    let body = b"<h1>\xff\x00\x1b[2J\r\n</h1>";
    site.reply("/", 200, "text/html; charset=latin1", body);
    project.command(&["fetch", "shop"]).output().unwrap();
    assert_eq!(project.command(&["raw", "cat", "shop", &site.url("/")]).output().unwrap().stdout, body);
}

#[test]
fn verify_names_each_damaged_or_missing_body_once() {
    let (Shop { project, .. }, _) = two_runs();
    project.creel("raw verify shop", 0).prints("intact: 2 runs").prints("5 bodies");
    let (a, b) = (key_of(&project, "a"), key_of(&project, "b"));
    std::fs::write(stored(&project, &a), zstd::encode_all(&b"another page"[..], 1).unwrap()).unwrap();
    std::fs::remove_file(stored(&project, &b)).unwrap();

    let verified = project.creel("raw verify shop", 1);
    verified.prints(&format!("{a} is damaged")).prints(&format!("{b} is missing")).complains("2 objects");
    assert_eq!(verified.stdout.lines().count(), 2);
    assert_eq!(project.creel("raw verify shop --json", 1).json()[0]["problem"], "missing");
    assert_eq!(project.creel(&format!("raw cat shop {a}"), 1).stdout, "");
}

#[test]
fn verify_goes_on_past_a_lost_segment_end_record_and_decision() {
    let (Shop { project, .. }, runs) = two_runs();
    let (segment, end) = (format!("shop/runs/{}/000001.jsonl.zst", runs[0]), format!("shop/runs/{}/end.json", runs[1]));
    let (body, decision) = (key_of(&project, "a"), "shop/decisions/20240101T000000.000000Z-0.json");
    std::fs::remove_file(stored(&project, &segment)).unwrap();
    for key in [&end, &body, decision] {
        project.write(&format!(".creel/raw/{key}"), "{");
    }
    let losses = project.creel("raw verify shop --json", 1).json();
    assert_eq!(losses.iter().map(|loss| &loss["key"]).collect::<Vec<_>>(), [&segment, &end, &body, decision]);
}

#[test]
fn reading_needs_no_database_and_ends_well_at_a_closed_pipe() {
    let (Shop { project, site }, _) = two_runs();
    let url = site.url("/p/a");
    for words in [&["ls", "shop"][..], &["cat", "shop", &url], &["verify", "shop"], &["export", "shop"]] {
        let mut command = project.command(&[&["raw"], words].concat());
        let (_, closed) = std::io::pipe().unwrap();
        Outcome::of(command.env_remove("CREEL_DATABASE_URL").stdout(closed), 0);
    }
    assert_eq!(std::fs::read_dir(project.path(".creel")).unwrap().count(), 1);
}

#[test]
fn reading_an_empty_archive_stores_nothing() {
    let Shop { project, .. } = Shop::new(&[]);
    assert_eq!(project.creel("raw ls shop", 0).stdout, "");
    project.creel("raw verify shop", 0).prints("0 runs");
    assert!(!project.path(".creel/raw/shop").exists());
}
