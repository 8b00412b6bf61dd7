//! Which names can work. Names are always quoted in SQL, so only those that would be cut short or
//! would collide are refused.

/// Postgres silently cuts a longer name, which could merge two.
const MAX_BYTES: usize = 63;
const HISTORY: &str = "_history";
const SCHEMAS_IN_USE: [&str; 4] = ["creel", "derived", "public", "information_schema"];
const POSTGRES_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];
const CREEL_COLUMNS: [&str; 9] =
    ["_url", "_fetched_at", "_status", "_raw_key", "_run_id", "_parser_version", "_flags", "_valid_from", "_valid_to"];
const INTERNAL_PREFIX: &str = "_creel";

/// Letters, digits, `_` and `-`, as a source, a var or a carried value is named.
pub(super) fn is_word(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'))
}

fn check_any(name: &str, max_bytes: usize) -> Result<(), String> {
    if name.trim().is_empty() || name.contains(char::is_control) {
        Err("a name cannot be blank or hold control characters".to_owned())
    } else if name.len() > max_bytes {
        Err(format!("this name is too long for Postgres: it has {} bytes, and the limit is {max_bytes}", name.len()))
    } else {
        Ok(())
    }
}

pub(super) fn check_source(name: &str) -> Result<(), String> {
    check_any(name, MAX_BYTES)?;
    let lower = name.to_lowercase();
    if SCHEMAS_IN_USE.contains(&lower.as_str()) || lower.starts_with("pg_") {
        Err(format!("a source cannot be called `{name}`, because that schema is reserved; rename the file"))
    } else if name.starts_with('-') || !is_word(name) {
        Err("a source is named by its file, in letters, digits, `_` and an inner `-`; rename the file".to_owned())
    } else {
        Ok(())
    }
}

pub fn check_derived_name(name: &str) -> Result<(), String> {
    check_any(name, MAX_BYTES)
}

pub(super) fn check_page(name: &str) -> Result<(), String> {
    check_any(name, usize::MAX)
}

pub(super) fn check_table(name: &str) -> Result<(), String> {
    check_any(name, MAX_BYTES - HISTORY.len())?;
    if name.ends_with(HISTORY) {
        return Err(format!("a table's name cannot end in `{HISTORY}`, which names each table's past versions"));
    }
    Ok(())
}

pub(super) fn check_column(name: &str) -> Result<(), String> {
    check_any(name, MAX_BYTES)?;
    if POSTGRES_COLUMNS.contains(&name) {
        Err(format!("Postgres keeps `{name}` for a system column; choose another name"))
    } else if CREEL_COLUMNS.contains(&name) || name.starts_with(INTERNAL_PREFIX) {
        Err(format!("creel keeps `{name}` for a column of its own; choose another name"))
    } else {
        Ok(())
    }
}
