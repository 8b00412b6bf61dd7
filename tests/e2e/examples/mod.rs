//! The cookbook: each source of `examples/` against a site on loopback.

mod billing;
mod council_grid;
mod gazettes;
mod graphql;
mod legislature;
mod notices;
mod product_page;
mod stores;
mod suppliers;
mod variants;

use std::ops::Deref;
use std::path::Path;

use crate::support::Project;

/// A project with files of `examples/`, in which every `https://NAME.example` is one loopback site.
pub struct Example {
    project: Project,
}

impl Example {
    /// `files` are relative to `examples/`, and `origin` is such as `site.url("")`.
    pub fn new(files: &[&str], origin: &str) -> Self {
        let project = Project::new();
        for file in files {
            let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(file));
            project.write(file, unpaced(&on_loopback(&text.unwrap(), origin)));
        }
        Self { project }
    }

    /// Checks that the archive alone gives these tables of a source again, in a new database, with their lineage.
    #[track_caller]
    pub fn rebuilds(&mut self, source: &str, tables: &[&str]) {
        let rows = |project: &Project| {
            let of = |table| project.rows(&format!("SELECT t::text FROM {source}.{table} t ORDER BY 1"));
            tables.iter().map(of).collect::<Vec<_>>()
        };
        let before = rows(&self.project);
        assert!(before.iter().all(|rows| !rows.is_empty()));
        self.project.lose_database();
        self.project.creel(&format!("reparse {source}"), 0);
        assert_eq!(rows(&self.project), before);
    }
}

impl Deref for Example {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

fn on_loopback(text: &str, origin: &str) -> String {
    let mut parts = text.split("https://");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| text + origin + part.split_once(".example").expect("a host under .example").1)
}

/// A file that extends another takes that one's `[fetch]`.
fn unpaced(text: &str) -> String {
    let lines: Vec<&str> = text.lines().filter(|line| !line.starts_with("rate =")).collect();
    let (text, fetch) = (lines.join("\n") + "\n", "[fetch]\nrate = 'unlimited'\n");
    match () {
        () if text.contains("[fetch]\n") => text.replace("[fetch]\n", fetch),
        () if text.contains("extends =") => text,
        () => text + fetch,
    }
}

#[test]
fn the_examples_are_a_valid_project_and_the_cookbook_lists_each() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let cookbook = std::fs::read_to_string(root.join("docs/cookbook.md")).unwrap();
    let project = Project::new();
    for folder in ["sources", "templates"] {
        for entry in root.join("examples").join(folder).read_dir().unwrap().map(Result::unwrap) {
            let file = format!("{folder}/{}", entry.file_name().display());
            assert!(cookbook.contains(&format!("../examples/{file}")), "docs/cookbook.md lacks {file}");
            project.write(&file, std::fs::read(entry.path()).unwrap());
        }
    }
    project.creel("validate", 0);
}
