//! File drops: which of the files that a kind's patterns match are new, and handing those in.
//!
//! A run reads only arrivals, so it says in its manifest when there are none, and is then never taken for all the data.

mod known;
mod local;
mod shelf;

use std::collections::{BTreeMap, HashMap};

use creel_shared::archive::on_a_core;
use creel_shared::drops::{Arrival, FileNote, Past, Sighting, plain_name};
use creel_shared::payload::Payload;
use creel_shared::project::{Load, Page, PageFormat, Source, StoreCredentials};
use creel_shared::response::{Headers, Request, Via};
use creel_shared::steps::Planner;
use creel_shared::window::{Pass, Span};
use url::Url;

use self::known::Known;
use self::shelf::Found;
use crate::FetchError;
use crate::exchange::Received;
use crate::intake::{Delivery, Intake};

/// Keeps a manifest's lines short when a whole folder was copied.
const TOUCHED_IN_A_LINE: usize = 500;

/// What reading dropped files needs beside the source.
#[derive(Default)]
pub struct Drops {
    /// In the order of the runs.
    pub past: Vec<Past>,
    pub credentials: StoreCredentials,
}

pub(crate) async fn take(intake: &Intake, drops: Drops) -> Result<(), FetchError> {
    let source = &intake.visitor.source;
    for (kind, page) in source.pages.iter().enumerate().filter(|(_, page)| !page.drops.is_empty()) {
        let loads = loads_fed_by(source, kind);
        // A partial run removes nothing, and may have missed the pages that a file links to.
        let must_be_whole = loads.iter().any(|load| load.removes_absent()) || !page.follow.is_empty();
        let known = Known::new(drops.past.iter().filter(|past| page.answers_to(&past.page)), must_be_whole);
        let mut taker = Taker { intake, kind, page, loads, known, done: HashMap::new(), has_news: false };
        taker.resume();
        taker.take(drops.credentials).await?;
    }
    Ok(())
}

fn loads_fed_by(source: &Source, kind: usize) -> Vec<Load> {
    let fed = source.tables.iter().filter(|table| table.page == kind || source.leads_to(kind, table.page));
    fed.map(|table| table.load).collect()
}

struct Taker<'a> {
    intake: &'a Intake,
    kind: usize,
    page: &'a Page,
    loads: Vec<Load>,
    known: Known,
    /// What the run had handed in before it was resumed, and whether as a file that every table reads.
    done: HashMap<Url, bool>,
    /// Something was handed in that every table reads, or that failed.
    has_news: bool,
}

struct Candidate {
    file: Found,
    step: Option<Box<Span>>,
    is_superseded: bool,
}

impl Taker<'_> {
    fn resume(&mut self) {
        for fetch in self.intake.done.iter().filter(|fetch| fetch.page.as_ref() == Some(&self.page.name)) {
            let (Some(note), url) = (fetch.notes.file.as_deref(), &fetch.request.url) else { continue };
            let is_news = note.arrival().is_some_and(|arrival| !arrival.is_superseded);
            self.done.insert(url.clone(), is_news);
            self.has_news |= is_news;
            if let (Some(arrival), Some(response), true) = (note.arrival(), fetch.response(), fetch.notes.was_ok) {
                self.known.add(Sighting { url: url.clone(), hash: response.hash, version: None }, &arrival.copy_of);
            }
        }
    }

    async fn take(&mut self, credentials: StoreCredentials) -> Result<(), FetchError> {
        let (mut candidates, pattern) = self.list(credentials).await?;
        candidates.retain(|candidate| !self.done.contains_key(&candidate.file.url));
        if self.replaces() {
            // Whether a file is a copy depends on what its original holds now, however their names sort.
            candidates.sort_by_cached_key(|candidate| self.known.turn_of(&candidate.file.url));
        }
        let is_a_full_pass = self.is_a_full_pass();
        let (mut passed, mut touched) = (Vec::new(), Vec::new());
        for candidate in &candidates {
            let Found { url, .. } = &candidate.file;
            if !is_a_full_pass && self.known.has_version(url, candidate.file.version().as_deref()) {
                passed.push(candidate);
                continue;
            }
            match self.read(&candidate.file).await? {
                Ok((seen, _)) if !is_a_full_pass && self.known.has_bytes(&seen) => {
                    touched.extend(seen.version.is_some().then_some(seen));
                    passed.push(candidate);
                }
                read => {
                    if !candidate.is_superseded {
                        self.bring_back(std::mem::take(&mut passed)).await?;
                    }
                    self.hand_in(candidate, read).await?;
                }
            }
        }
        if self.has_news {
            self.bring_back(passed).await?;
        }
        let Some(mut pattern) = pattern else { return Ok(()) };
        for some in touched.chunks(TOUCHED_IN_A_LINE) {
            pattern.set_query(Some("touched"));
            self.deliver(&pattern, Ok((304, Payload::default())), FileNote::Touched(some.to_vec()), None).await?;
        }
        pattern.set_query(Some("nothing-new"));
        if !self.has_news && !self.done.contains_key(&pattern) {
            self.deliver(&pattern, Ok((304, Payload::default())), FileNote::NothingNew, None).await?;
        }
        Ok(())
    }

    fn is_a_full_pass(&self) -> bool {
        self.intake.visitor.window.as_ref().is_some_and(|window| window.pass == Pass::Full)
    }

    /// Whether a corrected file takes its earlier rows out of a table.
    fn replaces(&self) -> bool {
        self.loads.iter().any(|load| matches!(load, Load::ByPage | Load::Partition))
    }

    /// Whether a table would lose this file's rows in a run that has news and lacks the file.
    fn is_needed(&self, candidate: &Candidate) -> bool {
        (self.loads.contains(&Load::Snapshot) && !candidate.is_superseded)
            || (self.loads.contains(&Load::Partition) && self.intake.visitor.window.is_some())
    }

    async fn bring_back(&mut self, passed: Vec<&Candidate>) -> Result<(), FetchError> {
        for candidate in passed {
            if self.is_needed(candidate) {
                self.hand_in(candidate, self.read(&candidate.file).await?).await?;
            }
        }
        Ok(())
    }

    /// The files in name order, each copy after its original, and the first pattern that matched any.
    async fn list(&mut self, credentials: StoreCredentials) -> Result<(Vec<Candidate>, Option<Url>), FetchError> {
        let (source, window) = (&self.intake.visitor.source, self.intake.visitor.window.as_ref());
        let spans = Planner::of(source).zip(window).map(|(planner, window)| planner.parts(window)).unwrap_or_default();
        let has_snapshot = self.loads.contains(&Load::Snapshot);
        let wants_every_file = !has_snapshot || self.loads.iter().any(|load| *load != Load::Snapshot);
        let (mut candidates, mut matched) = (BTreeMap::new(), None);
        for pattern in &self.page.drops {
            let steps = if pattern.names_window() { spans.iter().map(Some).collect() } else { vec![None] };
            for span in steps {
                let search = pattern.search(span).map_err(FetchError::Pattern)?;
                let step = span.filter(|_| spans.len() > 1).cloned().map(Box::new);
                let found = shelf::find(&search, credentials).await;
                let Some(files) = self.unless_none(&search.url, found, &step).await? else { continue };
                matched.get_or_insert(search.url);
                // A resumed run keeps to the file that was the last when it began.
                let rank = |file: &Found| (self.done.get(&file.url) == Some(&true), file.url.clone());
                let last = files.iter().filter(|_| has_snapshot).max_by_key(|file| rank(file)).map(|it| it.url.clone());
                for file in files {
                    let is_superseded = last.as_ref().is_some_and(|last| *last != file.url);
                    if wants_every_file || !is_superseded {
                        let new = Candidate { step: step.clone(), is_superseded, file };
                        candidates.entry(order(&new.file.url)).or_insert(new).is_superseded &= is_superseded;
                    }
                }
            }
        }
        Ok((candidates.into_values().collect(), matched))
    }

    /// A pattern that gives no file is a page of its own, which says why.
    async fn unless_none(
        &mut self,
        pattern: &Url,
        found: Result<Vec<Found>, String>,
        step: &Option<Box<Span>>,
    ) -> Result<Option<Vec<Found>>, FetchError> {
        let result = match found {
            Ok(files) if !files.is_empty() => return Ok(Some(files)),
            Ok(_) => Ok((404, Payload::default())),
            Err(why) => Err(why),
        };
        if !self.done.contains_key(pattern) {
            self.done.insert(pattern.clone(), false);
            self.deliver(pattern, result, FileNote::NoMatch, step.clone()).await?;
        }
        Ok(None)
    }

    async fn read(&self, file: &Found) -> Result<Result<(Sighting, Payload), String>, FetchError> {
        let settings = &self.intake.visitor.source.fetch;
        let streams = self.page.format_of(&Headers::default(), &file.url).is_some_and(PageFormat::streams);
        let (body, version) =
            match file.read(if streams { settings.max_streamed_body } else { settings.max_body }).await {
                Ok(read) => read,
                Err(why) => return Ok(Err(why)),
            };
        let (hash, body) = on_a_core(move || (body.hash(), body)).await?;
        Ok(Ok((Sighting { url: file.url.clone(), hash: hash.map_err(FetchError::Body)?, version }, body)))
    }

    async fn hand_in(&mut self, of: &Candidate, read: Result<(Sighting, Payload), String>) -> Result<(), FetchError> {
        let seen = read.as_ref().ok().map(|(seen, _)| seen.clone());
        let copy_of = seen.as_ref().and_then(|seen| self.known.original_of(seen, self.replaces()));
        let repeats = copy_of.as_ref().is_some_and(|original| self.known.repeats(&of.file.url, original));
        let (is_repeat, is_superseded) = (repeats && !self.is_a_full_pass() && !self.is_needed(of), of.is_superseded);
        let version = seen.as_ref().and_then(|seen| seen.version.clone());
        let note = FileNote::Read(Arrival { version, copy_of: copy_of.clone(), is_superseded, is_repeat });
        let is_ok = self.deliver(&of.file.url, read.map(|(_, body)| (200, body)), note, of.step.clone()).await?;
        if let Some(seen) = seen.filter(|_| is_ok) {
            self.known.add(seen, &copy_of);
        }
        self.has_news |= !of.is_superseded;
        Ok(())
    }

    async fn deliver(
        &self,
        url: &Url,
        result: Result<(u16, Payload), String>,
        note: FileNote,
        step: Option<Box<Span>>,
    ) -> Result<bool, FetchError> {
        let request = Request::get(url.clone());
        let result = result.map(|(status, body)| Received { status, headers: Headers::default(), body });
        let (mut fetch, body) =
            self.intake.store(Delivery { page: self.kind, request, via: Via::Start, result }).await?;
        (fetch.notes.file, fetch.notes.step) = (Some(Box::new(note)), step);
        self.intake.read(fetch, body).await
    }
}

fn order(url: &Url) -> (String, usize, Url) {
    (plain_name(url), url.as_str().len(), url.clone())
}
