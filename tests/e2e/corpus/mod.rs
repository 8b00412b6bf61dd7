//! Tests on public corpora, for `just corpus`.

mod encodings;
mod engines;
mod feeds;
mod init;
mod offline;
mod prices;
mod recipes;
mod robots;
mod sitemaps;
mod tables;
mod toscrape;
mod walls;
mod warc;

use std::path::{Path, PathBuf};

/// A file or folder of the corpora. A missing one fails the test.
fn path(relative: &str) -> PathBuf {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpora");
    let path = std::env::var_os("CREEL_CORPORA").map_or_else(beside, PathBuf::from).join(relative);
    assert!(path.exists(), "{} is missing; set CREEL_CORPORA to the folder of the corpora", path.display());
    path
}

fn read(relative: &str) -> Vec<u8> {
    std::fs::read(path(relative)).unwrap()
}

/// The records of a JSON Lines file.
fn records(relative: &str) -> Vec<serde_json::Value> {
    serde_json::Deserializer::from_slice(&read(relative)).into_iter().map(Result::unwrap).collect()
}
