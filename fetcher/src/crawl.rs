//! The coordinator of one run's fetching. It alone touches the frontier and orders the manifest's lines,
//! and it returns only when every line is durable.

use std::collections::BTreeSet;
use std::sync::Arc;

use creel_shared::archive::{Archive, Ending, Rush};
use creel_shared::project::Source;
use creel_shared::reading::{ReadPage, Reader, Reading};
use creel_shared::response::Fetch;
use creel_shared::run_id::RunId;
use creel_shared::secret::Vault;
use creel_shared::window::Window;
use tokio::sync::{Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::backlog::Queued;
use crate::discovery::Discovery;
use crate::hosts::Hosts;
use crate::intake::Intake;
use crate::manifest::Manifest;
use crate::reuse::{Earlier, Index};
use crate::session::Session;
use crate::share::Division;
use crate::visit::{Attempt, LARGE_READINGS, Visitor};
use crate::{Drops, FetchError, Network, Progress, Share, resume};

/// Attempts that may wait for the coordinator. Past that their tasks wait, so a slow loader slows the crawl.
const WAITING_ATTEMPTS: usize = 32;

pub struct Crawl {
    pub source: Arc<Source>,
    pub archive: Archive,
    pub run: RunId,
    /// The archive's runs, in order, if the caller has listed them.
    pub archived_runs: Option<Vec<RunId>>,
    pub window: Option<Window>,
    pub drops: Drops,
    pub reader: Arc<dyn Reader>,
    pub progress: Arc<Progress>,
    pub stop: CancellationToken,
    /// With none, it makes all of the run's requests.
    pub share: Option<Share>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Crawled {
    pub segments: u32,
    pub ending: Ending,
    /// The other shares that it has found work for.
    pub leads_to: BTreeSet<u8>,
}

impl Crawl {
    /// Fetches and archives all that the start pages lead to, and sends each page to `pages` in manifest order.
    /// If the run already has segments it goes on from them, and their pages are not sent.
    ///
    /// A page may be sent before its line is durable. The crawl goes on if the receiver is dropped. After a
    /// stop, the manifest may hold pages that were not sent. The run's end is left for the caller to write.
    pub async fn run(self, pages: mpsc::Sender<ReadPage>) -> Result<Crawled, FetchError> {
        self.run_on(Network::default(), pages).await
    }

    #[doc(hidden)]
    pub async fn run_on(mut self, network: Network, pages: mpsc::Sender<ReadPage>) -> Result<Crawled, FetchError> {
        let archived_runs = self.archived_runs.take();
        let session = Session::new(self.source.clone(), Vault::open(&self.source)?);
        let (share, division) = (self.share.as_ref(), Division::new(&self.source, self.share.as_ref()));
        let hosts = Hosts::new(&self.source, session.vault(), network, share)?;
        let segments = self.archive.segments(self.run).await?;
        let at_once = hosts.settings.concurrency + self.archive.writes_behind();
        let mut discovery = Discovery::new(self.source.clone(), self.progress.clone(), &division, at_once);
        let mut index = Index::default();
        let prepare = async {
            let mut runs = if let Some(runs) = archived_runs { runs } else { self.archive.runs().await? };
            // Most of a shared run's lines are of other hosts, and are not worth reading for their bodies.
            runs.retain(|run| share.is_none() || *run != self.run);
            let bodies = self.archive.body_writer_noting(&runs, |address, fetch| {
                division.owns(fetch).then(|| index.note(&self.source, address, fetch)).is_some()
            });
            let bodies = bodies.await?;
            resume::restore(&self, segments, &division, &hosts, &mut discovery).await.map(|past| (bodies, past))
        };
        let Some(prepared) = self.stop.run_until_cancelled(prepare).await else {
            return Ok(Crawled { segments, ending: Ending::CutShort, leads_to: BTreeSet::new() });
        };
        let (bodies, past) = prepared?;
        let (to_coordinator, attempts) = mpsc::channel(WAITING_ATTEMPTS);
        let visitor = Visitor {
            source: self.source.clone(),
            window: self.window.clone(),
            hosts,
            session,
            archive: self.archive.clone(),
            bodies,
            earlier: Earlier::new(self.archive.clone(), index),
            reader: self.reader.clone(),
            reading: Rush::default(),
            large_readings: Arc::new(Semaphore::new(LARGE_READINGS)),
            attempts: to_coordinator,
        };
        let mut coordinator = Coordinator {
            discovery,
            manifest: Manifest::start(&self, segments, &division),
            division,
            leads_to: past.leads_to,
            plan: Some(self.source.request_plan()),
            visitor: Arc::new(visitor),
            visits: JoinSet::new(),
            attempts,
            pages,
            crawl: self,
        };
        let ending = coordinator.crawl(past.taken_in).await;
        // What was fetched before an error is still worth keeping.
        let closed = coordinator.close().await;
        let (ending, (segments, leads_to)) = (ending?, closed?);
        Ok(Crawled { segments, ending, leads_to })
    }
}

/// Whether the files and queries were read to their end. If not, the run is left open for the next one to take up.
#[derive(PartialEq)]
enum Taken {
    All,
    Part,
}

struct Coordinator {
    crawl: Crawl,
    discovery: Discovery,
    manifest: Manifest,
    division: Division,
    leads_to: BTreeSet<u8>,
    /// Until the first line has taken it.
    plan: Option<String>,
    visitor: Arc<Visitor>,
    visits: JoinSet<Result<(), FetchError>>,
    attempts: mpsc::Receiver<Attempt>,
    pages: mpsc::Sender<ReadPage>,
}

impl Coordinator {
    /// It is cut short if it is stopped, or if the manifest's writer fails, which `close` then reports.
    async fn crawl(&mut self, done: Vec<Fetch>) -> Result<Ending, FetchError> {
        if self.division.owns_files_and_queries() && self.take_in(done).await? == Taken::Part {
            return Ok(Ending::CutShort);
        }
        while !self.crawl.stop.is_cancelled() {
            while let Some(queued) = self.discovery.take() {
                self.start_visit(queued);
            }
            if let Some(ending) = self.discovery.ending() {
                return Ok(ending);
            }
            tokio::select! {
                biased;
                () = self.crawl.stop.cancelled() => break,
                () = self.manifest.failed() => break,
                Some(visit) = self.visits.join_next() => visit??,
                Some(attempt) = self.attempts.recv() => self.record(attempt).await,
            }
        }
        Ok(Ending::CutShort)
    }

    /// Files and queries come first, since they may list pages to fetch.
    async fn take_in(&mut self, done: Vec<Fetch>) -> Result<Taken, FetchError> {
        let (mut intake, drops) = (JoinSet::new(), std::mem::take(&mut self.crawl.drops));
        intake.spawn(Intake { visitor: self.visitor.clone(), done }.take_all(drops).in_current_span());
        loop {
            tokio::select! {
                biased;
                () = self.crawl.stop.cancelled() => return Ok(Taken::Part),
                () = self.manifest.failed() => return Ok(Taken::Part),
                Some(attempt) = self.attempts.recv() => self.record(attempt).await,
                Some(taken) = intake.join_next() => {
                    while let Ok(attempt) = self.attempts.try_recv() {
                        self.record(attempt).await;
                    }
                    return taken?.map(|()| Taken::All);
                }
            }
        }
    }

    fn start_visit(&mut self, queued: Queued) {
        let (visitor, stop) = (self.visitor.clone(), self.crawl.stop.clone());
        // Each visit watches for the stop itself, since the coordinator may be waiting for the disk just then.
        let visit = async move { stop.run_until_cancelled(Box::pin(visitor.visit(queued))).await.unwrap_or(Ok(())) };
        self.visits.spawn(visit.in_current_span());
    }

    async fn record(&mut self, mut attempt: Attempt) {
        self.write(&mut attempt).await;
        let Attempt { fetch, reading: Some(mut reading), room } = attempt else { return };
        self.discovery.add_links(&fetch, &mut reading);
        self.discovery.finish(&fetch);
        // A large page waits until the loader has caught up, so that two never stand in the channel together.
        let places = if room.is_some() { self.pages.max_capacity() } else { 1 };
        // With no receiver the archive still gets everything, and can be loaded later.
        if let Some(Ok(mut places)) = self.crawl.stop.run_until_cancelled(self.pages.reserve_many(places)).await
            && let Some(place) = places.next()
        {
            place.send(ReadPage { fetch, reading });
        }
    }

    async fn write(&mut self, Attempt { fetch, reading, .. }: &mut Attempt) {
        fetch.notes.was_ok = matches!(reading, Some(Reading::Ok(_)));
        fetch.notes.plan = self.plan.take();
        if let (Some(_), Some(reading)) = (&self.crawl.share, reading) {
            fetch.notes.leads_to = self.division.others_in(reading.links());
            self.leads_to.extend(&fetch.notes.leads_to);
        }
        self.manifest.push(fetch.clone()).await;
    }

    /// Abandons the requests in flight, but keeps the attempts that were already archived.
    async fn close(mut self) -> Result<(u32, BTreeSet<u8>), FetchError> {
        self.visits.shutdown().await;
        while let Ok(mut attempt) = self.attempts.try_recv() {
            self.write(&mut attempt).await;
        }
        Ok((self.manifest.close().await?, self.leads_to))
    }
}
