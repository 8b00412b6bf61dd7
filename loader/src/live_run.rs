//! A run that is being fetched now: its entry in the ledger, and its rows staged as they arrive.

use std::collections::BTreeSet;

use creel_shared::archive::{Command, Ending, Format, RunEnd};
use creel_shared::project::Source;
use creel_shared::reading::ReadPage;
use creel_shared::response::now;
use creel_shared::run_id::RunId;
use jiff::Timestamp;
use tokio::sync::mpsc;

use crate::db::Result;
use crate::ledger::{self, Ledger, RunRow, Status, Step};
use crate::loader::Loader;
use crate::publish::{Closed, Target};
use crate::report::RunReport;
use crate::schema;
use crate::sql::literal;
use crate::stage::Stage;

#[derive(Debug, Clone, Copy)]
pub struct OpenRun {
    pub id: RunId,
    /// No run sorts after it, so its rows can go straight on top of the tables.
    pub is_newest: bool,
    pub(crate) command: Command,
    pub(crate) started_at: Timestamp,
}

impl OpenRun {
    pub fn end(&self, source: &Source, ending: Ending, segments: u32, finished_at: Timestamp) -> RunEnd {
        RunEnd {
            format: Format::CURRENT,
            command: self.command,
            ending,
            started_at: self.started_at,
            finished_at,
            window_start: None,
            window_end: None,
            segments,
            pages: source.pages.iter().map(|page| page.name.clone()).collect(),
            hosts: source.fetch.hosts.clone(),
        }
    }
}

pub struct StagedRun(Stage);

impl Loader {
    /// The ids in the archive or the ledger, which a new run must not take.
    pub async fn run_ids(&mut self) -> Result<BTreeSet<RunId>> {
        let entries = ledger::entries(&mut self.db, &self.context.source.name).await?;
        Ok(self.context.archive.runs().await?.into_iter().chain(entries.iter().map(|entry| entry.id)).collect())
    }

    pub async fn begin_run(&mut self, command: Command) -> Result<OpenRun> {
        self.mark_abandoned_runs().await?;
        let (taken, started_at) = (self.run_ids().await?, now());
        let id = RunId::free_at(started_at, |id| taken.contains(&id));
        let row = RunRow::new(&self.context.source.name, id, command, started_at, Status::Running);
        Ledger::LIVE.write_run(&mut self.db, row).await?;
        Ok(OpenRun { id, is_newest: taken.last().is_none_or(|last| *last < id), command, started_at })
    }

    /// This loader holds the lock, so a run that still says `running` has lost its process.
    pub(crate) async fn mark_abandoned_runs(&mut self) -> Result<()> {
        let sql = format!(
            "UPDATE creel.runs SET status = 'interrupted', error = 'the run was cut short'
             WHERE source = {} AND status = 'running'",
            literal(&self.context.source.name)
        );
        self.db.run(sql).await.map(drop)
    }

    /// Stages pages until their sender is dropped.
    pub async fn stage(&mut self, run: &OpenRun, mut pages: mpsc::Receiver<ReadPage>) -> Result<StagedRun> {
        let Self { db, context, .. } = self;
        let mut stage = Stage::new(db, &context.source, run.id).await?;
        while let Some(page) = pages.recv().await {
            stage.push(db, &context.decisions, &page).await?;
        }
        Ok(StagedRun(stage))
    }

    /// Judges a run that has just ended and, unless it is held, publishes it.
    pub async fn publish(&mut self, StagedRun(stage): StagedRun, end: &RunEnd) -> Result<RunReport> {
        let closed = self.close(stage, end).await?;
        let Self { db, context, .. } = self;
        let tables = schema::inspect(db, &context.source, false).await?;
        tables.iter().try_for_each(schema::Fitted::require_fit)?;
        let mut target = Target::new(db, Ledger::LIVE, &tables, closed.stage.run).await?;
        closed.settle(db, context, &mut target, &|_| false).await
    }

    /// Records a run's fetches and leaves its rows for a later `load`.
    pub async fn leave_waiting(&mut self, StagedRun(stage): StagedRun, end: &RunEnd) -> Result<RunReport> {
        let closed = self.close(stage, end).await?;
        let mut report = closed.report(Status::Fetched);
        if end.ending == Ending::CutShort {
            report.status = Status::Interrupted;
        }
        let (db, source) = (&mut self.db, &self.context.source.name);
        Ledger::LIVE.write_fetches(db, source, report.id).await?;
        Ledger::LIVE.write_run(db, RunRow::of(source, end, &report)).await?;
        Ok(report)
    }

    /// Enters an imported run in the ledger, as waiting for `load`.
    pub async fn enter_import(&mut self, id: RunId, end: &RunEnd) -> Result<()> {
        let row = RunRow::new(&self.context.source.name, id, end.command, end.started_at, Status::Fetched);
        Ledger::LIVE.write_run(&mut self.db, row.with("finished_at", end.finished_at.to_string())).await
    }

    async fn close<'a>(&mut self, stage: Stage, end: &'a RunEnd) -> Result<Closed<'a>> {
        let closed = Closed::new(&mut self.db, stage, end).await?;
        let pages = closed.report(Status::Fetched).pages;
        let took = end.finished_at.duration_since(end.started_at).unsigned_abs();
        let step = Step::done("fetch", pages.ok + pages.gone + pages.unread(), pages.ok, took);
        Ledger::LIVE.write_step(&mut self.db, &self.context.source.name, Some(closed.stage.run), step).await?;
        Ok(closed)
    }
}
