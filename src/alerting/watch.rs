//! One command's work on one source, judged once at its end. Judged run by run, good steps before a bad one would end
//! an incident and open it again each time.

use std::cell::RefCell;

use anyhow::Result;
use creel_loader::{LoadError, RunReport};
use creel_monitor::alerts::{Finding, Kind, Observation, Overdue};
use creel_shared::project::{Settings, Source};
use creel_shared::response::now;
use creel_shared::run_id::RunId;

use super::{outage, runs, still_watched, tell};
use crate::exit::Exit;
use crate::stop::Stop;

#[derive(Default)]
struct Notes {
    runs: Vec<RunReport>,
    /// Loaded on the way to the command's own runs, which speak for the source.
    earlier: Vec<RunReport>,
    error: Option<(Option<RunId>, &'static str, String)>,
    /// A published run ends no incident, since this is not all of the command's work on the source.
    bars_recovery: bool,
}

tokio::task_local! {
    /// Runs are concluded deep within several commands, whose results carry only an exit.
    static NOTES: RefCell<Notes>;
}

fn note(write: impl FnOnce(&mut Notes)) {
    let _ = NOTES.try_with(|notes| write(&mut notes.borrow_mut()));
}

pub fn note_runs(reports: &[RunReport]) {
    note(|notes| notes.runs.extend_from_slice(reports));
}

pub fn note_earlier(reports: &[RunReport]) {
    note(|notes| notes.earlier.extend_from_slice(reports));
}

#[cfg(feature = "cluster")]
pub fn note_no_recovery() {
    note(|notes| notes.bars_recovery = true);
}

/// Where a failure that no report tells of arose.
pub fn note_error(run: Option<RunId>, step: &'static str, why: impl ToString) {
    note(|notes| notes.error = Some((run, step, why.to_string())));
}

pub struct Watch<'a> {
    pub settings: &'a Settings,
    pub source: &'a Source,
    /// `run`, `fetch` or `load`.
    pub command: &'static str,
}

impl Watch<'_> {
    /// Work that a signal or another command's lock ends is no incident.
    pub async fn over(&self, stop: &Stop, work: impl Future<Output = Result<Exit>>) -> Result<Exit> {
        let noting = async { (Box::pin(work).await, NOTES.with(RefCell::take)) };
        let (result, notes) = NOTES.scope(RefCell::default(), noting).await;
        let is_no_news = result.as_ref().is_err_and(|error| {
            let is_mistyped = matches!(error.downcast_ref(), Some(LoadError::NotHeld { .. }));
            // With nobody to tell, a command that was refused starts no database.
            let is_refused = Exit::of_error(error) == Exit::Usage && self.settings.channels.is_empty();
            is_mistyped || is_refused || matches!(Exit::of_error(error), Exit::Busy | Exit::Success)
        });
        if !is_no_news && !stop.is_asked() {
            stop.0.run_until_cancelled(self.conclude(&result, notes)).await;
        }
        result
    }

    /// For the commands that mend, whose own failures are seen by whoever typed them.
    pub async fn mended(settings: &Settings, source: &Source, reports: &[RunReport]) {
        let last = reports.iter().max_by_key(|report| report.id).filter(|last| last.status.is_published());
        let Some(last) = last else { return };
        let seen = match runs::trouble_of(source, last) {
            Some(partial) => vec![Observation::Trouble(partial, now())],
            None => runs::recovery(source, last).into(),
        };
        tell(settings, &seen, Overdue::Wait, None).await;
    }

    async fn conclude(&self, result: &Result<Exit>, notes: Notes) {
        let Self { settings, source, command } = *self;
        let is_unreachable = result.as_ref().is_err_and(|error| {
            error.is::<creel_loader::cluster::ClusterError>()
                || matches!(error.downcast_ref(), Some(LoadError::Connect { .. }))
        });
        if is_unreachable && settings.channels.is_empty() {
            return;
        }
        let all = notes.earlier.iter().chain(&notes.runs);
        let mut seen =
            Vec::from_iter(all.flat_map(|report| runs::discoveries(source, report)).chain(still_watched(source)));
        let trouble = self.trouble(result, &notes);
        let published = notes.runs.iter().filter(|report| report.status.is_published()).max_by_key(|report| report.id);
        match &trouble {
            Some(finding) => seen.push(Observation::Trouble(finding.clone(), now())),
            None if notes.bars_recovery => {}
            None => seen.extend(published.into_iter().flat_map(|report| runs::recovery(source, report))),
        }
        let outage = Finding { run_id: trouble.and_then(|trouble| trouble.run_id), ..outage(&source.name, command) };
        tell(settings, &seen, Overdue::Wait, Some(outage)).await;
    }

    fn trouble(&self, result: &Result<Exit>, notes: &Notes) -> Option<Finding> {
        let reported = notes.runs.iter().filter_map(|report| runs::trouble_of(self.source, report));
        // The runs of a backlog came one after another, so a good one ends the trouble of those before it. The steps of
        // a `run` each have their own rows, and a held run still awaits a decision.
        let is_good = |run: &&RunReport| run.status.is_published() && runs::trouble_of(self.source, run).is_none();
        let good =
            notes.runs.iter().filter(is_good).map(|run| run.id.to_string()).max().filter(|_| self.command == "load");
        let reported = reported.filter(|finding| finding.kind == Kind::Held || finding.run_id > good);
        let reported = reported.max_by_key(|finding| (finding.kind, finding.run_id.clone()));
        let (run, step, why) = match (result, notes.error.clone()) {
            (Err(error), Some((run, step, _))) => (run, step, Exit::message(error)),
            (Err(error), None) => (None, self.command, Exit::message(error)),
            (Ok(exit), Some(noted)) if reported.is_none() && *exit != Exit::Success => noted,
            (Ok(_), _) => return reported,
        };
        let finding = match result {
            Ok(Exit::Held) => runs::trouble(self.source, Kind::Held, step, "reparse"),
            Err(error) if matches!(error.downcast_ref(), Some(LoadError::Unfit { .. })) => {
                runs::trouble(self.source, Kind::Failed, step, "reparse")
            }
            _ => runs::trouble(self.source, Kind::Failed, step, if step == "publish" { "load" } else { self.command }),
        };
        Some(Finding { run_id: run.map(String::from), reason: why, ..finding })
    }
}
