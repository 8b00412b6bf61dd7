//! Built-in verdicts, on saved pages that are all given status 200.

use creel_shared::reading::Reading;

use super::offline::{Offline, page};
use super::{path, records};

const TARGET: usize = 43;

/// These would be found on nearly any page, so rows say nothing about which are real.
const COLUMNS: [&str; 2] = ["url.meta = 'url'", "url.meta = 'url'\ntitle.css = 'title'\ntext.css = 'body'"];

fn reading(file: &str, columns: &str) -> Reading {
    Offline::new("", "", columns).read("text/html", page(file))
}

fn pages_under(folder: &str) -> Vec<String> {
    let names = path(folder).read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.contains(".html")).map(|name| format!("{folder}/{name}")).collect()
}

#[test]
fn block_pages_are_not_ok_whatever_the_columns() {
    let labels = records("block-pages/labels.jsonl");
    for columns in COLUMNS {
        let mut missed = Vec::new();
        for label in &labels {
            let (file, kind) = (label["file"].as_str().unwrap(), label["kind"].as_str().unwrap());
            let reading = reading(&format!("block-pages/{file}"), columns);
            let (verdict, word) = match kind {
                "soft_404" => ("gone", "not found"),
                "error_page" => ("failed", "error"),
                "consent_wall" => ("blocked", "consent"),
                "js_shell" | "enable_js" => ("blocked", "shell"),
                "block" => ("blocked", "denied"),
                _ => ("blocked", kind),
            };
            match reading.reason() {
                Some(reason) => assert!(reading.verdict_name() == verdict && reason.contains(word), "{file}: {reason}"),
                None => missed.push(file),
            }
        }
        let found = labels.len() - missed.len();
        println!("block-pages: {found} of {} are not ok (target {TARGET}); missed: {missed:?}", labels.len());
        assert!(found >= TARGET);
    }
}

#[test]
fn no_real_page_is_called_a_wall() {
    let folders = [
        "real-pages/products",
        "real-pages/recipes",
        "toscrape/books",
        "toscrape/books/detail",
        "toscrape/quotes",
        "encodings/pages",
        "feeds-and-tables/tables",
    ];
    let files = folders.map(pages_under).concat();
    let wrong = files.iter().filter_map(|file| Some(format!("{file}: {}", reading(file, COLUMNS[0]).reason()?)));
    let wrong: Vec<_> = wrong.collect();
    println!("real pages: {} of {} are called a wall (target 0)", wrong.len(), files.len());
    assert!(!files.is_empty() && wrong.is_empty(), "{wrong:#?}");
}
