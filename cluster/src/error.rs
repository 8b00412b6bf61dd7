//! What can keep a command or a worker from its cluster.

use creel_loader::LoadError;

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("cannot reach Temporal at {address}: {cause}; {advice}")]
    Unreachable { address: String, cause: String, advice: &'static str },
    #[error("Temporal at {address} would not {action}: {cause}")]
    Declined { address: String, action: &'static str, cause: String },
    #[error("cannot read {path}: {cause}")]
    File { path: String, cause: std::io::Error },
    #[error("cannot write to the store at {store}: {cause}")]
    Store { store: String, cause: std::io::Error },
    #[error("no worker would take the job: {why}")]
    Refused { why: String },
    #[error(
        "this command is still at work on the cluster, as it was before a change: {differences}. \
         Wait for it, or end it with `temporal workflow cancel --workflow-id {workflow}`"
    )]
    Outdated { workflow: String, differences: String },
    #[error("workflow {workflow} {how}; what it fetched is archived, and the next run takes it up")]
    Ended { workflow: String, how: String },
    #[error("lost touch with workflow {workflow}: {cause}; it may still be at work, and this command attaches to it")]
    LostTouch { workflow: String, cause: String },
    #[error("the worker has stopped: {cause}")]
    Worker { cause: String },
    #[error(transparent)]
    Database(#[from] LoadError),
}

impl From<sqlx::Error> for ClusterError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error.into())
    }
}
