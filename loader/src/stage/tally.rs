//! One table's staged rows, and what was counted on the way. Each record that was read is good, filtered or rejected.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use creel_shared::project::Table;
use creel_shared::reading::{Reason, Reject};
use creel_shared::records::TableReading;
use indexmap::IndexSet;

use super::aside::Aside;
use super::emptiness::Emptiness;
use super::encoded::Encoded;
use super::records::Origin;
use super::seen_keys::SeenKeys;
use crate::copy::{CopyBuffer, Field, Sink};
use crate::coverage::Covered;
use crate::db::Result;
use crate::drift::Names;
use crate::layout::Layout;
use crate::report::{Fill, RejectGroup};

pub(crate) struct Tally {
    pub read: u64,
    pub filtered: u64,
    /// Rows that were staged to load.
    pub good: u64,
    /// Good rows of pages that `revisit` did not request, which are no arrivals.
    pub skipped: u64,
    pub exempted: u64,
    /// Records of files that are not for this table, such as a second copy. They are no part of `read`.
    pub passed_over: u64,
    /// The sets of columns that could be read of refused rows. `_creel_mask` is a place in this.
    pub masks: IndexSet<Vec<usize>>,
    pub fields: Names,
    pub(super) emptiness: Emptiness,
    pub(super) staged: CopyBuffer,
    pub(super) refused: CopyBuffer,
    /// Takes the good rows in place of `staged`, until the merge takes it.
    aside: Mutex<Option<Aside>>,
    keys: SeenKeys,
    not_null: Vec<u64>,
    defaulted: Vec<u64>,
    groups: BTreeMap<(usize, Reason), RejectGroup>,
}

impl Tally {
    pub fn new(layout: &Layout, aside: Option<Aside>) -> Self {
        Self {
            read: 0,
            filtered: 0,
            good: 0,
            skipped: 0,
            exempted: 0,
            passed_over: 0,
            masks: IndexSet::new(),
            fields: Names::default(),
            emptiness: Emptiness::new(layout),
            staged: CopyBuffer::new(&layout.staged()),
            refused: CopyBuffer::new(&layout.refused()),
            aside: Mutex::new(aside),
            keys: SeenKeys::new(layout.source.tables.iter().filter(|table| !table.key.is_empty()).count()),
            not_null: vec![0; layout.table.columns.len()],
            defaulted: vec![0; layout.table.columns.len()],
            groups: BTreeMap::new(),
        }
    }

    pub(super) fn count_reading(&mut self, reading: &TableReading) {
        self.read += reading.records.count() as u64 + reading.filtered;
        self.filtered += reading.filtered;
        self.defaulted.iter_mut().zip(&reading.defaulted).for_each(|(sum, count)| *sum += count);
        self.fields.extend(reading.fields.keys());
    }

    pub(super) fn pass_over(&mut self, reading: &TableReading) {
        self.passed_over += reading.records.count() as u64 + reading.filtered;
    }

    /// `first` is where their reading's first record stands.
    pub(super) async fn push_rows(&mut self, out: &mut Sink<'_>, first: &Origin<'_>, encoded: &Encoded) -> Result<()> {
        self.good += encoded.rows.len() as u64;
        self.not_null.iter_mut().zip(&encoded.not_null).for_each(|(sum, count)| *sum += count);
        // In a loop of their own, the filter's misses of the processor's cache overlap.
        let repeats = Vec::from_iter(encoded.rows.iter().map(|row| row.id.is_some_and(|id| self.keys.note(id))));
        for (row, may_repeat) in encoded.rows.iter().zip(repeats) {
            let position = first.position + row.position;
            let fields: [&(dyn Field + Sync); _] = [&first.line, &position, &row.id, &may_repeat];
            match self.aside() {
                Some(aside) => {
                    // Even an unchanged row may beat another with its key.
                    row.id.filter(|_| may_repeat).into_iter().for_each(|id| aside.need(id));
                    aside.push(out, &fields, encoded.values(row)).await?;
                }
                None => self.staged.push_with_tail(out, &fields, encoded.values(row)).await?,
            }
        }
        Ok(())
    }

    /// If not, no two rows have one key.
    pub fn may_repeat(&self) -> bool {
        self.keys.may_have_any()
    }

    pub(super) fn aside(&mut self) -> Option<&mut Aside> {
        self.aside.get_mut().unwrap_or_else(PoisonError::into_inner).as_mut()
    }

    /// The good rows that are not in staging yet.
    pub fn take_aside(&self) -> Option<Aside> {
        self.aside.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    pub(super) fn count_reject(&mut self, column: &str, Reject { fault, .. }: &Reject, url: &str) {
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
        self.read - self.filtered - self.good
    }

    /// The rejects that are not exempted, the largest group first.
    pub fn reject_groups(&self) -> Vec<RejectGroup> {
        let mut groups: Vec<_> = self.groups.values().cloned().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }

    pub fn fill(&self, table: &Table) -> Fill {
        let found = self.not_null.iter().zip(&self.defaulted).map(|(all, defaulted)| all.saturating_sub(*defaulted));
        let watched = table.columns.iter().zip(found).filter(|(column, _)| Fill::watches(column));
        Fill { rows: self.good, filled: watched.map(|(column, filled)| (column.name.clone(), filled)).collect() }
    }

    /// Whether `empty_if` accounts for every page that gave the table nothing.
    pub fn is_declared_empty(&self, covered: &Covered) -> bool {
        self.emptiness.is_explained(|kind| covered.has_read_every(kind))
    }
}
