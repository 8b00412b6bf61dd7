//! Giving a table the columns of its changed query, in place.
//!
//! Postgres adds columns only at the end, so those that must move are made again, and the views, indexes,
//! constraints, grants and comments on them are carried over.

use creel_loader::db::{Db, Result};
use creel_loader::sql::{Ident, array, literal};
use creel_loader::{LoadError, catalog};

use super::{Output, SCHEMA, index, table};
use crate::catalog::Column;
use crate::error::cause;

/// A statement that waits for a lock makes every new reader wait behind it.
const LOCK_TIMEOUT: &str = "SET LOCAL lock_timeout = '60s'";

impl Output<'_> {
    /// Gives the number of rows that had to be deleted.
    pub async fn reshape(&self, db: &mut Db, live: &[Column]) -> Result<u64> {
        let table = table(self.name);
        let mut rest = live.iter();
        let in_order = self.columns.iter().take_while(|&wanted| rest.any(|column| column == wanted)).count();
        let (kept, added) = self.columns.split_at(in_order);
        let replaced: Vec<&Column> = live.iter().filter(|column| !kept.contains(column)).collect();
        db.run(format!("{LOCK_TIMEOUT}; LOCK TABLE {table}; RESET lock_timeout")).await?;
        let views = self.views_to_move(db, &replaced).await?;
        let attachments = self.attachments(db, &replaced).await?;

        let deleted = if added.is_empty() { 0 } else { db.run(format!("DELETE FROM {table}")).await? };
        let mut statements = vec![format!("DROP INDEX IF EXISTS {SCHEMA}.{}", index(self.name))];
        let mut alter = |change: String| statements.push(format!("ALTER TABLE {table} {change}"));
        let old = |place: usize| format!("_creel_old_{place}");
        for (place, column) in replaced.iter().enumerate() {
            alter(format!("RENAME COLUMN {} TO {}", Ident(&column.name), old(place)));
        }
        added.iter().for_each(|column| alter(format!("ADD COLUMN {}", column.definition())));
        statements.extend(views);
        statements.extend((0..replaced.len()).map(|place| format!("ALTER TABLE {table} DROP COLUMN {}", old(place))));
        for statement in &statements {
            self.ddl(db, statement).await?;
        }
        for statement in &attachments {
            db.run("SAVEPOINT attachment").await?;
            if let Err(error) = self.ddl(db, statement).await {
                db.run("ROLLBACK TO attachment").await?;
                tracing::warn!("{SCHEMA}.{}: `{statement}` no longer holds: {}", self.name, cause(&error));
            }
        }
        Ok(deleted)
    }

    /// The statements that point views at the new columns. Fails if one cannot follow.
    async fn views_to_move(&self, db: &mut Db, replaced: &[&Column]) -> Result<Vec<String>> {
        let (table, mut statements) = (table(self.name), Vec::new());
        for view in catalog::dependents(db, &table, &table).await? {
            let read: Vec<_> = replaced.iter().filter(|column| view.columns.contains(&column.name)).collect();
            if let Some(lost) = read.iter().find(|column| !(view.is_plain_view && self.columns.contains(column))) {
                let why = format!("view {} reads column {}; change or drop the view first", view.name, lost.name);
                return Err(LoadError::Database { cause: why });
            }
            statements.extend((!read.is_empty()).then_some(view.definition));
        }
        Ok(statements)
    }

    /// The statements that make again what would be dropped with these columns.
    async fn attachments(&self, db: &mut Db, replaced: &[&Column]) -> Result<Vec<String>> {
        let (table, names) = (table(self.name), array(replaced.iter().map(|column| &column.name)));
        let name = literal(&table);
        let mut statements = db
            .texts(format!(
                "WITH replaced AS (
                     SELECT * FROM pg_attribute WHERE attrelid = {name}::regclass AND attname = ANY ({names})
                 ), attached AS (
                     SELECT classid, objid FROM pg_depend JOIN replaced ON (refobjid, refobjsubid) = (attrelid, attnum)
                     WHERE refclassid = 'pg_class'::regclass
                 )
                 SELECT pg_get_indexdef(oid) FROM pg_class
                 WHERE (tableoid, oid) IN (TABLE attached) AND relkind = 'i' AND NOT starts_with(relname, '_creel_')
                 UNION ALL
                 SELECT format('ALTER TABLE %s ADD CONSTRAINT %I %s', {name}, conname, pg_get_constraintdef(oid))
                 FROM pg_constraint WHERE (tableoid, oid) IN (TABLE attached) AND conrelid = {name}::regclass
                 UNION ALL
                 SELECT format('ALTER TABLE %s ALTER COLUMN %I SET NOT NULL', {name}, attname) FROM replaced WHERE attnotnull
                 UNION ALL
                 SELECT pg_get_statisticsobjdef(oid) FROM pg_statistic_ext WHERE (tableoid, oid) IN (TABLE attached)
                 UNION ALL
                 SELECT format('COMMENT ON COLUMN %s.%I IS %L', {name}, attname, comment)
                 FROM replaced, col_description(attrelid, attnum) comment WHERE comment IS NOT NULL"
            ))
            .await?;
        let moved = replaced.iter().map(|old| &*old.name).filter(|old| self.columns.iter().any(|new| new.name == *old));
        let grants = catalog::privileges(db, &table, &Vec::from_iter(moved)).await?;
        statements.extend(grants.into_iter().filter(|statement| statement.starts_with("GRANT")));
        Ok(statements)
    }
}
