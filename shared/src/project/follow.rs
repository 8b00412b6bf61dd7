//! `follow`: links to other pages, and the values that they carry there.
//!
//! Every placeholder and `carry:NAME` of a source has a link that gives it, or the source is refused.

use std::collections::BTreeMap;

use serde::Serialize;

use super::meta::Meta;
use super::names;
use super::problem::Place;
use super::rows::Rows;
use super::selector::{self, Find, Selector};
use super::source::Source;
use super::template::{Part, Template};
use super::toml_file::Node;
use super::var_encoding::Within;
use crate::text::{excerpt, suggestion};

#[derive(Debug, Serialize)]
pub struct Follow {
    /// With none, each row gives one link, which `url` builds.
    pub selector: Option<Selector>,
    /// The place, in the source, of the kind that the links lead to.
    pub page: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<Template>,
    /// Where `selector` and `carry` look.
    pub rows: Rows,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub carry: BTreeMap<String, Selector>,
    #[serde(skip)]
    place: Place,
}

impl Follow {
    pub(super) fn read(node: &Node, kinds: &[&str]) -> Option<Self> {
        let follow = Selector::section(node, &["page", "url", "rows", "carry"])?;
        let is_built_from_rows = follow.node("rows").and(follow.node("url")).is_some()
            && selector::KEYS.iter().all(|key| follow.node(key).is_none());
        let selector = if is_built_from_rows { Some(None) } else { Selector::read_from(&follow).map(Some) };
        let url = follow.get("url", |node| Template::read_within(node, Within::Url));
        let rows = follow.node("rows").map_or(Some(Rows::default()), Rows::read);
        let carry = follow.node("carry").map_or(Some(BTreeMap::new()), carry);
        let page = follow.require("page", "name the kind of page that these links lead to")?.one_of("page kind", kinds);
        let follow = Self { selector: selector?, page: page?, url, rows: rows?, carry: carry?, place: node.place() };
        let misfit = follow.selector.iter().chain(follow.carry.values()).find_map(|within| follow.rows.misfit(within));
        misfit.inspect(|why| node.report(why));
        Some(follow)
    }

    pub(super) fn selectors(&self) -> impl Iterator<Item = &Selector> {
        self.selector.iter().chain(self.rows.selectors()).chain(self.carry.values())
    }

    fn gives(&self, part: &Part) -> bool {
        match part {
            Part::Value => self.selector.is_some(),
            Part::Carry(name) => self.carry.contains_key(name),
            _ => true,
        }
    }
}

fn carry(node: &Node) -> Option<BTreeMap<String, Selector>> {
    let read = |(name, node): &(&str, Node)| {
        if !names::is_word(name) {
            return node.fail("name a carried value in letters, digits, `_` and `-`");
        }
        Some(((*name).to_owned(), Selector::read(node)?))
    };
    // Collected twice, so that one mistake does not hide the next.
    node.entries()?.iter().map(read).collect::<Vec<_>>().into_iter().collect()
}

/// Reports each use of a link's value that no link gives.
pub(super) fn check_values(source: &Source, root: &Node) {
    for (kind, page) in source.pages.iter().enumerate() {
        let inward = || source.pages.iter().flat_map(|page| &page.follow).filter(|follow| follow.page == kind);
        let carried: Vec<&str> = inward().flat_map(|follow| follow.carry.keys()).map(String::as_str).collect();
        for selector in source.selectors_of(kind) {
            if let Find::Meta(Meta::Carry { name, place }) = &selector.find
                && !carried.contains(&name.as_str())
            {
                let hint = match carried.is_empty() {
                    true => "add it to that link's `carry`".to_owned(),
                    false => suggestion(name, carried.iter().copied()),
                };
                root.report_at(place, format!("no `follow` carries {} to pages.{}; {hint}", excerpt(name), page.name));
            }
        }
        for follow in &page.follow {
            let is_inherited = |part: &Part| matches!(part, Part::Carry(name) if carried.contains(&name.as_str()));
            let mut parts = follow.url.iter().flat_map(Template::parts);
            if let Some(part) = parts.find(|part| !follow.gives(part) && !is_inherited(part)) {
                root.report_at(&follow.place, format!("`url` holds {}", not_given(part)));
            }
        }
        let Some(body) = &page.body else { continue };
        let parts = body.template.parts();
        let is_reached_without_link = page.has_start_urls() || source.takes_sitemap_entries(kind);
        if is_reached_without_link && parts.iter().any(|part| matches!(part, Part::Value | Part::Carry(_))) {
            let why =
                "`${value}` and `${carry:NAME}` come from a `follow` link, and a start page or sitemap entry has none";
            root.report_at(&body.place, why);
            continue;
        }
        for follow in inward() {
            if let Some(part) = parts.iter().find(|part| !follow.gives(part)) {
                root.report_at(&follow.place, format!("the body of pages.{} holds {}", page.name, not_given(part)));
            }
        }
    }
}

fn not_given(part: &Part) -> String {
    match part {
        Part::Carry(name) => format!("`${{carry:{name}}}`; add {} to this link's `carry`", excerpt(name)),
        _ => "`${value}`; give this link a selector that finds it".to_owned(),
    }
}
