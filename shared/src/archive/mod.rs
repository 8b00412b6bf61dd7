//! The raw archive of one source.
//!
//! ```text
//! SOURCE/YYYY/MM/DD/HHMMSS-BLAKE3.zst    a body
//! SOURCE/runs/RUN/NNNNNN.jsonl.zst       a segment of the run's manifest
//! SOURCE/runs/RUN/end.json               how the run ended
//! SOURCE/decisions/TIME-BLAKE3.json      what a person decided
//! ```
//!
//! Objects are created and never changed. A body is durable before the segment that names it.

mod body;
mod body_writer;
mod browse;
mod bucket;
mod cores;
mod decision;
mod error;
mod folder;
mod format;
mod manifest;
mod manifest_writer;
mod pages;
mod recent;
mod rush;
mod store;
mod unpacking;
mod verify;
pub mod warc;

use std::path::Path;
use std::sync::Arc;

pub(crate) use body::ZSTD_LEVEL;
pub use body::{ContentHash, RawKey};
pub use body_writer::BodyWriter;
pub use bucket::{Inbox, InboxObject};
pub use cores::on_a_core;
pub use decision::{Action, Decision};
pub use error::ArchiveError;
pub use format::Format;
pub use manifest::{Command, Ending, RunEnd};
pub use manifest_writer::ManifestWriter;
pub use recent::LineAddress;
pub use rush::Rush;
pub use unpacking::PackedBody;
pub use verify::Verified;

use self::bucket::Bucket;
use self::folder::Folder;
use self::store::Store;
use crate::project::{BucketAddress, StoreAddress};

#[derive(Debug, Clone)]
pub struct Archive {
    store: Arc<Store>,
    source: Arc<str>,
}

impl Archive {
    /// Opens a source's part of the store in `folder`, which is made if it is missing.
    pub fn open(folder: &Path, source: &str) -> Result<Self, ArchiveError> {
        Self::at(&StoreAddress::Folder { path: folder.to_owned(), shown: folder.display().to_string() }, source)
    }

    /// Opens a source's part of a folder, or of a bucket that this process's variables set up.
    pub fn at(address: &StoreAddress, source: &str) -> Result<Self, ArchiveError> {
        match address {
            StoreAddress::Folder { path, shown } => Ok(Self::over(Store::Folder(Folder::open(path, shown)?), source)),
            StoreAddress::Bucket(address) => Self::in_bucket(address, variables(), source),
        }
    }

    /// Opens a source's part of a bucket that these variables set up. No request is sent yet.
    pub fn in_bucket(
        address: &BucketAddress,
        variables: impl IntoIterator<Item = (String, String)>,
        source: &str,
    ) -> Result<Self, ArchiveError> {
        Ok(Self::over(Store::Bucket(Bucket::open(address, variables)?), source))
    }

    fn over(store: Store, source: &str) -> Self {
        Self { store: Arc::new(store), source: source.into() }
    }

    /// Fails if a write could be known to fail, or to be unsafe, before there is anything to write.
    pub async fn check_writable(&self) -> Result<(), ArchiveError> {
        self.store.check_writable().await
    }

    /// How many bodies to ask for at once: enough to keep the cores busy, and for a bucket to hide its round trips.
    pub fn reads_in_flight(&self) -> usize {
        match *self.store {
            Store::Folder(_) => 16,
            Store::Bucket(_) => 64,
        }
    }

    /// How many bodies to read as one, where some twenty such batches are in flight.
    pub fn reads_in_a_batch(&self) -> usize {
        match *self.store {
            Store::Folder(_) => 16,
            Store::Bucket(_) => 3,
        }
    }

    /// How many of a host's pages may be on their way to the store while its next ones are being fetched.
    pub fn writes_behind(&self) -> usize {
        match *self.store {
            Store::Folder(_) => 0,
            Store::Bucket(_) => 64,
        }
    }

    /// How many manifest segments to ask for at once. Each holds up to a thousand lines in memory.
    pub fn segments_in_flight(&self) -> usize {
        match *self.store {
            Store::Folder(_) => 1,
            Store::Bucket(_) => 8,
        }
    }
}

fn variables() -> impl Iterator<Item = (String, String)> {
    let text = |text: std::ffi::OsString| text.into_string().ok();
    std::env::vars_os().filter_map(move |(name, value)| text(name).zip(text(value)))
}
