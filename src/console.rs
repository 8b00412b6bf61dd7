//! Results, which go to stdout: as text that cannot steer a terminal, or as JSON Lines.

use std::io::{ErrorKind, IsTerminal, Result, Write};
use std::path::Path;
use std::sync::Arc;

use comfy_table::{CellAlignment, Table};
use creel_shared::text::printable;
use serde::Serialize;

/// Columns apart by a bar, and a rule under the header.
const TABLE_STYLE: &str = "     -+ |          ";

#[derive(Clone)]
pub struct Console {
    pub json: bool,
    /// How the user would start their next command.
    pub program: String,
    /// On a worker, it takes each report in place of stdout.
    pub relay: Option<Arc<Relay>>,
}

type Relay = dyn Fn(Vec<String>, Vec<serde_json::Value>) + Send + Sync;

impl Console {
    pub fn new(json: bool, dir: Option<&Path>) -> Self {
        let program = dir.map_or("creel".to_owned(), |dir| format!("creel -C {}", shell_word(&dir.to_string_lossy())));
        Self { json, program, relay: None }
    }

    pub fn wants_records(&self) -> bool {
        self.json || self.relay.is_some()
    }

    /// Whether a person sees the summaries. Under cron or with `--json`, stderr may be all that anyone reads.
    pub fn is_watched(&self) -> bool {
        !self.json && std::io::stdout().is_terminal() && std::io::stderr().is_terminal()
    }

    /// A command for the user to type. What a worker suggests is for the cluster too, where it can be.
    pub fn command(&self, arguments: &str) -> String {
        let is_for_cluster = self.relay.is_some() && matches!(arguments.split(' ').next(), Some("run" | "reparse"));
        format!("{} {arguments}{}", self.program, if is_for_cluster { " --cluster" } else { "" })
    }

    /// One line of a result. A closed pipe is an error here, so that a long listing ends.
    pub fn line(&self, text: &str) -> Result<()> {
        writeln!(std::io::stdout(), "{}", printable(text))
    }

    pub fn json_line(&self, record: &impl Serialize) -> Result<()> {
        writeln!(std::io::stdout(), "{}", serde_json::to_string(record)?)
    }

    /// Tells of work that is done: in `lines`, or with `--json` in `records`. A closed pipe changes
    /// neither the work nor its exit.
    pub fn report(&self, lines: &[String], records: &[impl Serialize]) -> Result<()> {
        if let Some(relay) = &self.relay {
            relay(lines.to_vec(), records.iter().map(serde_json::to_value).collect::<serde_json::Result<_>>()?);
            return Ok(());
        }
        // Sources that run side by side must not mix their lines.
        let _whole = std::io::stdout().lock();
        let written = match self.json {
            true => records.iter().try_for_each(|record| self.json_line(record)),
            false => lines.iter().try_for_each(|line| self.line(line)),
        };
        written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    }

    /// Lines that `--json` leaves out.
    pub fn summary(&self, lines: &[String]) -> Result<()> {
        self.report(lines, &[(); 0])
    }

    /// Each column is its name, and whether it holds numbers.
    pub fn table(&self, columns: &[(String, bool)], rows: &[Vec<String>]) -> Result<()> {
        let mut table = Table::new();
        table.load_preset(TABLE_STYLE).set_header(columns.iter().map(|(name, _)| printable(name)));
        table.add_rows(rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
        for (column, _) in table.column_iter_mut().zip(columns).filter(|(_, (_, is_number))| *is_number) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        table.lines().try_for_each(|line| self.line(line.trim_end()))
    }
}

/// Text as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-./:=".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else if text.contains('\'') && !text.contains(['"', '$', '`', '\\', '!']) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
