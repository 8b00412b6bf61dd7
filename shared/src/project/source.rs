//! One source file, whole.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;

use super::column::Conventions;
use super::fetch::FetchSettings;
use super::gates::Gates;
use super::names;
use super::page::Page;
use super::problem::{Place, Problems};
use super::table::Table;
use super::toml_file::{self, Node};
use crate::reading::Link;
use crate::response::{Fetch, Request, Via};
use crate::secret::SecretName;

const KEYS: [&str; 6] = ["timezone", "decimal_mark", "fetch", "pages", "tables", "gates"];

#[derive(Debug)]
pub struct Source {
    pub name: String,
    /// The file, relative to the project.
    pub path: String,
    pub timezone: TimeZone,
    pub fetch: FetchSettings,
    /// In name order, so that moving a section within the file changes nothing.
    pub pages: Vec<Page>,
    /// In name order.
    pub tables: Vec<Table>,
    pub gates: Gates,
    /// The file's keys that affect parsing, as TOML.
    pub parser_text: String,
    /// The only secrets that a request can be given, with where each is first named.
    pub secrets: BTreeMap<SecretName, Place>,
}

impl Source {
    pub fn read(name: &str, path: &str, bytes: &[u8]) -> Result<Self, Problems> {
        toml_file::read(path, bytes, |text, root| {
            if let Err(why) = names::check_source(name) {
                root.report(why);
            }
            let source = root.section(&KEYS)?;
            let conventions = Conventions::NONE.overridden_by(&source);
            let gates = Gates::read(source.node("gates"));
            let page_nodes = by_name(source.require("pages", "add [pages.KIND] with a `start` URL"), "page kind");
            let kinds: Vec<&str> = page_nodes.iter().map(|(name, _)| *name).collect();
            let pages: Vec<_> = page_nodes.iter().filter_map(|(name, node)| Page::read(name, node, &kinds)).collect();
            let fetch = FetchSettings::read(source.node("fetch"), &pages);
            let table_nodes = by_name(source.require("tables", "add [tables.NAME] with its columns"), "table");
            let tables = table_nodes.iter().filter_map(|(name, node)| Table::read(name, node, &kinds, &conventions));
            Some(Self {
                name: name.to_owned(),
                path: path.to_owned(),
                fetch,
                tables: tables.collect(),
                timezone: conventions.timezone,
                pages,
                gates,
                parser_text: parser_text(text).unwrap_or_default(),
                secrets: root.secrets_of_file(),
            })
        })
    }

    /// Everything that affects parsing, in a form that comments, spacing and key order do not reach.
    pub fn parser_rules(&self) -> String {
        serde_json::json!({ "pages": self.pages, "tables": self.tables }).to_string()
    }

    /// The requests that a run begins with.
    pub fn starts(&self) -> impl Iterator<Item = Link> + '_ {
        let of_kind = |(kind, page): (usize, &Page)| {
            page.start.iter().map(|url| Link::new(Request::get(url.clone()), kind, Via::Start)).collect::<Vec<_>>()
        };
        self.pages.iter().enumerate().flat_map(of_kind)
    }

    /// Whether any reading depends on the page that linked to it, by `carry` or `parent_url`.
    pub fn reads_parents(&self) -> bool {
        self.parser_rules().contains(r#""meta":"parent_url""#)
    }

    /// The place of the kind that a fetch belongs to today, if any does.
    pub fn kind_of(&self, fetch: &Fetch) -> Option<usize> {
        if let Some(name) = &fetch.page {
            return self.pages.iter().position(|page| page.answers_to(name));
        }
        if fetch.is_imported_redirect() || fetch.via == Via::Robots {
            return None;
        }
        self.pages.iter().position(|page| match &page.url_match {
            Some(pattern) => pattern.is_match(fetch.request.url.as_str()),
            None => self.pages.len() == 1,
        })
    }

    /// Whether links from pages of the kind `from` lead, in any number of steps, to pages of the kind `to`.
    pub fn leads_to(&self, from: usize, to: usize) -> bool {
        let mut reached = vec![false; self.pages.len()];
        let mut waiting = vec![from];
        while let Some(kind) = waiting.pop() {
            let page = &self.pages[kind];
            for target in page.follow.iter().map(|follow| follow.page).chain(page.has_later_pages().then_some(kind)) {
                if !std::mem::replace(&mut reached[target], true) {
                    waiting.push(target);
                }
            }
        }
        reached[to]
    }
}

fn by_name<'a>(node: Option<&Node<'a>>, what: &str) -> Vec<(&'a str, Node<'a>)> {
    let Some((node, mut entries)) = node.and_then(|node| Some((node, node.entries()?))) else { return Vec::new() };
    if entries.is_empty() {
        node.report(format!("a source needs at least one {what}"));
    }
    entries.sort_by_key(|(name, _)| *name);
    entries
}

/// The source without the keys that say where and how to fetch, or when to publish.
fn parser_text(text: &str) -> Option<String> {
    let mut source: toml::Table = text.parse().ok()?;
    source.retain(|key, _| !matches!(key, "fetch" | "gates"));
    for (_, page) in source.get_mut("pages")?.as_table_mut()?.iter_mut() {
        page.as_table_mut()?.remove("start");
    }
    toml::to_string(&source).ok()
}
