//! Reading one archived run into staging, as if it were being fetched. No request is sent.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use creel_shared::archive::{Ending, RunEnd};
use creel_shared::reading::{ReadPage, Reading, Verdict};
use creel_shared::repeats::Repeats;
use creel_shared::response::Fetch;
use creel_shared::run_id::RunId;

use super::memo::{Key, Memo};
use super::parents::Parents;
use super::read_ahead::{Page, ReadAhead, Task};
use super::segments::Segments;
use crate::copy::Sink;
use crate::db::Result;
use crate::loader::Context;
use crate::stage::Stage;

/// What the archive has lost. A lost page is a failed one, so it removes no row.
#[derive(Debug, Default)]
pub(crate) struct Losses {
    /// By raw key.
    pub bodies: BTreeMap<String, String>,
    /// Runs that lack some or all of their manifest.
    pub runs: BTreeMap<RunId, String>,
}

impl Losses {
    pub fn add(&mut self, more: Self) {
        self.bodies.extend(more.bodies);
        self.runs.extend(more.runs);
    }

    pub fn messages(self) -> Vec<String> {
        self.runs.into_values().chain(self.bodies.into_values()).collect()
    }
}

/// One run on its way into staging.
pub(super) struct Staging<'a> {
    pub out: Sink<'a>,
    pub context: &'a Context,
    pub stage: Stage,
    pub memo: &'a mut Memo,
    /// No run follows, so no reading is worth keeping.
    pub is_last: bool,
    pub losses: Losses,
    pub repeats: Repeats,
}

impl Staging<'_> {
    /// If part of the run's manifest is lost, `end` becomes that of a run cut short.
    pub async fn read(&mut self, end: &mut RunEnd) -> Result<()> {
        let (context, run) = (self.context, self.stage.run);
        let mut segments = Segments::start(&context.archive, run, end.segments);
        let (mut parents, mut ahead) = (Parents::find(context, run, end.segments).await?, ReadAhead::new(context));
        let has_use_for_keys = !(self.is_last && self.memo.is_empty());
        while let Some(segment) = segments.next().await {
            let fetches = match segment {
                Err(error) if error.is_loss() => {
                    self.losses.runs.insert(run, error.to_string());
                    end.ending = Ending::CutShort;
                    continue;
                }
                segment => segment?,
            };
            for fetch in fetches.into_iter().filter(Fetch::is_final) {
                if context.source.kind_of(&fetch).is_none() {
                    self.stage.ignored += u64::from(!fetch.is_imported_redirect());
                    continue;
                }
                let inherited = parents.take(&fetch);
                let key = has_use_for_keys.then(|| Key::of(&*context.reader, &fetch, &inherited)).flatten();
                let known = key.as_ref().and_then(|key| self.memo.take(key));
                ahead.push(context, fetch, key, known.map_or(Task::Read(inherited), Task::Known));
                while ahead.is_full() {
                    self.push(ahead.pop().await?.unwrap_or_default()).await?;
                }
            }
        }
        ahead.send(context);
        while let Some(pages) = ahead.pop().await? {
            self.push(pages).await?;
        }
        self.memo.end_run();
        Ok(())
    }

    async fn push(&mut self, pages: Vec<Page>) -> Result<()> {
        let Self { out, context, stage, memo, is_last, losses, repeats } = self;
        for Page { fetch, key, reading } in pages {
            let mut reading = match (reading, fetch.response()) {
                (Err(error), Some(response)) if error.is_loss() => {
                    losses.bodies.insert(response.raw_key.to_string(), error.to_string());
                    Reading::not_ok(Verdict::Failed, error.to_string())
                }
                (reading, _) => reading?,
            };
            repeats.check(&fetch.request, &mut reading);
            let page = ReadPage { fetch, reading };
            stage.push(out, &context.decisions, &page, &|| true).await?;
            context.pages_replayed.fetch_add(1, Ordering::Relaxed);
            if let Some(key) = key.filter(|_| !*is_last) {
                memo.keep(key, page.reading);
            }
        }
        Ok(())
    }
}
