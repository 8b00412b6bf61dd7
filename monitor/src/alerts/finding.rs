//! What a command saw: a trouble, or the end of one.

use creel_shared::project::Severity;
use creel_shared::text::printable;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

const REASON_CHARS: usize = 1000;
const SAMPLES: usize = 5;
const SAMPLE_CHARS: usize = 400;

/// A run's kinds come first, from the mildest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Partial,
    Held,
    Failed,
    Check,
    Refresh,
    MissedRows,
    NewFields,
    Database,
    Files,
}

/// Its fields are columns of `creel.incidents` and keys of a webhook's body.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Finding {
    pub source: String,
    /// A source has at most one open incident on each.
    pub subject: String,
    pub kind: Kind,
    pub severity: Severity,
    pub run_id: Option<String>,
    pub step: String,
    pub reason: String,
    pub rows_affected: Option<u64>,
    pub samples: Vec<String>,
    /// What mends or repeats it, from `creel` on.
    pub command: String,
    /// What publishes a held run as it is.
    pub accept_command: Option<String>,
}

impl Finding {
    pub fn new(source: &str, subject: &str, kind: Kind, severity: Severity, step: &str, arguments: &str) -> Self {
        Self {
            source: source.to_owned(),
            subject: subject.to_owned(),
            kind,
            severity,
            run_id: None,
            step: step.to_owned(),
            reason: String::new(),
            rows_affected: None,
            samples: Vec::new(),
            command: format!("creel {arguments}"),
            accept_command: None,
        }
    }

    /// With its outside text short, on one line, and free of control characters.
    pub(super) fn tamed(&self) -> Self {
        let samples = self.samples.iter().take(SAMPLES).map(|sample| one_line(sample, SAMPLE_CHARS)).collect();
        Self { reason: one_line(&self.reason, REASON_CHARS), samples, ..self.clone() }
    }
}

pub(super) fn one_line(text: &str, most: usize) -> String {
    let safe = printable(&text.replace('\n', " ")).replace(['\u{2028}', '\u{2029}'], " ");
    safe.char_indices().nth(most).map_or_else(|| safe.clone(), |(end, _)| format!("{}…", &safe[..end]))
}

#[derive(Debug)]
pub enum Observation {
    /// It lasts until something is sound again.
    Trouble(Finding, Timestamp),
    /// It has no end, so it is closed as it is opened.
    Notice(Finding),
    /// A run that is older than the incident's own says nothing about it.
    Sound { source: String, subject: String, run_id: Option<String>, how: String, at: Timestamp },
    /// It ends only an incident that arose at this step.
    Past { source: String, subject: String, step: &'static str, how: String, at: Timestamp },
    /// The subjects of this kind that a source still has.
    Remaining { source: String, kind: Kind, subjects: Vec<String> },
}
