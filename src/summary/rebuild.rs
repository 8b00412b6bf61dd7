//! The summary of a reparse: what changed or would change, and why it was refused.

use creel_loader::{Example, QueuedReject, Rebuilt, Refusal, Status, TableDifference};
use creel_shared::project::Source;
use creel_shared::run_id::RunId;
use creel_shared::text::{counted, excerpt};

use super::{detail, new_fields, nonzero};
use crate::console::Console;

const RUNS_NAMED: usize = 10;

pub fn lines(source: &Source, rebuilt: &Rebuilt, is_dry: bool) -> Vec<String> {
    let runs = counted(rebuilt.runs.len(), "run");
    let headline = match (is_dry, rebuilt.is_committed) {
        (true, _) => format!("a reparse of {runs} would do this; nothing was changed"),
        (false, true) => format!("reparsed {runs}"),
        (false, false) => format!("the reparse of {runs} was stopped; nothing was changed"),
    };
    let mut lines = vec![format!("{}: {headline}", source.name)];
    if !is_dry && !rebuilt.is_committed {
        return lines;
    }
    let with = |status| rebuilt.runs.iter().filter(move |run| run.1 == status).map(|run| run.0);
    let counts = [
        (Status::Succeeded, "succeeded"),
        (Status::Partial, "partial"),
        (Status::Held, "held"),
        (Status::Failed, "failed"),
    ];
    lines.push(detail("runs", nonzero(&counts.map(|(status, name)| (with(status).count() as u64, name)))));
    let held: Vec<RunId> = with(Status::Held).collect();
    if !held.is_empty() {
        lines.push(detail("held", named(&held)));
    }
    for report in rebuilt.reports.iter().filter(|report| report.status != Status::Succeeded) {
        lines.extend(report.error().map(|why| detail("last run", format!("{}: {why}", report.status))));
    }
    lines.extend(rebuilt.difference.tables.iter().flat_map(table_lines));
    lines.extend(rebuilt.new_fields.iter().map(|(table, fields)| new_fields(table, fields)));
    lines
}

fn table_lines(table: &TableDifference) -> Vec<String> {
    let changes = [(table.rows_added, "added"), (table.rows_removed, "removed"), (table.rows_changed, "changed")];
    let changes =
        if changes.iter().all(|(count, _)| *count == 0) { "no value differs".to_owned() } else { nonzero(&changes) };
    let mut lines = vec![detail(&table.table, format!("{}: {changes}", counted(table.rows_after, "row")))];
    lines.extend(table.schema_changes.iter().map(|change| format!("    {change}")));
    let mut section = |heading: String, examples: Vec<String>| {
        lines.push(format!("    {heading}"));
        lines.extend(examples.into_iter().map(|example| format!("      {example}")));
    };
    let value = |text: &Option<String>| text.as_deref().map_or("NULL".to_owned(), excerpt);
    let at = |text: String, example: &Example| format!("{text}  {}", example.url.as_deref().unwrap_or_default());
    for column in &table.columns {
        let examples = column
            .examples
            .iter()
            .map(|example| at(format!("{} -> {}", value(&example.old), value(&example.new)), example));
        section(format!("{}: {} changed", column.column, column.changed), examples.collect());
    }
    for (heading, examples) in [("added", &table.added_examples), ("removed", &table.removed_examples)] {
        if !examples.is_empty() {
            let row = |example: &Example| at(value(&example.new.clone().or(example.old.clone())), example);
            section(format!("{heading}, such as"), examples.iter().map(row).collect());
        }
    }
    let reject = |reject: &QueuedReject| {
        format!("{} in {}: {}  {}", reject.reason, reject.column_name, reject.detail, reject.url)
    };
    for (count, what, examples) in [
        (table.newly_rejected, "newly rejected", &table.newly_rejected_examples),
        (table.newly_let_through, "newly let through", &table.newly_let_through_examples),
    ] {
        if count > 0 {
            section(format!("{} {what}", counted(count, "row")), examples.iter().map(reject).collect());
        }
    }
    if table.past_versions_added + table.past_versions_removed > 0 {
        let versions = nonzero(&[(table.past_versions_added, "added"), (table.past_versions_removed, "removed")]);
        section(format!("past versions in the history: {versions}"), Vec::new());
    }
    lines
}

/// Why a draft may not replace the tables, and the ways on. Empty if nothing stands against it.
pub fn refusal(console: &Console, source: &Source, refusal: &Refusal) -> Vec<String> {
    let reparse = |flags: &str| console.command(&format!("reparse {} {flags}", source.name));
    let mut lines = Vec::new();
    if let Some(run) = refusal.waiting.filter(|_| refusal.stands()) {
        lines
            .push(format!("{}: run {run} still waits, because loading it means replaying the later runs", source.name));
    }
    if !refusal.held_now.is_empty() {
        let runs = counted(refusal.held_now.len(), "published run");
        lines.push(format!("{}: today's parser would hold {runs}: {}", source.name, named(&refusal.held_now)));
        lines.extend(refusal.first_reason.iter().map(|reason| format!("  {reason}")));
        lines.push(
            r#"If the site's layout has changed, give a fallback list that reads both: css = [".new", ".old"]"#
                .to_owned(),
        );
        if let Some(start) = refusal.sound_from.filter(|_| refusal.waiting.is_none()) {
            lines.push(format!("To leave the earlier runs as they are: {}", reparse(&format!("--start {start}"))));
        }
    } else if !refusal.trips.is_empty() {
        lines.push(format!("{}: the result is too unlike the tables as they are", source.name));
        lines.extend(refusal.trips.iter().map(|trip| format!("  {trip}")));
    }
    if refusal.would_lose_rows {
        lines.push(format!(
            "{}: stored rows came from what the archive has lost; restore it from a backup",
            source.name
        ));
    }
    if refusal.stands() {
        lines.push(format!("To see the difference: {}", reparse("--dry-run")));
        lines.push(format!("To publish it all the same: {}", reparse("--accept")));
    }
    lines
}

fn named(runs: &[RunId]) -> String {
    let names: Vec<String> = runs.iter().take(RUNS_NAMED).map(RunId::to_string).collect();
    match runs.last().filter(|_| runs.len() > RUNS_NAMED) {
        Some(last) => format!("{}, and {} more up to {last}", names.join(", "), runs.len() - RUNS_NAMED),
        None => names.join(", "),
    }
}
