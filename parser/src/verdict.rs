//! Decides what a response is. Only a real page gives links and rows, and what the source says about its
//! pages outranks what is built in.

use creel_shared::project::{Problems, Source};
use creel_shared::reading::{Content, Reading, Verdict};
use creel_shared::response::{Fetch, Response};

use crate::body::Body;
use crate::format::Needs;
use crate::links;
use crate::select::{Selection, describe};
use crate::table::{self, TableReader};
use crate::wall::{self, Wall};

/// A page kind, ready to read. Kinds and tables are named by their places in the source.
#[derive(Debug)]
pub struct Kind {
    place: usize,
    needs: Needs,
    tables: Vec<(usize, TableReader)>,
}

impl Kind {
    pub fn new(source: &Source, place: usize, problems: &mut Problems) -> Self {
        let tables = || source.tables.iter().enumerate().filter(|(_, table)| table.page == place);
        Self {
            place,
            needs: Needs::of(&source.pages[place], tables().map(|(_, table)| table)),
            tables: tables().map(|(place, table)| (place, TableReader::new(table, problems))).collect(),
        }
    }

    pub fn read(&self, source: &Source, fetch: &Fetch, response: &Response, bytes: &[u8]) -> Reading {
        let status = response.status;
        match status {
            404 | 410 => return Reading::not_ok(Verdict::Gone, format!("HTTP {status}")),
            204 => {
                let tables = self.tables.iter().map(|(place, _)| (*place, Vec::new())).collect();
                return Reading::Ok(Content { tables, ..Content::default() });
            }
            _ => {}
        }
        let page = &source.pages[self.place];
        let body = Body::parse(page, self.needs, fetch.final_url(), response, bytes);
        let selection = Selection::new(fetch, response, &body);
        if let Some(selector) = page.blocked_if.as_ref().filter(|selector| selection.finds(selector)) {
            return Reading::not_ok(Verdict::Blocked, format!("`blocked_if` matched: {}", describe(selector)));
        }
        let wall = || body.html().and_then(wall::recognise);
        // No range was asked for, so a 206 is a page with parts missing.
        if !(200..300).contains(&status) || status == 206 {
            return match wall() {
                Some(wall) => Reading::not_ok(Verdict::Blocked, format!("HTTP {status}: {}", wall.reason)),
                None if status == 403 => Reading::not_ok(Verdict::Blocked, "HTTP 403"),
                None => Reading::not_ok(Verdict::Failed, format!("HTTP {status}")),
            };
        }
        match (body.misfit(self.needs), &page.expect) {
            (Some(misfit), _) => match wall() {
                Some(wall) => Reading::not_ok(Verdict::Blocked, wall.reason),
                None => Reading::not_ok(Verdict::Unexpected, misfit),
            },
            (None, Some(expect)) if selection.finds(expect) => self.read_page(source, &selection, None, None),
            (None, expect) => {
                let missed = expect.as_ref().map(|expect| format!("`expect` found nothing: {}", describe(expect)));
                self.read_page(source, &selection, wall(), missed)
            }
        }
    }

    /// Rows are read before the verdict is settled, because they can clear a page of a weak suspicion.
    fn read_page(&self, source: &Source, selection: &Selection, wall: Option<Wall>, missed: Option<String>) -> Reading {
        let read = |(place, reader): &(usize, TableReader)| (*place, reader.read(&source.tables[*place], selection));
        let tables: Vec<_> = self.tables.iter().map(read).collect();
        let is_real = || tables.iter().any(|(place, rows)| table::prove_a_real_page(&source.tables[*place], rows));
        if let Some(wall) = wall.filter(|wall| wall.is_certain || !is_real()) {
            return Reading::not_ok(Verdict::Blocked, wall.reason);
        }
        match missed.map_or_else(|| links::read(selection, &source.pages[self.place], self.place), Err) {
            Ok(links) => Reading::Ok(Content { links, tables, ..Content::default() }),
            Err(reason) => Reading::not_ok(Verdict::Unexpected, reason),
        }
    }
}
