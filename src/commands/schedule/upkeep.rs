//! The derived tables' turns: after sources have run, after an edit, and when an `every` says.
//!
//! They have one turn at a time, on a thread of its own, so no source waits for a refresh. Whether a table is due is
//! asked of the database at each turn.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use creel_derived::Layers;
use jiff::Timestamp;
use tokio::runtime::Handle;
use tokio::sync::oneshot;

use super::alarm::Alarm;
use super::files::Files;
use super::outcome::{Outcome, on_its_own_thread};
use crate::commands::refresh::{Occasion, Passed, Scope, pass};
use crate::console::Console;
use crate::stop::Stop;

const NAME: &str = "derived/";
/// Or a table's `every`, if that is longer.
const LONGEST_PAUSE_AFTER_A_FAILURE: Duration = Duration::from_secs(300);

/// What calls for a turn, other than the clock.
#[derive(Default)]
struct Calls {
    /// The paths of the sources that have had a turn.
    sources: BTreeSet<String>,
    is_edited: bool,
}

pub struct Upkeep {
    pub alarm: Alarm,
    waiting: Calls,
    /// What the turn that is under way answers.
    taken: Option<(Calls, Arc<Layers>)>,
    /// For each table with an `every` that fails: how often in a row, and when it is tried again.
    setbacks: BTreeMap<String, (u32, Timestamp)>,
}

impl Upkeep {
    /// With sources to run, tables that have no `every` wait for them, since their inputs may not exist yet.
    pub fn new(has_sources: bool, now: Timestamp) -> Self {
        let waiting = Calls { is_edited: !has_sources, ..Calls::default() };
        Self { alarm: Alarm::at(now), waiting, taken: None, setbacks: BTreeMap::new() }
    }

    pub fn note_run(&mut self, path: &str, now: Timestamp) {
        self.waiting.sources.insert(path.to_owned());
        self.alarm.ring_by(now);
    }

    /// The paths of the sources whose runs the turn that is under way follows.
    pub fn following(&self) -> impl Iterator<Item = &String> {
        self.taken.iter().flat_map(|(calls, _)| &calls.sources)
    }

    pub fn is_owed_for(&self, path: &str) -> bool {
        self.waiting.sources.contains(path) || self.following().any(|followed| followed == path)
    }

    pub fn note_edit(&mut self, now: Timestamp) {
        self.waiting.is_edited = true;
        self.alarm.ring_by(now);
    }

    pub fn next_turn(
        &mut self,
        console: &Console,
        stop: &Stop,
        files: &Files,
        now: Timestamp,
    ) -> Option<impl Future<Output = (Outcome, Option<Passed>)> + use<>> {
        if self.taken.is_some() || now < self.alarm.due() || files.are_layers_being_saved() {
            return None;
        }
        self.alarm.silence();
        let (calls, layers) = (std::mem::take(&mut self.waiting), files.layers());
        if calls.is_edited {
            self.setbacks.clear();
        }
        let occasion = match (calls.sources.is_empty(), calls.is_edited) {
            (true, true) => Occasion::Edit,
            (true, false) => Occasion::Clock,
            (false, _) => {
                let idle = files.paths().into_iter().filter(|path| !calls.sources.contains(path));
                Occasion::run_without(idle.filter_map(|path| Some(&*files.source(&path)?.source)))
            }
        };
        let resting = self.setbacks.iter().filter(|(_, (_, until))| now < *until).map(|(name, _)| name.clone());
        let scope = Scope::Due { occasion, resting: resting.collect() };
        self.taken = Some((calls, layers.clone()));

        let (console, stop, settings, runtime) = (console.clone(), stop.clone(), files.settings(), Handle::current());
        let (send, passed) = oneshot::channel();
        let outcome = on_its_own_thread(NAME.to_owned(), move || {
            match runtime.block_on(stop.or(pass(&console, &settings, &layers, &scope))) {
                Ok(passed) => drop(send.send(passed)),
                Err(error) if !stop.is_asked() => return Outcome::of(error, NAME),
                Err(_) => {}
            }
            Outcome::Done
        });
        Some(async { (outcome.await, passed.await.ok()) })
    }

    /// Gives false if the turn met just what the last one did.
    pub fn end_turn(&mut self, outcome: &Outcome, passed: Option<Passed>, now: Timestamp) -> bool {
        let (mut calls, layers) = self.taken.take().unwrap_or_default();
        match passed {
            Some(passed) => self.plan(&layers, &passed.next_times, now),
            None => {
                self.waiting.sources.append(&mut calls.sources);
                self.waiting.is_edited |= calls.is_edited;
                self.alarm.ring_by(after(now, LONGEST_PAUSE_AFTER_A_FAILURE));
            }
        }
        self.alarm.end_turn(outcome, now)
    }

    fn plan(&mut self, layers: &Layers, next_times: &BTreeMap<String, Timestamp>, now: Timestamp) {
        let before = std::mem::take(&mut self.setbacks);
        for (name, every) in layers.all().iter().filter_map(|table| Some((&table.name, table.every?))) {
            let time = next_times.get(name).copied().unwrap_or_else(|| {
                let setback = set_back(before.get(name).copied(), every, now);
                self.setbacks.insert(name.clone(), setback);
                setback.1
            });
            self.alarm.ring_by(time);
        }
    }
}

fn set_back(last: Option<(u32, Timestamp)>, every: Duration, now: Timestamp) -> (u32, Timestamp) {
    last.filter(|(_, until)| now < *until).unwrap_or_else(|| {
        let count = last.map_or(1, |(count, _)| count.saturating_add(1));
        let pause = Duration::from_secs(2_u64.saturating_pow(count)).min(every.max(LONGEST_PAUSE_AFTER_A_FAILURE));
        (count, after(now, pause))
    })
}

fn after(now: Timestamp, pause: Duration) -> Timestamp {
    now.checked_add(pause).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_table_is_tried_ever_less_often() {
        let pauses = |every: u64| {
            let (every, mut last) = (Duration::from_secs(every), None::<(u32, Timestamp)>);
            Vec::from_iter((0..70).map(|_| {
                let now = last.map_or(Timestamp::UNIX_EPOCH, |(_, until)| until);
                let next = set_back(last, every, now);
                assert_eq!(set_back(Some(next), every, now), next, "another table's turn must not add to its pause");
                last = Some(next);
                next.1.duration_since(now).as_secs()
            }))
        };
        assert_eq!((&pauses(1)[..3], pauses(1)[69], pauses(3600)[69]), (&[2, 4, 8][..], 300, 3600));
    }
}
