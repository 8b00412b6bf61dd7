//! The version that every manifest line, end record and decision carries.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ArchiveError;

const CURRENT: u32 = 1;

/// A format that this release can read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct Format(u32);

impl Format {
    pub const CURRENT: Self = Self(CURRENT);
}

impl TryFrom<u32> for Format {
    type Error = &'static str;

    fn try_from(version: u32) -> Result<Self, Self::Error> {
        if (1..=CURRENT).contains(&version) { Ok(Self(version)) } else { Err("unknown format") }
    }
}

/// Reads a versioned record, and tells one from a newer release apart from a damaged one.
pub(super) fn decode<T: DeserializeOwned>(key: &str, json: &[u8]) -> Result<T, ArchiveError> {
    decode_text(key, str::from_utf8(json).map_err(|error| ArchiveError::damaged(key, error))?)
}

pub(super) fn decode_text<T: DeserializeOwned>(key: &str, json: &str) -> Result<T, ArchiveError> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    serde_json::from_str(json).map_err(|error| match serde_json::from_str(json) {
        Ok(Versioned { format }) if format > CURRENT => ArchiveError::Newer { key: key.to_owned(), format },
        _ => ArchiveError::damaged(key, error),
    })
}

pub(super) fn encode(key: &str, record: &impl Serialize) -> Result<Vec<u8>, ArchiveError> {
    let mut json = serde_json::to_vec(record).map_err(|error| ArchiveError::unwritable(key, error))?;
    json.push(b'\n');
    Ok(json)
}
