//! Finds the response that a revisit record stands for. A revisit that names its original gets that one or
//! none: a guess could date an old price to today.

use std::collections::{BTreeMap, HashMap};

use data_encoding::{BASE32_NOPAD, HEXLOWER_PERMISSIVE};
use jiff::Timestamp;
use url::Url;

use super::capture;
use super::message::{Message, PAYLOAD_DIGEST, RECORD_ID, describes_wrapping, unwrapped, web_url};
use super::record::Record;
use crate::response::{Headers, Outcome, Response};

const UNRESOLVED: &str = "the original of this revisit record is not whole in these files or in an earlier import; \
    import them together";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Clue {
    Record(String),
    Payload(String),
    Capture(Url, Timestamp),
}

#[derive(Debug, Clone)]
pub(super) struct Revisit {
    url: Url,
    time: Timestamp,
    id: Option<String>,
    /// The surest first.
    clues: Vec<Clue>,
    is_not_modified: bool,
    /// The status and headers of this visit, where the record has them.
    head: Option<(u16, Headers)>,
}

impl Revisit {
    pub fn of(record: &Record, url: &Url, time: Timestamp) -> Self {
        let field = |name| record.fields.get(name);
        let head = Message::response(&record.block).map(|(status, message)| (status, message.headers(&[])));
        let is_not_modified = field("warc-profile").is_some_and(|profile| profile.contains("server-not-modified"));
        let earlier_url = field("warc-refers-to-target-uri").and_then(web_url).unwrap_or_else(|| url.clone());
        let clues = [
            field("warc-refers-to").map(|id| Clue::Record(unwrapped(id).to_owned())),
            // The digest of a 304 may be that of its own, empty, payload.
            field(PAYLOAD_DIGEST).filter(|_| !is_not_modified).map(|digest| Clue::Payload(canonical_digest(digest))),
            field("warc-refers-to-date").and_then(capture::time).map(|time| Clue::Capture(earlier_url, time)),
        ];
        let id = field(RECORD_ID).map(|id| unwrapped(id).to_owned());
        Self { url: url.clone(), time, id, clues: clues.into_iter().flatten().collect(), is_not_modified, head }
    }

    /// A 304 that names no original means the URL's latest response before it.
    fn means_the_latest(&self) -> bool {
        self.is_not_modified && self.clues.is_empty()
    }

    fn etag_fits(&self, original: &Response) -> bool {
        let own = self.head.as_ref().and_then(|(_, headers)| headers.get("etag"));
        own.zip(original.headers.get("etag"))
            .is_none_or(|(own, theirs)| own.trim_start_matches("W/") == theirs.trim_start_matches("W/"))
    }
}

/// One spelling for a digest, which writers give in base 32 or in hex.
pub(super) fn canonical_digest(digest: &str) -> String {
    let Some((algorithm, value)) = digest.split_once(':') else { return digest.to_owned() };
    let value = match HEXLOWER_PERMISSIVE.decode(value.as_bytes()) {
        Ok(bytes) => BASE32_NOPAD.encode(&bytes),
        Err(_) => value.trim_end_matches('=').to_ascii_uppercase(),
    };
    format!("{}:{value}", algorithm.to_ascii_lowercase().replace('-', ""))
}

/// The originals that some revisits need. No other response is remembered.
#[derive(Default)]
pub(super) struct Originals {
    named: HashMap<Clue, Option<Response>>,
    /// None stands for a capture that failed, which hides those before it.
    by_url: HashMap<Url, BTreeMap<Timestamp, Option<Response>>>,
}

impl Originals {
    pub fn for_revisits<'a>(revisits: impl Iterator<Item = &'a Revisit>) -> Self {
        let mut this = Self::default();
        for revisit in revisits {
            this.named.extend(revisit.clues.iter().map(|clue| (clue.clone(), None)));
            if revisit.means_the_latest() {
                this.by_url.entry(revisit.url.clone()).or_default();
            }
        }
        this
    }

    pub fn are_needed(&self) -> bool {
        !self.named.is_empty() || !self.by_url.is_empty()
    }

    /// Whether [`Originals::offer`] would keep this response.
    pub fn wants(&self, url: &Url, time: Timestamp, status: u16, headers: &Headers) -> bool {
        let is_new = |captures: &BTreeMap<_, Option<_>>| captures.get(&time).is_none_or(Option::is_none);
        clues(url, time, headers).any(|clue| self.named.get(&clue).is_some_and(Option::is_none))
            || (is_page(status) && self.by_url.get(url).is_some_and(is_new))
    }

    /// Of two responses that fit a clue, the one offered first is kept.
    pub fn offer(&mut self, url: &Url, time: Timestamp, response: &Response) {
        for clue in clues(url, time, &response.headers) {
            if let Some(original) = self.named.get_mut(&clue) {
                original.get_or_insert_with(|| response.clone());
            }
        }
        if let Some(captures) = self.by_url.get_mut(url).filter(|_| is_page(response.status)) {
            captures.entry(time).or_default().get_or_insert_with(|| response.clone());
        }
    }

    pub fn offer_failure(&mut self, url: &Url, time: Timestamp, reason: &str) {
        // A revisit that found no original says nothing of a change in the page.
        if let Some(captures) = self.by_url.get_mut(url).filter(|_| reason != UNRESOLVED) {
            captures.entry(time).or_default();
        }
    }

    pub fn resolve(&self, revisit: &Revisit) -> Outcome {
        let Some(original) = self.find(revisit) else { return Outcome::Error(UNRESOLVED.to_owned()) };
        // One payload can come with two statuses, as a page that says "not found" does, so the visit's own counts.
        let (status, headers) = match &revisit.head {
            Some((status, headers)) if *status != 304 && !revisit.is_not_modified => (*status, headers),
            _ => (original.status, &original.headers),
        };
        let marks = [(RECORD_ID, revisit.id.as_deref()), (PAYLOAD_DIGEST, original.headers.get(PAYLOAD_DIGEST))];
        let marks = marks.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let headers = headers.iter().filter(|(name, _)| !describes_wrapping(name)).chain(marks);
        let headers = headers.map(|(name, value)| (name, value.as_bytes())).collect();
        Outcome::Response(Response { status, headers, ..original.clone() })
    }

    fn find(&self, revisit: &Revisit) -> Option<&Response> {
        if revisit.means_the_latest() {
            let (_, latest) = self.by_url.get(&revisit.url)?.range(..=revisit.time).next_back()?;
            return latest.as_ref().filter(|original| revisit.etag_fits(original));
        }
        revisit.clues.iter().find_map(|clue| self.named.get(clue)?.as_ref())
    }
}

fn is_page(status: u16) -> bool {
    (200..300).contains(&status)
}

/// Every way in which a revisit could name this response.
fn clues(url: &Url, time: Timestamp, headers: &Headers) -> impl Iterator<Item = Clue> {
    let mark = |name| headers.get(name).map(str::to_owned);
    let capture = Clue::Capture(url.clone(), time);
    [mark(RECORD_ID).map(Clue::Record), mark(PAYLOAD_DIGEST).map(Clue::Payload), Some(capture)].into_iter().flatten()
}
