//! One row of a table: its cells, or the faults that make it a reject.

use creel_shared::project::{OnViolation, Problems, Table};
use creel_shared::reading::{Fault, Reason, Record, Reject, Row};
use creel_shared::value::Value;

use crate::column::{self, BrokenRule, ColumnReader};
use crate::mask::{Masker, REDACTED};
use crate::rows;
use crate::select::Selection;
use crate::types::{Marks, Refusal};

/// A Postgres index entry holds about 2,700 bytes, and the history's index has more in it than the key.
const MAX_KEY_BYTES: usize = 2000;

#[derive(Debug)]
pub struct RecordReader {
    columns: Vec<ColumnReader>,
    /// Some, if any column of the source is masked.
    masker: Option<Masker>,
}

/// What a table's columns learn as its rows are read.
#[derive(Clone)]
pub struct Learnt {
    pub marks: Vec<Marks>,
    pub defaulted: Vec<u64>,
}

impl Learnt {
    pub fn new(table: &Table) -> Self {
        Self { marks: vec![Marks::default(); table.columns.len()], defaulted: vec![0; table.columns.len()] }
    }
}

impl RecordReader {
    pub fn new(table: &Table, masker: Option<Masker>, problems: &mut Problems) -> Self {
        Self { columns: table.columns.iter().map(|column| ColumnReader::new(column, problems)).collect(), masker }
    }

    pub fn is_private(&self) -> bool {
        self.masker.is_some()
    }

    pub fn read(&self, table: &Table, selection: &Selection, scope: &rows::Row, learnt: &mut Learnt) -> Record {
        let mut row = Row { cells: Vec::with_capacity(self.columns.len()), flags: Vec::new() };
        let (mut faults, mut defaulted) = (Vec::new(), Vec::new());
        for (place, (reader, column)) in self.columns.iter().zip(&table.columns).enumerate() {
            let cell = match scope {
                Ok(scope) => reader.read(column, selection, scope, &mut learnt.marks[place]),
                Err(unreadable) => Err(unreadable.refusal.clone()),
            };
            let cell = cell.and_then(|cell| match cell {
                None => reader.stand_in(column).inspect(|cell| defaulted.extend(cell.is_some().then_some(place))),
                found => Ok(found),
            });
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
        if let Some(masker) = &self.masker {
            for (cell, column) in row.cells.iter_mut().zip(&table.columns) {
                if let (Some(value), Some(mask)) = (cell, column.mask) {
                    *value = masker.value(mask, value);
                }
            }
        }
        if let Some(fault) = overlong_key(table, &row) {
            row.cells[fault.column] = None;
            faults.push(fault);
        }
        if faults.is_empty() {
            defaulted.into_iter().for_each(|place| learnt.defaulted[place] += 1);
        }
        self.judge(table, selection, scope, row, faults)
    }

    fn judge(
        &self,
        table: &Table,
        selection: &Selection,
        scope: &rows::Row,
        row: Row,
        mut faults: Vec<Fault>,
    ) -> Record {
        faults.sort_by_key(|fault| (fault.reason == Reason::Rule, fault.column));
        let mut faults = faults.into_iter();
        let Some(fault) = faults.next() else { return Record::Row(row) };
        let found = table.columns.iter().enumerate().map(|(place, column)| match scope {
            Ok(scope) => column::found_text(column, selection, scope),
            Err(unreadable) => (place == fault.column).then(|| unreadable.text.clone()),
        });
        let found = found.collect();
        let mut reject = Box::new(Reject { fault, other_faults: faults.collect(), row, found });
        if let Some(masker) = &self.masker {
            hide(&mut reject, table, masker);
        }
        Record::Rejected(reject)
    }
}

/// A text that could not be split into its fields may hold any of them.
fn hide(reject: &mut Reject, table: &Table, masker: &Masker) {
    for (found, column) in reject.found.iter_mut().zip(&table.columns) {
        if let (Some(text), Some(mask)) = (found, column.mask) {
            *text = masker.text(mask, text);
        }
    }
    for Fault { column, reason, detail } in std::iter::once(&mut reject.fault).chain(&mut reject.other_faults) {
        if matches!(reason, Reason::BadJson | Reason::BadRecord) {
            reject.found[*column].iter_mut().for_each(|text| REDACTED.clone_into(text));
        }
        match reason {
            Reason::Missing | Reason::Rule | Reason::TooLong | Reason::BadRecord => {}
            Reason::BadJson => *detail = "the text is not JSON, and is not shown because of a `mask`".to_owned(),
            _ if table.columns[*column].mask.is_none() => {}
            _ => *detail = "the value is not shown because of its `mask`".to_owned(),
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
