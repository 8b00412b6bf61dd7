//! Tables that last for one transaction, and the pieces of SQL that work on rows of any type.

use std::fmt::Display;

use creel_loader::db::{Db, Result};
use creel_shared::archive::ContentHash;

use crate::plan::Col;

#[derive(Default)]
pub(crate) struct Scratch {
    made: usize,
}

impl Scratch {
    /// Stores a query's rows, if it has any, with the statistics that the next statement is planned by.
    pub async fn table(&mut self, db: &mut Db, query: &str) -> Result<Option<String>> {
        self.made += 1;
        let table = format!("pg_temp._creel_scratch_{}", self.made);
        if db.run(format!("CREATE TEMP TABLE {table} ON COMMIT DROP AS {query}")).await? == 0 {
            return Ok(None);
        }
        db.run(format!("ANALYZE {table}")).await?;
        Ok(Some(table))
    }

    /// Stores a change with each row once, and none whose weights cancel.
    pub async fn settle(&mut self, db: &mut Db, columns: &[Col], change: &str) -> Result<Option<String>> {
        let summed = listed(columns, ["sum(_w) OVER same AS _sum", "row_number() OVER same AS _place"]);
        let settled = format!(
            "SELECT {} FROM (SELECT {summed} FROM ({change}) r WINDOW same AS (PARTITION BY {})) r
             WHERE _place = 1 AND _sum <> 0",
            listed(columns, ["_sum::bigint AS _w"]),
            spelling(columns),
        );
        self.table(db, &settled).await
    }
}

/// Under a publication of all tables, Postgres refuses to delete from one that has no key, unless it is told this.
pub(crate) async fn allow_deletes(db: &mut Db, table: &str) -> Result<()> {
    db.run(format!("ALTER TABLE {table} REPLICA IDENTITY FULL")).await.map(drop)
}

/// Either part may be empty.
pub(crate) fn listed<'a>(items: impl IntoIterator<Item: Display>, more: impl IntoIterator<Item = &'a str>) -> String {
    let items = items.into_iter().map(|item| item.to_string());
    Vec::from_iter(items.chain(more.into_iter().map(str::to_owned))).join(", ")
}

pub(crate) fn all_of(conditions: impl IntoIterator<Item: Display>) -> String {
    let conditions = Vec::from_iter(conditions.into_iter().map(|condition| condition.to_string()));
    if conditions.is_empty() { "true".to_owned() } else { conditions.join(" AND ") }
}

pub(crate) fn union(queries: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(queries.into_iter().map(|query| format!("({query})"))).join(" UNION ALL ")
}

/// Values as one text. Every type has one, NULL is equal to NULL in it, and `1.5` is not `1.50`.
pub(crate) fn spelling(values: impl IntoIterator<Item: Display>) -> String {
    format!("(ROW({})::text COLLATE \"C\")", listed(values, []))
}

/// A number that equal values share, NULLs too, and that an index can hold whatever their length.
pub(crate) fn hash(values: impl IntoIterator<Item: Display>) -> String {
    format!("hash_record_extended(ROW({}), 0)", listed(values, []))
}

/// Stands for a name within a longer one, which must fit in 63 bytes.
pub(crate) fn short_hash(name: &str) -> String {
    ContentHash::of(name.as_bytes()).to_string().chars().take(16).collect()
}
