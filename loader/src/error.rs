//! What can go wrong between the archive and the tables.

use creel_shared::archive::ArchiveError;
use creel_shared::run_id::RunId;
use creel_shared::text::root_cause;
use sqlx::postgres::PgDatabaseError;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot connect to Postgres at {address}: {cause}")]
    Connect { address: String, cause: String },
    #[error("cannot use the database at {address}: {why}")]
    Unsuitable { address: String, why: String },
    #[error("Postgres: {cause}")]
    Database { cause: String },
    #[error("cannot write {table}: {cause}")]
    Table { table: String, cause: String },
    #[error("cannot read the records of {url} a second time: {cause}")]
    Reread { url: String, cause: String },
    #[error("interrupted")]
    Interrupted,
    #[error("{name} is busy: {holder} holds it; try again when that ends")]
    Busy { name: String, holder: String },
    #[error(
        "{table} no longer fits {file}: {}. Run `creel reparse {name}` to rebuild it from the archive",
        differences.join("; ")
    )]
    Unfit { name: String, file: String, table: String, differences: Vec<String> },
    #[error("cannot change {table}: {}. Change or drop what is in the way, then reparse", obstacles.join("; "))]
    Obstructed { table: String, obstacles: Vec<String> },
    #[error("{table} already exists, and creel did not make it; rename the table or the source")]
    Foreign { table: String },
    #[error("cannot accept run {run}: {why}")]
    NotHeld { run: RunId, why: String },
    #[error("no reject has the id {ids}; `creel rejects list` shows them")]
    UnknownRejects { ids: String },
    #[error("a record in schema creel cannot be read: {0}")]
    Ledger(#[from] serde_json::Error),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
}

impl LoadError {
    /// Names the table that a database error arose in.
    pub(crate) fn in_table(self, table: &str) -> Self {
        match self {
            Self::Database { cause } => Self::Table { table: table.to_owned(), cause },
            other => other,
        }
    }
}

impl From<sqlx::Error> for LoadError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database { cause: cause(&error) }
    }
}

/// The server's own words where it spoke, else the innermost cause.
pub(crate) fn cause(error: &sqlx::Error) -> String {
    match error.as_database_error().and_then(|error| error.try_downcast_ref::<PgDatabaseError>()) {
        Some(error) => {
            let is_wide = error.message().starts_with("row is too big");
            let advice = is_wide.then_some("divide the columns between two tables with the same key");
            let parts = [Some(error.message()), error.detail(), error.hint(), advice];
            parts.into_iter().flatten().collect::<Vec<_>>().join("; ").replace('\n', "; ")
        }
        None => root_cause(error),
    }
}
