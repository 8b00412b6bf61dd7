//! The coordinator of one run's fetching. It alone touches the frontier and orders the manifest's lines,
//! and it returns only when every line is durable.

use std::sync::Arc;

use creel_shared::archive::Archive;
use creel_shared::project::Source;
use creel_shared::reading::{Link, ReadPage, Reader};
use creel_shared::response::{Request, Via};
use creel_shared::run_id::RunId;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use url::Url;

use crate::frontier::{Frontier, Queued};
use crate::host::Hosts;
use crate::manifest::Manifest;
use crate::visit::{Attempt, Visitor};
use crate::{FetchError, Progress};

/// Attempts that may wait for the coordinator. Past that their tasks wait, so a slow loader slows the crawl.
const WAITING_ATTEMPTS: usize = 32;

pub struct Crawl {
    pub source: Arc<Source>,
    pub archive: Archive,
    pub run: RunId,
    pub reader: Arc<dyn Reader>,
    pub progress: Arc<Progress>,
    pub stop: CancellationToken,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Crawled {
    pub segments: u32,
    /// Every request that was found has been tried and sent on.
    pub finished: bool,
}

impl Crawl {
    /// Fetches and archives all that the start pages lead to, and sends each page to `pages` in manifest order.
    ///
    /// A page may be sent before its line is durable. The crawl goes on if the receiver is dropped. After a
    /// stop, the manifest may hold pages that were not sent. The run's end is left for the caller to write.
    pub async fn run(self, pages: mpsc::Sender<ReadPage>) -> Result<Crawled, FetchError> {
        let Some(bodies) = self.stop.run_until_cancelled(self.archive.body_writer()).await else {
            return Ok(Crawled { segments: 0, finished: false });
        };
        let (to_coordinator, attempts) = mpsc::channel(WAITING_ATTEMPTS);
        let visitor = Visitor {
            source: self.source.clone(),
            hosts: Hosts::new(&self.source.fetch)?,
            bodies: bodies?,
            reader: self.reader.clone(),
            attempts: to_coordinator,
        };
        let mut coordinator = Coordinator {
            frontier: Frontier::new(&self.source.fetch.hosts, self.source.fetch.concurrency),
            manifest: Manifest::start(self.archive.manifest_writer(self.run)),
            visitor: Arc::new(visitor),
            visits: JoinSet::new(),
            attempts,
            pages,
            crawl: self,
        };
        let finished = coordinator.crawl().await;
        // What was fetched before an error is still worth keeping.
        let segments = coordinator.close().await;
        Ok(Crawled { finished: finished?, segments: segments? })
    }
}

struct Coordinator {
    crawl: Crawl,
    frontier: Frontier,
    manifest: Manifest,
    visitor: Arc<Visitor>,
    visits: JoinSet<Result<(), FetchError>>,
    attempts: mpsc::Receiver<Attempt>,
    pages: mpsc::Sender<ReadPage>,
}

impl Coordinator {
    /// Gives false if it was stopped, or if the manifest's writer failed, which `close` then reports.
    async fn crawl(&mut self) -> Result<bool, FetchError> {
        let source = self.crawl.source.clone();
        for (page, kind) in source.pages.iter().enumerate() {
            for url in &kind.start {
                self.enqueue(&Link::new(Request::get(url.clone()), page, Via::Start), None);
            }
        }
        while !self.crawl.stop.is_cancelled() {
            if self.frontier.is_exhausted() {
                return Ok(true);
            }
            self.start_visits();
            tokio::select! {
                biased;
                () = self.crawl.stop.cancelled() => break,
                () = self.manifest.failed() => break,
                Some(visit) = self.visits.join_next() => visit??,
                Some(attempt) = self.attempts.recv() => self.record(attempt).await,
            }
        }
        Ok(false)
    }

    fn enqueue(&mut self, link: &Link, parent: Option<&Arc<Url>>) {
        if self.crawl.source.fetch.allows(&link.request.url) && self.frontier.add(link, parent) {
            self.crawl.progress.add_found();
        }
    }

    fn start_visits(&mut self) {
        while let Some(queued) = self.frontier.take() {
            self.start_visit(queued);
        }
    }

    fn start_visit(&mut self, queued: Queued) {
        let (visitor, stop) = (self.visitor.clone(), self.crawl.stop.clone());
        // Each visit watches for the stop itself, since the coordinator may be waiting for the disk just then.
        let visit = async move { stop.run_until_cancelled(visitor.visit(queued)).await.unwrap_or(Ok(())) };
        self.visits.spawn(visit.in_current_span());
    }

    async fn record(&mut self, Attempt { fetch, reading }: Attempt) {
        let Some(reading) = reading else {
            self.manifest.push(fetch).await;
            return;
        };
        self.manifest.push(fetch.clone()).await;
        if !reading.links().is_empty() {
            let parent = Arc::new(fetch.request.url.clone());
            reading.links().iter().for_each(|link| self.enqueue(link, Some(&parent)));
        }
        self.frontier.finish(&fetch.request);
        self.crawl.progress.add_done();
        // With no receiver the archive still gets everything, and can be loaded later.
        let _ = self.crawl.stop.run_until_cancelled(self.pages.send(ReadPage { fetch, reading })).await;
    }

    /// Abandons the requests in flight, but keeps the attempts that were already archived.
    async fn close(mut self) -> Result<u32, FetchError> {
        self.visits.shutdown().await;
        while let Ok(attempt) = self.attempts.try_recv() {
            self.manifest.push(attempt.fetch).await;
        }
        self.manifest.close().await
    }
}
