//! The first reading of an import's files: each is checked to its end and divided into runs. Nothing is written.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use jiff::Timestamp;

use super::WarcError;
use super::capture::{Capture, Content};
use super::pairing::Captures;
use super::revisit::Revisit;
use crate::archive::{ArchiveError, ContentHash};
use crate::run_id::RunId;

/// Files that were read to their ends without fault.
pub struct Survey {
    pub(super) files: Vec<PathBuf>,
    pub(super) max_body: u64,
    pub(super) runs: Vec<PlannedRun>,
    /// How many records will not become manifest lines, by what they are. Requests are not counted.
    pub left_out: BTreeMap<&'static str, u64>,
}

pub(super) struct PlannedRun {
    /// Its file's place in the survey.
    pub file: usize,
    /// How many of that file's captures come before it.
    pub first: usize,
    pub count: usize,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
    pub fingerprint: Fingerprint,
    pub revisits: Vec<Revisit>,
    /// The run that creel exported it from.
    pub exported: Option<RunId>,
}

/// A hash of captures in order: their requests, times, statuses and bodies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Fingerprint(pub ContentHash);

impl Fingerprint {
    pub fn empty() -> Self {
        Self(ContentHash::of(&[]))
    }

    pub fn add(&mut self, capture: &Capture) {
        let content = match &capture.content {
            Content::Whole(whole) => format!("{} {}", whole.status, whole.hash),
            Content::Revisit(_) => "revisit".to_owned(),
            // The reason is left out, so that rewording one does not make old imports look new.
            Content::Failed(_) => "failed".to_owned(),
        };
        self.add_text(&format!("{} {} {content}", capture.request.key(), capture.time.as_microsecond()));
    }

    pub fn add_text(&mut self, text: &str) {
        self.0 = ContentHash::of(format!("{} {text}", self.0).as_bytes());
    }
}

impl Survey {
    pub async fn of(files: Vec<PathBuf>, max_body: u64) -> Result<Self, WarcError> {
        let read = move || {
            let mut survey = Self { files, max_body, runs: Vec::new(), left_out: BTreeMap::new() };
            (0..survey.files.len()).try_for_each(|file| survey.read(file))?;
            Ok(survey)
        };
        tokio::task::spawn_blocking(read).await.map_err(ArchiveError::from)?
    }

    fn read(&mut self, file: usize) -> Result<(), WarcError> {
        let mut captures = Captures::open(&self.files[file], self.max_body)?;
        let (mut requested, mut exported_run, mut place) = (HashSet::new(), None, 0);
        while let Some(capture) = captures.next()? {
            let (request, time) = (capture.request.id(), capture.time);
            let its_run = capture.provenance.as_ref().map(|provenance| provenance.run);
            if place == 0 || its_run != exported_run || requested.contains(&request) {
                let (fingerprint, revisits) = (Fingerprint::empty(), Vec::new());
                let (started_at, finished_at) = (time, time);
                self.runs.push(PlannedRun {
                    file,
                    first: place,
                    count: 0,
                    started_at,
                    finished_at,
                    fingerprint,
                    revisits,
                    exported: its_run,
                });
                (requested, exported_run) = (HashSet::new(), its_run);
            }
            if !capture.is_retried() {
                requested.insert(request);
            }
            if let Some(run) = self.runs.last_mut() {
                run.add(capture);
            }
            place += 1;
        }
        for (what, count) in captures.left_out {
            *self.left_out.entry(what).or_default() += count;
        }
        Ok(())
    }
}

impl PlannedRun {
    fn add(&mut self, capture: Capture) {
        self.count += 1;
        self.started_at = self.started_at.min(capture.time);
        self.finished_at = self.finished_at.max(capture.time);
        self.fingerprint.add(&capture);
        if let Content::Revisit(revisit) = capture.content {
            self.revisits.push(*revisit);
        }
    }
}
