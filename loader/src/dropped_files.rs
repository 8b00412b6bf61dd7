//! Which dropped files count as loaded: those that were `ok` in a run that is published, or that waits for `load`.
//!
//! `creel._files` is only an index of the manifests, filled in as it is needed, so it survives any rebuild.

use std::collections::HashSet;
use std::pin::pin;

use creel_shared::archive::{Archive, ArchiveError};
use creel_shared::drops::{Fate, FileNote, Past, Sighting};
use creel_shared::project::Source;
use creel_shared::run_id::RunId;
use creel_shared::secret::shown;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};

use crate::db::{Db, Result, statement};
use crate::ledger::Status;
use crate::loader::Loader;
use crate::sql::literal;

#[derive(Serialize, Deserialize)]
struct Line {
    file: Past,
    was_ok: bool,
}

#[derive(Deserialize)]
struct Run {
    files: Vec<Line>,
    /// Nothing, until the run is judged.
    status: Option<Status>,
    /// By today's parser.
    not_ok: HashSet<String>,
}

impl Loader {
    pub async fn dropped_files(&mut self) -> Result<Vec<Past>> {
        dropped_files(&mut self.db, &self.context.source, &self.context.archive).await
    }
}

/// In the order of the runs.
pub async fn dropped_files(db: &mut Db, source: &Source, archive: &Archive) -> Result<Vec<Past>> {
    if !source.takes_drops() {
        return Ok(Vec::new());
    }
    index_files(db, &source.name, archive).await?;
    let sql = format!(
        r#"SELECT f.files, r.status, ARRAY(
             SELECT url FROM creel.fetches WHERE (source, run_id) = (f.source, f.run_id) AND verdict <> 'ok'
         ) AS not_ok
         FROM creel._files f
         LEFT JOIN creel.runs r ON (r.source, r.id) = (f.source, f.run_id) AND r.judged_with IS NOT NULL
         WHERE f.source = {} AND f.files <> '[]' ORDER BY f.run_id COLLATE "C""#,
        literal(&source.name)
    );
    let mut past = Vec::new();
    for Run { files, status, not_ok } in db.records(&sql).await? {
        let is_whole = status.map_or(files.iter().all(|line| line.was_ok), |status| status == Status::Succeeded);
        for Line { file, was_ok } in files {
            let is_loaded = |status: Status| status.is_published() && !not_ok.contains(&*shown(&file.seen.url));
            if file.fate == Fate::Touched {
                past.push(file);
            } else if status.map_or(was_ok, is_loaded) {
                past.push(Past { fate: if is_whole { Fate::Loaded } else { Fate::LoadedInPart }, ..file });
            }
        }
    }
    Ok(past)
}

async fn index_files(db: &mut Db, source: &str, archive: &Archive) -> Result<()> {
    let indexed = db.texts(format!("SELECT run_id FROM creel._files WHERE source = {}", literal(source)));
    let indexed: HashSet<String> = indexed.await?.into_iter().collect();
    for run in archive.runs().await?.into_iter().filter(|run| !indexed.contains(&run.to_string())) {
        let files = match files_of(archive, run).await {
            Ok(Some(files)) => serde_json::to_value(files)?,
            Err(error) if !error.is_loss() => return Err(error.into()),
            // Its files are taken again, which loses nothing.
            _ => continue,
        };
        let insert = statement("INSERT INTO creel._files VALUES ($1, $2, $3) ON CONFLICT DO NOTHING".to_owned());
        insert.bind(source).bind(run.to_string()).bind(files).execute(&mut db.0).await?;
    }
    Ok(())
}

/// Nothing, while the run is open.
async fn files_of(archive: &Archive, run: RunId) -> std::result::Result<Option<Vec<Line>>, ArchiveError> {
    if archive.end(run).await?.is_none() {
        return Ok(None);
    }
    let (mut lines, mut files) = (pin!(archive.manifest(run)), Vec::new());
    while let Some(fetch) = lines.try_next().await? {
        let line = |seen, copy_of, fate| Line {
            file: Past { page: fetch.page.clone().unwrap_or_default(), seen, copy_of, fate },
            was_ok: fetch.notes.was_ok,
        };
        match (fetch.notes.file.as_deref(), fetch.response()) {
            (Some(FileNote::Read(arrival)), Some(response)) => {
                let (url, version) = (fetch.request.url.clone(), arrival.version.clone());
                files.push(line(Sighting { url, hash: response.hash, version }, arrival.copy_of.clone(), Fate::Loaded));
            }
            (Some(FileNote::Touched(all)), _) => {
                files.extend(all.iter().map(|seen| line(seen.clone(), None, Fate::Touched)));
            }
            _ => {}
        }
    }
    Ok(Some(files))
}
