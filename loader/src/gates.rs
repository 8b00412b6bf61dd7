//! The gates: whether a table's new rows look enough like data to be published.
//!
//! They are pure functions of counts, so a replay judges a run as its first load did.

use std::fmt;

use creel_shared::project::{Gates, Share};
use creel_shared::text::counted;
use serde::{Deserialize, Serialize};

use crate::drift::{Fields, Names};
use crate::report::{Fill, RejectGroup};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    MinRows,
    MaxRejected,
    MaxConflicting,
    MaxRemoved,
    EmptiedColumn,
}

impl Gate {
    /// Whether the verdict depends on the runs before, and not only on the run itself.
    pub(crate) fn looks_back(self) -> bool {
        matches!(self, Self::MaxRemoved | Self::EmptiedColumn)
    }
}

#[derive(Debug, Clone)]
pub struct Trip {
    pub table: String,
    pub gate: Gate,
    pub message: String,
}

impl fmt::Display for Trip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.table, self.message)
    }
}

/// What the gates know of one table: of a run, or of a whole rebuild beside the live rows.
#[derive(Debug, Default)]
pub(crate) struct Evidence<'a> {
    /// Less the filtered, which would dilute every share.
    pub read: u64,
    pub filtered: u64,
    /// Good rows, each key once. `None` where no rows are expected.
    pub rows: Option<u64>,
    /// Less the exempted.
    pub rejected: u64,
    pub commonest_reject: Option<&'a RejectGroup>,
    pub conflicting: u64,
    pub removed: u64,
    pub rows_before: u64,
    /// Before and now.
    pub fills: Option<(&'a Fill, &'a Fill)>,
    pub fields: Option<(&'a Fields, &'a Names)>,
    /// The run has only the rows of one window.
    pub is_of_a_step: bool,
}

pub(crate) fn judge(table: &str, gates: &Gates, evidence: &Evidence) -> Vec<Trip> {
    let Evidence { read, rejected, conflicting, removed, rows_before, .. } = *evidence;
    let Gates { min_rows, max_rejected, max_conflicting, max_removed, .. } = *gates;
    let mut trips = Vec::new();
    let mut trip = |gate, message| trips.push(Trip { table: table.to_owned(), gate, message });

    if let Some(rows) = evidence.rows.filter(|&rows| rows < min_rows) {
        let filtered = match evidence.filtered {
            0 => String::new(),
            count => format!(", after `where` left out {count}"),
        };
        trip(Gate::MinRows, format!("{}, under min_rows = {min_rows}{filtered}", counted(rows, "good row")));
    }
    if exceeds(max_rejected, rejected, read) {
        let mostly = evidence.commonest_reject.map(|group| format!(", mostly {} in {}", group.reason, group.column));
        let mostly = mostly.unwrap_or_default();
        trip(
            Gate::MaxRejected,
            format!("{rejected} of {read} rows rejected{mostly}, over max_rejected = {max_rejected}"),
        );
    }
    if exceeds(max_conflicting, conflicting, read) {
        let message = format!(
            "{conflicting} of {read} rows lost to another with the same key and other values, \
             over max_conflicting = {max_conflicting}; is `key` right?"
        );
        trip(Gate::MaxConflicting, message);
    }
    if exceeds(max_removed, removed, rows_before) {
        trip(Gate::MaxRemoved, format!("{removed} of {rows_before} rows would go, over max_removed = {max_removed}"));
    }
    if let Some((before, now)) = evidence.fills.filter(|(_, now)| now.is_telling()) {
        for (column, _) in now.filled.iter().filter(|(_, filled)| **filled == 0) {
            if let Some(filled) = before.filled.get(column).filter(|&&filled| filled * 2 > before.rows)
                && (!evidence.is_of_a_step || is_no_chance(*filled, before, now, evidence.fields))
            {
                let was = format!("was filled in {filled} of {} rows", before.rows);
                trip(Gate::EmptiedColumn, format!("{column} {was}, and is now empty in all {}", now.rows));
            }
        }
    }
    let may_be_drift = |trip: &&mut Trip| matches!(trip.gate, Gate::MinRows | Gate::MaxRejected | Gate::EmptiedColumn);
    if let Some(trip) = trips.iter_mut().rfind(may_be_drift)
        && let Some(difference) = evidence.fields.and_then(|(before, now)| before.difference(now))
    {
        trip.message += &format!("; {difference}");
    }
    trips
}

/// A window's few rows are often all alike, as new orders are all unshipped. So there a column counts as emptied
/// only if a field was renamed, or if chance is no likely cause and the records do not say null themselves.
fn is_no_chance(filled: u64, before: &Fill, now: &Fill, fields: Option<(&Fields, &Names)>) -> bool {
    const UNLIKELY: f64 = 1e-6;
    let empty = (before.rows - filled.min(before.rows) + 1) as f64 / (before.rows + 2) as f64;
    let is_unlikely = empty.powi(now.rows.try_into().unwrap_or(i32::MAX)) < UNLIKELY;
    match fields.and_then(|(before, now)| before.has_lost_and_gained(now)) {
        Some((has_lost, has_gained)) => has_lost && (has_gained || is_unlikely),
        None => is_unlikely,
    }
}

/// A count of one never trips a share: in a small table, one row is always a large part.
fn exceeds(limit: Share, part: u64, whole: u64) -> bool {
    part > 1 && limit.is_exceeded_by(part, whole)
}

impl Fill {
    /// One row says nothing about what a column usually holds.
    pub(crate) fn is_telling(&self) -> bool {
        self.rows > 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEFAULTS: Gates = Gates {
        min_rows: 1,
        max_rejected: Share::percent(5),
        max_conflicting: Share::percent(5),
        max_removed: Share::percent(30),
        max_failed_pages: Share::percent(0),
    };

    fn tripped(evidence: Evidence) -> Vec<Gate> {
        judge("t", &DEFAULTS, &evidence).iter().map(|trip| trip.gate).collect()
    }

    #[test]
    fn a_share_trips_only_past_its_limit_and_never_on_one_row() {
        let rejected = |rejected, read| tripped(Evidence { read, rejected, ..Evidence::default() });
        assert_eq!(rejected(5, 100), []);
        assert_eq!(rejected(6, 100), [Gate::MaxRejected]);
        assert_eq!(rejected(1, 2), []);
        let removed = |removed| tripped(Evidence { removed, rows_before: 10, ..Evidence::default() });
        assert_eq!(removed(3), []);
        assert_eq!(removed(4), [Gate::MaxRemoved]);
    }

    #[test]
    fn only_a_column_that_was_mostly_filled_can_be_emptied() {
        let fill = |rows, filled| Fill { rows, filled: [("note".to_owned(), filled)].into() };
        let emptied = |before, now| tripped(Evidence { fills: Some((&before, &now)), ..Evidence::default() });
        assert_eq!(emptied(fill(10, 6), fill(10, 0)), [Gate::EmptiedColumn]);
        assert_eq!(emptied(fill(10, 5), fill(10, 0)), []);
        assert_eq!(emptied(fill(10, 10), fill(10, 1)), []);
        assert_eq!(emptied(fill(10, 10), fill(1, 0)), []);
    }
}
