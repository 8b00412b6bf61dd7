//! What can go wrong with the archive.

use crate::run_id::RunId;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    /// A mistake in the variables, found before any request.
    #[error("cannot use the store at {store}: {cause}")]
    Setup { store: String, cause: String },
    #[error("cannot use the store at {store}: {cause}")]
    Unusable { store: String, cause: String },
    #[error("cannot {action} {key} in the store: {cause}")]
    Store { action: &'static str, key: String, cause: String },
    #[error("{key} is already in the store; is another database using the same store?")]
    Exists { key: String },
    #[error("{key} is missing from the store")]
    Missing { key: String },
    #[error("{key} is damaged: {cause}")]
    Damaged { key: String, cause: String },
    #[error("{key} was written in archive format {format} by a newer creel; upgrade creel to read it")]
    Newer { key: String, format: u32 },
    #[error("run {run} was closed by another command, after this one lost its hold on the database")]
    ClosedElsewhere { run: RunId },
    #[error("another worker has taken over this share of run {run}")]
    TakenOver { run: RunId },
    #[error("cannot start threads: {cause}")]
    NoThreads { cause: String },
    #[error("a worker stopped unexpectedly: {0}")]
    Worker(#[from] tokio::task::JoinError),
}

impl ArchiveError {
    pub(super) fn damaged(key: &str, cause: impl ToString) -> Self {
        Self::Damaged { key: key.to_owned(), cause: cause.to_string() }
    }

    pub(super) fn unwritable(key: &str, cause: impl ToString) -> Self {
        Self::Store { action: "write", key: key.to_owned(), cause: cause.to_string() }
    }

    pub(super) fn unreadable(key: &str, cause: impl ToString) -> Self {
        Self::Store { action: "read", key: key.to_owned(), cause: cause.to_string() }
    }

    /// Whether the store answered, and the object is not what was written.
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::Missing { .. } | Self::Damaged { .. })
    }
}
