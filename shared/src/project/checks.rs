//! A source's checks, and which it has unless it says otherwise. Each has a name that no other of the source has.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::checks_sql::CheckSql;
use super::quantity::Share;
use super::schedule::Schedule;
use super::table::Table;

/// What a scheduled run may be late by.
const GRACE: Duration = Duration::from_secs(2 * 3600);
pub(super) const COUNTING_TIMEOUT: Duration = Duration::from_secs(300);

/// The most urgent is the least.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[strum(ascii_case_insensitive)]
pub enum Severity {
    P1,
    P2,
    P3,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CheckKind {
    Arrival,
    Baseline,
    Conservation,
    Coverage,
    Sql,
}

#[derive(Debug)]
pub struct Check {
    pub name: String,
    pub severity: Severity,
    pub test: CheckTest,
    /// The source has it by its `schedule` alone.
    pub is_default: bool,
}

#[derive(Debug)]
pub enum CheckTest {
    Arrival(Arrival),
    Baseline(DailyRows),
    Conservation { left: CheckSql, right: CheckSql, tolerance: Share, timeout: Duration },
    Coverage { rows: DailyRows, column: String, min: Share },
    Sql { query: CheckSql, timeout: Duration },
}

#[derive(Debug, Clone, Copy)]
pub struct Arrival {
    pub within: Duration,
    pub allow_empty: bool,
}

/// A table's rows, by the day.
#[derive(Debug, Clone)]
pub struct DailyRows {
    /// Its place in the source.
    pub table: usize,
    /// The place of a date or timestamp column. With none, a row counts on the day that it was fetched.
    pub date: Option<usize>,
    pub timeout: Duration,
}

impl CheckKind {
    pub(super) fn severity(self) -> Severity {
        match self {
            Self::Arrival | Self::Conservation => Severity::P1,
            Self::Baseline | Self::Coverage => Severity::P2,
            Self::Sql => Severity::P3,
        }
    }
}

impl Arrival {
    pub fn by(schedule: &Schedule) -> Self {
        Self { within: schedule.longest_gap() + GRACE, allow_empty: false }
    }
}

impl CheckTest {
    pub fn kind(&self) -> CheckKind {
        match self {
            Self::Arrival(_) => CheckKind::Arrival,
            Self::Baseline(_) => CheckKind::Baseline,
            Self::Conservation { .. } => CheckKind::Conservation,
            Self::Coverage { .. } => CheckKind::Coverage,
            Self::Sql { .. } => CheckKind::Sql,
        }
    }

    pub fn arrival(&self) -> Option<Arrival> {
        if let Self::Arrival(arrival) = self { Some(*arrival) } else { None }
    }

    pub fn daily_rows(&self) -> Option<&DailyRows> {
        if let Self::Baseline(rows) | Self::Coverage { rows, .. } = self { Some(rows) } else { None }
    }

    /// It follows from what is checked and not from the check's place, so an incident outlives edits to other checks.
    pub(super) fn default_name(&self, tables: &[Table]) -> String {
        let kind = self.kind();
        match self {
            Self::Arrival(_) => kind.to_string(),
            Self::Baseline(rows) => format!("{kind}.{}", tables[rows.table].name),
            Self::Coverage { rows, column, .. } => format!("{kind}.{}.{column}", tables[rows.table].name),
            Self::Conservation { left, right, .. } => format!("{kind}.{}", CheckSql::fingerprint(&[left, right])),
            Self::Sql { query, .. } => format!("{kind}.{}", CheckSql::fingerprint(&[query])),
        }
    }
}

pub(super) fn defaults(schedule: Option<&Schedule>, tables: &[Table]) -> Vec<CheckTest> {
    let Some(schedule) = schedule else { return Vec::new() };
    let baseline = |table| CheckTest::Baseline(DailyRows { table, date: None, timeout: COUNTING_TIMEOUT });
    let watched = if schedule.fires_daily() { tables.len() } else { 0 };
    [CheckTest::Arrival(Arrival::by(schedule))].into_iter().chain((0..watched).map(baseline)).collect()
}
