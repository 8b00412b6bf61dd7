//! A source's runs, as far as they still matter.

use creel_loader::db::{Db, Result};
use creel_loader::sql::literal;
use creel_loader::{PUBLISHED, Status, is_locked};
use creel_shared::project::{Load, Source};
use creel_shared::run_id::RunId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::trouble::{Kind, Level, Trouble, because};
use crate::phrases::{ago, amount};

/// How long a held run is spoken of once later runs are published, since nothing dismisses it.
const PASSED_OVER_DAYS: u32 = 7;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    /// As the ledger has it, but `interrupted` for a run whose command was killed.
    pub status: Status,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
    pub rows_read: u64,
    pub error: Option<String>,
    #[serde(skip_serializing)]
    pages: u64,
    #[serde(skip_serializing)]
    pages_unread: u64,
    #[serde(skip_serializing)]
    is_waiting: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Runs {
    pub last_run: Option<Run>,
    /// Whether a command holds the source now.
    pub is_busy: bool,
    /// Those that no published run follows, in fetch order.
    pub held_runs: Vec<RunId>,
    /// Archived and not loaded, in fetch order.
    pub waiting_runs: Vec<RunId>,
}

impl Runs {
    pub(super) async fn read(db: &mut Db, source: &Source, at: Timestamp) -> Result<(Self, Vec<Trouble>)> {
        // Asked before and after, so that a run which begins or ends meanwhile is not taken for killed.
        let was_busy = is_locked(db, &source.name).await?;
        let mut runs: Vec<Run> = db.records(&telling_runs(source, at)).await?;
        let is_busy = was_busy || is_locked(db, &source.name).await?;

        let name = &source.name;
        let published = runs.iter().rfind(|run| run.status.is_published()).map(|run| run.id);
        let (held, passed_over): (Vec<_>, Vec<_>) =
            runs.iter().filter(|run| run.status == Status::Held).partition(|run| Some(run.id) > published);
        let waiting = Vec::from_iter(runs.iter().filter(|run| run.is_waiting));
        let accept = |run: &Run| format!("load {name} --accept {}", run.id);
        let mut troubles = Vec::new();
        if let Some(run) = held.last() {
            let text = format!("{} not published{}", these(&held, at), because(run.error.as_deref()));
            troubles.push(Trouble::new(Level::Failing, Kind::Held, text, [format!("reparse {name}"), accept(run)]));
        }
        // A later snapshot is the whole table, so it makes up for any run before it.
        if let Some(run) = passed_over.last().filter(|_| source.tables.iter().any(|one| one.load != Load::Snapshot)) {
            let text = format!("{} not published, though later runs are", these(&passed_over, at));
            let next = [format!("reparse {name}"), accept(run)];
            troubles.push(Trouble::new(Level::Warning, Kind::Held, text + &because(run.error.as_deref()), next));
        }
        if let Some(run) = waiting.last().filter(|_| !is_busy) {
            let level = if run.status == Status::Fetched { Level::Warning } else { Level::Failing };
            let text = format!("{} archived and not loaded{}", these(&waiting, at), because(run.error.as_deref()));
            troubles.push(Trouble::new(level, Kind::Waiting, text, [format!("load {name}")]));
        }
        let last_ended = runs.iter().rfind(|run| !(is_busy && run.status == Status::Running));
        troubles.extend(last_ended.filter(|run| !run.is_waiting).and_then(|run| run.trouble(source, at)));

        let [held_runs, waiting_runs] = [held, waiting].map(|runs| runs.iter().map(|run| run.id).collect());
        let mut last_run = runs.pop();
        if let Some(run) = last_run.as_mut().filter(|run| run.status == Status::Running && !is_busy) {
            run.status = Status::Interrupted;
        }
        Ok((Self { last_run, is_busy, held_runs, waiting_runs }, troubles))
    }
}

impl Run {
    /// What is wrong with it as a source's latest run, given that no command is working on it.
    fn trouble(&self, source: &Source, at: Timestamp) -> Option<Trouble> {
        let is_allowed =
            self.pages_unread > 0 && !source.gates.max_failed_pages.is_exceeded_by(self.pages_unread, self.pages);
        let (level, kind, what) = match self.status {
            Status::Succeeded | Status::Fetched | Status::Held => return None,
            Status::Running => (Level::Failing, Kind::Killed, "was left unfinished by a command that is gone"),
            Status::Failed => (Level::Failing, Kind::Failed, "failed"),
            Status::Interrupted => (Level::Failing, Kind::Interrupted, "was interrupted"),
            Status::Partial => (if is_allowed { Level::Warning } else { Level::Failing }, Kind::Partial, "is partial"),
        };
        let text = format!("run {} ({}) {what}{}", self.id, ago(self.started_at, at), because(self.error.as_deref()));
        Some(Trouble::new(
            level,
            kind,
            text,
            [format!("{} {}", if source.has_starts() { "run" } else { "reparse" }, source.name)],
        ))
    }
}

/// Opens a sentence about some runs.
fn these(runs: &[&Run], at: Timestamp) -> String {
    match runs {
        [] => "no run is".to_owned(),
        [run] => format!("run {} ({}) is", run.id, ago(run.started_at, at)),
        [.., last] => {
            format!("{}, up to {} ({}), are", amount(runs.len() as u64, "run"), last.id, ago(last.started_at, at))
        }
    }
}

/// The last two runs, the last that is published, and those that are held or waiting, in fetch order.
fn telling_runs(source: &Source, at: Timestamp) -> String {
    let of_source = format!("source = {}", literal(&source.name));
    format!(
        "WITH published AS (
             SELECT coalesce(max(id), '') AS id FROM creel.runs WHERE {of_source} AND {PUBLISHED}
         )
         SELECT id, status, started_at, finished_at, rows_read, error, is_waiting, pages_blocked + pages_failed AS pages_unread,
             pages_ok + pages_blocked + pages_failed + pages_gone + pages_disallowed AS pages
         FROM creel.runs r, LATERAL (SELECT CASE WHEN judged_with IS NULL AND status <> 'running' THEN status = 'fetched' OR (
             SELECT count(*) > 0 FROM creel.steps WHERE {of_source} AND run_id = r.id AND step = 'publish'
         ) ELSE false END) w (is_waiting)
         WHERE {of_source} AND (
             is_waiting OR id = (TABLE published) OR id IN (SELECT id FROM creel.runs WHERE {of_source} ORDER BY id DESC LIMIT 2)
             OR status = 'held' AND (id > (TABLE published) OR started_at > '{at}'::timestamptz - interval '{PASSED_OVER_DAYS} days'))
         ORDER BY id"
    )
}
