//! The reject queue's part in a load: a reject opens when a run meets it, and closes when its row is read.

pub(crate) mod draft;
pub(crate) mod identity;
mod queue;

use creel_shared::project::Load;
use creel_shared::run_id::RunId;
pub use queue::{QueuedReject, RejectFilter, RejectStatus};
use sqlx::Row;

use crate::db::{Db, Result};
use crate::layout::Layout;
use crate::ledger::Ledger;
use crate::sql::{Columns, literal};
use crate::stage::{PAGES, REJECTED};

/// Every column but the id and the owner, which only a decision sets.
const COLUMNS: &str = "run_id source table_name column_name reason raw_value detail record url raw_key status \
    created_at closed_at last_run_id closed_run_id row_id";

fn columns() -> Columns<'static> {
    COLUMNS.split_whitespace().collect()
}

/// Adds the staged rejects. One that was met before keeps its first sighting, and opens again if it was fixed.
pub(crate) async fn record(db: &mut Db, ledger: Ledger, source: &str, run: RunId) -> Result<()> {
    let (source, run) = (literal(source), literal(run));
    let sql = format!(
        r#"INSERT INTO {rejects} AS r (id, {columns})
        SELECT DISTINCT ON (s.id) s.id, {run}, {source}, s.table_name, s.column_name, s.reason, s.raw_value, s.detail,
            s.record, p.url, p.raw_key, 'pending', p.fetched_at, NULL, {run}, NULL, s.row_id
        FROM {REJECTED} s JOIN {PAGES} p USING (line)
        ORDER BY s.id, p.request COLLATE "C", s.position
        ON CONFLICT (id) DO UPDATE SET last_run_id = {run}, detail = excluded.detail, closed_run_id = NULL,
            status = CASE r.status WHEN 'exempted' THEN r.status ELSE 'pending' END,
            closed_at = CASE r.status WHEN 'exempted' THEN r.closed_at END"#,
        rejects = ledger.rejects,
        columns = columns(),
    );
    db.run(sql).await.map(drop)
}

/// The rejects `r` of a table that are open.
fn is_pending(Layout { source, table, .. }: &Layout) -> String {
    format!("r.source = {} AND r.table_name = {} AND r.status = 'pending'", literal(&source.name), literal(&table.name))
}

/// What [`close_fixed`] looks for in staging: up to `most` row ids, and the lines of the pages that those name.
pub(crate) async fn sought(
    db: &mut Db,
    ledger: Ledger,
    layout: &Layout<'_>,
    most: usize,
) -> Result<(Vec<i64>, Vec<i32>)> {
    let sql = format!(
        "WITH ids AS (SELECT DISTINCT row_id FROM {} r WHERE {} AND row_id IS NOT NULL LIMIT {most})
         SELECT ARRAY(TABLE ids), ARRAY(SELECT line FROM {PAGES} WHERE request_id IN (TABLE ids))",
        ledger.rejects,
        is_pending(layout),
    );
    let row = db.row(sql).await?;
    Ok((row.try_get(0)?, row.try_get(1)?))
}

/// Closes the pending rejects whose row a published run has read: by its key, or where it had none, by its
/// page. In an `append` table a page moves on, so that its next reading says nothing of an earlier row.
pub(crate) async fn close_fixed(db: &mut Db, ledger: Ledger, layout: &Layout<'_>, run: RunId) -> Result<()> {
    let (rejects, is_pending) = (ledger.rejects, is_pending(layout));
    if layout.table.load == Load::Append || !db.exists(&format!("SELECT FROM {rejects} r WHERE {is_pending}")).await? {
        return Ok(());
    }
    let sql = format!(
        "UPDATE {rejects} r SET status = 'fixed', closed_at = seen.fetched_at, closed_run_id = {run}
         FROM (
             SELECT s._creel_row AS row_id, p.fetched_at FROM {staged} s JOIN {PAGES} p ON p.line = s._creel_line
             UNION ALL
             SELECT request_id, max(fetched_at) FROM {PAGES} p WHERE verdict = 'ok'
                 AND EXISTS (SELECT FROM {staged} s WHERE s._creel_line = p.line) GROUP BY request_id
         ) seen
         WHERE r.row_id = seen.row_id AND {is_pending} AND NOT EXISTS (SELECT FROM {REJECTED} s WHERE s.id = r.id)",
        run = literal(run),
        staged = layout.staged(),
    );
    db.with_hash_joins(async |db| db.run(sql).await).await.map(drop)
}

/// Deletes a table's rejects, closed ones too, because they quote values that are now masked. A replay brings
/// back those that it meets.
pub(crate) async fn forget(db: &mut Db, Layout { source, table, .. }: &Layout<'_>) -> Result<()> {
    let (source, name) = (literal(&source.name), literal(&table.name));
    let of_table = format!("source = {source} AND table_name = {name}");
    // The planner's statistics hold samples of them, and an empty table's are not renewed, so blanks are analysed.
    let sql = format!(
        "UPDATE creel.rejects SET raw_value = '', detail = '', record = '{{}}' WHERE {of_table};
         ANALYZE creel.rejects;
         DELETE FROM creel.rejects WHERE {of_table}"
    );
    db.run(sql).await.map(drop)
}
