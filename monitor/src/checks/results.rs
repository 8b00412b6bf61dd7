//! `creel.check_results`. A replay is kept apart, so that it never passes for the state of things.

use creel_loader::db::{Db, Result, statement};
use creel_loader::sql::literal;
use creel_shared::project::Source;
use serde::Serialize;

use super::Outcome;

#[derive(Serialize)]
pub struct Recorded<'a> {
    #[serde(flatten)]
    pub outcome: &'a Outcome,
    pub is_replay: bool,
}

/// A replay replaces an earlier one of the same moment.
pub async fn record(db: &mut Db, rows: &[Recorded<'_>]) -> Result<()> {
    let sql = "WITH fresh AS (SELECT * FROM jsonb_populate_recordset(NULL::creel.check_results, $1)), replaced AS (
            DELETE FROM creel.check_results r USING fresh f WHERE r.is_replay AND f.is_replay
                AND (r.source, r.name, r.checked_at) = (f.source, f.name, f.checked_at)
        ) INSERT INTO creel.check_results SELECT * FROM fresh";
    statement(sql.to_owned()).bind(serde_json::to_value(rows)?).execute(&mut db.0).await?;
    Ok(())
}

/// The last live result of each check that the source has today, in the checks' order.
pub async fn latest(db: &mut Db, source: &Source) -> Result<Vec<Outcome>> {
    if source.checks.is_empty() {
        return Ok(Vec::new());
    }
    let names = Vec::from_iter(source.checks.iter().map(|check| literal(&check.name))).join(", ");
    let sql = format!(
        "SELECT r.* FROM unnest(ARRAY[{names}]) WITH ORDINALITY c (name, place), LATERAL (
             SELECT * FROM creel.check_results WHERE source = {} AND is_replay = false AND name = c.name
             ORDER BY checked_at DESC LIMIT 1
         ) r ORDER BY c.place",
        literal(&source.name)
    );
    db.records(&sql).await
}
