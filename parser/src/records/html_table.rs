//! The rows of HTML tables, laid out as a browser does. A table inside a cell is only that cell's content, and a
//! `tfoot` holds sums and not records.

use std::ops::ControlFlow::{self, Continue};

use super::grid::{Given, Grid, Row};
use super::header::{self, Header, MAX_HEIGHT};
use super::search::{self, Found, Line};
use super::{Visit, Wanted};
use crate::html::Element;
use crate::item::Item;

/// The HTML standard's limits.
const MAX_COLSPAN: usize = 1000;
const MAX_ROWSPAN: usize = 65_534;

const ADVICE: &str = "set `table` to select only the tables that have them";

/// Tables that have few of the required fields are some other tables, and are passed over if any table has them all.
pub fn each_table_row(selected: &[Element], wanted: &Wanted, visit: Visit) -> Result<(), String> {
    let (tables, mut grid) = (tables_of(selected)?, Grid::default());
    let mut closest: Option<(usize, Found)> = None;
    // The last header that fitted, and whether its table had nothing else.
    let mut last: Option<(Header, bool)> = None;
    let place = |number: usize| match tables.len() {
        1 => "the table's header".to_owned(),
        count => format!("the header of table {number} of {count}"),
    };
    for (element, number) in tables.iter().zip(1..) {
        let table = Table::lay_out(*element, &mut grid)?;
        let Some(width) = table.rows.iter().map(Row::width).max() else { continue };
        let mut found = table.header(wanted);
        let is_bare = found.matches == 0 && table.marked_rows() == 0;
        let before = last.as_ref().filter(|(header, _)| is_bare && header.width() == width);
        // A header that stays in view is often a table of its own, above one that has none.
        if let Some((header, _)) = before.filter(|(_, is_alone)| *is_alone) {
            found = Found::new(header.clone(), 0, wanted);
        }
        let missing = wanted.missing(&found.header).len();
        let is_kin = 2 * missing < wanted.required.len() || (before.is_some() && width > 2);
        if missing > 0 && !is_kin {
            closest = closest.filter(|(_, best)| best.matches >= found.matches).or(Some((number, found)));
            continue;
        }
        wanted.check(&found.header, &place(number), ADVICE)?;
        last = Some((found.header.clone(), found.above == table.rows.len()));
        if table.each_row(found, wanted, visit)?.is_break() {
            break;
        }
    }
    match closest.filter(|_| last.is_none()) {
        Some((number, found)) => wanted.check(&found.header, &place(number), ADVICE),
        None => Ok(()),
    }
}

/// A selector may name a table's body, or a wrapper around it.
fn tables_of<'a>(selected: &[Element<'a>]) -> Result<Vec<Element<'a>>, String> {
    let table = |element: &Element<'a>| match element.name() {
        "tbody" | "thead" => element.parent(),
        _ => element.elements_named("table").next(),
    };
    let mut seen = std::collections::HashSet::new();
    let tables: Vec<_> = selected.iter().filter_map(table).filter(|table| seen.insert(table.id())).collect();
    match selected.first() {
        Some(first) if tables.is_empty() => {
            Err(format!("`table` selects a <{}> with no table in it; for other rows, use `css`", first.name()))
        }
        _ => Ok(tables),
    }
}

pub struct Table<'a> {
    /// Less the blank ones.
    rows: Vec<Row<'a>>,
    /// The first rows, as text.
    lines: Vec<Line>,
    /// How many of the rows are in its `thead`.
    head: usize,
}

impl<'a> Table<'a> {
    pub fn lay_out(table: Element<'a>, grid: &mut Grid<'a>) -> Result<Self, String> {
        // The first `thead` is shown on top wherever it is written. Any other is like a `tbody`.
        let head = table.children().find(|group| group.name() == "thead");
        let is_body = |group: &Element| match group.name() {
            "thead" => head.is_some_and(|head| head.id() != group.id()),
            name => name == "tbody",
        };
        // XML has no tree builder to add a `tbody`, so the table is a group too.
        let groups = head.into_iter().chain([table]).chain(table.children().filter(is_body));
        let (mut rows, mut in_head, mut number) = (Vec::new(), 0, 0);
        for (place, group) in groups.enumerate() {
            let trs = || group.children().filter(|child| child.name() == "tr");
            let end = number + trs().count();
            for tr in trs() {
                number += 1;
                let given = |cell: Element<'a>| Given {
                    column: None,
                    width: span(cell, "colspan").clamp(1, MAX_COLSPAN),
                    last_row: match span(cell, "rowspan") {
                        0 => end,
                        height => end.min(number + height.min(MAX_ROWSPAN) - 1),
                    },
                    value: Ok(Item::Element(cell)),
                };
                let mut row = grid.row(number, cells(tr).map(given))?;
                row.element = Some(tr);
                rows.extend((!row.is_blank).then_some(row));
            }
            if place == 0 && head.is_some() {
                in_head = rows.len();
            }
        }
        Ok(Self { lines: grid.finish(&rows)?, rows, head: in_head })
    }

    /// How many of the first rows the markup says are the header, with any title above it.
    fn marked_rows(&self) -> usize {
        let is_title = |line: &Line| header::filled(&line.labels) <= 1 && header::extent(&line.labels).len() != 1;
        let titles = self.lines.iter().take_while(|line| is_title(line)).count();
        if self.head > titles {
            return self.head.min(self.lines.len());
        }
        let rows = self.rows.iter().take(self.lines.len()).skip(titles);
        match rows.take_while(|row| row.element.is_some_and(is_heading)).count() {
            0 => 0,
            // Some tables have no `td` at all.
            count if count > MAX_HEIGHT => titles + 1,
            count => titles + count,
        }
    }

    fn header(&self, wanted: &Wanted) -> Found {
        let marked = self.marked(wanted);
        if marked.fits || wanted.is_empty() || wanted.is_by_number() {
            return marked;
        }
        match search::by_name(&self.lines, wanted, false) {
            found if found.rank() > marked.rank() => found,
            _ if marked.above == 0 && !wanted.required.is_empty() => search::find(&self.lines, wanted, false),
            _ => marked,
        }
    }

    /// Outside a `thead`, a row of `th` may be a record in bold. It is one if the header is whole without it.
    fn marked(&self, wanted: &Wanted) -> Found {
        let down_to = |above: usize| {
            let rows: Vec<_> = self.lines[..above].iter().map(|line| &line.labels).collect();
            Found::new(Header::of(&rows), above, wanted)
        };
        let all = down_to(self.marked_rows());
        let ends =
            (self.head.max(1)..all.above).filter(|at| search::stands_apart(&self.lines[at - 1], &self.lines[*at]));
        // Any number of titles may stand above.
        let shorter = ends.take(MAX_HEIGHT).map(down_to).find(|found| found.rank() >= all.rank());
        shorter.unwrap_or(all)
    }

    /// The header that a reader would see. A first row that mixes `th` and `td` is a record, with its own heading.
    pub fn evident_header(&self) -> Option<Found> {
        let marked = self.marked(&Wanted::default());
        if marked.above > 0 {
            return Some(marked);
        }
        let bottom = search::by_shape(&self.lines, false)?;
        let is_plain = cells(self.rows.get(bottom)?.element?).all(|cell| cell.name() == "td");
        is_plain.then(|| search::ending_at(&self.lines, bottom, &Wanted::default()))
    }

    pub fn each_row(&self, found: Found, wanted: &Wanted, visit: Visit) -> Result<ControlFlow<()>, String> {
        let Found { mut header, above, .. } = found;
        for row in &self.rows[above..] {
            let is_lone_th = row.width() == 1 && row.element.is_some_and(is_heading) && header.extent.end > 1;
            if !is_lone_th && row.offer(&mut header, wanted, visit)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(Continue(()))
    }
}

fn cells(tr: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    tr.children().filter(|cell| matches!(cell.name(), "td" | "th"))
}

/// All of its text is in `th`, and it is not just a record with a heading and no values.
fn is_heading(tr: Element) -> bool {
    let is_th = |cell: Element| cell.name() == "th";
    let has_no_values = cells(tr).all(|cell| is_th(cell) || cell.text().as_str().is_empty());
    has_no_values && (cells(tr).skip(1).any(is_th) || cells(tr).all(is_th))
}

/// As HTML reads a number: its leading digits, so that `2px` is 2. Anything else is 1.
fn span(cell: Element, name: &str) -> usize {
    let text = cell.attr(name).unwrap_or_default().trim_start().trim_start_matches('+');
    match text.split(|c: char| !c.is_ascii_digit()).next() {
        None | Some("") => 1,
        Some(digits) => digits.parse().unwrap_or(usize::MAX),
    }
}
