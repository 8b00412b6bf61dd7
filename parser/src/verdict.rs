//! Decides what a response is. Only a real page gives links and rows, and what the source says about its
//! pages outranks what is built in.

use creel_shared::project::{Problems, Source};
use creel_shared::reading::{Content, Inherited, Reading, Record, Verdict};
use creel_shared::records::{Records, TableReading};
use creel_shared::response::{Fetch, Response, Via};

use crate::body::Body;
use crate::describe::describe;
use crate::digest::Digest;
use crate::format::Needs;
use crate::links::Followed;
use crate::select::Selection;
use crate::table::{self, TableReader};
use crate::wall::{self, Wall};
use crate::{links, paging};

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

    pub fn read(
        &self,
        source: &Source,
        fetch: &Fetch,
        response: &Response,
        bytes: &[u8],
        inherited: &Inherited,
    ) -> Reading {
        if response.status == 204 {
            let tables = self.tables.iter().map(|(place, _)| TableReading::empty(*place)).collect();
            return Reading::Ok(Content { tables, ..Content::default() });
        }
        if let Some(gone) = gone(response.status) {
            return gone;
        }
        let page = &source.pages[self.place];
        let body = Body::parse(page, self.needs, fetch.final_url(), response, bytes);
        let selection = Selection::new(fetch, response, &body, inherited);
        if let Some(selector) = page.blocked_if.as_ref().filter(|selector| selection.finds(selector)) {
            return Reading::not_ok(Verdict::Blocked, format!("`blocked_if` matched: {}", describe(selector)));
        }
        let wall = || body.html().and_then(wall::recognise);
        if let Some(reading) = of_status(response.status, wall) {
            return reading;
        }
        // Under `paginate` an empty page is the end. With `next`, the site has said that there is more.
        if fetch.via == Via::Next && page.next.is_some() && (body.is_blank() || bytes.trim_ascii().is_empty()) {
            return Reading::not_ok(Verdict::Unexpected, "the body is empty, though a `next` link led here");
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
        let mut digest = source.pages[self.place].has_later_pages().then(Digest::default);
        let read = |(place, reader): &(usize, TableReader)| {
            (*place, reader.read(&source.tables[*place], selection, digest.as_mut()))
        };
        let tables: Vec<_> = self.tables.iter().map(read).collect();
        let is_real = || tables.iter().any(|(place, rows)| table::prove_a_real_page(&source.tables[*place], rows));
        if let Some(wall) = wall.filter(|wall| wall.is_certain || !is_real()) {
            return Reading::not_ok(Verdict::Blocked, wall.reason);
        }
        match missed.map_or_else(|| self.content(source, selection, tables, digest), Err) {
            Ok(content) => Reading::Ok(content),
            Err(reason) => Reading::not_ok(Verdict::Unexpected, reason),
        }
    }

    fn content(
        &self,
        source: &Source,
        selection: &Selection,
        tables: Vec<(usize, Vec<Record>)>,
        mut digest: Option<Digest>,
    ) -> Result<Content, String> {
        let page = &source.pages[self.place];
        let followed = page.follow.iter().map(|follow| links::follow(source, selection, follow));
        let followed = followed.collect::<Result<Vec<_>, _>>()?;
        let records = source.counts_records(self.place).then(|| self.count_records(source, &tables, &followed));

        let mut links = Vec::from_iter(paging::next(selection, page, self.place, records)?);
        for link in followed.into_iter().flat_map(|followed| followed.links) {
            if let Some(digest) = &mut digest {
                digest.add(Some(&link.request.key()));
            }
            links.push(link);
        }
        let digest = digest.filter(|_| records != Some(0)).and_then(Digest::finish);
        let held = |(table, records)| TableReading { table, records: Records::Held(records), ..Default::default() };
        let tables = tables.into_iter().map(held).collect();
        Ok(Content { links, tables, digest, ..Content::default() })
    }

    /// Where counts differ, as for products and their variants, this is the least above zero: too large a step
    /// skips records, and too small a one only reads some twice.
    fn count_records(&self, source: &Source, tables: &[(usize, Vec<Record>)], followed: &[Followed]) -> usize {
        let listed = || tables.iter().filter(|(place, _)| source.tables[*place].rows.is_some());
        // Links without `rows` need not be one to a record. A lone one would cost a request for each record, and
        // a table with no key would keep every record that was read twice.
        let may_reread = listed().all(|(place, _)| !source.tables[*place].key.is_empty());
        let follows = source.pages[self.place].follow.iter().zip(followed);
        let counted = follows.filter(|(follow, followed)| follow.rows.is_some() || may_reread && followed.matches > 1);
        let counts = listed().map(|(_, records)| records.len()).chain(counted.map(|(_, followed)| followed.matches));
        let of_any_follow = || followed.iter().map(|followed| followed.matches).filter(|count| *count > 0).min();
        counts.filter(|count| *count > 0).min().or_else(of_any_follow).unwrap_or(0)
    }
}

/// The reading of a response whose status says that it is not the page.
pub fn of_status(status: u16, wall: impl FnOnce() -> Option<Wall>) -> Option<Reading> {
    // No range was asked for, so a 206 is a page with parts missing.
    if (200..300).contains(&status) && status != 206 {
        return None;
    }
    Some(gone(status).unwrap_or_else(|| match wall() {
        Some(wall) => Reading::not_ok(Verdict::Blocked, format!("HTTP {status}: {}", wall.reason)),
        None if status == 403 => Reading::not_ok(Verdict::Blocked, "HTTP 403"),
        None => Reading::not_ok(Verdict::Failed, format!("HTTP {status}")),
    }))
}

fn gone(status: u16) -> Option<Reading> {
    matches!(status, 404 | 410).then(|| Reading::not_ok(Verdict::Gone, format!("HTTP {status}")))
}
