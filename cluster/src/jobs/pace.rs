//! Each host's next turn, by Postgres's clock. No turn is booked ahead, so a pause that one worker is asked for
//! holds back all the others, and a dead worker leaves nothing behind.

use std::time::Duration;

use creel_fetcher::SharedPace;
use creel_loader::LoadError;
use creel_shared::turn::JobId;
use futures::future::BoxFuture;
use sqlx::{Result, query, query_as};
use tokio::time::Instant;

use super::Jobs;

/// The time that asking takes is made up to this much, so that it costs no rate.
const SLACK: Duration = Duration::from_millis(2);
/// A turn that is this late in coming, as to a worker that was paused, could fall on another's.
const STALE_AFTER: Duration = Duration::from_secs(1);
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) struct Paces {
    pub jobs: Jobs,
    pub job: JobId,
    pub source: String,
}

impl Paces {
    /// Gives the seconds to wait, if the turn is not taken.
    async fn ask(&self, host: &str, gap: Duration) -> Result<Option<f64>> {
        let take = "WITH taken AS (
                        INSERT INTO creel._job_paces AS p VALUES ($1, $2, $3, clock_timestamp() + make_interval(secs => $4))
                        ON CONFLICT (job, source, host) DO UPDATE SET not_before = make_interval(secs => $4)
                            + greatest(p.not_before, clock_timestamp() - make_interval(secs => $5))
                        WHERE p.not_before <= clock_timestamp() RETURNING true
                    )
                    SELECT EXISTS (SELECT FROM taken), (
                        SELECT extract(epoch FROM not_before - clock_timestamp())::float8 FROM creel._job_paces
                        WHERE job = $1 AND source = $2 AND host = $3
                    )";
        let take = query_as(take).bind(self.job.0).bind(&self.source).bind(host);
        let (is_taken, wait): (bool, Option<f64>) =
            take.bind(gap.as_secs_f64()).bind(SLACK.as_secs_f64()).fetch_one(&self.jobs.0).await?;
        Ok((!is_taken).then(|| wait.unwrap_or_default()))
    }

    async fn hold_back(&self, host: &str, pause: Duration) -> Result<()> {
        let upsert = "INSERT INTO creel._job_paces AS p VALUES ($1, $2, $3, clock_timestamp() + make_interval(secs => $4))
                      ON CONFLICT (job, source, host) DO UPDATE SET not_before = greatest(p.not_before, excluded.not_before)";
        let upsert = query(upsert).bind(self.job.0).bind(&self.source).bind(host).bind(pause.as_secs_f64());
        upsert.execute(&self.jobs.0).await.map(drop)
    }
}

impl SharedPace for Paces {
    fn take<'a>(&'a self, host: &'a str, gap: Duration) -> BoxFuture<'a, std::result::Result<(), Duration>> {
        Box::pin(async move {
            let asked = Instant::now();
            match self.ask(host, gap).await {
                Ok(None) if gap.is_zero() || asked.elapsed() < STALE_AFTER => Ok(()),
                Ok(wait) => Err(Duration::try_from_secs_f64(wait.unwrap_or_default()).unwrap_or_default()),
                Err(error) => {
                    tracing::warn!(parent: None, "{host} waits, since its pace is unknown: {}", LoadError::from(error));
                    Err(OUTAGE_PAUSE)
                }
            }
        })
    }

    fn pause(&self, host: &str, pause: Duration) {
        let (paces, host) = (self.clone(), host.to_owned());
        // If this fails, so does every other worker's next request for a turn.
        tokio::spawn(async move { paces.hold_back(&host, pause).await });
    }
}
