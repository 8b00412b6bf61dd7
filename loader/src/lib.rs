//! Rows in, tables out: staging, gates, merge, history, the ledger, and the private Postgres.
//!
//! A run's rows are staged in temporary tables, then one transaction judges and publishes them. Every
//! run takes that path, whether it is fetched now or replayed from the archive.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![doc(hidden)]

pub mod cluster;
mod copy;
mod coverage;
pub mod db;
mod decisions;
mod drift;
mod dropped_files;
mod error;
mod gates;
mod layout;
mod ledger;
mod live_run;
mod loader;
mod lock;
mod merge;
mod publish;
mod query;
mod rejects;
mod replay;
mod report;
mod roll;
mod schema;
pub mod sql;
mod stage;
mod stock;
mod target;
mod warehouse;
mod watermark;
mod weight;

pub use drift::{Fields, field_list};
pub use dropped_files::dropped_files;
pub use error::LoadError;
pub use gates::{Gate, Trip};
pub use ledger::{PUBLISHED, Settled, Status};
pub use live_run::{OpenRun, StagedRun};
pub use loader::Loader;
pub use lock::is_locked;
pub use query::{Answer, Cell};
pub use rejects::{QueuedReject, RejectFilter, RejectStatus};
pub use replay::{
    ColumnChange, Difference, Example, Loaded, Rebuilt, Refusal, Rejudge, RemoteReader, Reparse, TableDifference,
};
pub use report::{Counts, MissedPage, PageCounts, RejectGroup, RunReport, TableReport};
pub use schema::catalog;
pub use stock::{Counted, Stock};
pub use warehouse::{Warehouse, connect_options};
