//! A page kind, ready to read: what a real page of it holds.

use std::sync::Arc;

use creel_shared::archive::ContentHash;
use creel_shared::payload::Payload;
use creel_shared::project::{Page, Problems, Source};
use creel_shared::reading::{Content, Inherited};
use creel_shared::records::{Records, TableReading, Visit};
use creel_shared::response::Fetch;

use crate::body::{Body, Loaded, unread};
use crate::digest::Digest;
use crate::format::Needs;
use crate::links::{self, Followed};
use crate::mask::Masker;
use crate::paging;
use crate::record::Learnt;
use crate::select::Selection;
use crate::table::{Pass, TableReader};

/// Kinds and tables are named by their places in the source.
#[derive(Debug)]
pub struct Kind {
    pub source: Arc<Source>,
    place: usize,
    pub needs: Needs,
    pub tables: Vec<TableReader>,
}

/// A page's records, before its verdict is settled.
pub struct Draft {
    /// One for each of the kind's tables.
    passes: Vec<Pass>,
    digest: Option<Digest>,
}

impl Kind {
    pub fn new(source: &Arc<Source>, place: usize, masker: &Masker, problems: &mut Problems) -> Self {
        let tables = || source.tables.iter().enumerate().filter(|(_, table)| table.page == place);
        let masker = source.has_masks().then_some(masker);
        Self {
            source: source.clone(),
            place,
            needs: Needs::of(&source.pages[place], tables().map(|(_, table)| table)),
            tables: tables().map(|(place, table)| TableReader::new(place, table, masker.cloned(), problems)).collect(),
        }
    }

    pub fn page(&self) -> &Page {
        &self.source.pages[self.place]
    }

    /// Parses a body for `look`. It fails only if the bytes cannot be had.
    pub fn select<T>(
        &self,
        fetch: &Fetch,
        payload: &Payload,
        inherited: &Inherited,
        look: impl FnOnce(&Selection) -> T,
    ) -> Result<T, String> {
        let (page, url, response) = (self.page(), fetch.final_url(), fetch.response().ok_or("no response came")?);
        let loaded = Loaded::new(page, self.needs, &response.headers, url, payload);
        let loaded = loaded.map_err(unread)?;
        Ok(look(&Selection::new(fetch, response, &Body::parse(page, url, &loaded), inherited)))
    }

    pub fn no_content(&self) -> Content {
        Content {
            tables: self.tables.iter().map(|table| TableReading::empty(table.place)).collect(),
            ..Content::default()
        }
    }

    pub fn draft(self: &Arc<Self>, selection: &Selection) -> Result<Draft, String> {
        let mut digest = self.page().has_later_pages().then(Digest::default);
        if selection.body.is_zip() {
            return Ok(Draft { passes: crate::zip::tables::read(self, selection, digest.as_mut())?, digest });
        }
        let read = |reader: &TableReader| reader.read(&self.source.tables[reader.place], selection, digest.as_mut());
        Ok(Draft { passes: self.tables.iter().map(read).collect::<Result<_, _>>()?, digest })
    }

    /// Each table, and whether the page gave it a good row.
    pub fn tables_of(&self, draft: &Draft) -> impl Iterator<Item = (&creel_shared::project::Table, bool)> {
        draft.passes.iter().map(|pass| (&self.source.tables[pass.reading.table], pass.has_row))
    }

    /// Whether `rows` gave a good row, as on no page that is truly empty.
    pub fn lists_rows(&self, draft: &Draft, selection: &Selection) -> bool {
        draft.passes.iter().any(|pass| pass.has_row && self.is_list(pass, selection))
    }

    fn is_list(&self, pass: &Pass, selection: &Selection) -> bool {
        let table = &self.source.tables[pass.reading.table];
        let is_file = selection.body.has_records() || selection.body.is_zip();
        table.rows.is_given() || (is_file && table.columns.iter().any(|c| c.selector.reads_body()))
    }

    /// Adds the page's links to its records.
    pub fn content(self: &Arc<Self>, selection: &Selection, draft: Draft) -> Result<Content, String> {
        let (source, page, Draft { passes, mut digest }) = (&self.source, self.page(), draft);
        let followed = page.follow.iter().map(|follow| links::follow(source, selection, follow));
        let followed = followed.collect::<Result<Vec<_>, _>>()?;
        let is_counted = source.counts_records(self.place);
        let records = is_counted.then(|| self.count_records(selection, &passes, &followed));

        let mut links = Vec::from_iter(paging::next(selection, page, self.place, records)?);
        // A form's token may change for ever, so two of its pages that list nothing and lead on are the same page.
        let of_nothing = (page.submission().is_some() && !links.is_empty()).then(|| ContentHash::of(b""));
        for link in followed.into_iter().flat_map(|followed| followed.links) {
            if let Some(digest) = &mut digest {
                digest.add(Some(&link.request.key()));
            }
            links.push(link);
        }
        let digest = digest.filter(|_| records != Some(0)).and_then(Digest::finish).or(of_nothing);
        let finish = |(reader, Pass { reading, count, too_many, .. })| match too_many {
            Some(learnt) => TableReading { records: self.streamed(reader, selection, count, learnt), ..reading },
            None => reading,
        };
        let tables = passes.into_iter().enumerate().map(finish).collect();
        Ok(Content { links, tables, digest, ..Content::default() })
    }

    fn streamed(self: &Arc<Self>, reader: usize, selection: &Selection, count: usize, learnt: Learnt) -> Records {
        let (kind, payload) = (self.clone(), selection.body.payload().clone());
        let (fetch, inherited) = (selection.fetch.clone(), selection.inherited.clone());
        let reread = move |visit: Visit| {
            let reader = &kind.tables[reader];
            let table = &kind.source.tables[reader.place];
            kind.select(&fetch, &payload, &inherited, |again| reader.read_again(table, again, learnt.clone(), visit))?
        };
        Records::Streamed { count, reread: Arc::new(reread) }
    }

    /// Where counts differ, as for products and their variants, this is the least above zero: too large a step
    /// skips records, and too small a one only reads some twice.
    fn count_records(&self, selection: &Selection, passes: &[Pass], followed: &[Followed]) -> usize {
        let listed = || passes.iter().filter(|pass| self.is_list(pass, selection));
        // Links without `rows` need not be one to a record. A lone one would cost a request for each record, and
        // a table with no key would keep every record that was read twice.
        let may_reread = listed().all(|pass| !self.source.tables[pass.reading.table].key.is_empty());
        let follows = self.page().follow.iter().zip(followed);
        let counted = follows.filter(|(follow, followed)| follow.rows.is_given() || may_reread && followed.matches > 1);
        let counts = listed().map(|pass| pass.outermost).chain(counted.map(|(_, followed)| followed.matches));
        let of_any_follow = || followed.iter().map(|followed| followed.matches).filter(|count| *count > 0).min();
        counts.filter(|count| *count > 0).min().or_else(of_any_follow).unwrap_or(0)
    }
}
