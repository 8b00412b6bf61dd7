//! The raw archive of one source.
//!
//! ```text
//! SOURCE/YYYY/MM/DD/HHMMSS-BLAKE3.zst    a body
//! SOURCE/runs/RUN/NNNNNN.jsonl.zst       a segment of the run's manifest
//! SOURCE/runs/RUN/end.json               how the run ended
//! SOURCE/decisions/TIME-BLAKE3.json      what a person decided
//! ```
//!
//! Objects are created and never changed. A body is durable before the segment that names it.

mod body;
mod browse;
mod cores;
mod decision;
mod error;
mod format;
mod manifest;
mod store;
mod verify;
pub mod warc;

use std::path::Path;
use std::sync::Arc;

pub use body::{BodyWriter, ContentHash, RawKey};
pub use cores::on_a_core;
pub use decision::{Action, Decision};
pub use error::ArchiveError;
pub use format::Format;
pub use manifest::{Command, Ending, ManifestWriter, RunEnd};
pub use verify::Verified;

#[derive(Debug, Clone)]
pub struct Archive {
    store: Arc<store::Store>,
    source: Arc<str>,
}

impl Archive {
    /// Opens a source's part of the store in `folder`, which is made if it is missing.
    pub fn open(folder: &Path, source: &str) -> Result<Self, ArchiveError> {
        Ok(Self { store: Arc::new(store::Store::open(folder)?), source: source.into() })
    }
}
