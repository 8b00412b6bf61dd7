//! Checks, alerts, status and the report.

mod alerts;
mod backlog;
mod checks;
mod checks_live;
mod report;
pub mod settlements;
mod status;
