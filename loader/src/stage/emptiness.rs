//! Whether the site itself explains why a table has few rows or none.
//!
//! It does if a page that gives or leads to the table's rows met `empty_if`, and no such page came to nothing
//! without saying so. The order of the pages does not matter.

use creel_shared::reading::{Link, ReadPage, Reading};
use creel_shared::response::Via;

use crate::layout::Layout;

pub(super) struct Emptiness {
    /// For each page kind, whether it is the table's own or leads to that.
    feeds: Vec<bool>,
    is_declared: bool,
    is_in_doubt: bool,
}

impl Emptiness {
    pub fn new(Layout { source, table, .. }: &Layout) -> Self {
        let feeds = (0..source.pages.len()).map(|kind| kind == table.page || source.leads_to(kind, table.page));
        Self { feeds: feeds.collect(), is_declared: false, is_in_doubt: false }
    }

    pub fn add(&mut self, kind: usize, ReadPage { fetch, reading }: &ReadPage, gave_rows: bool) {
        // Many lists end with an empty page, which says nothing of the pages before it.
        if !self.feeds[kind] || fetch.via == Via::Next {
            return;
        }
        let leads_on = |link: &Link| link.via != Via::Next && self.feeds[link.page];
        match reading {
            Reading::Ok(content) if content.is_declared_empty => self.is_declared = true,
            _ => self.is_in_doubt |= !(gave_rows || reading.links().iter().any(leads_on)),
        }
    }

    pub fn is_explained(&self, has_read_every: impl Fn(usize) -> bool) -> bool {
        let has_read_all = self.feeds.iter().enumerate().all(|(kind, &feeds)| !feeds || has_read_every(kind));
        self.is_declared && !self.is_in_doubt && has_read_all
    }
}
