//! Reading one archived run into staging, as if it were being fetched. No request is sent.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use creel_shared::archive::{ArchiveError, Ending, RunEnd};
use creel_shared::reading::{ReadPage, Reading, Verdict};
use creel_shared::response::Fetch;
use creel_shared::run_id::RunId;
use futures::{StreamExt, stream};

use super::parents::Parents;
use crate::db::{Db, Result};
use crate::loader::Context;
use crate::stage::Stage;
use creel_shared::repeats::Repeats;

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

/// Stages a run. If part of its manifest is lost, `end` becomes that of a run cut short.
pub(crate) async fn stage_run(
    db: &mut Db,
    context: &Context,
    run: RunId,
    end: &mut RunEnd,
    losses: &mut Losses,
) -> Result<Stage> {
    let mut stage = Stage::new(db, &context.source, run, &end.hosts).await?;
    let (mut parents, mut repeats) = (Parents::find(context, run, end.segments).await?, Repeats::default());
    for number in 1..=end.segments {
        let mut fetches = match context.archive.segment(run, number).await {
            Ok(fetches) => fetches,
            Err(error) if error.is_loss() => {
                losses.runs.insert(run, error.to_string());
                end.ending = Ending::CutShort;
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        fetches.retain(Fetch::is_final);
        let (fetches, ignored): (Vec<_>, Vec<_>) =
            fetches.into_iter().partition(|fetch| context.source.kind_of(fetch).is_some());
        stage.ignored += ignored.iter().filter(|fetch| !fetch.is_imported_redirect()).count() as u64;
        // Each is a task of its own, so that parsing goes on while a batch is sent to Postgres.
        let spawn = |fetch: Fetch| {
            let (archive, reader, inherited) = (context.archive.clone(), context.reader.clone(), parents.take(&fetch));
            tokio::spawn(async move { (archive.read_page(&reader, &fetch, inherited).await, fetch) })
        };
        let mut pages = stream::iter(fetches).map(spawn).buffered(context.archive.reads_in_flight());
        while let Some(task) = pages.next().await {
            let (reading, fetch) = task.map_err(ArchiveError::from)?;
            let mut reading = match (reading, fetch.response()) {
                (Err(error), Some(response)) if error.is_loss() => {
                    losses.bodies.insert(response.raw_key.to_string(), error.to_string());
                    Reading::not_ok(Verdict::Failed, error.to_string())
                }
                (reading, _) => reading?,
            };
            repeats.check(&fetch.request, &mut reading);
            stage.push(db, &context.decisions, &ReadPage { fetch, reading }, &|| true).await?;
            context.pages_replayed.fetch_add(1, Ordering::Relaxed);
        }
    }
    Ok(stage)
}
