//! About how many bytes of text a record holds.

use creel_shared::reading::Record;
use creel_shared::value::Value;
use serde_json::Value as Json;

pub fn of(record: &Record) -> usize {
    let (row, found) = match record {
        Record::Row(row) => (row, &[][..]),
        Record::Rejected(reject) => (&reject.row, &reject.found[..]),
    };
    row.cells.iter().flatten().map(of_value).chain(found.iter().flatten().map(String::len)).sum()
}

fn of_value(value: &Value) -> usize {
    match value {
        Value::Text(text) => text.len(),
        Value::Json(json) => of_json(json),
        Value::List(_, values) => values.iter().map(of_value).sum(),
        _ => size_of::<u64>(),
    }
}

/// No JSON that is read nests deeper than the stack allows.
fn of_json(json: &Json) -> usize {
    match json {
        Json::String(text) => text.len(),
        Json::Array(items) => items.iter().map(of_json).sum(),
        Json::Object(members) => members.iter().map(|(name, member)| name.len() + of_json(member)).sum(),
        _ => size_of::<u64>(),
    }
}
