//! Every TOML example in the README and `docs/` is one that creel reads, and every key is in their reference.

mod pages;
mod tutorial;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use creel_parser::Parser;
use creel_shared::project::Source;

use self::pages::Block;
use crate::editors::{creel, flaws, sections};
use crate::support::Outcome;

/// What the examples of a source's parts leave out. Each is laid over it.
const BASE: &str = include_str!("base.toml");

fn write(project: &Path, file: &str, text: &str) {
    std::fs::create_dir_all(project.join(file).parent().unwrap()).unwrap();
    std::fs::write(project.join(file), text).unwrap();
}

/// Those of `creel.toml`, and those of sources.
fn examples() -> (Vec<Block>, Vec<Block>) {
    let examples = pages::blocks().into_iter().filter(|block| block.language == "toml");
    examples.partition(|block| {
        let keys: toml::Table = block.text.parse().unwrap_or_else(|why| panic!("{}: {why}", block.place));
        ["database", "store", "alerts", "heartbeat", "temporal"].iter().any(|key| keys.contains_key(*key))
    })
}

/// One that shows both where its pages are and its tables must work as it stands.
fn is_whole(example: &str) -> bool {
    let keys: toml::Table = example.parse().unwrap();
    let mut kinds = keys.get("pages").and_then(toml::Value::as_table).into_iter().flat_map(|kinds| kinds.values());
    let has_start = kinds.any(|page| page.get("start").is_some() || page.get("query").is_some());
    keys.contains_key("extends") || (has_start && keys.contains_key("tables"))
}

#[test]
fn every_example_of_a_source_is_read_and_fits_the_schema() {
    let project = tempfile::tempdir().unwrap();
    write(project.path(), "templates/shop.toml", BASE);
    write(project.path(), "templates/gazette.toml", include_str!("../../../examples/templates/gazette.toml"));
    let (_, sources) = examples();
    assert!(!sources.is_empty());
    for Block { place, text, .. } in sources {
        assert_eq!(flaws(&text), None, "{place}");
        let text = if is_whole(&text) { text } else { format!("extends = 'templates/shop.toml'\n{text}") };
        let source = Source::read_in(project.path(), "shop", "sources/shop.toml", text.as_bytes());
        if let Err(problems) = source.and_then(|source| Parser::new(Arc::new(source))) {
            panic!("{place}: {problems}");
        }
    }
}

#[test]
fn every_example_of_settings_is_valid() {
    let project = tempfile::tempdir().unwrap();
    write(project.path(), "sources/shop.toml", BASE);
    write(project.path(), "secrets/db-password", "a secret");
    let (settings, _) = examples();
    assert!(!settings.is_empty());
    for Block { place, text, .. } in settings {
        println!("{place}");
        write(project.path(), "creel.toml", &text);
        let names = text.split("${env:").skip(1).map(|rest| rest.split_once('}').unwrap().0);
        let secrets = names.map(|name| (name, "secret"));
        Outcome::of(creel(project.path(), &["validate"]).envs(secrets), 0).prints("sources/shop.toml: ok");
    }
}

#[test]
fn no_example_of_a_file_passes_for_output() {
    for block in pages::blocks().iter().filter(|block| matches!(block.language.as_str(), "" | "text")) {
        assert!(block.text.parse::<toml::Table>().is_err(), "{}: mark this block as toml", block.place);
    }
}

#[test]
fn every_key_of_a_source_is_in_a_table_of_the_reference() {
    let documented = BTreeSet::from_iter(pages::table_rows().into_iter().flatten());
    let keys = sections().into_iter().flat_map(|(_, keys)| keys.into_iter().map(|(key, _)| key));
    let missing = Vec::from_iter(keys.filter(|key| !documented.contains(key)));
    assert!(missing.is_empty(), "{missing:?}");
}
