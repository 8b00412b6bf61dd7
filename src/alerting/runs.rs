//! What a run's report means for its source's incidents.

use creel_loader::{Counts, RunReport, Status, field_list};
use creel_monitor::alerts::{Finding, Kind, Observation};
use creel_shared::project::{Severity, Source};
use creel_shared::response::now;
use creel_shared::text::counted;

use crate::console::shell_word;
use crate::exit::Exit;

const RUN: &str = "run";
/// Pages that `max_failed_pages` allows to be missing. They are no reason to keep a worse incident open.
const PAGES: &str = "pages";
pub const FULL_PASS: &str = "full pass";

/// A run that got nothing may never be made up for. A held or partial one has its pages in the archive.
pub fn trouble(source: &Source, kind: Kind, step: &str, command: &str) -> Finding {
    let severity = if kind == Kind::Failed { Severity::P1 } else { Severity::P2 };
    Finding::new(&source.name, RUN, kind, severity, step, &format!("{command} {}", shell_word(&source.name)))
}

/// Nothing, for a run that went well enough, was stopped, or is not yet judged.
pub fn trouble_of(source: &Source, report: &RunReport) -> Option<Finding> {
    let finding = match report.status {
        Status::Failed => trouble(source, Kind::Failed, "fetch", "run"),
        Status::Partial if Exit::of_run(report, source) != Exit::Success => {
            trouble(source, Kind::Partial, "fetch", "run")
        }
        Status::Held => {
            let accept = format!("creel load {} --accept {}", shell_word(&source.name), report.id);
            Finding { accept_command: Some(accept), ..trouble(source, Kind::Held, "gates", "reparse") }
        }
        _ => return None,
    };
    Some(described(finding, report))
}

fn described(finding: Finding, report: &RunReport) -> Finding {
    let pages = report.missed.iter().map(|page| format!("{}: {}: {}", page.url, page.verdict, page.reason));
    let rejects = report.tables.iter().flat_map(|table| {
        let name = &table.name;
        table
            .rejects
            .iter()
            .map(move |it| format!("{} {} in {name}.{}: {} ({})", it.count, it.reason, it.column, it.detail, it.url))
    });
    Finding {
        run_id: Some(report.id.to_string()),
        reason: report.error().unwrap_or_default(),
        rows_affected: Some(report.rows().read),
        samples: if report.status == Status::Held {
            rejects.chain(pages).collect()
        } else {
            pages.chain(rejects).collect()
        },
        ..finding
    }
}

/// For a run that is published and has no [`trouble_of`].
pub fn recovery(source: &Source, report: &RunReport) -> [Observation; 2] {
    let pages = match report.status {
        Status::Partial => {
            let allowed = Finding {
                subject: PAGES.to_owned(),
                severity: Severity::P3,
                ..trouble(source, Kind::Partial, "fetch", "run")
            };
            Observation::Trouble(described(allowed, report), now())
        }
        _ => sound(source, PAGES, report, "read every page"),
    };
    [sound(source, RUN, report, "is published"), pages]
}

fn sound(source: &Source, subject: &str, report: &RunReport, how: &str) -> Observation {
    let (source, subject, how) = (source.name.clone(), subject.to_owned(), format!("run {} {how}", report.id));
    Observation::Sound { source, subject, run_id: Some(report.id.to_string()), how, at: now() }
}

/// New fields, and what a full pass says of the steps.
pub fn discoveries(source: &Source, report: &RunReport) -> Vec<Observation> {
    let (name, word, run_id) = (&source.name, shell_word(&source.name), Some(report.id.to_string()));
    let mut seen = Vec::from_iter(report.new_fields().map(|(table, fields)| {
        let (subject, reparse) = (format!("new fields in {table}"), format!("reparse {word}"));
        let reason =
            format!("its records now have {}; a column for one can be filled from the archive", field_list(fields));
        let finding = Finding::new(name, &subject, Kind::NewFields, Severity::P3, "parse", &reparse);
        Observation::Notice(Finding { run_id: run_id.clone(), reason, ..finding })
    }));
    if !report.status.is_published() || !report.is_a_full_pass() {
        return seen;
    }
    let rows = report.rows().changed();
    if rows > 0 {
        let samples = report.tables.iter().filter(|table| table.counts.changed() > 0).map(|table| {
            let Counts { inserted, updated, deleted, .. } = table.counts;
            format!("{}: {inserted} new, {updated} changed, {deleted} removed", table.name)
        });
        let reason = format!(
            "a full pass mended {} that the steps had missed; a longer `lookback` may catch them",
            counted(rows, "row")
        );
        let look = format!("select * from creel.runs where source = '{name}' and id = '{}'", report.id);
        let look = format!("sql {}", shell_word(&look));
        let finding = Finding::new(name, FULL_PASS, Kind::MissedRows, Severity::P2, "publish", &look);
        let finding = Finding { run_id, reason, rows_affected: Some(rows), samples: samples.collect(), ..finding };
        seen.push(Observation::Trouble(finding, now()));
    } else if report.status == Status::Succeeded {
        seen.push(sound(source, FULL_PASS, report, "was a full pass, and found no missed row"));
    }
    seen
}
