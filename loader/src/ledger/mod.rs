//! The ledger's record of runs, their steps and their fetches.

mod past;

use std::time::Duration;

use creel_shared::archive::{Command, RunEnd};
use creel_shared::run_id::RunId;
use creel_shared::window::Window;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::Row;

pub use self::past::Settled;
pub(crate) use self::past::{
    Ends, Entry, Judged, ends_before, entries, fields_before, is_beside_a_gap, judged_tables, last_fill, settled,
};
use crate::db::{Db, Result, statement};
use crate::gates::Gate;
use crate::report::{Counts, PageCounts, RunReport, TableReport};
use crate::sql::{Columns, literal};
use crate::stage::PAGES;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Running,
    Fetched,
    Succeeded,
    Partial,
    Held,
    Failed,
    Interrupted,
}

impl Status {
    pub fn is_published(self) -> bool {
        matches!(self, Self::Succeeded | Self::Partial)
    }
}

/// [`Status::is_published`], in SQL.
pub const PUBLISHED: &str = "status IN ('succeeded', 'partial')";

/// Every column of `creel.runs` but its key.
const RUN_COLUMNS: &str = "command status window_start window_end started_at finished_at pages_ok pages_blocked \
    pages_failed pages_gone pages_disallowed rows_read rows_inserted rows_updated rows_unchanged rows_duplicate rows_filtered \
    rows_rejected rows_deleted error parser_version judged_with tables pass window_origin reached";

/// The ledger's tables, live or in a draft.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ledger {
    pub runs: &'static str,
    pub steps: &'static str,
    pub fetches: &'static str,
    pub rejects: &'static str,
}

/// A row of `creel.runs`, to be written.
pub(crate) struct RunRow(serde_json::Value);

impl RunRow {
    pub fn new(source: &str, id: RunId, command: Command, started_at: Timestamp, status: Status) -> Self {
        let row = json!({
            "id": id, "source": source, "command": command, "status": status, "started_at": started_at, "tables": {},
        });
        Self(row).with_counts(PageCounts::default(), Counts::default())
    }

    pub fn of(source: &str, end: &RunEnd, report: &RunReport) -> Self {
        let tables = report.tables.iter().map(|TableReport { name, counts, fill, fields, skipped, .. }| {
            let tripped: Vec<Gate> =
                report.trips.iter().filter(|trip| trip.table == *name).map(|trip| trip.gate).collect();
            let mut table = json!({ "rows": counts, "fill": fill, "tripped": tripped });
            if !fields.is_empty() {
                table["fields"] = json!(fields);
            }
            if *skipped > 0 {
                table["skipped"] = json!(skipped);
            }
            (&**name, table)
        });
        Self::new(source, report.id, end.command, end.started_at, report.status)
            .with_counts(report.pages, report.rows())
            .with("finished_at", json!(end.finished_at))
            .with_window(end.window.as_ref())
            .with("error", report.error().map(|error| error.replace('\0', "")))
            .with("tables", serde_json::Value::from_iter(tables))
    }

    pub fn with(mut self, column: &str, value: impl Into<serde_json::Value>) -> Self {
        self.0[column] = value.into();
        self
    }

    pub fn with_window(self, window: Option<&Window>) -> Self {
        let (start, end) = window.and_then(|window| window.span.times()).unzip();
        self.with("window_start", json!(start))
            .with("window_end", json!(end))
            .with("pass", json!(window.map(|window| window.pass)))
            .with("window_origin", json!(window.map(|window| window.origin)))
    }

    fn with_counts(self, pages: PageCounts, rows: Counts) -> Self {
        self.with("pages_ok", pages.ok)
            .with("pages_blocked", pages.blocked)
            .with("pages_failed", pages.failed)
            .with("pages_gone", pages.gone)
            .with("pages_disallowed", pages.disallowed)
            .with("rows_read", rows.read)
            .with("rows_inserted", rows.inserted)
            .with("rows_updated", rows.updated)
            .with("rows_unchanged", rows.unchanged)
            .with("rows_duplicate", rows.duplicate)
            .with("rows_filtered", rows.filtered)
            .with("rows_rejected", rows.rejected)
            .with("rows_deleted", rows.deleted)
    }
}

/// A row of `creel.steps`.
#[derive(Default)]
pub(crate) struct Step {
    pub name: &'static str,
    pub rows_in: Option<u64>,
    pub rows_out: Option<u64>,
    pub duration: Option<Duration>,
    pub error: Option<String>,
}

impl Step {
    pub fn done(name: &'static str, rows_in: u64, rows_out: u64, duration: Duration) -> Self {
        Self { name, rows_in: Some(rows_in), rows_out: Some(rows_out), duration: Some(duration), error: None }
    }
}

impl Ledger {
    pub const LIVE: Self =
        Self { runs: "creel.runs", steps: "creel.steps", fetches: "creel.fetches", rejects: "creel.rejects" };
    pub const DRAFT: Self = Self {
        runs: "pg_temp.creel_runs",
        steps: "pg_temp.creel_steps",
        fetches: "pg_temp.creel_fetches",
        rejects: "pg_temp.creel_rejects",
    };

    pub fn tables(self) -> [&'static str; 4] {
        [self.runs, self.steps, self.fetches, self.rejects]
    }

    pub async fn write_run(self, db: &mut Db, row: RunRow) -> Result<()> {
        let upsert = self.upsert_runs("jsonb_populate_record(NULL::creel.runs, $1)");
        statement(upsert).bind(row.0).execute(&mut db.0).await?;
        Ok(())
    }

    fn upsert_runs(self, rows: &str) -> String {
        let columns: Columns = RUN_COLUMNS.split_whitespace().collect();
        format!(
            "INSERT INTO {} AS r (id, source, {columns}) SELECT id, source, {columns} FROM {rows}
             ON CONFLICT (source, id) DO UPDATE SET {} WHERE {}",
            self.runs,
            columns.assign_from("excluded"),
            columns.differ("r", "excluded"),
        )
    }

    pub async fn write_step(self, db: &mut Db, source: &str, run: Option<RunId>, step: Step) -> Result<()> {
        let insert = format!(
            "INSERT INTO {} (run_id, source, step, rows_in, rows_out, duration, error)
             VALUES ($1, $2, $3, $4, $5, make_interval(secs => $6), $7)",
            self.steps
        );
        statement(insert)
            .bind(run.map(String::from))
            .bind(source)
            .bind(step.name)
            .bind(step.rows_in.map(u64::cast_signed))
            .bind(step.rows_out.map(u64::cast_signed))
            .bind(step.duration.map(|duration| duration.as_secs_f64()))
            .bind(step.error.map(|error| error.replace('\0', "")))
            .execute(&mut db.0)
            .await?;
        Ok(())
    }

    /// Records the staged pages, unless the live ledger already has exactly these.
    pub async fn write_fetches(self, db: &mut Db, source: &str, run: RunId) -> Result<()> {
        const COLUMNS: &str =
            "url, fetched_at, status, verdict, reason, raw_key, content_hash, page, attempts, table_rows";
        let (source, run, fetches) = (literal(source), literal(run), self.fetches);
        let of_run = format!("source = {source} AND run_id = {run}");
        // A reused body keeps its own status in lineage. Here it has the 304 that came, or none.
        let staged = format!("SELECT {} FROM {PAGES}", COLUMNS.replace("status", "wire_status"));
        let recorded = format!("SELECT {COLUMNS} FROM creel.fetches WHERE {of_run}");
        // A sum of 64-bit hashes compares two sets of rows in one pass each. The URL's hash is seeded with the row's,
        // since a row's alone is a sum over its columns, and would not see two rows exchange a value.
        let sum =
            |rows: &str| format!("(SELECT sum(hashtextextended(url, hash_record_extended(f, 0))) FROM ({rows}) f)");
        let is_recorded = format!("SELECT WHERE EXISTS ({recorded}) AND {} = {}", sum(&recorded), sum(&staged));
        if !db.exists(&is_recorded).await? {
            db.run(format!(
                "DELETE FROM {fetches} WHERE {of_run};
                 INSERT INTO {fetches} (source, run_id, {COLUMNS}) SELECT {source}, {run}, * FROM ({staged}) p"
            ))
            .await?;
        }
        Ok(())
    }

    /// The staged pages whose URL an earlier published run fetched later than this one did. Runs overlap
    /// only where one was imported, so there is seldom such a run to look at. A cluster's steps overlap too, but
    /// each has its own rows, whatever pages they share.
    pub async fn overtaken_pages(self, db: &mut Db, source: &str, run: RunId, is_a_step: bool) -> Result<Vec<i32>> {
        let (Self { runs, fetches, .. }, start) = (self, literal(run.start()));
        let (source, run) = (literal(source), literal(run));
        let earlier = format!(
            "source = {source} AND id < {run} AND finished_at > {start}::timestamptz
             AND (command = 'import' OR NOT {is_a_step})"
        );
        let sql = format!(
            "WITH overlapping AS MATERIALIZED (
                 SELECT source, id FROM {runs} WHERE {earlier} AND {PUBLISHED}
                 UNION SELECT source, id FROM creel.runs WHERE {earlier} AND {PUBLISHED}
                     AND id NOT IN (SELECT id FROM {runs} WHERE {earlier})
             ), later AS (
                 SELECT f.url, max(f.fetched_at) AS fetched_at FROM overlapping r, LATERAL (
                     SELECT * FROM {fetches} WHERE (source, run_id) = (r.source, r.id)
                     UNION ALL SELECT * FROM creel.fetches WHERE (source, run_id) = (r.source, r.id) OFFSET 0
                 ) f WHERE f.verdict = 'ok' AND f.fetched_at > (SELECT min(fetched_at) FROM {PAGES}) GROUP BY f.url
             )
             SELECT ARRAY(
                 SELECT line FROM {PAGES} p JOIN later l ON l.url = p.request
                 WHERE l.fetched_at > p.fetched_at AND EXISTS (SELECT FROM later)
             )"
        );
        Ok(db.row(sql).await?.try_get(0)?)
    }

    /// Makes the draft's runs, steps and fetches the live ones. A run's steps tell of its first load only.
    pub async fn commit_draft(db: &mut Db) -> Result<()> {
        let Self { runs, steps, fetches, .. } = Self::DRAFT;
        let sql = format!(
            "INSERT INTO creel.steps SELECT * FROM {steps} s WHERE NOT EXISTS (
                 SELECT FROM creel.steps l WHERE (l.source, l.run_id, l.step) = (s.source, s.run_id, s.step) AND l.error IS NULL);
             DELETE FROM creel.fetches WHERE (source, run_id) IN (SELECT source, run_id FROM {fetches});
             INSERT INTO creel.fetches SELECT * FROM {fetches};
             {}",
            Self::LIVE.upsert_runs(runs)
        );
        db.run(sql).await.map(drop)
    }
}
