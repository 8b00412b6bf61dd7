//! What schema `creel` records of derived tables: each one's standing, each refresh, and each DDL statement.

use std::time::Duration;

use creel_loader::Warehouse;
use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::output::{Written, identity};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableName {
    pub schema: String,
    pub name: String,
}

/// A derived table as it was last refreshed.
#[derive(Debug, Deserialize)]
pub struct Standing {
    pub name: String,
    /// The definition's text.
    pub query: String,
    /// When the snapshot that it equals was taken.
    pub refreshed_at: Timestamp,
    pub is_incremental: bool,
    pub inputs: Vec<TableName>,
    /// Why the latest refresh failed, if it did.
    pub error: Option<String>,
}

impl Standing {
    pub async fn all(warehouse: &mut Warehouse) -> std::result::Result<Vec<Self>, crate::DerivedError> {
        let query = "SELECT name, query, refreshed_at, position IS NOT NULL AS is_incremental, inputs,
                         (SELECT error FROM creel.refreshes r WHERE r.name = d.name ORDER BY id DESC LIMIT 1) AS error
                     FROM creel._derived d WHERE retired IS NULL ORDER BY name";
        Ok(warehouse.db.records(query).await?)
    }
}

/// The part of a table's row in `creel._derived` that decides how it is refreshed next.
#[derive(Deserialize)]
pub(crate) struct Kept {
    pub plan: String,
    pub columns: Vec<String>,
    pub captures: Vec<i64>,
    pub position: Option<String>,
    pub outdated: Option<String>,
    pub is_edited: bool,
}

impl Kept {
    /// None if there is no such table, or if another's has taken the name.
    pub async fn of(db: &mut Db, name: &str) -> Result<Option<Self>> {
        let query = format!(
            "SELECT plan, columns, captures, position, outdated,
                 stamp IS DISTINCT FROM {} OR EXISTS (SELECT FROM creel._marks WHERE edited = name) AS is_edited
             FROM creel._derived d WHERE name = {} AND {}",
            identity::stamp(),
            literal(name),
            identity::is_own(),
        );
        Ok(db.records(&query).await?.pop())
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mode {
    Incremental,
    Full { reason: String },
}

/// One row of `creel.refreshes`.
pub(crate) struct Entry<'a> {
    pub name: &'a str,
    pub mode: &'a Mode,
    pub written: Written,
    pub started_at: Timestamp,
    pub duration: Duration,
    pub error: Option<&'a str>,
}

impl Entry<'_> {
    /// Gives the row as JSON.
    pub async fn write(&self, db: &mut Db) -> Result<serde_json::Value> {
        let (mode, reason) = match self.mode {
            Mode::Incremental => ("incremental", None),
            Mode::Full { reason } => ("full", Some(&**reason)),
        };
        let [reason, error] = [reason, self.error].map(|text| text.map_or("NULL".to_owned(), literal));
        let insert = format!(
            "INSERT INTO creel.refreshes AS r (name, mode, reason, rows_inserted, rows_deleted, started_at, duration, error)
             VALUES ({}, '{mode}', {reason}, {}, {}, '{}', make_interval(secs => {}), {error}) RETURNING row_to_json(r)::text",
            literal(self.name),
            self.written.inserted,
            self.written.deleted,
            self.started_at,
            self.duration.as_secs_f64(),
        );
        Ok(serde_json::from_str(&db.texts(insert).await?.concat())?)
    }
}

/// Runs a statement on a table that analysts see, and logs it.
pub(crate) async fn ddl(db: &mut Db, schema: &str, table: &str, statement: &str) -> Result<()> {
    db.run(statement).await?;
    let values = [schema, table, statement].map(literal).join(", ");
    db.run(format!("INSERT INTO creel.ddl_log (source, table_name, statement) VALUES ({values})")).await.map(drop)
}
