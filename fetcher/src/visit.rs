//! One request, from its first attempt to its reading. Every attempt is reported, after its body is stored,
//! and only the last is read.

use std::sync::Arc;

use bytes::Bytes;
use creel_shared::archive::{BodyWriter, Format, on_a_core};
use creel_shared::project::Source;
use creel_shared::reading::{Reader, Reading};
use creel_shared::response::{self, Fetch, Outcome};
use tokio::sync::mpsc;

use crate::exchange::Received;
use crate::frontier::Queued;
use crate::host::Hosts;
use crate::{FetchError, redirect, retry};

pub(crate) struct Attempt {
    pub fetch: Fetch,
    /// A request's last attempt has one, and no other does.
    pub reading: Option<Reading>,
}

/// What all the visits of a crawl share.
pub(crate) struct Visitor {
    pub source: Arc<Source>,
    pub hosts: Hosts,
    pub bodies: BodyWriter,
    pub reader: Arc<dyn Reader>,
    pub attempts: mpsc::Sender<Attempt>,
}

impl Visitor {
    pub async fn visit(&self, queued: Queued) -> Result<(), FetchError> {
        let mut pauses = retry::pauses(self.source.fetch.retries);
        let mut number = 1;
        loop {
            let pause = pauses.next();
            let (fetch, body) = self.attempt(&queued, number, pause.is_some()).await?;
            let Some(pause) = pause.filter(|_| fetch.retried) else { return self.read(fetch, body).await };
            drop(body);
            let url = &fetch.request.url;
            match &fetch.outcome {
                Outcome::Response(response) => tracing::debug!(%url, ?pause, "retrying: status {}", response.status),
                Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => {
                    tracing::debug!(%url, ?pause, "retrying: {reason}")
                }
            }
            self.report(Attempt { fetch, reading: None }).await;
            tokio::time::sleep(pause).await;
            number += 1;
        }
    }

    async fn attempt(&self, queued: &Queued, attempt: u32, may_retry: bool) -> Result<(Fetch, Bytes), FetchError> {
        let Queued { link, parent } = queued;
        let mut redirects = Vec::new();
        let result = redirect::follow(&link.request.url, &mut redirects, &self.hosts, &self.source.fetch).await;
        let fetched_at = response::now();
        let retried = may_retry && retry::may_pass(&result);
        let (outcome, body) = match result {
            Ok(Received { status, headers, body }) => {
                (Outcome::Response(self.bodies.store(fetched_at, status, headers, body.clone()).await?), body)
            }
            Err(failure) => (Outcome::Error(failure.reason), Bytes::new()),
        };
        let fetch = Fetch {
            format: Format::CURRENT,
            request: link.request.clone(),
            page: self.source.pages.get(link.page).map(|page| page.name.clone()),
            via: link.via,
            parent: parent.as_deref().cloned(),
            fetched_at,
            attempt,
            retried,
            redirects,
            outcome,
            notes: Default::default(),
        };
        Ok((fetch, body))
    }

    /// The reader gets the very line that a replay will give it, raw key included, so it comes after the store.
    async fn read(&self, fetch: Fetch, body: Bytes) -> Result<(), FetchError> {
        let reader = self.reader.clone();
        let (reading, fetch) = on_a_core(move || (reader.read(&fetch, &body, &Default::default()), fetch)).await?;
        if let Reading::NotOk { verdict, reason } = &reading {
            tracing::debug!(url = %fetch.request.url, "{verdict}: {reason}");
        }
        self.report(Attempt { fetch, reading: Some(reading) }).await;
        Ok(())
    }

    async fn report(&self, attempt: Attempt) {
        // The coordinator is gone only when the crawl is over, and then this task is being ended too.
        let _ = self.attempts.send(attempt).await;
    }
}
