//! `[pages.KIND]`: where pages of one kind are found, where they lead, and how to tell a real one.

use std::time::Duration;

use regex::Regex;
use serde::Serialize;
use url::Url;

use super::names;
use super::selector::{self, Compiled, Selector};
use super::settings::without_placeholders;
use super::toml_file::Node;
use crate::text::excerpt;

const KEYS: &[&str] =
    &["end", "revisit", "start", "next", "follow", "format", "encoding", "expect", "blocked_if", "match", "was"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum PageFormat {
    Html,
    Json,
}

/// What is serialized is what affects parsing, and so the parser version.
#[derive(Debug, Serialize)]
pub struct Page {
    pub name: String,
    #[serde(skip)]
    pub start: Vec<Url>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Selector>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follow: Vec<Follow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<PageFormat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<&'static encoding_rs::Encoding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_if: Option<Selector>,
    /// Which imported responses are of this kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url_match: Option<Compiled<Regex>>,
    /// This kind's earlier names in the archive.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub was: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
    /// A `follow` link to this kind that was fetched `ok` this recently is not requested again.
    #[serde(skip)]
    pub revisit: Option<Duration>,
}

/// The site's own way to end a run of later pages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum End {
    Repeat,
    Gone,
}

#[derive(Debug, Serialize)]
pub struct Follow {
    pub selector: Selector,
    /// The place, in the source, of the kind that the links lead to.
    pub page: usize,
}

impl Page {
    pub(super) fn read(name: &str, node: &Node, kinds: &[&str]) -> Option<Self> {
        if let Err(why) = names::check_page(name) {
            node.report(why);
        }
        let page = node.section(KEYS)?;
        Some(Self {
            name: name.to_owned(),
            start: page.each("start", start_url),
            next: page.get("next", Selector::read),
            follow: page.each("follow", |node| follow(node, kinds)),
            format: page.get("format", Node::choice),
            encoding: page.get("encoding", |node| {
                node.written(r#""utf-8", "windows-1252" or "gbk""#, |label| {
                    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
                })
            }),
            expect: page.get("expect", Selector::read),
            blocked_if: page.get("blocked_if", Selector::read),
            end: page.get("end", Node::choice),
            revisit: page.get("revisit", super::quantity::duration),
            url_match: page.get("match", selector::regex),
            was: page.each("was", |node| match node.text()? {
                earlier if kinds.contains(&earlier) => node.fail(format!("`{earlier}` is still a page kind")),
                earlier => Some(earlier.to_owned()),
            }),
        })
    }

    /// Whether a page can lead to a later one of its own kind.
    pub fn has_later_pages(&self) -> bool {
        self.next.is_some()
    }

    /// Whether meeting an earlier page again is the end of the pages, and no fault.
    pub fn ends_by_repeating(&self) -> bool {
        self.end == Some(End::Repeat)
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.was.iter().any(|earlier| earlier == name)
    }
}

fn start_url(node: &Node) -> Option<Url> {
    let text = without_placeholders(node)?;
    match Url::parse(&text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() => {
            node.fail("a URL is stored and logged, so it cannot hold a user or password")
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Some(url),
        Err(why) if text.starts_with("http") => node.fail(format!("{} is not a URL: {why}", excerpt(&text))),
        _ => node.fail(format!("{} must start with http:// or https://", excerpt(&text))),
    }
}

fn follow(node: &Node, kinds: &[&str]) -> Option<Follow> {
    let follow = Selector::section(node, &["page"])?;
    let selector = Selector::read_from(&follow);
    let page = follow.require("page", "name the kind of page that these links lead to")?.one_of("page kind", kinds);
    Some(Follow { selector: selector?, page: page? })
}
