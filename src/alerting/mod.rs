//! Where commands meet incidents, alerts and the heartbeat. Nothing here fails a command or changes its exit.

mod files;
mod pulse;
mod runs;
mod watch;

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use creel_loader::Warehouse;
use creel_monitor::alerts::{self, DERIVED, Finding, Home, Kind, NO_SOURCE, Observation, Outage, Overdue};
use creel_monitor::checks::{Outcome, Status};
use creel_shared::project::{DatabaseUrl, Settings, Severity, Source};
use creel_shared::response::now;
use creel_shared::text::printable;

pub use self::files::{before_runs, of_files};
pub use self::pulse::{Pulse, after_turn};
#[cfg(feature = "cluster")]
pub use self::watch::note_no_recovery;
pub use self::watch::{Watch, note_earlier, note_error, note_runs};
use crate::console::shell_word;
use crate::project;

/// How often a scheduler looks for what has come due.
const DELIVERIES_EVERY: Duration = Duration::from_secs(5);

/// `outcomes` may be of only some of the source's checks.
pub async fn of_checks(settings: &Settings, source: &Source, outcomes: &[Outcome]) {
    let seen = Vec::from_iter(outcomes.iter().cloned().map(observation).chain(still_watched(source)));
    tell(settings, &seen, Overdue::Wait, Some(outage(&source.name, "check"))).await;
}

fn observation(outcome: Outcome) -> Observation {
    const PRECHECK: &str = "precheck";
    let Outcome { source, name, severity, status, reason, rows_affected, samples, checked_at: at, .. } = outcome;
    let subject = check_subject(&name);
    match status {
        // It says nothing of the data. But a check that could not run now can, and may never have enough to pass.
        Status::NoData => Observation::Past { source, subject, step: PRECHECK, how: reason, at },
        Status::Pass => Observation::Sound { source, subject, run_id: None, how: reason, at },
        Status::Fail => {
            let (step, again) =
                (if outcome.is_precheck { PRECHECK } else { "check" }, format!("check {}", shell_word(&source)));
            let finding = Finding::new(&source, &subject, Kind::Check, severity, step, &again);
            Observation::Trouble(Finding { reason, rows_affected, samples, ..finding }, at)
        }
    }
}

fn check_subject(name: &str) -> String {
    format!("check {name}")
}

/// Ends the incidents of what was taken out of a source's file.
fn still_watched(source: &Source) -> [Observation; 2] {
    let checks = source.checks.iter().map(|check| check_subject(&check.name)).collect();
    let has_full_passes = source.incremental.as_ref().is_some_and(|incremental| incremental.full_every.is_some());
    let passes = Vec::from_iter(has_full_passes.then(|| runs::FULL_PASS.to_owned()));
    let remaining = |kind, subjects| Observation::Remaining { source: source.name.clone(), kind, subjects };
    [remaining(Kind::Check, checks), remaining(Kind::MissedRows, passes)]
}

/// Each derived table that was tried, with its error if it failed.
pub async fn of_refreshes(settings: &Settings, tried: &[(&str, Option<String>)]) {
    let observe = |(name, error): &(&str, Option<String>)| match error.clone() {
        None => {
            let (source, subject, how) = (DERIVED.to_owned(), (*name).to_owned(), "it is refreshed".to_owned());
            Observation::Sound { source, subject, run_id: None, how, at: now() }
        }
        Some(reason) => {
            let again = format!("refresh {}", shell_word(name));
            let finding = Finding::new(DERIVED, name, Kind::Refresh, Severity::P2, "refresh", &again);
            Observation::Trouble(Finding { reason, ..finding }, now())
        }
    };
    if !tried.is_empty() {
        tell(settings, &Vec::from_iter(tried.iter().map(observe)), Overdue::Wait, None).await;
    }
}

/// Ends a command's checks, even where there were none or they could not reach the database.
pub async fn after_checks<'a>(settings: &Settings, sources: impl Iterator<Item = &'a Source>) {
    // A database that was never made has no incidents.
    if project::may_have_database(settings) {
        let seen = Vec::from_iter(sources.flat_map(still_watched));
        tell(settings, &seen, Overdue::Escalate, Some(outage(NO_SOURCE, "check"))).await;
    }
}

/// The scheduler's retries, escalations and digests. It may be called often.
pub async fn deliver(settings: &Settings) {
    static LAST: Mutex<Option<Instant>> = Mutex::new(None);
    let is_due = {
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        last.take_if(|last| last.elapsed() >= DELIVERIES_EVERY);
        last.is_none() && last.replace(Instant::now()).is_none()
    };
    if is_due && !settings.channels.is_empty() {
        tell(settings, &[], Overdue::Escalate, None).await;
    }
}

/// What to tell if the database cannot be reached, less the reason.
fn outage(source: &str, command: &str) -> Finding {
    let again = if source == NO_SOURCE { command.to_owned() } else { format!("{command} {}", shell_word(source)) };
    Finding::new(source, "database", Kind::Database, Severity::P1, "connect", &again)
}

async fn connect(settings: &Settings) -> Result<(Warehouse, DatabaseUrl)> {
    let url = project::database(settings).await?;
    Ok((Warehouse::open(&url).await?, url))
}

/// Records what was seen, and sends what is owed. With no `outage`, one goes on but none is opened.
async fn tell(settings: &Settings, seen: &[Observation], overdue: Overdue, outage: Option<Finding>) {
    let told = async {
        let home = &Home::at(Path::new("."))?;
        let recorded = async {
            let (mut warehouse, url) = connect(settings).await?;
            let mended = files::mended(&mut warehouse.db).await;
            let recorded = alerts::record(&mut warehouse.db, home, settings, seen.iter().chain(&mended), overdue).await;
            // A failure to connect is the command's own to report.
            recorded.inspect_err(|error| {
                tracing::warn!("incidents could not be recorded: {}", printable(&error.to_string()))
            })?;
            anyhow::Ok((warehouse, url))
        };
        match recorded.await {
            Ok((mut warehouse, url)) => alerts::deliver(&mut warehouse.db, &url, home, &settings.channels).await?,
            Err(error) => {
                Outage::tell(home, settings, outage.map(|outage| Finding { reason: error.to_string(), ..outage }))
                    .await?;
            }
        }
        anyhow::Ok(())
    };
    if let Err(error) = told.await {
        tracing::warn!("alerts are held up: {}", printable(&error.to_string()));
    }
}
