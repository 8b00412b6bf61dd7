//! Records with named fields: the lines of a file, and the rows of an HTML table.

use std::borrow::Cow;
use std::io::BufRead;
use std::ops::ControlFlow;

use creel_shared::project::{FieldName, PageFormat};

use crate::body::Body;
use crate::html::Element;
use crate::item::{Item, Match};
use crate::text::Text;

pub type Visit<'v> = &'v mut dyn FnMut(Match) -> ControlFlow<()>;

/// The fields that selectors ask for, by which the header is known.
pub struct Wanted<'a> {
    /// The header must have one name of each list.
    pub required: Vec<Vec<&'a FieldName>>,
    pub optional: Vec<&'a FieldName>,
    /// The source masks a column, so no message may quote a record.
    pub is_private: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Fields<'a> {
    names: &'a [String],
    cells: &'a csv::StringRecord,
}

impl<'a> Fields<'a> {
    pub fn get(&self, name: &FieldName) -> Option<Match<'a>> {
        let place = self.names.iter().position(|known| FieldName::fold(known) == name.folded)?;
        Some(Ok(Item::Text(Text::new(self.cells.get(place)?))))
    }

    /// The headers, as written.
    pub fn names(&self) -> &'a [String] {
        self.names
    }

    /// An HTML table's `tr`.
    pub fn element(&self) -> Option<Element<'a>> {
        None
    }
}

pub fn each_record(body: &Body, _wanted: &Wanted, visit: Visit) -> Result<(), String> {
    let bytes = body.payload().open().map_err(|why| why.to_string())?;
    if body.format() == Some(PageFormat::Jsonl) {
        for line in bytes.lines() {
            let value = serde_json::from_str(&line.map_err(|why| why.to_string())?).map_err(|why| why.to_string())?;
            if visit(Ok(Item::Json(Cow::Owned(value)))).is_break() {
                break;
            }
        }
        return Ok(());
    }
    let mut reader = csv::Reader::from_reader(bytes);
    let names: Vec<String> = reader.headers().map_err(|why| why.to_string())?.iter().map(str::to_owned).collect();
    for cells in reader.records() {
        if visit(Ok(Item::Fields(Fields { names: &names, cells: &cells.map_err(|why| why.to_string())? }))).is_break() {
            break;
        }
    }
    Ok(())
}

pub fn each_table_row(_tables: &[Element], _wanted: &Wanted, _visit: Visit) -> Result<(), String> {
    Err("HTML tables cannot be read yet".to_owned())
}
