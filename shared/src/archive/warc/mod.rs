//! WARC files in and out of the archive.
//!
//! ```text
//! import   input → record → capture (message, coding) → pairing → survey → revisit → import
//! export   export → writer
//! ```
//!
//! Both directions stream. An import reads every file to its end before it writes anything.

mod capture;
mod coding;
mod error;
mod export;
mod fields;
mod import;
mod input;
mod message;
mod pairing;
mod provenance;
mod record;
mod revisit;
mod survey;
#[cfg(test)]
mod tests;
mod writer;

pub use error::{Position, WarcError};
pub use export::{Export, Exported};
pub use import::{Import, ImportedRun, Tally};
pub use survey::Survey;
