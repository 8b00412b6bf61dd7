//! The names and first records of a file or table that no selector has described yet, for drafts and hints.
//!
//! Each name is one that `field` then finds.

use std::ops::ControlFlow::{self, Break, Continue};

use creel_shared::project::PageFormat;

use super::header::Header;
use super::html_table::Table;
use super::{Wanted, delimited, sheet};
use crate::body::Body;
use crate::html::Element;
use crate::item::{Item, Match};

const MOST_ROWS: usize = 200;

#[derive(Debug, Default)]
pub struct Preview {
    /// A column that has values and no header is named by its number, as `#1`.
    pub names: Vec<String>,
    /// The first records, each with a text for each name. A sheet's dates are in ISO 8601.
    pub rows: Vec<Vec<String>>,
    /// The sheet, where a workbook has others with something in them, so that a source should name it.
    pub sheet: Option<String>,
    /// The first line is a record like the others, so every name is a number.
    pub has_no_header: bool,
}

/// Of CSV or xlsx. The page's `encoding`, `delimiter`, `sheet` and `skip_rows` hold.
pub fn of_file(body: &Body) -> Result<Preview, String> {
    let (mut preview, wanted) = (Preview::default(), Wanted::default());
    let header = match body.format() {
        Some(PageFormat::Xlsx) => {
            let read = sheet::each_record(body, &wanted, &mut |record| preview.add(record))?;
            preview.sheet = read.has_rivals.then_some(read.sheet);
            read.header
        }
        _ => delimited::each_record(body, &wanted, &mut |record| preview.add(record))?,
    };
    if preview.names_are_values() {
        preview.has_no_header = true;
        preview.names = header.columns.iter().map(|columns| format!("#{}", columns.start + 1)).collect();
    }
    preview.finish(&header).ok_or_else(|| "the file is empty, so it has no header".to_owned())
}

/// Nothing, if the table has no header.
pub fn of_table(table: Element) -> Option<Preview> {
    let (mut preview, table) = (Preview::default(), Table::lay_out(table, &mut Default::default()).ok()?);
    let found = table.evident_header()?;
    let header = found.header.clone();
    let _ = table.each_row(found, &Wanted::default(), &mut |record| preview.add(record)).ok()?;
    preview.finish(&header)
}

impl Preview {
    fn add(&mut self, record: Match) -> ControlFlow<()> {
        let Ok(Item::Fields(fields)) = record else { return Continue(()) };
        if self.rows.is_empty() {
            self.name(fields.header);
        }
        let text = |columns: &std::ops::Range<usize>| match fields.under(columns.clone()) {
            Some(Ok(item)) => item.text().trimmed().to_owned(),
            Some(Err(unreadable)) => unreadable.text,
            None => String::new(),
        };
        // Below a header with another order, the values would stand under the wrong names.
        let is_same = self.names.len() == fields.names().len()
            && self.names.iter().zip(fields.names()).all(|(known, name)| known == name || name.is_empty());
        self.rows.extend(is_same.then(|| fields.header.columns.iter().map(text).collect()));
        if is_same && self.rows.len() < MOST_ROWS { Continue(()) } else { Break(()) }
    }

    fn name(&mut self, header: &Header) {
        let named = header.names.iter().zip(&header.columns);
        let name = |(name, columns): (&String, &std::ops::Range<usize>)| match name.is_empty() {
            true => format!("#{}", columns.start + 1),
            false => name.clone(),
        };
        self.names = named.map(name).collect();
    }

    /// Whether some names are numbers or dates, each written as values below it are. Whole numbers alone may be
    /// years or ranks over counts, unless they open the line.
    fn names_are_values(&self) -> bool {
        let form = |text: &str| {
            let mut form = Vec::from_iter(text.chars().map(|c| if c.is_ascii_digit() { '9' } else { c }));
            form.dedup();
            form
        };
        let names = self.names.iter().map(|name| name.split(" #").next().unwrap_or_default()).enumerate();
        let is_figure =
            |name: &str| name.contains(char::is_numeric) && !name.contains(|c: char| c.is_alphabetic() || c == '#');
        let figures =
            Vec::from_iter(names.filter(|(_, name)| is_figure(name)).map(|(place, name)| (place, form(name))));
        // pandas numbers the columns that have no names.
        let is_counted = self.names.iter().zip(0..).all(|(name, place): (_, usize)| *name == place.to_string());
        !is_counted
            && figures.iter().any(|(place, form)| *place == 0 || form.len() > 1)
            && figures.iter().all(|(place, own)| self.rows.iter().any(|row| form(&row[*place]) == *own))
    }

    /// Leaves out the columns that have neither a header nor a value.
    fn finish(mut self, header: &Header) -> Option<Self> {
        if self.rows.is_empty() {
            self.name(header);
        }
        let is_kept = |(place, name): (usize, &String)| {
            super::header::numbered_column(name).is_none() || self.rows.iter().any(|row| !row[place].is_empty())
        };
        let kept: Vec<bool> = self.names.iter().enumerate().map(is_kept).collect();
        for texts in self.rows.iter_mut().chain([&mut self.names]) {
            let mut kept = kept.iter();
            texts.retain(|_| kept.next() == Some(&true));
        }
        (!self.names.is_empty()).then_some(self)
    }
}
