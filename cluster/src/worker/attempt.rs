//! One attempt at any task: its thread, its heartbeat, and what it tells the waiting command.

use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_loader::LoadError;
use creel_shared::text::printable;
use creel_shared::turn::{JobId, Turn};
use temporalio_client::Client;
use temporalio_sdk::ApplicationFailure;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use super::{Parts, Shop, Stages};
use crate::protocol::Ticket;
use crate::workflows::HEARTBEAT_TIMEOUT;
use crate::{Line, Log, Transcript};

pub(super) const HEARTBEAT: Duration = Duration::from_secs(1);
/// As a main thread has, where the same stages run otherwise.
pub(super) const STACK: usize = 8 << 20;
const PROGRESS_EVERY: Duration = Duration::from_secs(1);
const LINES_AT_ONCE: usize = 500;

/// Why Temporal should hand a task out again. It reaches Temporal, so it quotes no page.
#[derive(Debug)]
pub struct Again(pub String);

impl Again {
    pub(super) fn stopped() -> Self {
        Self("it was stopped".to_owned())
    }
}

impl From<sqlx::Error> for Again {
    fn from(error: sqlx::Error) -> Self {
        LoadError::from(error).into()
    }
}

impl From<LoadError> for Again {
    fn from(error: LoadError) -> Self {
        Self(error.to_string())
    }
}

pub(super) struct Attempt {
    pub shop: Arc<Shop>,
    pub stages: Arc<dyn Stages>,
    pub ticket: Ticket,
    /// From 1.
    pub number: u32,
    pub client: Client,
    /// The task is no longer this worker's, or the worker is stopping.
    pub stop: CancellationToken,
}

impl Shop {
    /// Here, and to whoever follows the job.
    pub(super) async fn warn(&self, job: JobId, what: &str) -> sqlx::Result<()> {
        let message = format!("worker {}: {what}", self.worker.name);
        tracing::warn!(job = job.0, "{}", printable(&message));
        self.jobs.add_lines(job, None, &[Line::Warning(Log { message, ..Log::default() })]).await
    }

    /// Admits the job and does `work`, on a thread of its own, since stage code may block.
    pub(super) async fn attend<T: Send + 'static, F: Future<Output = Result<T, Again>>>(
        self: &Arc<Self>,
        context: ActivityContext,
        ticket: Ticket,
        work: impl FnOnce(Attempt) -> F + Send + 'static,
    ) -> Result<T, ActivityError> {
        let info = context.info();
        tracing::debug!(job = ticket.job.0, "taking {}, attempt {}", info.activity_type, info.attempt);
        let (stop, (sender, mut outcome)) = (CancellationToken::new(), oneshot::channel());
        let (shop, number, client, its_stop) = (self.clone(), info.attempt, context.client(), stop.clone());
        let task = info.activity_type.clone();
        let run = move || {
            let runtime = shop.runtime.clone();
            let _ = sender.send(runtime.block_on(async {
                let stages = shop.admit(&ticket).await?;
                let (job, stop) = (ticket.job, its_stop.clone());
                let done = work(Attempt { shop: shop.clone(), stages, ticket, number, client, stop: its_stop }).await;
                // Ever more seldom, since it is tried until it works.
                if let (Err(Again(why)), true) = (&done, number.is_power_of_two() && !stop.is_cancelled()) {
                    let _ =
                        shop.warn(job, &format!("attempt {number} at {task} failed, and another follows: {why}")).await;
                }
                done
            }));
        };
        std::thread::Builder::new().stack_size(STACK).spawn(run)?;
        let outcome = loop {
            context.record_heartbeat(()).await?;
            let beaten = Instant::now();
            tokio::select! {
                outcome = &mut outcome => break outcome,
                () = context.cancelled(), if !stop.is_cancelled() => stop.cancel(),
                () = tokio::time::sleep(HEARTBEAT) => {}
            }
            // After a pause it need not wait to be told.
            if beaten.elapsed() > HEARTBEAT_TIMEOUT {
                stop.cancel();
            }
        };
        let name = &self.worker.name;
        match outcome {
            Ok(Ok(done)) => Ok(done),
            Ok(Err(_)) if context.is_cancelled() => Err(ActivityError::cancelled()),
            Ok(Err(Again(why))) => Err(ApplicationFailure::new(format!("worker {name}: {why}")).into()),
            Err(_) => Err(ApplicationFailure::non_retryable(format!("worker {name} panicked; see its log")).into()),
        }
    }
}

impl Attempt {
    pub fn parts(&self, source: &str) -> Result<&Parts, Again> {
        self.stages.parts(source).ok_or_else(|| Again(format!("{source} is no source of this job")))
    }

    /// Does `work`, and returns once all that it printed and logged is in Postgres.
    pub async fn told<T>(&self, turn: Option<&Turn>, work: impl AsyncFnOnce(Transcript) -> T) -> T {
        let (job, (transcript, mut lines)) = (self.ticket.job, Transcript::new());
        let write = async {
            let mut batch = Vec::new();
            while lines.recv_many(&mut batch, LINES_AT_ONCE).await > 0 {
                while self.shop.jobs.add_lines(job, turn, &batch).await.is_err() && !self.stop.is_cancelled() {
                    tokio::time::sleep(HEARTBEAT).await;
                }
                batch.clear();
            }
        };
        let span = tracing::info_span!("job", id = job.0);
        tokio::join!(transcript.clone().of(span, work(transcript)), write).0
    }

    /// Notes a task's pages while `work` goes on. They are only for show, so a failure to is passed over.
    pub async fn metered<T>(
        &self,
        task: &str,
        pages: impl Fn() -> Option<(u64, Option<u64>)>,
        work: impl Future<Output = T>,
    ) -> T {
        let note = async || {
            if let Some(pages) = pages() {
                let _ = self.shop.jobs.note_progress(self.ticket.job, task, pages).await;
            }
        };
        let mut work = std::pin::pin!(work);
        let keep_noting = async {
            loop {
                tokio::time::sleep(PROGRESS_EVERY).await;
                note().await;
            }
        };
        let done = tokio::select! {
            done = &mut work => done,
            never = keep_noting => never,
        };
        note().await;
        done
    }
}
