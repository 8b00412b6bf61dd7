//! `creel run` and `creel fetch`: which sources are run, and what follows the last of them.

mod source;

use anyhow::Result;
use creel_derived::Layers;
use creel_shared::archive::Command;
use creel_shared::project::Source;
use creel_shared::response::now;
use creel_shared::steps::Backfill;

#[cfg(feature = "cluster")]
pub use self::source::Hold;
pub use self::source::Run;
use super::{check, refresh};
use crate::alerting::{self, Pulse};
use crate::cli::Range;
use crate::cluster;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::{Project, Ready};
use crate::stop::Stop;

pub async fn on_cluster(console: &Console, stop: &Stop, names: &[String], range: &Range) -> Result<Exit> {
    let (project, layers) = stop.or(alerting::before_runs(names)).await?;
    let chosen = choose(console, &project, names)?.into_iter().map(|ready| Ok((ready, backfill(ready, range)?)));
    cluster::run(console, stop, &project, &layers, chosen.collect::<Result<_>>()?).await
}

pub async fn run(console: &Console, stop: &Stop, names: &[String], command: Command, range: &Range) -> Result<Exit> {
    let (project, layers) = match command {
        Command::Run => {
            let (project, layers) = stop.or(alerting::before_runs(names)).await?;
            (project, Some(layers))
        }
        _ => (stop.or(alerting::of_files(Project::open())).await?, None),
    };
    let chosen = choose(console, &project, names)?;
    let mut pulse = Pulse::new(&project.settings, stop, command);
    pulse.require_secrets(&chosen).await?;
    let backfills = chosen.iter().map(|ready| backfill(ready, range)).collect::<Result<Vec<_>, _>>()?;
    let (mut exit, mut ran) = (Exit::Success, Vec::new());
    for (ready, backfill) in chosen.into_iter().zip(backfills) {
        let run = Run { console, stop, project: &project, ready, command };
        let outcome = pulse.watch(&ready.source, run.source(backfill)).await;
        let outcome = outcome.unwrap_or_else(|error| Exit::report(&error));
        exit = exit.max(outcome);
        ran.push((&*ready.source, outcome));
        if stop.is_asked() {
            return Ok(pulse.end(exit.max(Exit::Failure)).await);
        }
    }
    if let Some(layers) = &layers {
        exit = exit.max(follow_up(console, stop, &project, layers, &ran).await);
    }
    Ok(pulse.end(exit).await)
}

/// Refreshes the derived tables and judges the checks, after these sources' runs.
pub async fn follow_up(
    console: &Console,
    stop: &Stop,
    project: &Project,
    layers: &Layers,
    ran: &[(&Source, Exit)],
) -> Exit {
    let all = project.sources.iter().map(|ready| &*ready.source);
    let idle = all.filter(|source| ran.iter().all(|(ran, _)| ran.name != source.name));
    let refreshed = refresh::after_run(console, stop, &project.settings, layers, idle).await;
    if stop.is_asked() {
        return refreshed;
    }
    let to_check = ran.iter().filter_map(|&(source, exit)| match exit {
        Exit::Usage => None,
        // The command that holds it may hang, and would then never check it.
        Exit::Busy => Some((source, check::Part::Arrivals)),
        _ => Some((source, check::Part::All)),
    });
    refreshed.max(check::after_run(console, stop, &project.settings, &Vec::from_iter(to_check)).await)
}

fn choose<'a>(console: &Console, project: &'a Project, names: &[String]) -> Result<Vec<&'a Ready>> {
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
    Ok(chosen)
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
