//! One worker's part of a cluster's run: some of its hosts, with all their requests. Shares meet only in the run's
//! manifest, where a line names the other shares that its page links to, and at each host's [`SharedPace`].

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use creel_shared::project::{AuthKind, Source};
use creel_shared::reading::Link;
use creel_shared::response::Fetch;
use futures::future::BoxFuture;
use url::Url;

/// Each share reads all that the others write, so the cost of a line grows with their number.
const MOST_SHARES: u8 = 32;
const MOST_RUNS_AT_ONCE: usize = 8;

/// A host's pace as all workers see it. A redirect can lead any share to any host, and so can another run.
pub trait SharedPace: Send + Sync {
    /// Takes the host's turn if it is due, and lets the next come `gap` later.
    fn take<'a>(&'a self, host: &'a str, gap: Duration) -> BoxFuture<'a, SharedTurn>;

    fn pause(&self, host: &str, pause: Duration);

    /// Keeps the source's other shares, and this one's successors, from the host too.
    fn give_up(&self, host: &str, why: &str);
}

pub enum SharedTurn {
    Taken,
    DueIn(Duration),
    GivenUp(String),
}

#[derive(Clone)]
pub struct Share {
    pub number: u8,
    /// How many runs of this source are fetched at once. They divide each host's `concurrency`.
    pub runs_at_once: usize,
    /// How many segments the run had before this job took it up. Their lines do not say where they lead.
    pub inherited_segments: u32,
    /// What its lines in the segments up to this one lead to has been told already.
    pub told_segments: u32,
    pub pace: Arc<dyn SharedPace>,
}

impl Share {
    /// How many shares a run has. `max_pages` is one count, and a login one session, so those are not divided.
    pub fn count(source: &Source) -> u8 {
        match source.fetch.max_pages.is_some() || logs_in(source) {
            true => 1,
            false => u8::try_from(source.fetch.hosts.len()).unwrap_or(u8::MAX).clamp(1, MOST_SHARES),
        }
    }

    /// How many steps may be fetched at once. A dropped file belongs to the first run that sees it.
    pub fn most_runs_at_once(source: &Source) -> usize {
        match logs_in(source) || source.takes_drops() {
            true => 1,
            false => source.fetch.concurrency.min(MOST_RUNS_AT_ONCE),
        }
    }
}

fn logs_in(source: &Source) -> bool {
    source.fetch.auth.as_ref().is_some_and(|auth| matches!(auth.kind, AuthKind::OAuth2(_) | AuthKind::Form { .. }))
}

/// Which share makes each request. Files and queries are the first share's, as all is in a run that is not shared.
#[derive(Clone, Default)]
pub(crate) struct Division {
    own: u8,
    share_of_host: Arc<HashMap<String, u8>>,
}

impl Division {
    pub fn new(source: &Source, share: Option<&Share>) -> Self {
        let Some(share) = share else { return Self::default() };
        let share_of_host = source.fetch.hosts.iter().cloned().zip((0..Share::count(source)).cycle());
        Self { own: share.number, share_of_host: Arc::new(share_of_host.collect()) }
    }

    pub fn owns_host(&self, host: &str) -> bool {
        self.share_of_host.get(host).copied().unwrap_or(0) == self.own
    }

    pub fn owns_files_and_queries(&self) -> bool {
        self.own == 0
    }

    pub fn owns(&self, fetch: &Fetch) -> bool {
        match fetch.is_of_the_web() {
            true => self.owns_host(host_of(&fetch.request.url)),
            false => self.owns_files_and_queries(),
        }
    }

    pub fn is_led_to_by(&self, fetch: &Fetch) -> bool {
        fetch.notes.leads_to.contains(&self.own)
    }

    /// The other shares that have work in these links.
    pub fn others_in(&self, links: &[Link]) -> Vec<u8> {
        let shares = links.iter().filter_map(|link| self.share_of_host.get(host_of(&link.request.url)));
        let mut others = Vec::from_iter(shares.copied().filter(|share| *share != self.own));
        others.sort_unstable();
        others.dedup();
        others
    }
}

fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}
