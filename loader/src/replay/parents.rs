//! What each page of a run inherits. It is read again from the parents, so a mended selector mends it too.
//!
//! Among several parents the least URL wins, whichever of them happened to be fetched first.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use creel_shared::reading::Inherited;
use creel_shared::response::{Fetch, RequestId, Via};
use creel_shared::run_id::RunId;

use crate::db::Result;
use crate::loader::Context;

/// A page that gets a new parent after it was read is read again in the next sweep. Values that go round a
/// ring of links might never settle.
const MOST_SWEEPS: usize = 10;

#[derive(Default)]
pub(super) struct Parents {
    /// The winning parent's request, and what it hands down.
    best: HashMap<RequestId, (RequestId, Inherited)>,
    /// The pages with links that were read with what they inherit now.
    settled: HashSet<RequestId>,
}

impl Parents {
    pub async fn find(context: &Context, run: RunId, segments: u32) -> Result<Self> {
        let mut parents = Self::default();
        if context.source.reads_parents() {
            for _ in 0..MOST_SWEEPS {
                if !parents.sweep(context, run, segments).await? {
                    break;
                }
            }
        }
        Ok(parents)
    }

    /// Reads each unsettled page, and gives whether there was one. Staging names what the archive has lost.
    async fn sweep(
        &mut self,
        Context { source, archive, reader, .. }: &Context,
        run: RunId,
        segments: u32,
    ) -> Result<bool> {
        let mut has_read = false;
        for number in 1..=segments {
            let fetches = match archive.segment(run, number).await {
                Err(error) if error.is_loss() => continue,
                fetches => fetches?,
            };
            for fetch in fetches.iter().filter(|fetch| fetch.is_final() && source.may_have_links(fetch)) {
                let id = fetch.request.id();
                if !self.settled.insert(id) {
                    continue;
                }
                has_read = true;
                let inherited = Self::inherited(fetch, self.best.get(&id).cloned());
                let reading = match archive.read_page(reader, fetch, inherited).await {
                    Err(error) if error.is_loss() => continue,
                    reading => reading?,
                };
                // Of one page's links to the same request, the first counts. A page is never its own parent.
                let (parent, mut linked) = (Some(Arc::new(fetch.request.url.clone())), HashSet::from([id]));
                for link in reading.links().iter().filter(|link| linked.insert(link.request.id())) {
                    self.offer(link.request.id(), id, Inherited { parent: parent.clone(), carry: link.carry.clone() });
                }
            }
        }
        Ok(has_read)
    }

    fn offer(&mut self, child: RequestId, parent: RequestId, offered: Inherited) {
        let wins = |(best, inherited): &(RequestId, Inherited)| match *best == parent {
            true => *inherited != offered,
            false => (&offered.parent, parent) < (&inherited.parent, *best),
        };
        if self.best.get(&child).is_none_or(wins) {
            self.best.insert(child, (parent, offered));
            self.settled.remove(&child);
        }
    }

    pub fn take(&mut self, fetch: &Fetch) -> Inherited {
        let best = if self.best.is_empty() { None } else { self.best.remove(&fetch.request.id()) };
        Self::inherited(fetch, best)
    }

    /// A page that today's selectors do not lead to keeps the parent that led to it then.
    fn inherited(fetch: &Fetch, best: Option<(RequestId, Inherited)>) -> Inherited {
        match best {
            _ if fetch.via == Via::Start => Inherited::default(),
            Some((_, inherited)) => inherited,
            None => Inherited { parent: fetch.parent.clone().map(Arc::new), ..Inherited::default() },
        }
    }
}
