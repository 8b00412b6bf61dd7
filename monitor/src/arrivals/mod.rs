//! What has arrived, and when. An arrival is a good row, new or unchanged, of a response of a published run.
//!
//! Everything is as of a given time, and goes by when a response was fetched and not by when it was loaded.

mod dated;
mod ledger;
mod values;

use std::collections::BTreeMap;

use creel_loader::db::{Db, Result};
use creel_loader::sql::{literal, time};
use creel_shared::project::{CheckTest, DailyRows, Source};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

pub(crate) use self::dated::{Dated, DatedDay};
pub use self::ledger::last;
pub(crate) use self::ledger::{fetched_daily, first_run_since, last_response, last_success, running_since};
pub(crate) use self::values::Values;

pub(crate) const SAMPLES: usize = 5;
pub(crate) const SAMPLE_CHARS: usize = 300;

/// A table's baseline check: the first that goes by a date column, else the first.
pub(crate) fn baseline_of<'a>(source: &'a Source, table: &str) -> Option<&'a DailyRows> {
    let baselines = source.checks.iter().filter_map(|check| match &check.test {
        CheckTest::Baseline(rows) if source.tables[rows.table].name == table => Some(rows),
        _ => None,
    });
    baselines.min_by_key(|rows| rows.date.is_none())
}

/// Rows a day, as the table's baseline counts them. A day with none is left out.
pub(crate) async fn daily(
    db: &mut Db,
    source: &Source,
    table: &str,
    from: Date,
    before: Timestamp,
) -> Result<BTreeMap<Date, u64>> {
    let by_date = baseline_of(source, table).filter(|rows| rows.date.is_some());
    match by_date.map(|rows| Dated { source, table: &source.tables[rows.table], date: rows.date }) {
        None => fetched_daily(db, source, table, from, before).await,
        Some(dated) if !dated.exists(db).await? => Ok(BTreeMap::new()),
        Some(dated) => Ok(dated.days(db, from, before).await?.into_iter().map(|(day, its)| (day, its.rows)).collect()),
    }
}

pub(crate) fn day_of(source: &Source, time: Timestamp) -> Date {
    source.timezone.to_datetime(time).date()
}

pub(crate) fn start_of(source: &Source, day: Date) -> Timestamp {
    let beyond = if day.year() < 0 { Timestamp::MIN } else { Timestamp::MAX };
    source.timezone.to_timestamp(day.into()).unwrap_or(beyond)
}

/// Numbers the days from a first one, in SQL. The days' bounds are worked out here, since the server may know the
/// source's zone by other rules or not at all.
struct Calendar {
    first: Date,
    starts: String,
}

impl Calendar {
    fn new(source: &Source, first: Date, before: Timestamp) -> Self {
        let last = day_of(source, before).max(first).saturating_add(1.day());
        let starts = first.series(1.day()).take_while(|day| *day <= last).map(|day| start_of(source, day).to_string());
        Self { first, starts: format!("'{{{}}}'::timestamptz[]", Vec::from_iter(starts).join(",")) }
    }

    /// Runs a query that gives a `day` of this calendar and a `count`.
    async fn counts(&self, db: &mut Db, query: &str) -> Result<BTreeMap<Date, u64>> {
        #[derive(serde::Deserialize)]
        struct Day {
            day: i32,
            count: u64,
        }
        Ok(db.records::<Day>(query).await?.into_iter().map(|Day { day, count }| (self.day(day), count)).collect())
    }

    /// All earlier times are in day -1, and all later ones in the day after that of `before`.
    fn of_time(&self, time: &str) -> String {
        format!("(width_bucket({time}, {}) - 1)", self.starts)
    }

    fn of_date(&self, date: &str) -> String {
        format!("({date} - {}::date)", literal(self.first))
    }

    fn number(&self, day: Date) -> i64 {
        day.duration_since(self.first).as_hours() / 24
    }

    fn day(&self, number: i32) -> Date {
        self.first.saturating_add(jiff::SignedDuration::from_hours(24 * i64::from(number)))
    }
}
