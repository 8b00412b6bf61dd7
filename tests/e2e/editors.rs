//! What shells and editors are given: completions, and a schema that agrees with the reader of source files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas};
use creel_shared::project::Source;
use serde_json::Value;

use crate::support::Outcome;

pub const SCHEMA: &str = include_str!("../../src/commands/source.schema.json");

/// Each definition of the schema, a place where a source has one, and what must stand there for its keys to be read.
const SECTIONS: &[(&str, &str, &str)] = &[
    ("source", "", ""),
    ("fetch", "[fetch]", ""),
    ("auth", "[fetch.auth]", "kind = 'bearer'"),
    ("auth", "[fetch.auth]", "kind = 'basic'"),
    ("auth", "[fetch.auth]", "kind = 'api_key'"),
    ("auth", "[fetch.auth]", "kind = 'oauth2'"),
    ("auth", "[fetch.auth]", "kind = 'form'"),
    ("page", "[pages.p]", ""),
    ("next", "[pages.p.next]", ""),
    ("paginate", "[pages.p.paginate]", ""),
    ("follow", "[[pages.p.follow]]", ""),
    ("trailer", "[pages.p.trailer]", ""),
    ("rule", "[[pages.p.on]]", ""),
    ("selector", "[pages.p.expect]", "regex = 'a'"),
    ("table", "[tables.t]", "columns.c.css = 'a'"),
    ("rows", "[tables.t.rows]", ""),
    ("column", "[tables.t.columns.c]", "css = 'a'"),
    ("gates", "[gates]", ""),
    ("incremental", "[incremental]", ""),
    ("check", "[[checks]]", "kind = 'sql'"),
];

/// The binary in `dir`, with no database, and none of the caller's settings.
pub fn creel(dir: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_creel"));
    command.current_dir(dir).args(arguments).env_clear();
    command
}

/// Each section of the schema by name, with its keys.
pub fn sections() -> Vec<(String, serde_json::Map<String, Value>)> {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let definitions = schema["definitions"].as_object().unwrap().iter().map(|(name, shape)| (name.as_str(), shape));
    let all = definitions.chain([("source", &schema)]);
    all.filter_map(|(name, shape)| Some((name.to_owned(), shape["properties"].as_object()?.clone()))).collect()
}

/// What an editor would say is wrong with this source.
pub fn flaws(source: &str) -> Option<String> {
    static COMPILED: LazyLock<(Schemas, SchemaIndex)> = LazyLock::new(|| {
        let (mut compiler, mut schemas, url) = (Compiler::new(), Schemas::new(), "file:///source.schema.json");
        compiler.add_resource(url, serde_json::from_str(SCHEMA).unwrap()).unwrap();
        let index = compiler.compile(url, &mut schemas).unwrap();
        (schemas, index)
    });
    let json = as_json(toml::Value::Table(source.parse().unwrap()));
    COMPILED.0.validate(&json, COMPILED.1).err().map(|error| format!("{error:#}"))
}

/// Editors give the schema a date as text.
fn as_json(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(time) => Value::String(time.to_string()),
        toml::Value::Array(items) => Value::Array(items.into_iter().map(as_json).collect()),
        toml::Value::Table(table) => Value::Object(table.into_iter().map(|(key, item)| (key, as_json(item))).collect()),
        scalar => serde_json::to_value(scalar).unwrap(),
    }
}

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let visible = paths.filter(|path| !path.ends_with(".creel"));
    let files = visible.flat_map(|path| if path.is_dir() { toml_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|ending| ending == "toml")).collect()
}

/// The choices that creel lists when `key` is given as `?`, which is near none of them.
fn offered(section: &str, key: &str) -> BTreeSet<String> {
    let mut choices = BTreeSet::new();
    for (_, heading, beside) in SECTIONS.iter().filter(|(name, ..)| *name == section) {
        let beside = if beside.starts_with(&format!("{key} =")) { "" } else { *beside };
        let text = format!("{heading}\n{beside}\n'{key}' = '?'");
        let problems = Source::read("shop", "sources/shop.toml", text.as_bytes()).unwrap_err();
        let list = problems.0.iter().filter(|problem| problem.place.key.ends_with(key)).find_map(|problem| {
            problem.message.split_once("choose from ").or_else(|| problem.message.split_once("is not one of "))
        });
        let (_, list) = list.unwrap_or_else(|| panic!("no choices are listed for:\n{text}\n{problems}"));
        choices.extend(list.split(", ").filter(|choice| !choice.ends_with(":NAME")).map(str::to_owned));
    }
    choices
}

#[test]
fn completions_and_the_schema_need_no_project_and_no_reader() {
    let folder = tempfile::tempdir().unwrap();
    let script = Outcome::of(&mut creel(folder.path(), &["completions", "bash"]), 0);
    script.prints("creel,reparse)").prints(",exempt)").prints("--dry-run");
    assert_eq!(Outcome::of(&mut creel(folder.path(), &["schema"]), 0).stdout, SCHEMA);
    let in_one_line = Outcome::of(&mut creel(folder.path(), &["schema", "--json"]), 0).json();
    assert_eq!(in_one_line, [serde_json::from_str::<Value>(SCHEMA).unwrap()]);

    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(Outcome::of(creel(folder.path(), &["completions", "zsh"]).stdout(closed), 0).stderr, "");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_schema_accepts_every_source_in_the_repository() {
    for folder in ["examples", "fixtures", "src/commands/init"] {
        let files = toml_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        assert!(!files.is_empty(), "{folder}");
        for file in files.iter().filter(|file| !file.ends_with("creel.toml")) {
            assert_eq!(flaws(&std::fs::read_to_string(file).unwrap()), None, "{}", file.display());
        }
    }
}

#[test]
fn the_schema_accepts_vars_dates_lone_values_and_any_case_where_creel_does() {
    let source = "
        holidays = 2026-12-25
        null_if = []
        vars = { tries = 2, polite = false, kind = 'money', status = 400, day = 2026-01-01 }
        fetch = { retries = '${var:tries}', robots = '${var:polite}' }
        incremental.start = 2026-01-01T00:00:00Z
        checks = { kind = 'arrival', within = '1h', severity = 'p3' }

        [pages.list]
        start = 'https://shop.example/?from=${start}'
        method = 'post'
        form = { size = 20, tags = ['new', true] }
        next.header = 'link'
        on = { status = ['${var:status}', 404], verdict = 'gone' }

        [tables.items]
        page = 'list'
        key = 'id'
        columns.id.first = { meta = 'header:etag' }
        columns.price = { css = 'b', type = '${var:kind}', min = 0.5, one_of = 1 }
        columns.day = { css = 'i', type = 'date', default = 2026-01-01, min = '${var:day}' }
    ";
    Source::read("shop", "sources/shop.toml", source.as_bytes()).unwrap();
    assert_eq!(flaws(source), None);
}

#[test]
fn the_schema_refuses_a_misspelt_key_and_a_wrong_value() {
    for (_, heading, _) in SECTIONS {
        assert_eq!(flaws(heading), None);
        assert!(flaws(&format!("{heading}\nmisspelt = 1")).is_some(), "{heading}");
    }
    for wrong in [
        "tables.t.load = 'merge'",
        "tables.t.columns.c.type = 'float'",
        "tables.t.columns.c.first = [{ cs = 'a' }]",
        "tables.t.columns.c = 'h1'",
        "pages.p.follow = [{ from = 'row' }]",
        "fetch.retries = '3'",
        "fetch.concurrency = 0",
        "fetch.robots = 'no'",
    ] {
        assert!(flaws(wrong).is_some(), "{wrong}");
    }
}

#[test]
fn the_schema_has_exactly_the_keys_and_choices_that_creel_reads() {
    for (section, keys) in sections() {
        assert_eq!(BTreeSet::from_iter(keys.keys().cloned()), offered(&section, "?"), "the keys of {section}");
        for (key, shape) in &keys {
            // Taplo shows the description of an alternative, and not one beside the list of them.
            let main = shape.pointer("/anyOf/0").unwrap_or(shape);
            assert!(main["description"].is_string() || main["$ref"].is_string(), "{section}.{key} is not described");
            let has_a_list = !matches!(key.as_str(), "header" | "decimal_mark");
            if let Some(choices) = main["enum"].as_array().filter(|_| has_a_list) {
                let choices = BTreeSet::from_iter(choices.iter().map(|choice| choice.as_str().unwrap().to_owned()));
                assert_eq!(choices, offered(&section, key), "the choices of {section}.{key}");
            }
        }
    }
}
