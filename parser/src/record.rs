//! One row of a table: its cells, the faults that make it a reject, or nothing if `where` leaves it out.

use std::borrow::Cow;

use creel_shared::project::{Column, Expression, OnViolation, Problems, Table};
use creel_shared::reading::{Fault, Reason, Record, Reject, Row};
use creel_shared::value::Value;

use crate::column::{self, BrokenRule, ColumnReader};
use crate::item::Item;
use crate::mask::{Masker, REDACTED};
use crate::select::{Scope, Selection};
use crate::types::{Marks, Refusal};
use crate::{expr, rows};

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

/// A row before it is judged. Columns are named by their places.
struct Cells {
    row: Row,
    faults: Vec<Fault>,
    defaulted: Vec<usize>,
    unmasked: Vec<(usize, Value)>,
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

    pub fn read(&self, table: &Table, selection: &Selection, scope: &rows::Row, learnt: &mut Learnt) -> Option<Record> {
        let Cells { mut row, mut faults, defaulted, unmasked } = self.cells(table, selection, scope, &mut learnt.marks);
        // A record that could not be split has no values for `where` to judge.
        if let (Some(filter), Ok(found)) = (&table.filter, scope) {
            match is_kept(filter, &row, unmasked, selection) {
                Ok(false) => return None,
                Ok(true) => {}
                Err(Refusal { reason, detail }) => {
                    faults.push(Fault { column: filter.columns().next().unwrap_or(0), reason, detail });
                }
            }
            if let Item::Fields(fields) = &found.item
                && let Some(shortfall) = fields.shortfall()
            {
                return self.read(table, selection, &Err(shortfall), learnt);
            }
        }
        if let Some(fault) = overlong_key(table, &row) {
            row.cells[fault.column] = None;
            faults.push(fault);
        }
        if faults.is_empty() {
            defaulted.into_iter().for_each(|place| learnt.defaulted[place] += 1);
        }
        Some(self.judge(table, selection, scope, row, faults))
    }

    /// Whether [`Self::skim`] learns all that [`Self::read`] would, and each row is sure to give a record.
    pub fn can_skim(table: &Table) -> bool {
        let needs_its_row =
            |column: &Column| column.default.is_some() || (column.kind.is_number() && column.selector.expr.is_some());
        table.filter.is_none() && !table.columns.iter().any(needs_its_row)
    }

    /// Reads only a row's numbers, for what they show about their decimal marks.
    pub fn skim(&self, table: &Table, selection: &Selection, scope: &Scope, learnt: &mut Learnt) {
        for ((reader, column), marks) in self.columns.iter().zip(&table.columns).zip(&mut learnt.marks) {
            if column.kind.is_number() && column.decimal_mark.is_none() {
                let _ = reader.read(column, selection, scope, &[], marks);
            }
        }
    }

    fn cells(&self, table: &Table, selection: &Selection, scope: &rows::Row, marks: &mut [Marks]) -> Cells {
        let mut row = Row { cells: Vec::with_capacity(self.columns.len()), flags: Vec::new() };
        let (mut faults, mut defaulted, mut unmasked) = (Vec::new(), Vec::new(), Vec::new());
        let mut unread = Vec::new();
        for (place, (reader, column)) in self.columns.iter().zip(&table.columns).enumerate() {
            let cell = match scope {
                // It would only repeat that column's fault in other words.
                Ok(_)
                    if column
                        .selector
                        .expr
                        .iter()
                        .flat_map(Expression::columns)
                        .any(|input| unread.contains(&input)) =>
                {
                    unread.push(place);
                    row.cells.push(None);
                    continue;
                }
                Ok(scope) => reader.read(column, selection, scope, &row.cells, &mut marks[place]),
                Err(unreadable) => Err(unreadable.refusal.clone()),
            };
            let cell = cell.and_then(|cell| match cell {
                None => reader.stand_in(column).inspect(|cell| defaulted.extend(cell.is_some().then_some(place))),
                found => Ok(found),
            });
            let mut cell = cell.unwrap_or_else(|Refusal { reason, detail }| {
                faults.push(Fault { column: place, reason, detail });
                unread.push(place);
                None
            });
            if let Some(value) = cell.as_ref().filter(|_| reader.has_rules(column)) {
                for BrokenRule { rule, detail } in reader.broken_rules(column, value) {
                    row.flags.push(format!("{}.{rule}", column.name));
                    if column.rules.on_violation == OnViolation::Reject {
                        faults.push(Fault { column: place, reason: Reason::Rule, detail });
                    }
                }
            }
            // Masked at once, so that no later column's `expr` can copy it.
            if let (Some(value), Some(mask), Some(masker)) = (&mut cell, column.mask, &self.masker) {
                unmasked.push((place, std::mem::replace(value, masker.value(mask, value))));
            }
            row.cells.push(cell);
        }
        Cells { row, faults, defaulted, unmasked }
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

fn is_kept(filter: &Expression, row: &Row, unmasked: Vec<(usize, Value)>, page: &Selection) -> Result<bool, Refusal> {
    let mut cells = Cow::Borrowed(row.cells.as_slice());
    for (place, value) in unmasked {
        cells.to_mut()[place] = Some(value);
    }
    expr::holds(filter, &cells, page)
}

/// A text that could not be split into its fields may hold any of them.
fn hide(reject: &mut Reject, table: &Table, masker: &Masker) {
    // A selector that caught too much, such as a whole JSON object, has caught the masked values in it.
    let is_masked = |column: usize| table.columns[column].mask.is_some();
    let secrets: Vec<_> =
        (0..).zip(&reject.found).filter(|(column, _)| is_masked(*column)).flat_map(|(_, text)| text.clone()).collect();
    let holds_a_secret = |text: &String| {
        text.starts_with('{')
            || text.starts_with("[{")
            || secrets.iter().any(|secret| secret.len() > 3 && text.contains(secret))
    };
    for Fault { column, reason, detail } in std::iter::once(&mut reject.fault).chain(&mut reject.other_faults) {
        let is_unread = !is_masked(*column) && !matches!(reason, Reason::Rule | Reason::BadRecord);
        if let Some(text) = reject.found[*column].as_mut().filter(|text| is_unread && holds_a_secret(text)) {
            REDACTED.clone_into(text);
            *detail = "the text may hold a value that has a `mask`, so it is not shown; narrow the selector".to_owned();
        }
    }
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
            Reason::BadExpr if detail.starts_with("`where`") => {
                *detail = "`where` failed, and the cause is not shown because of a `mask`".to_owned();
            }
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
