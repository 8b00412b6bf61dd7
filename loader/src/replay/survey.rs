//! The runs that the archive and the ledger know, side by side.

use std::collections::BTreeMap;

use creel_shared::archive::{Command, Ending, RunEnd};
use creel_shared::response::Via;
use creel_shared::run_id::RunId;

use crate::db::{Db, Result};
use crate::ledger::{self, Entry, Status};
use crate::live_run::OpenRun;
use crate::loader::Context;

#[derive(Debug)]
pub(super) struct KnownRun {
    pub id: RunId,
    pub entry: Option<Entry>,
    pub is_archived: bool,
}

impl KnownRun {
    pub fn status(&self) -> Option<Status> {
        self.entry.as_ref().map(|entry| entry.status)
    }

    pub fn is_published(&self) -> bool {
        self.status().is_some_and(Status::is_published)
    }

    pub fn judged_with(&self) -> Option<&str> {
        self.entry.as_ref()?.judged_with.as_deref()
    }

    /// Whether its rows are in the tables as another parser read them.
    pub fn is_outdated(&self, context: &Context) -> bool {
        let version = self.entry.as_ref().and_then(|entry| entry.parser_version.as_deref());
        self.is_published() && version != Some(context.reader.version().as_str())
    }
}

/// In fetch order: every archived run, and every published one that the archive has lost.
pub(super) async fn survey(db: &mut Db, context: &Context) -> Result<Vec<KnownRun>> {
    let archived = context.archive.runs().await?.into_iter();
    let mut runs: BTreeMap<_, _> = archived.map(|id| (id, KnownRun { id, entry: None, is_archived: true })).collect();
    for entry in ledger::entries(db, &context.source.name).await? {
        let id = entry.id;
        match runs.get_mut(&id) {
            Some(run) => run.entry = Some(entry),
            None if entry.status.is_published() => {
                runs.insert(id, KnownRun { id, entry: Some(entry), is_archived: false });
            }
            None => {}
        }
    }
    let mut known = Vec::new();
    for run in runs.into_values().filter(|run| Some(run.id) != context.resumed) {
        if run.judged_with().is_some() || !is_void(context, run.id).await? {
            known.push(run);
        }
    }
    Ok(known)
}

/// Whether a run's folder holds nothing to load: no segment yet, or an import that never finished.
async fn is_void(context: &Context, run: RunId) -> Result<bool> {
    let archive = &context.archive;
    if archive.end(run).await?.is_some() {
        return Ok(false);
    }
    if archive.segments(run).await? == 0 {
        return Ok(true);
    }
    match archive.segment(run, 1).await {
        Ok(fetches) => Ok(fetches.first().is_some_and(|fetch| fetch.via == Via::Import)),
        Err(error) if error.is_loss() => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// How a run ended. One that was left open is cut short where its manifest ends, and with `close` that is stored.
pub(super) async fn end_of(context: &Context, id: RunId, close: bool) -> Result<RunEnd> {
    let archive = &context.archive;
    if let Some(end) = archive.end(id).await? {
        return Ok(end);
    }
    let segments = archive.segments(id).await?;
    let last_lines = match archive.segment(id, segments).await {
        Ok(fetches) => fetches,
        Err(error) if error.is_loss() => Vec::new(),
        Err(error) => return Err(error.into()),
    };
    let last_fetch = last_lines.iter().map(|fetch| fetch.fetched_at).max();
    let window = last_lines.into_iter().find_map(|fetch| fetch.notes.window).map(|window| *window);
    let run =
        OpenRun { id, window, is_newest: false, is_resumed: false, command: Command::Run, started_at: id.start() };
    let end = run.end(&context.source, Ending::CutShort, segments, last_fetch.unwrap_or(id.start()));
    if close {
        tracing::warn!("{}: run {id} was left unfinished; closing it", context.source.name);
        archive.write_end(id, &end).await?;
    }
    Ok(end)
}
