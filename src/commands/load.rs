//! `creel load`, and the telling of loaded runs, which `run` and `rejects exempt` share.

use anyhow::Result;
use creel_loader::{LoadError, Loaded, Loader, Refusal, Rejudge, RunReport, field_list};
use creel_shared::project::{Load, Source};
use creel_shared::run_id::RunId;
use creel_shared::text::{counted, printable};

use crate::alerting::{self, Watch};
use crate::console::Console;
use crate::exit::Exit;
use crate::project::{self, Project, Ready};
use crate::stop::Stop;
use crate::{logging, progress, summary};

pub async fn run(
    console: &Console,
    stop: &Stop,
    name: &str,
    accept: Option<RunId>,
    note: Option<String>,
) -> Result<Exit> {
    let project = alerting::of_files(Project::open()).await?;
    let ready = project.source(name)?;
    let watch = Watch { settings: &project.settings, source: &ready.source, command: "load" };
    watch.over(stop, load_waiting(console, &project, ready, accept, note)).await
}

async fn load_waiting(
    console: &Console,
    project: &Project,
    ready: &Ready,
    accept: Option<RunId>,
    note: Option<String>,
) -> Result<Exit> {
    let mut loader = project.loader(ready).await?;
    loader.prepare_tables().await?;
    if let Some(run) = accept {
        loader.accept(run, note).await?;
    }
    let rejudge = if accept.is_some() { Rejudge::IfChanged } else { Rejudge::Last };
    let loaded = with_progress(&ready.source, &mut loader, rejudge).await?;
    let exit = tell(console, ready, &mut loader, &loaded).await?;
    if loaded.reports.iter().any(|report| report.status.is_published()) {
        console.summary(refresh_step(console).as_slice())?;
    }
    Ok(exit)
}

/// For a command that publishes rows and refreshes nothing.
pub(super) fn refresh_step(console: &Console) -> Option<String> {
    project::has_definitions().then(|| format!("Next, for the derived tables: {}", console.command("refresh")))
}

pub(super) async fn load(console: &Console, ready: &Ready, loader: &mut Loader, rejudge: Rejudge) -> Result<Exit> {
    let loaded = with_progress(&ready.source, loader, rejudge).await?;
    tell(console, ready, loader, &loaded).await
}

async fn tell(console: &Console, ready: &Ready, loader: &mut Loader, loaded: &Loaded) -> Result<Exit> {
    let source = &ready.source;
    if loaded.reports.is_empty() && !loaded.refusal.stands() {
        console.summary(&[format!("{}: no run is waiting to be loaded", source.name)])?;
    }
    let exit = conclude(console, ready, loader, &loaded.reports).await?;
    Ok(exit.max(complain(console, source, &loaded.losses, &loaded.refusal)))
}

pub(super) async fn with_progress(source: &Source, loader: &mut Loader, rejudge: Rejudge) -> Result<Loaded, LoadError> {
    progress::replaying(source.name.clone(), loader.pages_replayed(), loader.load(rejudge)).await
}

/// Prints what became of some runs and what to do next, and gives their exit.
pub(super) async fn conclude(
    console: &Console,
    ready: &Ready,
    loader: &mut Loader,
    reports: &[RunReport],
) -> Result<Exit> {
    let source = &ready.source;
    alerting::note_runs(reports);
    let exit = |report: &&RunReport| Exit::of_run(report, source);
    let Some(worst) = reports.iter().max_by_key(exit) else { return Ok(Exit::Success) };
    if !console.is_watched() {
        for (report, why) in reports.iter().filter_map(|report| Some((report, report.error()?))) {
            tracing::warn!(source = source.name, run = %report.id, status = %report.status, "{}", printable(&why));
        }
        reports.iter().for_each(|report| log_findings(source, report));
    }
    let mut lines: Vec<String> = reports.iter().flat_map(|report| summary::run::lines(source, report)).collect();
    lines.extend(summary::run::next_steps(console, source, worst));
    let ids: Vec<RunId> = reports.iter().map(|report| report.id).collect();
    console.report(&lines, &loader.runs_as_json(&ids).await?)?;
    if reports.iter().any(|report| report.status.is_published()) {
        warn_of_old_rows(console, source, loader).await?;
    }
    Ok(exit(&worst))
}

pub(super) fn log_findings(source: &Source, report: &RunReport) {
    let missed = report.rows().changed();
    if report.is_a_full_pass() && missed > 0 {
        tracing::warn!(source = source.name, run = %report.id, "the steps had missed {}", counted(missed, "row"));
    }
    for (table, fields) in report.new_fields() {
        tracing::warn!(source = source.name, run = %report.id, "new fields in {table}: {}", field_list(fields));
    }
}

pub(super) async fn warn_of_old_rows(console: &Console, source: &Source, loader: &mut Loader) -> Result<()> {
    for table in loader.tables_with_old_rows().await? {
        let reparse = console.command(&format!("reparse {}", source.name));
        tracing::warn!("{table} mixes parser versions; `{reparse}` reads every row with today's");
        if source
            .tables
            .iter()
            .any(|known| known.load == Load::Append && table == format!("{}.{}", source.name, known.name))
        {
            tracing::warn!("until then, {table} may have rows twice, or lack those that differ only in a new column");
        }
    }
    Ok(())
}

/// Names what the archive has lost and why a replay was refused, and gives the exit that these call for.
pub(super) fn complain(console: &Console, source: &Source, losses: &[String], refusal: &Refusal) -> Exit {
    losses.iter().for_each(|loss| logging::error(loss));
    if refusal.stands() {
        let why = summary::rebuild::refusal(console, source, refusal).join("\n");
        logging::error(&why);
        alerting::note_error(refusal.waiting, "load", why);
    }
    losses.iter().take(1).for_each(|loss| alerting::note_error(None, "load", loss));
    match (refusal.is_gated(), losses.is_empty()) {
        // Lost pages are the likely cause of any gate that tripped, so they decide the exit.
        (_, false) => Exit::Failure,
        (true, true) => Exit::Held,
        (false, true) => Exit::Success,
    }
}
