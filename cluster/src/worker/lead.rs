//! The tasks that write to the warehouse. Each takes its turn first, and is dropped where it stands if it is stopped:
//! closing its connections rolls its work back.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use creel_loader::RemoteReader;
use creel_shared::project::{DatabaseUrl, Settings};
use creel_shared::turn::Turn;

use super::attempt::{Again, Attempt};
use super::parsing::Dispatcher;
use crate::{Advance, Advanced, Transcript};

pub struct Lead {
    /// The worker's, with a database whose connections all belong to this turn.
    pub settings: Arc<Settings>,
    pub transcript: Transcript,
    /// An earlier attempt may have done some of this step.
    pub is_a_retry: bool,
    /// The job holds the source already, so whoever has its lock is on the way out.
    pub is_held: bool,
    pub remote: Arc<dyn RemoteReader>,
    /// For the command's progress bar.
    pub pages_replayed: OnceCell<Arc<AtomicU64>>,
}

pub(super) async fn advance(attempt: Attempt, order: Advance) -> Result<Advanced, Again> {
    let exit_of = |advanced: &Advanced| if let Advanced::Done { exit } = advanced { Some(*exit) } else { None };
    let (source, step, done) = (order.source.clone(), order.step, |exit| Advanced::Done { exit });
    in_turn(&attempt, &source, step, (done, exit_of), async |lead| attempt.stages.advance(order, lead).await).await
}

pub(super) async fn conclude(attempt: Attempt) -> Result<u8, Again> {
    let (jobs, job) = (&attempt.shop.jobs, attempt.ticket.job);
    let exits = jobs.exits(job).await?;
    jobs.tidy(job).await?;
    let conclude = async |lead: &Lead| Ok(attempt.stages.conclude(exits, lead).await);
    in_turn(&attempt, "", 0, (|exit| exit, |exit: &u8| Some(*exit)), conclude).await
}

/// Work that ends with an exit is recorded as finished, and is not done again.
async fn in_turn<T>(
    attempt: &Attempt,
    source: &str,
    step: u32,
    (finished_with, exit_of): (impl Fn(u8) -> T, impl Fn(&T) -> Option<u8>),
    work: impl AsyncFnOnce(&Lead) -> Result<T, Again>,
) -> Result<T, Again> {
    let Attempt { shop, ticket, number, stop, .. } = attempt;
    let turn = Turn { job: ticket.job, source: source.into(), number: i64::from(step) << 32 | i64::from(*number) };
    let taken = shop.jobs.take(&turn).await?.ok_or_else(Again::stopped)?;
    if let Some(exit) = taken.exit {
        return Ok(finished_with(exit));
    }
    shop.jobs.forgive_hosts(ticket.job, source).await?;
    let database = Some(DatabaseUrl::in_turn(&shop.worker.database, turn.clone()));
    let work = attempt.told(Some(&turn), async |transcript| {
        let lead = Lead {
            settings: Arc::new(Settings { database, ..Settings::clone(&shop.worker.settings) }),
            transcript,
            is_a_retry: *number > 1,
            is_held: taken.is_held,
            remote: Arc::new(Dispatcher::new(attempt, source)),
            pages_replayed: OnceCell::new(),
        };
        let pages = || lead.pages_replayed.get().map(|pages| (pages.load(Ordering::Relaxed), None));
        attempt.metered(source, pages, work(&lead)).await
    });
    let done = stop.run_until_cancelled(work).await.ok_or_else(Again::stopped)??;
    if let Some(exit) = exit_of(&done) {
        shop.jobs.finish(&turn, exit).await?;
    }
    Ok(done)
}
