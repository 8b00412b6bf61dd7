//! The other usual scene: one JSON page that lists items, and a table of them.

use super::{Outcome, Project, Site};

pub struct Feed {
    pub site: Site,
    pub project: Project,
}

impl Feed {
    /// `table` holds keys of `[tables.items]`, and `columns` its columns.
    pub fn new(table: &str, columns: &str) -> Self {
        let site = Site::new();
        let source = format!(
            "[fetch]\nrate = 'unlimited'\nretries = 0\n[pages.feed]\nstart = ['{}']\n\
             [tables.items]\npage = 'feed'\nrows = {{ json = '$[*]' }}\n{table}\n[tables.items.columns]\n{columns}\n",
            site.url("/")
        );
        Self { project: Project::with_source(&source), site }
    }

    /// Serves `json`, and runs the source.
    #[track_caller]
    pub fn run(&self, json: &str, exit: i32) -> Outcome {
        self.site.json("/", json);
        self.project.creel("run", exit)
    }

    /// These columns of the current rows, ordered by them.
    #[track_caller]
    pub fn items(&self, columns: &str) -> Vec<String> {
        self.project.rows(&format!("SELECT {columns} FROM shop.items ORDER BY {columns}"))
    }
}
