//! The heartbeat of runs. A success is sent only when nothing is known against it, checks included.

use anyhow::Result;
use creel_monitor::alerts::{self, Kind};
use creel_monitor::checks::{self, Outcome};
use creel_monitor::heartbeat::{Beat, ping};
use creel_shared::archive::Command;
use creel_shared::project::{LateUrl, Problems, Settings, Severity, Source};
use creel_shared::response::now;
use creel_shared::secret::Vault;
use futures::future::join_all;

use super::{Overdue, Watch, connect, tell};
use crate::exit::Exit;
use crate::project::Ready;
use crate::stop::Stop;

/// One `run` or `fetch` of several sources. A URL without `${source}` has one start and one end for them all.
pub struct Pulse<'a> {
    settings: &'a Settings,
    stop: &'a Stop,
    command: Command,
    /// They went well, and wait for the refresh and the checks.
    sound: Vec<&'a Source>,
    has_failed: bool,
}

impl<'a> Pulse<'a> {
    pub fn new(settings: &'a Settings, stop: &'a Stop, command: Command) -> Self {
        Self { settings, stop, command, sound: Vec::new(), has_failed: false }
    }

    fn url(&self) -> Option<&'a LateUrl> {
        self.settings.heartbeat.as_ref().filter(|_| self.command == Command::Run)
    }

    pub fn watch_of(&self, source: &'a Source) -> Watch<'a> {
        Watch { settings: self.settings, source, command: if self.command == Command::Run { "run" } else { "fetch" } }
    }

    /// A missing secret is a failed run of its source, and none of the others runs either.
    pub async fn require_secrets(&self, chosen: &[&'a Ready]) -> Result<(), Problems> {
        let mut missing = Problems::default();
        for source in chosen.iter().map(|ready| &*ready.source) {
            if let Err(problems) = Vault::open(source) {
                missing.0.extend_from_slice(&problems.0);
                let _ = self.watch_of(source).over(self.stop, async { Err(problems.into()) }).await;
            }
        }
        if !missing.0.is_empty() {
            if let Some(url) = self.url() {
                fail_all(url, chosen.iter().map(|ready| &*ready.source.name)).await;
            }
            self.escalate().await;
        }
        missing.or(())
    }

    /// For runs that a cluster did not take, or did not see to their end.
    #[cfg(feature = "cluster")]
    pub async fn fail_all(&self, sources: &[&'a Source], why: &str) {
        // With nobody to tell, no database is started.
        for source in sources.iter().filter(|_| !self.settings.channels.is_empty()) {
            let _ = self.watch_of(source).over(self.stop, async { Err(anyhow::anyhow!("{why}")) }).await;
        }
        if let Some(url) = self.url() {
            fail_all(url, sources.iter().map(|source| &*source.name)).await;
        }
        self.escalate().await;
    }

    pub async fn watch(&mut self, source: &'a Source, work: impl Future<Output = Result<Exit>>) -> Result<Exit> {
        self.begin(source, self.sound.is_empty() && !self.has_failed).await;
        let result = self.watch_of(source).over(self.stop, work).await;
        self.note(source, result.as_ref().map_or_else(Exit::of_error, |exit| *exit)).await;
        result
    }

    pub async fn begin(&self, source: &Source, is_first: bool) {
        if let Some(url) = self.url().filter(|url| is_first || url.names_source()) {
            ping(url, &source.name, Beat::Start).await;
        }
    }

    pub async fn note(&mut self, source: &'a Source, exit: Exit) {
        if exit == Exit::Success {
            return self.sound.push(source);
        }
        self.has_failed = true;
        if let Some(url) = self.url().filter(|url| url.names_source()) {
            ping(url, &source.name, Beat::Fail).await;
        }
    }

    /// Takes the command's exit, and gives it back.
    pub async fn end(self, exit: Exit) -> Exit {
        match self.url() {
            None => {}
            Some(url) if !url.names_source() => ping(url, "", beat(exit == Exit::Success)).await,
            Some(url) => {
                // No source explains it, so the refresh or the checks broke, which all of them wait for.
                let is_common = exit > Exit::CheckFailed && !self.has_failed;
                for source in &self.sound {
                    let is_well = exit == Exit::Success || !is_common && self.has_passed(source).await.unwrap_or(false);
                    ping(url, &source.name, beat(is_well)).await;
                }
            }
        }
        self.escalate().await;
        exit
    }

    async fn escalate(&self) {
        if !self.settings.channels.is_empty() {
            self.stop.0.run_until_cancelled(tell(self.settings, &[], Overdue::Escalate, None)).await;
        }
    }

    async fn has_passed(&self, source: &Source) -> Result<bool> {
        Ok(!checks::latest(&mut connect(self.settings).await?.0.db, source).await?.iter().any(Outcome::is_serious))
    }

    /// For a scheduler's turn that is owed a run.
    pub async fn start(settings: &Settings, source: &Source) {
        if let Some(url) = &settings.heartbeat {
            ping(url, &source.name, Beat::Start).await;
        }
    }
}

/// For runs that could not start.
pub(super) async fn fail_all(url: &LateUrl, sources: impl Iterator<Item = &str>) {
    let names = if url.names_source() { Vec::from_iter(sources) } else { vec![""] };
    join_all(names.into_iter().map(|name| ping(url, name, Beat::Fail))).await;
}

fn beat(is_well: bool) -> Beat {
    if is_well { Beat::Success } else { Beat::Fail }
}

/// Ends a scheduler's turn that was owed a run, even one that failed before it could start.
pub async fn after_turn(settings: &Settings, source: &Source, result: &Result<Exit>) {
    let exit = result.as_ref().map_or_else(Exit::of_error, |exit| *exit);
    if let Some(url) = settings.heartbeat.as_ref().filter(|_| exit != Exit::Busy) {
        let is_well = exit == Exit::Success && is_clear(settings, source, url).await.unwrap_or(false);
        ping(url, &source.name, beat(is_well)).await;
    }
}

/// The checks that follow this run are still to come, so those that were failing are judged again here.
async fn is_clear(settings: &Settings, source: &Source, url: &LateUrl) -> Result<bool> {
    let db = &mut connect(settings).await?.0.db;
    let last = checks::latest(db, source).await?;
    let was_failing = |name: &str| last.iter().any(|last| last.name == name && last.is_serious());
    for check in source.checks.iter().filter(|check| check.test.arrival().is_some() || was_failing(&check.name)) {
        if checks::judge(db, source, check, now()).await.is_serious() {
            return Ok(false);
        }
    }
    let others = if url.names_source() { Vec::new() } else { alerts::open_incidents(db).await? };
    let would_be_hidden =
        |it: &alerts::Incident| it.source != source.name && it.severity != Severity::P3 && it.kind != Kind::MissedRows;
    Ok(!others.iter().any(would_be_hidden))
}
