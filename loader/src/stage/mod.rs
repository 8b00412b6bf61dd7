//! Staging: one run's pages, rows and rejects, streamed into temporary tables.
//!
//! Nothing here writes to a table that anyone else can see, and no transaction stays open.

mod aside;
mod batches;
mod emptiness;
mod encoded;
mod files;
mod matching;
mod names;
mod records;
mod scratch;
mod seen_keys;
mod stored;
mod tables;
mod tally;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_shared::archive::Ending;
use creel_shared::drops::FileNote;
use creel_shared::project::Source;
use creel_shared::reading::{ReadPage, Reading};
use creel_shared::run_id::RunId;
use creel_shared::secret::shown;
use jiff::Timestamp;

use self::aside::Aside;
pub(crate) use self::aside::MOST_NEEDED;
use self::files::Files;
use self::names::Names;
use self::records::Origin;
use self::tables::LINKS;
pub(crate) use self::tables::{PAGES, REJECTED, SHELTERED, clear, create_tables, have_rows};
pub(crate) use self::tally::Tally;
use crate::copy::{CopyBuffer, Field, Sink};
use crate::coverage::{Coverage, Covered, EXAMPLES, NOT_FETCHED};
use crate::db::{Db, Result};
use crate::decisions::Decisions;
use crate::layout::Layout;
use crate::rejects::identity;
use crate::report::MissedPage;
use crate::sql::sample;

pub(crate) struct Stage {
    pub run: RunId,
    pub coverage: Coverage,
    pub tallies: Vec<Tally>,
    /// When the last page arrived, which is when the run had seen all that it would.
    pub last_fetched_at: Timestamp,
    pub ignored: u64,
    pub elapsed: Duration,
    /// Some rows were not wanted, so the stage can tell of the run's pages and must not be published.
    pub lacks_rows: bool,
    pub began: Instant,
    source: Arc<Source>,
    lines: i32,
    names: Names,
    files: Files,
    pages: CopyBuffer,
    links: CopyBuffer,
    rejected: CopyBuffer,
    sheltered: CopyBuffer,
}

/// Asked between the batches of a large file, whose rows are worth staging only if they may be published.
pub(crate) type Wanted<'a> = &'a (dyn Fn() -> bool + Sync);

impl Stage {
    /// `have_rows` says for each table whether it is likely to have some of the run's rows already.
    pub fn new(source: &Arc<Source>, run: RunId, hosts: &BTreeSet<String>, have_rows: &[bool]) -> Self {
        let tally =
            |(layout, has_rows): (Layout, &bool)| Tally::new(&layout, has_rows.then(|| Aside::new(&layout)).flatten());
        let tallies = Layout::all(source).into_iter().zip(have_rows).map(tally).collect();
        Self {
            run,
            coverage: Coverage::new(hosts.clone()),
            tallies,
            last_fetched_at: run.start(),
            ignored: 0,
            elapsed: Duration::ZERO,
            lacks_rows: false,
            source: source.clone(),
            began: Instant::now(),
            lines: 0,
            names: Names::default(),
            files: Files::default(),
            pages: CopyBuffer::new(PAGES),
            links: CopyBuffer::new(LINKS),
            rejected: CopyBuffer::new(REJECTED),
            sheltered: CopyBuffer::new(SHELTERED),
        }
    }

    pub async fn push(
        &mut self,
        out: &mut Sink<'_>,
        decisions: &Decisions,
        page: &ReadPage,
        wanted: Wanted<'_>,
    ) -> Result<()> {
        let (source, ReadPage { fetch, reading, .. }) = (self.source.clone(), page);
        let Some(kind) = source.kind_of(fetch) else {
            self.ignored += 1;
            return Ok(());
        };
        // These lines tell of files that were not read, and are no pages.
        if let Some(note @ (FileNote::NothingNew | FileNote::Touched(_))) = fetch.notes.file.as_deref() {
            self.coverage.with_nothing_new.extend((*note == FileNote::NothingNew).then_some(kind));
            return Ok(());
        }
        for (link, is_inside) in self.coverage.add(kind, page) {
            self.names.note(&source.pages[kind], &fetch.request, link);
            self.links.push(out, &[&&*self.names.of(&link.request), &is_inside], &[]).await?;
        }
        self.last_fetched_at = self.last_fetched_at.max(fetch.fetched_at);
        self.lines += 1;
        let (line, request, response) = (self.lines, &*self.names.of(&fetch.request), fetch.response());
        let good_before: Vec<u64> = self.tallies.iter().map(|tally| tally.good).collect();
        if let Reading::Ok(content) = reading {
            for read in &content.tables {
                let (table_place, table) = (read.table, &source.tables[read.table]);
                if self.files.is_passed_over(fetch, table) {
                    self.tallies[table_place].pass_over(read);
                    continue;
                }
                // A query's slices are one request, so their rows are put in one order.
                let position = if fetch.request.is_a_query() { i64::from(line) << 36 } else { 0 };
                let first = Origin { fetch, request, line, position, table_place, table };
                self.push_reading(out, decisions, first, read, wanted).await?;
            }
            self.files.note(kind, fetch);
        }
        let mut table_rows = serde_json::Map::new();
        for ((tally, table), before) in self.tallies.iter_mut().zip(&source.tables).zip(good_before) {
            tally.emptiness.add(kind, page, tally.good > before);
            match tally.good - before {
                0 => {}
                good if fetch.was_skipped() => tally.skipped += good,
                good => drop(table_rows.insert(table.name.clone(), good.into())),
            }
        }

        let status = response.map(|response| i32::from(response.status));
        let (wire_status, reuse) = match fetch.notes.reuse {
            None => (status, None),
            Some(_) if fetch.was_skipped() => (None, Some("not requested again, by `revisit`")),
            Some(_) => (Some(304), Some("not modified")),
        };
        let original = fetch.notes.file.as_deref().and_then(|note| note.arrival()?.copy_of.as_ref());
        let copy = original.map(|original| format!("the same bytes as {}", shown(original)));
        let fields: [&(dyn Field + Sync); _] = [
            &line,
            &request,
            &identity::of_request(request),
            &&*shown(&fetch.request.url),
            &fetch.fetched_at,
            &status,
            &reading.verdict_name(),
            &reading.reason().or(reuse).or(copy.as_deref()),
            &response.map(|response| response.raw_key.to_string()),
            &response.map(|response| response.hash.to_string()),
            &source.pages[kind].name,
            &fetch.attempt.cast_signed(),
            &fetch.notes.file.is_some(),
            &wire_status,
            &serde_json::Value::Object(table_rows),
        ];
        self.pages.push(out, &fields, &[]).await
    }

    /// Does a little that the merge would have to, while a dropped file is on its way. Gives false once there is no more.
    pub async fn prepare(&mut self, db: &mut Db) -> Result<bool> {
        for (layout, tally) in Layout::all(&self.source).iter().zip(&mut self.tallies) {
            // A crawl's wait says nothing of its size, and could have a large table read for a few rows.
            if let Some(aside) = tally.aside().filter(|_| !self.source.pages[layout.table.page].drops.is_empty())
                && aside.read_stored(db, layout).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Sends what is left, and gives what the run covered.
    pub async fn finish(&mut self, db: &mut Db, ending: Ending) -> Result<Covered> {
        let mut covered = std::mem::take(&mut self.coverage).finish(&self.source, ending);
        let out = &mut Sink::Db(db);
        for request in &covered.unread {
            self.sheltered.push(out, &[&None::<i32>, request], &[]).await?;
        }
        for buffer in [&mut self.pages, &mut self.links, &mut self.rejected, &mut self.sheltered] {
            buffer.flush(out).await?;
        }
        for tally in &mut self.tallies {
            tally.staged.flush(out).await?;
            tally.refused.flush(out).await?;
        }
        if covered.has_loose_links {
            covered.missed.extend(shelter_unfetched(db, ending).await?);
        }
        covered.missed.sort();
        covered.missed.truncate(EXAMPLES);
        db.run(sample(&format!("{PAGES} (line), {REJECTED} (line), {SHELTERED}"))).await?;
        self.elapsed = self.began.elapsed();
        Ok(covered)
    }
}

/// Shelters the rows of linked pages that the run does not have, and names the first few that it should.
async fn shelter_unfetched(db: &mut Db, ending: Ending) -> Result<Vec<MissedPage>> {
    let sql = format!(
        r#"WITH loose AS (SELECT * FROM {LINKS} l WHERE NOT EXISTS (SELECT FROM {PAGES} p WHERE p.request = l.request)),
            sheltered AS (INSERT INTO {SHELTERED} SELECT NULL, request FROM loose)
        SELECT split_part(request, ' ', 1) FROM loose WHERE is_inside ORDER BY request COLLATE "C" LIMIT {EXAMPLES}"#
    );
    let reason = match ending {
        Ending::MaxPages { .. } => "`max_pages` was reached",
        _ => "the run did not request it",
    };
    let urls = db.texts(sql).await?.into_iter();
    Ok(urls.map(|url| MissedPage { url, verdict: NOT_FETCHED, reason: reason.to_owned() }).collect())
}
