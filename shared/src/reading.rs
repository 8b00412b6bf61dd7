//! What the parser makes of one response: a verdict and, for a real page, its links and records.
//!
//! A reading is serialized only to pass between workers of one release. It is no stored format.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::archive::ContentHash;
use crate::payload::Payload;
use crate::project::Ruling;
use crate::records::TableReading;
use crate::response::{Fetch, Request, Via};
use crate::value::Value;

/// The parser, as the fetcher and the loader see it. The same input always gives the same reading.
pub trait Reader: Send + Sync {
    fn version(&self) -> &ParserVersion;

    /// Reads one response. A failed fetch has an empty `body`.
    fn read(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Reading;

    /// A hash of what a reading depends on. Fetches that share one are read alike, unless the reading says that it
    /// [is of its moment](Content::is_of_its_moment).
    fn likeness(&self, _: &Fetch, _: &Inherited) -> Option<ContentHash> {
        None
    }

    /// The verdict of the first `on` rule that a response meets, if it meets any.
    fn ruling(&self, _: &Fetch, _: &Payload, _: &Inherited) -> Option<Ruling> {
        None
    }
}

/// Values of a listing that reach a page by its link, by name.
pub type Carry = BTreeMap<String, String>;

/// What a page knows from the page that links to it. A start page has neither.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inherited {
    pub parent: Option<Arc<Url>>,
    pub carry: Carry,
}

/// A hash of everything that decides what a parser reads.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ParserVersion(String);

impl ParserVersion {
    pub fn of(engine_revision: u32, rules: &str) -> Self {
        Self(blake3::hash(format!("{engine_revision}\n{rules}").as_bytes()).to_hex()[..12].to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ParserVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A fetch with its reading, on the way to the loader.
#[derive(Debug)]
pub struct ReadPage {
    pub fetch: Fetch,
    pub reading: Reading,
}

/// Only a real page has links and rows.
#[derive(Debug, Serialize, Deserialize)]
pub enum Reading {
    Ok(Content),
    NotOk { verdict: Verdict, reason: String },
}

impl Reading {
    pub fn not_ok(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self::NotOk { verdict, reason: reason.into() }
    }

    pub fn verdict_name(&self) -> &'static str {
        match self {
            Self::Ok(_) => "ok",
            Self::NotOk { verdict, .. } => verdict.into(),
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Ok(_) => None,
            Self::NotOk { reason, .. } => Some(reason),
        }
    }

    pub fn links(&self) -> &[Link] {
        match self {
            Self::Ok(content) => &content.links,
            Self::NotOk { .. } => &[],
        }
    }
}

/// The verdicts other than `ok`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Blocked,
    Unexpected,
    Gone,
    Disallowed,
    Failed,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Content {
    pub links: Vec<Link>,
    /// The records of each table that reads this kind of page.
    pub tables: Vec<TableReading>,
    /// `empty_if` matched: the site itself says that there is nothing to list.
    pub is_declared_empty: bool,
    /// On a page that has records or `follow` links, of a kind that has later pages: a hash of those, which
    /// leaves out `meta` columns. Two pages with the same one are the same page under two addresses.
    pub digest: Option<ContentHash>,
    /// Its digest was seen earlier among its pages, so its links and records have been dropped.
    pub is_repeat: bool,
    /// A selector asked for the fetch time or a header, so the same body may read otherwise on another day.
    pub is_of_its_moment: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub request: Request,
    /// The page kind's place in its source.
    pub page: usize,
    pub via: Via,
    /// On a `next` link, all that the page itself inherited.
    pub carry: Carry,
    /// As a sitemap wrote it.
    pub lastmod: Option<String>,
}

impl Link {
    pub fn new(request: Request, page: usize, via: Via) -> Self {
        Self { request, page, via, carry: Carry::new(), lastmod: None }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Record {
    Row(Row),
    Rejected(Box<Reject>),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// One for each declared column.
    #[serde(with = "crate::exact_cells")]
    pub cells: Vec<Option<Value>>,
    /// The rules that the row breaks but may load with, each as `COLUMN.RULE`.
    pub flags: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reject {
    /// The fault that the queue shows: the first unreadable value, else the first broken rule.
    pub fault: Fault,
    pub other_faults: Vec<Fault>,
    /// What could be read. Its flags name every broken rule, so that an exempted row can load as it is.
    pub row: Row,
    /// The text found for each column.
    pub found: Vec<Option<String>>,
}

impl Reject {
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        std::iter::once(&self.fault).chain(&self.other_faults)
    }

    /// Whether the column's cell holds what the page said, even if that breaks a rule.
    pub fn could_read(&self, column: usize) -> bool {
        !self.faults().any(|fault| fault.column == column && fault.reason != Reason::Rule)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub column: usize,
    pub reason: Reason,
    /// What is wrong with the value and, where a key settles it, which.
    pub detail: String,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum Reason {
    Missing,
    BadNumber,
    AmbiguousNumber,
    BadDate,
    AmbiguousDate,
    BadBoolean,
    BadUrl,
    BadJson,
    Unmapped,
    BadExpr,
    Rule,
    TooLong,
    BadRecord,
}
