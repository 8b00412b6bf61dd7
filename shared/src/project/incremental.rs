//! `[incremental]`: a source that is read a window at a time.

use std::time::Duration;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, SpanRelativeTo, Timestamp};

use super::problem::Place;
use super::quantity;
use super::source::Source;
use super::table::{Load, Table};
use super::toml_file::{Node, Section};
use super::window_edges::named_by;
use crate::response::to_microsecond;
use crate::text::{excerpt, suggestion};
use crate::value::Type;
use crate::window::{Mark, Span};

const KEYS: &[&str] = &["start", "step", "lookback", "full_every", "cursor"];

#[derive(Debug)]
pub struct Incremental {
    pub axis: Axis,
    pub full_every: Option<Duration>,
    pub cursor: Option<Cursor>,
    place: Place,
}

/// Lengths are the calendar's, so a day runs from midnight to midnight where the clocks change too.
#[derive(Debug, Clone, Copy)]
pub enum Axis {
    Times { start: Timestamp, step: Option<jiff::Span>, lookback: Option<jiff::Span> },
    Ids { start: i64, lookback: i64 },
}

/// By places in the source.
#[derive(Debug, Clone, Copy)]
pub struct Cursor {
    pub table: usize,
    pub column: usize,
}

impl Incremental {
    pub(super) fn read(node: &Node, tables: &[Table], zone: &TimeZone) -> Option<Self> {
        let section = node.section(KEYS)?;
        // A table that could not be read would be blamed again as a missing one.
        let cursor = match section.node("cursor") {
            Some(_) if node.has_problems() => return None,
            Some(node) => Some(cursor(node, tables)?),
            None => None,
        };
        let is_of_ids = cursor.is_some_and(|at| tables[at.table].columns[at.column].kind == Type::Integer);
        let axis = if is_of_ids { ids(&section) } else { times(&section, zone)? };
        if let Some(table) = tables.iter().find(|table| table.load == Load::Append) {
            let why = format!(
                "tables.{} is loaded by `append`, and with no key a row that is read again cannot be told from a new \
                 one; give it a `key`, or load it by `partition`",
                table.name
            );
            section.forbid(&["lookback"], &why);
        }
        if let Axis::Times { step: Some(step), .. } = axis
            && step.to_duration(SpanRelativeTo::days_are_24_hours()).is_ok_and(|step| step.as_secs() % 86_400 != 0)
            && let Some(table) = tables.iter().find(|table| table.partition_day().is_some())
        {
            section
                .forbid(&["step"], &format!("tables.{} is replaced a date at a time, so give whole days", table.name));
        }
        Some(Self { axis, full_every: section.get("full_every", quantity::duration), cursor, place: node.place() })
    }

    pub fn origin(&self) -> Mark {
        match self.axis {
            Axis::Times { start, .. } => Mark::Time(start),
            Axis::Ids { start, .. } => Mark::Id(start),
        }
    }

    /// The source's first window, for commands that only look at a request.
    pub fn sample(&self, zone: &TimeZone) -> Span {
        match self.axis {
            Axis::Ids { start, .. } => Span::Ids { start },
            Axis::Times { start, step, .. } => {
                let end = start.to_zoned_datetime(zone.clone()).checked_add(step.unwrap_or(jiff::Span::new().days(1)));
                Span::Times { start, end: end.map_or(start, |end| end.timestamp()), zone: zone.clone() }
            }
        }
    }
}

/// Reports a load mode that these windows would make lose or double rows.
fn check_load(source: &Source, incremental: &Incremental, table: &Table, root: &Node) {
    let (is_of_ids, has_lookback) = match incremental.axis {
        Axis::Ids { .. } => (true, false),
        Axis::Times { lookback, .. } => (false, lookback.is_some()),
    };
    let reads_again = has_lookback || incremental.cursor.is_some() || incremental.full_every.is_some();
    let page = &source.pages[table.page];
    let is_ever_new = page.query.is_none() && named_by(page).any(|(_, format)| format.is_none());
    let why = if is_of_ids && table.partition_day().is_some() && source.is_windowed(table) {
        "the cursor is an id, so a run would replace a whole date with only its newest rows; load it by `upsert` \
         or `append`"
    } else if table.load == Load::ByPage && reads_again && is_ever_new {
        "`lookback`, `cursor` and `full_every` read rows again under a new request, so `by_page` would have them \
         twice; give it a `key`, or name whole steps, as with `${start:%Y-%m-%d}`"
    } else {
        return;
    };
    root.report_at(&incremental.place, format!("tables.{}: {why}", table.name));
}

/// Reports a window that no request names, a name with no window, and a load mode that does not suit.
pub(super) fn check(source: &Source, root: &Node) {
    let naming = source.pages.iter().find(|page| page.names_window());
    match (&source.incremental, naming) {
        (None, Some(page)) => root.report(format!(
            "pages.{} has `${{start}}`, `${{end}}` or `${{last}}`, which need an [incremental] section",
            page.name
        )),
        (Some(Incremental { axis: Axis::Times { step: Some(_), .. }, place, .. }), None) => root.report_at(
            place,
            "no request names the window, so each step would ask for the same; put `${start}` in a URL, body or query",
        ),
        (Some(incremental), _) => source.tables.iter().for_each(|table| check_load(source, incremental, table, root)),
        (None, None) => {}
    }
}

fn cursor(node: &Node, tables: &[Table]) -> Option<Cursor> {
    let places =
        || tables.iter().enumerate().flat_map(|(table, t)| (0..t.columns.len()).map(move |column| (table, column)));
    let name =
        |(table, column): (usize, usize)| format!("{}.{}", tables[table].name, tables[table].columns[column].name);
    let written = node.text()?.trim();
    let Some((table, column)) = places().find(|place| name(*place) == written) else {
        let names: Vec<String> = places().map(name).collect();
        let hint = suggestion(written, names.iter().map(String::as_str));
        return node.fail(format!("{} is no TABLE.COLUMN of this source; {hint}", excerpt(written)));
    };
    let found = &tables[table].columns[column];
    if found.list || !(found.stored_kind().is_time() || found.stored_kind() == Type::Integer) {
        return node.fail("a cursor is a column of the type timestamp, date or integer, with no `list` or `mask`");
    }
    Some(Cursor { table, column })
}

fn ids(section: &Section) -> Axis {
    section.forbid(&["step"], "the cursor is an id, which has no steps; a query can be cut with `slice_by`");
    Axis::Ids {
        start: section.get("start", |node| node.integer(i64::MIN..=i64::MAX - 1)).unwrap_or(0),
        lookback: section.get("lookback", |node| node.integer(0..=i64::MAX)).unwrap_or(0),
    }
}

fn times(section: &Section, zone: &TimeZone) -> Option<Axis> {
    let start = match section.node("start") {
        Some(node) => read_time(&node.literal()?.text, zone).or_else(|| {
            node.fail("write it like 2026-06-18 or 2026-06-18T09:30:00Z; for an id, name an integer column as `cursor`")
        })?,
        None if section.node("step").is_some() => {
            return section.lacks("`start` is missing; say where the steps begin");
        }
        None => Timestamp::UNIX_EPOCH,
    };
    let step = section.get("step", |node| length(node, SignedDuration::from_secs(1)));
    Some(Axis::Times { start, step, lookback: section.get("lookback", |node| length(node, SignedDuration::ZERO)) })
}

fn length(node: &Node, least: SignedDuration) -> Option<jiff::Span> {
    node.written(r#""10m", "6h", "1d" or "1mo""#, |text| {
        let length: jiff::Span = text.parse().ok()?;
        let lasts = length.to_duration(Date::ZERO).ok()?;
        (least <= lasts && lasts.as_hours() <= 100 * 366 * 24 && lasts.subsec_nanos() == 0).then_some(length)
    })
}

/// RFC 3339, or a date or a time of day in this zone.
pub fn read_time(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    let is_dated = text.trim().get(..10).is_some_and(|date| Date::strptime("%Y-%m-%d", date).is_ok());
    let local = || zone.to_timestamp(text.trim().parse::<DateTime>().ok()?).ok();
    text.trim().parse().ok().or_else(|| local().filter(|_| is_dated)).map(to_microsecond)
}
