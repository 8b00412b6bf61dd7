//! Clearing away what no definition needs: used changes, and the captures, state and indexes of deleted definitions.
//! What a busy table holds up is left for the next time.

use creel_loader::catalog::LOOKUP_PREFIX;
use creel_loader::db::{Db, Result};
use creel_loader::sql::{array, literal};

use crate::capture::{self, log_table};
use crate::error::cause;
use crate::locks::briefly;
use crate::output::identity;
use crate::upkeep::drop_states;

/// Each refresh scans its logs, so one that held this many rows is not left for autovacuum to shrink.
const VACUUM_ROWS: u64 = 10_000;
/// A log is not kept past this many rows, or as many as its table has, for a reader that has stopped.
const BACKLOG_ROWS: u64 = 1_000_000;

/// Stops keeping the tables that are not `defined`, of `project` or else of any, and gives their names.
pub(crate) async fn retire(db: &mut Db, defined: &[&str], project: Option<&str>) -> Result<Vec<String>> {
    let gone = format!(
        "SELECT name FROM creel._derived WHERE retired IS NULL AND name <> ALL ({}) AND {} ORDER BY name",
        array(defined),
        project.map_or("true".to_owned(), |project| format!("project = {}", literal(project))),
    );
    let names = db.texts(gone).await?;
    for name in &names {
        drop_states(db, name).await?;
        db.run(format!(
            "UPDATE creel._derived d SET retired = now(), relation = CASE WHEN {} THEN {} ELSE relation END,
                 position = NULL, captures = '{{}}', lookups = '{{}}', outdated = 'its definition was deleted for a time'
             WHERE name = {}",
            identity::is_own(),
            identity::live(),
            literal(name),
        ))
        .await?;
    }
    Ok(names)
}

pub(crate) async fn sweep(db: &mut Db) -> Result<()> {
    let is_needed = "stamp IS NOT NULL AND EXISTS (SELECT FROM creel._derived WHERE c.id = ANY (captures))";
    let mut litter = Vec::new();
    for id in captures(db, &format!("NOT ({is_needed})")).await? {
        litter.push(capture::removal(id));
    }
    litter.extend(identity::releases(db).await?);
    let lookups = format!(
        "SELECT 'DROP INDEX ' || oid::regclass FROM pg_class WHERE starts_with(relname, '{LOOKUP_PREFIX}') AND relkind = 'i'
             AND relname NOT IN (SELECT unnest(lookups) FROM creel._derived)"
    );
    litter.extend(db.texts(lookups).await?);
    for statement in litter {
        if let Err(error) = briefly(db, async |db| db.run(statement).await).await {
            tracing::info!("what a deleted definition used is left for now: {}", cause(&error));
        }
    }
    db.run(
        "DELETE FROM creel._marks
         WHERE capture IS NULL AND edited NOT IN (SELECT name FROM creel._derived WHERE retired IS NULL)",
    )
    .await?;
    for id in captures(db, is_needed).await? {
        clear(db, id).await?;
    }
    Ok(())
}

async fn captures(db: &mut Db, condition: &str) -> Result<Vec<i64>> {
    let ids = db.texts(format!("SELECT id::text FROM creel._captures c WHERE {condition}")).await?;
    Ok(ids.iter().filter_map(|id| id.parse().ok()).collect())
}

async fn clear(db: &mut Db, id: i64) -> Result<()> {
    let (log, reads) = (log_table(id), format!("{id} = ANY (d.captures)"));
    let unseen = "NOT pg_visible_in_snapshot(_xid, d.position)";
    let is_used = format!("NOT EXISTS (SELECT FROM creel._derived d WHERE {reads} AND {unseen})");
    if !db.exists(&format!("SELECT WHERE to_regclass('{log}') IS NOT NULL")).await? {
        return Ok(());
    }
    // A row takes at least 32 bytes, so a small log is not counted.
    db.run(format!(
        "UPDATE creel._derived d SET position = NULL, outdated = 'it fell too far behind its tables'
         WHERE {reads} AND position IS NOT NULL AND pg_relation_size('{log}') > 32 * {BACKLOG_ROWS}
             AND (SELECT count(*) FROM {log} WHERE {unseen}) > greatest({BACKLOG_ROWS},
                 (SELECT reltuples FROM pg_class p JOIN creel._captures c ON c.relation = p.oid WHERE c.id = {id}));
         DELETE FROM creel._marks WHERE capture = {id} AND {is_used}"
    ))
    .await?;
    if db.run(format!("DELETE FROM {log} WHERE {is_used}")).await? >= VACUUM_ROWS {
        db.run(format!("VACUUM (SKIP_LOCKED) {log}")).await?;
    }
    Ok(())
}
