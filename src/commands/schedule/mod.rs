//! `creel schedule`: a loop that looks at the project's files and the clock each second, and gives every source
//! that is due a turn. The derived tables and the checks have turns of their own.
//!
//! A source has one turn at a time. The loop remembers only when to look next: whether a run is owed is asked of the
//! archive at each turn, so a restart, a sleep, a manual run and a second scheduler are all one case.

mod alarm;
mod checking;
mod files;
mod outcome;
mod owed;
mod turn;
mod upkeep;
mod watch;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Result;
use creel_shared::project::Schedule;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use jiff::{SignedDuration, Timestamp};

use self::alarm::Alarm;
use self::checking::Checking;
use self::files::Files;
use self::outcome::Outcome;
use self::turn::Turn;
use self::upkeep::Upkeep;
use crate::alerting;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::progress;
use crate::project::Ready;
use crate::stop::Stop;

pub async fn run(console: &Console, stop: &Stop, jobs: NonZeroUsize) -> Result<Exit> {
    progress::disable();
    let (project, layers) = stop.or(alerting::before_runs(&[])).await?;
    let has_checks = project.sources.iter().flat_map(|ready| &ready.source.checks).any(|check| !check.is_default);
    let (files, checking) = (Files::of(project, layers), Checking::default());
    let mut scheduler = Scheduler { console, files, checking, alarms: BTreeMap::new(), running: BTreeSet::new() };
    let mut now = Timestamp::now();
    scheduler.files.paths().into_iter().for_each(|path| scheduler.set_alarm(path, now));
    let has_every = scheduler.list_layers();
    if scheduler.alarms.is_empty() && !has_every && !has_checks {
        let hint = r#"give one a line such as schedule = "0 6 * * *", above its first [section]"#;
        let other = match scheduler.files.layers().is_empty() {
            true => "",
            false => ", or give a file in derived/ a first line such as `-- every: 5m`",
        };
        return Err(Usage(format!("no source has both a `schedule` and something to fetch; {hint}{other}")).into());
    }
    let mut upkeep = Upkeep::new(!scheduler.alarms.is_empty(), now);
    let (mut turns, mut refreshes) = (FuturesUnordered::new(), FuturesUnordered::new());
    let mut checks = FuturesUnordered::new();
    while !stop.is_asked() {
        let layers = scheduler.files.layers();
        let changed = scheduler.files.refresh();
        let before = std::mem::replace(&mut now, Timestamp::now());
        if now < before {
            scheduler.alarms.values_mut().chain([&mut upkeep.alarm]).for_each(|alarm| alarm.ring_by(now));
            scheduler.files.paths().iter().for_each(|path| scheduler.watch(path, now));
        }
        if layers != scheduler.files.layers() {
            tracing::info!("derived/ was reloaded");
            scheduler.list_layers();
            upkeep.note_edit(now);
        }
        changed.into_iter().for_each(|path| scheduler.set_alarm(path, now));
        while turns.len() < jobs.get()
            && let Some((path, turn)) = scheduler.next_turn(stop, now)
        {
            let outcome = turn.start();
            turns.push(async move { (path, outcome.await) });
        }
        refreshes.extend(upkeep.next_turn(console, stop, &scheduler.files, now));
        let Scheduler { files, checking, alarms, running, .. } = &mut scheduler;
        let is_due = |path: &str| alarms.get(path).is_some_and(|alarm| alarm.due() <= now);
        let is_changing = |path: &str| is_due(path) || running.contains(path) || upkeep.is_owed_for(path);
        checks.extend(checking.next_turns(console, stop, files, &is_changing, now));
        let until_due = Duration::try_from(upkeep.alarm.due().duration_since(now)).unwrap_or(Duration::MAX);
        tokio::select! {
            Some((path, outcome)) = turns.next() => {
                if matches!(outcome, Outcome::Done | Outcome::Failed(_)) {
                    upkeep.note_run(&path, now);
                    scheduler.checking.note_run(&path, now);
                }
                scheduler.end_turn(&path, outcome);
            }
            Some((outcome, passed)) = refreshes.next() => {
                upkeep.following().for_each(|path| scheduler.checking.note_refresh(path, now));
                let is_news = upkeep.end_turn(&outcome, passed, Timestamp::now());
                outcome.tell(is_news);
            }
            Some(ended) = checks.next() => scheduler.checking.end_turn(ended),
            () = tokio::time::sleep(until_next_second().min(until_due)) => {}
            () = stop.0.cancelled() => {}
        }
    }
    tracing::info!("stopping");
    turns.count().await;
    refreshes.count().await;
    checks.count().await;
    Ok(Exit::Success)
}

/// No sleep is longer, because timers stand still while the machine sleeps, and do not follow a clock that is set.
fn until_next_second() -> Duration {
    Duration::from_secs(1)
        .saturating_sub(Duration::from_nanos(Timestamp::now().subsec_nanosecond().unsigned_abs().into()))
}

fn schedule_of(ready: &Ready) -> Option<&Schedule> {
    ready.source.schedule.as_ref().filter(|_| ready.source.has_starts())
}

/// Sources go by the paths of their files.
struct Scheduler<'a> {
    console: &'a Console,
    files: Files,
    checking: Checking,
    alarms: BTreeMap<String, Alarm>,
    running: BTreeSet<String>,
}

impl Scheduler<'_> {
    /// For a source that is new, edited or deleted. It gets a turn at once, since it may now be owed a run.
    fn set_alarm(&mut self, path: String, now: Timestamp) {
        self.watch(&path, now);
        let ready = self.files.source(&path);
        let Some((ready, schedule)) = ready.and_then(|ready| Some((ready, schedule_of(ready)?))) else {
            if ready.is_some_and(|ready| ready.source.schedule.is_some()) {
                tracing::warn!("{path} has a `schedule` but no `start` URL, so there is nothing to fetch");
            } else if ready.is_some() {
                tracing::info!("{path} has no `schedule`, and is not run");
            }
            self.alarms.remove(&path);
            return;
        };
        let name = &ready.source.name;
        let next = schedule.local(schedule.next_after(now).unwrap_or(Timestamp::MAX));
        if self.console.json {
            tracing::info!(source = name, %next, "scheduled for {schedule}");
        }
        // A service goes on whatever has become of its output.
        let _ = self.console.summary(&[format!("{name}: {schedule}, next at {next}")]);
        self.alarms.insert(path, Alarm::at(now));
    }

    fn watch(&mut self, path: &str, now: Timestamp) {
        let is_run_here = self.files.source(path).and_then(schedule_of).is_some();
        self.checking.watch(path, &self.files, is_run_here, now);
    }

    /// Tells of the derived tables that keep their own time, and gives whether there are any.
    fn list_layers(&self) -> bool {
        let lines = Vec::from_iter(self.files.layers().all().iter().filter_map(|table| {
            Some(format!("derived.{}: every {:#}", table.name, SignedDuration::try_from(table.every?).ok()?))
        }));
        let _ = self.console.summary(&lines);
        !lines.is_empty()
    }

    /// The turn of the source that has waited longest.
    fn next_turn(&mut self, stop: &Stop, now: Timestamp) -> Option<(String, Turn)> {
        let is_free = |path: &String| !self.running.contains(path) && !self.files.is_being_saved(path);
        let waiting = self.alarms.iter_mut().filter(|(path, alarm)| alarm.due() <= now && is_free(path));
        let (path, alarm) = waiting.min_by_key(|(_, alarm)| alarm.due())?;
        let ready = self.files.source(path)?.clone();
        let schedule = schedule_of(&ready)?.clone();
        alarm.begin_turn(&schedule, now);
        self.running.insert(path.clone());
        let (console, settings) = (self.console.clone(), self.files.settings());
        Some((path.clone(), Turn { console, stop: stop.clone(), settings, ready, schedule }))
    }

    fn end_turn(&mut self, path: &str, outcome: Outcome) {
        self.running.remove(path);
        let is_news = self.alarms.get_mut(path).is_none_or(|alarm| alarm.end_turn(&outcome, Timestamp::now()));
        outcome.tell(is_news);
    }
}
