//! A run's manifest, one line for each fetch, and the record of how the run ended.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Archive, ArchiveError, ContentHash, Format, format, on_a_core, unpacking};
use crate::response::Fetch;
use crate::run_id::RunId;
use crate::window::Window;

const SEGMENT_SUFFIX: &str = ".jsonl.zst";
pub(super) const SEGMENT_LINES: usize = 1000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunEnd {
    pub format: Format,
    pub command: Command,
    pub ending: Ending,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
    pub window_start: Option<Timestamp>,
    pub window_end: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub window: Option<Window>,
    /// How many segments the manifest has, so that the loss of the last one is noticed.
    pub segments: u32,
    /// The page kinds and hosts that the run was asked to fetch. Replay judges it by these, not by today's.
    pub pages: BTreeSet<String>,
    pub hosts: BTreeSet<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Command {
    Run,
    Fetch,
    Import,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Every request that the run found was tried.
    Finished,
    /// It reached `max_pages` with requests waiting, of which so many were its first ones and no page's links.
    MaxPages { starts_left: u64 },
    /// The run was stopped, and a later command closed it.
    CutShort,
    /// The responses came from a file. The digest tells a second import of the same ones.
    Imported { digest: ContentHash },
}

impl Archive {
    /// Every run that has left anything in the archive, in fetch order.
    pub async fn runs(&self) -> Result<Vec<RunId>, ArchiveError> {
        let folders = self.store.folders(&format!("{}/runs", self.source)).await?;
        Ok(folders.iter().filter_map(|name| name.parse().ok()).collect())
    }

    /// How a run ended, unless it is still open.
    pub async fn end(&self, run: RunId) -> Result<Option<RunEnd>, ArchiveError> {
        let key = self.end_key(run);
        match self.store.get(&key).await {
            Ok(json) => format::decode(&key, &json).map(Some),
            Err(ArchiveError::Missing { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn write_end(&self, run: RunId, end: &RunEnd) -> Result<(), ArchiveError> {
        let key = self.end_key(run);
        self.store.create_durably(&key, format::encode(&key, end)?).await
    }

    /// How many segments a run should have: as its end says or, while it is open, up to the last one present.
    pub async fn segments(&self, run: RunId) -> Result<u32, ArchiveError> {
        if let Some(end) = self.end(run).await? {
            return Ok(end.segments);
        }
        let names = self.store.objects(&self.run_folder(run)).await?;
        Ok(names.iter().filter_map(|name| name.strip_suffix(SEGMENT_SUFFIX)?.parse().ok()).max().unwrap_or(0))
    }

    /// A run's fetches in order, with a few segments in memory at a time.
    pub fn manifest(&self, run: RunId) -> impl Stream<Item = Result<Fetch, ArchiveError>> + Send + '_ {
        let lines = stream::once(self.segments(run)).map_ok(move |count| self.lines_in(run, 1..=count));
        lines.try_flatten().map_ok(|(_, fetch)| fetch)
    }

    /// The fetches in some of a run's segments, each with its segment's number.
    pub fn lines_in<'a>(
        &'a self,
        run: RunId,
        segments: impl Iterator<Item = u32> + Send + 'a,
    ) -> impl Stream<Item = Result<(u32, Fetch), ArchiveError>> + Send + 'a {
        let read = move |number| async move {
            let fetches = self.segment(run, number).await?;
            Ok::<_, ArchiveError>(stream::iter(fetches.into_iter().map(move |fetch| Ok((number, fetch)))))
        };
        stream::iter(segments).map(read).buffered(self.segments_in_flight()).try_flatten()
    }

    /// One segment, counted from 1.
    pub async fn segment(&self, run: RunId, number: u32) -> Result<Vec<Fetch>, ArchiveError> {
        let key = self.segment_key(run, number);
        let packed = self.store.get(&key).await?;
        on_a_core(move || decode_segment(&key, packed)).await?
    }

    fn run_folder(&self, run: RunId) -> String {
        format!("{}/runs/{run}", self.source)
    }

    fn end_key(&self, run: RunId) -> String {
        format!("{}/end.json", self.run_folder(run))
    }

    pub(super) fn segment_key(&self, run: RunId, number: u32) -> String {
        format!("{}/{number:06}{SEGMENT_SUFFIX}", self.run_folder(run))
    }
}

fn decode_segment(key: &str, packed: Bytes) -> Result<Vec<Fetch>, ArchiveError> {
    let lines = unpacking::whole(packed).map_err(|error| ArchiveError::damaged(key, error))?;
    let lines = str::from_utf8(&lines).map_err(|error| ArchiveError::damaged(key, error))?;
    if lines.is_empty() {
        return Err(ArchiveError::damaged(key, "it is empty"));
    }
    let mut fetches = Vec::with_capacity(SEGMENT_LINES.min(lines.len() / size_of::<Fetch>()));
    for line in lines.split_inclusive('\n') {
        fetches.push(format::decode_text(key, line)?);
    }
    Ok(fetches)
}
