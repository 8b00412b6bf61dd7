//! Credentials reach the servers that may have them, and nothing else: no other server and no output.

mod auth;
mod echoes;
mod logins;
mod placeholders;
mod redirects;

use std::path::Path;

use crate::support::{Answer, Outcome, Project};

/// It needs escaping everywhere, and every spelling of it holds [`MARK`].
const KEY: &str = "Zq7hunter2/+&\"=x";
const KEY_IN_URL: &str = "Zq7hunter2%2F%2B%26%22%3Dx";
const MARK: &str = "Zq7hunter2";

/// A source that loads the ids of `{"items": […]}`. `page` holds the keys of its one page kind.
fn project(fetch: &str, page: &str) -> Project {
    Project::with_source(&format!(
        "[fetch]\nrate = 'unlimited'\nretries = 0\n{fetch}\n[pages.list]\n{page}\n\
         [tables.items]\npage = 'list'\nrows = {{ json = '$.items[*]' }}\nkey = ['id']\n\
         [tables.items.columns]\nid = {{ json = '$.id' }}\n"
    ))
}

fn start(url: String) -> String {
    format!("start = ['{url}']\n")
}

fn item(id: &str) -> Answer {
    Answer::json(serde_json::json!({ "items": [{ "id": id }] }))
}

fn ids(project: &Project) -> Vec<String> {
    project.rows("SELECT id FROM shop.items ORDER BY id")
}

/// Runs the source with [`KEY`] as `${env:KEY}`, and checks that no output holds it.
#[track_caller]
fn run(project: &Project, exit: i32) -> Outcome {
    run_hiding(project, &[], &[], exit)
}

/// As [`run`], with more variables, and more texts that no output may hold.
#[track_caller]
fn run_hiding(project: &Project, variables: &[(&str, &str)], hidden: &[&str], exit: i32) -> Outcome {
    let outcome = Outcome::of(project.command(&["-vv", "run"]).env("KEY", KEY).envs(variables.iter().copied()), exit);
    let mut outputs = outputs(project);
    outputs.push(("the run's output".to_owned(), format!("{}{}", outcome.stdout, outcome.stderr)));
    for (name, text) in outputs {
        for secret in hidden.iter().chain([&MARK]) {
            assert!(!text.contains(secret), "{secret} is in {name}:\n{text}");
        }
    }
    outcome
}

/// All that creel keeps or shows of its runs, less the bodies, by name.
fn outputs(project: &Project) -> Vec<(String, String)> {
    let tables = "SELECT format('%I.%I', table_schema, table_name) FROM information_schema.tables \
                  WHERE table_schema IN ('creel', 'shop')";
    let dump = |table: String| (table.clone(), project.rows(&format!("SELECT t::text FROM {table} t")).join("\n"));
    let mut outputs: Vec<_> = project.rows(tables).into_iter().map(dump).collect();
    let manifests = files(&project.path(".creel/raw/shop/runs"));
    assert!(manifests.contains("\"request\""));
    outputs.push(("the manifests".to_owned(), manifests));
    for words in ["raw ls shop", "raw ls shop --json"] {
        outputs.push((words.to_owned(), project.creel(words, 0).stdout));
    }
    project.command(&["raw", "export", "shop", "-o", "out.warc"]).output().unwrap();
    let warc = std::fs::read_to_string(project.path("out.warc")).unwrap();
    std::fs::remove_file(project.path("out.warc")).unwrap();
    // Each body of these tests is one line.
    let is_body =
        |line: &str| line.starts_with("{\"items\"") || line.starts_with("{\"error\"") || line.starts_with('<');
    outputs.push(("raw export".to_owned(), warc.lines().filter(|line| !is_body(line)).collect()));
    outputs
}

fn files(path: &Path) -> String {
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| files(&entry.unwrap().path())).collect();
    }
    let bytes = std::fs::read(path).unwrap();
    String::from_utf8(zstd::decode_all(&*bytes).unwrap_or(bytes)).unwrap()
}
