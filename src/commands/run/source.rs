//! One source's runs: each a crawl whose pages go to the archive and to staging at once.
//!
//! Fetching is the one step that cannot be repeated, so trouble in the database does not end it: the
//! run is archived, and a later command loads it.

use std::sync::Arc;

use anyhow::{Context, Result};
use creel_fetcher::{Crawl, Drops, Progress};
use creel_loader::{Loader, OpenRun, Rejudge, RunReport, StagedRun};
use creel_shared::archive::{Command, Ending, RunEnd};
use creel_shared::response::now;
use creel_shared::steps::{Backfill, Planner};
use creel_shared::text::printable;
use creel_shared::window::Window;
use tokio::sync::mpsc;

use crate::commands::load;
use crate::console::Console;
use crate::exit::Exit;
use crate::project::{Project, Ready};
use crate::stop::Stop;
use crate::{alerting, progress, summary};

/// Pages that are parsed and wait to be staged.
const PAGES_WAITING: usize = 64;

/// All that one command does for one source.
pub struct Run<'a> {
    pub console: &'a Console,
    pub stop: &'a Stop,
    pub project: &'a Project,
    pub ready: &'a Ready,
    pub command: Command,
}

/// The source's lock, and whether its tables are up to date with the archive, so that a new run can go on top.
pub struct Hold {
    pub loader: Loader,
    pub may_publish: bool,
}

impl Run<'_> {
    pub async fn source(&self, backfill: Backfill) -> Result<Exit> {
        let loader = self.stop.or(self.project.loader(self.ready)).await?;
        let (mut hold, resumed, exit) = self.prepare(loader).await?;
        Ok(exit.max(match Planner::of(&self.ready.source) {
            None => self.once(&mut hold, None, false).await?,
            Some(planner) => self.windows(&mut hold, &planner, resumed, backfill).await?,
        }))
    }

    /// Brings the tables up to date with the archive. Also gives the window of a run to resume, and the exit so far.
    pub async fn prepare(&self, mut loader: Loader) -> Result<(Hold, Option<Window>, Exit)> {
        let Self { stop, command, .. } = *self;
        let resumed = stop.or(loader.claim_open_run()).await?;
        let (mut exit, mut may_publish) = (Exit::Success, command == Command::Run);
        if may_publish {
            stop.or(loader.prepare_tables()).await?;
            match self.catch_up(&mut loader).await {
                Ok(caught_up) => exit = caught_up,
                Err(error) if stop.is_asked() => return Err(error),
                Err(error) => {
                    alerting::note_error(None, "load", &error);
                    (exit, may_publish) = (Exit::report(&error), false);
                }
            }
        }
        Ok((Hold { loader, may_publish }, resumed, exit))
    }

    /// Stops at the first window that does not go well, so that the same command starts there.
    async fn windows(
        &self,
        hold: &mut Hold,
        planner: &Planner<'_>,
        resumed: Option<Window>,
        backfill: Backfill,
    ) -> Result<Exit> {
        let mut has_run = resumed.is_some();
        let resumed = if has_run { self.once(hold, resumed, false).await? } else { Exit::Success };
        if resumed != Exit::Success {
            return Ok(resumed);
        }
        let standing = self.stop.or(hold.loader.standing()).await?;
        let mut steps = planner.steps(&standing, backfill, now()).peekable();
        while let Some(step) = steps.next() {
            match self.once(hold, Some(step), steps.peek().is_some()).await? {
                Exit::Success => has_run = true,
                stopped => return Ok(stopped),
            }
        }
        // After the steps, so that all it changes is what they missed.
        if let Some(pass) = planner.full_pass(&standing, now()).filter(|_| !backfill.is_asked_for()) {
            return self.once(hold, Some(pass), false).await;
        }
        if !has_run {
            self.say_nothing_is_due(backfill)?;
        }
        Ok(Exit::Success)
    }

    pub fn say_nothing_is_due(&self, backfill: Backfill) -> std::io::Result<()> {
        let why = match backfill.is_asked_for() {
            true => "every step of that time has been fetched; --refetch fetches them again",
            false => "its `start` is in the future, so there is nothing to fetch yet",
        };
        self.console.summary(&[format!("{}: {why}", self.ready.source.name)])
    }

    async fn once(&self, hold: &mut Hold, window: Option<Window>, more_follow: bool) -> Result<Exit> {
        anyhow::ensure!(!self.stop.is_asked(), "interrupted");
        let run = hold.loader.begin_run(self.command, window).await?;
        self.announce(&run);
        let is_restaged = run.is_resumed || self.ready.source.reads_parents();
        let (end, staged) = match self.crawl(&mut hold.loader, &run, hold.may_publish && !is_restaged).await {
            Ok(crawled) => crawled,
            Err(error) => return Err(self.fetch_failed(&mut hold.loader, &run, error).await),
        };
        let staged = Some(staged).filter(|staged| !is_restaged || staged.is_err() || end.ending == Ending::CutShort);
        self.settle(hold, &run, end, staged, more_follow).await
    }

    pub fn announce(&self, run: &OpenRun) {
        let doing = if run.is_resumed { "resuming" } else { "fetching" };
        tracing::info!(source = self.ready.source.name, run = %run.id, "{doing}");
    }

    /// Records the error, and gives it back.
    pub async fn fetch_failed(&self, loader: &mut Loader, run: &OpenRun, error: anyhow::Error) -> anyhow::Error {
        alerting::note_error(Some(run.id), "fetch", &error);
        loader.record_failure(Some(run.id), "fetch", &error.to_string()).await;
        error
    }

    /// Publishes a run, or leaves it waiting, and tells of it: in one line, if `more_follow` and it went well.
    /// One that is not `staged` is read from the archive.
    pub async fn settle(
        &self,
        hold: &mut Hold,
        run: &OpenRun,
        mut end: RunEnd,
        staged: Option<Result<StagedRun>>,
        more_follow: bool,
    ) -> Result<Exit> {
        let (Self { console, stop, ready, .. }, loader) = (self, &mut hold.loader);
        let may_publish = hold.may_publish && end.ending != Ending::CutShort;
        let settled = async {
            let staged = match staged {
                Some(staged) => staged?,
                None => {
                    let pages = loader.pages_replayed();
                    let restaged = stop.or(loader.restage(run, &mut end));
                    progress::replaying(ready.source.name.clone(), pages, restaged).await?
                }
            };
            if may_publish && run.is_newest {
                return stop.or(loader.publish(staged, &end)).await;
            }
            Ok(loader.leave_waiting(staged, &end).await?)
        };
        let report: RunReport = match settled.await {
            Ok(report) => report,
            Err(error) => {
                match stop.is_asked() {
                    true => loader.record_stop(run.id).await,
                    false => loader.record_failure(Some(run.id), "publish", &error.to_string()).await,
                }
                alerting::note_error(Some(run.id), "publish", &error);
                let retry = console.command(&format!("load {}", ready.source.name));
                return Err(error).context(format!("run {} is archived, and `{retry}` will load it", run.id));
            }
        };
        if may_publish && !run.is_newest {
            // The archive has a run with a later time, so this one is replayed into its place.
            return stop.or(load::load(console, ready, loader, Rejudge::IfChanged)).await;
        }
        if more_follow && report.is_unremarkable() {
            alerting::note_runs(std::slice::from_ref(&report));
            console
                .report(&[summary::run::in_brief(&ready.source, &report)], &loader.runs_as_json(&[run.id]).await?)?;
            return Ok(Exit::Success);
        }
        load::conclude(console, ready, loader, &[report]).await
    }

    /// Loads earlier runs that are waiting. They are logged; the result and the exit are this run's.
    async fn catch_up(&self, loader: &mut Loader) -> Result<Exit> {
        let source = &self.ready.source;
        let loaded = self.stop.or(load::with_progress(source, loader, Rejudge::IfChanged)).await?;
        alerting::note_earlier(&loaded.reports);
        for report in &loaded.reports {
            let headline = summary::run::headline(source, report);
            match report.error() {
                None => tracing::info!("{headline}"),
                Some(why) => tracing::warn!("{headline}: {}", printable(&why)),
            }
            load::log_findings(source, report);
        }
        // This run may yet be published, so what stopped an earlier one is a failure and no hold.
        Ok(load::complain(self.console, source, &loaded.losses, &loaded.refusal).min(Exit::Failure))
    }

    /// Fetches and stages. A run that finishes is closed in the archive; one that is stopped is left open.
    async fn crawl(&self, loader: &mut Loader, run: &OpenRun, needs_rows: bool) -> Result<(RunEnd, Result<StagedRun>)> {
        let (source, reader) = (&self.ready.source, self.ready.reader()?);
        let (archive, counts) = (self.project.archive(self.ready)?, Arc::new(Progress::default()));
        let crawl = Crawl {
            source: source.clone(),
            archive: archive.clone(),
            run: run.id,
            archived_runs: loader.runs_archived_at(run),
            window: run.window.clone(),
            drops: Drops { past: loader.dropped_files().await?, credentials: self.project.settings.credentials },
            reader: reader.clone(),
            progress: counts.clone(),
            stop: self.stop.0.clone(),
            share: None,
        };
        let (pages, to_stage) = mpsc::channel(PAGES_WAITING);
        let wanted = || needs_rows && !self.stop.is_asked();
        let both = async { tokio::join!(tokio::spawn(crawl.run(pages)), loader.stage(run, to_stage, &wanted)) };
        let (crawled, staged) =
            progress::during(source.name.clone(), || (counts.done(), Some(counts.found())), both).await;
        let crawled = crawled??;
        let end = run.end(source, crawled.ending, crawled.segments, now());
        if crawled.ending != Ending::CutShort {
            archive.write_end(run.id, &end).await?;
        }
        Ok((end, staged.map_err(Into::into)))
    }
}
