//! A table's rows by their own dates, as they stood at some time. Without history, a row that has changed or gone
//! since then is not seen.

use std::collections::BTreeMap;

use creel_loader::db::{Db, Result};
use creel_loader::sql::{Ident, literal};
use creel_shared::project::{Load, Source, Table};
use creel_shared::value::Type;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;

use super::{Calendar, day_of, time};

#[derive(Clone, Copy)]
pub(crate) struct Dated<'a> {
    pub source: &'a Source,
    pub table: &'a Table,
    /// The place of the column. With none, each version is of the day that it was fetched.
    pub date: Option<usize>,
}

pub(crate) struct DatedDay {
    pub rows: u64,
    /// When nine in ten of them had first come.
    pub came_at: Timestamp,
}

/// The versions of one day's rows that came within one hour.
#[derive(Deserialize)]
struct Batch {
    day: i32,
    came_at: Timestamp,
    versions: u64,
    counted: u64,
}

impl Dated<'_> {
    fn relation(&self) -> String {
        let suffix = if self.table.history { "_history" } else { "" };
        format!("{}.{}", Ident(&self.source.name), Ident(&format!("{}{suffix}", self.table.name)))
    }

    pub(super) async fn exists(&self, db: &mut Db) -> Result<bool> {
        db.exists(&format!("SELECT WHERE to_regclass({}) IS NOT NULL", literal(self.relation()))).await
    }

    /// Whether a day's rows are all that stood at its end, since each run leaves only what it saw.
    pub fn is_by_standing(&self) -> bool {
        self.date.is_none() && self.table.load == Load::Snapshot && self.table.history
    }

    /// The versions fetched before `at`: their `value`, `day`, `began` and `ended`, and whether each `counts`.
    pub(super) fn versions(&self, calendar: &Calendar, value: &str, at: Timestamp) -> String {
        let (began, ended) =
            if self.table.history { ("_valid_from", "_valid_to") } else { ("_fetched_at", "NULL::timestamptz") };
        let at = time(at);
        let (day, counts) = match self.date.map(|place| &self.table.columns[place]) {
            None => (calendar.of_time(began), "true".to_owned()),
            Some(column) => {
                let name = Ident(&column.name).to_string();
                let day = if column.kind == Type::Date { calendar.of_date(&name) } else { calendar.of_time(&name) };
                (day, format!("coalesce({ended} >= {at}, true)"))
            }
        };
        format!(
            "(SELECT {value} AS value, {day} AS day, {began} AS began, {ended} AS ended, {counts} AS counts
              FROM {} WHERE {began} < {at}{}) v",
            self.relation(),
            self.bound(calendar),
        )
    }

    /// A condition that an index on the date can serve.
    fn bound(&self, calendar: &Calendar) -> String {
        let Some(column) = self.date.map(|place| &self.table.columns[place]) else { return String::new() };
        let first = match column.kind {
            Type::Date => format!("{}::date", literal(calendar.first)),
            _ => time(super::start_of(self.source, calendar.first)),
        };
        format!(" AND {} >= {first}", Ident(&column.name))
    }

    /// Each day with rows, from `from` to the day of `at`.
    pub async fn days(&self, db: &mut Db, from: Date, at: Timestamp) -> Result<BTreeMap<Date, DatedDay>> {
        let calendar = Calendar::new(self.source, from, at);
        let sql = format!(
            "SELECT day, max(began) AS came_at, count(*) AS versions, count(*) FILTER (WHERE counts) AS counted FROM {}
             WHERE day BETWEEN 0 AND {} GROUP BY day, date_bin('1 hour', began, '2000-01-01 00:00Z') ORDER BY 1, 2",
            self.versions(&calendar, "true", at),
            calendar.number(day_of(self.source, at)),
        );
        let batches: Vec<Batch> = db.records(&sql).await?;
        let days = batches.chunk_by(|a, b| a.day == b.day).filter_map(|batches| {
            let (rows, mut come) = (batches.iter().map(|batch| batch.counted).sum::<u64>(), 0);
            let most = batches.iter().find(|batch| {
                come += batch.versions;
                come * 10 >= rows * 9
            })?;
            (rows > 0).then(|| (calendar.day(most.day), DatedDay { rows, came_at: most.came_at }))
        });
        Ok(days.collect())
    }
}
