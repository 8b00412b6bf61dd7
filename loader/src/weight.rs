//! About how much memory a record takes.

use creel_shared::reading::Record;
use creel_shared::value::Value;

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
