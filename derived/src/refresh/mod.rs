//! One refresh, in one transaction on one snapshot.
//!
//! The query as Postgres runs it has the last word. If upkeep fails the table is built again, and if that fails the
//! query is run as it stands, so only an error of the query's own is ever a failure.

mod way;

use std::time::Instant;

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::Place;
use jiff::Timestamp;

use self::way::{News, Watched, Way};
use crate::capture::Capture;
use crate::catalog::Column;
use crate::error::cause;
use crate::ledger::{Entry, Kept, Mode};
use crate::output::{self, Difference, Output, SCHEMA, Written, identity};
use crate::plan::Plan;
use crate::refresher::{Examined, Refreshed, Request};
use crate::scratch::Scratch;
use crate::sql::listed;
use crate::upkeep::{Upkeep, drop_states};
use crate::{DerivedError, locks, lookups};

pub(crate) struct Refresh<'a> {
    pub examined: &'a Examined,
    pub request: Request,
    pub project: &'a str,
    pub began: (Timestamp, Instant),
}

/// A refresh that left its table as it was.
pub(crate) struct Failure {
    /// The one that it set out in.
    pub mode: Mode,
    pub error: DerivedError,
}

impl<E: Into<DerivedError>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { mode: Mode::Full { reason: "it could not begin".to_owned() }, error: error.into() }
    }
}

impl Refresh<'_> {
    pub async fn run(&self, db: &mut Db) -> std::result::Result<Refreshed, Failure> {
        let Examined { definition, reading, .. } = self.examined;
        let live = Column::of_relation(db, &output::table(&definition.name)).await?;
        let kept = Kept::of(db, &definition.name).await?;
        if let Some(why) = self.danger(db, &live, kept.as_ref()).await? {
            let problem = Place::at(&definition.path, None).problem(format!("{SCHEMA}.{} {why}", definition.name));
            return Err(DerivedError::Refused(problem).into());
        }
        let watched = Watched::of(db, self.examined).await;
        let mut way = match &watched {
            Ok(watched) => watched.way(self.examined, self.request, kept, &live),
            Err(why) => Way::Query { reason: why.clone() },
        };
        let mode = way.mode();
        let mut refreshed = loop {
            let attempt = self.attempt(db, &way, &live).await;
            match db.finish(attempt).await {
                Ok(refreshed) => break refreshed,
                Err(error) => match way.fallback(&cause(&error)) {
                    Some(next) => way = next,
                    None => return Err(Failure { mode, error: error.into() }),
                },
            }
        };
        if let Some(watched) = way.watched() {
            refreshed.advice = lookups::provide(db, &definition.name, watched.plan, &reading.relations).await?;
        }
        Ok(refreshed)
    }

    /// Nothing that another made is ever overwritten or deleted. Gives what would be, to follow the table's name.
    async fn danger(&self, db: &mut Db, live: &[Column], kept: Option<&Kept>) -> Result<Option<String>> {
        let foreign = live.iter().find(|column| !kept.is_some_and(|kept| kept.columns.contains(&column.name)));
        Ok(match (foreign, kept) {
            (Some(_), None) => Some("already exists, and creel did not make it; rename it or this file".to_owned()),
            (Some(Column { name, .. }), _) => {
                Some(format!("has a column {name} that creel did not make; drop it or name it back"))
            }
            (None, _) => self.output().cascade(db).await?.map(|key| {
                format!(
                    "deletes a row to change it, so the foreign key {key} would lose data; \
                     make that key DEFERRABLE INITIALLY DEFERRED, with no ON DELETE"
                )
            }),
        })
    }

    /// Leaves its transaction open.
    async fn attempt(&self, db: &mut Db, way: &Way<'_>, live: &[Column]) -> Result<Refreshed> {
        let (Examined { definition, reading, .. }, scratch) = (self.examined, &mut Scratch::default());
        // A snapshot that is older than a TRUNCATE sees an empty table, so the locks come first.
        let tables = reading.relations.iter().filter(|relation| relation.can_be_locked);
        let tables = listed(tables.map(|table| &table.quoted), []);
        let lock = (!tables.is_empty()).then(|| format!("LOCK TABLE {tables} IN ACCESS SHARE MODE"));
        locks::begin_with(db, "REPEATABLE READ", lock.as_slice()).await?;
        let (mode, written) = match way {
            Way::Advance { watched, position } => match watched.news(db, position).await? {
                News::Changes(changed) => {
                    (Mode::Incremental, self.advance(db, scratch, watched.plan, &changed, position).await?)
                }
                News::CallForRebuild { reason } => {
                    (Mode::Full { reason }, self.rebuild(db, scratch, Some(watched), live).await?)
                }
            },
            _ => (way.mode(), self.rebuild(db, scratch, way.watched(), live).await?),
        };
        let duration = self.began.1.elapsed();
        let difference = if self.request.verify { self.output().compare(db, &definition.query).await? } else { None };
        self.keep(db, way.watched(), &mode, difference.as_ref()).await?;
        let entry =
            Entry { name: &definition.name, mode: &mode, written, started_at: self.began.0, duration, error: None };
        let (record, Written { inserted: rows_inserted, deleted: rows_deleted }) = (entry.write(db).await?, written);
        Ok(Refreshed { mode, rows_inserted, rows_deleted, duration, record, advice: Vec::new(), difference })
    }

    async fn advance(
        &self,
        db: &mut Db,
        scratch: &mut Scratch,
        plan: &Plan,
        changed: &[&Capture],
        position: &str,
    ) -> Result<Written> {
        if !changed.is_empty()
            && let Some(change) = self.upkeep(plan).advance(db, scratch, changed, position).await?
        {
            return self.output().apply(db, scratch, &change).await;
        }
        Ok(Written::default())
    }

    async fn rebuild(
        &self,
        db: &mut Db,
        scratch: &mut Scratch,
        watched: Option<&Watched<'_>>,
        live: &[Column],
    ) -> Result<Written> {
        let output = self.output();
        drop_states(db, output.name).await?;
        let query = match watched {
            Some(watched) => self.upkeep(watched.plan).build(db).await?,
            None => self.examined.reading.printed.clone(),
        };
        let deleted = match live {
            [] => output.create(db).await.map(|()| 0)?,
            _ if live != output.columns => output.reshape(db, live).await?,
            _ => 0,
        };
        let written = output.fill(db, scratch, &query).await?;
        db.run(format!("DELETE FROM creel._marks WHERE edited = {}", literal(output.name))).await?;
        Ok(Written { deleted: deleted + written.deleted, ..written })
    }

    /// Records what the table now equals.
    async fn keep(
        &self,
        db: &mut Db,
        watched: Option<&Watched<'_>>,
        mode: &Mode,
        difference: Option<&Difference>,
    ) -> Result<()> {
        let Examined { definition, reading, fingerprint, reads, .. } = self.examined;
        let row = serde_json::json!({
            "name": definition.name,
            "project": self.project,
            "query": definition.query,
            "plan": fingerprint,
            "columns": Vec::from_iter(reading.columns.iter().map(|column| &column.name)),
            "inputs": reads,
            "captures": Vec::from_iter(watched.iter().flat_map(|watched| &watched.tables).map(|table| table.1.id)),
            "outdated": difference.map(|_| "--verify found rows that differ"),
            "refreshed_at": self.began.0,
        });
        let columns = "project, retired, query, plan, columns, inputs, captures, outdated, refreshed_at";
        let position = if watched.is_some() { "pg_current_snapshot()" } else { "NULL" };
        db.run(format!(
            "INSERT INTO creel._derived (name, {columns}, position, relation)
             SELECT name, {columns}, {position}, {} FROM json_populate_record(NULL::creel._derived, {}::json) d
             ON CONFLICT (name) DO UPDATE
             SET ({columns}, position, relation) = (SELECT {columns}, position, relation FROM (SELECT excluded.*) e)",
            identity::live(),
            literal(row)
        ))
        .await?;
        // Only a full refresh puts right what was done by hand.
        if *mode != Mode::Incremental {
            let name = literal(&definition.name);
            db.run(format!("UPDATE creel._derived d SET stamp = {} WHERE name = {name}", identity::stamp())).await?;
        }
        Ok(())
    }

    fn output(&self) -> Output<'_> {
        Output { name: &self.examined.definition.name, columns: &self.examined.reading.columns }
    }

    fn upkeep<'p>(&'p self, plan: &'p Plan) -> Upkeep<'p> {
        Upkeep::new(plan, &self.examined.reading.relations, &self.examined.definition.name)
    }
}
