//! The first row of each key. A new row need only beat the present one, so the input is read only for a key whose
//! first row has gone.

use creel_loader::db::{Db, Result};

use super::state::group_by;
use super::{Change, Upkeep, state_table};
use crate::plan::{Latest, NodeId};
use crate::scratch::Scratch;
use crate::sql::{listed, spelling, union};

impl Upkeep<'_> {
    pub(super) async fn build_latest(&self, db: &mut Db, id: NodeId, latest: &Latest) -> Result<()> {
        self.create_state(db, id, latest.input, &latest.keys, &self.first_rows(latest, &self.rows(latest.input), None))
            .await
    }

    pub(super) async fn advance_latest(
        &mut self,
        db: &mut Db,
        scratch: &mut Scratch,
        id: NodeId,
        latest: &Latest,
    ) -> Result<Option<Change>> {
        let Some(change) = self.settled(db, scratch, latest.input).await? else { return Ok(None) };
        let (state, keys, columns) = (state_table(self.name, id), &latest.keys, self.columns(latest.input));
        let present = spelling(columns.iter().map(|column| format!("s.{column}")));
        let dirty = format!("coalesce({present} = ANY (d._gone), false) AS _dirty");
        let gone = format!("array_agg({}) FILTER (WHERE _w < 0) AS _gone", spelling(columns));
        let touched = format!(
            "SELECT {} FROM (SELECT {} FROM {change} {}) d LEFT JOIN {state} s ON {}",
            listed(keys.iter().map(|key| format!("d.{key}")), ["s.ctid AS _row", &dirty]),
            listed(keys, [&*gone]),
            group_by(keys),
            self.same_keys(latest.input, keys, "s", "d"),
        );
        let Some(touched) = scratch.table(db, &touched).await? else { return Ok(None) };
        let [old, new] = ["false AS _is_new", "true"].map(|is_new| listed(columns, [is_new]));
        let mut candidates = vec![
            format!("SELECT {old} FROM {state} WHERE ctid = ANY (ARRAY(SELECT _row FROM {touched} WHERE NOT _dirty))"),
            format!("SELECT {new} FROM {change} WHERE _w > 0"),
        ];
        let reread = self.dirty_rows(db, scratch, latest.input, keys, &touched).await?;
        candidates.extend(reread.map(|rows| format!("SELECT {new} FROM ({rows}) r")));
        // In a tie the present row stays, so that nothing is written.
        self.replace(db, scratch, id, &touched, &self.first_rows(latest, &union(candidates), Some("_is_new"))).await
    }

    fn first_rows(&self, latest: &Latest, rows: &str, tie_break: Option<&str>) -> String {
        let number = latest.number.map(|number| format!("1::bigint AS {number}"));
        let columns = listed(self.columns(latest.input), number.as_deref());
        let order = latest.order.iter().map(|(column, direction)| format!("{column}{direction}"));
        let order = listed(latest.keys.iter().map(ToString::to_string).chain(order), tie_break);
        let order = if order.is_empty() { order } else { format!("ORDER BY {order}") };
        match latest.keys.is_empty() {
            true => format!("SELECT {columns} FROM ({rows}) r {order} LIMIT 1"),
            false => format!("SELECT DISTINCT ON ({}) {columns} FROM ({rows}) r {order}", listed(&latest.keys, [])),
        }
    }
}
