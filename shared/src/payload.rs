//! A response's bytes, which a reader may go through more than once.

use std::io::{self, BufRead};

use bytes::Bytes;

/// Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Payload(Bytes);

impl Payload {
    pub fn size(&self) -> u64 {
        self.0.len() as u64
    }

    /// Reads from the first byte on.
    pub fn open(&self) -> io::Result<Box<dyn BufRead + Send>> {
        Ok(Box::new(io::Cursor::new(self.0.clone())))
    }

    /// The first `most` bytes, or all if there are fewer.
    pub fn start(&self, most: usize) -> io::Result<Bytes> {
        Ok(self.0.slice(..most.min(self.0.len())))
    }

    pub fn whole(&self) -> io::Result<Bytes> {
        self.start(usize::MAX)
    }
}

impl From<Bytes> for Payload {
    fn from(bytes: Bytes) -> Self {
        Self(bytes)
    }
}

impl From<Vec<u8>> for Payload {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<&[u8]> for Payload {
    fn from(bytes: &[u8]) -> Self {
        Self(Bytes::copy_from_slice(bytes))
    }
}
