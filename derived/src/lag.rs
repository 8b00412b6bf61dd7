//! How far a derived table is behind its query, read with no lock and no write.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use jiff::Timestamp;
use serde::Deserialize;

use crate::Definition;
use crate::capture::Capture;
use crate::ledger::{Kept, TableName};
use crate::output::{self, SCHEMA};

/// The default is that of a table that was never built.
#[derive(Debug, Default)]
pub struct Lag {
    /// None if there is no such table.
    pub refreshed_at: Option<Timestamp>,
    /// Why the latest refresh failed, if it did.
    pub error: Option<String>,
    /// The file's text is not the one that it was built from.
    pub is_redefined: bool,
    /// Rows of its inputs that came or went since. An update counts twice.
    pub changes: u64,
    /// Whether `changes` covers every input. A table that is always full has no log of tables that creel does not write.
    pub sees_all: bool,
    /// What has happened that no count tells of.
    pub upset: Option<String>,
    /// The derived tables that it read, those behind views too.
    pub derived_inputs: Vec<String>,
}

#[derive(Deserialize)]
struct Built {
    query: String,
    refreshed_at: Timestamp,
    inputs: Vec<TableName>,
}

impl Lag {
    pub async fn of(db: &mut Db, definition: &Definition) -> Result<Self> {
        let (name, table) = (literal(&definition.name), literal(output::table(&definition.name)));
        let last = format!("SELECT error FROM creel.refreshes WHERE name = {name} ORDER BY id DESC LIMIT 1");
        let error = db.texts(format!("SELECT error FROM ({last}) r WHERE error IS NOT NULL")).await?.pop();
        let built = format!(
            "SELECT query, refreshed_at, inputs FROM creel._derived WHERE name = {name} AND to_regclass({table}) IS NOT NULL"
        );
        let (Some(built), Some(kept)) =
            (db.records::<Built>(&built).await?.pop(), Kept::of(db, &definition.name).await?)
        else {
            return Ok(Self { error, ..Self::default() });
        };
        let derived_inputs = built.inputs.iter().filter(|input| input.schema == SCHEMA);
        let mut lag = Self {
            refreshed_at: Some(built.refreshed_at),
            error,
            is_redefined: built.query != definition.query,
            changes: 0,
            sees_all: kept.position.is_some() || !built.inputs.is_empty(),
            upset: kept.outdated.or(kept.is_edited.then(|| "it was changed by hand, or restored".to_owned())),
            derived_inputs: derived_inputs.map(|input| input.name.clone()).collect(),
        };
        if let Some(position) = &kept.position {
            for &capture in &kept.captures {
                let backlog = Capture::backlog(db, capture, position).await?;
                lag.changes += backlog.rows;
                lag.upset = lag.upset.or(backlog.gap.map(|gap| format!("a table that it reads {gap}")));
            }
        } else {
            for input in &built.inputs {
                lag.add_from_ledger(db, input, built.refreshed_at).await?;
            }
        }
        Ok(lag)
    }

    /// With no log, what creel itself wrote to an input is still on record.
    async fn add_from_ledger(&mut self, db: &mut Db, input: &TableName, since: Timestamp) -> Result<()> {
        let (schema, name) = (literal(&input.schema), literal(&input.name));
        let steps = format!("FROM creel.steps WHERE source = {schema} AND error IS NULL AND finished_at > '{since}'");
        let rows = |fate| format!("(tables -> {name} -> 'rows' ->> '{fate}')::bigint");
        let query = match input.schema == SCHEMA {
            true => format!(
                "SELECT coalesce(sum(rows_inserted + rows_deleted), 0)::bigint, 0::bigint,
                     (SELECT count(*) FROM creel._derived WHERE name = {name})
                 FROM creel.refreshes WHERE name = {name} AND started_at > '{since}'"
            ),
            false => format!(
                "SELECT coalesce(sum({} + 2 * {} + {}), 0)::bigint, (SELECT count(*) {steps} AND step = 'reparse'),
                     (SELECT count(*) FROM creel.tables WHERE source = {schema} AND name = {name})
                 FROM creel.runs WHERE source = {schema} AND id IN (SELECT run_id {steps} AND step = 'publish')",
                rows("inserted"),
                rows("updated"),
                rows("deleted"),
            ),
        };
        let [changes, reparses, is_known] = db.counts(query).await?;
        self.changes += changes;
        // The tables behind a history view change only with the current one, which is an input too.
        self.sees_all &= is_known > 0 || (input.schema == "creel" && input.name.starts_with('_'));
        if reparses > 0 {
            self.upset.get_or_insert_with(|| format!("{} was reparsed", input.schema));
        }
        Ok(())
    }
}
