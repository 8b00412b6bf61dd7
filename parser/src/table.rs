//! A table's records on one page. Each match of `rows` gives exactly one: a row or a reject.

use creel_shared::project::{Find, OnViolation, Problems, Table};
use creel_shared::reading::{Fault, Reason, Record, Reject, Row};
use creel_shared::value::{Type, Value};

use crate::column::{self, BrokenRule, ColumnReader};
use crate::digest::Digest;
use crate::select::{Item, Match, Selection};
use crate::types::{Marks, Refusal};

/// A Postgres index entry holds about 2,700 bytes, and the history's index has more in it than the key.
const MAX_KEY_BYTES: usize = 2000;

#[derive(Debug)]
pub struct TableReader {
    columns: Vec<ColumnReader>,
}

impl TableReader {
    pub fn new(table: &Table, problems: &mut Problems) -> Self {
        Self { columns: table.columns.iter().map(|column| ColumnReader::new(column, problems)).collect() }
    }

    pub fn read(&self, table: &Table, selection: &Selection, digest: Option<&mut Digest>) -> Vec<Record> {
        let rows = table.rows.as_ref().map_or_else(|| vec![Ok(Item::Page)], |rows| selection.rows(rows));
        let mut marks = vec![Marks::default(); self.columns.len()];
        let read_all = |marks: &mut [Marks]| -> Vec<Record> {
            rows.iter().map(|row| self.record(table, selection, row, marks)).collect()
        };
        let mut records = read_all(&mut marks);
        // A decimal comma casts doubt on the rows above it too. That is rare, so they are read again, not kept.
        if marks.iter().any(Marks::was_misled) {
            records = read_all(&mut marks);
        }
        if let Some(digest) = digest {
            rows.iter().zip(&records).for_each(|(row, record)| add_found(digest, table, selection, row, record));
        }
        // A blank body says nothing, so it must not turn optional columns to NULL. Its reject stays: that
        // keeps the page's earlier row from passing as removed.
        if selection.body.is_blank() {
            records.retain(|record| matches!(record, Record::Rejected(_)));
        }
        records
    }

    fn record(&self, table: &Table, selection: &Selection, scope: &Match, marks: &mut [Marks]) -> Record {
        let mut row = Row { cells: Vec::with_capacity(self.columns.len()), flags: Vec::new() };
        let mut faults = Vec::new();
        for (place, (reader, column)) in self.columns.iter().zip(&table.columns).enumerate() {
            let cell = match scope {
                Ok(scope) => reader.read(column, selection, scope, &mut marks[place]),
                Err(unreadable) => Err(unreadable.refusal.clone()),
            };
            let cell = cell.unwrap_or_else(|Refusal { reason, detail }| {
                faults.push(Fault { column: place, reason, detail });
                None
            });
            for BrokenRule { rule, detail } in cell.iter().flat_map(|value| reader.broken_rules(column, value)) {
                row.flags.push(format!("{}.{rule}", column.name));
                if column.rules.on_violation == OnViolation::Reject {
                    faults.push(Fault { column: place, reason: Reason::Rule, detail });
                }
            }
            row.cells.push(cell);
        }
        if let Some(fault) = overlong_key(table, &row) {
            row.cells[fault.column] = None;
            faults.push(fault);
        }

        faults.sort_by_key(|fault| (fault.reason == Reason::Rule, fault.column));
        let mut faults = faults.into_iter();
        let Some(fault) = faults.next() else { return Record::Row(row) };
        let found = table.columns.iter().enumerate().map(|(place, column)| match scope {
            Ok(scope) => column::found_text(column, selection, scope),
            Err(unreadable) => (place == fault.column).then(|| unreadable.text.clone()),
        });
        let found = found.collect();
        Record::Rejected(Box::new(Reject { fault, other_faults: faults.collect(), row, found }))
    }
}

/// Takes texts and not values, which can depend on a page's address and time.
fn add_found(digest: &mut Digest, table: &Table, selection: &Selection, scope: &Match, record: &Record) {
    let columns = table.columns.iter().enumerate();
    for (place, column) in columns.filter(|(_, column)| !matches!(column.selector.find, Find::Meta(_))) {
        let is_as_found = column.kind == Type::Text && column.selector.map.is_none();
        match record {
            Record::Rejected(reject) => digest.add(reject.found[place].as_deref()),
            Record::Row(row) => match (&row.cells[place], scope) {
                (Some(Value::Text(text)), _) if is_as_found => digest.add(Some(text)),
                (_, Ok(scope)) => digest.add(column::found_text(column, selection, scope).as_deref()),
                (_, Err(_)) => digest.add(None),
            },
        }
    }
}

/// Blames the longest part of the key.
fn overlong_key(table: &Table, row: &Row) -> Option<Fault> {
    let length = |place: &usize| match &row.cells[*place] {
        None => 0,
        Some(Value::Text(text)) => text.len(),
        Some(value) => value.canonical().len(),
    };
    let total = Some(table.key.iter().map(length).sum::<usize>()).filter(|total| *total > MAX_KEY_BYTES)?;
    Some(Fault {
        column: table.key.iter().copied().max_by_key(length)?,
        reason: Reason::TooLong,
        detail: format!("the key is {total} bytes, and {MAX_KEY_BYTES} is the most; choose a shorter `key`"),
    })
}

/// Whether these records are more than a wall could give by chance, as its `h1` alone would.
pub fn prove_a_real_page(table: &Table, records: &[Record]) -> bool {
    let required = table.columns.iter().filter(|c| !c.optional && !matches!(c.selector.find, Find::Meta(_)));
    (table.rows.is_some() || required.count() >= 2) && records.iter().any(|record| matches!(record, Record::Row(_)))
}
