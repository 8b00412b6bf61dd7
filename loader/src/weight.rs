//! About how much memory a reading takes.

use creel_shared::reading::{Content, Record};
use creel_shared::records::Records;
use creel_shared::value::Value;

/// A small B-tree is mostly empty.
const MAP_ENTRY: usize = 200;

/// Nothing for a file that streams, whose reading holds on to the body.
pub(crate) fn of_content(content: &Content) -> Option<usize> {
    let mut bytes = size_of_val(&content.links[..]) + size_of_val(&content.tables[..]);
    for link in &content.links {
        let carried = link.carry.iter().map(|(name, value)| name.len() + value.len() + MAP_ENTRY).sum::<usize>();
        bytes += link.request.url.as_str().len() + link.request.body.as_ref().map_or(0, String::len) + carried;
    }
    for read in &content.tables {
        let Records::Held(records) = &read.records else { return None };
        bytes += records.iter().map(of_record).sum::<usize>();
        bytes +=
            read.fields.keys().map(|name| name.len() + MAP_ENTRY).sum::<usize>() + size_of_val(&read.defaulted[..]);
    }
    Some(bytes)
}

pub(crate) fn of_record(record: &Record) -> usize {
    let (row, found) = match record {
        Record::Row(row) => (row, &[][..]),
        Record::Rejected(reject) => (&reject.row, &reject.found[..]),
    };
    size_of::<Record>()
        + size_of_val(&row.cells[..])
        + row.cells.iter().flatten().map(value_weight).sum::<usize>()
        + found.iter().flatten().map(String::len).sum::<usize>()
}

fn value_weight(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Json(json) => json_weight(json),
        Value::List(_, values) => size_of_val(&values[..]) + values.iter().map(value_weight).sum::<usize>(),
        _ => 0,
    }
}

fn json_weight(json: &serde_json::Value) -> usize {
    size_of::<serde_json::Value>()
        + match json {
            serde_json::Value::String(text) => text.len(),
            serde_json::Value::Array(items) => items.iter().map(json_weight).sum(),
            serde_json::Value::Object(members) => members.iter().map(|(name, of)| name.len() + json_weight(of)).sum(),
            _ => 0,
        }
}
