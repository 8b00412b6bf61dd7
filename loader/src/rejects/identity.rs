//! Ids that come from content, so that they are the same in every rebuild.
//!
//! Exemptions in the archive name rejects by these ids, so the way they are made can never change.

use creel_shared::project::Table;
use creel_shared::reading::Reject;
use creel_shared::value::Value;

/// A hash of texts in which their boundaries count.
struct Digest(Vec<u8>);

impl Digest {
    fn new(domain: &str) -> Self {
        let mut digest = Self(Vec::with_capacity(blake3::BLOCK_LEN));
        digest.add(domain);
        digest
    }

    fn add(&mut self, text: &str) -> &mut Self {
        self.0.extend((text.len() as u64).to_le_bytes());
        self.0.extend(text.as_bytes());
        self
    }

    fn finish(&self) -> i64 {
        let hash = blake3::hash(&self.0);
        i64::from_be_bytes(std::array::from_fn(|place| hash.as_bytes()[place]))
    }
}

pub(crate) fn of_request(request: &str) -> i64 {
    Digest::new("request").add(request).finish()
}

/// `None` where the table has no key, or the row lacks a part of it.
pub(crate) fn of_key(table: &Table, cells: &[Option<Value>]) -> Option<i64> {
    if table.key.is_empty() {
        return None;
    }
    let mut digest = Digest::new("key");
    for &column in &table.key {
        digest.add(&cells.get(column)?.as_ref()?.canonical());
    }
    Some(digest.finish())
}

/// The same faults in the same row are one reject, however often they are fetched. A row is known by
/// its key, else by its request and all that was found in it.
pub(crate) fn of_reject(source: &str, table: &Table, reject: &Reject, key_or_request: Result<i64, &str>) -> String {
    let name = |column: usize| table.columns.get(column).map_or("", |column| &column.name);
    let found = |column: usize| reject.found.get(column).and_then(Option::as_deref);
    let mut digest = Digest::new("reject");
    digest.add(source).add(&table.name);
    // Sorted by name, so that moving a column within the file changes no id.
    let mut parts: Vec<[&str; 3]> = Vec::new();
    match key_or_request {
        Ok(key) => {
            digest.add(&key.to_string());
        }
        Err(request) => {
            digest.add(request);
            parts.extend((0..table.columns.len()).filter_map(|column| Some([name(column), "", found(column)?])));
        }
    }
    let faults = reject.faults();
    parts
        .extend(faults.map(|fault| [name(fault.column), fault.reason.into(), found(fault.column).unwrap_or_default()]));
    parts.sort_unstable();
    for part in parts.iter().flatten() {
        digest.add(part);
    }
    // The letter keeps a spreadsheet from reading an id as a number.
    format!("r{:016x}", digest.finish())
}
