//! The screen: each trouble with what to type, then a line for each source and derived table.
//!
//! Text is made printable before it is measured. A command is never wrapped or cut, so that it can be pasted.

use comfy_table::{CellAlignment, Table, presets};
use console::{Term, measure_text_width, truncate_str};
use creel_monitor::status::{
    CheckCounts, DerivedHealth, Freshness, Health, Kind, Level, SourceHealth, Trouble, ago, grouped,
};
use creel_shared::text::{counted, printable};
use jiff::Timestamp;

use crate::console::Console;
use crate::summary::{detail, nonzero};

const NARROWEST: usize = 80;
const WIDEST: usize = 100;
/// Where [`detail`] begins its text.
const INDENT: usize = 14;
/// `--json` has the whole text.
const LINES_A_TROUBLE: usize = 4;
/// A trouble that more subjects than this share is told once, if one command serves them all.
const FEW: usize = 3;

pub fn lines(console: &Console, health: &Health, may_fold: bool) -> Vec<String> {
    let width = Term::stdout().size_checked().map_or(WIDEST, |(_, columns)| columns.into()).clamp(NARROWEST, WIDEST);
    let mut blocks = vec![vec![headline(health)]];
    blocks.extend(Troubles { console, room: width - INDENT }.blocks(health, may_fold));

    let rows = Vec::from_iter(health.sources.iter().flat_map(|source| source_rows(source, health.at)));
    let header = ["source", "state", "rows", "last arrival", "last run", "checks"];
    // The checks that fail are told above, so theirs is the column to spare.
    let is_roomy = grid(&header, &rows).iter().all(|line| measure_text_width(line) <= width);
    blocks.push(grid(&header[..if is_roomy { 6 } else { 5 }], &rows));

    let rows = Vec::from_iter(health.derived.iter().map(|table| derived_row(table, health.at)));
    let header = ["derived", "state", "changes", "refreshed", "waits for"];
    let any_waits = health.derived.iter().any(|table| table.waits_for.is_some());
    blocks.push(grid(&header[..if any_waits { 5 } else { 4 }], &rows));
    blocks.retain(|block| !block.is_empty());
    blocks.join(&String::new())
}

fn headline(health: &Health) -> String {
    let (sources, derived) = (&health.sources, &health.derived);
    let kinds = [
        (sources.iter().filter(|source| !source.troubles.is_empty()).count(), sources.len(), "source"),
        (derived.iter().filter(|table| !table.troubles.is_empty()).count(), derived.len(), "derived table"),
    ];
    let troubled = kinds.iter().filter(|(some, ..)| *some > 0);
    let mut parts = Vec::from_iter(troubled.map(|&(some, all, noun)| format!("{some} of {}", counted(all, noun))));
    parts.extend((!health.troubles.is_empty()).then(|| "alerts".to_owned()));
    match sources.iter().filter(|source| source.freshness == Freshness::Unjudged).count() {
        _ if !parts.is_empty() => format!("Needs attention: {}.", parts.join(", ")),
        0 => "All is well.".to_owned(),
        some => format!("No trouble found, but no schedule or arrival check watches {}.", counted(some, "source")),
    }
}

struct Troubles<'a> {
    console: &'a Console,
    room: usize,
}

impl Troubles<'_> {
    /// A block for each subject, and one for each trouble that many share, in the order of their worst.
    fn blocks(&self, health: &Health, may_fold: bool) -> Vec<Vec<String>> {
        let all = health.all_troubles();
        let mut groups: Vec<(String, Vec<Trouble>)> = Vec::new();
        for (subject, trouble) in &all {
            let same = all.iter().filter(|(_, other)| other.kind == trouble.kind);
            let mut alike = Vec::from_iter(same.clone().map(|(name, _)| name.as_str()));
            alike.dedup();
            let (heading, told) = match shared(trouble.kind).filter(|_| may_fold && alike.len() > FEW) {
                None => (subject.clone(), (*trouble).clone()),
                Some((what, next)) => {
                    let acks = same.flat_map(|(_, other)| &other.next).filter(|next| next.starts_with("ack "));
                    let mut told = (*trouble).clone();
                    told.text = alike.join(", ");
                    told.next = next.iter().map(ToString::to_string).chain(acks.cloned()).collect();
                    (format!("{} {what}", alike.len()), told)
                }
            };
            match groups.iter_mut().find(|(known, _)| *known == heading) {
                None => groups.push((heading, vec![told])),
                Some((_, known)) if heading == *subject => known.push(told),
                Some(_) => {}
            }
        }
        groups.iter().map(|(heading, troubles)| self.block(heading, troubles)).collect()
    }

    fn block(&self, heading: &str, troubles: &[Trouble]) -> Vec<String> {
        let mut lines = vec![heading.to_owned()];
        for (place, trouble) in troubles.iter().enumerate() {
            let label = label(trouble);
            let text = wrapped(&printable(&trouble.text), self.room);
            lines.extend(text.iter().enumerate().map(|(nth, line)| detail(if nth == 0 { &label } else { "" }, line)));
            if troubles.get(place + 1).is_none_or(|following| following.next != trouble.next) {
                for (nth, next) in trouble.next.iter().enumerate() {
                    let lead = if nth == 0 { "Next:" } else { "  or:" };
                    lines.push(detail("", format!("{lead} {}", self.console.command(next))));
                }
            }
        }
        lines
    }
}

/// What to call many subjects with one kind of trouble, and the commands that serve them all.
fn shared(kind: Kind) -> Option<(&'static str, &'static [&'static str])> {
    match kind {
        Kind::Stale => Some(("sources are stale", &["run", "schedule"])),
        Kind::NeverRun => Some(("sources have never run", &["run"])),
        Kind::Rejects => Some(("sources have pending rejects", &["rejects list"])),
        Kind::NeverBuilt => Some(("derived tables were never built", &["refresh"])),
        Kind::Edited => Some(("derived tables were edited", &["refresh"])),
        Kind::Behind => Some(("derived tables are behind", &["refresh"])),
        _ => None,
    }
}

/// Capitals stand out where colour does not reach, as in a log or a mail from cron.
fn label(trouble: &Trouble) -> String {
    let label = trouble.kind.to_string();
    if trouble.level == Level::Failing { label.to_uppercase() } else { label }
}

fn wrapped(text: &str, room: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let is_last = lines.len() == LINES_A_TROUBLE;
        match lines.last_mut() {
            Some(line) if is_last || measure_text_width(line) + measure_text_width(word) < room => {
                line.extend([" ", word]);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.iter().map(|line| truncate_str(line, room, "…").into_owned()).collect()
}

fn source_rows(source: &SourceHealth, now: Timestamp) -> Vec<Vec<String>> {
    let count = |rows: Option<u64>| rows.map_or("?".to_owned(), grouped);
    let sound = if source.freshness == Freshness::Fresh { "fresh" } else { "unwatched" };
    let CheckCounts { pass, fail, no_data } = source.checks;
    let mut rows = vec![vec![
        source.name.clone(),
        source.troubles.first().map_or(sound.to_owned(), label),
        count(source.tables.iter().map(|table| table.rows).sum()),
        source.last_arrival.map_or("none".to_owned(), |time| ago(time, now)),
        source
            .runs
            .last_run
            .as_ref()
            .map_or("none".to_owned(), |run| format!("{} {}", run.status, ago(run.started_at, now))),
        if fail > 0 {
            format!("{fail} of {} fail", pass + fail + no_data)
        } else {
            nonzero(&[(pass, "pass"), (no_data, "no data")])
        },
    ]];
    if source.tables.len() > 1 {
        rows.extend(
            source.tables.iter().map(|table| vec![format!("  {}", table.name), String::new(), count(table.rows)]),
        );
    }
    rows
}

fn derived_row(table: &DerivedHealth, now: Timestamp) -> Vec<String> {
    let sound = match (table.changes_waiting, &table.waits_for) {
        (Some(0), None) => "current",
        (None, None) => "untracked",
        _ => "not due",
    };
    vec![
        table.name.clone(),
        table.troubles.first().map_or(sound.to_owned(), label),
        table.changes_waiting.map_or("-".to_owned(), grouped),
        table.refreshed_at.map_or("never".to_owned(), |time| ago(time, now)),
        table.waits_for.clone().unwrap_or_default(),
    ]
}

/// The columns that `header` names. The third holds numbers.
fn grid(header: &[&str], rows: &[Vec<String>]) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    table.add_rows(rows.iter().map(|row| row.iter().take(header.len()).map(|cell| printable(cell))));
    for (place, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if place == 2 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}
