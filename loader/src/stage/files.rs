//! Which tables take the records of a dropped file. Those of a file that a table passes over count as duplicates.

use std::collections::HashSet;

use creel_shared::drops::{FileNote, plain_name};
use creel_shared::project::{Load, Table};
use creel_shared::response::Fetch;
use url::Url;

/// The files of the run so far. A copy comes after its original.
#[derive(Default)]
pub(super) struct Files(HashSet<Url>);

impl Files {
    pub fn note(&mut self, fetch: &Fetch) {
        self.0.extend(fetch.notes.file.is_some().then(|| fetch.request.url.clone()));
    }

    pub fn is_passed_over(&self, fetch: &Fetch, table: &Table) -> bool {
        let Some(arrival) = fetch.notes.file.as_deref().and_then(FileNote::arrival) else { return false };
        let would_double = |original: &Url| {
            // Where the name gives a column, such as the day, the same bytes under another name are other rows.
            let has_same_rows = !table.reads_name() || plain_name(original) == plain_name(&fetch.request.url);
            table.key.is_empty() && has_same_rows && (table.load != Load::Partition || self.0.contains(original))
        };
        (arrival.is_superseded && table.load == Load::Snapshot) || arrival.copy_of.as_ref().is_some_and(would_double)
    }
}
