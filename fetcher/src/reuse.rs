//! What earlier runs let this one spare: a body, by asking whether it changed, or a whole request, by `revisit`.
//!
//! Only a request's latest line counts, and only if it was `ok`.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use creel_shared::archive::{Archive, ArchiveError, LineAddress};
use creel_shared::project::Source;
use creel_shared::response::{Fetch, Headers, Outcome, Request, RequestId};
use creel_shared::run_id::RunId;
use jiff::Timestamp;
use tokio::sync::Mutex;
use url::Url;

/// A run meets its pages in about the order of the last, so a few segments serve most lookups.
const SEGMENTS_KEPT: usize = 8;

/// Where each reusable line is. The lines themselves, with their headers, would not fit in memory.
#[derive(Default)]
pub(crate) struct Index(HashMap<RequestId, Option<LineAddress>>);

impl Index {
    /// Lines must come newest run first.
    pub fn note(&mut self, source: &Source, address: LineAddress, fetch: &Fetch) {
        let is_revisited = || source.kind_of(fetch).is_some_and(|kind| source.pages[kind].revisit.is_some());
        if fetch.retried || (fetch.notes.was_ok && Conditions::of(fetch).is_none() && !is_revisited()) {
            return;
        }
        self.0.entry(fetch.request.id()).or_insert(fetch.notes.was_ok.then_some(address));
    }
}

/// A run and number, and the lines.
type Segment = ((RunId, u32), Arc<[Fetch]>);

pub(crate) struct Earlier {
    archive: Archive,
    index: Index,
    segments: Mutex<VecDeque<Segment>>,
}

impl Earlier {
    pub fn new(archive: Archive, index: Index) -> Self {
        Self { archive, index, segments: Mutex::default() }
    }

    pub async fn find(&self, request: &Request) -> Result<Option<Fetch>, ArchiveError> {
        let Some(&Some(LineAddress { run, segment, line })) = self.index.0.get(&request.id()) else { return Ok(None) };
        let mut kept = self.segments.lock().await;
        let place = kept.iter().position(|(key, _)| *key == (run, segment));
        let lines = match place.and_then(|place| kept.remove(place)) {
            Some((_, lines)) => lines,
            None => self.archive.segment(run, segment).await?.into(),
        };
        kept.truncate(SEGMENTS_KEPT - 1);
        kept.push_front(((run, segment), lines.clone()));
        Ok(lines.get(line as usize).cloned())
    }
}

/// When the server last sent or vouched for a line's body.
pub(crate) fn confirmed_at(earlier: &Fetch) -> Timestamp {
    earlier.notes.reuse.map_or(earlier.fetched_at, |reuse| reuse.confirmed_at)
}

/// The earlier outcome as a 304 with the headers `fresh` confirms it. A list can gain a next page while its body
/// stays the same, so `Link` is updated (RFC 9111 4.3.4).
pub(crate) fn confirmed(earlier: &Fetch, fresh: &Headers) -> Outcome {
    let mut outcome = earlier.outcome.clone();
    if let (Outcome::Response(response), Some(_)) = (&mut outcome, fresh.get("link")) {
        let kept = response.headers.iter().filter(|(name, _)| *name != "link");
        let links = fresh.iter().filter(|(name, _)| *name == "link");
        response.headers = kept.chain(links).map(|(name, value)| (name, value.as_bytes())).collect();
    }
    outcome
}

pub(crate) fn is_within(earlier: &Fetch, revisit: Duration, now: Timestamp) -> bool {
    Duration::try_from(now.duration_since(confirmed_at(earlier))).is_ok_and(|age| age < revisit)
}

/// The headers that ask for a body only if it has changed, and the URL that they are about.
pub(crate) struct Conditions {
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
}

impl Conditions {
    pub fn of(earlier: &Fetch) -> Option<Self> {
        let headers = &earlier.response().filter(|_| earlier.request.method == "GET")?.headers;
        let time = |name| Some(jiff::fmt::rfc2822::parse(headers.get(name)?).ok()?.timestamp());
        // A date has whole seconds, so it cannot show a change later in the very second that it was sent.
        let is_settled = || time("last-modified").zip(time("date")).is_none_or(|(modified, sent)| modified < sent);
        let last_modified = headers.get("last-modified").filter(|_| is_settled());
        let pairs = [("if-none-match", headers.get("etag")), ("if-modified-since", last_modified)];
        let headers: Vec<_> = pairs.into_iter().filter_map(|(name, value)| Some((name, value?.to_owned()))).collect();
        (!headers.is_empty()).then(|| Self { url: earlier.final_url().clone(), headers })
    }
}
