//! The rows of a workbook's one sheet that has the wanted fields. Cells are read as they come, never as a whole range.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::ControlFlow::{self, Break, Continue};

use calamine::{DataRef, Reader, SheetType, SheetVisible};
use creel_shared::project::{FieldName, Sheet};
use creel_shared::text::{counted, excerpt};

use super::grid::{Given, Grid, Row};
use super::header::{self, Header};
use super::search::{self, Found, MOST_SEARCHED};
use super::wanted::listed;
use super::workbook::{self, Workbook};
use super::{Visit, Wanted, sheet_cell};
use crate::body::Body;

/// Which sheet was read.
pub struct Read {
    pub header: Header,
    pub sheet: String,
    /// Other visible sheets have something in them too.
    pub has_rivals: bool,
}

struct Tab {
    name: String,
    /// The last row and column of each merged cell, by its first.
    merged: HashMap<(u32, u32), (u32, u32)>,
    skipped: Option<u32>,
    is_private: bool,
    /// A library that cannot calculate saves 0 for every formula. Any other result shows that they are real.
    has_results: Cell<bool>,
}

/// A sheet, and what its first rows show.
struct Trial {
    tab: Tab,
    found: Found,
    header_row: usize,
    cells: usize,
}

pub fn each_record(body: &Body, wanted: &Wanted, visit: Visit) -> Result<Read, String> {
    let (mut workbook, layout) = (workbook::open(body, wanted.is_private)?, &body.page.layout);
    let (mut trials, is_calculated) = (Vec::new(), !workbook::awaits_calculation(body));
    for name in candidates(&workbook, layout.sheet.as_ref())? {
        let merged = workbook.merge_cells_by_sheet_name(&name).map_err(|e| workbook::damaged(e, wanted.is_private))?;
        let merged = merged.into_iter().map(|cell| (cell.start, cell.end)).collect();
        let tab = Tab {
            name,
            merged,
            skipped: layout.skip_rows,
            is_private: wanted.is_private,
            has_results: is_calculated.into(),
        };
        trials.extend(Some(Trial::new(tab, &mut workbook, wanted)?).filter(|trial| trial.cells > 0));
    }
    let has_rivals = trials.len() > 1;
    let Trial { tab, found: Found { mut header, .. }, header_row, .. } = choose(trials, wanted)?;
    let place = format!("the header in row {header_row} of the sheet {}", excerpt(&tab.name));
    wanted.check(&header, &place, "if that is not the header, set `skip_rows` or `sheet`")?;
    tab.each_row(&mut workbook, &mut |row| match row.number > header_row {
        true => row.offer(&mut header, wanted, visit),
        false => Ok(Continue(())),
    })?;
    Ok(Read { header, sheet: tab.name, has_rivals })
}

/// A hidden sheet is read only by its name.
fn candidates(workbook: &Workbook, stated: Option<&Sheet>) -> Result<Vec<String>, String> {
    let sheets = || workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let mut visible = sheets().filter(|sheet| sheet.visible == SheetVisible::Visible).map(|sheet| &sheet.name);
    let all = || sheets().map(|sheet| &sheet.name);
    let (found, lack) = match stated {
        None => return Ok(visible.cloned().collect()),
        Some(Sheet::Numbered(number)) => {
            (visible.nth(number.saturating_sub(1)), format!("fewer than {}", counted(*number, "visible sheet")))
        }
        Some(Sheet::Named(name)) => {
            let alike = || all().find(|own| FieldName::fold(own) == FieldName::fold(name));
            (all().find(|own| *own == name).or_else(alike), format!("no sheet {}", excerpt(name)))
        }
    };
    let found = found.ok_or_else(|| format!("the workbook has {lack}; set `sheet` to one of {}", listed(all())))?;
    Ok(vec![found.clone()])
}

fn choose(trials: Vec<Trial>, wanted: &Wanted) -> Result<Trial, String> {
    let has_fit = trials.iter().any(|trial| trial.found.fits);
    let would_do = |trial: &&Trial| match has_fit {
        true => trial.found.fits,
        false => !wanted.is_empty() && wanted.missing(&trial.found.header).is_empty(),
    };
    if trials.iter().filter(would_do).nth(1).is_some() {
        let names = listed(trials.iter().filter(would_do).map(|trial| &trial.tab.name));
        return Err(format!("the fields fit several sheets; set `sheet` to one of {names}"));
    }
    let best = trials.into_iter().rev().max_by_key(|trial| (trial.found.rank(), trial.cells));
    best.ok_or_else(|| "the sheet is empty, so it has no header; check `sheet` and `skip_rows`".to_owned())
}

impl Trial {
    fn new(tab: Tab, workbook: &mut Workbook, wanted: &Wanted) -> Result<Self, String> {
        let mut lines = Vec::new();
        tab.each_row(workbook, &mut |row| {
            lines.extend((!row.is_blank).then(|| row.line()));
            Ok(if lines.len() < MOST_SEARCHED { Continue(()) } else { Break(()) })
        })?;
        let found = search::find(&lines, wanted, tab.skipped.is_some());
        let header_row = lines[..found.above].last().map_or(0, |line| line.number);
        Ok(Self { tab, found, header_row, cells: lines.iter().map(|line| header::filled(&line.labels)).sum() })
    }
}

impl Tab {
    /// What a formula has saved, or nothing if that only stands in for its result.
    fn result<'a>(&self, saved: DataRef<'a>) -> DataRef<'a> {
        let is_zero = match &saved {
            DataRef::Empty => return saved,
            DataRef::Float(number) => *number == 0.0,
            DataRef::DateTime(serial) => serial.as_f64() == 0.0,
            other => *other == DataRef::Int(0),
        };
        self.has_results.set(self.has_results.get() || !is_zero);
        if self.has_results.get() { saved } else { DataRef::Empty }
    }

    fn each_row(
        &self,
        workbook: &mut Workbook,
        visit: &mut dyn FnMut(&Row) -> Result<ControlFlow<()>, String>,
    ) -> Result<(), String> {
        let damaged = |why| workbook::damaged(why, self.is_private);
        let mut reader = workbook.worksheet_cells_reader(&self.name).map_err(damaged)?;
        let (mut grid, mut cells, mut number) = (Grid::default(), Vec::<Given>::new(), 0);
        loop {
            let cell = reader.next_cell_with_formula_metadata().map_err(damaged)?;
            let next = cell.as_ref().map(|cell| cell.pos.0 as usize + 1);
            if next.is_some_and(|next| next < number) || cells.len() > header::MAX_COLUMNS {
                return Err(workbook::damaged(format!("the cells at row {number} are out of order"), false));
            }
            if next != Some(number) && !cells.is_empty() {
                cells.sort_by_key(|cell| cell.column);
                let row = grid.row(number, cells.drain(..))?;
                if number > self.skipped.unwrap_or(0) as usize && visit(&row)?.is_break() {
                    return Ok(());
                }
            }
            let (Some(cell), Some(next)) = (cell, next) else { return Ok(()) };
            number = next;
            let (last_row, last_column) = self.merged.get(&cell.pos).copied().unwrap_or(cell.pos);
            let value = if cell.formula.is_some() { self.result(cell.value) } else { cell.value };
            cells.extend(sheet_cell::read(value, cell.formula.is_some(), cell.pos).map(|value| Given {
                column: Some(cell.pos.1 as usize),
                width: last_column.saturating_sub(cell.pos.1) as usize + 1,
                last_row: last_row as usize + 1,
                value,
            }));
        }
    }
}
