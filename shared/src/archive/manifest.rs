//! A run's manifest, one line for each fetch, and the record of how the run ended.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::body::ZSTD_LEVEL;
use super::{Archive, ArchiveError, ContentHash, Format, format, on_a_core, unpacking};
use crate::response::Fetch;
use crate::run_id::RunId;
use crate::window::Window;

const SEGMENT_SUFFIX: &str = ".jsonl.zst";
const SEGMENT_LINES: usize = 1000;
/// A segment is read whole, and a line that submits a form may hold a megabyte of view state.
const SEGMENT_BYTES: usize = 4 << 20;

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
        stream::once(self.segments(run))
            .map_ok(|count| stream::iter((1..=count).map(Ok)))
            .try_flatten()
            .map_ok(move |number| self.segment(run, number))
            .try_buffered(self.segments_in_flight())
            .map_ok(|fetches| stream::iter(fetches.into_iter().map(Ok)))
            .try_flatten()
    }

    /// One segment, counted from 1.
    pub async fn segment(&self, run: RunId, number: u32) -> Result<Vec<Fetch>, ArchiveError> {
        let key = self.segment_key(run, number);
        let packed = self.store.get(&key).await?;
        on_a_core(move || decode_segment(&key, packed)).await?
    }

    pub fn manifest_writer(&self, run: RunId) -> ManifestWriter {
        self.manifest_writer_after(run, 0)
    }

    /// Goes on with an open run that has so many segments.
    pub fn manifest_writer_after(&self, run: RunId, segments: u32) -> ManifestWriter {
        ManifestWriter { archive: self.clone(), run, segments, open: Vec::new(), open_lines: 0 }
    }

    fn run_folder(&self, run: RunId) -> String {
        format!("{}/runs/{run}", self.source)
    }

    fn end_key(&self, run: RunId) -> String {
        format!("{}/end.json", self.run_folder(run))
    }

    fn segment_key(&self, run: RunId, number: u32) -> String {
        format!("{}/{number:06}{SEGMENT_SUFFIX}", self.run_folder(run))
    }
}

/// Writes a manifest. A line may be pushed only once its body is stored.
#[derive(Debug)]
pub struct ManifestWriter {
    archive: Archive,
    run: RunId,
    segments: u32,
    open: Vec<u8>,
    open_lines: usize,
}

impl ManifestWriter {
    pub async fn push(&mut self, fetch: &Fetch) -> Result<(), ArchiveError> {
        self.open.extend(format::encode(fetch.request.url.as_str(), fetch)?);
        self.open_lines += 1;
        if self.open_lines >= SEGMENT_LINES || self.open.len() >= SEGMENT_BYTES {
            self.close_segment().await?;
        }
        Ok(())
    }

    /// Makes every line pushed so far durable, after its body. Gives the number of segments.
    pub async fn close_segment(&mut self) -> Result<u32, ArchiveError> {
        if self.open_lines > 0 {
            // The source's lock dies with its database connection, and no segment after an end is ever read.
            if self.archive.end(self.run).await?.is_some() {
                return Err(ArchiveError::ClosedElsewhere { run: self.run });
            }
            let key = self.archive.segment_key(self.run, self.segments + 1);
            let packed = compress_with_checksum(&self.open).map_err(|error| ArchiveError::unwritable(&key, error))?;
            self.archive.store.sync().await?;
            self.archive.store.create_durably(&key, packed).await?;
            self.segments += 1;
            self.open.clear();
            self.open_lines = 0;
        }
        Ok(self.segments)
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

/// A segment's name holds no hash, so zstd's own checksum is what shows damage.
fn compress_with_checksum(lines: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(lines)
}
