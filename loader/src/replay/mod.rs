//! Replay: making the tables what the archive and today's files say, from some run on.
//!
//! `load` and `reparse` differ only in the run that they start from and in what may stop them. Runs
//! that follow the last published one go straight into the live tables. Anything earlier is replayed
//! in a draft, which is compared with the live tables and then takes their place in one transaction.

mod difference;
mod draft;
mod last_gate;
mod load;
mod memo;
mod parents;
mod read;
mod read_ahead;
mod rebuild;
mod remote;
pub(crate) mod runs;
mod segments;
mod survey;

pub use difference::{ColumnChange, Difference, Example, TableDifference};
pub use load::{Loaded, Rejudge};
pub use rebuild::{Rebuilt, Refusal, Reparse};
pub use remote::RemoteReader;
