//! Judging a source's checks as of some time. Judging writes nothing.
//!
//! A check that cannot run fails with its reason.

mod arrival;
mod baseline;
mod coverage;
mod outcome;
mod queries;
mod results;
mod whole_day;

use std::time::Duration;

use creel_loader::LoadError;
use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
pub use creel_shared::project::CheckKind as Kind;
use creel_shared::project::{Check, CheckTest, Source};
use jiff::Timestamp;

pub use self::arrival::next_deadline;
pub(crate) use self::baseline::band;
use self::outcome::Finding;
pub use self::outcome::{Outcome, Status};
pub use self::results::{Recorded, latest, record};
pub(crate) use self::whole_day::last_whole_day;

/// For a check that reads only the ledger.
const LEDGER_TIMEOUT: Duration = Duration::from_secs(60);

/// The connection must not be in a transaction. After a failure it may be lost, as when a query ends its server process.
pub async fn judge(db: &mut Db, source: &Source, check: &Check, at: Timestamp) -> Outcome {
    let found = find(db, source, check, at).await;
    let ended = db.run("ROLLBACK").await;
    let finding = found.and_then(|finding| ended.map(|_| finding));
    finding.unwrap_or_else(|error| cannot_run(&error, timeout_of(check))).of(source, check, at).scrubbed(source)
}

/// Only the arrival checks, which read no table of the source.
pub async fn arrival(db: &mut Db, source: &Source, at: Timestamp) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for (check, rule) in source.checks.iter().filter_map(|check| Some((check, check.test.arrival()?))) {
        outcomes.push(arrival::judge(db, source, rule, at).await?.of(source, check, at));
    }
    Ok(outcomes)
}

async fn find(db: &mut Db, source: &Source, check: &Check, at: Timestamp) -> Result<Finding> {
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    limit(db, timeout_of(check)).await?;
    let scene = queries::Scene { source, at, timeout: timeout_of(check) };
    match &check.test {
        CheckTest::Arrival(rule) => arrival::judge(db, source, *rule, at).await,
        CheckTest::Baseline(rows) => baseline::judge(db, source, rows, at).await,
        CheckTest::Coverage { rows, column, min } => coverage::judge(db, source, rows, column, *min, at).await,
        CheckTest::Conservation { left, right, tolerance, .. } => scene.conservation(db, left, right, *tolerance).await,
        CheckTest::Sql { query, .. } => scene.no_rows(db, query).await,
    }
}

fn timeout_of(check: &Check) -> Duration {
    match &check.test {
        CheckTest::Arrival(_) => LEDGER_TIMEOUT,
        CheckTest::Baseline(rows) | CheckTest::Coverage { rows, .. } => rows.timeout,
        CheckTest::Conservation { timeout, .. } | CheckTest::Sql { timeout, .. } => *timeout,
    }
}

/// As a query, this also takes the transaction's snapshot, after which Postgres will not make it read-write.
async fn limit(db: &mut Db, timeout: Duration) -> Result<()> {
    let milliseconds = timeout.as_millis().clamp(1, i32::MAX.unsigned_abs().into());
    db.run(format!("SELECT set_config('statement_timeout', {}, true)", literal(milliseconds))).await.map(drop)
}

fn cannot_run(error: &LoadError, timeout: Duration) -> Finding {
    let why = match error {
        LoadError::Database { cause } if cause.contains("statement timeout") => {
            format!("it took longer than its `timeout` of {}", arrival::length(timeout))
        }
        LoadError::Database { cause } => queries::shortened(cause),
        other => other.to_string(),
    };
    Finding { is_precheck: true, ..Finding::new(Status::Fail, format!("the check cannot run: {why}")) }
}
