//! `creel reparse`.

use anyhow::Result;
use creel_loader::{Loader, Rebuilt, Refusal, Reparse, Status};
use creel_shared::project::Source;

use super::load;
use crate::alerting::Watch;
use crate::console::Console;
use crate::exit::Exit;
use crate::project::{Project, Ready};
use crate::stop::Stop;
use crate::{cluster, progress, summary};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    source: String,
    /// Only from this fetch time on: an RFC 3339 time, or a date in the source's time zone
    #[arg(long, value_name = "T")]
    start: Option<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Publish the result even if gates trip
    #[arg(long)]
    accept: bool,
    /// Hand the work to `creel worker`s, or follow the same command if they are at it
    #[arg(long)]
    pub cluster: bool,
}

pub async fn run(console: &Console, stop: &Stop, arguments: Arguments) -> Result<Exit> {
    let Arguments { source, start, dry_run, accept, cluster } = arguments;
    let project = Project::open()?;
    let ready = project.source(&source)?;
    let options = Reparse { start: start.map(|text| ready.time("--start", &text)).transpose()?, dry_run, accept };
    match cluster {
        true => cluster::reparse(console, stop, &project, ready, options).await,
        false => stop.or(async { with(console, &project, ready, project.loader(ready).await?, options).await }).await,
    }
}

pub async fn with(
    console: &Console,
    project: &Project,
    ready: &Ready,
    mut loader: Loader,
    options: Reparse,
) -> Result<Exit> {
    let (source, name, Reparse { start, dry_run, accept }) = (&ready.source, &ready.source.name, options);
    let rebuilt = match progress::replaying(name.to_owned(), loader.pages_replayed(), loader.reparse(options)).await {
        Ok(rebuilt) => rebuilt,
        Err(error) => {
            if !dry_run {
                loader.record_failure(None, "reparse", &error.to_string()).await;
            }
            return Err(error.into());
        }
    };
    if rebuilt.runs.is_empty() && rebuilt.losses.is_empty() {
        let which = start.map_or(String::new(), |start| format!(" from {start} on"));
        console.summary(&[format!("{name}: the archive has no run{which}, so there is nothing to reparse")])?;
        return Ok(Exit::Success);
    }

    let mut lines = summary::rebuild::lines(source, &rebuilt, dry_run);
    let refusal = if accept { &Refusal::default() } else { &rebuilt.refusal };
    if dry_run {
        if !refusal.stands() {
            let from = start.map_or(String::new(), |start| format!(" --start {start}"));
            lines.push(format!("Next: {}", console.command(&format!("reparse {name}{from}"))));
        } else {
            lines.push("That takes --accept. Without it, a reparse is refused and changes nothing.".to_owned());
        }
        console.report(&lines, &rebuilt.difference.tables)?;
    } else if rebuilt.is_committed {
        Watch::mended(&project.settings, source, &rebuilt.reports).await;
        let last = rebuilt.reports.last().filter(|report| matches!(report.status, Status::Held | Status::Succeeded));
        lines.extend(last.map(|report| summary::run::next_steps(console, source, report)).unwrap_or_default());
        lines.extend(load::refresh_step(console).filter(|_| rebuilt.runs.iter().any(|run| run.1.is_published())));
        let ids: Vec<_> = rebuilt.runs.iter().filter(|_| console.wants_records()).map(|run| run.0).collect();
        console.report(&lines, &loader.runs_as_json(&ids).await?)?;
        load::warn_of_old_rows(console, source, &mut loader).await?;
    } else {
        console.summary(&lines)?;
    }
    Ok(load::complain(console, source, &rebuilt.losses, refusal).max(if_nothing_was_published(source, &rebuilt)))
}

/// Past statuses do not decide the exit, unless not one run could be published.
fn if_nothing_was_published(source: &Source, rebuilt: &Rebuilt) -> Exit {
    let any = |is: fn(Status) -> bool| rebuilt.runs.iter().any(|run| is(run.1));
    if any(Status::is_published) || !rebuilt.losses.is_empty() {
        return Exit::Success;
    }
    tracing::warn!("{}: no run could be published", source.name);
    if any(|status| status == Status::Held) { Exit::Held } else { Exit::Failure }
}
