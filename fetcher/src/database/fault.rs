//! Why a query failed, in the database's own words, and whether to try again.

use sqlx::mysql::MySqlDatabaseError;

const TOO_SLOW: &str = "raise `timeout` in [fetch], or read less at a time with `slice_by` and `slice_size`";

#[derive(Debug)]
pub(super) struct Fault {
    pub reason: String,
    pub may_pass: bool,
}

impl Fault {
    pub fn lasting(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), may_pass: false }
    }

    pub fn passing(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), may_pass: true }
    }

    /// The server ends a slow query itself, so this is a connection that has gone silent.
    pub fn silence() -> Self {
        Self::passing(format!("the database did not answer within the timeout; {TOO_SLOW}"))
    }
}

impl From<sqlx::Error> for Fault {
    fn from(error: sqlx::Error) -> Self {
        let refusal = match &error {
            sqlx::Error::Database(refusal) => refusal,
            sqlx::Error::Io(cause) => return Self::passing(format!("the connection to the database failed: {cause}")),
            _ => return Self::lasting(error),
        };
        let number = refusal.try_downcast_ref().map(MySqlDatabaseError::number);
        let (state, message) = (refusal.code().unwrap_or_default(), refusal.message());
        match (number, &*state) {
            // To ask again would load a server that is already too slow.
            (Some(1969 | 3024), _) | (None, "57014") => Self::lasting(format!("{message}; {TOO_SLOW}")),
            // Too many connections, a lock, or a session that was ended.
            (Some(1040 | 1203 | 1205 | 1317 | 1927 | 4031), _)
            | (None, "53300" | "55P03" | "57P01" | "57P02" | "57P03") => Self::passing(message),
            // A lost connection, a deadlock, or a conflict with a standby's recovery.
            (_, state) if state.starts_with("08") || state.starts_with("40") => Self::passing(message),
            _ => Self::lasting(message),
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::lasting(error)
    }
}
