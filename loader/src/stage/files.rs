//! Which tables take the records of a dropped file. Those of a file that a table passes over count as duplicates.

use std::collections::{HashMap, HashSet};

use creel_shared::archive::ContentHash;
use creel_shared::drops::{FileNote, plain_name};
use creel_shared::project::{Load, Table};
use creel_shared::response::Fetch;
use url::Url;

/// The files that the run has read so far, by their page kind.
#[derive(Default)]
pub(super) struct Files {
    names: HashSet<(usize, Url)>,
    plain_names: HashMap<(usize, ContentHash), HashSet<String>>,
}

impl Files {
    pub fn note(&mut self, kind: usize, fetch: &Fetch) {
        if let (Some(_), Some(response)) = (&fetch.notes.file, fetch.response()) {
            self.names.insert((kind, fetch.request.url.clone()));
            self.plain_names.entry((kind, response.hash)).or_default().insert(plain_name(&fetch.request.url));
        }
    }

    pub fn is_passed_over(&self, fetch: &Fetch, table: &Table) -> bool {
        let Some(arrival) = fetch.notes.file.as_deref().and_then(FileNote::arrival) else { return false };
        // Where the name gives a column, such as the day, the same bytes under another name are other rows.
        let (name, reads_name) = (plain_name(&fetch.request.url), table.reads_name());
        let original = arrival.copy_of.as_ref().filter(|original| !reads_name || plain_name(original) == name);
        let would_double = if table.load == Load::Partition {
            // It replaces what earlier runs gave. Two copies may have outlived their original.
            let twins = fetch.response().and_then(|response| self.plain_names.get(&(table.page, response.hash)));
            twins.is_some_and(|names| !reads_name || names.contains(&name))
                || original.is_some_and(|original| self.names.contains(&(table.page, original.clone())))
        } else {
            original.is_some()
        };
        arrival.is_repeat
            || (arrival.is_superseded && table.load == Load::Snapshot)
            || (table.key.is_empty() && would_double)
    }
}
