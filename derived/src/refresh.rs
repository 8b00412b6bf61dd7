//! One refresh: choosing its mode, and doing it in one transaction on one snapshot.
//!
//! The query as Postgres runs it has the last word. If upkeep fails the table is built again, and if that fails the
//! query is run as it stands, so only an error of the query's own is ever a failure.

use std::time::Instant;

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_shared::project::Place;
use jiff::Timestamp;

use crate::capture::Capture;
use crate::catalog::{Column, Relation};
use crate::error::cause;
use crate::ledger::{Entry, Kept, Mode};
use crate::output::{self, Difference, Output, SCHEMA, Written};
use crate::plan::Plan;
use crate::refresher::{Examined, Refreshed, Request};
use crate::scratch::{Scratch, listed};
use crate::upkeep::{Upkeep, drop_states};
use crate::{DerivedError, lookups};

/// Fewer logged rows than this are never a large change, however small their tables.
const SMALL_CHANGE: u64 = 5_000;
/// More than this share of the rows that a query reads, in percent, is one.
const LARGE_SHARE: u64 = 30;

pub(crate) struct Refresh<'a> {
    pub examined: &'a Examined,
    pub request: Request,
    pub project: &'a str,
    pub began: (Timestamp, Instant),
}

/// A plan, and a capture for each of its tables.
struct Watched<'a> {
    plan: &'a Plan,
    tables: Vec<(&'a Relation, Capture)>,
}

/// What one transaction sets out to do.
enum Way<'a> {
    /// Follow the changes since a position, unless they turn out to call for a rebuild.
    Advance(&'a Watched<'a>, String),
    Rebuild(&'a Watched<'a>, String),
    /// Run the query, and keep no state.
    Query(String),
}

impl Refresh<'_> {
    pub async fn run(&self, db: &mut Db) -> std::result::Result<Refreshed, DerivedError> {
        let Examined { definition, reading, .. } = self.examined;
        let live = Column::of_relation(db, &output::table(&definition.name)).await?;
        let kept = Kept::of(db, &definition.name).await?.filter(|_| !live.is_empty());
        self.check_ownership(&live, kept.as_ref())?;
        let watched = self.watch(db).await;
        let mut way = match &watched {
            Ok(watched) => self.choose(watched, kept, &live),
            Err(why) => Way::Query(why.clone()),
        };
        loop {
            let attempt = async {
                self.begin(db).await?;
                self.work(db, &way, &live).await
            };
            let attempt = attempt.await;
            way = match (db.finish(attempt).await, way) {
                (Ok(refreshed), Way::Query(_)) => return Ok(refreshed),
                (Ok(refreshed), Way::Advance(watched, _) | Way::Rebuild(watched, _)) => {
                    let advice = lookups::provide(db, &definition.name, watched.plan, &reading.relations).await?;
                    return Ok(Refreshed { advice, ..refreshed });
                }
                (Err(error), Way::Query(_)) => return Err(error.into()),
                (Err(error), Way::Advance(watched, _)) => {
                    Way::Rebuild(watched, format!("upkeep failed: {}", cause(&error)))
                }
                (Err(error), Way::Rebuild(..)) => Way::Query(format!("its state cannot be kept: {}", cause(&error))),
            };
        }
    }

    /// Nothing that another made is ever overwritten.
    fn check_ownership(&self, live: &[Column], kept: Option<&Kept>) -> std::result::Result<(), DerivedError> {
        let definition = &self.examined.definition;
        let foreign = live.iter().find(|column| !kept.is_some_and(|kept| kept.columns.contains(&column.name)));
        let why = match (foreign, kept) {
            (None, _) => return Ok(()),
            (Some(_), None) => "already exists, and creel did not make it; rename it or this file".to_owned(),
            (Some(column), _) => {
                format!("has a column {} that creel did not make; drop it or name it back", column.name)
            }
        };
        let problem = Place::at(&definition.path, None).problem(format!("{SCHEMA}.{} {why}", definition.name));
        Err(DerivedError::Refused(problem))
    }

    /// Captures are in place before the snapshot is taken, so that every later change is logged.
    async fn watch(&self, db: &mut Db) -> std::result::Result<Watched<'_>, String> {
        let plan = self.examined.plan.as_ref().map_err(String::clone)?;
        let mut tables = Vec::new();
        for (relation, places) in plan.tables() {
            let relation = &self.examined.reading.relations[relation];
            let unwatched = |error| format!("changes to {} cannot be captured yet: {}", relation.quoted, cause(&error));
            tables.push((relation, Capture::ensure(db, relation, &places).await.map_err(unwatched)?));
        }
        Ok(Watched { plan, tables })
    }

    fn choose<'w>(&self, watched: &'w Watched, kept: Option<Kept>, live: &[Column]) -> Way<'w> {
        let Examined { fingerprint, reading, .. } = self.examined;
        let Some(kept) = kept else { return Way::Rebuild(watched, "first build".to_owned()) };
        let uncaptured = watched.tables.iter().find(|(_, capture)| !kept.captures.contains(&capture.id));
        let reason = match (kept.outdated, kept.position, uncaptured) {
            _ if self.request.full => "--full was given".to_owned(),
            _ if kept.plan != *fingerprint => "its definition changed".to_owned(),
            (Some(why), ..) => why,
            (_, None, _) => "changes were not captured until now".to_owned(),
            (.., Some((table, _))) => format!("{} was altered or replaced", table.quoted),
            _ if live != reading.columns => "its columns changed".to_owned(),
            // `verify` is there to show such edits, so it leaves them.
            _ if kept.is_edited && !self.request.verify => "it was changed by hand".to_owned(),
            (None, Some(position), None) => return Way::Advance(watched, position),
        };
        Way::Rebuild(watched, reason)
    }

    /// A snapshot that is older than a TRUNCATE sees an empty table, so the locks come first.
    async fn begin(&self, db: &mut Db) -> Result<()> {
        db.run("BEGIN ISOLATION LEVEL REPEATABLE READ").await?;
        let tables = self.examined.reading.relations.iter().filter(|relation| relation.can_be_locked);
        let tables = listed(tables.map(|table| &table.quoted), []);
        if !tables.is_empty() {
            db.run(format!("LOCK TABLE {tables} IN ACCESS SHARE MODE")).await?;
        }
        Ok(())
    }

    async fn work(&self, db: &mut Db, way: &Way<'_>, live: &[Column]) -> Result<Refreshed> {
        let (definition, scratch) = (&self.examined.definition, &mut Scratch::default());
        let (watched, reason) = match way {
            Way::Query(reason) => (None, Ok(reason.clone())),
            Way::Rebuild(watched, reason) => (Some(*watched), Ok(reason.clone())),
            Way::Advance(watched, position) => match changed(db, watched, position).await? {
                Err(reason) => (Some(*watched), Ok(reason)),
                Ok(changed) => {
                    (Some(*watched), Err(self.advance(db, scratch, watched.plan, &changed, position).await?))
                }
            },
        };
        let (mode, written) = match reason {
            Err(written) => (Mode::Incremental, written),
            Ok(reason) => (Mode::Full { reason }, self.rebuild(db, scratch, watched, live).await?),
        };
        let duration = self.began.1.elapsed();
        let difference = if self.request.verify { self.output().compare(db, &definition.query).await? } else { None };
        self.keep(db, watched, difference.as_ref()).await?;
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
    async fn keep(&self, db: &mut Db, watched: Option<&Watched<'_>>, difference: Option<&Difference>) -> Result<()> {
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
        let (columns, position) = (
            "project, retired, query, plan, columns, inputs, captures, outdated, refreshed_at",
            match watched {
                Some(_) => "pg_current_snapshot()",
                None => "NULL",
            },
        );
        let upsert = format!(
            "INSERT INTO creel._derived (name, {columns}, position)
             SELECT name, {columns}, {position} FROM json_populate_record(NULL::creel._derived, {}::json)
             ON CONFLICT (name) DO UPDATE SET ({columns}, position) = (SELECT {columns}, position FROM (SELECT excluded.*) e)",
            literal(row)
        );
        db.run(upsert).await.map(drop)
    }

    fn output(&self) -> Output<'_> {
        Output { name: &self.examined.definition.name, columns: &self.examined.reading.columns }
    }

    fn upkeep<'p>(&'p self, plan: &'p Plan) -> Upkeep<'p> {
        Upkeep::new(plan, &self.examined.reading.relations, &self.examined.definition.name)
    }
}

/// The captures that have logged something, or else why the logs are not to be followed.
async fn changed<'w>(
    db: &mut Db,
    watched: &'w Watched<'_>,
    position: &str,
) -> Result<std::result::Result<Vec<&'w Capture>, String>> {
    let (mut changed, mut logged) = (Vec::new(), 0);
    for (table, capture) in &watched.tables {
        let backlog = Capture::backlog(db, capture.id, position).await?;
        if let Some(gap) = backlog.gap {
            return Ok(Err(format!("{} {gap}", table.quoted)));
        }
        logged += backlog.rows;
        changed.extend((backlog.rows > 0).then_some(capture));
    }
    if logged > SMALL_CHANGE {
        let enough = logged * 100 / LARGE_SHARE;
        let tables =
            crate::scratch::union(watched.tables.iter().map(|(table, _)| format!("SELECT FROM {}", table.quoted)));
        let [rows] = db.counts(format!("SELECT count(*) FROM ({tables} LIMIT {enough}) r")).await?;
        if rows < enough {
            return Ok(Err(format!(
                "the change is so large that full is cheaper: {logged} rows came or went, of {rows}"
            )));
        }
    }
    Ok(Ok(changed))
}
