//! `creel run` and `creel fetch`: a crawl whose pages go to the archive and to staging at once.
//!
//! Fetching is the one step that cannot be repeated, so trouble in the database does not end it: the
//! run is archived, and a later command loads it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use creel_fetcher::{Crawl, Progress};
use creel_loader::{Loader, OpenRun, Rejudge, RunReport, StagedRun};
use creel_shared::archive::{Command, Ending, RunEnd};
use creel_shared::project::Problems;
use creel_shared::response::now;
use creel_shared::secret::Vault;
use creel_shared::text::printable;
use tokio::sync::mpsc;

use super::load;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::{Project, Ready};
use crate::stop::Stop;
use crate::{progress, summary};

/// Pages that are parsed and wait to be staged.
const PAGES_WAITING: usize = 64;

pub async fn run(console: &Console, stop: &Stop, names: &[String], command: Command) -> Result<Exit> {
    let project = Project::open()?;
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
    let missing = chosen.iter().filter_map(|ready| Vault::open(&ready.source).err());
    Problems(missing.flat_map(|Problems(problems)| problems).collect()).or(())?;
    let mut exit = Exit::Success;
    for ready in chosen {
        let outcome = Run { console, stop, project: &project, ready }.source(command).await;
        exit = exit.max(outcome.unwrap_or_else(|error| Exit::report(&error)));
        if stop.is_asked() {
            return Ok(exit.max(Exit::Failure));
        }
    }
    Ok(exit)
}

struct Run<'a> {
    console: &'a Console,
    stop: &'a Stop,
    project: &'a Project,
    ready: &'a Ready,
}

impl Run<'_> {
    async fn source(&self, command: Command) -> Result<Exit> {
        let Self { console, stop, project, ready } = *self;
        let mut loader = stop.or(project.loader(ready)).await?;
        stop.or(loader.claim_open_run()).await?;
        let (mut exit, mut may_publish) = (Exit::Success, command == Command::Run);
        if may_publish {
            stop.or(loader.prepare_tables()).await?;
            match self.catch_up(&mut loader).await {
                Ok(caught_up) => exit = caught_up,
                Err(error) if stop.is_asked() => return Err(error),
                Err(error) => (exit, may_publish) = (Exit::report(&error), false),
            }
        }

        let run = loader.begin_run(command).await?;
        tracing::info!(source = ready.source.name, run = %run.id, "{}", if run.is_resumed { "resuming" } else { "fetching" });
        let is_restaged = run.is_resumed || ready.source.reads_parents();
        let (mut end, mut staged) = match self.crawl(&mut loader, &run, may_publish && !is_restaged).await {
            Ok(crawled) => crawled,
            Err(error) => {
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
                loader.record_failure(Some(run.id), "publish", &error.to_string()).await;
                let retry = console.command(&format!("load {}", ready.source.name));
                return Err(error).context(format!("run {} is archived, and `{retry}` will load it", run.id));
            }
        };
        if may_publish && !run.is_newest {
            // The archive has a run with a later time, so this one is replayed into its place.
            return Ok(exit.max(stop.or(load::load(console, ready, &mut loader, Rejudge::IfChanged)).await?));
        }
        Ok(exit.max(load::conclude(console, ready, &mut loader, &[report]).await?))
    }

    /// Loads earlier runs that are waiting. They are logged; the result and the exit are this run's.
    async fn catch_up(&self, loader: &mut Loader) -> Result<Exit> {
        let source = &self.ready.source;
        let loaded = self.stop.or(load::with_progress(source, loader, Rejudge::IfChanged)).await?;
        for report in &loaded.reports {
            let headline = summary::run::headline(source, report);
            match report.error() {
                None => tracing::info!("{headline}"),
                Some(why) => tracing::warn!("{headline}: {}", printable(&why)),
            }
            load::log_new_fields(source, report);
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
