//! Reading across runs. An import that never finished is no part of the archive, so its lines are left out.

use futures::{Stream, TryStreamExt, future, stream};

use super::{Archive, ArchiveError};
use crate::response::{Fetch, Via};
use crate::run_id::RunId;

impl Archive {
    /// The lines of these runs in order, each with its run, with a few segments in memory at a time.
    pub fn lines(&self, runs: Vec<RunId>) -> impl Stream<Item = Result<(RunId, Fetch), ArchiveError>> + Send + '_ {
        let of_run = move |run| async move {
            let has_ended = self.end(run).await?.is_some();
            let counts = move |fetch: &Fetch| future::ready(Ok(has_ended || fetch.via != Via::Import));
            Ok::<_, ArchiveError>(self.manifest(run).try_take_while(counts).map_ok(move |fetch| (run, fetch)))
        };
        stream::iter(runs.into_iter().map(Ok)).and_then(of_run).try_flatten()
    }
}
