//! Keeps each `derived.NAME` equal to the SELECT in `derived/NAME.sql`, at a cost that follows the change.
//!
//! Postgres resolves the query and prints it back, and that text becomes a plan of a few operators. Triggers log
//! the changes to the plan's tables. A refresh passes them up through the plan, as rows with weights, in one
//! transaction on one snapshot.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![doc(hidden)]

mod capture;
mod catalog;
mod definition;
mod error;
mod lag;
mod layers;
mod ledger;
mod locks;
mod lookups;
mod output;
mod plan;
mod refresh;
mod refresher;
mod scratch;
mod sql;
mod tidy;
mod upkeep;

pub use definition::Definition;
pub use error::DerivedError;
pub use lag::Lag;
pub use layers::Layers;
pub use ledger::{Mode, Standing, TableName};
pub use lookups::Advice;
pub use output::Difference;
pub use refresher::{Examined, Refreshed, Refresher, Request};
