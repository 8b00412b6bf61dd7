//! A wrong project file stops every command before it starts. That is told through creel.toml, if that one is good.
//!
//! Commands read different files, so the incident ends only when all of them are good, whichever command finds that.

use std::path::Path;

use anyhow::Result;
use creel_derived::Layers;
use creel_loader::db::Db;
use creel_monitor::alerts::{self, Finding, Home, Kind, NO_SOURCE, Observation, Overdue};
use creel_shared::project::{Problems, Severity};
use creel_shared::response::now;

use super::{outage, pulse, tell};
use crate::project::{self, Project};

/// Gives back what reading the project gave.
pub async fn of_files<T>(read: Result<T>) -> Result<T> {
    if let Some(Problems(problems)) = read.as_ref().err().and_then(|error| error.downcast_ref())
        && let Some((first, others)) = problems.split_first()
        // With nobody to tell, a command that was refused starts no database.
        && let Some(settings) = project::settings().ok().filter(|settings| !settings.channels.is_empty())
    {
        let finding = Finding {
            reason: first.to_string(),
            samples: others.iter().map(ToString::to_string).collect(),
            ..Finding::new(NO_SOURCE, &subject(), Kind::Files, Severity::P1, "read", "validate")
        };
        tell(&settings, &[Observation::Trouble(finding, now())], Overdue::Escalate, Some(outage(NO_SOURCE, "check")))
            .await;
    }
    read
}

/// Reads the project for runs of these sources, or of all. If it cannot, their heartbeats fail too.
pub async fn before_runs(names: &[String]) -> Result<(Project, Layers)> {
    let read = of_files(Project::with_layers()).await;
    if read.is_err()
        && let (Ok(settings), Ok(home)) = (project::settings(), Home::at(Path::new(".")))
        && let Some(url) = &settings.heartbeat
    {
        pulse::fail_all(url, home.sources().filter(|name| names.is_empty() || names.iter().any(|own| own == name)))
            .await;
    }
    read
}

pub(super) async fn mended(db: &mut Db) -> Option<Observation> {
    let (subject, at) = (subject(), now());
    alerts::open_incidents(db).await.ok()?.iter().find(|it| it.kind == Kind::Files && it.subject == subject)?;
    Project::with_layers().ok()?;
    let (source, how) = (NO_SOURCE.to_owned(), "every file can be read".to_owned());
    Some(Observation::Sound { source, subject, run_id: None, how, at })
}

/// Projects that share a database each have their own.
fn subject() -> String {
    format!("files in {}", std::env::current_dir().unwrap_or_default().display())
}
