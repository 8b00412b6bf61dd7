//! The table in which a group or a latest-row node keeps one row for each key.
//!
//! An update first writes the *touched* keys to a scratch table, with `_row`, the place of each one's present row, and
//! `_dirty` where the change alone cannot give the new one. Only those are read from the input again.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;

use super::{Change, Upkeep};
use crate::plan::{Col, NodeId};
use crate::scratch::Scratch;
use crate::sql::{all_of, allow_deletes, hash, listed, short_hash, union};

/// Each way for keys to be NULL takes a query of its own. Past this many, one scan is cheaper.
const MAX_PATTERNS: usize = 8;

fn prefix(name: &str) -> String {
    format!("_state_{}_", short_hash(name))
}

pub(crate) fn state_table(name: &str, id: NodeId) -> String {
    format!("creel.{}{}", prefix(name), id.0)
}

pub(crate) async fn drop_states(db: &mut Db, name: &str) -> Result<()> {
    let made = format!(
        "SELECT 'DROP TABLE creel.' || relname FROM pg_class
         WHERE relnamespace = 'creel'::regnamespace AND relkind = 'r' AND starts_with(relname, {})",
        literal(prefix(name))
    );
    for drop in db.texts(made).await? {
        db.run(drop).await?;
    }
    Ok(())
}

/// With no keys, all rows are one group.
pub(super) fn group_by(keys: &[Col]) -> String {
    format!("GROUP BY ({})", listed(keys, []))
}

impl Upkeep<'_> {
    /// `keys` are columns of `input`.
    fn hash_of(&self, input: NodeId, keys: &[Col], alias: &str) -> String {
        hash(keys.iter().map(|&key| {
            let value = format!("{alias}{key}");
            self.type_of(input, key).and_then(|column| column.as_bytes(&value)).unwrap_or(value)
        }))
    }

    /// Joins the rows `a` and `b` that are of one group, by the state's index.
    pub(super) fn same_keys(&self, input: NodeId, keys: &[Col], a: &str, b: &str) -> String {
        let by_hash = [a, b].map(|alias| self.hash_of(input, keys, &format!("{alias}."))).join(" = ");
        let by_value = keys.iter().map(|key| format!("{a}.{key} IS NOT DISTINCT FROM {b}.{key}"));
        all_of((!keys.is_empty()).then_some(by_hash).into_iter().chain(by_value))
    }

    pub(super) async fn create_state(
        &self,
        db: &mut Db,
        id: NodeId,
        input: NodeId,
        keys: &[Col],
        rows: &str,
    ) -> Result<()> {
        let state = state_table(self.name, id);
        db.run(format!("CREATE TABLE {state} AS {rows}")).await?;
        allow_deletes(db, &state).await?;
        if !keys.is_empty() {
            db.run(format!("CREATE INDEX ON {state} (({}))", self.hash_of(input, keys, ""))).await?;
        }
        db.run(format!("ANALYZE {state}")).await.map(drop)
    }

    /// The input's rows for the dirty keys, if there are any such keys.
    pub(super) async fn dirty_rows(
        &self,
        db: &mut Db,
        scratch: &mut Scratch,
        input: NodeId,
        keys: &[Col],
        touched: &str,
    ) -> Result<Option<String>> {
        let pattern = listed(keys.iter().map(|key| format!("num_nulls({key})")), ["''"]);
        let patterns = db.texts(format!("SELECT DISTINCT concat({pattern}) FROM {touched} WHERE _dirty")).await?;
        if patterns.is_empty() {
            return Ok(None);
        }
        let dirty = format!("SELECT {} FROM {touched} WHERE _dirty", listed(keys, ["_dirty"]));
        let Some(dirty) = scratch.table(db, &dirty).await? else { return Ok(None) };
        // An index serves `=` and a test for NULL, but not the two in one. `IS NULL` would also take a row of NULLs.
        let condition = |pattern: &String| {
            all_of(keys.iter().zip(pattern.chars()).map(|(key, nulls)| match nulls {
                '0' => format!("t.{key} = i.{key}"),
                _ => format!("t.{key} IS NOT DISTINCT FROM NULL AND i.{key} IS NOT DISTINCT FROM NULL"),
            }))
        };
        let conditions = match patterns.len() {
            ..=MAX_PATTERNS => patterns.iter().map(condition).collect(),
            _ => vec![self.same_keys(input, keys, "t", "i")],
        };
        let (parts, dirty) = (self.parts(input), &dirty);
        Ok(Some(union(parts.iter().flat_map(|part| {
            let rows = move |on| format!("SELECT * FROM ({part}) i WHERE EXISTS (SELECT FROM {dirty} t WHERE {on})");
            conditions.iter().map(rows)
        }))))
    }

    /// Puts `rows` in the place of the touched ones.
    pub(super) async fn replace(
        &self,
        db: &mut Db,
        scratch: &mut Scratch,
        id: NodeId,
        touched: &str,
        rows: &str,
    ) -> Result<Option<Change>> {
        let state = state_table(self.name, id);
        let [gone, come] = ["-1 AS _w", "1"].map(|weight| listed(self.columns(id), [weight]));
        let replace = format!(
            "WITH gone AS (DELETE FROM {state} WHERE ctid = ANY (ARRAY(SELECT _row FROM {touched})) RETURNING {gone}),
                  come AS (INSERT INTO {state} {rows} RETURNING {come})
             TABLE gone UNION ALL TABLE come"
        );
        Ok(scratch.table(db, &replace).await?.map(|table| Change::Loose(format!("TABLE {table}"))))
    }
}
