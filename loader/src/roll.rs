//! The ids of a source's runs. Only the holder of its lock adds to them, so a loader lists them once, and a backfill's
//! last step costs no more than its first.

use std::collections::BTreeSet;

use creel_shared::run_id::RunId;
use jiff::Timestamp;

use crate::db::{Db, Result};
use crate::ledger;
use crate::loader::Context;

pub(crate) struct Roll {
    /// In the archive, or begun since it was listed.
    pub archived: BTreeSet<RunId>,
    /// Those, and any that only the ledger has.
    pub taken: BTreeSet<RunId>,
}

impl Roll {
    pub async fn read(db: &mut Db, context: &Context) -> Result<Self> {
        let entries = ledger::entries(db, &context.source.name).await?;
        let archived = BTreeSet::from_iter(context.archive.runs().await?);
        Ok(Self { taken: entries.iter().map(|entry| entry.id).chain(archived.iter().copied()).collect(), archived })
    }

    pub fn add(&mut self, start: Timestamp) -> RunId {
        let id = RunId::free_at(start, |id| self.taken.contains(&id));
        self.taken.insert(id);
        self.archived.insert(id);
        id
    }
}
