//! The arrival check: the one that needs no rows to judge.

use std::time::Duration;

use creel_loader::db::{Db, Result};
use creel_shared::project::{Arrival, Source};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};

use super::{Finding, Status};
use crate::arrivals::{self, start_of};

pub(super) async fn judge(db: &mut Db, source: &Source, rule: Arrival, at: Timestamp) -> Result<Finding> {
    let earliest = at.checked_sub(rule.within).unwrap_or(Timestamp::MIN);
    let (within, local) = (length(rule.within), |time| local(source, time));
    let finding = match last(db, source, rule, at).await? {
        Some(last) => {
            let (ago, passes) = (length(at.duration_since(last).unsigned_abs()), last >= earliest);
            let what = if rule.allow_empty { "row or successful run" } else { "row" };
            let reason = match passes {
                true => format!("the last {what} came {ago} ago, within {within}"),
                false => format!("no {what} has come for {ago}, since {}; one is due within {within}", local(last)),
            };
            Finding::passing_if(passes, reason).observed(last)
        }
        None => match (arrivals::last_success(db, source, at).await?, origin(source)) {
            (None, Some(start)) if start > earliest => {
                Finding::new(Status::NoData, format!("no row is due yet: the source starts at {}", local(start)))
            }
            (None, _) => match arrivals::first_run_since(db, source, at).await?.filter(|start| *start > earliest) {
                Some(start) => {
                    Finding::new(Status::NoData, format!("no row is due yet: the first run began at {}", local(start)))
                }
                None => Finding::new(Status::Fail, "no row has ever come".to_owned()),
            },
            (Some(_), _) => {
                let hint = r#"if it may be quiet, give it a check of kind "arrival" with allow_empty = true"#;
                Finding::new(Status::Fail, format!("no row has ever come, though a run has succeeded; {hint}"))
            }
        },
    };
    Ok(finding.expected(earliest))
}

/// For a check of a day's rows, where that day is a holiday. With no arrival check or schedule to go by, something
/// must have come since the holiday began.
pub(super) async fn on_holiday(db: &mut Db, source: &Source, day: Date, at: Timestamp) -> Result<Finding> {
    let own = source.checks.iter().filter_map(|check| check.test.arrival()).max_by_key(|rule| rule.within);
    let rule = own
        .or_else(|| source.schedule.as_ref().map(Arrival::by))
        .unwrap_or(Arrival { within: at.duration_since(start_of(source, day)).unsigned_abs(), allow_empty: false });
    let finding = judge(db, source, rule, at).await?;
    let reason = format!("{day} is a holiday, so arrival is judged: {}", finding.reason);
    Ok(Finding { reason, is_precheck: true, ..finding })
}

/// When the next of the source's arrival checks fails if nothing more comes. One that has failed gives none.
pub async fn next_deadline(db: &mut Db, source: &Source, at: Timestamp) -> Result<Option<Timestamp>> {
    let mut deadlines = Vec::new();
    for rule in source.checks.iter().filter_map(|check| check.test.arrival()) {
        deadlines.extend(last(db, source, rule, at).await?.and_then(|last| last.checked_add(rule.within).ok()));
    }
    Ok(deadlines.into_iter().filter(|deadline| *deadline >= at).min())
}

async fn last(db: &mut Db, source: &Source, rule: Arrival, at: Timestamp) -> Result<Option<Timestamp>> {
    let success = if rule.allow_empty { arrivals::last_success(db, source, at).await? } else { None };
    Ok(arrivals::last(db, source, at).await?.max(success))
}

fn origin(source: &Source) -> Option<Timestamp> {
    source.incremental.as_ref()?.origin().time()
}

fn local(source: &Source, time: Timestamp) -> String {
    time.to_zoned_datetime(source.timezone.clone()).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
}

/// "26h 5m", to no more than the precision that matters.
pub(super) fn length(length: Duration) -> String {
    let seconds = length.as_secs().cast_signed();
    let rounded = match seconds {
        0 => SignedDuration::from_millis(length.subsec_millis().into()),
        ..3600 => SignedDuration::from_secs(seconds),
        _ => SignedDuration::from_mins(seconds / 60),
    };
    format!("{rounded:#}")
}
