//! `next` and `paginate`: how a page leads to a later one of its own kind. A kind has one way or none.

use serde::Serialize;
use url::Url;

use super::problem::Place;
use super::query;
use super::selector::{self, Selector};
use super::toml_file::{Node, Section};

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Next {
    Selector(Box<Selector>),
    /// The `rel="next"` target of the `Link` header.
    LinkHeader,
}

#[derive(Debug, Serialize)]
pub struct Paginate {
    pub param: String,
    pub by: Paging,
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
        let next = Selector::section(node, &["header"])?;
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
            Self::LinkHeader => None,
        }
    }
}

impl Paginate {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let paginate = node.section(&["kind", "param", "first", "cursor"])?;
        let param = paginate.require("param", "name the query parameter that chooses the page").and_then(param);
        let by = paging(&paginate);
        Some(Self { param: param?, by: by?, place: node.place() })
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

    /// The page, offset or cursor that this URL asks for.
    pub fn position(&self, url: &Url) -> Option<String> {
        query::get(url, &self.param).filter(|position| !position.is_empty())
    }

    pub fn at(&self, mut url: Url, position: &str) -> Url {
        query::set(&mut url, &self.param, position);
        url
    }
}

fn param(node: &Node) -> Option<String> {
    match node.text()?.trim() {
        name if name.is_empty() || name.contains(['?', '&', '=']) => {
            node.fail(r#"give the name alone, such as "page""#)
        }
        name => Some(name.to_owned()),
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
            paginate.forbid(&["first"], "the first request has no cursor; if it needs one, put it in the `start` URL");
            let cursor = paginate.require("cursor", "give a selector for the next page's cursor")?;
            Paging::Cursor(Box::new(Selector::read(cursor)?))
        }
    })
}
