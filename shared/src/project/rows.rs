//! `rows`: what counts as one record of a page, for a table or a `follow`.

use serde::Serialize;

use super::css::CssSelector;
use super::pattern::{self, Compiled};
use super::selector::{self, Find, Outside, Selector};
use super::toml_file::Node;

const MAX_LEVELS: usize = 8;

/// Outermost first. With no level, each record of a record file is a row, or else the whole page is.
#[derive(Debug, Default, Serialize)]
pub struct Rows(pub Vec<Level>);

#[derive(Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Each(Box<Selector>),
    /// The rows of the HTML tables that one of these fallbacks finds.
    Table(Vec<Compiled<CssSelector>>),
}

impl Rows {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let nodes = node.list();
        if nodes.len() > MAX_LEVELS {
            return node.fail(format!("rows nest at most {MAX_LEVELS} deep"));
        }
        let mut rows = Self::default();
        for node in &nodes {
            let level = Selector::section(node, &["table"])?;
            level.forbid(&["from"], "rows are always looked for within the rows outside them");
            if level.node("table").is_some() {
                level.forbid(&selector::KEYS, "`table` finds the rows by itself; keep one of them");
                rows.0.push(Level::Table(level.each("table", pattern::css)));
            } else {
                let selector = Selector::read_from(&level)?;
                rows.misfit(&selector).inspect(|why| node.report(why));
                rows.0.push(Level::Each(Box::new(selector)));
            }
        }
        Some(rows)
    }

    pub fn is_given(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        self.0.iter().filter_map(|level| if let Level::Each(selector) = level { Some(&**selector) } else { None })
    }

    /// The level whose matches a selector of these rows looks in. With none, it is the page or a file's record.
    pub fn level_of(&self, leaf: &Selector) -> Option<usize> {
        match leaf.from {
            None => self.0.len().checked_sub(1),
            Some(Outside::Parent) => self.0.len().checked_sub(2),
            Some(Outside::Page) => None,
        }
    }

    /// Why this selector could never find anything in these rows, if it could not.
    pub(super) fn misfit(&self, selector: &Selector) -> Option<&'static str> {
        selector.leaves().find_map(|leaf| {
            let has_parent = match self.0.as_slice() {
                [] => false,
                // Its parent is a file's record.
                [Level::Each(only)] => only.needs_json() || only.needs_fields(),
                levels => levels.len() > 1,
            };
            match self.level_of(leaf).map(|level| &self.0[level]) {
                _ if leaf.from == Some(Outside::Parent) && !has_parent => {
                    Some(r#"from = "parent" needs rows = [outer, inner]; for the whole page, write from = "page""#)
                }
                _ if leaf.from == Some(Outside::Page) && leaf.needs_fields() => {
                    Some("`field` reads a record, and the page is none; leave out `from`")
                }
                Some(Level::Each(_)) if leaf.needs_fields() => {
                    Some(r#"`field` reads the records of a file, or of rows = { table = "CSS" }, and these are not"#)
                }
                Some(Level::Each(rows)) if matches!(leaf.find, Find::JsonLd(_)) && !rows.needs_html() => {
                    Some(r#"`jsonld` cannot look within these `rows`; add from = "page""#)
                }
                Some(Level::Each(_)) if matches!(leaf.find, Find::JsonLd(_)) => None,
                Some(Level::Each(rows)) if matches!(leaf.find, Find::Js(_)) && !rows.gives_elements() => {
                    Some(r#"`js` cannot look within these `rows`; add from = "page""#)
                }
                Some(Level::Each(rows)) if leaf.needs_html() && !rows.gives_elements() => Some(
                    r#"`css`, `xpath` and `attr` read elements, and the `rows` are not elements; add from = "page"?"#,
                ),
                _ => None,
            }
        })
    }
}
