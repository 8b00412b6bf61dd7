//! Rows whose cells can span columns and rows, as in a sheet or an HTML table.
//!
//! A row holds its cells and not its columns, so a cell that is wide or far away costs no more than any other.

use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use super::header::{self, Header, Labels, MAX_COLUMNS};
use super::search::{Line, MOST_SEARCHED};
use super::{Cells, Fields, Visit, Wanted};
use crate::html::{Element, Step};
use crate::item::{Item, Match};
use crate::text::{Collapser, Text};

/// How many places a few cells may be spread over, in one sheet or in a page's tables.
const MAX_REPEATS: usize = 10_000_000;

#[derive(Debug)]
struct Cell<'a> {
    value: Match<'a>,
    last_row: usize,
    label: std::cell::OnceCell<Option<Rc<str>>>,
}

/// A cell as its row lists it.
pub struct Given<'a> {
    /// With none, it takes the next column that is free.
    pub column: Option<usize>,
    pub width: usize,
    pub last_row: usize,
    pub value: Match<'a>,
}

#[derive(Debug, Clone)]
struct Slot<'a> {
    columns: Range<usize>,
    cell: Rc<Cell<'a>>,
}

#[derive(Debug)]
pub struct Row<'a> {
    pub number: usize,
    pub element: Option<Element<'a>>,
    /// It has nothing of its own, whatever reaches into it from above.
    pub is_blank: bool,
    /// From left to right.
    slots: Vec<Slot<'a>>,
}

/// Lays out rows from the top down.
#[derive(Default)]
pub struct Grid<'a> {
    hanging: Vec<Slot<'a>>,
    repeats: usize,
}

impl<'a> Grid<'a> {
    fn spread(&mut self, places: usize) -> Result<(), String> {
        self.repeats += places;
        match self.repeats {
            ..=MAX_REPEATS => Ok(()),
            _ => Err(format!("cells that span others fill more than {MAX_REPEATS} places, which is the most")),
        }
    }

    /// Ends a table, and gives its first rows as text.
    pub fn finish(&mut self, rows: &[Row]) -> Result<Vec<Line>, String> {
        let first = || rows.iter().take(MOST_SEARCHED);
        self.hanging.clear();
        self.spread(first().map(|row| row.width() - row.slots.len()).sum())?;
        Ok(first().map(Row::line).collect())
    }

    pub fn row(&mut self, number: usize, cells: impl Iterator<Item = Given<'a>>) -> Result<Row<'a>, String> {
        self.hanging.retain(|slot| slot.cell.last_row >= number);
        self.spread(self.hanging.len())?;
        let mut hanging = std::mem::take(&mut self.hanging).into_iter().peekable();
        let (mut slots, mut free, mut is_blank) = (Vec::new(), 0, true);
        for Given { column, width, last_row, value } in cells {
            while let Some(slot) = hanging.next_if(|slot| slot.columns.start <= column.unwrap_or(free)) {
                free = slot.columns.end;
                slots.push(slot);
            }
            // A sheet may keep a value under a merged cell, where no one sees it.
            let Some(start) = column.or(Some(free)).filter(|start| *start >= free) else { continue };
            if start >= MAX_COLUMNS {
                return Err(format!("row {number} has more than {MAX_COLUMNS} columns, which is the most"));
            }
            free = (start + width).min(hanging.peek().map_or(MAX_COLUMNS, |slot| slot.columns.start));
            let cell = Cell { value, last_row, label: Default::default() };
            is_blank &= cell.is_blank();
            slots.push(Slot { columns: start..free, cell: Rc::new(cell) });
        }
        slots.extend(hanging);
        self.hanging.extend(slots.iter().filter(|slot| slot.cell.last_row > number).cloned());
        Ok(Row { number, element: None, is_blank, slots })
    }
}

impl Cell<'_> {
    /// A picture or a link is something, even with no text.
    fn is_blank(&self) -> bool {
        let is_something = |step| match step {
            Step::Text(text) => !text.trim().is_empty(),
            Step::Open(element) => matches!(element.name(), "img" | "input") || element.attr("href").is_some(),
            Step::Close(_) => false,
        };
        match &self.value {
            Ok(Item::Element(element)) => !element.walk().any(is_something),
            Ok(Item::Text(text)) => text.trimmed().is_empty(),
            _ => false,
        }
    }

    fn text(&self) -> Text<'static> {
        match &self.value {
            Ok(item) => item.text().into_owned().into_owned(),
            Err(unreadable) => Text::new(unreadable.text.clone()),
        }
    }

    fn is_word_of(&self, header: &Header) -> bool {
        match &self.value {
            Ok(Item::Text(text)) => header.has_word(text.as_str()),
            _ => self.label().as_deref().is_some_and(|label| header.has_word(label)),
        }
    }

    fn label(&self) -> &Option<Rc<str>> {
        self.label.get_or_init(|| header::label(self.text().as_str()))
    }
}

impl<'a> Row<'a> {
    /// Several cells under one header, such as `$` and `3,718`, are read together.
    pub fn under(&'a self, columns: Range<usize>) -> Option<Match<'a>> {
        let slots = &self.slots[self.slots.partition_point(|slot| slot.columns.end <= columns.start)..];
        let cells = || slots.iter().take_while(|slot| slot.columns.start < columns.end).map(|slot| &*slot.cell);
        let value = |cell: &'a Cell<'a>| cell.value.as_ref().map(Item::borrowed).map_err(Clone::clone);
        if cells().nth(1).is_none() {
            return cells().next().map(value);
        }
        match cells().filter(|cell| cell.label().is_some()).collect::<Vec<_>>().as_slice() {
            [] => cells().find(|cell| !cell.is_blank()).or(cells().next()).map(value),
            [cell] => Some(value(cell)),
            several => {
                let mut text = Collapser::default();
                for cell in several {
                    text.edge(true);
                    text.push(cell.text().as_str());
                }
                let unreadable = several.iter().find(|cell| cell.value.is_err());
                Some(unreadable.map_or_else(|| Ok(Item::Text(text.finish())), |cell| value(cell)))
            }
        }
    }

    pub fn width(&self) -> usize {
        self.slots.last().map_or(0, |slot| slot.columns.end)
    }

    pub fn line(&self) -> Line {
        let mut labels: Labels = vec![None; self.width()];
        self.slots.iter().for_each(|slot| labels[slot.columns.clone()].fill(slot.cell.label().clone()));
        Line { number: self.number, labels }
    }

    /// Whether all that it has is one cell across most of the fields, as a section's title is.
    fn is_title(&self, header: &Header) -> bool {
        if self.slots.iter().all(|slot| slot.columns.len() == 1) {
            return false;
        }
        let mut filled = self.slots.iter().filter(|slot| !slot.cell.is_blank());
        let (Some(Slot { columns, .. }), None) = (filled.next(), filled.next()) else { return false };
        let fields = header.columns.partition_point(|field| field.start < header.extent.end);
        let first = header.columns.partition_point(|field| field.end <= columns.start);
        let covered = header.columns.partition_point(|field| field.start < columns.end) - first;
        match fields {
            0 => self.slots.len() == 1,
            _ => columns.start <= header.extent.start && covered > 1 && 2 * covered > fields - first.min(fields),
        }
    }

    /// Visits it, unless it is no record. Gives whether to go on.
    pub fn offer(&self, header: &mut Header, wanted: &Wanted, visit: Visit) -> Result<ControlFlow<()>, String> {
        let has_word = self.slots.iter().any(|slot| slot.cell.is_word_of(header));
        if self.is_blank || self.is_title(header) || (has_word && wanted.is_header_again(header, &self.line())?) {
            return Ok(ControlFlow::Continue(()));
        }
        Ok(visit(Ok(Item::Fields(Fields { header, cells: Cells::Grid(self) }))))
    }
}
