//! What one record means to the archive. A response that is not whole becomes a failure, never a shorter page.

use bytes::Bytes;
use jiff::Timestamp;
use url::Url;

use super::coding;
use super::message::{Message, PAYLOAD_DIGEST, RECORD_ID, unwrapped, web_url};
use super::provenance::{FETCH_FIELD, HOP_FIELD, Provenance};
use super::record::{MOST_HEADER_BYTES, Record};
use super::revisit::{Revisit, canonical_digest};
use crate::archive::ContentHash;
use crate::response::{Fetch, Headers, Notes, Outcome, Request, Via, to_microsecond};
use crate::text::excerpt;
use crate::web_url::as_text;

const KNOWN_KINDS: [&str; 5] = ["warcinfo", "metadata", "resource", "conversion", "continuation"];

pub(super) enum Meaning {
    Capture(Box<Capture>, Links),
    Request(Request, Links),
    /// Not for the archive, and what to call it in a summary.
    Other(&'static str),
}

/// A record's id, and those of the records that it was captured with.
pub(super) struct Links {
    id: Option<String>,
    concurrent: Vec<String>,
}

/// A response or revisit record: a manifest line to be.
pub(super) struct Capture {
    pub request: Request,
    pub time: Timestamp,
    pub provenance: Option<Provenance>,
    pub content: Content,
}

pub(super) enum Content {
    Whole(Whole),
    Revisit(Box<Revisit>),
    Failed(String),
}

pub(super) struct Whole {
    pub status: u16,
    pub headers: Headers,
    pub body: Bytes,
    pub hash: ContentHash,
}

impl Links {
    pub fn joins(&self, other: &Self) -> bool {
        let names = |from: &Self, to: &Self| to.id.as_ref().is_some_and(|id| from.concurrent.contains(id));
        names(self, other) || names(other, self)
    }
}

/// How much of the block of a record of this type is worth holding.
pub(super) fn bytes_wanted(kind: &str, max_body: u64) -> u64 {
    match kind {
        // The margin is for chunk sizes, and for a coding that made the body longer.
        "response" | "request" => max_body.saturating_add(max_body / 4).saturating_add(MOST_HEADER_BYTES),
        "revisit" => MOST_HEADER_BYTES,
        _ => 0,
    }
}

/// Fails where a record lacks what the format requires of it.
pub(super) fn meaning(record: &Record, max_body: u64) -> Result<Meaning, String> {
    let Record { kind, fields, .. } = record;
    if !matches!(&**kind, "response" | "revisit" | "request") {
        return Ok(Meaning::Other(KNOWN_KINDS.into_iter().find(|known| known == kind).unwrap_or("of unknown type")));
    }
    let target = fields.get("warc-target-uri").ok_or("the record has no WARC-Target-URI")?;
    let Some(url) = web_url(target) else { return Ok(Meaning::Other("not for an http URL")) };
    let links = Links {
        id: fields.get(RECORD_ID).map(|id| unwrapped(id).to_owned()),
        concurrent: fields.all("warc-concurrent-to").map(|id| unwrapped(id).to_owned()).collect(),
    };
    if fields.get(&HOP_FIELD.to_ascii_lowercase()).is_some() {
        return Ok(Meaning::Other("for a redirect's hop"));
    }
    if kind == "request" {
        return Ok(Meaning::Request(request(record, url, max_body), links));
    }
    let date = fields.get("warc-date").ok_or("the record has no WARC-Date")?;
    let time = time(date).ok_or_else(|| format!("the record's WARC-Date, {}, is not a time", excerpt(date)))?;
    let content = match &**kind {
        "revisit" => Content::Revisit(Box::new(Revisit::of(record, &url, time))),
        _ => whole(record, links.id.as_deref(), max_body).map_or_else(Content::Failed, Content::Whole),
    };
    let provenance = fields.get(&FETCH_FIELD.to_ascii_lowercase()).and_then(Provenance::parse);
    Ok(Meaning::Capture(Box::new(Capture { request: Request::get(url), time, provenance, content }), links))
}

/// A `WARC-Date`, which WARC 1.1 lets stop after the year, the month or the day.
pub(super) fn time(date: &str) -> Option<Timestamp> {
    const START: &str = "0000-01-01T00:00:00Z";
    let rest = if matches!(date.len(), 4 | 7 | 10) { &START[date.len()..] } else { "" };
    let time: Timestamp = format!("{date}{rest}").parse().ok()?;
    (time >= Timestamp::UNIX_EPOCH).then(|| to_microsecond(time))
}

fn whole(record: &Record, id: Option<&str>, max_body: u64) -> Result<Whole, String> {
    if let Some(reason) = record.fields.get("warc-truncated") {
        return Err(format!("the crawler kept only part of the response (WARC-Truncated: {})", excerpt(reason)));
    }
    if record.fields.get("warc-segment-number").is_some() {
        return Err("the response is split over several WARC records, which are not joined".to_owned());
    }
    if record.length > record.block.len() as u64 {
        return Err(coding::too_large(max_body));
    }
    let (status, message) = Message::response(&record.block).ok_or("the record does not hold an HTTP response")?;
    // These have no body, whatever their headers say of the page's.
    let is_bare = matches!(status, 204 | 304) && message.payload().is_empty();
    let body = if is_bare { Vec::new() } else { message.body(max_body)? };
    let digest = record.fields.get(PAYLOAD_DIGEST).map(canonical_digest);
    let headers = message.headers(&[(RECORD_ID, id), (PAYLOAD_DIGEST, digest.as_deref())]);
    Ok(Whole { status, headers, hash: ContentHash::of(&body), body: body.into() })
}

fn request(record: &Record, url: Url, max_body: u64) -> Request {
    let Some(message) = Message::parse(&record.block) else { return Request::get(url) };
    let Some(method) = message.method() else { return Request::get(url) };
    // The body is only ever compared, so one that does not decode still tells its request from others.
    let body = message.body(max_body).unwrap_or_else(|_| message.payload().to_vec());
    // Some writers end a request with one more empty line.
    let body = (!body.trim_ascii().is_empty()).then(|| as_text(&body));
    Request { method: method.to_owned().into(), url, body }
}

impl Capture {
    /// Settles what was asked, given the request record that belongs to this one, if there is any.
    pub fn answer(&mut self, request: Option<Request>) {
        if let Some(Request { method, body, .. }) = request {
            (self.request.method, self.request.body) = (method, body);
        }
        if let Some(first) = self.provenance.as_mut().and_then(|provenance| provenance.request.take()) {
            self.request = first;
        }
        if self.request.method == "HEAD" {
            self.content = Content::Failed("the answer to a HEAD request has no body".to_owned());
        }
    }

    pub fn is_retried(&self) -> bool {
        self.provenance.as_ref().is_some_and(|provenance| provenance.retried)
    }

    pub fn size(&self) -> usize {
        if let Content::Whole(whole) = &self.content { whole.body.len() } else { 0 }
    }

    pub fn into_line(self, outcome: Outcome) -> Fetch {
        let retried = self.is_retried();
        let (attempt, parent, redirects, echoes) = match self.provenance {
            Some(Provenance { attempt, parent, redirects, echoes, .. }) => (attempt, parent, redirects, echoes),
            None => (1, None, Vec::new(), Vec::new()),
        };
        let notes = Notes { echoes, ..Notes::default() };
        Fetch {
            parent,
            attempt,
            retried,
            redirects,
            notes,
            ..Fetch::new(self.request, Via::Import, self.time, outcome)
        }
    }
}
