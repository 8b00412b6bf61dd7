//! Staging the rows that were set aside, without those that the merge is sure to find unchanged.

use super::Merge;
use crate::db::{Db, Result};
use crate::rejects;
use crate::sql::literal;
use crate::stage::MOST_NEEDED;

/// A table of more than this many times a run's bytes is not read through, so that a run costs in step with its size.
const MOST_TIMES_LARGER: u64 = 8;
const SMALL_TABLE_BYTES: u64 = 64 << 10;

impl Merge<'_> {
    pub(super) async fn stage_what_may_differ(&self, db: &mut Db, is_into_empty: bool) -> Result<()> {
        let Self { layout, into, .. } = self;
        let Some(mut aside) = self.tally.take_aside() else { return Ok(()) };
        let most_bytes = aside.bytes * MOST_TIMES_LARGER + SMALL_TABLE_BYTES;
        let is_large = format!("SELECT WHERE pg_relation_size({}::regclass) > {most_bytes}", literal(&into.current));
        // An overtaken page's rows count as duplicates, and a full pass counts the keys that staging lacks.
        if is_into_empty || !self.overtaken.is_empty() || self.window.is_some() || db.exists(&is_large).await? {
            return aside.release(db, layout, None).await;
        }
        let (rows, pages) = rejects::sought(db, self.ledger, layout, MOST_NEEDED).await?;
        rows.into_iter().for_each(|id| aside.need(id));
        pages.into_iter().for_each(|line| aside.need_page(line));
        aside.release(db, layout, Some(into)).await
    }
}
