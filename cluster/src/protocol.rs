//! All that passes through Temporal: ids, names, times and counts. Whatever may hold a page's text goes by Postgres.

use std::collections::BTreeSet;

use creel_loader::{OpenRun, Reparse};
use creel_shared::archive::Ending;
use creel_shared::run_id::RunId;
use creel_shared::steps::{Backfill, Standing};
use creel_shared::turn::JobId;
use creel_shared::window::Window;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What was typed. It is kept in Postgres.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Command {
    pub wish: Wish,
    pub json: bool,
    /// How its user would start their next command.
    pub program: String,
}

/// Two commands with the same one are the same workflow.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Wish {
    Run(Vec<(String, Backfill)>),
    Reparse(String, Reparse),
}

impl Wish {
    pub fn sources(&self) -> Vec<String> {
        match self {
            Self::Run(sources) => sources.iter().map(|(name, _)| name.clone()).collect(),
            Self::Reparse(name, _) => vec![name.clone()],
        }
    }
}

/// It comes with every task. A worker of another release must be able to read it, so it never changes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ticket {
    pub job: JobId,
    pub engine: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct JobOrder {
    pub ticket: Ticket,
    /// Those still to do.
    pub sources: Vec<String>,
    pub is_admitted: bool,
}

/// Tells a worker's refusal from its other failures, among the words that reach the workflow.
pub const REFUSED: &str = "refused, since";

#[derive(Debug, Serialize, Deserialize)]
pub enum JobEnd {
    Exit(u8),
    Refused(String),
}

/// One step on a source, under its lock: publish what was fetched, then begin the next runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Advance {
    pub ticket: Ticket,
    pub source: String,
    /// How many came before it.
    pub step: u32,
    /// None at the first.
    pub course: Option<Course>,
    pub fetched: Vec<(OpenRun, Fetched)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Advanced {
    Fetch { course: Course, runs: Vec<RunOrder> },
    Done { exit: u8 },
}

/// What one step on a source leaves for the next.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Course {
    pub exit: u8,
    /// The tables are up to date with the archive, so that a new run can go on top.
    pub may_publish: bool,
    pub has_run: bool,
    /// None until an incremental source's windows are worked out, which is after any resumed run.
    pub steps: Option<Steps>,
    /// No run follows those that are being fetched.
    pub is_last: bool,
}

/// An incremental source's windows, as what they are worked out from: there may be too many to list.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Steps {
    pub standing: Standing,
    pub up_to: Timestamp,
    pub taken: usize,
    pub has_more: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunOrder {
    pub run: OpenRun,
    pub shares: u8,
    pub runs_at_once: usize,
    /// Those that a resumed run has already.
    pub inherited_segments: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Fetched {
    /// With at least so many segments.
    Ended {
        ending: Ending,
        segments: u32,
    },
    Failed {
        why: String,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CrawlOrder {
    pub ticket: Ticket,
    pub source: String,
    pub order: RunOrder,
    /// The shares that may have work.
    pub due: BTreeSet<u8>,
    /// For each share, how many segments there were when it last ended.
    pub told_segments: Vec<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ShareOrder {
    pub ticket: Ticket,
    pub source: String,
    pub run: RunId,
    pub window: Option<Window>,
    pub number: u8,
    pub runs_at_once: usize,
    pub inherited_segments: u32,
    pub told_segments: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ShareEnd {
    pub fetched: Fetched,
    pub leads_to: BTreeSet<u8>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ParseOrder {
    pub ticket: Ticket,
    pub source: String,
    pub parcel: i64,
}

/// Each kind of work has a task queue and slots of its own, since one kind waits for another.
#[derive(Debug, Clone, Copy)]
pub enum Lane {
    /// Workflows, and activities that cost next to nothing.
    Main,
    Load,
    Fetch,
    Parse,
}

impl Lane {
    pub fn queue(self, main: &str) -> String {
        match self {
            Self::Main => main.to_owned(),
            Self::Load => format!("{main}-load"),
            Self::Fetch => format!("{main}-fetch"),
            Self::Parse => format!("{main}-parse"),
        }
    }
}
