//! `creel check`, and the checks that follow a run. No source's lock is taken, since checks only read its tables.

mod round;

use anyhow::Result;
use creel_monitor::checks::{self, Outcome, Recorded, Status};
use creel_shared::project::{Settings, Source};
use creel_shared::text::counted;
use jiff::Timestamp;

pub use self::round::{Occasion, Part, Round, line};
use crate::alerting;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::{Project, Ready};
use crate::stop::Stop;

#[derive(Debug, clap::Args)]
pub struct Check {
    /// With none, all
    #[arg(value_name = "SOURCE")]
    sources: Vec<String>,
    /// Judge what was fetched before this time or date, and send no alert
    #[arg(long, value_name = "T")]
    at: Option<String>,
}

pub async fn run(console: &Console, Check { sources, at }: Check) -> Result<Exit> {
    let project = if at.is_some() { Project::open()? } else { alerting::of_files(Project::open()).await? };
    sources.iter().try_for_each(|name| project.source(name).map(drop))?;
    let mut chosen = Vec::new();
    for ready in project.sources.iter().filter(|ready| sources.is_empty() || sources.contains(&ready.source.name)) {
        chosen.push((&*ready.source, at.as_deref().map(|text| moment(ready, text)).transpose()?));
    }
    let exit = check_each(console, &project, &chosen).await;
    if at.is_none() {
        alerting::after_checks(&project.settings, chosen.iter().map(|(source, _)| *source)).await;
    }
    exit
}

/// Checks count weeks back and a day on, which must stay within the years that Postgres and the calendar have.
fn moment(ready: &Ready, text: &str) -> Result<Timestamp, Usage> {
    let time = ready.time("--at", text)?;
    match ready.source.timezone.to_datetime(time).year() {
        1900..9000 => Ok(time),
        year => Err(Usage(format!("--at: the year {year} cannot be judged; give one from 1900 to 8999"))),
    }
}

async fn check_each(console: &Console, project: &Project, chosen: &[(&Source, Option<Timestamp>)]) -> Result<Exit> {
    let (checked, unchecked): (Vec<_>, Vec<_>) =
        chosen.iter().copied().partition(|(source, _)| !source.checks.is_empty());
    let note = |source: &Source| format!("{}: no checks; give it a `schedule` or [[checks]]", source.name);
    console.summary(&Vec::from_iter(unchecked.iter().map(|(source, _)| note(source))))?;
    if checked.is_empty() {
        return Ok(Exit::Success);
    }
    let mut round = Round::open(console, &project.settings, Occasion::Asked).await?;
    let mut exit = Exit::Success;
    for (source, at) in checked {
        let outcomes = match at {
            None => round.check(source, Part::All).await?,
            Some(at) => {
                let outcomes = round.judge(source, Part::All, at).await?;
                let rows = Vec::from_iter(outcomes.iter().map(|outcome| Recorded { outcome, is_replay: true }));
                checks::record(round.db(), &rows).await?;
                console.report(&Vec::from_iter(outcomes.iter().map(line)), &rows)?;
                outcomes
            }
        };
        exit = exit.max(exit_of(&outcomes));
    }
    Ok(exit)
}

/// Follows the runs of these sources, and the refresh. Those runs stand, so nothing here is worse than a failure.
pub async fn after_run(console: &Console, stop: &Stop, settings: &Settings, sources: &[(&Source, Part)]) -> Exit {
    let sources = Vec::from_iter(sources.iter().filter(|(source, part)| part.of(source).next().is_some()));
    if sources.is_empty() {
        return Exit::Success;
    }
    let checked = stop.or(async {
        let (mut round, mut exit) = (Round::open(console, settings, Occasion::Run).await?, Exit::Success);
        for (source, part) in sources {
            exit = exit.max(exit_of(&round.check(source, *part).await?));
        }
        anyhow::Ok(exit)
    });
    checked.await.unwrap_or_else(|error| Exit::report(&error.context("the checks were not run")).min(Exit::Failure))
}

fn exit_of(outcomes: &[Outcome]) -> Exit {
    if outcomes.iter().any(Outcome::is_serious) { Exit::CheckFailed } else { Exit::Success }
}

/// "shop: 3 checks: 2 pass, 1 no_data".
fn tally(source: &Source, outcomes: &[Outcome]) -> String {
    let count = |status| outcomes.iter().filter(|outcome| outcome.status == status).count();
    let found = [Status::Pass, Status::Fail, Status::NoData].into_iter().filter(|status| count(*status) > 0);
    let found = Vec::from_iter(found.map(|status| format!("{} {status}", count(status))));
    format!("{}: {}: {}", source.name, counted(outcomes.len(), "check"), found.join(", "))
}
