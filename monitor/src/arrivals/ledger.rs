//! Arrivals as the ledger has them. A run's responses are read only where its own counts cannot answer.

use std::collections::BTreeMap;

use creel_loader::PUBLISHED;
use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::Source;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;

use super::{Calendar, start_of, time};

const OF_RUN: &str = "(f.source, f.run_id) = (r.source, r.id)";

#[derive(Deserialize)]
struct Moment {
    time: Option<Timestamp>,
}

async fn moment(db: &mut Db, sql: &str) -> Result<Option<Timestamp>> {
    Ok(db.records::<Moment>(sql).await?.pop().and_then(|moment| moment.time))
}

/// The rows that arrived for a table, of its entry in `runs.tables`.
fn arrived(entry: &str) -> String {
    format!("(({entry} -> 'fill' ->> 'rows')::bigint - coalesce(({entry} ->> 'skipped')::bigint, 0))")
}

/// The latest fetch that gave a published row.
pub async fn last(db: &mut Db, source: &Source, before: Timestamp) -> Result<Option<Timestamp>> {
    let runs = format!("{PUBLISHED} AND EXISTS (SELECT FROM jsonb_each(r.tables) t WHERE {} > 0)", arrived("t.value"));
    let fetches = "coalesce(f.table_rows <> '{}', f.verdict = 'ok' AND f.status IS NOT NULL)";
    latest(db, source, before, &runs, fetches).await
}

pub(crate) async fn last_success(db: &mut Db, source: &Source, before: Timestamp) -> Result<Option<Timestamp>> {
    latest(db, source, before, "r.status = 'succeeded'", "true").await
}

/// Of a published run, with rows or without.
pub(crate) async fn last_response(db: &mut Db, source: &Source, before: Timestamp) -> Result<Option<Timestamp>> {
    latest(db, source, before, PUBLISHED, "true").await
}

/// The latest of such fetches `f` of such runs `r`. Runs may overlap, so it is looked for in the last to have ended
/// and in all that outlasted the start of that one. A run with no such fetch, as for want of a new file, counts as it ends.
async fn latest(
    db: &mut Db,
    source: &Source,
    before: Timestamp,
    runs: &str,
    fetches: &str,
) -> Result<Option<Timestamp>> {
    let (runs, before) = (format!("creel.runs r WHERE r.source = {} AND {runs}", literal(&source.name)), time(before));
    let sql = format!(
        "SELECT max(coalesce(
             (SELECT max(f.fetched_at) FROM creel.fetches f WHERE {OF_RUN} AND f.fetched_at < {before} AND {fetches}),
             CASE WHEN r.finished_at < {before} THEN r.finished_at END
         )) AS time FROM {runs} AND r.started_at < {before} AND r.finished_at >= coalesce(
             (SELECT r.started_at FROM {runs} AND r.finished_at < {before} ORDER BY r.finished_at DESC LIMIT 1), '-infinity')"
    );
    moment(db, &sql).await
}

/// The start of a run that had begun by then, and is not over yet.
pub(crate) async fn running_since(db: &mut Db, source: &Source, at: Timestamp) -> Result<Option<Timestamp>> {
    let sql = format!(
        "SELECT max(started_at) AS time FROM creel.runs
         WHERE source = {} AND finished_at IS NULL AND status = 'running' AND started_at < {}",
        literal(&source.name),
        time(at)
    );
    moment(db, &sql).await
}

/// The start of the source's first run, if no run has ended.
pub(crate) async fn first_run_since(db: &mut Db, source: &Source, at: Timestamp) -> Result<Option<Timestamp>> {
    let runs = format!("creel.runs WHERE source = {} AND started_at < {}", literal(&source.name), time(at));
    moment(db, &format!("SELECT min(started_at) AS time FROM {runs} HAVING bool_and(status = 'running')")).await
}

/// A table's arrivals on each day that has some.
pub(crate) async fn fetched_daily(
    db: &mut Db,
    source: &Source,
    table: &str,
    from: Date,
    before: Timestamp,
) -> Result<BTreeMap<Date, u64>> {
    let (calendar, table, before) = (Calendar::new(source, from, before), literal(table), time(before));
    let [first_day, last_day, fetch_day] =
        ["r.started_at", "r.finished_at", "f.fetched_at"].map(|time| calendar.of_time(time));
    // A run that an earlier creel loaded has no counts for its responses, and counts on the day that it ended.
    let sql = format!(
        "WITH runs AS MATERIALIZED (
             SELECT r.source, r.id, {rows} AS rows, {last_day} AS day, r.finished_at < {before} AS has_ended,
                 CASE WHEN {first_day} = {last_day} AND r.finished_at < {before} THEN false
                     ELSE EXISTS (SELECT FROM creel.fetches f WHERE {OF_RUN} AND f.table_rows IS NOT NULL OFFSET 0) END AS is_split
             FROM creel.runs r
             WHERE r.source = {source} AND {PUBLISHED} AND r.finished_at >= {from} AND r.started_at < {before}
         )
         SELECT day, sum(rows)::bigint AS count FROM (
             SELECT day, rows FROM runs WHERE has_ended AND NOT is_split
             UNION ALL
             SELECT {fetch_day}, (f.table_rows ->> {table})::bigint
             FROM runs r, LATERAL (SELECT * FROM creel.fetches f WHERE {OF_RUN} OFFSET 0) f
             WHERE r.is_split AND f.fetched_at < {before}
         ) counted WHERE day >= 0 AND rows > 0 GROUP BY day",
        rows = arrived(&format!("r.tables -> {table}")),
        from = time(start_of(source, from)),
        source = literal(&source.name),
    );
    calendar.counts(db, &sql).await
}
