//! The baseline check: a day's rows against those of the same weekday in the four weeks before.

use std::collections::BTreeMap;

use creel_loader::db::{Db, Result};
use creel_shared::project::{DailyRows, Source};
use creel_shared::text::counted;
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::whole_day::Days;
use super::{Finding, Status};

/// Under this, a day's count is mostly chance.
const LEAST_MEDIAN: f64 = 20.0;
/// A day with under this share of the median had an outage, though a few rows got through.
const TRICKLE: f64 = 0.1;
/// One day alone may itself be the odd one.
pub(super) const LEAST_DAYS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band {
    pub p10: f64,
    pub median: f64,
    pub p90: f64,
    /// What the baseline fails under.
    pub floor: f64,
}

/// There is none for a holiday, or where the baseline has too little to go by.
pub fn band(source: &Source, days: &BTreeMap<Date, u64>, day: Date) -> Option<Band> {
    let band = Band::of(&counts_on(days, weekdays_before(source, day)))?;
    (band.median >= LEAST_MEDIAN && !source.holidays.contains(&day)).then_some(band)
}

impl Band {
    fn of(counts: &[u64]) -> Option<Self> {
        let (p10, median, p90) = (quantile(counts, 0.1)?, median(counts)?, quantile(counts, 0.9)?);
        (counts.len() >= LEAST_DAYS).then_some(Self { p10: p10.min(median), median, p90, floor: p10.min(median / 2.0) })
    }
}

/// The same weekday in the 28 days before, less the holidays.
pub(super) fn weekdays_before(source: &Source, day: Date) -> impl Iterator<Item = Date> {
    day.series(-7.days()).skip(1).take(4).filter(|day| !source.holidays.contains(day))
}

/// In rising order, and without the outages.
pub(super) fn counts_on(counts: &BTreeMap<Date, u64>, days: impl Iterator<Item = Date>) -> Vec<u64> {
    let mut counts = Vec::from_iter(days.filter_map(|day| counts.get(&day).copied()).filter(|count| *count > 0));
    counts.sort_unstable();
    let least = median(&counts).unwrap_or_default() * TRICKLE;
    counts.retain(|count| *count as f64 >= least);
    counts
}

/// Of two days the lesser counts, since the other may be a backfill.
pub(super) fn median(sorted: &[u64]) -> Option<f64> {
    quantile(sorted, if sorted.len() == 2 { 0.0 } else { 0.5 })
}

/// As Postgres's `percentile_cont` has it.
fn quantile(sorted: &[u64], share: f64) -> Option<f64> {
    let place = sorted.len().checked_sub(1)? as f64 * share;
    let [below, above] = [place.floor(), place.ceil()].map(|place| sorted.get(place as usize).map(|n| *n as f64));
    Some(below? + (above? - below?) * place.fract())
}

pub(super) async fn judge(db: &mut Db, source: &Source, rows: &DailyRows, at: Timestamp) -> Result<Finding> {
    let days = Days::read(db, source, rows, at).await?;
    days.judge(db, source, at, async |_, day| Ok(of_day(source, &days.rows, day))).await
}

fn of_day(source: &Source, counts: &BTreeMap<Date, u64>, day: Date) -> Finding {
    let (count, weekday) = (counts.get(&day).copied().unwrap_or(0), day.strftime("%A"));
    let had = format!("{weekday} {day} has {}", counted(count, "row"));
    let finding = match Band::of(&counts_on(counts, weekdays_before(source, day))) {
        None => {
            Finding::new(Status::NoData, format!("{had}; fewer than {LEAST_DAYS} of the 4 {weekday}s before have any"))
        }
        Some(Band { median, .. }) if median < LEAST_MEDIAN => {
            Finding::new(Status::NoData, format!("{had}; a usual {weekday} has {median}, which is too few to judge by"))
        }
        Some(Band { median, floor, .. }) => {
            let (least, usual) = (floor.ceil() as u64, median.round() as u64);
            let reason = format!("{had}; a usual {weekday} has {usual}, and under {least} fails");
            let rows_affected = (count < least).then(|| usual.saturating_sub(count));
            Finding { rows_affected, ..Finding::passing_if(count >= least, reason).expected(least) }
        }
    };
    finding.observed(count)
}
