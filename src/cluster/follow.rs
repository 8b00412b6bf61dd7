//! A command that hands its work to the cluster, and prints what the workers would have.

use anyhow::Result;
use creel_cluster::{ClusterError, Command, Likeness, Line, Log, Request, Wish};
use creel_derived::Layers;
use creel_loader::Reparse;
use creel_shared::archive::Command as Fetching;
use creel_shared::project::Settings;
use creel_shared::steps::Backfill;
use creel_shared::text::printable;
use tracing::Level;

use super::{engine, is_a_run, likeness};
use crate::alerting::Pulse;
use crate::console::Console;
use crate::exit::Exit;
use crate::project::{self, Project, Ready};
use crate::stop::Stop;
use crate::{logging, progress};

pub async fn run(
    console: &Console,
    stop: &Stop,
    project: &Project,
    layers: &Layers,
    chosen: Vec<(&Ready, Backfill)>,
) -> Result<Exit> {
    let likeness = likeness(&project.settings, chosen.iter().map(|(ready, _)| *ready), layers)?;
    let wish = Wish::Run(chosen.iter().map(|(ready, backfill)| (ready.source.name.clone(), *backfill)).collect());
    let followed = follow(console, stop, &project.settings, wish, likeness).await;
    if let Some(error) = followed.as_ref().err().filter(|error| is_untold(error)) {
        let sources = Vec::from_iter(chosen.iter().map(|(ready, _)| &*ready.source));
        Pulse::new(&project.settings, stop, Fetching::Run).fail_all(&sources, &Exit::message(error)).await;
    }
    followed
}

/// Whether the job is not at work, so that no worker will send its alert or its heartbeat.
fn is_untold(error: &anyhow::Error) -> bool {
    let is_at_work =
        |error: &ClusterError| matches!(error, ClusterError::Outdated { .. } | ClusterError::LostTouch { .. });
    error.downcast_ref().is_some_and(|error| !is_at_work(error))
}

pub async fn reparse(
    console: &Console,
    stop: &Stop,
    project: &Project,
    ready: &Ready,
    options: Reparse,
) -> Result<Exit> {
    let likeness = likeness(&project.settings, [ready].into_iter(), &Layers::default())?;
    follow(console, stop, &project.settings, Wish::Reparse(ready.source.name.clone(), options), likeness).await
}

async fn follow(console: &Console, stop: &Stop, settings: &Settings, wish: Wish, likeness: Likeness) -> Result<Exit> {
    let (server, engine, has_total) = (&settings.temporal.resolve()?, &engine(), is_a_run(&wish));
    let command = Command { wish, json: console.json, program: console.program.clone() };
    let request = Request { server, store: &settings.store, engine, command, likeness };
    let following = stop.or(request.submit(project::database(settings))).await?;
    let pages = || (following.pages.get().0, has_total.then(|| following.pages.get().1));
    let followed = progress::during("cluster".to_owned(), pages, following.to_its_end(|line| show(console, line)));
    match stop.0.run_until_cancelled(followed).await {
        Some(exit) => Ok(Exit::of_code(exit?)),
        None => anyhow::bail!(
            "interrupted, but the cluster goes on; type the command again to follow it, \
             or end it with `temporal workflow cancel --workflow-id {}`",
            following.workflow
        ),
    }
}

fn show(console: &Console, line: Line) {
    // An event's level must be a constant.
    macro_rules! log {
        ($level:expr, $line:expr) => {{
            let Log { message, source, run, status, check, severity, channel, dropped } = $line;
            let [run, status, severity] = [run, status, severity].map(|text| text.map(tracing::field::display));
            tracing::event!($level, source, run, status, check, severity, channel, dropped, "{}", printable(&message));
        }};
    }
    match line {
        Line::Report { lines, records } => {
            if let Err(error) = progress::suspend(|| console.report(&lines, &records)) {
                logging::error(&format!("cannot write to standard output: {error}"));
            }
        }
        Line::Info(line) => log!(Level::INFO, line),
        Line::Warning(line) => log!(Level::WARN, line),
        Line::Error(log) => logging::error(&log.message),
    }
}

pub fn exit_of(error: &anyhow::Error) -> Option<Exit> {
    match error.downcast_ref()? {
        ClusterError::Refused { .. } | ClusterError::File { .. } => Some(Exit::Usage),
        ClusterError::Outdated { .. } => Some(Exit::Busy),
        _ => None,
    }
}
