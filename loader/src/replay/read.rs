//! Reading archived runs into staging, as if they were being fetched. No request is sent.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use creel_shared::archive::{Ending, RunEnd};
use creel_shared::reading::{ReadPage, Reading, Verdict};
use creel_shared::repeats::Repeats;
use creel_shared::response::Fetch;
use creel_shared::run_id::RunId;

use super::memo::{Key, Memo};
use super::parents::Parents;
use super::segments::Segments;
use super::window::{Page, Task, Window};
use crate::db::{Db, Result};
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
    pub fn messages(self) -> Vec<String> {
        self.runs.into_values().chain(self.bodies.into_values()).collect()
    }
}

/// Stages runs one after another, with what each can spare the next.
#[derive(Default)]
pub(crate) struct Runs {
    pub losses: Losses,
    memo: Memo,
    ahead: Option<Segments>,
}

/// One run on its way into staging.
struct Staging<'a> {
    db: &'a mut Db,
    context: &'a Context,
    stage: Stage,
    repeats: Repeats,
    is_last: bool,
}

impl Runs {
    /// If part of the run's manifest is lost, `end` becomes that of a run cut short.
    pub async fn stage(
        &mut self,
        db: &mut Db,
        context: &Context,
        run: RunId,
        end: &mut RunEnd,
        next: Option<RunId>,
    ) -> Result<Stage> {
        let ahead = self.ahead.take().filter(|ahead| ahead.run == run);
        let mut segments = ahead.unwrap_or_else(|| Segments::start(&context.archive, run, end.segments));
        let stage = Stage::new(db, &context.source, run, &end.hosts).await?;
        let mut staging = Staging { db, context, stage, repeats: Repeats::default(), is_last: next.is_none() };
        let (mut parents, mut window) = (Parents::find(context, run, end.segments).await?, Window::default());
        let has_use_for_keys = !(staging.is_last && self.memo.is_empty());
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
                    staging.stage.ignored += u64::from(!fetch.is_imported_redirect());
                    continue;
                }
                let inherited = parents.take(&fetch);
                let key = has_use_for_keys.then(|| Key::of(&*context.reader, &fetch, &inherited)).flatten();
                let known = key.as_ref().and_then(|key| self.memo.take(key));
                window.push(context, fetch, key, known.map_or(Task::Read(inherited), Task::Known));
                while window.is_full() {
                    self.push(&mut staging, window.pop().await?.unwrap_or_default()).await?;
                }
            }
        }
        window.send(context);
        // What is wrong with the next run is found again when its turn comes.
        if let Some(next) = next
            && let Ok(Some(end)) = context.archive.end(next).await
        {
            self.ahead = Some(Segments::start(&context.archive, next, end.segments));
        }
        while let Some(pages) = window.pop().await? {
            self.push(&mut staging, pages).await?;
        }
        self.memo.end_run();
        Ok(staging.stage)
    }

    async fn push(&mut self, staging: &mut Staging<'_>, pages: Vec<Page>) -> Result<()> {
        let Staging { db, context, stage, repeats, is_last } = staging;
        for Page { fetch, key, reading } in pages {
            let mut reading = match (reading, fetch.response()) {
                (Err(error), Some(response)) if error.is_loss() => {
                    self.losses.bodies.insert(response.raw_key.to_string(), error.to_string());
                    Reading::not_ok(Verdict::Failed, error.to_string())
                }
                (reading, _) => reading?,
            };
            repeats.check(&fetch.request, &mut reading);
            let page = ReadPage { fetch, reading };
            stage.push(db, &context.decisions, &page, &|| true).await?;
            context.pages_replayed.fetch_add(1, Ordering::Relaxed);
            if let Some(key) = key.filter(|_| !*is_last) {
                self.memo.keep(key, page.reading);
            }
        }
        Ok(())
    }
}
