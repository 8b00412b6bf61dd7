//! A cluster's worker may be paused, replaced, and then wake up. Its turn is how Postgres tells that it was replaced.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// One `--cluster` command, from its start to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JobId(pub i64);

/// One attempt at one step of a job's work on a source. A greater number ends every lesser one's right to write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Turn {
    pub job: JobId,
    /// Empty for the work that follows the last source.
    pub source: Arc<str>,
    pub number: i64,
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Turn {
    /// What Postgres calls the connections of all turns at this work, less their number. A name has 63 bytes at most.
    pub fn family_name(&self) -> String {
        format!("creel {} {} ", self.job, &blake3::hash(self.source.as_bytes()).to_hex()[..12])
    }
}
