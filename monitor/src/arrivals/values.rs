//! The values that one column has on given days. NULL is no value.

use std::collections::{BTreeMap, BTreeSet};

use creel_loader::db::{Db, Result};
use creel_loader::sql::Ident;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;

use super::{Calendar, Dated, SAMPLE_CHARS, SAMPLES};

#[derive(Clone, Copy)]
pub(crate) struct Values<'a> {
    pub dated: Dated<'a>,
    pub column: &'a str,
    pub at: Timestamp,
}

impl Values<'_> {
    /// A query of each `day` and `value` that go together, with their `rows`.
    fn on(&self, days: &BTreeSet<Date>) -> (Calendar, String) {
        let calendar = Calendar::new(self.dated.source, days.first().copied().unwrap_or_default(), self.at);
        let numbers = format!("ARRAY{:?}::integer[]", Vec::from_iter(days.iter().map(|day| calendar.number(*day))));
        let versions = self.dated.versions(&calendar, &Ident(self.column).to_string(), self.at);
        let sql = match self.dated.is_by_standing() {
            true => format!(
                "SELECT asked AS day, value, sum(rows) AS rows FROM (
                     SELECT value, day, {} AS last_day, count(*) AS rows FROM {versions} WHERE value IS NOT NULL GROUP BY 1, 2, 3
                 ) v JOIN unnest({numbers}) asked ON day <= asked AND coalesce(asked < last_day, true) GROUP BY 1, 2",
                calendar.of_time("ended")
            ),
            false => format!(
                "SELECT day, value, count(*) AS rows FROM {versions}
                 WHERE counts AND value IS NOT NULL AND day = ANY({numbers}) GROUP BY 1, 2"
            ),
        };
        (calendar, sql)
    }

    pub async fn distinct(&self, db: &mut Db, days: &BTreeSet<Date>) -> Result<BTreeMap<Date, u64>> {
        let (calendar, pairs) = self.on(days);
        calendar.counts(db, &format!("SELECT day, count(*) FROM ({pairs}) p GROUP BY day")).await
    }

    /// The commonest values of the `peers` that `day` lacks, and the rows that all such values have on an average peer.
    pub async fn missing(
        &self,
        db: &mut Db,
        day: Date,
        peers: &BTreeSet<Date>,
        has_rows: bool,
    ) -> Result<(Vec<String>, u64)> {
        #[derive(Deserialize)]
        struct Missing {
            value: String,
            all_rows: u64,
        }
        let (calendar, pairs) = self.on(&peers.iter().copied().chain(has_rows.then_some(day)).collect());
        let sql = format!(
            r#"SELECT left(value::text, {SAMPLE_CHARS}) AS value, (sum(sum(rows)) OVER ())::bigint AS all_rows
               FROM ({pairs}) p GROUP BY p.value HAVING max(day) < {}
               ORDER BY sum(rows) DESC, p.value::text COLLATE "C" LIMIT {SAMPLES}"#,
            calendar.number(day)
        );
        let missing: Vec<Missing> = db.records(&sql).await?;
        let rows = missing.first().map_or(0, |first| first.all_rows.div_ceil(peers.len().max(1) as u64));
        Ok((missing.into_iter().map(|missing| missing.value).collect(), rows))
    }
}
