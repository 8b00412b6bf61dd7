//! Replays each folder of `fixtures/parser/`: its `source.toml` reads its `input.html` or `input.json`, as a
//! 200 from `https://shop.example/list/1` of the kind `page`, and must give its `expected.json`.

use std::fs;
use std::path::Path;

use serde_json::Value as Json;

use crate::harness::{HTML, JSON, Site};

#[test]
fn every_fixture_reads_as_expected() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/parser");
    let cases: Vec<_> = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).filter(|p| p.is_dir()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let site = Site::of(&fs::read_to_string(case.join("source.toml")).unwrap());
        let (content_type, body) = match fs::read(case.join("input.html")) {
            Ok(body) => (HTML, body),
            Err(_) => (JSON, fs::read(case.join("input.json")).unwrap()),
        };
        let expected: Json = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let read = site.show(&site.read(200, content_type, body));
        assert!(read == expected, "{} reads as\n{read:#}", case.display());
    }
}
