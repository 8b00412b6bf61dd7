//! The smallest scene: one page with a JSON array, and a project that loads it as `shop.items`, keyed by `id`.

use super::{Project, Site};

pub struct Api {
    pub site: Site,
    pub project: Project,
}

impl Api {
    /// `columns` is the body of `[tables.items.columns]`, and `items` the page.
    pub fn new(columns: &str, items: &str) -> Self {
        let site = Site::new();
        let api = Self { project: Project::with_source(&Self::source(&site.url("/items"), columns)), site };
        api.serve(items);
        api
    }

    pub fn source(start: &str, columns: &str) -> String {
        format!(
            "[fetch]\nrate = 'unlimited'\nretries = 0\n\n[pages.list]\nstart = ['{start}']\n\n\
             [tables.items]\npage = 'list'\nrows = {{ json = '$[*]' }}\nkey = ['id']\n\n\
             [tables.items.columns]\n{columns}\n"
        )
    }

    pub fn serve(&self, items: &str) {
        self.site.json("/items", items);
    }
}
