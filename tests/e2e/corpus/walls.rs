//! Built-in recognition of walls, on saved pages that are all served with status 200.

use std::io::Read;

use super::{read, records};
use crate::support::{Project, Site};

/// It has no `expect`, and its one column would be found on any page, so rows say nothing about which are real.
const SOURCE: &str = r#"
[fetch]
rate = "unlimited"

[pages.page]
start = START

[tables.pages]
page = "page"
key = ["url"]
columns.url = { meta = "url" }
"#;

/// Crawls these files, and gives `FILE|REASON` for each that is blocked, after checking that the rest are ok.
fn blocked(files: &[String], exit: i32) -> Vec<String> {
    let site = Site::new();
    for file in files {
        let mut body = read(file);
        if file.ends_with(".gz") {
            flate2::read::GzDecoder::new(&std::mem::take(&mut body)[..]).read_to_end(&mut body).unwrap();
        }
        site.reply(&format!("/{file}"), 200, "text/html", body);
    }
    let start: Vec<String> = files.iter().map(|file| site.url(&format!("/{file}"))).collect();
    let project = Project::with_source(&SOURCE.replace("START", &format!("{start:?}")));
    project.creel("run", exit);
    assert_eq!(project.last_run("pages_ok + pages_blocked"), files.len().to_string());
    project.rows("SELECT substring(url FROM '//[^/]+/(.*)'), reason FROM creel.fetches WHERE verdict = 'blocked'")
}

#[test]
fn every_challenge_captcha_and_block_page_is_blocked() {
    let labels = records("block-pages/labels.jsonl");
    let walls = labels.iter().filter(|label| matches!(label["kind"].as_str(), Some("challenge" | "captcha" | "block")));
    let files: Vec<String> = walls.map(|label| format!("block-pages/{}", label["file"].as_str().unwrap())).collect();
    // A few to a crawl, since a host that serves nothing but walls is given up.
    let blocked: Vec<String> = files.chunks(5).flat_map(|files| blocked(files, 1)).collect();
    println!("block-pages: {} of {} challenge, captcha and block pages are blocked", blocked.len(), files.len());
    let missed: Vec<_> = files.iter().filter(|file| !blocked.iter().any(|row| row.starts_with(*file))).collect();
    assert!(missed.is_empty(), "not recognised: {missed:#?}");
}

#[test]
fn no_real_page_is_blocked() {
    let pages = [records("real-pages/products.jsonl"), records("real-pages/recipes.jsonl")].concat();
    let files: Vec<String> =
        pages.iter().map(|page| format!("real-pages/{}", page["file"].as_str().unwrap())).collect();
    let blocked = blocked(&files, 0);
    println!("real-pages: {} of {} pages are blocked", blocked.len(), files.len());
    assert_eq!(blocked, [""; 0]);
}
