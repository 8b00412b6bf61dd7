//! Which page kind of a source a URL belongs to, and which kinds lead to which.

use url::Url;

use super::page::Page;
use super::source::Source;
use crate::response::{Fetch, Via};

impl Source {
    /// The kind of a URL that is listed in a sitemap of the kind `declaring`.
    pub fn kind_of_entry(&self, declaring: usize, url: &Url) -> Option<usize> {
        let fits = |page: &Page| page.url_match.as_ref().is_some_and(|pattern| pattern.is_match(url.as_str()));
        self.pages.iter().position(fits).or_else(|| self.pages[declaring].url_match.is_none().then_some(declaring))
    }

    pub(super) fn takes_sitemap_entries(&self, kind: usize) -> bool {
        let page = &self.pages[kind];
        !page.sitemap.is_empty() || (page.url_match.is_some() && self.pages.iter().any(|page| !page.sitemap.is_empty()))
    }

    /// Whether the entries of some sitemap are of this kind, or lead to it in any number of steps.
    pub fn sitemap_leads_to(&self, kind: usize) -> bool {
        let mut entered = (0..self.pages.len()).filter(|entry| self.takes_sitemap_entries(*entry));
        entered.any(|entry| entry == kind || self.leads_to(entry, kind))
    }

    /// Whether reading this fetch could give links.
    pub fn may_have_links(&self, fetch: &Fetch) -> bool {
        let has_links = |page: &Page| page.has_later_pages() || !page.follow.is_empty();
        self.kind_of(fetch).is_some_and(|kind| fetch.via == Via::Sitemap || has_links(&self.pages[kind]))
    }

    /// The place of the kind that a fetch belongs to today, if any does.
    pub fn kind_of(&self, fetch: &Fetch) -> Option<usize> {
        if let Some(name) = &fetch.page {
            return self.pages.iter().position(|page| page.answers_to(name));
        }
        if fetch.is_imported_redirect() || fetch.is_robots_txt() {
            return None;
        }
        self.pages.iter().position(|page| match &page.url_match {
            Some(pattern) => pattern.is_match(fetch.request.url.as_str()),
            None => self.pages.len() == 1,
        })
    }

    /// Whether links from pages of the kind `from` lead, in any number of steps, to pages of the kind `to`.
    pub fn leads_to(&self, from: usize, to: usize) -> bool {
        let mut reached = vec![false; self.pages.len()];
        let mut waiting = vec![from];
        while let Some(kind) = waiting.pop() {
            let page = &self.pages[kind];
            for target in page.follow.iter().map(|follow| follow.page).chain(page.has_later_pages().then_some(kind)) {
                if !std::mem::replace(&mut reached[target], true) {
                    waiting.push(target);
                }
            }
        }
        reached[to]
    }
}
