//! Exit codes, and which one an error or a run deserves.

use std::io::ErrorKind;
use std::process::ExitCode;

use creel_loader::{LoadError, RunReport, Status};
use creel_shared::archive::ArchiveError;
use creel_shared::project::{Problems, Source};

use crate::{cluster, logging};

/// In rising rank: of several results, the greatest is the exit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Success,
    CheckFailed,
    Failure,
    Held,
    Busy,
    Usage,
}

/// A command that cannot work as it was typed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::Usage => 2,
            Self::Held => 3,
            Self::Busy => 4,
            Self::CheckFailed => 5,
        }
    }

    #[cfg(feature = "cluster")]
    pub fn of_code(code: u8) -> Self {
        let all = [Self::Success, Self::CheckFailed, Self::Held, Self::Busy, Self::Usage];
        all.into_iter().find(|exit| exit.code() == code).unwrap_or(Self::Failure)
    }

    pub fn of_run(report: &RunReport, source: &Source) -> Self {
        match report.status {
            Status::Partial if !report.lacks_too_much(source.gates.max_failed_pages) => Self::Success,
            status => Self::of_status(status),
        }
    }

    pub fn of_status(status: Status) -> Self {
        match status {
            Status::Succeeded | Status::Fetched => Self::Success,
            Status::Partial | Status::Failed | Status::Interrupted | Status::Running => Self::Failure,
            Status::Held => Self::Held,
        }
    }

    /// Prints an error, and gives its exit.
    pub fn report(error: &anyhow::Error) -> Self {
        let exit = Self::of_error(error);
        match error.downcast_ref() {
            Some(Problems(problems)) => problems.iter().for_each(|problem| logging::error(&problem.to_string())),
            None if exit == Self::Success => {}
            None => logging::error(&Self::message(error)),
        }
        exit
    }

    /// The crates' errors state their own causes, so only the contexts added here are joined to them.
    pub fn message(error: &anyhow::Error) -> String {
        let mut messages: Vec<String> = error.chain().map(ToString::to_string).collect();
        messages.dedup_by(|cause, outer| outer.contains(cause.as_str()));
        messages.join(": ")
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        // Whoever closed the pipe has read all that they wanted.
        if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return Self::Success;
        }
        match error.downcast_ref() {
            Some(LoadError::Busy { .. }) => Self::Busy,
            Some(
                LoadError::Unfit { .. }
                | LoadError::Obstructed { .. }
                | LoadError::Foreign { .. }
                | LoadError::NotHeld { .. }
                | LoadError::UnknownRejects { .. },
            ) => Self::Usage,
            _ if error.is::<Usage>() || error.is::<Problems>() => Self::Usage,
            _ if matches!(error.downcast_ref(), Some(ArchiveError::Setup { .. })) => Self::Usage,
            _ => cluster::exit_of(error).unwrap_or(Self::Failure),
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        exit.code().into()
    }
}
