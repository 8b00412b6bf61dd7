//! `next` and `paginate`: how a page leads to a later one of its own kind. A kind has one way or none.

use serde::Serialize;

use super::problem::Place;
use super::request_body::RequestBody;
use super::selector::{self, Selector};
use super::slot::Slot;
use super::submission::Submission;
use super::toml_file::{Node, Section};
use crate::response::Request;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Next {
    Selector(Box<Selector>),
    /// The `rel="next"` target of the `Link` header.
    LinkHeader,
    Form(Submission),
}

#[derive(Debug, Serialize)]
pub struct Paginate {
    #[serde(flatten)]
    pub slot: Slot,
    pub by: Paging,
    /// `first` is written out, and so outranks a number in the body, which may only be there to hold the place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    overrides_body: bool,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Paging {
    Page { first: u64 },
    Offset { first: u64 },
    Cursor(Box<Selector>),
}

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
enum Kind {
    Page,
    Offset,
    Cursor,
}

impl Next {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let next = Selector::section(node, &["header", "form", "set"])?;
        if next.node("form").or(next.node("set")).is_some() {
            let submission = Submission::read(&next)?;
            let why = "`form` finds the next page by itself; a selector for one of its fields goes in `set`";
            next.forbid(&[&selector::KEYS[..], &["header"]].concat(), why);
            return Some(Self::Form(submission));
        }
        let Some(header) = next.node("header") else {
            return Selector::read_from(&next).map(Box::new).map(Self::Selector);
        };
        next.forbid(&selector::KEYS, "`header` finds the link by itself; keep one of them");
        if !header.text()?.trim().eq_ignore_ascii_case("link") {
            return header.fail(r#"this reads "Link"; for a header that holds a bare URL, write meta = "header:NAME""#);
        }
        Some(Self::LinkHeader)
    }

    pub fn selector(&self) -> Option<&Selector> {
        match self {
            Self::Selector(selector) => Some(selector),
            Self::LinkHeader | Self::Form(_) => None,
        }
    }
}

impl Paginate {
    pub(super) fn read(node: &Node, page: &Section, body: Option<&RequestBody>) -> Option<Self> {
        let paginate = node.section(&["kind", "param", "pointer", "first", "cursor"])?;
        let (slot, by) = (Slot::read(&paginate, page, body), paging(&paginate));
        let (slot, by) = (slot?, by?);
        let is_in_body = !matches!(slot, Slot::Param(_));
        let overrides_body = is_in_body && paginate.node("first").is_some();
        if let Some(body) = body.filter(|_| is_in_body && !overrides_body && !matches!(by, Paging::Cursor(_))) {
            let sample = Request { body: Some(body.sample()), ..Request::get("http://sample".parse().ok()?) };
            if let Err(why) = slot.count(&sample) {
                return node.fail(format!("{why}; write a whole number there, or give `first`"));
            }
        }
        Some(Self { slot, by, overrides_body, place: node.place() })
    }

    /// What the first request sends. A cursor is absent from it.
    pub fn first(&self) -> Option<u64> {
        match self.by {
            Paging::Page { first } | Paging::Offset { first } => Some(first),
            Paging::Cursor(_) => None,
        }
    }

    pub fn cursor(&self) -> Option<&Selector> {
        match &self.by {
            Paging::Cursor(selector) => Some(selector),
            Paging::Page { .. } | Paging::Offset { .. } => None,
        }
    }

    /// Makes a request ask for the `first` page or offset, unless it names one.
    pub(super) fn begin(&self, request: Request) -> Option<Request> {
        match self.first() {
            Some(first) if self.overrides_body || self.slot.get(&request).is_none() => {
                self.slot.set_count(request, first)
            }
            _ => Some(request),
        }
    }
}

fn paging(paginate: &Section) -> Option<Paging> {
    let first = |default| {
        paginate.forbid(&["cursor"], r#"this is for kind = "cursor""#);
        paginate.get("first", |node| node.integer(0..=i64::MAX.unsigned_abs())).unwrap_or(default)
    };
    Some(match paginate.require("kind", r#"choose "page", "offset" or "cursor""#)?.choice()? {
        Kind::Page => Paging::Page { first: first(1) },
        Kind::Offset => Paging::Offset { first: first(0) },
        Kind::Cursor => {
            paginate.forbid(
                &["first"],
                "the first request has no cursor; if it needs one, put it in the `start` URL or the body",
            );
            let cursor = paginate.require("cursor", "give a selector for the next page's cursor")?;
            Paging::Cursor(Box::new(Selector::read(cursor)?))
        }
    })
}
