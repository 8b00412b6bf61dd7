//! What a check found. An [`Outcome`] is a row of `creel.check_results`.

use creel_shared::project::{Check, CheckKind, Severity, Source};
use creel_shared::secret::Vault;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Pass,
    Fail,
    NoData,
}

/// Its texts may hold scraped values, as they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub source: String,
    pub name: String,
    pub kind: CheckKind,
    pub severity: Severity,
    pub status: Status,
    pub observed: Option<String>,
    pub expected: Option<String>,
    pub checked_at: Timestamp,
    pub reason: String,
    pub rows_affected: Option<u64>,
    pub samples: Vec<String>,
    /// The check's own test was not reached, since it could not run or a holiday put arrival in its place.
    #[serde(skip)]
    pub is_precheck: bool,
}

impl Outcome {
    /// Whether it is a failure that an exit code tells of.
    pub fn is_serious(&self) -> bool {
        self.status == Status::Fail && self.severity != Severity::P3
    }

    /// A sample, or Postgres's error, may quote a column, where a secret that a server echoed is kept as it came.
    pub(crate) fn scrubbed(mut self, source: &Source) -> Self {
        if self.status == Status::Fail
            && let Ok(vault) = Vault::open(source)
        {
            for text in self.samples.iter_mut().chain([&mut self.reason]) {
                *text = vault.scrubber().message(text);
            }
        }
        self
    }
}

/// An outcome that is not yet any check's.
#[derive(Debug)]
pub(super) struct Finding {
    pub status: Status,
    pub observed: Option<String>,
    pub expected: Option<String>,
    pub reason: String,
    pub rows_affected: Option<u64>,
    pub samples: Vec<String>,
    pub is_precheck: bool,
}

impl Finding {
    pub fn new(status: Status, reason: String) -> Self {
        Self {
            status,
            observed: None,
            expected: None,
            reason,
            rows_affected: None,
            samples: Vec::new(),
            is_precheck: false,
        }
    }

    pub fn passing_if(passes: bool, reason: String) -> Self {
        Self::new(if passes { Status::Pass } else { Status::Fail }, reason)
    }

    pub fn observed(self, value: impl ToString) -> Self {
        Self { observed: Some(value.to_string()), ..self }
    }

    pub fn expected(self, value: impl ToString) -> Self {
        Self { expected: Some(value.to_string()), ..self }
    }

    pub fn of(self, source: &Source, check: &Check, checked_at: Timestamp) -> Outcome {
        let Self { status, observed, expected, reason, rows_affected, samples, is_precheck } = self;
        let (source, name, kind) = (source.name.clone(), check.name.clone(), check.test.kind());
        let severity = check.severity;
        Outcome {
            source,
            name,
            kind,
            severity,
            status,
            observed,
            expected,
            checked_at,
            reason,
            rows_affected,
            samples,
            is_precheck,
        }
    }
}
