//! Bringing a live table to its declaration. Every statement is logged in `creel.ddl_log`.

use super::catalog::{self, Dependent, Relation};
use super::{Fitted, ddl};
use crate::LoadError;
use crate::db::{Db, Result, statement};
use crate::layout::Relations;
use crate::rejects;
use crate::sql::{Ident, literal, quoted};

/// A statement that waits for a lock makes every new reader wait behind it, so it must not wait long.
const LOCK_TIMEOUT: &str = "SET LOCAL lock_timeout = '60s'";
const RETIRED_VIEW: &str = "_creel_retired_history";

impl Fitted<'_> {
    /// Applies the declaration, within the caller's transaction. If there are differences, the table's
    /// history is emptied and its rows may be: the caller must fill them again.
    pub async fn apply(&self, db: &mut Db) -> Result<()> {
        self.log_hand_changes(db).await?;
        self.check_views(db).await?;
        let statements = self.statements(db).await?;
        for sql in &statements {
            let run = db.run(format!("{LOCK_TIMEOUT}; {sql}; SET LOCAL lock_timeout TO DEFAULT")).await;
            run.map_err(|error| error.in_table(&self.layout.name()))?;
            self.log(db, sql).await?;
        }
        if !self.newly_masked().is_empty() {
            rejects::forget(db, &self.layout).await?;
        }
        let record = "INSERT INTO creel.tables AS t VALUES ($1, $2, $3, $4) ON CONFLICT (source, name) DO UPDATE
                      SET declaration = $3, hand_changes = $4 WHERE (t.declaration, t.hand_changes) <> ($3, $4)";
        statement(record.to_owned())
            .bind(&self.layout.source.name)
            .bind(&self.layout.table.name)
            .bind(serde_json::to_value(&self.declaration)?)
            .bind(&self.hand_changes)
            .execute(&mut db.0)
            .await?;
        Ok(())
    }

    /// Logs each change by hand once, whether or not it stands in the way.
    pub async fn log_hand_changes(&self, db: &mut Db) -> Result<()> {
        let (source, table) = (&self.layout.source.name, &self.layout.table.name);
        for change in &self.hand_changes {
            let note = "UPDATE creel.tables SET hand_changes = hand_changes || $3
                        WHERE source = $1 AND name = $2 AND $3 <> ALL (hand_changes)";
            let noted = statement(note.to_owned()).bind(source).bind(table).bind(change).execute(&mut db.0).await?;
            if noted.rows_affected() > 0 {
                tracing::warn!("{}: {change}", self.layout.name());
                self.log(db, &format!("-- {}", change.replace(['\n', '\r'], " "))).await?;
            }
        }
        Ok(())
    }

    async fn log(&self, db: &mut Db, sql: &str) -> Result<()> {
        let insert = "INSERT INTO creel.ddl_log (source, table_name, statement) VALUES ($1, $2, $3)";
        let (source, table) = (&self.layout.source.name, &self.layout.table.name);
        statement(insert.to_owned()).bind(source).bind(table).bind(sql).execute(&mut db.0).await?;
        Ok(())
    }

    /// Fails if an analyst's view reads a column that must be dropped or retyped.
    pub async fn check_views(&self, db: &mut Db) -> Result<()> {
        if self.differences.is_empty() {
            return Ok(());
        }
        let (history, lost) = (self.layout.history_view(), [self.dropped(), self.retyped()].concat());
        let reads_lost = |view: &Dependent| {
            let column = view.columns.iter().find(|column| lost.contains(&column.as_str()))?;
            Some(format!("view {} reads column {column}", view.name))
        };
        let on_table = catalog::dependents(db, &self.layout.live().current, &history).await?;
        let mut obstacles: Vec<String> = on_table.iter().filter_map(reads_lost).collect();
        for view in catalog::dependents(db, &history, &history).await? {
            let can_follow = view.is_plain_view && self.declaration.history;
            obstacles
                .extend(reads_lost(&view).or((!can_follow).then(|| format!("view {} reads its history", view.name))));
        }
        if obstacles.is_empty() { Ok(()) } else { Err(LoadError::Obstructed { table: self.layout.name(), obstacles }) }
    }

    /// Columns that creel made and the file no longer declares. Those that others added are left alone.
    pub fn dropped(&self) -> Vec<&str> {
        let made = self.recorded.iter().flat_map(|recorded| &recorded.declaration.columns).map(|(name, _)| &**name);
        made.filter(|name| self.live_type(name).is_some() && self.declaration.type_of(name).is_none()).collect()
    }

    fn retyped(&self) -> Vec<&str> {
        let is_retyped = |&(name, kind): &(&str, &str)| self.live_type(name).is_some_and(|live| live != kind);
        self.layout.types().filter(is_retyped).map(|(name, _)| name).collect()
    }

    fn live_type(&self, column: &str) -> Option<&str> {
        self.current.as_ref()?.type_of(column)
    }

    async fn statements(&self, db: &mut Db) -> Result<Vec<String>> {
        let (layout, live) = (&self.layout, self.layout.live());
        let schema = Ident(&layout.source.name);
        let is_rebuilt = !self.differences.is_empty();
        let mut sql = Vec::new();
        let has_schema = format!("SELECT FROM pg_namespace WHERE nspname = {}", literal(&layout.source.name));
        if self.current.is_none() && !db.exists(&has_schema).await? {
            sql.push(format!("CREATE SCHEMA {schema}"));
        }
        // A view's columns cannot be dropped or retyped, so the history view is made again. Views that
        // read it are pointed at the new one in place, which keeps all that depends on them.
        let mut after_view = Vec::new();
        let kept_view = self.view.as_ref().filter(|_| !is_rebuilt);
        if let Some(view) = self.view.as_ref().filter(|_| is_rebuilt) {
            let name = layout.history_view();
            if self.declaration.history {
                after_view.extend(catalog::privileges(db, &name, &self.view_columns(None)).await?);
                after_view.extend(catalog::dependents(db, &name, &name).await?.into_iter().map(|view| view.definition));
            }
            after_view.push(format!("DROP VIEW {schema}.{RETIRED_VIEW}"));
            let nulls: Vec<_> =
                view.columns.iter().map(|(name, kind)| format!("NULL::{kind} AS {}", Ident(name))).collect();
            sql.push(format!("CREATE OR REPLACE VIEW {name} AS SELECT {}", nulls.join(", ")));
            sql.push(format!("ALTER VIEW {name} RENAME TO {RETIRED_VIEW}"));
        }
        let has_scope_index = Relation::find(db, &format!("{schema}.{}", live.scope_index)).await?.is_some();
        let same_scope = self.recorded.as_ref().is_some_and(|made| made.declaration.scope == self.declaration.scope);
        let keeps_scope_index = has_scope_index && same_scope && !is_rebuilt;
        if has_scope_index && !keeps_scope_index {
            sql.push(format!("DROP INDEX {schema}.{}", live.scope_index));
        }
        if !self.retyped().is_empty() {
            sql.extend(catalog::drop_lookups(db, &live.current).await?);
        }
        match &self.current {
            None => sql.push(ddl::create_current(layout, &live)),
            Some(current) => sql.extend(self.alter_current(current, &live)),
        }
        sql.extend(self.alter_state(&live));
        sql.extend(ddl::create_scope_index(&live, &self.declaration.scope).filter(|_| !keeps_scope_index));
        let columns = self.view_columns(kept_view);
        if self.declaration.history && kept_view.is_none_or(|view| view.columns.len() < columns.len()) {
            sql.push(ddl::create_history_view(layout, &columns));
        }
        Ok([sql, after_view].concat())
    }

    fn alter_current(&self, table: &Relation, Relations { current, .. }: &Relations) -> Vec<String> {
        let (layout, key, retyped) = (&self.layout, &self.declaration.key, self.retyped());
        let mut sql = Vec::new();
        let was_keyed = self.recorded.as_ref().is_none_or(|made| !made.declaration.key.is_empty());
        let key_changes = (was_keyed || layout.is_keyed())
            && (table.primary_key != *key || key.iter().any(|column| retyped.contains(&column.as_str())));
        if key_changes {
            sql.push(format!("DELETE FROM {current}"));
            let old_key = table.primary_key_name.iter();
            sql.extend(old_key.map(|name| format!("ALTER TABLE {current} DROP CONSTRAINT {}", Ident(name))));
            let freed = table.primary_key.iter().filter(|column| !key.contains(column));
            sql.extend(freed.map(|name| format!("ALTER TABLE {current} ALTER COLUMN {} DROP NOT NULL", Ident(name))));
        }
        sql.extend(self.dropped().into_iter().map(|name| format!("ALTER TABLE {current} DROP COLUMN {}", Ident(name))));
        for (name, kind) in layout.types() {
            if retyped.contains(&name) {
                sql.push(format!("ALTER TABLE {current} ALTER COLUMN {} TYPE {kind} USING NULL", Ident(name)));
            } else if table.type_of(name).is_none() {
                tracing::info!("{}: adding column {name}", layout.name());
                sql.push(format!("ALTER TABLE {current} ADD COLUMN {} {kind}", Ident(name)));
            }
        }
        if key_changes && layout.is_keyed() {
            sql.push(format!("ALTER TABLE {current} ADD PRIMARY KEY ({})", layout.key()));
        }
        sql
    }

    fn alter_state(&self, live: &Relations) -> Vec<String> {
        let Relations { past, since, homes, .. } = live;
        if let Some(table) = self.past.as_ref().filter(|_| self.differences.is_empty() && self.current.is_some()) {
            let added = self.layout.types().filter(|(name, _)| table.type_of(name).is_none());
            return added.map(|(name, kind)| format!("ALTER TABLE {past} ADD COLUMN {} {kind}", Ident(name))).collect();
        }
        let mut sql = Vec::new();
        if self.recorded.is_some() || self.past.is_some() {
            sql.push(format!("DROP TABLE IF EXISTS {past}, {since}, {homes}"));
        }
        sql.extend(ddl::create_state(&self.layout, live));
        // Under a publication of all tables, Postgres refuses to change rows of a table with no key otherwise.
        let keyless = [past, homes].into_iter().chain((!self.layout.is_keyed()).then_some(&live.current));
        sql.extend(keyless.map(|table| format!("ALTER TABLE {table} REPLICA IDENTITY FULL")));
        sql.push(format!("COMMENT ON TABLE {past} IS {}", quoted(self.layout.name())));
        sql
    }

    /// A view can gain columns only at its end, so those that it has keep their places.
    fn view_columns<'a>(&'a self, existing: Option<&'a Relation>) -> Vec<&'a str> {
        let mut columns: Vec<&str> = existing.iter().flat_map(|view| &view.columns).map(|(name, _)| &**name).collect();
        for name in self.layout.types().map(|(name, _)| name).chain(["_valid_from", "_valid_to"]) {
            if !columns.contains(&name) {
                columns.push(name);
            }
        }
        columns
    }
}
