//! Staging: one run's pages, rows and rejects, streamed into temporary tables.
//!
//! Nothing here touches a table that anyone else can see, and no transaction stays open.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use creel_shared::archive::Ending;
use creel_shared::project::{Load, Source, Table};
use creel_shared::reading::{ReadPage, Reading, Reason, Record, Reject, Row};
use creel_shared::response::Fetch;
use creel_shared::run_id::RunId;
use creel_shared::secret::shown;
use indexmap::IndexSet;
use jiff::Timestamp;

use crate::copy::{CopyBuffer, Field};
use crate::coverage::{Coverage, Covered, EXAMPLES, NOT_FETCHED};
use crate::db::{Db, Result};
use crate::decisions::Decisions;
use crate::layout::Layout;
use crate::rejects::identity;
use crate::report::{Fill, MissedPage, RejectGroup};

pub(crate) const PAGES: &str = "pg_temp.creel_pages";
pub(crate) const REJECTED: &str = "pg_temp.creel_rejected";
const LINKS: &str = "pg_temp.creel_links";
/// Requests whose rows must not be removed: from one table, or from all where `table_place` is NULL.
pub(crate) const SHELTERED: &str = "pg_temp.creel_sheltered";

/// Makes the staging tables of a connection.
pub(crate) async fn create_tables(db: &mut Db, source: &Source) -> Result<()> {
    let mut sql = format!(
        "CREATE TEMP TABLE {PAGES} (line integer, request text, request_id bigint, url text, fetched_at timestamptz,
             status integer, verdict text, reason text, raw_key text, content_hash text, page text, attempts integer,
             wire_status integer);
         CREATE TEMP TABLE {LINKS} (request text, is_inside boolean);
         CREATE TEMP TABLE {REJECTED} (line integer, position bigint, id text, row_id bigint, table_name text,
             column_name text, reason text, raw_value text, detail text, record jsonb);
         CREATE TEMP TABLE {SHELTERED} (table_place integer, request text);"
    );
    for layout in Layout::all(source) {
        let (declared, stored) = (layout.definitions(&layout.declared()), layout.definitions(&layout.stored()));
        sql += &format!(
            "CREATE TEMP TABLE {} (_creel_line integer, _creel_position bigint, _creel_row bigint, _flags text[], {declared});
             CREATE TEMP TABLE {} (_creel_page text, _creel_mask integer, {declared});
             CREATE TEMP TABLE {} ({stored}, _creel_page text, _creel_tid tid, _creel_change text);",
            layout.staged(),
            layout.refused(),
            layout.changes(),
        );
    }
    db.run(sql).await.map(drop)
}

pub(crate) struct Stage {
    pub run: RunId,
    pub coverage: Coverage,
    pub tallies: Vec<Tally>,
    /// When the last page arrived, which is when the run had seen all that it would.
    pub last_fetched_at: Timestamp,
    pub ignored: u64,
    pub elapsed: Duration,
    source: Arc<Source>,
    began: Instant,
    lines: i32,
    pages: CopyBuffer,
    links: CopyBuffer,
    rejected: CopyBuffer,
    sheltered: CopyBuffer,
}

/// One table's staged rows, and what was counted on the way.
pub(crate) struct Tally {
    pub read: u64,
    /// Rows that were staged to load.
    pub good: u64,
    pub exempted: u64,
    /// The sets of columns that could be read of refused rows. `_creel_mask` is a place in this.
    pub masks: IndexSet<Vec<usize>>,
    filled: Vec<u64>,
    groups: BTreeMap<(usize, Reason), RejectGroup>,
    staged: CopyBuffer,
    refused: CopyBuffer,
}

/// Where a record stands.
struct Origin<'a> {
    fetch: &'a Fetch,
    request: &'a str,
    line: i32,
    position: i64,
    table_place: usize,
    table: &'a Table,
}

impl Stage {
    pub async fn new(db: &mut Db, source: &Arc<Source>, run: RunId, hosts: &BTreeSet<String>) -> Result<Self> {
        let layouts = Layout::all(source);
        let tables = layouts.iter().flat_map(|layout| [layout.staged(), layout.refused(), layout.changes()]);
        db.run(format!(
            "TRUNCATE {PAGES}, {LINKS}, {REJECTED}, {SHELTERED}, {}",
            tables.collect::<Vec<_>>().join(", ")
        ))
        .await?;
        let tally = |layout: &Layout| Tally {
            read: 0,
            good: 0,
            exempted: 0,
            masks: IndexSet::new(),
            filled: vec![0; layout.table.columns.len()],
            groups: BTreeMap::new(),
            staged: CopyBuffer::new(&layout.staged()),
            refused: CopyBuffer::new(&layout.refused()),
        };
        Ok(Self {
            run,
            coverage: Coverage::new(hosts.clone()),
            tallies: layouts.iter().map(tally).collect(),
            last_fetched_at: run.start(),
            ignored: 0,
            elapsed: Duration::ZERO,
            source: source.clone(),
            began: Instant::now(),
            lines: 0,
            pages: CopyBuffer::new(PAGES),
            links: CopyBuffer::new(LINKS),
            rejected: CopyBuffer::new(REJECTED),
            sheltered: CopyBuffer::new(SHELTERED),
        })
    }

    pub async fn push(&mut self, db: &mut Db, decisions: &Decisions, page: &ReadPage) -> Result<()> {
        let (source, ReadPage { fetch, reading, .. }) = (self.source.clone(), page);
        let Some(kind) = source.kind_of(fetch) else {
            self.ignored += 1;
            return Ok(());
        };
        for (link, is_inside) in self.coverage.add(kind, page) {
            self.links.push(db, &[&&*link.request.key(), &is_inside], &[]).await?;
        }
        self.last_fetched_at = self.last_fetched_at.max(fetch.fetched_at);
        self.lines += 1;
        let (line, request, response) = (self.lines, &*fetch.request.key(), fetch.response());
        let status = response.map(|response| i32::from(response.status));
        let (wire_status, reuse) = match fetch.notes.reuse {
            None => (status, None),
            Some(_) if fetch.was_skipped() => (None, Some("not requested again, by `revisit`")),
            Some(_) => (Some(304), Some("not modified")),
        };
        let fields: [&(dyn Field + Sync); _] = [
            &line,
            &request,
            &identity::of_request(request),
            &&*shown(&fetch.request.url),
            &fetch.fetched_at,
            &status,
            &reading.verdict_name(),
            &reading.reason().or(reuse),
            &response.map(|response| response.raw_key.to_string()),
            &response.map(|response| response.hash.to_string()),
            &source.pages[kind].name,
            &fetch.attempt.cast_signed(),
            &wire_status,
        ];
        self.pages.push(db, &fields, &[]).await?;

        let Reading::Ok(content) = reading else { return Ok(()) };
        for read in &content.tables {
            let creel_shared::records::Records::Held(records) = &read.records else { continue };
            let (table_place, table) = (read.table, &source.tables[read.table]);
            self.tallies[table_place].read += records.len() as u64;
            for (record, position) in records.iter().zip(0..) {
                let origin = Origin { fetch, request, line, position, table_place, table };
                match record {
                    Record::Row(row) => self.push_row(db, &origin, row).await?,
                    Record::Rejected(reject) => self.push_reject(db, decisions, &origin, reject).await?,
                }
            }
        }
        Ok(())
    }

    async fn push_row(&mut self, db: &mut Db, origin: &Origin<'_>, row: &Row) -> Result<()> {
        let tally = &mut self.tallies[origin.table_place];
        tally.good += 1;
        tally.filled.iter_mut().zip(&row.cells).for_each(|(filled, cell)| *filled += u64::from(cell.is_some()));
        let row_id = identity::of_key(origin.table, &row.cells);
        tally.staged.push(db, &[&origin.line, &origin.position, &row_id, &row.flags], &row.cells).await
    }

    async fn push_reject(
        &mut self,
        db: &mut Db,
        decisions: &Decisions,
        at: &Origin<'_>,
        reject: &Reject,
    ) -> Result<()> {
        let Origin { table, request, .. } = *at;
        let key_id = identity::of_key(table, &reject.row.cells)
            .filter(|_| table.key.iter().all(|&column| reject.could_read(column)));
        let id = identity::of_reject(&self.source.name, table, reject, key_id.ok_or(request));
        let (fault, column) = (&reject.fault, &table.columns[reject.fault.column].name);
        let texts = reject.found.iter().map(|text| text.as_ref().map(|text| text.replace('\0', "")));
        let record = serde_json::Value::from_iter(table.columns.iter().map(|column| &*column.name).zip(texts));
        let fields: [&(dyn Field + Sync); _] = [
            &at.line,
            &at.position,
            &id,
            &key_id.unwrap_or_else(|| identity::of_request(request)),
            &table.name,
            column,
            &<&str>::from(fault.reason),
            &reject.found.get(fault.column).and_then(Option::as_deref),
            &fault.detail,
            &record,
        ];
        self.rejected.push(db, &fields, &[]).await?;

        let is_exempted = decisions.exempted.contains_key(&id);
        if is_exempted && reject.faults().all(|fault| fault.reason == Reason::Rule) {
            return self.push_row(db, at, &reject.row).await;
        }
        let tally = &mut self.tallies[at.table_place];
        if is_exempted {
            tally.exempted += 1;
        } else {
            tally.count_reject(column, reject, &shown(&at.fetch.request.url));
        }
        // Whoever exempts a reject that has no key says that it is no row, so it stands for none.
        let can_remove = !matches!(table.load, Load::Upsert | Load::Append);
        if !can_remove || (is_exempted && key_id.is_none()) {
            return Ok(());
        }
        let readable = || (0..table.columns.len()).filter(|&column| reject.could_read(column)).collect();
        let mask: Vec<usize> = match key_id {
            Some(_) => table.key.clone(),
            None if table.key.is_empty() => readable(),
            None => Vec::new(),
        };
        if mask.is_empty() {
            return self.sheltered.push(db, &[&(at.table_place as i32), &request], &[]).await;
        }
        let mask = tally.masks.insert_full(mask).0 as i32;
        tally.refused.push(db, &[&request, &mask], &reject.row.cells).await
    }

    /// Sends what is left, and gives what the run covered.
    pub async fn finish(&mut self, db: &mut Db, ending: Ending) -> Result<Covered> {
        let mut covered = std::mem::take(&mut self.coverage).finish(&self.source, ending);
        for request in &covered.unread {
            self.sheltered.push(db, &[&None::<i32>, request], &[]).await?;
        }
        for buffer in [&mut self.pages, &mut self.links, &mut self.rejected, &mut self.sheltered] {
            buffer.flush(db).await?;
        }
        for tally in &mut self.tallies {
            tally.staged.flush(db).await?;
            tally.refused.flush(db).await?;
        }
        if covered.has_loose_links {
            covered.missed.extend(shelter_unfetched(db, ending).await?);
        }
        covered.missed.sort();
        covered.missed.truncate(EXAMPLES);
        db.run(format!("ANALYZE {PAGES} (line), {REJECTED} (line), {SHELTERED}")).await?;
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

impl Tally {
    fn count_reject(&mut self, column: &str, Reject { fault, .. }: &Reject, url: &str) {
        let example = |count| RejectGroup {
            column: column.to_owned(),
            reason: fault.reason,
            count,
            detail: fault.detail.clone(),
            url: url.to_owned(),
        };
        let group = self.groups.entry((fault.column, fault.reason)).or_insert_with(|| example(0));
        group.count += 1;
        if url < group.url.as_str() {
            *group = example(group.count);
        }
    }

    pub fn rejected(&self) -> u64 {
        self.read - self.good
    }

    /// The rejects that are not exempted, the largest group first.
    pub fn reject_groups(&self) -> Vec<RejectGroup> {
        let mut groups: Vec<_> = self.groups.values().cloned().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }

    pub fn fill(&self, table: &Table) -> Fill {
        let optional = table.columns.iter().zip(&self.filled).filter(|(column, _)| column.optional);
        Fill { rows: self.good, filled: optional.map(|(column, &filled)| (column.name.clone(), filled)).collect() }
    }
}
