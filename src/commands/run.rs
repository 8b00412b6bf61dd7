//! `creel run` and `creel fetch`: a crawl whose pages go to the archive and to staging at once.
//!
//! Fetching is the one step that cannot be repeated, so trouble in the database does not end it: the
//! run is archived, and a later command loads it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use creel_fetcher::{Crawl, Drops, Progress};
use creel_loader::{Loader, OpenRun, Rejudge, RunReport, StagedRun};
use creel_shared::archive::{Command, Ending, RunEnd};
use creel_shared::response::now;
use creel_shared::steps::{Backfill, Planner};
use creel_shared::text::printable;
use creel_shared::window::Window;
use tokio::sync::mpsc;

use super::{check, load, refresh};
use crate::alerting::{self, Pulse};
use crate::cli::Range;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::{Project, Ready};
use crate::stop::Stop;
use crate::{progress, summary};

/// Pages that are parsed and wait to be staged.
const PAGES_WAITING: usize = 64;

pub async fn run(console: &Console, stop: &Stop, names: &[String], command: Command, range: &Range) -> Result<Exit> {
    let (project, layers) = match command {
        Command::Run => {
            let (project, layers) = stop.or(alerting::before_runs(names)).await?;
            (project, Some(layers))
        }
        _ => (stop.or(alerting::of_files(Project::open())).await?, None),
    };
    if project.sources.is_empty() {
        let refresh = console.command("refresh");
        return Err(Usage(format!("this project has no sources; `{refresh}` refreshes its derived tables")).into());
    }
    let has_start = |ready: &Ready| ready.source.has_starts();
    let no_start = |path: &str| Usage(format!("{path} has no `start` URL, so there is nothing to fetch"));
    for name in names {
        let ready = project.source(name)?;
        if !has_start(ready) {
            return Err(no_start(&ready.source.path).into());
        }
    }
    let is_chosen = |ready: &&Ready| has_start(ready) && (names.is_empty() || names.contains(&ready.source.name));
    let chosen: Vec<&Ready> = project.sources.iter().filter(is_chosen).collect();
    if chosen.is_empty() {
        return Err(no_start("this project").into());
    }
    let mut pulse = Pulse::new(&project.settings, stop, command);
    pulse.require_secrets(&chosen).await?;
    let backfills = chosen.iter().map(|ready| backfill(ready, range)).collect::<Result<Vec<_>, _>>()?;
    let (mut exit, mut ran) = (Exit::Success, Vec::new());
    for (ready, backfill) in chosen.into_iter().zip(backfills) {
        let run = Run { console, stop, project: &project, ready, command };
        let outcome = pulse.watch(&ready.source, run.source(backfill)).await;
        let outcome = outcome.unwrap_or_else(|error| Exit::report(&error));
        exit = exit.max(outcome);
        match outcome {
            Exit::Usage => {}
            // The command that holds it may hang, and would then never check it.
            Exit::Busy => ran.push((&*ready.source, check::Part::Arrivals)),
            _ => ran.push((&*ready.source, check::Part::All)),
        }
        if stop.is_asked() {
            return Ok(pulse.end(exit.max(Exit::Failure)).await);
        }
    }
    if let Some(layers) = &layers {
        let idle = project.sources.iter().filter(|ready| !is_chosen(ready)).map(|ready| &*ready.source);
        exit = exit.max(refresh::after_run(console, stop, &project.settings, layers, idle).await);
        if !stop.is_asked() {
            exit = exit.max(check::after_run(console, stop, &project.settings, &ran).await);
        }
    }
    Ok(pulse.end(exit).await)
}

fn backfill(ready: &Ready, range: &Range) -> Result<Backfill, Usage> {
    let time = |flag, text: &Option<String>| text.as_deref().map(|text| ready.time(flag, text)).transpose();
    let backfill =
        Backfill { start: time("--start", &range.start)?, end: time("--end", &range.end)?, refetch: range.refetch };
    let path = &ready.source.path;
    let start = match ready.source.incremental.as_ref().map(|incremental| incremental.origin().time()) {
        _ if !backfill.is_asked_for() => return Ok(backfill),
        None => return Err(Usage(format!("{path} has no [incremental] section, so it has no windows to backfill"))),
        Some(None) => {
            return Err(Usage(format!("{path} counts by id, so it has no times to backfill; see `full_every`")));
        }
        Some(Some(origin)) => backfill.start.unwrap_or(origin),
    };
    match backfill.end {
        Some(end) if end <= start => {
            Err(Usage(format!("--end, {end}, must be after the start, {start}, and is itself left out")))
        }
        _ if start >= now() => Err(Usage(format!("the backfill would start at {start}, which is in the future"))),
        _ => Ok(backfill),
    }
}

/// All that one command does for one source.
pub(super) struct Run<'a> {
    pub console: &'a Console,
    pub stop: &'a Stop,
    pub project: &'a Project,
    pub ready: &'a Ready,
    pub command: Command,
}

/// The source's lock, and whether its tables are up to date with the archive, so that a new run can go on top.
struct Hold {
    loader: Loader,
    may_publish: bool,
}

impl Run<'_> {
    pub async fn source(&self, backfill: Backfill) -> Result<Exit> {
        let Self { stop, project, ready, command, .. } = *self;
        let mut loader = stop.or(project.loader(ready)).await?;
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
        let hold = &mut Hold { loader, may_publish };
        Ok(exit.max(match Planner::of(&ready.source) {
            None => self.once(hold, None, false).await?,
            Some(planner) => self.windows(hold, &planner, resumed, backfill).await?,
        }))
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
            let why = match backfill.is_asked_for() {
                true => "every step of that time has been fetched; --refetch fetches them again",
                false => "its `start` is in the future, so there is nothing to fetch yet",
            };
            self.console.summary(&[format!("{}: {why}", self.ready.source.name)])?;
        }
        Ok(Exit::Success)
    }

    /// Makes one run. If `more_follow` and it goes well, it is told in one line.
    async fn once(&self, hold: &mut Hold, window: Option<Window>, more_follow: bool) -> Result<Exit> {
        let (Self { console, stop, ready, command, .. }, Hold { loader, may_publish }) = (self, hold);
        let mut may_publish = *may_publish;
        anyhow::ensure!(!stop.is_asked(), "interrupted");
        let run = loader.begin_run(*command, window).await?;
        tracing::info!(source = ready.source.name, run = %run.id, "{}", if run.is_resumed { "resuming" } else { "fetching" });
        let is_restaged = run.is_resumed || ready.source.reads_parents();
        let (mut end, mut staged) = match self.crawl(loader, &run, may_publish && !is_restaged).await {
            Ok(crawled) => crawled,
            Err(error) => {
                alerting::note_error(Some(run.id), "fetch", &error);
                loader.record_failure(Some(run.id), "fetch", &error.to_string()).await;
                return Err(error);
            }
        };
        let has_ended = end.ending != Ending::CutShort;
        may_publish &= has_ended;
        let settled = async {
            if has_ended && staged.is_ok() && is_restaged {
                let pages = loader.pages_replayed();
                let restaged = stop.or(loader.restage(&run, &mut end));
                staged =
                    progress::during(ready.source.name.clone(), || (pages.load(Ordering::Relaxed), None), restaged)
                        .await;
            }
            if may_publish && run.is_newest {
                return stop.or(loader.publish(staged?, &end)).await;
            }
            Ok(loader.leave_waiting(staged?, &end).await?)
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
            window: run.window.clone(),
            drops: Drops { past: loader.dropped_files().await?, credentials: self.project.settings.credentials },
            reader: reader.clone(),
            progress: counts.clone(),
            stop: self.stop.0.clone(),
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
