//! `[pages.KIND]`: where pages of one kind are found, where they lead, and how to tell a real one.

use std::borrow::Cow;
use std::path::Path;
use std::time::Duration;

use regex::Regex;
use serde::Serialize;
use url::Url;

use super::database::Query;
use super::drop_pattern::DropPattern;
use super::file_layout::FileLayout;
use super::follow::Follow;
use super::names;
use super::page_format::PageFormat;
use super::paging::{Next, Paginate};
use super::pattern::{self, Compiled};
use super::query;
use super::request_body::{self, BodyKind, RequestBody};
use super::rule::Rule;
use super::selector::Selector;
use super::start::{self, Start, StartFile};
use super::submission::Submission;
use super::template::{Given, Template};
use super::toml_file::Node;
use super::trailer::Trailer;
use crate::response::{Headers, Request};
use crate::secret::url_with_placeholders;

const KEYS: &[&str] = &[
    "start",
    "start_file",
    "sitemap",
    "match",
    "method",
    "body",
    "json_body",
    "form",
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
    "trailer",
    "expect",
    "empty_if",
    "blocked_if",
    "gone_if",
    "on",
    "allow_gone",
    "was",
    "database",
    "query",
    "slice_by",
    "slice_size",
];

/// What is serialized is what affects parsing, and so the parser version.
#[derive(Debug, Serialize)]
pub struct Page {
    pub name: String,
    #[serde(skip)]
    pub start: Vec<Start>,
    /// The entries of `start` that name files.
    #[serde(skip)]
    pub drops: Vec<DropPattern>,
    #[serde(skip)]
    pub start_file: Option<StartFile>,
    #[serde(skip)]
    pub sitemap: Vec<Url>,
    #[serde(skip)]
    pub query: Option<Query>,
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
    pub trailer: Option<Trailer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub empty_if: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gone_if: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expect: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_if: Option<Selector>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub on: Vec<Rule>,
    /// Which sitemap entries and imported responses are of this kind.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url_match: Option<Compiled<Regex>>,
    /// This kind's earlier names in the archive.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub was: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
    /// A start page that is gone is an empty window, and no failure.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allow_gone: bool,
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
        let method = request_body::method(&page);
        let body = RequestBody::read(&page, method);
        let (drops, urls): (Vec<_>, Vec<_>) =
            page.each("start", |node| Some(node.clone())).into_iter().partition(DropPattern::is_one);
        if !drops.is_empty() {
            page.forbid(&["paginate"], "a file has no later pages; a wildcard in `start` reads many");
        }
        Some(Self {
            name: name.to_owned(),
            start: urls.iter().filter_map(Start::read).collect(),
            drops: drops.iter().filter_map(|node| DropPattern::read(node, project)).collect(),
            trailer: page.get("trailer", |node| Trailer::read(node, format)),
            start_file: page.get("start_file", |node| StartFile::read(node, project)),
            sitemap: page.each("sitemap", start::url),
            query: Query::read(name, &page, KEYS),
            next: page.get("next", Next::read),
            paginate: page.get("paginate", |node| Paginate::read(node, &page, body.as_ref())),
            method,
            body,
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
            on: page.each("on", Rule::read),
            end: page.get("end", Node::choice),
            allow_gone: page.get("allow_gone", Node::boolean).unwrap_or(false),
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

    pub fn body_kind(&self) -> Option<BodyKind> {
        self.body.as_ref().map(|body| body.kind)
    }

    /// The form that leads to the later pages, if one does.
    pub fn submission(&self) -> Option<&Submission> {
        if let Some(Next::Form(submission)) = &self.next { Some(submission) } else { None }
    }

    /// Whether any of the `on` rules could match a response with this status.
    pub fn has_rule_for(&self, status: u16) -> bool {
        self.on.iter().any(|rule| rule.covers(status))
    }

    /// Whether a run begins with pages of this kind, by `start` or `start_file`.
    pub fn has_start_urls(&self) -> bool {
        !self.start.is_empty() || !self.drops.is_empty() || self.start_file.is_some()
    }

    /// The `url` of each `follow` that has one.
    pub(crate) fn link_urls(&self) -> impl Iterator<Item = &Template> {
        self.follow.iter().filter_map(|follow| follow.url.as_ref())
    }

    /// Whether what it asks for, or links to, depends on the window.
    pub fn names_window(&self) -> bool {
        self.link_urls().chain(self.body.iter().map(|body| &body.template)).any(Template::names_window)
            || self.drops.iter().any(DropPattern::names_window)
            || self.start.iter().any(|start| matches!(start, Start::Windowed { .. }))
            || self.query.as_ref().is_some_and(|query| query.text.names_window())
    }

    /// At least one URL on each origin that `start`, `start_file` and `sitemap` name.
    pub fn named_urls(&self) -> impl Iterator<Item = &Url> {
        self.start
            .iter()
            .map(Start::sample)
            .chain(&self.sitemap)
            .chain(self.start_file.iter().flat_map(StartFile::samples))
    }

    /// A request for a page of this kind at exactly this URL. Nothing, if its body lacks a value.
    pub fn request(&self, url: Url, given: Given) -> Option<Request> {
        let body = match self.body.as_ref().filter(|body| body.kind != BodyKind::Query) {
            Some(body) => Some(body.fill(given)?),
            None => None,
        };
        Some(Request { method: Cow::Borrowed(self.method), body, ..Request::get(url) })
    }

    /// Like [`Self::request`], for a page that is not a later one. It has the fields of a `form` that is sent by GET,
    /// and asks for the `first` page or offset.
    pub fn first_request(&self, mut url: Url, given: Given) -> Option<Request> {
        if let Some(form) = self.body.as_ref().filter(|body| body.kind == BodyKind::Query) {
            // A secret's file name may hold what a query would take for its own.
            let fields = url_with_placeholders(&format!("http://form/?{}", form.fill(given)?)).ok()?;
            let query = query::with_defaults(url.query().unwrap_or_default(), fields.query()?);
            url.set_query(Some(&*query).filter(|query| !query.is_empty()));
        }
        let request = self.request(url, given)?;
        match &self.paginate {
            Some(paginate) => paginate.begin(request),
            None => Some(request),
        }
    }

    /// The selectors that find the next page.
    pub fn paging_selectors(&self) -> impl Iterator<Item = &Selector> {
        (self.next.iter().filter_map(Next::selector))
            .chain(self.submission().into_iter().flat_map(Submission::selectors))
            .chain(self.paginate.iter().filter_map(Paginate::cursor))
    }

    /// The selectors that tell what a response is.
    pub fn verdict_selectors(&self) -> impl Iterator<Item = &Selector> {
        let own = [&self.expect, &self.empty_if, &self.blocked_if, &self.gone_if];
        own.into_iter().chain(self.on.iter().map(|rule| &rule.when)).flatten()
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.was.iter().any(|earlier| earlier == name)
    }
}
