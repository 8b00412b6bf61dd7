//! The summary of one run.

use creel_loader::{Counts, PageCounts, RunReport, Status, TableReport};
use creel_shared::project::Source;
use creel_shared::text::counted;
use creel_shared::window::Pass;

use super::{detail, new_fields, nonzero};
use crate::console::{Console, shell_word};

const REJECT_GROUPS: usize = 3;

pub fn headline(source: &Source, report: &RunReport) -> String {
    let outcome = match report.status {
        Status::Fetched => "is archived and waits to be loaded",
        Status::Partial => "is partial: its good rows are published",
        Status::Held => "is held: nothing was published",
        Status::Interrupted => "was interrupted: what it fetched is archived",
        Status::Succeeded => "succeeded",
        Status::Failed => "failed",
        Status::Running => "is running",
    };
    format!("{}: run {} {outcome}", source.name, report.id)
}

/// For a step that went well and is not the last.
pub fn in_brief(source: &Source, report: &RunReport) -> String {
    let window = report.window.as_ref().map(|window| format!("{}, ", window.span)).unwrap_or_default();
    format!("{}: {window}{}", headline(source, report), fates(report.rows()))
}

fn window_lines(report: &RunReport) -> Vec<String> {
    let Some(window) = &report.window else { return Vec::new() };
    let counts = report.rows();
    let mended = nonzero(&[(counts.inserted, "new"), (counts.updated, "changed"), (counts.deleted, "removed")]);
    let what = match (window.pass, counts.changed()) {
        (Pass::Step, _) => detail("window", &window.span),
        _ if !report.status.is_published() => detail("full pass", &window.span),
        (_, 0) => detail("full pass", format!("{}; the steps had missed no row", window.span)),
        (_, rows) => {
            detail("full pass", format!("{}; the steps had missed {}: {mended}", window.span, counted(rows, "row")))
        }
    };
    [what].into_iter().chain(report.watermark.map(|mark| detail("watermark", mark))).collect()
}

pub fn lines(source: &Source, report: &RunReport) -> Vec<String> {
    let PageCounts { ok, blocked, failed, gone, disallowed } = report.pages;
    let pages = nonzero(&[
        (ok, "ok"),
        (blocked, "blocked"),
        (failed, if report.reached_max_pages { "failed or not fetched" } else { "failed" }),
        (gone, "gone"),
        (disallowed, "disallowed by robots.txt"),
    ]);
    let pages = if report.has_no_new_file && report.pages.all() == 0 { "no new file".to_owned() } else { pages };
    let mut lines = [vec![headline(source, report)], window_lines(report), vec![detail("pages", pages)]].concat();
    lines.extend(report.missed.iter().map(|page| detail(page.verdict, format!("{}: {}", page.url, page.reason))));
    let unlisted = report.pages.unread() - report.missed.len() as u64;
    if unlisted > 0 {
        lines.push(detail("", format!("and {unlisted} more")));
    }
    if report.links_outside > 0 {
        lines.push(detail("skipped", format!("{} outside `hosts`", counted(report.links_outside, "link"))));
    }
    if report.ignored > 0 {
        let responses = counted(report.ignored, "archived response");
        lines.push(detail("ignored", format!("{responses} of no page kind; `match` and `was` assign them")));
    }
    for table in &report.tables {
        lines.extend(table_lines(table, report.status));
    }
    lines.extend(report.new_fields().map(|(table, fields)| new_fields(table, fields)));
    let label = if report.status == Status::Held { "held" } else { "accepted" };
    lines.extend(report.trips.iter().map(|trip| detail(label, trip)));
    lines
}

fn fates(Counts { read, inserted, updated, unchanged, duplicate, filtered, rejected, deleted }: Counts) -> String {
    let fates = [
        (inserted, "inserted"),
        (updated, "updated"),
        (unchanged, "unchanged"),
        (duplicate, "duplicate"),
        (filtered, "filtered"),
        (rejected, "rejected"),
    ];
    let mut text = format!("{} read", counted(read, "row"));
    if fates.iter().any(|(count, _)| *count > 0) {
        text += &format!(": {}", nonzero(&fates));
    }
    if deleted > 0 {
        text += &format!("; {deleted} removed");
    }
    text
}

fn table_lines(table: &TableReport, status: Status) -> Vec<String> {
    let mut text = fates(table.counts);
    if table.is_declared_empty && table.counts.read == 0 {
        text += ", as `empty_if` expects";
    }
    let mut lines = vec![detail(&table.name, text)];
    for group in table.rejects.iter().take(REJECT_GROUPS) {
        let what = format!("{} {} in {}.{}", group.count, group.reason, table.name, group.column);
        lines.push(detail("rejected", format!("{what}: {} ({})", group.detail, group.url)));
    }
    if status.is_published() && table.deferred > 0 {
        let rows = counted(table.deferred, "row");
        lines.push(detail(
            "deferred",
            format!("{rows} of {} may be corrections, and will load with a complete run", table.name),
        ));
    }
    if status.is_published() && table.lacking > 0 {
        let rows = counted(table.lacking, "row");
        lines.push(detail(
            "kept",
            format!(r#"{rows} of {} that the source no longer has; load = "snapshot" removes such rows"#, table.name),
        ));
    }
    if status.is_published() && table.incomplete {
        lines.push(detail(
            "kept",
            format!("no row of {} was removed, since this run may not have seen them all", table.name),
        ));
    } else if status.is_published() && table.kept > 0 {
        let rows = counted(table.kept, "absent row");
        lines.push(detail(
            "kept",
            format!("{rows} of {}, for a page that was not read or a row that was rejected", table.name),
        ));
    }
    lines
}

pub fn next_steps(console: &Console, source: &Source, report: &RunReport) -> Vec<String> {
    let Source { name, path, .. } = source;
    let command = |arguments: String| console.command(&arguments);
    let sql = |query: String| command(format!("sql {}", shell_word(&query)));
    let not_read = || {
        let id = report.id;
        sql(format!(
            "select url, verdict, reason from creel.fetches where source = '{name}' and run_id = '{id}' and verdict <> 'ok'"
        ))
    };
    let has_rejects = report.tables.iter().any(|table| !table.rejects.is_empty());
    let mut steps = match report.status {
        Status::Held => vec![
            format!("Next: mend {path}, then run `{}`; nothing is fetched again.", command(format!("reparse {name}"))),
            format!("If the data is right as it is: {}", command(format!("load {name} --accept {}", report.id))),
        ],
        Status::Fetched => vec![format!("Next: {}", command(format!("load {name}")))],
        Status::Interrupted => {
            vec![format!(
                "Next: `{}` goes on with it, and `{}` publishes it as it is.",
                command(format!("run {name}")),
                command(format!("load {name}"))
            )]
        }
        Status::Failed => {
            let other = source.pages.iter().find_map(|page| {
                page.query.as_ref().map(|_| "the database").or((!page.drops.is_empty()).then_some("the files"))
            });
            let what = other.unwrap_or("the site");
            vec![format!("Next: check {what} and {path}, then run `{}`.", command(format!("run {name}")))]
        }
        Status::Partial if report.pages.unread() > report.missed.len() as u64 => vec![format!("Next: {}", not_read())],
        Status::Partial => {
            vec![format!(
                "Next: rows from pages that were not read stand as they were; `{}` tries again.",
                command(format!("run {name}"))
            )]
        }
        Status::Succeeded | Status::Running => {
            let first = source.tables.first().filter(|_| !has_rejects);
            let look = |table: &creel_shared::project::Table| {
                format!("select * from {}.{} limit 10", schema_name(name), sql_name(&table.name))
            };
            first.map(|table| format!("Next: {}", sql(look(table)))).into_iter().collect()
        }
    };
    if has_rejects {
        steps.push(format!("To see the rejected rows: {}", command(format!("rejects list {name}"))));
    }
    steps
}

/// Before the dot, a reserved word needs quotes too.
fn schema_name(name: &str) -> String {
    const RESERVED: &str = "all analyse analyze and any array as asc asymmetric authorization binary both case cast \
        check collate collation column concurrently constraint create cross current_catalog current_date current_role \
        current_schema current_time current_timestamp current_user default deferrable desc distinct do else end \
        except false fetch for foreign freeze from full grant group having ilike in initially inner intersect into is \
        isnull join lateral leading left like limit localtime localtimestamp natural not notnull null offset on only \
        or order outer overlaps placing primary references returning right select session_user similar some symmetric \
        system_user table tablesample then to trailing true union unique user using variadic verbose when where \
        window with";
    if RESERVED.split(' ').any(|word| word == name) { format!("\"{name}\"") } else { sql_name(name) }
}

/// A name as a person would type it in SQL. After a dot, even a reserved word needs no quotes.
fn sql_name(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
    if is_plain { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}
