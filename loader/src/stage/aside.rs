//! An `upsert` table's rows, kept out of Postgres until it is known which of them the table has already.
//!
//! Reading a table out costs Postgres a fifth of what it takes to copy as many rows in and join them to it. A row is
//! left out of staging only if a stored row has the same bytes, so that the merge would have found it unchanged.

use std::ops::Range;

use creel_shared::project::Load;
use creel_shared::value::Type;
use foldhash::HashSet;
use sqlx::postgres::PgArgumentBuffer;

use super::matching::{Matched, Matching};
use super::scratch::Scratch;
use super::stored::{self, Start};
use crate::copy::{self, BATCH_BYTES, CopyBuffer, Field, Sink, Tail};
use crate::db::{Db, Result};
use crate::layout::{Layout, Relations};

/// With more rows than this that must be staged whatever they hold, all are.
pub(crate) const MOST_NEEDED: usize = 100_000;
/// Where a staged row has `_creel_line` and `_creel_row`.
const LINE: usize = 0;
const ROW_ID: usize = 2;

#[derive(Clone)]
struct Batch {
    first: u64,
    place: Range<u64>,
}

pub(crate) struct Aside {
    /// The latest rows, as COPY takes them, and the number of the first.
    rows: PgArgumentBuffer,
    first: u64,
    earlier: Vec<Batch>,
    scratch: Scratch,
    matching: Matching,
    start: Option<Start>,
    /// The ids of rows that later statements look for in staging, whether or not they have changed.
    needed: HashSet<i64>,
    needed_pages: HashSet<i32>,
    staged: CopyBuffer,
    pub bytes: u64,
}

impl Aside {
    /// Nothing where the run's rows are better staged as they come.
    pub(super) fn new(layout: &Layout<'_>) -> Option<Self> {
        let Layout { source, table, .. } = layout;
        // Absences and watermarks are read from all the staged rows, and Postgres spells JSON in its own way.
        let is_suited = table.load == Load::Upsert
            && source.incremental.is_none()
            && table.columns.iter().all(|column| column.stored_kind() != Type::Json);
        is_suited.then(|| Self {
            rows: PgArgumentBuffer::default(),
            first: 0,
            earlier: Vec::new(),
            scratch: Scratch::default(),
            matching: Matching::new(),
            start: None,
            needed: HashSet::default(),
            needed_pages: HashSet::default(),
            staged: CopyBuffer::new(&layout.staged()),
            bytes: 0,
        })
    }

    /// Reads a little more of the live table. Gives false once there is no more.
    pub(super) async fn read_stored(&mut self, db: &mut Db, layout: &Layout<'_>) -> Result<bool> {
        let start = match &mut self.start {
            Some(start) => start,
            none => none.insert(Start::new(db, layout).await?),
        };
        start.step(db, layout, &mut self.matching).await
    }

    pub(super) async fn push(
        &mut self,
        out: &mut Sink<'_>,
        fields: &[&(dyn Field + Sync)],
        values: Tail<'_>,
    ) -> Result<()> {
        let start = self.rows.len();
        copy::encode(&mut self.rows, fields, values)?;
        self.matching.add_fresh(values.bytes);
        self.bytes += (self.rows.len() - start) as u64;
        if self.rows.len() >= BATCH_BYTES {
            match self.scratch.put(&self.rows) {
                Some(place) => self.earlier.push(Batch { first: self.first, place }),
                None => self.staged.push_encoded(out, &self.rows).await?,
            }
            self.rows.clear();
            self.first = self.matching.count;
        }
        Ok(())
    }

    /// Has every row with this id staged.
    pub fn need(&mut self, row_id: i64) {
        if self.needed.len() < MOST_NEEDED {
            self.needed.insert(row_id);
        }
    }

    /// Has a row of this page staged that no other can beat.
    pub fn need_page(&mut self, line: i32) {
        self.needed_pages.insert(line);
    }

    /// Stages the rows, but for those that `stored` has.
    pub async fn release(self, db: &mut Db, layout: &Layout<'_>, stored: Option<&Relations>) -> Result<()> {
        let Self { rows, first, earlier, scratch, mut matching, start, needed, mut needed_pages, mut staged, .. } =
            self;
        let matched = match stored.filter(|_| needed.len() < MOST_NEEDED) {
            Some(stored) => {
                stored::read_rest(db, layout, stored, start, &mut matching).await?;
                matching.finish()?
            }
            None => Matched::default(),
        };
        let mut bytes = Vec::new();
        for batch in earlier.iter().map(Some).chain([None]) {
            let (first, rows) = match batch {
                Some(batch) => scratch.get(&batch.place, &mut bytes).map(|()| (batch.first, &bytes[..]))?,
                None => (first, &rows[..]),
            };
            for (number, row) in (first..).zip(copy::rows(rows)) {
                let is_needed = copy::fixed_field(row, ROW_ID)
                    .is_none_or(|id| needed.contains(&i64::from_be_bytes(id)))
                    || copy::fixed_field(row, LINE).is_none_or(|line| needed_pages.remove(&i32::from_be_bytes(line)));
                if is_needed || !matched.has(number) {
                    staged.push_encoded(&mut Sink::Db(db), row).await?;
                }
            }
        }
        staged.flush(&mut Sink::Db(db)).await
    }
}
