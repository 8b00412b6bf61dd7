//! The fast HTML parser against the reference, on every page of the corpora.

use std::io::Read;
use std::path::{Path, PathBuf};

use creel_parser::{Agreement, compare_engines};

const SELECTORS: &[&str] =
    &["title, h1", "a[href]", "div.content p", "meta[property='og:title']", "svg", "li + li > a"];

fn pages_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = entries.flat_map(|path| if path.is_dir() { pages_under(&path) } else { vec![path] });
    paths.filter(|path| path.file_name().unwrap().to_string_lossy().contains(".htm")).collect()
}

#[test]
fn every_page_gives_the_tree_of_the_reference() {
    let (pages, mut fast) = (pages_under(&super::path("")), 0);
    for path in &pages {
        let mut bytes = std::fs::read(path).unwrap();
        if path.extension().is_some_and(|ending| ending == "gz") {
            flate2::read::GzDecoder::new(&std::mem::take(&mut bytes)[..]).read_to_end(&mut bytes).unwrap();
        }
        let agreement = compare_engines(&String::from_utf8_lossy(&bytes), SELECTORS);
        fast += usize::from(agreement.unwrap_or_else(|why| panic!("{}: {why}", path.display())) == Agreement::Fast);
    }
    println!("html: {fast} of {} pages by the fast parser, each with the reference's tree", pages.len());
    assert!(pages.len() > 500 && fast * 100 >= pages.len() * 95);
}
