//! What ends a whole crawl. A request that fails is not among these: it is a line of the manifest.

use creel_shared::archive::ArchiveError;
use creel_shared::project::Problems;

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Secrets(#[from] Problems),
    #[error("cannot set up the HTTP client: {cause}")]
    Client { cause: String },
    #[error("{0}")]
    Pattern(String),
    #[error("cannot read back a large body: {0}")]
    Body(std::io::Error),
    #[error(
        "slice {number} of {url} failed: {reason}; the slices before it are archived, and the next run goes on from it"
    )]
    Slice { url: String, number: usize, reason: String },
    #[error("a worker stopped unexpectedly: {0}")]
    Worker(#[from] tokio::task::JoinError),
}
