//! One request, from its first attempt to its reading. Every attempt is reported, after its body is stored,
//! and only the last with its reading.

use std::sync::Arc;

use creel_shared::archive::{Archive, BodyWriter, Rush};
use creel_shared::payload::Payload;
use creel_shared::project::{Page, Ruling, Source};
use creel_shared::reading::{Inherited, Reader, Reading};
use creel_shared::response::{self, Fetch, Notes, Outcome, Redirect, Reuse, Via};
use creel_shared::secret::shown;
use creel_shared::window::Window;
use jiff::Timestamp;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};

use crate::backlog::Queued;
use crate::exchange::Received;
use crate::failure::Failure;
use crate::hosts::Hosts;
use crate::outgoing::Trip;
use crate::reuse::{self, Conditions, Earlier};
use crate::session::Session;
use crate::{FetchError, retry};

pub(crate) struct Attempt {
    pub fetch: Fetch,
    /// A request's last attempt has one, and no other does.
    pub reading: Option<Reading>,
    /// Held by a large page until it has been handed to the loader.
    pub room: Option<OwnedSemaphorePermit>,
}

/// A body of this size, or a sitemap, may give a reading of many megabytes, so few are in hand at once.
const LARGE_BODY: u64 = 1 << 20;
pub(crate) const LARGE_READINGS: usize = 2;

/// What all the visits of a crawl share.
pub(crate) struct Visitor {
    pub source: Arc<Source>,
    pub window: Option<Window>,
    pub hosts: Hosts,
    pub session: Session,
    pub archive: Archive,
    pub bodies: BodyWriter,
    pub earlier: Earlier,
    pub reader: Arc<dyn Reader>,
    pub reading: Rush,
    pub large_readings: Arc<Semaphore>,
    pub attempts: mpsc::Sender<Attempt>,
}

impl Visitor {
    pub async fn visit(&self, queued: Queued) -> Result<(), FetchError> {
        let earlier = self.earlier.find(&queued.request).await?;
        if let Some(earlier) = earlier.as_ref().filter(|earlier| self.may_skip(&queued, earlier)) {
            let fetch = self.line(&queued, response::now(), 0, earlier.redirects.clone(), earlier.outcome.clone());
            if self.reuse(&queued, fetch, earlier, reuse::confirmed_at(earlier)).await? {
                return Ok(());
            }
        }
        let mut conditions = earlier.as_ref().and_then(Conditions::of);
        let mut pauses = retry::pauses(self.source.fetch.retries).peekable();
        let page = self.source.pages.get(queued.page).filter(|_| queued.via != Via::Sitemap);
        let mut number = 0;
        loop {
            number += 1;
            let mut redirects = Vec::new();
            let url = shown(&queued.request.url);
            let trip = Trip {
                is_submission: queued.via == Via::Next && page.and_then(Page::submission).is_some(),
                page,
                parent: queued.inherited.parent.as_deref(),
                conditions: conditions.as_ref(),
                ..Trip::new(&queued.request)
            };
            let result = self.session.fetch(trip, &mut redirects, &self.hosts).await;
            let fetched_at = response::now();
            let robots = self.hosts.robots.archive(&self.bodies).await?;
            for fetch in robots.into_iter().filter_map(|fetch| self.session.scrubbed(fetch)) {
                self.report(Attempt { fetch, reading: None, room: None }).await;
            }
            if let (Ok(Received { status: 304, headers, .. }), Some(earlier), Some(_)) =
                (&result, &earlier, &conditions)
            {
                let fetch = self.line(&queued, fetched_at, number, redirects, reuse::confirmed(earlier, headers));
                if self.reuse(&queued, fetch, earlier, fetched_at).await? {
                    return Ok(());
                }
                conditions = None;
                continue;
            }
            let (may_pass, is_last) = (retry::may_pass(&result), pauses.peek().is_none());
            let (outcome, body) = self.store(fetched_at, result).await?;
            let mut fetch = self.line(&queued, fetched_at, number, redirects, outcome);
            let has_rule =
                page.zip(fetch.response()).is_some_and(|(page, response)| page.has_rule_for(response.status));
            if has_rule || !may_pass || is_last {
                let (attempt, ruling) = self.read(fetch, body, queued.inherited.clone(), has_rule).await?;
                if is_last || !ruling.map_or(may_pass, |ruling| ruling == Ruling::Failed) {
                    self.conclude(attempt).await;
                    return Ok(());
                }
                fetch = attempt.fetch;
            } else {
                drop(body);
            }
            fetch.retried = true;
            let pause = pauses.next().unwrap_or_default();
            match &fetch.outcome {
                Outcome::Response(response) => tracing::debug!(%url, ?pause, "retrying: status {}", response.status),
                Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => {
                    tracing::debug!(%url, ?pause, "retrying: {reason}");
                }
            }
            let host = self.hosts.any(fetch.final_url());
            self.report(Attempt { fetch, reading: None, room: None }).await;
            host.rest(pause).await;
        }
    }

    pub async fn store(
        &self,
        fetched_at: Timestamp,
        result: Result<Received, Failure>,
    ) -> Result<(Outcome, Payload), FetchError> {
        Ok(match result {
            Ok(Received { status, headers, body }) => {
                (Outcome::Response(self.bodies.store(fetched_at, status, headers, body.clone()).await?), body)
            }
            Err(failure) => (failure.into_outcome(), Payload::default()),
        })
    }

    pub fn line(
        &self,
        queued: &Queued,
        fetched_at: Timestamp,
        attempt: u32,
        redirects: Vec<Redirect>,
        outcome: Outcome,
    ) -> Fetch {
        Fetch {
            page: self.source.pages.get(queued.page).map(|page| page.name.clone()),
            parent: queued.inherited.parent.as_deref().cloned(),
            attempt,
            redirects,
            notes: Notes {
                link_hash: queued.link_hash,
                window: self.window.clone().map(Box::new),
                step: queued.step.clone(),
                ..Notes::default()
            },
            ..Fetch::new(queued.request.clone(), queued.via, fetched_at, outcome)
        }
    }

    fn may_skip(&self, queued: &Queued, earlier: &Fetch) -> bool {
        let revisit = self.source.pages.get(queued.page).and_then(|page| page.revisit);
        queued.via == Via::Follow
            && queued.link_hash == earlier.notes.link_hash
            && revisit.is_some_and(|revisit| reuse::is_within(earlier, revisit, response::now()))
    }

    /// Reports `fetch` as a new reading of an earlier body. Gives false, so that the page is fetched whole,
    /// if the archive has lost that body or today's parser does not find it `ok`.
    async fn reuse(
        &self,
        queued: &Queued,
        mut fetch: Fetch,
        earlier: &Fetch,
        confirmed_at: Timestamp,
    ) -> Result<bool, FetchError> {
        let reuse = Some(Reuse { received_at: earlier.received_at(), confirmed_at });
        fetch.notes = Notes { reuse, echoes: earlier.notes.echoes.clone(), ..fetch.notes };
        let room = self.room_for(&fetch).await;
        match self.archive.read_page(&self.reader, &fetch, queued.inherited.clone()).await {
            Ok(reading @ Reading::Ok(_)) => self.report(Attempt { fetch, reading: Some(reading), room }).await,
            Err(error) if !error.is_loss() => return Err(error.into()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The reader gets the very line that a replay will give it, raw key included, so it comes after the store.
    /// With the attempt comes the verdict of the `on` rule that it met, if the kind `has_rule` for its status.
    pub async fn read(
        &self,
        mut fetch: Fetch,
        body: Payload,
        inherited: Inherited,
        has_rule: bool,
    ) -> Result<(Attempt, Option<Ruling>), FetchError> {
        let room = self.room_for(&fetch).await;
        let (reader, vault, size) = (self.reader.clone(), self.session.vault(), body.size());
        let read = move |_is_rushed| {
            fetch.notes.echoes = vault.scrubber().echoes_in(&body)?;
            let reading = reader.read(&fetch, &body, &inherited);
            // Only a page that is not `ok` is parsed a second time.
            let ruling = match reading {
                _ if !has_rule => None,
                Reading::Ok(_) => Some(Ruling::Ok),
                Reading::NotOk { .. } => reader.ruling(&fetch, &body, &inherited),
            };
            Ok((Attempt { fetch, reading: Some(reading), room }, ruling))
        };
        self.reading.run(size, read).await?.map_err(FetchError::Body)
    }

    pub async fn conclude(&self, attempt: Attempt) {
        if let Some(Reading::NotOk { verdict, reason }) = &attempt.reading {
            tracing::debug!(url = %shown(&attempt.fetch.request.url), "{verdict}: {reason}");
        }
        self.report(attempt).await;
    }

    async fn room_for(&self, fetch: &Fetch) -> Option<OwnedSemaphorePermit> {
        let is_large =
            fetch.via == Via::Sitemap || fetch.response().is_some_and(|response| response.size >= LARGE_BODY);
        // Acquiring fails only on a closed semaphore, and this one is never closed.
        if is_large { self.large_readings.clone().acquire_owned().await.ok() } else { None }
    }

    async fn report(&self, attempt: Attempt) {
        if let Some(reading) = &attempt.reading {
            self.hosts.note_origin(&attempt.fetch);
            self.hosts.note_reading(&attempt.fetch, reading);
        }
        // The coordinator is gone only when the crawl is over, and then this task is being ended too.
        let _ = self.attempts.send(attempt).await;
    }
}
