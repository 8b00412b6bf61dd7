//! Reading what the live ledger says of earlier runs.

use creel_shared::archive::{Command, RunEnd};
use creel_shared::run_id::RunId;
use jiff::Timestamp;
use serde::Deserialize;

use super::{PUBLISHED, Status};
use crate::db::{Db, Result};
use crate::drift::Fields;
use crate::gates::Gate;
use crate::report::Fill;
use crate::sql::literal;

/// A row of `creel.runs`, as far as replay needs it.
#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Entry {
    pub id: RunId,
    pub status: Status,
    pub parser_version: Option<String>,
    pub judged_with: Option<String>,
}

/// Every run of a source, in fetch order.
pub(crate) async fn entries(db: &mut Db, source: &str) -> Result<Vec<Entry>> {
    let columns = "id, status, parser_version, judged_with";
    db.records(&format!("SELECT {columns} FROM creel.runs WHERE source = {} ORDER BY id", literal(source))).await
}

/// How full a table's columns were in the last run, or the last before a given one, that says anything about them.
pub(crate) async fn last_fill(db: &mut Db, source: &str, table: &str, before: Option<RunId>) -> Result<Option<Fill>> {
    let fill = format!("tables -> {} -> 'fill'", literal(table));
    let sql = format!(
        "SELECT {fill} -> 'rows' AS rows, {fill} -> 'filled' AS filled FROM creel.runs
         WHERE source = {} AND {} AND {PUBLISHED} AND ({fill} ->> 'rows')::bigint > 1 ORDER BY id DESC LIMIT 1",
        literal(source),
        before.map_or("true".to_owned(), |run| format!("id < {}", literal(run))),
    );
    Ok(db.records(&sql).await?.pop())
}

/// What the published runs before this one knew of a table's fields.
pub(crate) async fn fields_before(db: &mut Db, source: &str, table: &str, run: RunId) -> Result<Fields> {
    let (source, table, run) = (literal(source), literal(table), literal(run));
    let sql = format!(
        "SELECT coalesce(tables -> {table} ->> 'fields', '{{}}') FROM creel.runs
         WHERE source = {source} AND id < {run} AND {PUBLISHED} AND tables ? {table} ORDER BY id DESC LIMIT 1"
    );
    Ok(db.texts(sql).await?.pop().map(|json| serde_json::from_str(&json)).transpose()?.unwrap_or_default())
}

/// The latest that any earlier run ended, and that any import did.
#[derive(Default, Deserialize)]
pub(crate) struct Ends {
    of_any: Option<Timestamp>,
    of_imports: Option<Timestamp>,
}

impl Ends {
    pub fn add(&mut self, end: &RunEnd) {
        self.of_any = self.of_any.max(Some(end.finished_at));
        self.of_imports = self.of_imports.max(Some(end.finished_at).filter(|_| end.command == Command::Import));
    }

    /// If not, `Ledger::overtaken_pages` would read through the source's runs only to find none.
    pub fn may_overtake(&self, run: RunId, is_a_step: bool) -> bool {
        (if is_a_step { self.of_imports } else { self.of_any }) > Some(run.start())
    }
}

pub(crate) async fn ends_before(db: &mut Db, source: &str, run: RunId) -> Result<Ends> {
    let sql = format!(
        "SELECT max(finished_at) AS of_any, max(finished_at) FILTER (WHERE command = 'import') AS of_imports
         FROM creel.runs WHERE source = {} AND id < {} AND {PUBLISHED}",
        literal(source),
        literal(run),
    );
    Ok(db.records(&sql).await?.pop().unwrap_or_default())
}

/// One table of a run, as it was last judged.
#[derive(Deserialize)]
pub(crate) struct Judged {
    pub name: String,
    pub good_rows: u64,
    pub tripped: Vec<Gate>,
}

pub(crate) async fn judged_tables(db: &mut Db, source: &str, run: RunId) -> Result<Vec<Judged>> {
    let sql = format!(
        "SELECT key AS name, value -> 'fill' -> 'rows' AS good_rows, value -> 'tripped' AS tripped
         FROM creel.runs, jsonb_each(tables) WHERE source = {} AND id = {}",
        literal(source),
        literal(run),
    );
    db.records(&sql).await
}

/// A run that has been judged.
#[derive(Debug, Deserialize)]
pub struct Settled {
    pub status: Status,
    pub error: Option<String>,
    pub pages: u64,
    pub unread_pages: u64,
}

pub(crate) async fn settled(db: &mut Db, source: &str, run: RunId) -> Result<Option<Settled>> {
    let sql = format!(
        "SELECT status, error, pages_blocked + pages_failed AS unread_pages,
             pages_ok + pages_gone + pages_disallowed + pages_blocked + pages_failed AS pages
         FROM creel.runs WHERE source = {} AND id = {} AND judged_with IS NOT NULL",
        literal(source),
        literal(run),
    );
    Ok(db.records(&sql).await?.pop())
}

/// Whether a cluster fetched this step at the same time as an earlier one that has not succeeded. It is then not to be
/// resumed: that one would be fetched after it, and its older rows would win.
pub(crate) async fn is_beside_a_gap(db: &mut Db, source: &str, run: RunId) -> Result<bool> {
    let sql = format!(
        "SELECT id FROM creel.runs own WHERE source = {} AND id = {} AND EXISTS (
             SELECT FROM creel.runs WHERE source = own.source AND id < own.id AND pass IS NOT NULL
                 AND (status = 'running' OR status NOT IN ('succeeded', 'fetched') AND finished_at > own.started_at)
         )",
        literal(source),
        literal(run),
    );
    Ok(!db.texts(sql).await?.is_empty())
}
