//! A run that is being fetched now: its entry in the ledger, and its rows staged as they arrive.

use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;

use creel_shared::archive::{Command, Ending, Format, RunEnd};
use creel_shared::project::Source;
use creel_shared::reading::ReadPage;
use creel_shared::response::now;
use creel_shared::run_id::RunId;
use creel_shared::window::Window;
use futures::TryStreamExt;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::copy::Sink;
use crate::db::Result;
use crate::error::LoadError;
use crate::layout::Layout;
use crate::ledger::{self, Ledger, RunRow, Settled, Status, Step};
use crate::loader::{Context, Loader};
use crate::publish::Closed;
use crate::replay::runs::{End, Runs};
use crate::report::RunReport;
use crate::roll::Roll;
use crate::schema;
use crate::sql::literal;
use crate::stage::{self, Stage, Wanted};
use crate::target::Target;

/// To be woken for a page costs more than to stage it, so those of a fast crawl are left to gather.
const GATHERING: Duration = Duration::from_millis(2);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenRun {
    pub id: RunId,
    pub window: Option<Window>,
    /// No run sorts after it, so its rows can go straight on top of the tables.
    pub is_newest: bool,
    /// Part of it is in the archive already.
    pub is_resumed: bool,
    pub(crate) command: Command,
    pub(crate) started_at: Timestamp,
}

impl OpenRun {
    pub fn end(&self, source: &Source, ending: Ending, segments: u32, finished_at: Timestamp) -> RunEnd {
        let (window_start, window_end) = self.window.as_ref().and_then(|window| window.span.times()).unzip();
        RunEnd {
            format: Format::CURRENT,
            command: self.command,
            ending,
            started_at: self.started_at,
            finished_at,
            window_start,
            window_end,
            window: self.window.clone(),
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
        Ok(Roll::read(&mut self.db, &self.context).await?.taken)
    }

    /// The runs that the archive had when this one began, in order.
    pub fn runs_archived_at(&self, run: &OpenRun) -> Option<Vec<RunId>> {
        let archived = self.roll.as_ref()?.archived.iter().copied();
        Some(archived.filter(|id| run.is_resumed || *id != run.id).collect())
    }

    /// Claims the latest run for [`Loader::begin_run`] to go on with, if it was left open within
    /// `resume_within` and would make the same requests today. A load then leaves it alone. Gives its window.
    pub async fn claim_open_run(&mut self) -> Result<Option<Window>> {
        let (db, Context { source, archive, resumed, .. }) = (&mut self.db, &mut self.context);
        let Some(run) = archive.runs().await?.pop() else { return Ok(None) };
        let is_recent = now().duration_since(run.start()).unsigned_abs() < source.fetch.resume_within;
        if !is_recent || archive.end(run).await?.is_some() || ledger::is_beside_a_gap(db, &source.name, run).await? {
            return Ok(None);
        }
        let (mut lines, mut plan, mut window) = (pin!(archive.manifest(run)), None, None);
        loop {
            match lines.try_next().await {
                Ok(Some(fetch)) => (plan, window) = (plan.or(fetch.notes.plan), window.or(fetch.notes.window)),
                Ok(None) => break,
                Err(error) if error.is_loss() => return Ok(None),
                Err(error) => return Err(error.into()),
            }
        }
        *resumed = (plan == Some(source.request_plan())).then_some(run);
        Ok(resumed.and(window).map(|window| *window))
    }

    /// If a run has been claimed, `window` must be its own.
    pub async fn begin_run(&mut self, command: Command, window: Option<Window>) -> Result<OpenRun> {
        if self.roll.is_none() {
            self.mark_abandoned_runs().await?;
        }
        self.begin(command, window).await
    }

    /// Begins a run that is fetched at the same time as those that were begun just before.
    pub async fn begin_another_run(&mut self, command: Command, window: Option<Window>) -> Result<OpenRun> {
        self.begin(command, window.map(|window| Window { is_early: true, ..window })).await
    }

    async fn begin(&mut self, command: Command, window: Option<Window>) -> Result<OpenRun> {
        let roll = match &mut self.roll {
            Some(roll) => roll,
            none => none.insert(Roll::read(&mut self.db, &self.context).await?),
        };
        let resumed = self.context.resumed.take();
        let started_at = resumed.map_or_else(now, RunId::start);
        let id = resumed.unwrap_or_else(|| roll.add(started_at));
        let row = RunRow::new(&self.context.source.name, id, command, started_at, Status::Running);
        Ledger::LIVE.write_run(&mut self.db, row.with_window(window.as_ref())).await?;
        let is_newest = resumed.is_some() || roll.taken.last() == Some(&id);
        Ok(OpenRun { id, window, is_newest, is_resumed: resumed.is_some(), command, started_at })
    }

    /// Takes back runs that were begun by a worker which died before it could have them fetched.
    pub async fn forget_unfetched_runs(&mut self) -> Result<()> {
        let archived = literal(serde_json::to_string(&self.context.archive.runs().await?)?);
        let sql = format!(
            "DELETE FROM creel.runs WHERE source = {} AND status = 'running' AND NOT {archived}::jsonb ? id",
            literal(&self.context.source.name)
        );
        self.db.run(sql).await.map(drop)
    }

    /// What became of a run, if it has been judged.
    pub async fn settled(&mut self, run: RunId) -> Result<Option<Settled>> {
        ledger::settled(&mut self.db, &self.context.source.name, run).await
    }

    /// Whether the tables hold a run that was fetched after this one.
    pub async fn has_published_since(&mut self, run: RunId) -> Result<bool> {
        let entries = ledger::entries(&mut self.db, &self.context.source.name).await?;
        Ok(entries.iter().any(|entry| entry.id > run && entry.status.is_published()))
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

    /// Stages pages until their sender is dropped. Once `wanted` says no, the rest of a large file is passed over,
    /// and the run can then be left waiting or staged again, but not published.
    pub async fn stage(
        &mut self,
        run: &OpenRun,
        mut pages: mpsc::Receiver<ReadPage>,
        wanted: Wanted<'_>,
    ) -> Result<StagedRun> {
        let Self { db, context, .. } = self;
        stage::clear(db, &context.source).await?;
        let have_rows = stage::have_rows(db, live_tables(&context.source)).await?;
        let mut stage = Stage::new(&context.source, run.id, &context.source.fetch.hosts, &have_rows);
        while wanted() && pages.is_empty() && !pages.is_closed() && stage.prepare(db).await? {}
        while let Some(page) = pages.recv().await {
            stage.push(&mut Sink::Db(db), &context.decisions, &page, wanted).await?;
            if pages.is_empty() {
                tokio::time::sleep(GATHERING).await;
            }
        }
        Ok(StagedRun(stage))
    }

    /// Stages a run again, from the archive: where its pages did not all come by, or came before the parents
    /// that they inherit from were known.
    pub async fn restage(&mut self, run: &OpenRun, end: &mut RunEnd) -> Result<StagedRun> {
        let Self { db, context, .. } = self;
        let have_rows = stage::have_rows(db, live_tables(&context.source)).await?;
        let mut runs = Runs::start(context, vec![(run.id, End::Known(Box::new(end.clone())))], have_rows);
        let stage;
        (stage, *end) = runs.stage_next(db, context).await?;
        runs.losses.messages().iter().for_each(|loss| tracing::error!("{loss}"));
        Ok(StagedRun(stage))
    }

    /// Judges a run that has just ended and, unless it is held, publishes it.
    pub async fn publish(&mut self, StagedRun(stage): StagedRun, end: &RunEnd) -> Result<RunReport> {
        if stage.lacks_rows {
            return Err(LoadError::Interrupted);
        }
        let closed = self.close(stage, end).await?;
        let Self { db, context, on_top, .. } = self;
        let tables = schema::inspect(db, &context.source, false).await?;
        tables.iter().try_for_each(schema::Fitted::require_fit)?;
        let mut target = match on_top.take() {
            Some(target) => target,
            None => Target::new(db, Ledger::LIVE, &context.source.name, &tables, closed.stage.run).await?,
        };
        let report = closed.settle(db, context, &mut target, &|_| false).await?;
        *on_top = Some(target);
        Ok(report)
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
        let step = Step::done("fetch", pages.all(), pages.ok, took);
        Ledger::LIVE.write_step(&mut self.db, &self.context.source.name, Some(closed.stage.run), step).await?;
        Ok(closed)
    }
}

fn live_tables(source: &Source) -> Vec<String> {
    Layout::all(source).iter().map(|layout| layout.live().current).collect()
}
