//! Telling when a site answers a later page with an earlier one, as many do past their last.
//!
//! A crawl and a replay both show it their pages in manifest order, so both find the same repeats.

use std::collections::{HashMap, HashSet};

use crate::archive::ContentHash;
use crate::reading::{Content, Reading};
use crate::records::TableReading;
use crate::response::{Request, RequestId, Via};

/// Pages are compared only along one chain of `next` links: two searches may well give the same results.
#[derive(Debug, Default)]
pub struct Repeats {
    /// For each page that is awaited, the first page of its chain.
    chain_of: HashMap<RequestId, RequestId>,
    seen: HashSet<(RequestId, ContentHash)>,
}

impl Repeats {
    /// Empties and marks a page whose records were seen earlier in its chain.
    pub fn check(&mut self, request: &Request, reading: &mut Reading) {
        let Reading::Ok(content) = reading else { return };
        let next = content.links.iter().find(|link| link.via == Via::Next).map(|link| link.request.id());
        if next.is_none() && content.digest.is_none() {
            return;
        }
        let id = request.id();
        let chain = self.chain_of.remove(&id).unwrap_or(id);
        if let Some(next) = next {
            self.chain_of.entry(next).or_insert(chain);
        }
        if content.digest.is_some_and(|digest| !self.seen.insert((chain, digest))) {
            let tables = content.tables.iter().map(|read| TableReading::empty(read.table)).collect();
            *content = Content { tables, is_repeat: true, ..Content::default() };
        }
    }
}
