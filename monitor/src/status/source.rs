//! How one source stands. Its freshness is judged now, since a source that has stopped records nothing.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_loader::{LoadError, Stock};
use creel_shared::project::Source;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Declared;
use super::runs::Runs;
use super::trouble::{Kind, Level, Trouble};
use crate::arrivals;
use crate::checks::{self, Outcome, Status};
use crate::phrases::{ago, amount, grouped};

/// How far a result may lag behind the rows. A scheduler lets costly checks rest for an hour.
const RESULT_LAG: SignedDuration = SignedDuration::from_hours(2);

#[derive(Debug, Default, Serialize)]
pub struct SourceHealth {
    #[serde(rename = "source")]
    pub name: String,
    pub freshness: Freshness,
    /// The latest fetch that gave a published row.
    pub last_arrival: Option<Timestamp>,
    #[serde(flatten)]
    pub runs: Runs,
    pub tables: Vec<TableHealth>,
    pub pending_rejects: u64,
    pub checks: CheckCounts,
    /// The worst first.
    pub troubles: Vec<Trouble>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Freshness {
    Fresh,
    Stale,
    /// It has never run, or has neither a `schedule` nor an arrival check to say how often it should.
    #[default]
    Unjudged,
}

#[derive(Debug, Serialize)]
pub struct TableHealth {
    pub name: String,
    /// None if they could not be counted.
    pub rows: Option<u64>,
    /// How many of them another parser version read.
    pub old_rows: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckCounts {
    pub pass: u64,
    pub fail: u64,
    pub no_data: u64,
}

impl SourceHealth {
    pub(super) fn never_run(source: &Source) -> Self {
        let table = |name: &str| TableHealth { name: name.to_owned(), rows: Some(0), old_rows: 0 };
        Self {
            name: source.name.clone(),
            tables: source.tables.iter().map(|declared| table(&declared.name)).collect(),
            troubles: vec![never_run(source)],
            ..Self::default()
        }
    }

    pub(super) async fn read(db: &mut Db, declared: Declared<'_>, at: Timestamp) -> Result<Self> {
        let Declared { source, .. } = declared;
        let (runs, troubles) = Runs::read(db, source, at).await?;
        let mut health = Self { name: source.name.clone(), runs, troubles, ..Self::default() };
        for stock in Stock::take(db, source, declared.version).await? {
            health.add_table(source, stock);
        }
        health.add_rejects(db).await?;
        if health.runs.last_run.is_none() {
            health.troubles.push(never_run(source));
        } else if let Err(error) = health.add_checks(db, source, at).await {
            health.troubles.push(Trouble::unreadable("its checks", error));
        }
        Ok(health)
    }

    fn add_table(&mut self, source: &Source, Stock { table: name, counted }: Stock) {
        let (table, reparse) = (format!("{}.{name}", source.name), [format!("reparse {}", source.name)]);
        let (rows, old_rows) = counted.as_ref().map_or((None, 0), |counted| (Some(counted.rows), counted.old_rows));
        match counted {
            Ok(counted) if !counted.differences.is_empty() => {
                let text = format!("{table} no longer fits {}: {}", source.path, counted.differences.join("; "));
                self.troubles.push(Trouble::new(Level::Failing, Kind::Unfit, text, reparse));
            }
            Ok(_) if old_rows == 0 => {}
            Ok(counted) => {
                let text = match old_rows == counted.rows {
                    true => format!("every row of {table} was read by an earlier parser version"),
                    false => format!(
                        "{table} mixes parser versions: an earlier one read {} of its {}",
                        grouped(old_rows),
                        amount(counted.rows, "row")
                    ),
                };
                self.troubles.push(Trouble::new(Level::Warning, Kind::OldParser, text, reparse));
            }
            Err(error @ LoadError::Foreign { .. }) => {
                self.troubles.push(Trouble::new(Level::Failing, Kind::Unfit, error.to_string(), []));
            }
            Err(error) => self.troubles.push(Trouble::unreadable(&table, error)),
        }
        self.tables.push(TableHealth { name, rows, old_rows });
    }

    async fn add_rejects(&mut self, db: &mut Db) -> Result<()> {
        let query = format!(
            "SELECT json_build_array(count(*), reason || ' in ' || table_name || '.' || column_name)::text FROM creel.rejects
             WHERE source = {} AND status = 'pending' GROUP BY reason, table_name, column_name
             ORDER BY count(*) DESC, reason, table_name, column_name",
            literal(&self.name)
        );
        let groups = db.texts(query).await?;
        let groups: Vec<(u64, String)> =
            groups.iter().map(|group| serde_json::from_str(group)).collect::<serde_json::Result<_>>()?;
        self.pending_rejects = groups.iter().map(|(count, _)| count).sum();
        if let Some((count, commonest)) = groups.first() {
            let share = if groups.len() == 1 { ":".to_owned() } else { format!(", {} of them", grouped(*count)) };
            let text = format!("{} pending{share} {commonest}", amount(self.pending_rejects, "reject"));
            self.troubles.push(Trouble::new(
                Level::Warning,
                Kind::Rejects,
                text,
                [format!("rejects list {}", self.name)],
            ));
        }
        Ok(())
    }

    async fn add_checks(&mut self, db: &mut Db, source: &Source, at: Timestamp) -> Result<()> {
        self.last_arrival = arrivals::last(db, source, at).await?;
        let arrival = checks::arrival(db, source, at).await?;
        if arrival.iter().any(|outcome| outcome.status == Status::Fail) {
            self.freshness = Freshness::Stale;
        } else if arrival.iter().any(|outcome| outcome.status == Status::Pass) {
            self.freshness = Freshness::Fresh;
        }
        let recorded = checks::latest(db, source).await?;
        let mut all =
            Vec::from_iter(arrival.iter().chain(recorded.iter().filter(|it| it.kind != checks::Kind::Arrival)));
        all.sort_by_key(|outcome| outcome.severity);
        for outcome in all {
            match outcome.status {
                Status::Pass => self.checks.pass += 1,
                Status::NoData => self.checks.no_data += 1,
                Status::Fail => {
                    self.checks.fail += 1;
                    self.troubles.push(self.of_check(source, outcome, at).with_check(&outcome.name));
                }
            }
        }
        self.troubles.extend(self.unjudged(source, &recorded));
        Ok(())
    }

    /// Rows that came by `load`, and a check that is new, wait for the next `run` or `check`.
    fn unjudged(&self, source: &Source, recorded: &[Outcome]) -> Option<Trouble> {
        let came = self.last_arrival.filter(|_| !self.runs.is_busy)?;
        let is_judged =
            |name| recorded.iter().any(|last| last.name == name && came.duration_since(last.checked_at) < RESULT_LAG);
        let others = source.checks.iter().filter(|check| check.test.arrival().is_none());
        let names = Vec::from_iter(others.map(|check| &*check.name).filter(|name| !is_judged(*name)));
        let text = format!("the latest rows have not been judged by {}", names.join(", "));
        (!names.is_empty()).then(|| Trouble::new(Level::Warning, Kind::Check, text, [format!("check {}", source.name)]))
    }

    fn of_check(&self, source: &Source, outcome: &Outcome, at: Timestamp) -> Trouble {
        let Outcome { name, severity, reason, .. } = outcome;
        if outcome.kind != checks::Kind::Arrival {
            let text = format!("{severity} {name} failed {}: {reason}", ago(outcome.checked_at, at));
            return Trouble::new(Level::of(*severity), Kind::Check, text, [format!("check {}", source.name)]);
        }
        let mut stale =
            Trouble::new(Level::of(*severity), Kind::Stale, format!("{severity}: {reason}"), [bring_rows(source)]);
        let last = self.runs.last_run.as_ref().filter(|_| !self.runs.is_busy);
        let due = last.and_then(|run| source.schedule.as_ref()?.next_after(run.finished_at.unwrap_or(run.started_at)));
        if let Some(due) = due.filter(|due| *due < at) {
            stale.text += &format!("; a run was due {} and none has started", ago(due, at));
            stale.next.push("schedule".to_owned());
        }
        stale
    }
}

fn bring_rows(source: &Source) -> String {
    match source.has_starts() {
        true => format!("run {}", source.name),
        false => format!("raw import {} FILE.warc", source.name),
    }
}

/// A source with a schedule or an arrival check is meant to be running, so it fails from the start.
fn never_run(source: &Source) -> Trouble {
    let is_awaited = source.schedule.is_some() || source.checks.iter().any(|check| check.test.arrival().is_some());
    let level = if is_awaited { Level::Failing } else { Level::Warning };
    Trouble::new(level, Kind::NeverRun, "the database has no run of it yet", [bring_rows(source)])
}
