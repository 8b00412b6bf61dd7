//! Which fields a table's records have, so that the loader can tell when a site's data changes shape.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::body::Body;
use crate::item::Item;

/// An object that is keyed by ids has no end of names.
const MAX_FIELDS: usize = 1000;
const MAX_DEPTH: usize = 3;
/// A longer name is data, and would be repeated in the path of each field beneath it.
pub const MAX_NAME_BYTES: usize = 1000;

#[derive(Default)]
pub struct Shape {
    counts: BTreeMap<String, u64>,
    /// The header that the latest records share, and how many they are.
    header: (Vec<String>, u64),
    path: String,
}

impl Shape {
    pub fn add(&mut self, record: &Item, body: &Body) {
        match record {
            Item::Fields(fields) => {
                if self.header.0 != fields.names() {
                    self.count_header();
                    self.header.0 = fields.names().to_vec();
                }
                self.header.1 += 1;
            }
            Item::Page => body.json().into_iter().for_each(|json| self.add_members(json, 1)),
            _ => record.json().into_iter().for_each(|json| self.add_members(json, 1)),
        }
    }

    fn add_members(&mut self, value: &Json, depth: usize) {
        let outer = self.path.len();
        for (name, member) in value.as_object().into_iter().flatten().filter(|(name, _)| name.len() <= MAX_NAME_BYTES) {
            self.path.push_str(name);
            count(&mut self.counts, &self.path, 1);
            if depth < MAX_DEPTH {
                self.path.push('.');
                self.add_members(member, depth + 1);
            }
            self.path.truncate(outer);
        }
    }

    fn count_header(&mut self) {
        let (names, records) = std::mem::take(&mut self.header);
        names.iter().filter(|name| !name.is_empty()).for_each(|name| count(&mut self.counts, name, records));
    }

    pub fn finish(mut self) -> BTreeMap<String, u64> {
        self.count_header();
        self.counts
    }
}

fn count(counts: &mut BTreeMap<String, u64>, name: &str, records: u64) {
    if let Some(count) = counts.get_mut(name) {
        *count += records;
    } else if counts.len() < MAX_FIELDS {
        counts.insert(name.replace('\0', ""), records);
    }
}
