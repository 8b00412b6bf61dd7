//! Who may change a source. A command holds it by an advisory lock, until its connection ends, however it ends.
//!
//! A cluster's job takes that lock only for its steps that write. Between them it holds the source by a row, which
//! counts for as long as its workers keep the job alive.

use std::time::Duration;

use creel_shared::turn::Turn;
use sqlx::Row;

use crate::db::{Db, Result};
use crate::error::LoadError;
use crate::sql::literal;

/// Long enough for the server to notice that the last holder was killed.
const TRIES: u32 = 10;

pub(crate) async fn take(db: &mut Db, source: &str, turn: Option<&Turn>) -> Result<()> {
    let mut is_taken = false;
    for _ in 0..TRIES {
        is_taken = db.row(format!("SELECT pg_try_advisory_lock({})", key(source))).await?.try_get(0)?;
        if is_taken {
            break;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let others = turn.map_or(String::new(), |turn| format!(" AND job <> {}", turn.job));
    let is_a_jobs = db.exists(&(holding_jobs(source) + &others)).await?;
    if is_taken && !is_a_jobs {
        // A job whose workers come back must find that it has lost the source.
        let lapsed = format!("source = {} AND is_held{others}", literal(source));
        if db.exists(&format!("SELECT FROM creel._job_sources WHERE {lapsed}")).await? {
            db.run(format!("UPDATE creel._job_sources SET is_held = false WHERE {lapsed}")).await?;
        }
        if let Some(turn) = turn {
            db.run(format!("UPDATE creel._job_sources SET is_held = true WHERE {}", is_current(turn))).await?;
        }
        return Ok(());
    }
    let running = format!("SELECT id FROM creel.runs WHERE source = {} AND status = 'running'", literal(source));
    let holder = db.texts(running).await?.pop().map_or("another command".to_owned(), |id| format!("run {id}"));
    let holder = if is_a_jobs { format!("{holder}, on the cluster,") } else { holder };
    Err(LoadError::Busy { name: source.to_owned(), holder })
}

/// Never returns once a later turn has begun. A replaced worker is about to be told so, and to drop its work; an
/// error here would have it record a failure and raise an alert first.
pub(crate) async fn require_current(db: &mut Db, turn: &Turn) -> Result<()> {
    match db.exists(&format!("SELECT FROM creel._job_sources WHERE {}", is_current(turn))).await? {
        true => Ok(()),
        false => std::future::pending().await,
    }
}

/// Whether a command holds a source. A standby cannot see its primary's locks, and takes every source for held.
pub async fn is_locked(db: &mut Db, source: &str) -> Result<bool> {
    db.exists(&format!(
        "SELECT WHERE pg_is_in_recovery() UNION ALL
         SELECT FROM pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()
         WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32) | objid::bigint = {}
         UNION ALL {}",
        key(source),
        holding_jobs(source),
    ))
    .await
}

fn key(source: &str) -> String {
    format!("hashtextextended({}, 0)", literal(format!("creel source {source}")))
}

fn holding_jobs(source: &str) -> String {
    format!(
        "SELECT FROM creel._job_sources JOIN creel._jobs ON id = job
         WHERE source = {} AND is_held AND alive_until > clock_timestamp()",
        literal(source)
    )
}

fn is_current(Turn { job, source, number }: &Turn) -> String {
    format!("job = {job} AND source = {} AND turn = {number}", literal(source))
}
