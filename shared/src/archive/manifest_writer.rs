//! Appending to a run's manifest. Its segments are numbered without a gap, and the store gives each name to one writer.
//!
//! That is all the agreement that several writers need. Each reads what the others have added before it takes the next
//! number, so none can record a request that is recorded already.

use super::body::ZSTD_LEVEL;
use super::manifest::SEGMENT_LINES;
use super::{Archive, ArchiveError, format};
use crate::response::Fetch;
use crate::run_id::RunId;

/// A segment is read whole, and a line that submits a form may hold a megabyte of view state.
const SEGMENT_BYTES: usize = 4 << 20;

impl Archive {
    pub fn manifest_writer(&self, run: RunId) -> ManifestWriter {
        self.manifest_writer_after(run, 0)
    }

    /// Goes on with an open run that has so many segments.
    pub fn manifest_writer_after(&self, run: RunId, segments: u32) -> ManifestWriter {
        ManifestWriter { archive: self.clone(), run, segments, open: Vec::new(), open_lines: 0, is_own: None }
    }
}

type IsOwn = dyn Fn(&Fetch) -> bool + Send + Sync;

/// A line may be pushed only once its body is stored.
pub struct ManifestWriter {
    archive: Archive,
    run: RunId,
    segments: u32,
    open: Vec<u8>,
    open_lines: usize,
    /// Some, if others write to this manifest too.
    is_own: Option<Box<IsOwn>>,
}

impl ManifestWriter {
    /// Lets others write to the manifest too. If one of them records a request that `is_own`, this writer fails with
    /// [`ArchiveError::TakenOver`].
    pub fn among_others(self, is_own: impl Fn(&Fetch) -> bool + Send + Sync + 'static) -> Self {
        Self { is_own: Some(Box::new(is_own)), ..self }
    }

    pub async fn push(&mut self, fetch: &Fetch) -> Result<(), ArchiveError> {
        self.open.extend(format::encode(fetch.request.url.as_str(), fetch)?);
        self.open_lines += 1;
        if self.open_lines >= SEGMENT_LINES || self.open.len() >= SEGMENT_BYTES {
            self.close_segment().await?;
        }
        Ok(())
    }

    /// Makes every line pushed so far durable, after its body. Gives the number of segments, as far as it knows.
    pub async fn close_segment(&mut self) -> Result<u32, ArchiveError> {
        if self.open_lines == 0 {
            return Ok(self.segments);
        }
        // The source's lock dies with its database connection, and no segment after an end is ever read.
        if self.archive.end(self.run).await?.is_some() {
            return Err(ArchiveError::ClosedElsewhere { run: self.run });
        }
        let packed =
            compress_with_checksum(&self.open).map_err(|error| ArchiveError::unwritable("a segment", error))?;
        self.archive.store.sync().await?;
        loop {
            self.catch_up().await?;
            let key = self.archive.segment_key(self.run, self.segments + 1);
            match self.archive.store.create_durably(&key, packed.clone()).await {
                Err(ArchiveError::Exists { .. }) if self.is_own.is_some() => {}
                created => break created?,
            }
        }
        self.segments += 1;
        self.open.clear();
        self.open_lines = 0;
        Ok(self.segments)
    }

    async fn catch_up(&mut self) -> Result<(), ArchiveError> {
        let Some(is_own) = &self.is_own else { return Ok(()) };
        loop {
            match self.archive.segment(self.run, self.segments + 1).await {
                Ok(lines) if lines.iter().any(|line| line.is_final() && is_own(line)) => {
                    return Err(ArchiveError::TakenOver { run: self.run });
                }
                Ok(_) => self.segments += 1,
                Err(ArchiveError::Missing { .. }) => return Ok(()),
                Err(error) => return Err(error),
            }
        }
    }
}

/// A segment's name holds no hash, so zstd's own checksum is what shows damage.
fn compress_with_checksum(lines: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(lines)
}
