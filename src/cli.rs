//! The command line. Its names are a public contract.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use creel_shared::run_id::RunId;

use crate::commands::ack::Ack;
use crate::commands::check::Check;
use crate::commands::init::Init;
use crate::commands::raw::RawCommand;
use crate::commands::refresh::Refresh;
use crate::commands::rejects::RejectsCommand;
use crate::commands::test::Test;
use crate::commands::try_page::Try;
use crate::commands::{reparse, report};

const EXIT_CODES: &str = "\
Exit codes:
  0  published, or archived and waiting for `load`
  1  failed, interrupted, or published with some pages not read
  2  wrong usage or project file; nothing was done
  3  held by a gate; nothing was published
  4  another command holds the source
  5  a P1 or P2 check failed
Of several results, the first of 2, 4, 3, 1 and 5 is the exit.";

/// Scrape pages into Postgres, keep every response, and rebuild the tables when a selector changes.
#[derive(Debug, Parser)]
#[command(name = "creel", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(flatten)]
    pub options: Options,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Options {
    /// Work in DIR, as if creel had been started there
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// Print results as JSON Lines, with no summary
    #[arg(long, global = true)]
    pub json: bool,
    /// How to write logs and errors to stderr
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// Log more; twice, every SQL statement too
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    /// Log only warnings and errors, and show no progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// For a command line that does not parse, whose error is still owed in the format that it names.
pub fn asks_for_json_logs() -> bool {
    let words: Vec<_> = std::env::args_os().take_while(|word| word != "--").collect();
    words.iter().any(|word| word == "--log-format=json")
        || words.windows(2).any(|pair| pair == ["--log-format", "json"])
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Write a project, serve a small shop on loopback, and run the whole story
    Demo {
        #[arg(value_name = "DIR", default_value = "creel-demo")]
        folder: PathBuf,
    },
    /// Start a project. Given a URL, draft a source that loads its rows
    Init(Init),
    /// Check every file of the project, with no network or database
    Validate,
    /// Show what a source reads from a file or URL, and what is near a selector that missed. Nothing is stored
    Try(Try),
    /// Read the saved pages in fixtures/, and show how their rows differ from the expected ones
    Test(Test),
    /// Fetch and load sources (all, unless some are named), then refresh derived tables and judge the checks
    Run {
        #[arg(value_name = "SOURCE")]
        sources: Vec<String>,
        #[command(flatten)]
        range: Range,
        /// Hand the work to `creel worker`s, or follow the same command if they are at it
        #[arg(long)]
        cluster: bool,
    },
    /// Stay up, and run sources, refresh derived tables and judge checks when they are due
    Schedule {
        /// How many sources may run at once
        #[arg(long, value_name = "N", default_value = "16")]
        jobs: NonZeroUsize,
    },
    /// Stay up, and work for the `--cluster` commands of this project, through Temporal
    Worker {
        /// How many shares of runs it fetches at once, and how many sources it loads
        #[arg(long, value_name = "N", default_value = "16")]
        slots: NonZeroUsize,
        /// What messages and Temporal call it [default: PID@HOST]
        #[arg(long)]
        name: Option<String>,
    },
    /// Fetch a source into the archive, and leave the run for `load`
    Fetch {
        source: String,
        #[command(flatten)]
        range: Range,
    },
    /// Load the archived runs that are waiting, in fetch order
    Load {
        source: String,
        /// Publish this held run, whatever the gates say
        #[arg(long, value_name = "RUN")]
        accept: Option<RunId>,
        /// Why it is accepted, for the audit log
        #[arg(long, requires = "accept")]
        note: Option<String>,
    },
    /// Rebuild a source's tables from the archive with today's parser; no request is sent
    Reparse(reparse::Arguments),
    /// Bring the tables of derived/*.sql up to date with their queries
    Refresh(Refresh),
    /// Judge the data-quality checks of sources, now or as of a past time
    Check(Check),
    /// Show how each source and derived table stands, and what to type next
    Status {
        /// With none, all, and the derived tables too
        #[arg(value_name = "SOURCE")]
        sources: Vec<String>,
    },
    /// Say that an incident is being seen to, so that its alert does not escalate
    Ack(Ack),
    /// Write what needs attention, and each source's trends, as one HTML file
    Report(report::Arguments),
    /// List, read, verify, import and export the raw archive
    #[command(subcommand)]
    Raw(RawCommand),
    /// Work on the queue of rejected rows
    #[command(subcommand)]
    Rejects(RejectsCommand),
    /// Query the warehouse
    Sql {
        /// One or more statements. With none, they are read from standard input
        #[arg(allow_hyphen_values = true)]
        query: Option<String>,
    },
    /// Reach or stop the project's database
    #[command(subcommand)]
    Db(DbCommand),
    /// Print the JSON Schema by which an editor completes and checks source files
    Schema,
    /// Print a script by which a shell completes commands and flags
    Completions { shell: Shell },
}

impl Command {
    pub fn needs_a_cluster(&self) -> bool {
        matches!(
            self,
            Self::Worker { .. }
                | Self::Run { cluster: true, .. }
                | Self::Reparse(reparse::Arguments { cluster: true, .. })
        )
    }
}

#[derive(Debug, Subcommand)]
pub enum DbCommand {
    /// Print an address for psql and other tools, starting the private Postgres if need be
    Url,
    /// Stop the private Postgres
    Stop,
}

/// A backfill of an incremental source.
#[derive(Debug, Default, clap::Args)]
pub struct Range {
    /// Backfill from this time or date on, a step at a time
    #[arg(long, value_name = "T")]
    pub start: Option<String>,
    /// Backfill up to this time or date, which is left out
    #[arg(long, value_name = "T")]
    pub end: Option<String>,
    /// Also fetch the steps that have already succeeded
    #[arg(long)]
    pub refetch: bool,
}

#[cfg(test)]
mod tests;
