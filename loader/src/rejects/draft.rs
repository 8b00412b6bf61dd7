//! The reject queue of a draft: how it starts, how it differs from the live one, and how it takes that one's place.

use creel_shared::run_id::RunId;

use super::columns;
use crate::db::{Db, Result};
use crate::ledger::Ledger;
use crate::sql::literal;

/// Starts a draft with the queue as it was before the run `first`.
pub(crate) fn rewind(source: &str, first: RunId) -> String {
    let (draft, first) = (Ledger::DRAFT.rejects, literal(first));
    format!(
        "INSERT INTO {draft} SELECT * FROM creel.rejects WHERE source = {} AND run_id < {first};
         UPDATE {draft} SET status = 'pending', closed_at = NULL, closed_run_id = NULL WHERE closed_run_id >= {first};",
        literal(source),
    )
}

/// The live pending rejects `r` that the draft no longer has.
fn is_no_longer_met(source: &str) -> String {
    format!(
        "r.source = {} AND r.status = 'pending' AND NOT EXISTS (SELECT FROM {} d WHERE d.id = r.id)",
        literal(source),
        Ledger::DRAFT.rejects,
    )
}

/// The draft's pending rejects `d` that the live queue does not have open.
fn is_newly_met() -> &'static str {
    "d.status = 'pending' AND NOT EXISTS (SELECT FROM creel.rejects l WHERE l.id = d.id AND l.status <> 'fixed')"
}

/// Whether the row of the live reject `r` is still rejected in the draft, only for another reason.
fn is_superseded() -> String {
    format!(
        "EXISTS (SELECT FROM {} d WHERE (d.source, d.table_name, d.row_id) = (r.source, r.table_name, r.row_id) AND {})",
        Ledger::DRAFT.rejects,
        is_newly_met(),
    )
}

/// The rejects that a draft would add to the queue.
pub(crate) fn newly_rejected() -> String {
    format!("SELECT d.* FROM {} d WHERE {}", Ledger::DRAFT.rejects, is_newly_met())
}

/// The pending rejects whose rows a draft reads.
pub(crate) fn newly_let_through(source: &str) -> String {
    format!(
        "SELECT r.* FROM creel.rejects r WHERE {} AND NOT {}
         UNION ALL
         SELECT r.* FROM creel.rejects r JOIN {} d USING (id) WHERE r.status = 'pending' AND d.status = 'fixed'",
        is_no_longer_met(source),
        is_superseded(),
        Ledger::DRAFT.rejects,
    )
}

/// Makes the draft's queue the live one. A reject that today's parser no longer meets stays, as fixed.
pub(crate) async fn commit(db: &mut Db, source: &str) -> Result<()> {
    let (columns, is_no_longer_met) = (columns(), is_no_longer_met(source));
    let sql = format!(
        "DELETE FROM creel.rejects r WHERE {is_no_longer_met} AND {is_superseded};
         UPDATE creel.rejects r SET status = 'fixed', closed_at = now() WHERE {is_no_longer_met};
         INSERT INTO creel.rejects AS r (id, {columns}) SELECT id, {columns} FROM {draft}
         ON CONFLICT (id) DO UPDATE SET {assign} WHERE {differ}",
        is_superseded = is_superseded(),
        draft = Ledger::DRAFT.rejects,
        assign = columns.assign_from("excluded"),
        differ = columns.differ("r", "excluded"),
    );
    db.with_hash_joins(async |db| db.run(sql).await).await.map(drop)
}
