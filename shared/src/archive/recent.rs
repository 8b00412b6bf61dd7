//! The latest runs, as far back as one that got every page: what a new run can build on.

use futures::{StreamExt, stream};

use super::{Archive, ArchiveError, Ending};
use crate::response::{Fetch, Outcome};
use crate::run_id::RunId;

/// How far back to look, through runs that an outage or a stop left short.
const MOST_RUNS: usize = 30;
const SEGMENTS_IN_FLIGHT: usize = 8;

#[derive(Debug, Clone, Copy)]
pub struct LineAddress {
    pub run: RunId,
    pub segment: u32,
    pub line: u32,
}

impl Archive {
    /// Shows each line to `see`, newest run first.
    pub(super) async fn recent_lines(
        &self,
        runs: &[RunId],
        mut see: impl FnMut(LineAddress, &Fetch),
    ) -> Result<(), ArchiveError> {
        let mut most_answered = 0;
        for &run in runs.iter().rev().take(MOST_RUNS) {
            match self.lines_of(run, &mut see).await {
                Ok(Reach { failed: 0, .. }) => break,
                // A site may always fail a few pages. Once an older run has no more to tell, neither will the rest.
                Ok(Reach { answered, failed }) if answered > failed && answered <= most_answered => break,
                Ok(Reach { answered, .. }) => most_answered = most_answered.max(answered),
                // The loss of an old manifest must not stop today's fetch.
                Err(error) if error.is_loss() => tracing::warn!("{error}"),
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    async fn lines_of(&self, run: RunId, see: &mut impl FnMut(LineAddress, &Fetch)) -> Result<Reach, ArchiveError> {
        let is_finished = self.end(run).await?.is_some_and(|end| end.ending == Ending::Finished);
        let numbers = stream::iter(1..=self.segments(run).await?);
        let read = |segment| async move { (segment, self.segment(run, segment).await) };
        let mut segments = numbers.map(read).buffered(SEGMENTS_IN_FLIGHT);
        let (mut answered, mut failed) = (0, 0);
        while let Some((segment, fetches)) = segments.next().await {
            for (fetch, line) in fetches?.iter().zip(0..) {
                see(LineAddress { run, segment, line }, fetch);
                let is_answered = match &fetch.outcome {
                    Outcome::Response(response) => fetch.notes.was_ok || matches!(response.status, 404 | 410),
                    Outcome::Disallowed { is_unreachable, .. } => !is_unreachable,
                    Outcome::Error(_) => false,
                };
                if fetch.is_final() {
                    *(if is_answered { &mut answered } else { &mut failed }) += 1;
                }
            }
        }
        // A run that was stopped says nothing of how many pages the site has.
        Ok(Reach { answered, failed: if is_finished { failed } else { u64::MAX } })
    }
}

/// How much of its site a run got.
struct Reach {
    answered: u64,
    failed: u64,
}
