//! Writes surveyed files into the archive, run by run. A run's end record comes last, and only if its captures
//! are those that were surveyed, so a run is imported whole or not at all.

use std::collections::{BTreeSet, HashMap};
use std::pin::pin;

use futures::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::mpsc;

use super::WarcError;
use super::capture::{Capture, Content, Whole};
use super::pairing::Captures;
use super::revisit::Originals;
use super::survey::{Fingerprint, PlannedRun, Survey};
use crate::archive::{Archive, ArchiveError, BodyWriter, Command, ContentHash, Ending, Format, RunEnd};
use crate::project::Source;
use crate::response::{Fetch, Outcome, Response};
use crate::run_id::RunId;

/// An import under way. Its caller holds the source's lock.
pub struct Import<'a> {
    archive: &'a Archive,
    source: &'a Source,
    survey: &'a Survey,
    waiting: std::slice::Iter<'a, PlannedRun>,
    bodies: BodyWriter,
    originals: Originals,
    taken: BTreeSet<RunId>,
    /// The end records read or written so far.
    ends: HashMap<RunId, Option<RunEnd>>,
    reading: Option<Reading>,
}

struct Reading {
    file: usize,
    captures: mpsc::Receiver<Result<Capture, WarcError>>,
    received: usize,
}

#[derive(Debug)]
pub struct ImportedRun {
    pub id: RunId,
    pub end: RunEnd,
    /// None where the archive had this run already, and nothing was written.
    pub written: Option<Tally>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub responses: u64,
    /// Those that are not whole, and will never be parsed.
    pub failed: u64,
    /// The URL and reason of the first that failed.
    pub first_failure: Option<String>,
    /// Those that no page kind takes today, redirects aside.
    pub unmatched: u64,
}

impl<'a> Import<'a> {
    /// `taken` has the ids that a new run may not get: the archive's, and the ledger's.
    pub async fn start(
        archive: &'a Archive,
        source: &'a Source,
        survey: &'a Survey,
        taken: BTreeSet<RunId>,
    ) -> Result<Self, WarcError> {
        let originals = Originals::for_revisits(survey.runs.iter().flat_map(|run| &run.revisits));
        let (waiting, bodies) = (survey.runs.iter(), archive.body_writer().await?);
        let mut this =
            Self { archive, source, survey, waiting, bodies, originals, taken, ends: HashMap::new(), reading: None };
        if this.originals.are_needed() {
            // The archive goes first, so that a second import of the same files stores nothing.
            this.find_archived_originals().await?;
            this.find_originals_in_files().await?;
        }
        Ok(this)
    }

    pub async fn next_run(&mut self) -> Result<Option<ImportedRun>, WarcError> {
        let Some(run) = self.waiting.next() else { return Ok(None) };
        if let Some((id, end)) = self.exported_from_here(run).await? {
            return Ok(Some(ImportedRun { id, end, written: None }));
        }
        let id = RunId::free_at(run.started_at, |id| self.taken.contains(&id));
        let ending = Ending::Imported { digest: self.digest(run) };
        if let Some((id, end)) = self.earlier_import(run.started_at, id, ending).await? {
            return Ok(Some(ImportedRun { id, end, written: None }));
        }
        let (segments, tally) = self.write_manifest(id, run).await?;
        let end = RunEnd {
            format: Format::CURRENT,
            command: Command::Import,
            ending,
            started_at: run.started_at,
            finished_at: run.finished_at,
            window_start: None,
            window_end: None,
            window: None,
            segments,
            pages: self.source.pages.iter().map(|page| page.name.clone()).collect(),
            hosts: BTreeSet::new(),
        };
        self.archive.write_end(id, &end).await?;
        self.taken.insert(id);
        self.ends.insert(id, Some(end.clone()));
        Ok(Some(ImportedRun { id, end, written: Some(tally) }))
    }

    /// What the revisits resolve to counts, so a run can be imported again once their originals are at hand.
    fn digest(&self, run: &PlannedRun) -> ContentHash {
        let mut digest = run.fingerprint;
        for revisit in &run.revisits {
            match self.originals.resolve(revisit) {
                Outcome::Response(Response { status, hash, .. }) => digest.add_text(&format!("{status} {hash}")),
                Outcome::Error(_) | Outcome::Disallowed { .. } => digest.add_text("failed"),
            }
        }
        digest.0
    }

    /// The run that this one is an export of, if this archive has it whole. A second copy would be an import,
    /// which removes nothing, and so would bring back every row that was removed.
    async fn exported_from_here(&mut self, run: &PlannedRun) -> Result<Option<(RunId, RunEnd)>, ArchiveError> {
        let Some(id) = run.exported else { return Ok(None) };
        let Some(end) = self.end(id).await?.cloned() else { return Ok(None) };
        // Another source may have a run of the same id, but hardly a fetch in the same microsecond.
        let is_same = self.archive.manifest(id).try_any(|fetch| std::future::ready(fetch.fetched_at == run.started_at));
        Ok((unless_lost(is_same.await)? == Some(true)).then_some((id, end)))
    }

    /// Looks among the runs of that second and, where those borrowed ids from later ones, up to `free`.
    async fn earlier_import(
        &mut self,
        start: Timestamp,
        free: RunId,
        ending: Ending,
    ) -> Result<Option<(RunId, RunEnd)>, ArchiveError> {
        let next_second = RunId::first_at(start.checked_add(SignedDuration::from_secs(1)).unwrap_or(start));
        let candidates: Vec<RunId> = self.taken.range(RunId::first_at(start)..free.max(next_second)).copied().collect();
        for id in candidates {
            if let Some(end) = self.end(id).await?.filter(|end| end.ending == ending) {
                return Ok(Some((id, end.clone())));
            }
        }
        Ok(None)
    }

    async fn end(&mut self, run: RunId) -> Result<Option<&RunEnd>, ArchiveError> {
        if !self.ends.contains_key(&run) {
            self.ends.insert(run, unless_lost(self.archive.end(run).await)?.flatten());
        }
        Ok(self.ends.get(&run).and_then(Option::as_ref))
    }

    async fn write_manifest(&mut self, id: RunId, run: &PlannedRun) -> Result<(u32, Tally), WarcError> {
        let file = &self.survey.files[run.file];
        let mut reading = self.reading.take().filter(|reading| reading.file == run.file).unwrap_or_else(|| Reading {
            file: run.file,
            captures: Captures::spawn(file.clone(), self.survey.max_body),
            received: 0,
        });
        let (mut manifest, mut tally) = (self.archive.manifest_writer(id), Tally::default());
        let mut fingerprint = Fingerprint::empty();
        {
            let captures = stream::poll_fn(|context| reading.captures.poll_recv(context));
            let captures = captures.skip(run.first - reading.received).take(run.count);
            let lines = captures.inspect_ok(|capture| fingerprint.add(capture)).map_ok(|capture| self.line(capture));
            // A quarter, since each holds its body both plain and packed.
            let mut lines = pin!(lines.try_buffered(self.archive.reads_in_flight() / 4));
            while let Some(fetch) = lines.try_next().await? {
                tally.add(self.source, &fetch);
                manifest.push(&fetch).await?;
            }
        }
        if fingerprint != run.fingerprint {
            return Err(WarcError::Changed { file: file.clone() });
        }
        self.reading = Some(Reading { received: run.first + run.count, ..reading });
        Ok((manifest.close_segment().await?, tally))
    }

    async fn line(&self, capture: Capture) -> Result<Fetch, WarcError> {
        let outcome = match &capture.content {
            Content::Whole(whole) => Outcome::Response(self.store(capture.time, whole).await?),
            Content::Revisit(revisit) => self.originals.resolve(revisit),
            Content::Failed(reason) => Outcome::Error(reason.clone()),
        };
        Ok(capture.into_line(outcome))
    }

    async fn store(&self, time: Timestamp, whole: &Whole) -> Result<Response, ArchiveError> {
        self.bodies.store(time, whole.status, whole.headers.clone(), whole.body.clone().into()).await
    }

    async fn find_archived_originals(&mut self) -> Result<(), ArchiveError> {
        for run in self.archive.runs().await? {
            let imported = self.end(run).await?.filter(|end| end.command == Command::Import);
            for number in 1..=imported.map_or(0, |end| end.segments) {
                for fetch in unless_lost(self.archive.segment(run, number).await)?.unwrap_or_default() {
                    let (url, time) = (fetch.final_url(), fetch.fetched_at);
                    match &fetch.outcome {
                        Outcome::Response(response) => self.originals.offer(url, time, response),
                        Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => {
                            self.originals.offer_failure(url, time, reason)
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// A reading of its own, because an original may stand in a later file than its revisit.
    async fn find_originals_in_files(&mut self) -> Result<(), WarcError> {
        for file in &self.survey.files {
            let mut captures = Captures::spawn(file.clone(), self.survey.max_body);
            while let Some(Capture { request, time, content, .. }) = captures.recv().await.transpose()? {
                match content {
                    Content::Whole(whole) if self.originals.wants(&request.url, time, whole.status, &whole.headers) => {
                        let response = self.store(time, &whole).await?;
                        self.originals.offer(&request.url, time, &response);
                    }
                    Content::Failed(reason) => self.originals.offer_failure(&request.url, time, &reason),
                    Content::Whole(_) | Content::Revisit(_) => {}
                }
            }
        }
        Ok(())
    }
}

/// The loss of an old run's records must not stop an import, which may be what makes up for it.
fn unless_lost<T>(read: Result<T, ArchiveError>) -> Result<Option<T>, ArchiveError> {
    match read {
        Err(error) if error.is_loss() => {
            tracing::warn!("{error}");
            Ok(None)
        }
        read => read.map(Some),
    }
}

impl Tally {
    fn add(&mut self, source: &Source, fetch: &Fetch) {
        self.responses += 1;
        match &fetch.outcome {
            Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => {
                self.failed += 1;
                self.first_failure.get_or_insert_with(|| format!("{}: {reason}", fetch.request.url));
            }
            Outcome::Response(response) if !fetch.is_final() || (300..400).contains(&response.status) => {}
            Outcome::Response(_) => self.unmatched += u64::from(source.kind_of(fetch).is_none()),
        }
    }
}
