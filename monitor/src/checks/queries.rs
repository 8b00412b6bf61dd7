//! The checks that run a user's SQL. It stands within a statement of ours, which is sent as a prepared one, so it is
//! never more than one; and only a few of its rows leave the server.

use std::time::Duration;

use creel_loader::LoadError;
use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::{CheckSql, Share, Source};
use creel_shared::text::{counted, excerpt};
use jiff::Timestamp;
use sqlx::types::BigDecimal;

use super::{Finding, Status, limit};
use crate::arrivals::{SAMPLE_CHARS, SAMPLES};

pub(super) struct Scene<'a> {
    pub source: &'a Source,
    pub at: Timestamp,
    pub timeout: Duration,
}

impl Scene<'_> {
    /// The query as a table called `q`. The settings are made anew for each, since the last may have changed them.
    async fn table(&self, db: &mut Db, query: &CheckSql) -> Result<String> {
        let select = query.select.as_ref().map_err(|why| refusal((*why).to_owned()))?;
        let (at, zone) = (literal(self.at), literal(self.source.timezone.iana_name().unwrap_or("UTC")));
        limit(db, self.timeout).await?;
        db.run(format!("SELECT set_config('creel.at', {at}, true), set_config('TimeZone', {zone}, true)")).await?;
        Ok(format!("({select}) q"))
    }

    pub async fn no_rows(&self, db: &mut Db, query: &CheckSql) -> Result<Finding> {
        let rows = self.table(db, query).await?;
        let samples = format!("SELECT left(row_to_json(q.*)::text, {SAMPLE_CHARS}) FROM {rows} LIMIT {SAMPLES}");
        let samples = db.texts(samples).await?;
        let count = match samples.len() {
            SAMPLES => {
                limit(db, self.timeout).await?;
                // The check has failed already, so a count that takes too long must not hide the samples.
                db.counts(format!("SELECT count(*) FROM {rows}")).await.ok().map(|[count]| count)
            }
            count => Some(count as u64),
        };
        let amount = count.map_or(format!("at least {SAMPLES} rows"), |count| counted(count, "row"));
        let finding = Finding::passing_if(samples.is_empty(), format!("the query gives {amount}")).expected(0);
        let (observed, rows_affected) = (count.map(|count| count.to_string()), count.filter(|count| *count > 0));
        Ok(Finding { observed, rows_affected, samples, ..finding })
    }

    pub async fn conservation(
        &self,
        db: &mut Db,
        left: &CheckSql,
        right: &CheckSql,
        allowed: Share,
    ) -> Result<Finding> {
        let totals = [self.total(db, "left", left).await?, self.total(db, "right", right).await?];
        let shown = totals.each_ref().map(|total| total.as_ref().map_or("0".to_owned(), BigDecimal::to_plain_string));
        let has_an_empty = totals.iter().any(Option::is_none);
        let ([left, right], [shown_left, shown_right]) = (totals.map(Option::unwrap_or_default), &shown);
        let (gap, larger) = ((&left - &right).abs(), left.abs().max(right.abs()));
        let finding = if has_an_empty && larger == BigDecimal::default() {
            Finding::new(Status::NoData, "both totals are 0, for want of rows".to_owned())
        } else {
            let passes = &gap * BigDecimal::from(1_000_000) <= larger * BigDecimal::from(allowed.millionths());
            let (gap, how) = (gap.to_plain_string(), if passes { "within" } else { "over" });
            let reason = format!("left is {shown_left} and right is {shown_right}: {gap} apart, {how} {allowed}");
            Finding::passing_if(passes, reason)
        };
        Ok(finding.observed(shown_left).expected(shown_right))
    }

    /// Nothing, for a NULL or no row.
    async fn total(&self, db: &mut Db, key: &str, query: &CheckSql) -> Result<Option<BigDecimal>> {
        let read = async {
            let (cells, rows) = ("SELECT value::text FROM json_each(row_to_json(q.*))", self.table(db, query).await?);
            db.texts(format!("SELECT array_to_json(ARRAY({cells}))::text FROM {rows} LIMIT 2")).await
        };
        let rows = read.await.map_err(|error| match error {
            LoadError::Database { cause } => refusal(format!("`{key}`: {cause}")),
            other => other,
        })?;
        let wrong = |what: String| refusal(format!("`{key}` gives {what}, and must give one number"));
        let cells: Vec<String> = match rows.as_slice() {
            [] => return Ok(None),
            [row] => serde_json::from_str(row)?,
            _ => return Err(wrong("more than one row".to_owned())),
        };
        match cells.as_slice() {
            [cell] if cell == "null" => Ok(None),
            [cell] => match cell.parse::<BigDecimal>() {
                // Only a json value can have an exponent beyond numeric's, and writing it out would fill the memory.
                Ok(total) if total.fractional_digit_count().abs() < 200_000 => Ok(Some(total)),
                _ => Err(wrong(excerpt(cell.trim_matches('"')))),
            },
            _ => Err(wrong(counted(cells.len(), "column"))),
        }
    }
}

fn refusal(cause: String) -> LoadError {
    LoadError::Database { cause }
}

/// An error may quote a scraped value whole.
pub(super) fn shortened(text: &str) -> String {
    text.chars().take(SAMPLE_CHARS).collect()
}
