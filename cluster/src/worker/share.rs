//! Fetching one share of a run. It begins from the run's manifest, so a retry is the same as a first attempt.

use std::collections::BTreeSet;
use std::sync::Arc;

use creel_fetcher::{Crawl, Crawled, Drops, FetchError, Progress, Share};
use creel_loader::{Warehouse, dropped_files};
use creel_shared::archive::{ArchiveError, Ending};
use tokio::sync::mpsc;
use tracing::Instrument;

use super::Parts;
use super::attempt::{Again, Attempt};
use crate::jobs::Paces;
use crate::protocol::{Fetched, ShareEnd, ShareOrder};

/// The store's trouble may be one machine's, so it fails the run only from this attempt on.
const STORE_ATTEMPTS: u32 = 3;

pub(super) async fn fetch(attempt: Attempt, order: ShareOrder) -> Result<ShareEnd, Again> {
    let failed = |why| Ok(ShareEnd { fetched: Fetched::Failed { why }, leads_to: BTreeSet::new() });
    if !attempt.shop.jobs.holds(order.ticket.job, &order.source).await? {
        return failed(format!("another command took {} while this job had no worker", order.source));
    }
    let (progress, task) = (Arc::new(Progress::default()), format!("{} {} {}", order.source, order.run, order.number));
    let crawl = crawl_of(&attempt, order, progress.clone()).await?;
    let pages = || Some((progress.done(), Some(progress.found())));
    let crawled = attempt.told(None, async |_| attempt.metered(&task, pages, run(crawl)).await).await;
    match crawled {
        Ok(Crawled { ending: Ending::CutShort, .. }) => Err(Again::stopped()),
        Ok(Crawled { ending, segments, leads_to }) => {
            Ok(ShareEnd { fetched: Fetched::Ended { ending, segments }, leads_to })
        }
        Err(FetchError::Archive(error @ ArchiveError::TakenOver { .. })) => Err(Again(error.to_string())),
        Err(FetchError::Archive(error)) if attempt.number < STORE_ATTEMPTS => {
            // A bucket that could not be reached is not tried again, so the next attempt opens it anew.
            attempt.shop.admissions.forget(attempt.ticket.job);
            Err(Again(error.to_string()))
        }
        Err(error) => failed(error.to_string()),
    }
}

async fn run(crawl: Crawl) -> Result<Crawled, FetchError> {
    // Its pages are staged from the archive, once all shares have ended.
    let (pages, _) = mpsc::channel(1);
    tokio::spawn(crawl.run(pages).in_current_span()).await?
}

async fn crawl_of(attempt: &Attempt, order: ShareOrder, progress: Arc<Progress>) -> Result<Crawl, Again> {
    let ShareOrder { ticket, source: name, run, window, number, runs_at_once, inherited_segments, told_segments } =
        order;
    let (Parts { source, archive, reader }, shop) = (attempt.parts(&name)?, &attempt.shop);
    let mut drops = Drops { past: Vec::new(), credentials: shop.worker.settings.credentials };
    if number == 0 && source.takes_drops() {
        drops.past = dropped_files(&mut Warehouse::open(&shop.worker.database).await?.db, source, archive).await?;
    }
    let pace = Arc::new(Paces::start(shop.jobs.clone(), ticket.job, name));
    Ok(Crawl {
        source: source.clone(),
        archive: archive.clone(),
        run,
        archived_runs: None,
        window,
        drops,
        reader: reader.clone(),
        progress,
        stop: attempt.stop.clone(),
        share: Some(Share { number, runs_at_once, inherited_segments, told_segments, pace }),
    })
}
