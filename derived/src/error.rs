//! What can go wrong between a definition and its table.

use creel_loader::LoadError;
use creel_shared::project::Problem;

#[derive(Debug, thiserror::Error)]
pub enum DerivedError {
    /// No refresh can work until the file or the table is changed.
    #[error("{0}")]
    Refused(Problem),
    #[error("cannot refresh derived.{name}: {cause}")]
    Failed { name: String, cause: String },
    #[error(transparent)]
    Warehouse(#[from] LoadError),
}

/// The server's own words, for a message that already says where they come from.
pub(crate) fn cause(error: &LoadError) -> String {
    match error {
        LoadError::Database { cause } => cause.clone(),
        other => other.to_string(),
    }
}
