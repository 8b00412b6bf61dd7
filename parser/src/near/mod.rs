//! For each selector that missed on a page, what is near it. Only `try` asks.
//!
//! Each miss costs a bounded number of passes over the page. Where the source has a `mask`, no hint quotes the
//! page's text, or lists names that merely stand on it.

mod css;
mod json;
mod likeness;
mod pieces;
mod probe;
mod scripts;
mod xpath;

use std::ops::ControlFlow::{Break, Continue};

use creel_shared::payload::Payload;
use creel_shared::project::{Find, Follow, Level, Next, Page, Rows, Selector, Source, Table};
use creel_shared::reading::Inherited;
use creel_shared::response::Fetch;
use creel_shared::text::excerpt;

use self::probe::{Probe, Use};
use crate::Parser;
use crate::describe::describe;
use crate::rows::Survey;
use crate::select::{Manner, Scope, Selection};
use crate::zip::{self, Directory};

/// Past this many misses in a table, the page is simply another one.
const MOST_EXPLAINED: usize = 40;

#[derive(Debug, PartialEq)]
pub struct Miss {
    /// Such as `books.price` or `next`.
    pub key: String,
    pub selector: String,
    /// In how many of how many rows, unless it missed wherever it looked.
    pub share: Option<(usize, usize)>,
    pub hints: Vec<String>,
}

impl Parser {
    /// The selectors that found nothing: for a required column in some row, for all others anywhere.
    pub fn misses(&self, fetch: &Fetch, payload: &Payload, inherited: &Inherited) -> Vec<Miss> {
        let Some(place) = self.source.kind_of(fetch) else { return Vec::new() };
        let (source, kind) = (&*self.source, &self.kinds[place]);
        let look = |selection: &Selection| {
            let mut search = Search { source, selection, misses: Vec::new() };
            // A body in the wrong format misses every selector, and the verdict has said why.
            if selection.body.misfit(kind.needs).is_none() {
                search.page(kind.page());
                source
                    .tables
                    .iter()
                    .filter(|table| table.page == place)
                    .for_each(|table| search.table_or_members(table));
            }
            search.misses
        };
        kind.select(fetch, payload, inherited, look).unwrap_or_default()
    }
}

struct Search<'s> {
    source: &'s Source,
    selection: &'s Selection<'s>,
    misses: Vec<Miss>,
}

/// A selector that is asked of each row.
struct Asked<'a> {
    key: String,
    /// What the user calls the value.
    name: &'a str,
    selector: &'a Selector,
    purpose: Use<'a>,
    is_required: bool,
}

impl<'a> Asked<'a> {
    fn new(key: impl Into<String>, selector: &'a Selector, purpose: Use<'a>) -> Self {
        Self { key: key.into(), name: "", selector, purpose, is_required: false }
    }

    fn is_found(&self, selection: &Selection, row: &Scope) -> bool {
        let found = match self.purpose {
            Use::Presence => return selection.finds_in(row, self.selector),
            Use::Rows => selection.rows(row, self.selector),
            Use::Link { may_be_text } => selection.references(row, self.selector, may_be_text),
            Use::Value(manner) => return !selection.values(row, self.selector, manner).is_empty(),
        };
        found.iter().any(Result::is_ok)
    }
}

impl Search<'_> {
    fn page(&mut self, page: &Page) {
        let expect = page.expect.iter().map(|expect| Asked::new("expect", expect, Use::Presence));
        let next = page.next.iter().filter_map(Next::selector);
        let next = next.map(|next| Asked::new("next", next, Use::Link { may_be_text: false }));
        let cursor = page.paginate.iter().filter_map(|paginate| paginate.cursor());
        let cursor = cursor.map(|cursor| Asked::new("cursor", cursor, Use::Value(Manner::default())));
        for asked in expect.chain(next).chain(cursor) {
            self.ask(&Rows::default(), &[asked], false);
        }
        page.follow.iter().for_each(|follow| self.follow(follow));
    }

    fn follow(&mut self, follow: &Follow) {
        let key = format!("follow to {}", self.source.pages[follow.page].name);
        let purpose = Use::Link { may_be_text: follow.url.is_some() };
        let link = follow.selector.iter().map(|selector| Asked::new(&key, selector, purpose));
        let carried = follow.carry.iter().map(|(name, selector)| Asked {
            name,
            ..Asked::new(format!("{key}, carry.{name}"), selector, Use::Value(Manner::default()))
        });
        if self.ask(&follow.rows, &Vec::from_iter(link.chain(carried)), false) == Some(0) {
            self.rows(&format!("{key}, rows"), &follow.rows);
        }
    }

    /// Of a zip, the first member that has a miss speaks for all.
    fn table_or_members(&mut self, table: &Table) {
        let (source, page) = (self.source, self.selection);
        if !(page.body.is_zip() && zip::reads_members(table)) {
            return self.table(table);
        }
        let look = |selection: &Selection| {
            let mut search = Search { source, selection, misses: Vec::new() };
            search.table(table);
            Ok(search.misses)
        };
        let members = Directory::open(page.body, source.fetch.max_body).and_then(|mut zip| zip.members(table));
        let mut missed = members.iter().flatten().flat_map(|member| member.select(table, page, look));
        self.misses.extend(missed.find(|misses| !misses.is_empty()).into_iter().flatten());
    }

    fn table(&mut self, table: &Table) {
        // An `expr` by itself looks for nothing, and a `first` with one always has it to fall back on.
        let is_computed = |selector: &Selector| selector.leaves().any(|leaf| matches!(leaf.find, Find::Computed));
        let columns = table.columns.iter().filter(|column| !is_computed(&column.selector)).map(|column| {
            let manner = Manner { verbatim: false, every_match: column.list, null_if: &column.null_if, cells: &[] };
            let asked = Asked::new(format!("{}.{}", table.name, column.name), &column.selector, Use::Value(manner));
            Asked { name: &column.name, is_required: column.is_required(), ..asked }
        });
        let is_table = table.columns.iter().any(|column| column.selector.reads_body());
        let before = self.misses.len();
        if self.ask(&table.rows, &Vec::from_iter(columns), is_table) == Some(0) {
            self.rows(&format!("{}, rows", table.name), &table.rows);
        }
        // The rows that lack a value may be the very ones that `where` leaves out.
        self.misses.extract_if(before.., |miss| table.filter.is_some() && miss.share.is_some()).for_each(drop);
    }

    /// Gives how many rows there are, unless the page cannot be read as these rows at all.
    fn ask(&mut self, rows: &Rows, asked: &[Asked], is_table: bool) -> Option<usize> {
        let (selection, is_private) = (self.selection, self.source.has_masks());
        let selectors = asked.iter().map(|asked| (asked.selector, asked.is_required)).collect();
        let survey = Survey { rows, selectors, is_table, is_private, takes_short: false };
        let (mut count, mut explained) = (0, 0);
        let mut missed = vec![(0, 0, Vec::new()); asked.len()];
        let walked = survey.each_row(selection, &mut |row| {
            let Ok(row) = row else { return Continue(()) };
            for (asked, (misses, first, hints)) in asked.iter().zip(&mut missed) {
                // One value is enough to show that an optional selector works.
                if (asked.is_required || *misses == count) && !asked.is_found(selection, row) {
                    *misses += 1;
                    *first = if *misses == 1 { count + 1 } else { *first };
                    if *misses == 1 && explained < MOST_EXPLAINED {
                        explained += 1;
                        *hints = Probe::explain(selection, row, asked.selector, asked.purpose, asked.name, is_private);
                    }
                }
            }
            count += 1;
            Continue(())
        });
        for (asked, (misses, first, mut hints)) in asked.iter().zip(missed) {
            if misses > 0 && (asked.is_required || misses == count) {
                let share = (misses < count).then_some((misses, count));
                if share.is_some() {
                    // What it matches outside this row is only the other rows' values.
                    hints.retain(|hint| !hint.starts_with(probe::OUTSIDE));
                    hints.insert(0, format!("the first is row {first}"));
                }
                self.misses.push(Miss { key: asked.key.clone(), selector: describe(asked.selector), share, hints });
            }
        }
        walked.ok().map(|_| count)
    }

    /// Blames the outermost level that gives no row.
    fn rows(&mut self, key: &str, rows: &Rows) {
        let (mut outer, before) = (Rows::default(), self.misses.len());
        for level in &rows.0 {
            match level {
                Level::Each(selector) => {
                    self.ask(&outer, &[Asked::new(key, selector, Use::Rows)], false);
                    outer.0.push(Level::Each(selector.clone()));
                }
                Level::Table(fallbacks) => {
                    let selector = probe::bare(Find::Css(fallbacks.clone()), None);
                    self.ask(&outer, &[Asked::new(key, &selector, Use::Rows)], false);
                    let written = Vec::from_iter(fallbacks.iter().map(|css| excerpt(&css.text))).join(", ");
                    outer.0.push(Level::Table(fallbacks.clone()));
                    if self.misses.len() == before && self.has_no_row(&outer) {
                        let hints = vec!["the table is there, and has no row below its header".to_owned()];
                        self.misses.push(Miss { key: key.to_owned(), selector: String::new(), share: None, hints });
                    }
                    self.misses
                        .iter_mut()
                        .skip(before)
                        .for_each(|miss| miss.selector = format!("{{ table = {written} }}"));
                }
            }
            if self.misses.len() > before {
                return;
            }
        }
    }

    fn has_no_row(&self, rows: &Rows) -> bool {
        let survey = Survey { rows, selectors: Vec::new(), is_table: false, is_private: true, takes_short: false };
        let mut has_row = false;
        let _ = survey.each_row(self.selection, &mut |_| {
            has_row = true;
            Break(())
        });
        !has_row
    }
}
