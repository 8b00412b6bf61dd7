//! Parsing on other machines. It is only ever a help: a page that comes back unread is read here.

use creel_shared::reading::{Inherited, Reading};
use creel_shared::response::Fetch;
use futures::future::BoxFuture;

/// A larger body may hold more records than a reading does, which are then read again as they are staged.
const LARGEST_BODY: u64 = 4 << 20;

pub trait RemoteReader: Send + Sync {
    /// Gives the readings in the order of the pages, as far as it has any.
    fn read<'a>(&'a self, pages: Vec<(&'a Fetch, &'a Inherited)>) -> BoxFuture<'a, Vec<Option<Reading>>>;
}

pub(super) fn is_worth_sending(fetch: &Fetch) -> bool {
    fetch.response().is_some_and(|response| response.size <= LARGEST_BODY)
}
