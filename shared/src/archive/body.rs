//! Bodies: compressed, named by their time and hash, and checked against that name whenever they are read.

use std::fmt;
use std::io::{self, Read};
use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::{Archive, ArchiveError, on_a_core};
use crate::payload::{MOST_HELD, Object, Payload};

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
    pub(super) stored_at: Timestamp,
    pub(super) hash: ContentHash,
}

impl RawKey {
    /// For a body that is only looked at, and is in no archive.
    pub fn unstored(source: &str, hash: ContentHash) -> Self {
        Self { source: source.into(), stored_at: Timestamp::UNIX_EPOCH, hash }
    }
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
    /// A body, exactly as it was received, in memory however large it is.
    pub async fn body(&self, key: &RawKey) -> Result<Vec<u8>, ArchiveError> {
        let whole = self.with_body(key, |body| body.whole()).await?;
        Ok(whole.map_err(|error| ArchiveError::unreadable(&key.to_string(), error))?.into())
    }

    /// A body that is known to be intact.
    pub async fn payload(&self, key: &RawKey) -> Result<Payload, ArchiveError> {
        self.with_body(key, |body| body).await
    }

    /// Hands a body to `read`, on the core that unpacked it.
    pub async fn with_body<T: Send + 'static>(
        &self,
        key: &RawKey,
        read: impl FnOnce(Payload) -> T + Send + 'static,
    ) -> Result<T, ArchiveError> {
        // The key's own source is ignored, so that a source can be renamed by moving its folder.
        let name = self.key(key.stored_at, key.hash).to_string();
        let (object, hash) = (self.store.open(&name).await?, key.hash);
        on_a_core(move || match unpack(object) {
            Ok((body, found)) if found == hash => Ok(read(body)),
            Ok(_) => Err(ArchiveError::damaged(&name, "its content does not have the hash in its name")),
            // The system's errors have a number, and zstd's have none.
            Err(error) if error.raw_os_error().is_some() => Err(ArchiveError::unreadable(&name, error)),
            Err(error) => Err(ArchiveError::damaged(&name, error)),
        })
        .await?
    }

    pub(super) fn key(&self, time: Timestamp, hash: ContentHash) -> RawKey {
        let stored_at = Timestamp::from_second(time.as_second()).unwrap_or(time);
        RawKey { source: (*self.source).into(), stored_at, hash }
    }
}

/// Reads an object to its end for its hash, and keeps what it holds only if that is small.
fn unpack(object: Object) -> io::Result<(Payload, ContentHash)> {
    let (mut rest, mut start) = (object.unpacked()?, Vec::new());
    if rest.by_ref().take(MOST_HELD as u64 + 1).read_to_end(&mut start)? <= MOST_HELD {
        let hash = ContentHash::of(&start);
        return Ok((start.into(), hash));
    }
    let mut hasher = blake3::Hasher::new();
    hasher.update(&start);
    drop(start);
    let hash = ContentHash(hasher.update_reader(rest)?.finalize());
    Ok((Payload::of_packed(object, hasher.count(), hash), hash))
}
