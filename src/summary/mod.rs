//! Closing summaries: what happened, and what to type next.

pub mod rebuild;
pub mod run;

/// A line under a heading: a label, then text in a column of its own.
pub fn detail(label: &str, text: impl std::fmt::Display) -> String {
    format!("  {label:<11} {text}")
}

fn new_fields(table: &str, fields: &[String]) -> String {
    let label = if fields.len() == 1 { "new field" } else { "new fields" };
    detail(label, format!("{} in the records of {table}", creel_loader::field_list(fields)))
}

/// "3 inserted, 1 updated", without the counts that are zero.
pub fn nonzero(counts: &[(u64, &str)]) -> String {
    let parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    if parts.is_empty() { "none".to_owned() } else { parts.join(", ") }
}
