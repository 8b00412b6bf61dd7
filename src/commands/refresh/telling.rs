//! What a pass says of each table.

use std::io::Result;

use creel_derived::{DerivedError, Difference, Layers, Mode, Refreshed};
use creel_shared::text::{counted, printable};

use crate::console::Console;
use crate::exit::Exit;
use crate::logging;

pub struct Teller<'a> {
    pub console: &'a Console,
    pub layers: &'a Layers,
    /// Otherwise the command's JSON is rows of `creel.runs`, and must have no others among them.
    pub is_asked: bool,
}

impl Teller<'_> {
    pub fn refreshed(&self, name: &str, refreshed: &Refreshed, is_verified: bool) -> Result<Exit> {
        let Refreshed { mode, rows_inserted, rows_deleted, duration, record, advice, difference } = refreshed;
        let mode = match mode {
            Mode::Incremental => "incremental".to_owned(),
            Mode::Full { reason } => format!("full ({reason})"),
        };
        let (inserted, seconds) = (counted(*rows_inserted, "row"), duration.as_secs_f64());
        let verdict = if is_verified && difference.is_none() { "; it equals its query" } else { "" };
        let line =
            format!("derived.{name}: {mode}, {inserted} inserted, {rows_deleted} deleted, in {seconds:.2}s{verdict}");
        match self.console.json && !self.is_asked {
            true => tracing::info!("{}", printable(&line)),
            false => self.console.report(&[line], self.is_asked.then_some(record).as_slice())?,
        }
        for advice in advice.iter().filter(|advice| self.is_asked || advice.is_new) {
            tracing::warn!("{}", printable(&advice.text));
        }
        let Some(Difference { missing, extra, examples }) = difference else { return Ok(Exit::Success) };
        let mut lines =
            vec![format!("derived.{name} differs from its query: {} missing, {extra} extra", counted(*missing, "row"))];
        lines.extend(examples.iter().map(|example| format!("  {}", printable(example))));
        lines.push("Its next refresh will be full, and mends it.".to_owned());
        lines.push("If the query picks rows by an ORDER BY that has ties, add a column that breaks them.".to_owned());
        logging::error(&lines.join("\n"));
        Ok(Exit::Failure)
    }

    pub fn failed(&self, error: &DerivedError) {
        let message = error.to_string();
        let hint = self.meant(&message).map(|table| format!("; did you mean `{table}`?"));
        logging::error(&format!("{message}{}", hint.unwrap_or_default()));
    }

    /// The derived table that Postgres missed for want of its schema, or of quotes around its capitals.
    fn meant(&self, message: &str) -> Option<String> {
        let missed = message.split_once("relation \"")?.1.split_once("\" does not exist")?.0;
        let bare = missed.strip_prefix("derived.").unwrap_or(missed);
        let name = self.layers.names().into_iter().find(|name| name.eq_ignore_ascii_case(bare))?;
        let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        Some(if is_plain { format!("derived.{name}") } else { format!("derived.\"{name}\"") })
            .filter(|table| table != missed)
    }

    pub fn skipped(&self, name: &str, cause: &str) {
        let why = format!("derived.{name} is skipped: it depends on derived.{cause}, which could not be refreshed");
        tracing::warn!("{}", printable(&why));
    }

    pub fn retired(&self, name: &str) -> Result<()> {
        let line = format!("derived.{name} has no file any more: it is left as it is, and no longer refreshed");
        if self.console.json {
            tracing::info!("{}", printable(&line));
        }
        self.console.summary(&[line])
    }
}
