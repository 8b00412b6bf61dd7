//! `[pages.KIND]`: where pages of one kind are found, where they lead, and how to tell a real one.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use regex::Regex;
use serde::Serialize;
use url::Url;

use super::file_layout::FileLayout;
use super::follow::Follow;
use super::names;
use super::page_format::PageFormat;
use super::paging::{Next, Paginate};
use super::pattern::{self, Compiled};
use super::request_body::{self, RequestBody};
use super::selector::Selector;
use super::start::{self, StartFile};
use super::toml_file::Node;
use crate::reading::Carry;
use crate::response::{Headers, Request};

const KEYS: &[&str] = &[
    "start",
    "start_file",
    "sitemap",
    "match",
    "method",
    "body",
    "json_body",
    "next",
    "paginate",
    "end",
    "follow",
    "revisit",
    "format",
    "encoding",
    "delimiter",
    "sheet",
    "skip_rows",
    "expect",
    "empty_if",
    "blocked_if",
    "gone_if",
    "was",
];

/// What is serialized is what affects parsing, and so the parser version.
#[derive(Debug, Serialize)]
pub struct Page {
    pub name: String,
    #[serde(skip)]
    pub start: Vec<Url>,
    #[serde(skip)]
    pub start_file: Option<StartFile>,
    #[serde(skip)]
    pub sitemap: Vec<Url>,
    #[serde(skip)]
    pub method: &'static str,
    #[serde(skip)]
    pub body: Option<RequestBody>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<Next>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paginate: Option<Paginate>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follow: Vec<Follow>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<PageFormat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<&'static encoding_rs::Encoding>,
    #[serde(flatten)]
    pub layout: FileLayout,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub empty_if: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gone_if: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_if: Option<Selector>,
    /// Which sitemap entries and imported responses are of this kind.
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

impl Page {
    pub(super) fn read(name: &str, node: &Node, kinds: &[&str], project: &Path) -> Option<Self> {
        if let Err(why) = names::check_page(name) {
            node.report(why);
        }
        let page = node.section(KEYS)?;
        if page.node("next").is_some() {
            page.forbid(&["paginate"], "`next` already leads to the later pages; keep one of them");
        }
        let format = page.get("format", Node::choice);
        Some(Self {
            name: name.to_owned(),
            start: page.each("start", start::url),
            start_file: page.get("start_file", |node| StartFile::read(node, project)),
            sitemap: page.each("sitemap", start::url),
            method: request_body::method(&page),
            body: RequestBody::read(&page),
            next: page.get("next", Next::read),
            paginate: page.get("paginate", Paginate::read),
            follow: page.each("follow", |node| Follow::read(node, kinds)),
            format,
            layout: FileLayout::read(&page, format),
            encoding: page.get("encoding", |node| {
                node.written(r#""utf-8", "windows-1252" or "gbk""#, |label| {
                    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
                })
            }),
            expect: page.get("expect", Selector::read),
            blocked_if: page.get("blocked_if", Selector::read),
            empty_if: page.get("empty_if", Selector::read),
            gone_if: page.get("gone_if", Selector::read),
            end: page.get("end", Node::choice),
            revisit: page.get("revisit", super::quantity::duration),
            url_match: page.get("match", pattern::regex),
            was: page.each("was", |node| match node.text()? {
                earlier if kinds.contains(&earlier) => node.fail(format!("`{earlier}` is still a page kind")),
                earlier => Some(earlier.to_owned()),
            }),
        })
    }

    /// Whether a page can lead to a later one of its own kind.
    pub fn has_later_pages(&self) -> bool {
        self.next.is_some() || self.paginate.is_some()
    }

    /// Whether meeting an earlier page again is the end of the pages, and no fault.
    pub fn ends_by_repeating(&self) -> bool {
        self.end == Some(End::Repeat) || self.paginate.as_ref().is_some_and(|paginate| paginate.cursor().is_some())
    }

    /// The format of a response of this kind, if anything states it.
    pub fn format_of(&self, headers: &Headers, url: &Url) -> Option<PageFormat> {
        let content_type = headers.get("content-type").unwrap_or_default();
        self.format.or_else(|| PageFormat::of_response(content_type, headers.get("content-disposition"), url))
    }

    pub fn body_is_json(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body.is_json)
    }

    /// Whether a run begins with pages of this kind, by `start` or `start_file`.
    pub fn has_start_urls(&self) -> bool {
        !self.start.is_empty() || self.start_file.is_some()
    }

    /// At least one URL on each origin that `start`, `start_file` and `sitemap` name.
    pub fn named_urls(&self) -> impl Iterator<Item = &Url> {
        self.start.iter().chain(&self.sitemap).chain(self.start_file.iter().flat_map(StartFile::samples))
    }

    /// A request for a page of this kind at exactly this URL. Nothing, if its body lacks a value.
    pub fn request(&self, url: Url, value: Option<&str>, carry: &Carry) -> Option<Request> {
        let body = match &self.body {
            Some(body) => Some(body.fill(value, carry)?),
            None => None,
        };
        Some(Request { method: Cow::Borrowed(self.method), body, ..Request::get(url) })
    }

    /// Like [`Self::request`], and it asks for the `first` page or offset unless the URL names one.
    pub fn first_request(&self, mut url: Url, value: Option<&str>, carry: &Carry) -> Option<Request> {
        if let Some(paginate) = &self.paginate
            && let Some(first) = paginate.first()
            && paginate.position(&url).is_none()
        {
            url = paginate.at(url, &first.to_string());
        }
        self.request(url, value, carry)
    }

    /// The selectors that find the next page: at most one.
    pub fn paging_selectors(&self) -> impl Iterator<Item = &Selector> {
        self.next.iter().filter_map(Next::selector).chain(self.paginate.iter().filter_map(Paginate::cursor))
    }

    /// The selectors that tell what a response is.
    pub fn verdict_selectors(&self) -> impl Iterator<Item = &Selector> {
        [&self.expect, &self.empty_if, &self.blocked_if, &self.gone_if].into_iter().flatten()
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.was.iter().any(|earlier| earlier == name)
    }
}
