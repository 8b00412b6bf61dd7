//! The change of a join: the left's change with the right as it is, and the left as it was with the right's change.
//!
//! That pairs some rows which never stood together. They cancel, so the change is settled before anything above
//! computes with them.

use creel_loader::db::{Db, Result};

use super::{Change, Upkeep};
use crate::plan::{Join, NodeId};
use crate::scratch::Scratch;
use crate::sql::{all_of, listed, union};

impl Upkeep<'_> {
    pub(super) async fn advance_join(
        &mut self,
        db: &mut Db,
        scratch: &mut Scratch,
        id: NodeId,
        join: &Join,
    ) -> Result<Option<Change>> {
        let (left, right) = (self.settled(db, scratch, join.left).await?, self.settled(db, scratch, join.right).await?);
        let (on, rights) = (all_of(&join.on), self.parts(join.right));
        let select = |weight: &str| format!("SELECT {}", listed(self.columns(id), [&*format!("{weight} AS _w")]));
        let nulls = format!("LEFT JOIN ({}) r ON false", self.rows(join.right));
        let mut terms = Vec::new();
        if let Some(left) = &left {
            terms.extend(rights.iter().map(|part| format!("{} FROM {left} l JOIN ({part}) r ON {on}", select("l._w"))));
            if join.keeps_left {
                let alone = all_of(rights.iter().map(|part| format!("NOT EXISTS (SELECT FROM ({part}) r WHERE {on})")));
                terms.push(format!("{} FROM (SELECT * FROM {left} l WHERE {alone}) l {nulls}", select("l._w")));
            }
        }
        if let Some(right) = &right {
            let mut before =
                Vec::from_iter(self.parts(join.left).iter().map(|part| format!("SELECT *, 1 AS _w FROM ({part}) l")));
            let undone = listed(self.columns(join.left), ["-_w AS _w"]);
            before.extend(left.map(|left| format!("SELECT {undone} FROM {left}")));
            if join.keeps_left {
                let met = before
                    .iter()
                    .map(|part| format!("SELECT * FROM ({part}) l WHERE EXISTS (SELECT FROM {right} r WHERE {on})"));
                let met = format!("SELECT *, row_number() OVER () AS _id FROM ({}) l", union(met));
                let met = scratch.table(db, &met).await?;
                before = Vec::from_iter(met.iter().map(|met| format!("TABLE {met}")));
                // A row gains its NULLs if it has no partner now, and loses them if all that it has are new.
                terms.extend(met.map(|met| {
                    let partners = rights.iter().map(|part| format!("SELECT _id FROM {met} l JOIN ({part}) r ON {on}"));
                    format!(
                        "{} FROM {met} l
                         JOIN (SELECT _id, sum(r._w) AS _gained FROM {met} l JOIN {right} r ON {on} GROUP BY _id) g USING (_id)
                         LEFT JOIN (SELECT _id, count(*) AS _now FROM ({}) p GROUP BY _id) n USING (_id) {nulls}
                         WHERE _gained <> 0 AND (_now IS NULL OR _now = _gained)",
                        select("l._w * CASE WHEN _now IS NULL THEN 1 ELSE -1 END"),
                        union(partners),
                    )
                }));
            }
            let paired = select("l._w * r._w");
            terms.extend(before.iter().map(|part| format!("{paired} FROM ({part}) l JOIN {right} r ON {on}")));
        }
        if terms.is_empty() {
            return Ok(None);
        }
        Ok(scratch.settle(db, self.columns(id), &union(terms)).await?.map(Change::Settled))
    }
}
