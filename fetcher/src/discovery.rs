//! What a run has found and how far it has got. A crawl and a resumed one's past both pass through here.

use std::collections::HashMap;
use std::sync::Arc;

use creel_shared::archive::{ContentHash, Ending};
use creel_shared::project::Source;
use creel_shared::reading::{Link, Reading};
use creel_shared::repeats::Repeats;
use creel_shared::response::{Fetch, RequestId};
use creel_shared::steps::Planner;
use creel_shared::window::{Span, Window};
use url::Url;

use crate::Progress;
use crate::backlog::Queued;
use crate::frontier::Frontier;
use crate::share::Division;

pub(crate) struct Discovery {
    source: Arc<Source>,
    frontier: Frontier,
    repeats: Repeats,
    progress: Arc<Progress>,
    /// In a full pass of several steps, the one that each waiting request is for.
    steps: HashMap<RequestId, Box<Span>>,
    /// Requests made or under way, which `max_pages` bounds. One that `revisit` spares is given back.
    requested: u64,
}

impl Discovery {
    /// A host's own permits bound its requests, so `at_once` may allow for more, which wait for the store.
    pub fn new(source: Arc<Source>, progress: Arc<Progress>, division: &Division, at_once: usize) -> Self {
        let hosts = source.fetch.hosts.iter().filter(|host| division.owns_host(host)).cloned().collect();
        let frontier = Frontier::new(&hosts, at_once);
        Self { source, frontier, repeats: Repeats::default(), progress, steps: HashMap::new(), requested: 0 }
    }

    pub fn add_starts(&mut self, window: Option<&Window>) {
        let source = self.source.clone();
        let parts = Planner::of(&source).zip(window).map(|(planner, window)| planner.parts(window)).unwrap_or_default();
        if parts.len() < 2 {
            let span = window.map(|window| window.span.clone());
            return source.starts_in(span).for_each(|link| self.add(&link, None, None));
        }
        for step in parts {
            source.starts_in(Some(step.clone())).for_each(|link| self.add(&link, None, Some(&step)));
        }
    }

    /// Adds a page's links, unless the page turns out to be a repeat, which is then emptied.
    pub fn add_links(&mut self, fetch: &Fetch, reading: &mut Reading) {
        self.repeats.check(&fetch.request, reading);
        if !reading.links().is_empty() {
            let parent = Arc::new(fetch.request.url.clone());
            reading.links().iter().for_each(|link| self.add(link, Some(&parent), fetch.notes.step.as_deref()));
        }
    }

    fn add(&mut self, link: &Link, parent: Option<&Arc<Url>>, step: Option<&Span>) {
        let Link { request, page, carry, lastmod, .. } = link;
        // Only `revisit` asks whether a link has changed.
        let can_change = self.source.pages[*page].revisit.is_some() && (lastmod.is_some() || !carry.is_empty());
        let hash = can_change.then(|| ContentHash::of(serde_json::json!([carry, lastmod]).to_string().as_bytes()));
        if self.source.fetch.allows(&request.url) && self.frontier.add(link, parent, hash) {
            self.steps.extend(step.map(|step| (request.id(), Box::new(step.clone()))));
            self.progress.add_found();
        }
    }

    /// The next request that may start. It counts as running until [`Discovery::finish`].
    pub fn take(&mut self) -> Option<Queued> {
        if self.source.fetch.max_pages.is_some_and(|most| self.requested >= most) {
            return None;
        }
        let queued = self.frontier.take()?;
        self.requested += 1;
        let step = if self.steps.is_empty() { None } else { self.steps.remove(&queued.request.id()) };
        Some(Queued { step, ..queued })
    }

    pub fn finish(&mut self, fetch: &Fetch) {
        if fetch.is_of_the_web() {
            self.frontier.finish(&fetch.request);
            self.requested -= u64::from(fetch.was_skipped());
        } else {
            self.progress.add_found();
        }
        self.progress.add_done();
    }

    /// Counts a request that was made before the run was resumed.
    pub fn mark_done(&mut self, fetch: &Fetch) {
        if fetch.is_of_the_web() {
            self.frontier.mark_done(&fetch.request);
            self.requested += u64::from(!fetch.was_skipped());
        }
        self.progress.add_found();
        self.progress.add_done();
    }

    /// How the run has ended, once nothing is running and [`Discovery::take`] gives nothing.
    pub fn ending(&self) -> Option<Ending> {
        if !self.frontier.is_idle() {
            return None;
        }
        let starts_left = self.frontier.waiting().filter(Option::is_none).count() as u64;
        Some(if self.frontier.waiting().next().is_some() { Ending::MaxPages { starts_left } } else { Ending::Finished })
    }
}
