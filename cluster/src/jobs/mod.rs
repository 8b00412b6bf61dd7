//! A job's rows in Postgres: what was typed, whose turn it is, and how each source ended.

mod output;
mod pace;
mod parcels;

use std::collections::BTreeMap;
use std::time::Duration;

use creel_loader::{Warehouse, connect_options};
use creel_shared::project::DatabaseUrl;
use creel_shared::turn::{JobId, Turn};
use sqlx::postgres::PgPoolOptions;
use sqlx::types::Json;
use sqlx::{PgPool, Result, query, query_as, query_scalar};

pub(crate) use self::pace::Paces;
use crate::{ClusterError, Command, Likeness};

const CONNECTIONS: u32 = 4;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than it takes to replace the worker that keeps a job alive.
const LEASE: Duration = Duration::from_secs(20);

/// Each of its statements commits by itself, so a paused worker holds no lock through it.
#[derive(Clone)]
pub(crate) struct Jobs(PgPool);

/// How a source stood when a turn at it began.
pub(crate) struct Taken {
    pub is_held: bool,
    /// Some, if an earlier turn finished the work and died before it could say so.
    pub exit: Option<u8>,
}

impl Jobs {
    /// Makes or upgrades schema `creel`.
    pub async fn open(url: &DatabaseUrl) -> std::result::Result<Self, ClusterError> {
        Warehouse::open(url).await?;
        let pool = PgPoolOptions::new().max_connections(CONNECTIONS).acquire_timeout(ACQUIRE_TIMEOUT);
        // Workers write the same rows, which a server's stricter default would refuse.
        let relax = "SET default_transaction_isolation = 'read committed'";
        let pool =
            pool.after_connect(move |link, _| Box::pin(async move { query(relax).execute(link).await.map(drop) }));
        Ok(Self(pool.connect_lazy_with(connect_options(url)?)))
    }

    /// The same for all who use this warehouse, by whatever address.
    pub async fn warehouse_id(&self) -> Result<String> {
        let first = "SELECT extract(epoch FROM installed_on)::text FROM creel.migrations WHERE version = 1";
        query_scalar(first).fetch_one(&self.0).await
    }

    pub async fn create(&self, command: &Command, likeness: &Likeness) -> Result<JobId> {
        let job = JobId(fastrand::i64(1..1 << 48));
        let insert = "WITH job AS (INSERT INTO creel._jobs (id, command, project) VALUES ($1, $2, $3))
                      INSERT INTO creel._job_sources (job, source) SELECT $1, unnest($4::text[] || ''::text)";
        let insert = query(insert).bind(job.0).bind(Json(command)).bind(Json(likeness)).bind(command.wish.sources());
        insert.execute(&self.0).await.map(|_| job)
    }

    pub async fn read(&self, job: JobId) -> Result<Option<(Command, Likeness)>> {
        let select = query_as("SELECT command, project FROM creel._jobs WHERE id = $1").bind(job.0);
        Ok(select.fetch_optional(&self.0).await?.map(|(Json(command), Json(likeness))| (command, likeness)))
    }

    /// Deletes a job that never began, and those that no worker has touched for a week. Gives them all.
    pub async fn forget(&self, unused: Option<JobId>) -> Result<Vec<JobId>> {
        let delete = "DELETE FROM creel._jobs WHERE id = $1 OR alive_until < now() - interval '7 days' RETURNING id";
        let ids = query_scalar(delete).bind(unused.map(|job| job.0)).fetch_all(&self.0).await?;
        Ok(ids.into_iter().map(JobId).collect())
    }

    pub async fn keep_alive(&self, job: JobId) -> Result<()> {
        let update = "UPDATE creel._jobs SET alive_until = now() + make_interval(secs => $2) WHERE id = $1";
        query(update).bind(job.0).bind(LEASE.as_secs_f64()).execute(&self.0).await.map(drop)
    }

    /// Ends every earlier turn, with its connections and their locks. Gives nothing if a later one has begun.
    pub async fn take(&self, turn: &Turn) -> Result<Option<Taken>> {
        self.keep_alive(turn.job).await?;
        let update = "UPDATE creel._job_sources SET turn = $3 WHERE job = $1 AND source = $2 AND turn <= $3
                      RETURNING is_held, exit";
        let update = query_as(update).bind(turn.job.0).bind(&*turn.source).bind(turn.number);
        let taken: Option<(bool, Option<i16>)> = update.fetch_optional(&self.0).await?;
        // After that commit: a connection that this does not see will find the new turn when it looks for its own.
        let end = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND CASE
                   WHEN starts_with(application_name, $1) THEN substr(application_name, length($1) + 1)::bigint < $2 END";
        query(end).bind(turn.family_name()).bind(turn.number).execute(&self.0).await?;
        Ok(taken.map(|(is_held, exit)| Taken { is_held, exit: exit.map(|exit| exit as u8) }))
    }

    pub async fn holds(&self, job: JobId, source: &str) -> Result<bool> {
        let select = "SELECT EXISTS (SELECT FROM creel._job_sources WHERE job = $1 AND source = $2 AND is_held)";
        query_scalar(select).bind(job.0).bind(source).fetch_one(&self.0).await
    }

    /// Lets go of a source.
    pub async fn finish(&self, turn: &Turn, exit: u8) -> Result<()> {
        let update =
            "UPDATE creel._job_sources SET is_held = false, exit = $4 WHERE job = $1 AND source = $2 AND turn = $3";
        let update = query(update).bind(turn.job.0).bind(&*turn.source).bind(turn.number).bind(i16::from(exit));
        update.execute(&self.0).await.map(drop)
    }

    pub async fn exits(&self, job: JobId) -> Result<BTreeMap<String, u8>> {
        let select = query_as("SELECT source, exit FROM creel._job_sources WHERE job = $1 AND exit IS NOT NULL");
        let exits: Vec<(String, i16)> = select.bind(job.0).fetch_all(&self.0).await?;
        Ok(exits.into_iter().map(|(source, exit)| (source, exit as u8)).collect())
    }

    /// Deletes what only a job at work needs.
    pub async fn tidy(&self, job: JobId) -> Result<()> {
        let delete = "WITH paces AS (DELETE FROM creel._job_paces WHERE job = $1),
                          given_up AS (DELETE FROM creel._job_given_up WHERE job = $1),
                          progress AS (DELETE FROM creel._job_progress WHERE job = $1)
                      DELETE FROM creel._job_parcels WHERE job = $1";
        query(delete).bind(job.0).execute(&self.0).await.map(drop)
    }
}
