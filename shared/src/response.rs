//! What was asked and what came back. A [`Fetch`] is one line of a run's manifest, so its
//! serialized form is a stored format: fields may be added, never changed.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::archive::{ContentHash, Format, RawKey};
use crate::drops::FileNote;
pub use crate::headers::Headers;
use crate::secret::{Echo, shown};
use crate::window::{Span, Window};

/// A request's identity: its method, URL and body.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub method: Cow<'static, str>,
    pub url: Url,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
}

/// A request's identity in 16 bytes, for sets that hold every request of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId([u8; 16]);

impl Request {
    pub fn get(mut url: Url) -> Self {
        // A fragment is never sent, so it cannot tell two requests apart.
        url.set_fragment(None);
        Self { method: Cow::Borrowed("GET"), url, body: None }
    }

    /// Whether it asks a database for rows. All of one query's slices have one URL.
    pub fn is_a_query(&self) -> bool {
        self.url.scheme() == crate::query_rows::SCHEME
    }

    /// The identity as text. For a plain GET it is the URL itself.
    pub fn key(&self) -> Cow<'_, str> {
        match (&*self.method, &self.body) {
            ("GET", None) => shown(&self.url),
            (method, body) => {
                let body = ContentHash::of(body.as_deref().unwrap_or_default().as_bytes());
                Cow::Owned(format!("{} {method} {body}", shown(&self.url)))
            }
        }
    }

    pub fn id(&self) -> RequestId {
        let mut id = [0; 16];
        id.copy_from_slice(&blake3::hash(self.key().as_bytes()).as_bytes()[..16]);
        RequestId(id)
    }
}

/// How a request came to be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Start,
    Next,
    Follow,
    Import,
    /// A sitemap that the source or a sitemap index names. Its entries are `Follow` links.
    Sitemap,
    /// A host's robots.txt, which is kept but is no page.
    Robots,
}

/// One attempt at a request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fetch {
    pub format: Format,
    pub request: Request,
    /// The page kind, by its name at the time. An imported response has none: `match` finds it.
    pub page: Option<String>,
    pub via: Via,
    pub parent: Option<Url>,
    /// Whole microseconds, as Postgres keeps them.
    pub fetched_at: Timestamp,
    /// Counted from 1. It is 0 where `revisit` spared the request.
    pub attempt: u32,
    /// Another attempt followed, so this one is kept but not read.
    pub retried: bool,
    pub redirects: Vec<Redirect>,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub notes: Notes,
}

/// What a line may say beside its request and outcome.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// The outcome is an earlier response, and no new body came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reuse: Option<Reuse>,
    /// The parser of the day found it `ok`, so a later run may reuse it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_ok: bool,
    /// A hash of the link's carried values and sitemap `lastmod`, a change in which ends a `revisit`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link_hash: Option<ContentHash>,
    /// On a run's first line, a hash of what decides its requests. A run is resumed only while that is unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// Where the body holds secrets, so that a replay can keep them out of its links.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub echoes: Vec<Echo>,
    /// The run's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<Box<Window>>,
    /// In a full pass, the step of its window that this request is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Box<Span>>,
    /// On each line that a `start` pattern for files gives.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<Box<FileNote>>,
    /// In a cluster's run, the other shares whose hosts this page links to. It means nothing once that job has ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leads_to: Vec<u8>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Reuse {
    /// When the body came.
    pub received_at: Timestamp,
    /// When the server last vouched for it: with a 304, this line's own time; under `revisit`, an earlier one.
    pub confirmed_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Redirect {
    pub status: u16,
    pub to: Url,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Response(Response),
    /// No whole response arrived, for this reason.
    Error(String),
    /// It was not requested, because of robots.txt: by its rules, or because that could not be had.
    Disallowed {
        reason: String,
        is_unreachable: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Response {
    pub status: u16,
    pub headers: Headers,
    pub hash: ContentHash,
    pub size: u64,
    pub raw_key: RawKey,
}

impl Fetch {
    /// A first attempt, with no kind, parent, redirects or notes.
    pub fn new(request: Request, via: Via, fetched_at: Timestamp, outcome: Outcome) -> Self {
        Self {
            format: Format::CURRENT,
            request,
            page: None,
            via,
            parent: None,
            fetched_at,
            attempt: 1,
            retried: false,
            redirects: Vec::new(),
            outcome,
            notes: Notes::default(),
        }
    }

    /// Where the response came from, after redirects.
    pub fn final_url(&self) -> &Url {
        self.redirects.last().map_or(&self.request.url, |redirect| &redirect.to)
    }

    /// The time that a parser takes for the fetch time: a reused body is read as its original was.
    pub fn received_at(&self) -> Timestamp {
        self.notes.reuse.map_or(self.fetched_at, |reuse| reuse.received_at)
    }

    /// What `${start}` and `${end}` stood for in its request.
    pub fn span(&self) -> Option<&Span> {
        self.notes.step.as_deref().or(self.notes.window.as_ref().map(|window| &window.span))
    }

    /// Whether it was requested over HTTP, and is no file or query.
    pub fn is_of_the_web(&self) -> bool {
        matches!(self.request.url.scheme(), "http" | "https")
    }

    /// Whether this is a request's last word, and about a page.
    pub fn is_final(&self) -> bool {
        !self.retried && !self.is_robots_txt()
    }

    /// Crawlers write robots.txt into their WARC files among the pages, and so does an export.
    pub fn is_robots_txt(&self) -> bool {
        self.via == Via::Robots || (self.via == Via::Import && self.request.url.path() == "/robots.txt")
    }

    /// Whether `revisit` spared the request.
    pub fn was_skipped(&self) -> bool {
        self.notes.reuse.is_some() && self.attempt == 0
    }

    /// Such a response is only a step on the way to a page, which has a record of its own.
    pub fn is_imported_redirect(&self) -> bool {
        self.via == Via::Import && self.response().is_some_and(|response| (300..400).contains(&response.status))
    }

    pub fn response(&self) -> Option<&Response> {
        match &self.outcome {
            Outcome::Response(response) => Some(response),
            Outcome::Error(_) | Outcome::Disallowed { .. } => None,
        }
    }
}

/// Cuts a time to the precision that Postgres keeps, so that the archive and the tables agree.
pub fn to_microsecond(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}

pub fn now() -> Timestamp {
    to_microsecond(Timestamp::now())
}
