//! Each host's next turn, by Postgres's clock. No turn is booked ahead, so a pause that one worker is asked for
//! holds back all the others, and a dead worker leaves nothing behind.
//!
//! All that a share asks while one statement is on its way goes in the next, so a distant Postgres costs many hosts no
//! more than it costs one.

use std::collections::BTreeMap;
use std::time::Duration;

use creel_fetcher::{SharedPace, SharedTurn};
use creel_loader::LoadError;
use creel_shared::turn::JobId;
use futures::future::BoxFuture;
use sqlx::{Result, query, query_as};
use tokio::sync::{mpsc, oneshot};
use tokio::time::Instant;

use super::Jobs;

/// The time that asking takes is made up to this much, so that it costs no rate.
const SLACK: Duration = Duration::from_millis(2);
/// A turn that is this late in coming, as to a worker that was paused, could fall on another's.
const STALE_AFTER: Duration = Duration::from_secs(1);
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);
const ASKS_AT_ONCE: usize = 1000;

/// Rows are locked in the order of their hosts, so that two workers' statements cannot deadlock.
const TAKE: &str = "
    WITH asked AS (
        SELECT host, make_interval(secs => gap) AS gap, (
            SELECT why FROM creel._job_given_up g WHERE (job, source, g.host) = ($1, $2, a.host)
        ) FROM unnest($3::text[], $4::float8[]) a (host, gap)
    ), taken AS (
        INSERT INTO creel._job_paces AS p
        SELECT $1, host, clock_timestamp() + gap, gap FROM asked WHERE why IS NULL ORDER BY host
        ON CONFLICT (job, host) DO UPDATE SET gap = excluded.gap,
            not_before = excluded.gap + greatest(p.not_before, clock_timestamp() - make_interval(secs => $5))
        WHERE p.not_before <= clock_timestamp() RETURNING host
    )
    SELECT host, why, host IN (SELECT host FROM taken), (
        SELECT extract(epoch FROM not_before - clock_timestamp())::float8 FROM creel._job_paces p
        WHERE (job, p.host) = ($1, asked.host)
    ) FROM asked";

/// With the time at which Postgres was asked.
type Answer = (SharedTurn, Instant);

struct Ask {
    host: String,
    gap: Duration,
    answer: oneshot::Sender<Answer>,
}

#[derive(Clone)]
struct Rows {
    jobs: Jobs,
    job: JobId,
    source: String,
}

pub(crate) struct Paces {
    rows: Rows,
    asks: mpsc::UnboundedSender<Ask>,
}

impl Paces {
    pub fn start(jobs: Jobs, job: JobId, source: String) -> Self {
        let (rows, (asks, waiting)) = (Rows { jobs, job, source }, mpsc::unbounded_channel());
        tokio::spawn(rows.clone().serve(waiting));
        Self { rows, asks }
    }
}

impl Rows {
    async fn serve(self, mut asks: mpsc::UnboundedReceiver<Ask>) {
        let mut waiting = Vec::new();
        while asks.recv_many(&mut waiting, ASKS_AT_ONCE).await > 0 {
            // An ask that is dropped unanswered is made again after a pause.
            if let Err(error) = self.answer(waiting.drain(..).map(|ask| (ask.host.clone(), ask)).collect()).await {
                tracing::warn!("requests wait, since their hosts' pace is unknown: {}", LoadError::from(error));
            }
        }
    }

    async fn answer(&self, mut asks: BTreeMap<String, Ask>) -> Result<()> {
        let (hosts, gaps): (Vec<_>, Vec<_>) = asks.values().map(|ask| (&ask.host, ask.gap.as_secs_f64())).unzip();
        let take = query_as(TAKE).bind(self.job.0).bind(&self.source).bind(hosts).bind(gaps).bind(SLACK.as_secs_f64());
        let (mut connection, asked) = (self.jobs.0.acquire().await?, Instant::now());
        let rows: Vec<(String, Option<String>, bool, Option<f64>)> = take.fetch_all(&mut *connection).await?;
        if asked.elapsed() >= STALE_AFTER {
            tracing::warn!("requests wait, since Postgres took {:.1?} to give their hosts' pace", asked.elapsed());
        }
        for (host, why, is_taken, wait) in rows {
            let turn = match (why, is_taken) {
                (Some(why), _) => SharedTurn::GivenUp(why),
                (None, true) => SharedTurn::Taken,
                (None, false) => {
                    SharedTurn::DueIn(Duration::try_from_secs_f64(wait.unwrap_or(0.0)).unwrap_or_default())
                }
            };
            asks.remove(&host).map(|ask| ask.answer.send((turn, asked)));
        }
        Ok(())
    }
}

impl Jobs {
    /// As a local command's next run does, the next runs of a source try its hosts afresh.
    pub async fn forgive_hosts(&self, job: JobId, source: &str) -> Result<()> {
        let delete = query("DELETE FROM creel._job_given_up WHERE job = $1 AND source = $2");
        delete.bind(job.0).bind(source).execute(&self.0).await.map(drop)
    }
}

impl SharedPace for Paces {
    fn take<'a>(&'a self, host: &'a str, gap: Duration) -> BoxFuture<'a, SharedTurn> {
        let (answer, answered) = oneshot::channel();
        let _ = self.asks.send(Ask { host: host.to_owned(), gap, answer });
        Box::pin(async move {
            match answered.await {
                Ok((SharedTurn::Taken, asked)) if !gap.is_zero() && asked.elapsed() >= STALE_AFTER => {
                    SharedTurn::DueIn(Duration::ZERO)
                }
                Ok((turn, _)) => turn,
                Err(_) => SharedTurn::DueIn(OUTAGE_PAUSE),
            }
        })
    }

    // If either of these fails, so does every other worker's next request for a turn.
    fn pause(&self, host: &str, pause: Duration) {
        let upsert = "INSERT INTO creel._job_paces AS p VALUES ($1, $2, clock_timestamp() + make_interval(secs => $3))
                      ON CONFLICT (job, host) DO UPDATE SET not_before = greatest(p.not_before, excluded.not_before)";
        let Rows { jobs, job, .. } = self.rows.clone();
        let upsert = query(upsert).bind(job.0).bind(host).bind(pause.as_secs_f64());
        tokio::spawn(async move { upsert.execute(&jobs.0).await });
    }

    fn give_up(&self, host: &str, why: &str) {
        let Rows { jobs, job, source } = self.rows.clone();
        let insert = query("INSERT INTO creel._job_given_up VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING");
        let insert = insert.bind(job.0).bind(source).bind(host).bind(why);
        tokio::spawn(async move { insert.execute(&jobs.0).await });
    }
}
