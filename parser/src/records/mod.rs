//! Records with named fields: the lines of a file, the rows of a sheet, and the rows of an HTML table.
//!
//! A value is given only under the header that it stands under. Where that is in doubt, the record is a reject or
//! the page is refused.

mod delimited;
mod grid;
mod header;
mod html_table;
mod json_lines;
mod lines;
pub mod preview;
mod query;
mod query_cell;
mod search;
mod sheet;
mod sheet_cell;
mod split;
pub mod trailer;
mod wanted;
mod workbook;

use std::ops::ControlFlow;

use creel_shared::project::{FieldName, PageFormat};
use creel_shared::reading::Reason;

pub use html_table::each_table_row;
pub use json_lines::member;
pub use wanted::{Wanted, listed};

use crate::body::{Body, unread};
use crate::html::Element;
use crate::item::{Item, Match, Unreadable};
use crate::text::Text;
use crate::types::Refusal;
use header::Header;

pub type Visit<'v> = &'v mut dyn FnMut(Match) -> ControlFlow<()>;

#[derive(Debug, Clone, Copy)]
pub struct Fields<'a> {
    header: &'a Header,
    cells: Cells<'a>,
}

#[derive(Debug, Clone, Copy)]
enum Cells<'a> {
    /// With why it has too few fields, if it does.
    Line(&'a split::Record, Option<&'a Unreadable>),
    Grid(&'a grid::Row<'a>),
    Query(&'a [query_cell::Reader], &'a [creel_shared::query_rows::Cell<'a>]),
}

impl<'a> Fields<'a> {
    pub fn get(&self, name: &FieldName) -> Option<Match<'a>> {
        self.under(self.header.columns_of(&name.folded)?)
    }

    fn under(&self, columns: std::ops::Range<usize>) -> Option<Match<'a>> {
        match self.cells {
            Cells::Line(record, _) => Some(Ok(Item::Text(Text::new(record.get(columns.start)?)))),
            Cells::Grid(row) => row.under(columns),
            Cells::Query(readers, cells) => {
                Some(Ok(readers.get(columns.start)?.read(cells.get(columns.start)?.as_deref()?)))
            }
        }
    }

    /// The headers, as written. A column without one has an empty name.
    pub fn names(&self) -> &'a [String] {
        &self.header.names
    }

    /// The reject that a record with too few fields is, unless it is filtered out.
    pub fn shortfall(&self) -> Option<Unreadable> {
        if let Cells::Line(_, shortfall) = self.cells { shortfall.cloned() } else { None }
    }

    /// An HTML table's `tr`.
    pub fn element(&self) -> Option<Element<'a>> {
        if let Cells::Grid(row) = self.cells { row.element } else { None }
    }

    /// Spreadsheets part fields with semicolons where the comma is the decimal mark.
    pub fn suggests_decimal_comma(&self) -> bool {
        matches!(self.cells, Cells::Line(record, _) if record.delimiter == b';')
    }
}

/// Fails where the file as a whole cannot be read. Some records may have been visited by then.
pub fn each_record(body: &Body, wanted: &Wanted, visit: Visit) -> Result<(), String> {
    let (mut records, mut flow) = (0, ControlFlow::Continue(()));
    let mut counting = |record: Match| {
        (records, flow) = (records + 1, visit(record));
        flow
    };
    match body.format() {
        Some(PageFormat::Jsonl) if query::is_of_a_query(body) => query::each_record(body, wanted, &mut counting)?,
        Some(PageFormat::Jsonl) => json_lines::each_record(body, &mut counting)?,
        Some(PageFormat::Xlsx) => return sheet::each_record(body, wanted, &mut counting).map(drop),
        _ => drop(delimited::each_record(body, wanted, &mut counting)?),
    }
    if flow.is_break() { Ok(()) } else { trailer::check_count(body, records) }
}

fn bad_record(text: &str, detail: String) -> Unreadable {
    Unreadable { text: text.replace('\0', ""), refusal: Refusal::new(Reason::BadRecord, detail) }
}
