//! Staging the records that one page has for one table, whether they are held or stream.

use creel_shared::project::{Load, Table};
use creel_shared::reading::{Reason, Record, Reject};
use creel_shared::records::{Records, TableReading};
use creel_shared::response::Fetch;
use creel_shared::secret::shown;

use super::batches::Batches;
use super::encoded::Encoded;
use super::{Stage, Wanted};
use crate::LoadError;
use crate::copy::{Field, Sink};
use crate::db::Result;
use crate::decisions::Decisions;
use crate::rejects::identity;

/// Where a record stands.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub fetch: &'a Fetch,
    pub request: &'a str,
    pub line: i32,
    pub position: i64,
    pub table_place: usize,
    pub table: &'a Table,
}

impl Origin<'_> {
    fn after(&self, records: i64) -> Self {
        Self { position: self.position + records, ..*self }
    }
}

impl Stage {
    pub(super) async fn push_reading(
        &mut self,
        out: &mut Sink<'_>,
        decisions: &Decisions,
        at: Origin<'_>,
        reading: &TableReading,
        wanted: Wanted<'_>,
    ) -> Result<()> {
        self.tallies[at.table_place].count_reading(reading);
        let (count, reread) = match &reading.records {
            Records::Held(records) => return self.push_records(out, decisions, &at, records).await,
            Records::Streamed { count, reread } => (*count, reread),
        };
        let url = &at.fetch.request.url;
        let unread = |cause| LoadError::Reread { url: shown(url).into_owned(), cause };
        if wanted() {
            let mut batches = Batches::start(&self.source, at.table_place, reread, count).map_err(unread)?;
            while wanted() {
                let Some(batch) = batches.next().await.map_err(unread)? else { return Ok(()) };
                self.tallies[at.table_place].push_rows(out, &at, &batch.rows).await?;
                for (position, reject) in &batch.rejects {
                    self.push_reject(out, decisions, &at.after(*position), reject).await?;
                }
            }
        }
        self.lacks_rows = true;
        Ok(())
    }

    async fn push_records(
        &mut self,
        out: &mut Sink<'_>,
        decisions: &Decisions,
        at: &Origin<'_>,
        records: &[Record],
    ) -> Result<()> {
        let mut rows = Encoded::default();
        for (position, record) in (0..).zip(records) {
            match record {
                Record::Row(row) => rows.add(at.table, position, row)?,
                Record::Rejected(reject) => self.push_reject(out, decisions, &at.after(position), reject).await?,
            }
        }
        self.tallies[at.table_place].push_rows(out, at, &rows).await
    }

    async fn push_reject(
        &mut self,
        out: &mut Sink<'_>,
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
        self.rejected.push(out, &fields, &[]).await?;

        let is_exempted = decisions.exempted.contains_key(&id);
        let tally = &mut self.tallies[at.table_place];
        if is_exempted && reject.faults().all(|fault| fault.reason == Reason::Rule) {
            let mut row = Encoded::default();
            row.add(table, 0, &reject.row)?;
            return tally.push_rows(out, at, &row).await;
        }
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
            return self.sheltered.push(out, &[&(at.table_place as i32), &request], &[]).await;
        }
        let mask = tally.masks.insert_full(mask).0 as i32;
        tally.refused.push(out, &[&request, &mask], &reject.row.cells).await
    }
}
