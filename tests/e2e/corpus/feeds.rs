//! RSS and Atom feeds, all read by one source.

use serde_json::Value as Json;

use super::offline::Offline;
use super::{path, read};

const COLUMNS: &str = r#"
title.xpath = "title"
link = { xpath = ["link/@href", "link"], type = "url" }
published = { xpath = ["published", "pubDate", "dc:date"], type = "timestamp", language = "it", optional = true }
"#;

#[test]
fn every_feed_gives_its_entries() {
    let source = Offline::new("", "rows.xpath = '//item | //entry'", COLUMNS);
    let names = path("feeds-and-tables/feeds").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let names: Vec<String> = names.filter_map(|name| Some(name.to_str()?.strip_suffix(".xml")?.to_owned())).collect();
    for name in &names {
        let answer: Json = serde_json::from_slice(&read(&format!("feeds-and-tables/feeds/{name}.serde.json"))).unwrap();
        let cells = |entry: &Json| {
            let words: Vec<_> = entry["title"]["content"].as_str().unwrap().split_whitespace().collect();
            vec![words.join(" ").into(), entry["links"][0]["href"].clone(), entry["published"].clone()]
        };
        let entries: Vec<_> = answer["entries"].as_array().unwrap().iter().map(cells).collect();
        let body = read(&format!("feeds-and-tables/feeds/{name}.xml"));
        assert_eq!(source.rows("application/xml", body), Ok(entries), "{name}");
    }
    assert!(!names.is_empty());
    println!("feeds: all {} give their entries' titles, links and times", names.len());
}
