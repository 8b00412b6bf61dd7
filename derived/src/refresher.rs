//! The way into the crate's work on the database, one table at a time.

use std::time::{Duration, Instant};

use creel_loader::Warehouse;
use creel_loader::db::Db;
use creel_shared::archive::ContentHash;
use creel_shared::project::DatabaseUrl;
use jiff::Timestamp;

use crate::catalog::Reading;
use crate::ledger::{Entry, Mode, TableName};
use crate::lookups::Advice;
use crate::output::identity::IS_REFRESHING;
use crate::output::{Difference, Written};
use crate::plan::{Plan, Unsupported};
use crate::refresh::{Failure, Refresh};
use crate::{Definition, DerivedError, tidy};

type Result<T> = std::result::Result<T, DerivedError>;

/// Raise this when a query would get another plan or other state than before, so that each table is built again.
const REVISION: u32 = 1;
const LOCK: &str = "hashtextextended('creel derived', 0)";

/// Holds the one lock on all derived tables, until it is dropped. They share their captures, so they go in turn.
pub struct Refresher {
    db: Db,
    project: String,
}

/// A definition as Postgres reads it today.
pub struct Examined {
    /// The tables that it reads, those behind views too.
    pub reads: Vec<TableName>,
    pub(crate) definition: Definition,
    pub(crate) reading: Reading,
    /// Or why it can only be refreshed in full.
    pub(crate) plan: std::result::Result<Plan, String>,
    /// Differs whenever the query's meaning may, but not for a comment.
    pub(crate) fingerprint: String,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Request {
    pub full: bool,
    pub verify: bool,
}

pub struct Refreshed {
    pub mode: Mode,
    pub rows_inserted: u64,
    pub rows_deleted: u64,
    pub duration: Duration,
    /// Its row of `creel.refreshes`.
    pub record: serde_json::Value,
    pub advice: Vec<Advice>,
    /// What `verify` found, if it found anything.
    pub difference: Option<Difference>,
}

impl Refresher {
    /// `project` tells this project's definitions from those of another that shares the database.
    pub async fn lock(url: &DatabaseUrl, project: &str) -> Result<Self> {
        let mut db = Warehouse::open(url).await?.db;
        // A plan nests each join in a subquery, and the planner must see through them all to use an index.
        db.run(format!(
            "SET {IS_REFRESHING} = on; SET standard_conforming_strings = on; SET lock_timeout = 0;
             SET from_collapse_limit = 20; SET join_collapse_limit = 20"
        ))
        .await?;
        if !db.exists(&format!("SELECT WHERE pg_try_advisory_lock({LOCK})")).await? {
            tracing::info!("waiting for another command's refresh");
            db.run(format!("SELECT pg_advisory_lock({LOCK})")).await?;
        }
        Ok(Self { db, project: project.to_owned() })
    }

    /// Whether anything is kept or captured, and so may need tidying.
    pub async fn has_work(warehouse: &mut Warehouse) -> Result<bool> {
        Ok(warehouse
            .db
            .exists("SELECT FROM creel._derived WHERE retired IS NULL UNION ALL SELECT FROM creel._captures")
            .await?)
    }

    pub async fn examine(&mut self, definition: &Definition) -> Result<Examined> {
        let began = (Timestamp::now(), Instant::now());
        let reading = match Reading::of(&mut self.db, definition).await {
            Ok(reading) => reading,
            Err(error) => return Err(self.record_failure(&definition.name, began, error.into()).await),
        };
        let views = reading.relations.iter().filter_map(|relation| relation.view.as_deref());
        let meaning = format!("{REVISION} {} {} {}", reading.stamp, reading.printed, String::from_iter(views));
        let tables = reading.relations.iter().filter(|relation| relation.view.is_none());
        Ok(Examined {
            reads: tables.map(|table| TableName { schema: table.schema.clone(), name: table.name.clone() }).collect(),
            definition: definition.clone(),
            plan: plan(&reading),
            fingerprint: ContentHash::of(meaning.as_bytes()).to_string(),
            reading,
        })
    }

    pub async fn refresh(&mut self, examined: Examined, request: Request) -> Result<Refreshed> {
        let began = (Timestamp::now(), Instant::now());
        match (Refresh { examined: &examined, request, project: &self.project, began }).run(&mut self.db).await {
            Ok(refreshed) => Ok(refreshed),
            Err(failure) => Err(self.record_failure(&examined.definition.name, began, failure).await),
        }
    }

    /// Clears what every reader has used, and stops keeping the tables that are not `defined`. Gives their names.
    pub async fn tidy(&mut self, defined: &[&str], of_any_project: bool) -> Result<Vec<String>> {
        let retired = tidy::retire(&mut self.db, defined, (!of_any_project).then_some(&self.project)).await?;
        tidy::sweep(&mut self.db).await?;
        Ok(retired)
    }

    /// A failure that can be recorded is the table's. One that cannot is the database's.
    async fn record_failure(&mut self, name: &str, began: (Timestamp, Instant), failure: Failure) -> DerivedError {
        let Failure { mode, error } = failure;
        let cause = match &error {
            DerivedError::Refused(problem) => problem.to_string(),
            DerivedError::Failed { cause, .. } => cause.clone(),
            DerivedError::Warehouse(error) => crate::error::cause(error),
        };
        let (started_at, duration) = (began.0, began.1.elapsed());
        let entry = Entry { name, mode: &mode, written: Written::default(), started_at, duration, error: Some(&cause) };
        match (entry.write(&mut self.db).await, error) {
            (Ok(_), DerivedError::Warehouse(_)) => DerivedError::Failed { name: name.to_owned(), cause },
            (_, error) => error,
        }
    }
}

fn plan(reading: &Reading) -> std::result::Result<Plan, String> {
    let planned = match &reading.obstacle {
        Some(what) => Err(Unsupported(what.clone())),
        None => Plan::of(&reading.printed, &reading.relations),
    };
    let plan = planned.map_err(|Unsupported(what)| format!("its query has {what}"))?;
    for (relation, places) in plan.tables() {
        let relation = &reading.relations[relation];
        if let Some(obstacle) = &relation.obstacle {
            return Err(format!("{} {obstacle}", relation.quoted));
        }
        if let Some(column) = places.iter().map(|&place| &relation.columns[place]).find(|one| one.is_virtual) {
            return Err(format!("{}.{} is a virtual generated column", relation.quoted, column.name));
        }
        if let Some(column) =
            places.iter().map(|&place| &relation.columns[place]).find(|one| !one.has_equality_in_reach)
        {
            return Err(format!("the type of {}.{} is not on the search path", relation.quoted, column.name));
        }
    }
    Ok(plan)
}
