//! What a body is called: by its time and its hash.

use std::fmt;
use std::str::FromStr;

use data_encoding::HEXLOWER;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::Archive;

pub(crate) const ZSTD_LEVEL: i32 = 3;
const KEY_TIME: &str = "%Y/%m/%d/%H%M%S";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ContentHash(blake3::Hash);

impl ContentHash {
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes))
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl From<blake3::Hash> for ContentHash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash)
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HEXLOWER.encode_mut_str(self.as_bytes(), &mut [0; 2 * blake3::OUT_LEN]))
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
    pub(super) fn key(&self, time: Timestamp, hash: ContentHash) -> RawKey {
        let stored_at = Timestamp::from_second(time.as_second()).unwrap_or(time);
        RawKey { source: (*self.source).into(), stored_at, hash }
    }
}
