//! Pieces of SQL that work on rows and tables of any shape.

use std::fmt::Display;

use creel_loader::db::{Db, Result};
use creel_shared::archive::ContentHash;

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
