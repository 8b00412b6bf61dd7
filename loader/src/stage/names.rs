//! What the warehouse knows a request by: its key, unless it submits a form or is a query.
//!
//! A form's hidden fields differ in every run, so by its key no page would ever be seen twice, and `append` would
//! add its rows again each time. Such a page is known by its number among the pages that follow its first.
//!
//! Rows shift between a query's slices and windows, so all of those are known by the one URL that they share.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use creel_shared::project::Page;
use creel_shared::reading::Link;
use creel_shared::response::{Request, RequestId, Via};

/// Must be given a page before the pages that it leads to, as a manifest lists them.
#[derive(Default)]
pub(super) struct Names {
    /// For each page that a form leads to: the key of its first page, and its own number.
    submitted: HashMap<RequestId, (Arc<str>, u64)>,
}

impl Names {
    /// `link` is new to the run, and was found by the request `from`, of the kind `page`.
    pub fn note(&mut self, page: &Page, from: &Request, link: &Link) {
        if link.via == Via::Next && page.submission().is_some() {
            let (first, number) = self.submitted.get(&from.id()).cloned().unwrap_or_else(|| (from.key().into(), 1));
            self.submitted.insert(link.request.id(), (first, number + 1));
        }
    }

    pub fn of<'a>(&self, request: &'a Request) -> Cow<'a, str> {
        if request.is_a_query() {
            return request.url.as_str().into();
        }
        let known = if self.submitted.is_empty() { None } else { self.submitted.get(&request.id()) };
        // Padded, since of two rows with one key the greater request's wins.
        known.map_or_else(|| request.key(), |(first, number)| format!("{first} page {number:09}").into())
    }
}
