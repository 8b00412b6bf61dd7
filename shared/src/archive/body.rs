//! Bodies: compressed, named by their time and hash, and checked against that name whenever they are read.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::{Archive, ArchiveError, LineAddress, on_a_core};
use crate::response::{Fetch, Headers, Response};

pub(crate) const ZSTD_LEVEL: i32 = 3;
const KEY_TIME: &str = "%Y/%m/%d/%H%M%S";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ContentHash(blake3::Hash);

impl ContentHash {
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes))
    }
}

impl From<blake3::Hash> for ContentHash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash)
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl TryFrom<String> for ContentHash {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        hex.parse().map(Self)
    }
}

impl From<ContentHash> for String {
    fn from(hash: ContentHash) -> String {
        hash.to_string()
    }
}

/// Where a body is stored: `SOURCE/YYYY/MM/DD/HHMMSS-BLAKE3.zst`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RawKey {
    source: Box<str>,
    /// In whole seconds.
    stored_at: Timestamp,
    hash: ContentHash,
}

impl fmt::Display for RawKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}-{}.zst", self.source, self.stored_at.strftime(KEY_TIME), self.hash)
    }
}

impl FromStr for RawKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (source, rest) = text.split_once('/')?;
            let (time, hash) = rest.strip_suffix(".zst")?.split_once('-')?;
            let stored_at = Offset::UTC.to_timestamp(DateTime::strptime(KEY_TIME, time).ok()?).ok()?;
            Some(Self { source: source.into(), stored_at, hash: ContentHash(hash.parse().ok()?) })
        };
        parse().ok_or("a raw key looks like SOURCE/2026/06/18/001500-HASH.zst")
    }
}

impl TryFrom<String> for RawKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<RawKey> for String {
    fn from(key: RawKey) -> String {
        key.to_string()
    }
}

impl Archive {
    /// A body, exactly as it was received.
    pub async fn body(&self, key: &RawKey) -> Result<Vec<u8>, ArchiveError> {
        self.with_body(key, |body| body).await
    }

    /// Hands a body to `read`, on the core that unpacked it.
    pub async fn with_body<T: Send + 'static>(
        &self,
        key: &RawKey,
        read: impl FnOnce(Vec<u8>) -> T + Send + 'static,
    ) -> Result<T, ArchiveError> {
        // The key's own source is ignored, so that a source can be renamed by moving its folder.
        let name = self.key(key.stored_at, key.hash).to_string();
        let (packed, hash) = (self.store.get(&name).await?, key.hash);
        on_a_core(move || {
            let body = zstd::decode_all(&packed[..]).map_err(|error| ArchiveError::damaged(&name, error))?;
            if ContentHash::of(&body) != hash {
                return Err(ArchiveError::damaged(&name, "its content does not have the hash in its name"));
            }
            Ok(read(body))
        })
        .await?
    }

    fn key(&self, time: Timestamp, hash: ContentHash) -> RawKey {
        let stored_at = Timestamp::from_second(time.as_second()).unwrap_or(time);
        RawKey { source: (*self.source).into(), stored_at, hash }
    }

    /// A writer that knows the bodies of the latest runs.
    pub async fn body_writer(&self) -> Result<BodyWriter, ArchiveError> {
        self.body_writer_noting(|_, _| {}).await
    }

    /// The same, and shows each line of those runs to `note`, newest run first.
    pub async fn body_writer_noting(
        &self,
        mut note: impl FnMut(LineAddress, &Fetch),
    ) -> Result<BodyWriter, ArchiveError> {
        // Before any page is fetched, so that none is fetched only to be lost.
        self.store.check_writable().await?;
        let mut stored = HashMap::new();
        self.recent_lines(|address, fetch| {
            if let Some(response) = fetch.response() {
                stored.entry(response.hash).or_insert(response.raw_key.stored_at);
            }
            note(address, fetch);
        })
        .await?;
        Ok(BodyWriter { archive: self.clone(), stored: Mutex::new(stored) })
    }
}

/// Stores bodies, each distinct one once.
#[derive(Debug)]
pub struct BodyWriter {
    archive: Archive,
    /// Only bodies whose write has returned, so that no manifest line names one still on its way.
    stored: Mutex<HashMap<ContentHash, Timestamp>>,
}

impl BodyWriter {
    pub async fn store(
        &self,
        fetched_at: Timestamp,
        status: u16,
        headers: Headers,
        body: Bytes,
    ) -> Result<Response, ArchiveError> {
        let (hash, size) = (ContentHash::of(&body), body.len() as u64);
        let raw_key = match self.intact_copy(hash).await? {
            Some(earlier) => earlier,
            None => self.write(self.archive.key(fetched_at, hash), body).await?,
        };
        Ok(Response { status, headers, hash, size, raw_key })
    }

    /// An earlier copy is read back before it is relied on: a lost one would take today's page with it.
    async fn intact_copy(&self, hash: ContentHash) -> Result<Option<RawKey>, ArchiveError> {
        let Some(key) = self.stored().get(&hash).map(|&time| self.archive.key(time, hash)) else { return Ok(None) };
        match self.archive.with_body(&key, drop).await {
            Ok(()) => Ok(Some(key)),
            Err(error) if error.is_loss() => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn write(&self, mut key: RawKey, body: Bytes) -> Result<RawKey, ArchiveError> {
        let packed = on_a_core(move || compress(&body)).await?;
        let packed = packed.map_err(|error| ArchiveError::unwritable(&key.to_string(), error))?;
        loop {
            match self.archive.store.create(&key.to_string(), packed.clone()).await {
                Err(ArchiveError::Exists { .. }) => match self.archive.with_body(&key, drop).await {
                    // A damaged object cannot be replaced, so the good copy takes the next second's name.
                    Err(error) if error.is_loss() => {
                        key.stored_at = Timestamp::from_second(key.stored_at.as_second() + 1).map_err(|_| error)?;
                    }
                    same_body => break same_body?,
                },
                created => break created?,
            }
        }
        self.stored().insert(key.hash, key.stored_at);
        Ok(key)
    }

    fn stored(&self) -> MutexGuard<'_, HashMap<ContentHash, Timestamp>> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn compress(body: &[u8]) -> std::io::Result<Vec<u8>> {
    // Setting up a context costs about as much as compressing a page, so contexts are kept for reuse.
    static IDLE: Mutex<Vec<zstd::bulk::Compressor<'static>>> = Mutex::new(Vec::new());
    let idle = || IDLE.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = idle().pop();
    let mut compressor = kept.map_or_else(|| zstd::bulk::Compressor::new(ZSTD_LEVEL), Ok)?;
    let packed = compressor.compress(body);
    idle().push(compressor);
    packed
}
