//! What can go wrong with a WARC file, and where in it.

use std::path::PathBuf;
use std::{fmt, io};

use crate::archive::ArchiveError;

#[derive(Debug, thiserror::Error)]
pub enum WarcError {
    #[error("cannot read {}: {cause}", file.display())]
    Unreadable { file: PathBuf, cause: String },
    #[error("{}, {at}: {cause}", file.display())]
    Damaged { file: PathBuf, at: Position, cause: String },
    #[error("{} changed while it was being imported; import it again once it is complete", file.display())]
    Changed { file: PathBuf },
    #[error("cannot write the WARC file")]
    Write(#[source] io::Error),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
}

/// A place in a file. In a gzip file, `offset` is where a member starts, as in a CDX index.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub offset: u64,
    /// How far into the gzip member, once it is unpacked.
    pub unpacked: u64,
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unpacked {
            0 => write!(f, "byte {}", self.offset),
            unpacked => write!(f, "byte {} (byte {unpacked} of that gzip member, unpacked)", self.offset),
        }
    }
}
