//! The checks' turns: after a source has run, and by the clock, so that one which stops running is caught.
//!
//! Arrivals, the other checks and deliveries each have one turn at a time, on a thread of its own. So no run, slow
//! query or silent channel holds up another of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use creel_monitor::{arrivals, checks};
use creel_shared::project::{Settings, Source};
use jiff::{SignedDuration, Timestamp};
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::files::Files;
use super::outcome::{Outcome, on_its_own_thread};
use crate::alerting;
use crate::commands::check::{Occasion, Part, Round};
use crate::console::Console;
use crate::exit::Exit;
use crate::stop::Stop;

/// Or the shortest `within`. It finds what other commands have loaded.
const ARRIVALS_EVERY: Duration = Duration::from_secs(60);
const OTHERS_EVERY: SignedDuration = SignedDuration::from_mins(5);
/// The other checks of a source rest this many times as long as they took, however often it runs.
const REST: i32 = 30;
const LEAST_REST: SignedDuration = SignedDuration::from_secs(10);
const LONGEST_REST: SignedDuration = SignedDuration::from_hours(1);
/// How soon a result that has not changed is recorded again: after a run, and by the clock.
const REPEATS: [SignedDuration; 2] = [SignedDuration::from_secs(50), SignedDuration::from_hours(1)];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lane {
    Arrivals,
    Others,
    Deliveries,
}

#[derive(Clone, Copy)]
struct Due {
    time: Timestamp,
    follows_a_run: bool,
}

struct Watched {
    source: Arc<Source>,
    arrivals: Due,
    others: Due,
    rests_until: Timestamp,
    /// Since when its first turn has been awaited. Until that ends, having no rows at all is no news.
    is_new_since: Option<Timestamp>,
}

struct Job {
    source: Arc<Source>,
    follows_a_run: bool,
    not_before: Option<Timestamp>,
}

pub struct Ended {
    lane: Lane,
    outcome: Outcome,
    /// By path: when an arrival is next due, or when the others have rested.
    times: Vec<(String, Timestamp)>,
}

#[derive(Default)]
pub struct Checking {
    /// By path.
    watched: BTreeMap<String, Watched>,
    busy: BTreeSet<Lane>,
    delivered_in: i64,
    last_trouble: Option<String>,
}

fn shortest_within(source: &Source) -> Option<Duration> {
    source.checks.iter().filter_map(|check| Some(check.test.arrival()?.within)).min()
}

impl Checking {
    /// For a source that is new, edited or deleted.
    pub fn watch(&mut self, path: &str, files: &Files, is_run_here: bool, now: Timestamp) {
        let is_new_since = self.watched.remove(path).map_or(Some(now), |known| known.is_new_since);
        let Some(source) = files.source(path).map(|ready| ready.source.clone()) else { return };
        let (due, is_new_since) = (Due { time: now, follows_a_run: false }, is_new_since.filter(|_| is_run_here));
        let watched = Watched { source, arrivals: due, others: due, rests_until: now, is_new_since };
        self.watched.insert(path.to_owned(), watched);
    }

    pub fn note_run(&mut self, path: &str, now: Timestamp) {
        if let Some(watched) = self.watched.get_mut(path) {
            (watched.arrivals, watched.is_new_since) = (Due { time: now, follows_a_run: true }, None);
        }
    }

    /// The other checks may read derived tables, so they follow the refresh that follows a run.
    pub fn note_refresh(&mut self, path: &str, now: Timestamp) {
        if let Some(watched) = self.watched.get_mut(path) {
            watched.others = Due { time: now, follows_a_run: true };
        }
    }

    /// `is_changing` tells whether a source is between the start of a run and the end of its refresh.
    pub fn next_turns(
        &mut self,
        console: &Console,
        stop: &Stop,
        files: &Files,
        is_changing: &dyn Fn(&str) -> bool,
        now: Timestamp,
    ) -> Vec<impl Future<Output = Ended> + use<>> {
        let mut turns = Vec::new();
        for lane in [Lane::Arrivals, Lane::Others, Lane::Deliveries] {
            let jobs = match lane {
                _ if self.busy.contains(&lane) => continue,
                Lane::Arrivals => self.due_arrivals(now),
                Lane::Others => Vec::from_iter(self.due_others(is_changing, now)),
                Lane::Deliveries => Vec::new(),
            };
            let delivers = lane == Lane::Deliveries
                && std::mem::replace(&mut self.delivered_in, now.as_second()) != now.as_second();
            if delivers || !jobs.is_empty() {
                self.busy.insert(lane);
                turns.push(start(lane, jobs, console.clone(), stop.clone(), files.settings()));
            }
        }
        turns
    }

    fn due_arrivals(&mut self, now: Timestamp) -> Vec<Job> {
        let due = self.watched.values_mut().filter(|watched| watched.arrivals.time <= now);
        let jobs = due.filter_map(|Watched { source, arrivals, is_new_since, .. }| {
            let within = shortest_within(source)?;
            let next = Due { time: now.checked_add(within.min(ARRIVALS_EVERY)).ok()?, follows_a_run: false };
            let not_before = is_new_since.and_then(|since| since.checked_add(within).ok()).filter(|time| now < *time);
            Some(Job {
                source: source.clone(),
                follows_a_run: std::mem::replace(arrivals, next).follows_a_run,
                not_before,
            })
        });
        jobs.collect()
    }

    /// The clock waits a while for a source that is changing, whose tables may not agree yet.
    fn due_others(&mut self, is_changing: &dyn Fn(&str) -> bool, now: Timestamp) -> Option<Job> {
        let due = self.watched.iter_mut().filter(|(path, Watched { source, others, rests_until, .. })| {
            others.time.max(*rests_until) <= now
                && Part::Others.of(source).next().is_some()
                && (others.follows_a_run || !is_changing(path) || now.duration_since(others.time) > OTHERS_EVERY)
        });
        let (_, watched) = due.min_by_key(|(_, watched)| watched.rests_until)?;
        let was = std::mem::replace(&mut watched.others, Due { time: now + OTHERS_EVERY, follows_a_run: false });
        watched.rests_until = now + LEAST_REST;
        Some(Job { source: watched.source.clone(), follows_a_run: was.follows_a_run, not_before: None })
    }

    pub fn end_turn(&mut self, Ended { lane, outcome, times }: Ended) {
        self.busy.remove(&lane);
        for (path, time) in times {
            match (lane, self.watched.get_mut(&path)) {
                (Lane::Arrivals, Some(watched)) => watched.arrivals.time = watched.arrivals.time.min(time),
                (Lane::Others, Some(watched)) => watched.rests_until = time,
                _ => {}
            }
        }
        if let Outcome::Failed(error) | Outcome::Outage(error) = outcome {
            let trouble = Some(error.root_cause().to_string());
            if std::mem::replace(&mut self.last_trouble, trouble.clone()) != trouble {
                Exit::report(&error);
            }
        } else if lane != Lane::Deliveries {
            self.last_trouble = None;
        }
    }
}

fn start(
    lane: Lane,
    jobs: Vec<Job>,
    console: Console,
    stop: Stop,
    settings: Arc<Settings>,
) -> impl Future<Output = Ended> {
    let ((send, times), runtime) = (oneshot::channel(), Handle::current());
    let outcome = on_its_own_thread("checking".to_owned(), move || {
        let mut times = Vec::new();
        let taken = runtime.block_on(stop.or(take(lane, &jobs, &console, &settings, &mut times)));
        drop(send.send(times));
        match taken {
            Err(error) if !stop.is_asked() => Outcome::Outage(error.context("the checks will be tried again")),
            _ => Outcome::Done,
        }
    });
    async move { Ended { lane, outcome: outcome.await, times: times.await.unwrap_or_default() } }
}

async fn take(
    lane: Lane,
    jobs: &[Job],
    console: &Console,
    settings: &Settings,
    times: &mut Vec<(String, Timestamp)>,
) -> Result<()> {
    if lane == Lane::Deliveries {
        alerting::deliver(settings).await;
        return Ok(());
    }
    let [after_a_run, by_the_clock] = REPEATS.map(Occasion::Scheduled);
    let round = Round::open(console, settings, by_the_clock).await;
    if round.is_err() {
        alerting::after_checks(settings, std::iter::empty()).await;
    }
    let mut round = round?;
    for Job { source, follows_a_run, not_before } in jobs {
        round.occasion = if *follows_a_run { after_a_run } else { by_the_clock };
        let now = Timestamp::now();
        let time = if lane == Lane::Others {
            round.check(source, Part::Others).await?;
            Some(Timestamp::now() + round.took.saturating_mul(REST).clamp(LEAST_REST, LONGEST_REST))
        } else if not_before.is_some() && arrivals::last(round.db(), source, now).await?.is_none() {
            *not_before
        } else {
            round.check(source, Part::Arrivals).await?;
            checks::next_deadline(round.db(), source, now).await?
        };
        times.extend(time.map(|time| (source.path.clone(), time)));
    }
    Ok(())
}
