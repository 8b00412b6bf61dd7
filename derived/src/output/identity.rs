//! Telling creel's table from another of its name, and seeing what was done to it by hand.
//!
//! A guard trigger marks each edit of its rows. What no trigger sees changes its stamp. The pieces of SQL here are of a
//! row `d` of `creel._derived`.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;

use super::{Output, ROWS_INDEX, SCHEMA, index, table};

/// Set in creel's own sessions, whose writes are no edits by hand.
pub(crate) const IS_REFRESHING: &str = "creel.refreshing";
const GUARD: &str = "_creel_edits";

/// The table that has its name now.
pub(crate) fn live() -> String {
    format!("to_regclass(format('{SCHEMA}.%I', d.name))")
}

fn guard() -> String {
    format!("FROM pg_trigger WHERE tgrelid = {} AND tgname = '{GUARD}'", live())
}

/// A restore from a dump gives the table another oid, but brings its guard.
pub(crate) fn is_own() -> String {
    format!("(d.relation = {} OR d.retired IS NULL AND EXISTS (SELECT {}))", live(), guard())
}

/// Tells of a rewritten table, a column that was made again, and a guard that was off for a while.
pub(crate) fn stamp() -> String {
    let live = live();
    format!(
        "concat_ws(' ', pg_relation_filenode({live}), (SELECT xmin {}),
             ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = {live} AND attnum > 0 AND NOT attisdropped ORDER BY 1))",
        guard()
    )
}

/// The statements that make ordinary tables of those that are no longer kept, or were renamed.
pub(crate) async fn releases(db: &mut Db) -> Result<Vec<String>> {
    let is_stray =
        |table| format!("NOT EXISTS (SELECT FROM creel._derived d WHERE retired IS NULL AND {table} = {})", live());
    db.texts(format!(
        "SELECT 'DROP TRIGGER {GUARD} ON ' || tgrelid::regclass FROM pg_trigger WHERE tgname = '{GUARD}' AND {}
         UNION ALL
         SELECT 'DROP INDEX ' || oid::regclass FROM pg_class JOIN pg_index ON indexrelid = oid
         WHERE starts_with(relname, '{ROWS_INDEX}') AND {}",
        is_stray("tgrelid"),
        is_stray("indrelid"),
    ))
    .await
}

impl Output<'_> {
    /// Makes the index and the guard, where they are missing.
    pub(super) async fn equip(&self, db: &mut Db) -> Result<()> {
        let (table, index) = (table(self.name), index(self.name));
        let oid = format!("{}::regclass", literal(&table));
        let [indexes, guards] = db
            .counts(format!(
                "SELECT (SELECT count(*) FROM pg_index WHERE indexrelid = to_regclass('{SCHEMA}.{index}') AND indrelid = {oid}),
                     (SELECT count(*) FROM pg_trigger WHERE tgrelid = {oid} AND tgname = '{GUARD}' AND tgenabled = 'A')"
            ))
            .await?;
        if indexes == 0 {
            // A table that was renamed has taken it along.
            db.run(format!("DROP INDEX IF EXISTS {SCHEMA}.{index}")).await?;
            self.ddl(db, &format!("CREATE INDEX {index} ON {table} (({}))", self.hash(self.names("")))).await?;
        }
        if guards == 0 {
            let guard = format!(
                "CREATE OR REPLACE TRIGGER {GUARD} AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON {table} FOR EACH STATEMENT \
                 WHEN (current_setting('{IS_REFRESHING}', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION creel._note_edit()"
            );
            self.ddl(db, &guard).await?;
            db.run(format!("ALTER TABLE {table} ENABLE ALWAYS TRIGGER {GUARD}")).await?;
        }
        Ok(())
    }
}
