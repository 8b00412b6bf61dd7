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

/// Runs CPU-bound work off the async threads, at most one job a core, so that memory stays bounded.
pub async fn on_a_core<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, ArchiveError> {
    static CORES: std::sync::LazyLock<tokio::sync::Semaphore> = std::sync::LazyLock::new(|| {
        // One spare permit keeps every core busy while a finished job hands over to the next.
        tokio::sync::Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from) + 1)
    });
    let permit = CORES.acquire().await;
    let job = move || {
        let _permit = permit;
        work()
    };
    Ok(tokio::task::spawn_blocking(job).await?)
}
