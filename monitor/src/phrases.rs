//! Counts and ages, written alike in `status` and in the report.

use jiff::Timestamp;

/// "1 row", "2,800 rows".
pub fn amount(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// "1,000,000".
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// "52 h ago", rounded down. Hours go on to three days, so that a weekend's outage is told closely.
pub fn ago(time: Timestamp, now: Timestamp) -> String {
    match now.duration_since(time).as_mins() {
        ..-1 => "in the future".to_owned(),
        -1..1 => "just now".to_owned(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..4320 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
