//! The coverage check: a day's distinct values against those of a usual day of the week before.
//!
//! A weekday that always has fewer rows or fewer values, as at a weekend, is held to its own kind.

use std::collections::BTreeMap;

use creel_loader::db::{Db, Result};
use creel_shared::project::{DailyRows, Load, Share, Source};
use creel_shared::text::counted;
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::baseline::{LEAST_DAYS, counts_on, median, weekdays_before};
use super::whole_day::Days;
use super::{Finding, Status};
use crate::arrivals::{Dated, Values};

/// A day with under this share of the usual rows is a quiet one.
const QUIET: f64 = 0.8;
/// So is a weekday that has had under this share of the usual values every time.
const NARROW: f64 = 0.9;

pub(super) async fn judge(
    db: &mut Db,
    source: &Source,
    rows: &DailyRows,
    column: &str,
    min: Share,
    at: Timestamp,
) -> Result<Finding> {
    let days = Days::read(db, source, rows, at).await?;
    let values = Values { dated: Dated { source, table: &source.tables[rows.table], date: rows.date }, column, at };
    days.judge(db, source, at, async |db, day| of_day(db, &values, min, &days.rows, day).await).await
}

async fn of_day(
    db: &mut Db,
    values: &Values<'_>,
    min: Share,
    counts: &BTreeMap<Date, u64>,
    day: Date,
) -> Result<Finding> {
    let (Values { dated, column, at }, source) = (*values, values.dated.source);
    let is_ordinary = |day: &Date| counts.contains_key(day) && !source.holidays.contains(day);
    let mut week = Vec::from_iter(day.series(-1.day()).skip(1).take(7).filter(is_ordinary));
    let alike = Vec::from_iter(weekdays_before(source, day).filter(is_ordinary));
    let usual_of = |counts: &BTreeMap<Date, u64>, days: &[Date]| median(&counts_on(counts, days.iter().copied()));
    let no_data = |reason| Ok(Finding::new(Status::NoData, reason));
    let Some(usual_rows) = usual_of(counts, &week).filter(|_| week.len() >= LEAST_DAYS) else {
        return no_data(format!("fewer than {LEAST_DAYS} of the 7 days before {day} have rows"));
    };

    if dated.date.is_none() && !shows_each_day(db, dated, &week, usual_rows, at).await? {
        let hint = r#"give the check a `date`, or load the table as a "snapshot" with history"#;
        return no_data(format!("most rows come again unchanged, so a day's values are not known; {hint}"));
    }
    // Where an outage has taken some weekdays, the weekend would halve the median.
    week.retain(|day| counts.get(day).is_some_and(|rows| *rows as f64 >= QUIET * usual_rows));
    let asked = week.iter().chain(&alike).chain([&day]).filter(|day| counts.contains_key(day));
    let distinct = values.distinct(db, &asked.copied().collect()).await?;
    let (found, weekday) = (distinct.get(&day).copied().unwrap_or(0), day.strftime("%A"));
    let had = format!("{weekday} {day} has {} of {column}", counted(found, "distinct value"));
    let Some(of_week) = usual_of(&distinct, &week) else {
        return no_data(format!("{had}, and the week before has none"));
    };

    let own_rows = counts.get(&day).map_or(0.0, |rows| *rows as f64);
    let is_narrow = |day| distinct.get(day).is_none_or(|values| (*values as f64) < NARROW * of_week);
    let is_quiet = usual_of(counts, &alike).unwrap_or(own_rows) < QUIET * usual_rows
        || alike.len() >= LEAST_DAYS && alike.iter().all(is_narrow);
    let least_of = |usual: f64| (usual * f64::from(min.millionths()) / 1e6).ceil() as u64;
    let (usual, kind_of_day, peers) = match usual_of(&distinct, &alike) {
        Some(own) if is_quiet && own < of_week => (own, weekday.to_string(), &alike),
        None if is_quiet && found < least_of(of_week) => {
            return no_data(format!("{had}; it has few rows, and no earlier {weekday} shows whether that is usual"));
        }
        _ => (of_week, "day".to_owned(), &week),
    };
    let least = least_of(usual);
    let reason = format!("{had}; a usual {kind_of_day} has {}, and under {least} ({min}) fails", usual.round());
    let finding = Finding::passing_if(found >= least, reason).observed(found).expected(least);
    if found >= least {
        return Ok(finding);
    }
    let (samples, rows) = values.missing(db, day, &peers.iter().copied().collect(), counts.contains_key(&day)).await?;
    let reason = if samples.is_empty() { finding.reason } else { format!("{}; some are missing", finding.reason) };
    Ok(Finding { reason, samples, rows_affected: Some(rows), ..finding })
}

/// Whether a table with no date tells which rows a day brought. A row that comes again unchanged leaves no trace.
async fn shows_each_day(db: &mut Db, dated: Dated<'_>, week: &[Date], usual_rows: f64, at: Timestamp) -> Result<bool> {
    if dated.table.load == Load::Append || dated.is_by_standing() {
        return Ok(true);
    }
    let written = dated.days(db, week.last().copied().unwrap_or_default(), at).await?;
    let mut written = Vec::from_iter(week.iter().map(|day| written.get(day).map_or(0, |day| day.rows)));
    written.sort_unstable();
    Ok(median(&written).is_some_and(|written| written >= usual_rows / 2.0))
}
