//! Reads back everything that the archive should hold. One loss never hides another: each is reported, once.

use std::collections::HashSet;

use futures::{StreamExt, stream};

use super::{Archive, ArchiveError, RawKey};
use crate::response::Fetch;
use crate::run_id::RunId;

/// How much was looked for, and how much of that is missing or damaged.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Verified {
    pub runs: u64,
    /// Runs with no end record. One that is being fetched, or was killed, looks like one that lost it.
    pub open_runs: u64,
    pub segments: u64,
    pub bodies: u64,
    pub decisions: u64,
    pub losses: u64,
}

struct Check<'a, F> {
    archive: &'a Archive,
    seen: HashSet<RawKey>,
    verified: Verified,
    report: F,
}

impl Archive {
    /// Tells `report` of each loss as it is found. An error is a store that could not be asked.
    pub async fn verify(&self, report: impl FnMut(&ArchiveError)) -> Result<Verified, ArchiveError> {
        let mut check = Check { archive: self, seen: HashSet::new(), verified: Verified::default(), report };
        for run in self.runs().await? {
            check.run(run).await?;
        }
        let read = |key: String| async move { self.decision(&key).await };
        let mut decisions = stream::iter(self.decision_keys().await?).map(read).buffered(self.reads_in_flight());
        while let Some(decision) = decisions.next().await {
            check.verified.decisions += 1;
            check.intact(decision)?;
        }
        Ok(check.verified)
    }
}

impl<F: FnMut(&ArchiveError)> Check<'_, F> {
    async fn run(&mut self, run: RunId) -> Result<(), ArchiveError> {
        let archive = self.archive;
        self.verified.runs += 1;
        let segments = match self.intact(archive.end(run).await)? {
            Some(Some(end)) => Some(end.segments),
            Some(None) => {
                self.verified.open_runs += 1;
                Some(archive.segments(run).await?)
            }
            None => None,
        };
        let numbers = stream::iter(1..=segments.unwrap_or(u32::MAX));
        let mut reads = numbers.map(|number| archive.segment(run, number)).buffered(archive.segments_in_flight());
        while let Some(segment) = reads.next().await {
            // With a damaged end record, the first gap is the only sign of where the manifest stops.
            if segments.is_none() && matches!(segment, Err(ArchiveError::Missing { .. })) {
                break;
            }
            self.verified.segments += 1;
            if let Some(fetches) = self.intact(segment)? {
                self.bodies(&fetches).await?;
            }
        }
        Ok(())
    }

    async fn bodies(&mut self, fetches: &[Fetch]) -> Result<(), ArchiveError> {
        let archive = self.archive;
        let keys = fetches.iter().filter_map(Fetch::response).map(|response| &response.raw_key);
        let new: Vec<&RawKey> = keys.filter(|&key| self.seen.insert(key.clone())).collect();
        let mut reads = stream::iter(new).map(|key| archive.with_body(key, drop)).buffered(archive.reads_in_flight());
        while let Some(read) = reads.next().await {
            self.verified.bodies += 1;
            self.intact(read)?;
        }
        Ok(())
    }

    fn intact<T>(&mut self, read: Result<T, ArchiveError>) -> Result<Option<T>, ArchiveError> {
        match read {
            Err(loss) if loss.is_loss() => {
                self.verified.losses += 1;
                (self.report)(&loss);
                Ok(None)
            }
            read => read.map(Some),
        }
    }
}
