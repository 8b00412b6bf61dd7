//! A reading for a person: links, rows and rejects, of which only the first few are held.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow::{Break, Continue};

use anyhow::{Result, anyhow};
use creel_parser::Miss;
use creel_shared::project::{Source, Table};
use creel_shared::reading::{Content, Link, Reason, Record, Row};
use creel_shared::records::TableReading;
use creel_shared::response::Via;
use creel_shared::secret::shown;
use creel_shared::text::{counted, printable};

use super::grid::{self, Grid, Heading};
use crate::console::Console;

const ROWS_SHOWN: usize = 20;
const UPRIGHT_ROWS_SHOWN: usize = 3;
/// How many rows decide the columns' widths when all are shown.
const ROWS_MEASURED: usize = 500;
const LINKS_SHOWN: usize = 3;
const DETAILS_SHOWN: usize = 3;

pub struct View<'a> {
    pub console: &'a Console,
    pub source: &'a Source,
    pub shows_all: bool,
    pub screen: usize,
}

#[derive(Default)]
struct Tally<'a> {
    first_rows: Vec<Row>,
    rows: usize,
    rejected: usize,
    has_flags: bool,
    /// What could be read of the first reject.
    first_reject: Option<Vec<String>>,
    faults: BTreeMap<(usize, Reason), (usize, Vec<String>)>,
    keys: Option<Keys<'a>>,
}

/// The keys of the first rows. A key that repeats is probably the wrong one.
struct Keys<'a> {
    columns: &'a [usize],
    seen: HashSet<Vec<Option<String>>>,
    repeats: usize,
}

impl View<'_> {
    pub fn content(&self, content: &Content) -> Result<()> {
        if content.is_declared_empty {
            self.console.line("`empty_if` matched: the site says that there is nothing to list")?;
        }
        self.links(&content.links)?;
        content.tables.iter().try_for_each(|read| self.table(&self.source.tables[read.table], read))
    }

    pub fn misses(&self, misses: &[Miss]) -> Result<()> {
        for Miss { key, selector, share, hints } in misses {
            let rows = share.map(|(missed, all)| format!(" in {missed} of {all} rows")).unwrap_or_default();
            let excuse = if matches!(key.as_str(), "next" | "cursor") { ", as on a last page" } else { "" };
            self.lines([String::new(), format!("{key}: {selector} found nothing{rows}{excuse}")])?;
            self.lines(hints.iter().map(|hint| format!("  {hint}")))?;
        }
        Ok(())
    }

    fn links(&self, links: &[Link]) -> Result<()> {
        let mut groups: BTreeMap<(bool, usize), Vec<&Link>> = BTreeMap::new();
        links.iter().for_each(|link| groups.entry((link.via == Via::Next, link.page)).or_default().push(link));
        for ((is_next, page), links) in groups {
            let (count, kind) = (counted(links.len(), "link"), &self.source.pages[page].name);
            self.console.line("")?;
            self.console.line(&if is_next { "next page".to_owned() } else { format!("{count} to {kind}") })?;
            for Link { request, carry, .. } in links.iter().take(self.most(LINKS_SHOWN)) {
                let mut line = format!("  {}", shown(&request.url));
                // A carried value, or a body made of one, may be on its way to a masked column.
                if !self.source.has_masks() {
                    line.extend(request.body.iter().map(|body| format!("  {} {body}", request.method)));
                    let carried = carry.iter().filter(|(name, _)| !name.contains(':'));
                    line.extend(carried.map(|(name, value)| format!("  {name}={value}")));
                }
                self.console.line(&grid::cut(&printable(&line), self.screen))?;
            }
            self.more(links.len(), self.most(LINKS_SHOWN), "  ")?;
        }
        let is_outside =
            |link: &&Link| link.request.url.scheme() != "file" && !self.source.fetch.allows(&link.request.url);
        let mut outside = links.iter().filter(is_outside).filter(|_| self.source.has_starts());
        if let Some(first) = outside.next() {
            let (count, host) =
                (counted(outside.count() + 1, "link"), first.request.url.host_str().unwrap_or_default());
            self.console.line(&format!("a run would leave out {count}: add {host} to `hosts` to follow them"))?;
        }
        Ok(())
    }

    fn most(&self, usual: usize) -> usize {
        if self.shows_all { usize::MAX } else { usual }
    }

    fn more(&self, count: usize, shown: usize, indent: &str) -> Result<()> {
        if count > shown {
            self.console.line(&format!("{indent}… and {} more; --all shows them", count - shown))?;
        }
        Ok(())
    }

    fn table(&self, table: &Table, read: &TableReading) -> Result<()> {
        let tally = Tally::of(table, read, if self.shows_all { ROWS_MEASURED } else { ROWS_SHOWN })?;
        let mut title = format!("{}: {}", table.name, counted(tally.rows, "row"));
        title.extend((tally.rejected > 0).then(|| format!(", {} rejected", tally.rejected)));
        title.extend((read.filtered > 0).then(|| format!(", {} filtered", read.filtered)));
        self.console.line("")?;
        self.console.line(&title)?;
        let columns = table.columns.iter().map(|column| {
            let is_plain = column.mask.is_none() && !column.list;
            let is_number = is_plain && column.kind.is_number();
            Heading { name: column.name.clone(), is_number, is_whole: is_number || (is_plain && column.kind.is_time()) }
        });
        let flags = tally.has_flags.then(|| Heading { name: "_flags".to_owned(), is_number: false, is_whole: false });
        let headings = Vec::from_iter(columns.chain(flags));
        match &tally.first_reject {
            Some(cells) if tally.rows == 0 => self.lines(grid::upright(&headings, cells, self.screen))?,
            _ => self.rows(&headings, read, &tally)?,
        }
        for ((column, reason), (count, details)) in &tally.faults {
            let (column, count) = (&table.columns[*column].name, counted(*count, "row"));
            self.console.line(&format!("rejected: {column}, {reason}, {count}"))?;
            self.lines(details.iter().map(|detail| format!("  {detail}")))?;
        }
        if let Some(keys) = tally.keys.filter(|keys| keys.repeats > 0) {
            let count = counted(keys.repeats, "row");
            self.console.line(&format!("`key` repeats in {count}; a run keeps one row of each key"))?;
        }
        Ok(())
    }

    fn rows(&self, headings: &[Heading], read: &TableReading, tally: &Tally) -> Result<()> {
        let first: Vec<_> = tally.first_rows.iter().map(cells).collect();
        let grid = Grid::fit(headings, &first, self.screen).filter(|_| tally.rows > 1);
        self.lines(grid.iter().flat_map(Grid::header))?;
        let mut number = 0;
        let mut write = |row: &[String]| {
            number += 1;
            let Some(grid) = &grid else {
                let rule = (tally.rows > 1).then(|| format!("-- row {number}"));
                return self.lines(rule.into_iter().chain(grid::upright(headings, row, self.screen)));
            };
            self.lines([grid.line(row)])
        };
        if !self.shows_all {
            let shown = if grid.is_some() { ROWS_SHOWN } else { UPRIGHT_ROWS_SHOWN };
            first.iter().take(shown).try_for_each(|row| write(row))?;
            return self.more(tally.rows, shown, "");
        }
        let mut written = Ok(());
        let reread = read.records.for_each(|record| {
            if let Record::Row(row) = record {
                written = write(&cells(row));
            }
            if written.is_ok() { Continue(()) } else { Break(()) }
        });
        written.and(reread.map_err(|why| anyhow!(why)))
    }

    fn lines(&self, lines: impl IntoIterator<Item = String>) -> Result<()> {
        Ok(lines.into_iter().try_for_each(|line| self.console.line(&line))?)
    }
}

fn cells(row: &Row) -> Vec<String> {
    row.cells.iter().map(|cell| grid::cell(cell.as_ref())).chain([row.flags.join(", ")]).collect()
}

impl<'a> Tally<'a> {
    fn of(table: &'a Table, read: &TableReading, rows_kept: usize) -> Result<Self> {
        let keys = (!table.key.is_empty()).then(|| Keys { columns: &table.key, seen: Default::default(), repeats: 0 });
        let mut tally = Self { keys, ..Self::default() };
        let reread = read.records.for_each(|record| {
            tally.add(record, rows_kept);
            Continue(())
        });
        reread.map(|()| tally).map_err(|why| anyhow!(why))
    }

    fn add(&mut self, record: &Record, rows_kept: usize) {
        match record {
            Record::Row(row) => {
                self.rows += 1;
                self.has_flags |= !row.flags.is_empty();
                self.keys.iter_mut().for_each(|keys| keys.add(row));
                if self.first_rows.len() < rows_kept {
                    self.first_rows.push(Row { cells: row.cells.clone(), flags: row.flags.clone() });
                }
            }
            Record::Rejected(reject) => {
                self.rejected += 1;
                self.first_reject.get_or_insert_with(|| {
                    let mut cells = cells(&reject.row);
                    reject.faults().for_each(|fault| cells[fault.column] = format!("({})", fault.reason));
                    cells
                });
                for fault in reject.faults() {
                    let (count, details) = self.faults.entry((fault.column, fault.reason)).or_default();
                    *count += 1;
                    if details.len() < DETAILS_SHOWN && !details.contains(&fault.detail) {
                        details.push(fault.detail.clone());
                    }
                }
            }
        }
    }
}

impl Keys<'_> {
    const MOST: usize = 50_000;

    fn add(&mut self, row: &Row) {
        if self.seen.len() < Self::MOST {
            let key = self.columns.iter().map(|place| row.cells[*place].as_ref().map(|value| value.canonical()));
            self.repeats += usize::from(!self.seen.insert(key.collect()));
        }
    }
}
