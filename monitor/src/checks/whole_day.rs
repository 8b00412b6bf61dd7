//! Which day is the last whole one. It is yesterday, unless yesterday's rows are still to come.
//!
//! Many feeds give a day's rows the next morning, or later. How much later is learnt from the days before, or else
//! taken from the schedule. No day waits for more than a week.
//!
//! Days that usually come together, as a weekend's may on Monday, are judged together, or only the last ever would be.

use std::collections::BTreeMap;

use creel_loader::db::{Db, Result};
use creel_shared::project::{DailyRows, Source};
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::baseline::weekdays_before;
use super::{Finding, Status, arrival};
use crate::arrivals::{self, Dated, DatedDay, day_of, start_of};

const LONGEST_WAIT: i32 = 7;
/// What a day's rows may be later than usual by.
const SLACK: SignedDuration = SignedDuration::from_hours(1);
const LATE_RUN: SignedDuration = SignedDuration::from_hours(2);
const DAY: SignedDuration = SignedDuration::from_hours(24);

pub(super) struct Days {
    last: Date,
    /// The earlier days that became whole with it, or after it.
    companions: Vec<Date>,
    /// Of that day and the 28 before, at least.
    pub rows: BTreeMap<Date, u64>,
}

impl Days {
    pub async fn read(db: &mut Db, source: &Source, rows: &DailyRows, at: Timestamp) -> Result<Self> {
        let (table, yesterday) = (&source.tables[rows.table], day_of(source, at).saturating_sub(1.day()));
        let from = yesterday.saturating_sub((28 + LONGEST_WAIT).days());
        // One that began longer ago may well have lost its process.
        let running = arrivals::running_since(db, source, at).await?.filter(|start| at.duration_since(*start) < DAY);
        let Some(date) = rows.date else {
            let is_open = running.is_some_and(|start| start < end_of(source, yesterday));
            let last = yesterday.saturating_sub(i32::from(is_open).days());
            let rows = arrivals::fetched_daily(db, source, &table.name, from, at).await?;
            return Ok(Self { last, companions: Vec::new(), rows });
        };
        let days = Dated { source, table, date: Some(date) }.days(db, from, at).await?;
        let wait = Wait { source, days: &days, at, running, fetched: arrivals::last_response(db, source, at).await? };
        let mut whole = yesterday.series(-1.day()).take(LONGEST_WAIT as usize).filter(|day| wait.is_over(*day));
        let last = whole.next().unwrap_or(yesterday.saturating_sub(LONGEST_WAIT.days()));
        let companions = whole.filter(|day| wait.comes_with(*day, last)).collect();
        Ok(Self { last, companions, rows: days.iter().map(|(day, DatedDay { rows, .. })| (*day, *rows)).collect() })
    }

    /// The latest failure among the days, else the latest pass. A holiday is judged by arrival.
    pub async fn judge(
        &self,
        db: &mut Db,
        source: &Source,
        at: Timestamp,
        of_day: impl AsyncFn(&mut Db, Date) -> Result<Finding>,
    ) -> Result<Finding> {
        let mut judge = async |day| match source.holidays.contains(&day) {
            true => arrival::on_holiday(db, source, day, at).await,
            false => of_day(db, day).await,
        };
        let mut told = judge(self.last).await?;
        for day in &self.companions {
            let finding = judge(*day).await?;
            if matches!(
                (told.status, finding.status),
                (Status::Pass, Status::Fail) | (Status::NoData, Status::Pass | Status::Fail)
            ) {
                told = finding;
            }
        }
        Ok(told)
    }
}

/// The day that a baseline would judge at that time. Later ones may still be filling.
pub async fn last_whole_day(db: &mut Db, source: &Source, rows: &DailyRows, at: Timestamp) -> Result<Date> {
    Ok(Days::read(db, source, rows, at).await?.last)
}

fn end_of(source: &Source, day: Date) -> Timestamp {
    start_of(source, day.saturating_add(1.day()))
}

struct Wait<'a> {
    source: &'a Source,
    days: &'a BTreeMap<Date, DatedDay>,
    at: Timestamp,
    /// The start of a run that is still going.
    running: Option<Timestamp>,
    /// The last response of a published run, with rows or without.
    fetched: Option<Timestamp>,
}

impl Wait<'_> {
    fn is_over(&self, day: Date) -> bool {
        let end = end_of(self.source, day);
        let (due, has_come) = match self.usual_lag(day) {
            Some(lag) if lag.is_negative() => (SignedDuration::ZERO, false),
            Some(lag) => (lag + SLACK, self.lag(day).is_some_and(|own| own >= lag / 2)),
            None => {
                let is_fetched = self.fetched.is_some_and(|time| time.duration_since(end) >= -LATE_RUN);
                match self
                    .source
                    .schedule
                    .as_ref()
                    .and_then(|schedule| schedule.next_after(end - SignedDuration::from_secs(1)))
                {
                    Some(next) => (next.duration_since(end) + LATE_RUN, is_fetched),
                    None => (DAY, is_fetched || self.days.contains_key(&day)),
                }
            }
        };
        let is_being_fetched = self.running.is_some_and(|start| start.duration_since(end) < due);
        has_come || (self.at.duration_since(end) >= due && !is_being_fetched)
    }

    /// Whether an earlier day is usually whole no more than half a day before the last one.
    fn comes_with(&self, day: Date, last: Date) -> bool {
        let usually_whole =
            |day| end_of(self.source, day).checked_add(self.usual_lag(day)?.max(SignedDuration::ZERO)).ok();
        usually_whole(last).zip(usually_whole(day)).is_some_and(|(last, own)| last.duration_since(own) < DAY / 2)
    }

    /// How long after its end most of a day's rows had come.
    fn lag(&self, day: Date) -> Option<SignedDuration> {
        Some(self.days.get(&day)?.came_at.duration_since(end_of(self.source, day)))
    }

    /// That of the same weekday, since a weekend's rows may come on Monday; else that of any day. Days that came in a
    /// backfill say nothing, so of the days that came together only the newest counts.
    fn usual_lag(&self, day: Date) -> Option<SignedDuration> {
        let lower_median = |days: &mut dyn Iterator<Item = Date>, least: usize| {
            let mut lags = Vec::from_iter(days.filter_map(|day| self.lag(day)).filter(|lag| *lag < DAY * LONGEST_WAIT));
            lags.sort();
            lags.get(lags.len().saturating_sub(1) / 2).copied().filter(|_| lags.len() >= least)
        };
        lower_median(&mut weekdays_before(self.source, day), 2).or_else(|| {
            let by_coming = self.days.range(..day).map(|(day, its)| (day_of(self.source, its.came_at), *day));
            lower_median(&mut by_coming.collect::<BTreeMap<_, _>>().into_values(), 3)
        })
    }
}
