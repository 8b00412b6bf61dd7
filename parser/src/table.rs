//! A table's records on one page. Each match of `rows` gives exactly one: a row, a reject, or one more that is filtered.

use std::ops::ControlFlow::{Break, Continue};

use creel_shared::project::{Problems, Table};
use creel_shared::reading::Record;
use creel_shared::records::{Records, TableReading, Visit};
use creel_shared::value::{Type, Value};

use crate::digest::Digest;
use crate::mask::Masker;
use crate::record::{Learnt, RecordReader};
use crate::rows::{Row, Survey};
use crate::select::Selection;
use crate::shape::Shape;
use crate::types::Marks;
use crate::{column, weight};

/// Past either of these, a file's records are not held, but read again when the loader is ready for them.
pub const MOST_HELD: usize = 10_000;
const MOST_BYTES_HELD: u64 = 1 << 20;
/// Rows within rows, or a value of the whole page in each, are not bounded by the page's size.
const MAX_TEXT_HELD: usize = 512 << 20;

#[derive(Debug)]
pub struct TableReader {
    /// The table's place in its source.
    pub place: usize,
    records: RecordReader,
}

/// What one pass over a page gave.
pub struct Pass {
    /// Its records are left out where there is `too_many`.
    pub reading: TableReading,
    /// Rows and rejects.
    pub count: usize,
    pub outermost: usize,
    pub has_row: bool,
    /// What reading them again needs to know.
    pub too_many: Option<Learnt>,
}

impl TableReader {
    pub fn new(place: usize, table: &Table, masker: Option<Masker>, problems: &mut Problems) -> Self {
        Self { place, records: RecordReader::new(table, masker, problems) }
    }

    pub fn read(&self, table: &Table, selection: &Selection, digest: Option<&mut Digest>) -> Result<Pass, String> {
        let mut learnt = Learnt::new(table);
        let pass = self.pass(table, selection, &mut learnt, digest)?;
        // A decimal comma casts doubt on the rows above it too. That is rare, so they are read again, not kept.
        if learnt.marks.iter().any(Marks::was_misled) {
            self.pass(table, selection, &mut learnt, None)
        } else {
            Ok(pass)
        }
    }

    pub fn read_again(
        &self,
        table: &Table,
        selection: &Selection,
        mut learnt: Learnt,
        visit: Visit,
    ) -> Result<(), String> {
        let mut read =
            |row: Row| self.records.read(table, selection, &row, &mut learnt).map_or(Continue(()), &mut *visit);
        self.survey(table).each_row(selection, &mut read).map(drop)
    }

    fn survey<'a>(&self, table: &'a Table) -> Survey<'a> {
        let selectors = table.columns.iter().map(|column| (&column.selector, column.is_required())).collect();
        let is_table = table.columns.iter().any(|column| column.selector.reads_body());
        Survey {
            rows: &table.rows,
            selectors,
            is_table,
            is_private: self.records.is_private(),
            takes_short: table.filter.is_some(),
        }
    }

    fn pass(
        &self,
        table: &Table,
        selection: &Selection,
        learnt: &mut Learnt,
        mut digest: Option<&mut Digest>,
    ) -> Result<Pass, String> {
        let body = selection.body;
        let most_held = match body.payload().size() {
            _ if !body.has_records() => usize::MAX,
            0..=MOST_BYTES_HELD => MOST_HELD,
            _ => 0,
        };
        let (mut held, mut shape, mut count, mut has_row) = (Vec::new(), Shape::default(), 0, false);
        let (mut filtered, mut text, is_blank) = (0, 0, body.is_blank());
        let can_skim = digest.is_none() && RecordReader::can_skim(table);
        learnt.defaulted.fill(0);
        let outermost = self.survey(table).each_row(selection, &mut |row| {
            row.iter().for_each(|scope| shape.add(&scope.item, body));
            // The record would only be dropped, to be read again.
            if can_skim && has_row && count > most_held {
                row.iter().for_each(|scope| self.records.skim(table, selection, scope, learnt));
                count += 1;
                return Continue(());
            }
            let record = self.records.read(table, selection, &row, learnt);
            if let Some(digest) = &mut digest {
                add_found(digest, table, selection, &row, record.as_ref());
            }
            let Some(record) = record else {
                filtered += 1;
                return Continue(());
            };
            // A blank body says nothing, so it must not turn optional columns to NULL. Its reject stays: that
            // keeps the page's earlier row from passing as removed.
            if !(is_blank && matches!(record, Record::Row(_))) {
                has_row |= matches!(record, Record::Row(_));
                count += 1;
                held.extend((count <= most_held).then_some(record).inspect(|record| text += weight::of(record)));
            }
            if text > MAX_TEXT_HELD { Break(()) } else { Continue(()) }
        })?;
        if text > MAX_TEXT_HELD {
            return Err(format!("the page gives table {} more than {} MiB of text", table.name, MAX_TEXT_HELD >> 20));
        }
        let too_many = (count > most_held).then(|| learnt.clone());
        let reading = TableReading {
            records: if too_many.is_some() { Records::default() } else { Records::Held(held) },
            filtered,
            fields: shape.finish(),
            defaulted: learnt.defaulted.clone(),
            ..TableReading::empty(self.place)
        };
        Ok(Pass { reading, count, outermost, has_row, too_many })
    }
}

/// Takes texts and not values, which can depend on a page's address and time.
fn add_found(digest: &mut Digest, table: &Table, selection: &Selection, scope: &Row, record: Option<&Record>) {
    for (place, column) in table.columns.iter().enumerate().filter(|(_, column)| column.selector.reads_body()) {
        let is_changed = column.selector.map.is_some() || column.selector.expr.is_some() || column.mask.is_some();
        let is_as_found = column.kind == Type::Text && !is_changed;
        let cell = if let Some(Record::Row(row)) = record { row.cells[place].as_ref() } else { None };
        match (cell, scope) {
            (Some(Value::Text(text)), _) if is_as_found => digest.add(Some(text)),
            (_, Ok(scope)) => digest.add(column::found_text(column, selection, scope).as_deref()),
            (_, Err(unreadable)) => digest.add(Some(&unreadable.text)),
        }
    }
}
