//! Watching the warehouse: checks, alerts, status and the report. No data is never a pass.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![doc(hidden)]

pub mod alerts;
pub mod arrivals;
pub mod checks;
pub mod heartbeat;
mod phrases;
pub mod report;
pub mod status;
