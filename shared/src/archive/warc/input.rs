//! A file's bytes, unpacked if it is gzip, and the position of the next one.
//!
//! Members are unpacked one at a time, since `MultiGzDecoder` does not tell where each starts.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;

use flate2::bufread::GzDecoder;

use super::Position;
use crate::payload::GZIP_MAGIC;

const BUFFER: usize = 64 << 10;

pub(super) struct Input {
    /// None once the last gzip member has ended.
    bytes: Option<Packing>,
    position: Position,
}

enum Packing {
    Plain(BufReader<File>),
    Gzip(Box<BufReader<GzDecoder<BufReader<File>>>>),
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Asked before opening, because opening a pipe waits for its writer.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a regular file, and an import reads each file twice"));
        }
        let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
        let bytes = if file.fill_buf()?.starts_with(&GZIP_MAGIC) { member(file) } else { Packing::Plain(file) };
        Ok(Self { bytes: Some(bytes), position: Position::default() })
    }

    pub fn position(&self) -> Position {
        self.position
    }

    fn leave_spent_members(&mut self) -> io::Result<()> {
        while let Some(Packing::Gzip(unpacked)) = &mut self.bytes
            && unpacked.fill_buf()?.is_empty()
            && let Some(Packing::Gzip(spent)) = self.bytes.take()
        {
            let mut file = spent.into_inner().into_inner();
            self.position = Position { offset: file.stream_position()?, unpacked: 0 };
            if !file.fill_buf()?.is_empty() {
                self.bytes = Some(member(file));
            }
        }
        Ok(())
    }
}

fn member(file: BufReader<File>) -> Packing {
    Packing::Gzip(Box::new(BufReader::with_capacity(BUFFER, GzDecoder::new(file))))
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.leave_spent_members()?;
        match &mut self.bytes {
            Some(Packing::Plain(file)) => file.fill_buf(),
            Some(Packing::Gzip(unpacked)) => unpacked.fill_buf(),
            None => Ok(&[]),
        }
    }

    fn consume(&mut self, count: usize) {
        match &mut self.bytes {
            Some(Packing::Plain(file)) => {
                file.consume(count);
                self.position.offset += count as u64;
            }
            Some(Packing::Gzip(unpacked)) => {
                unpacked.consume(count);
                self.position.unpacked += count as u64;
            }
            None => {}
        }
    }
}

impl Read for Input {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(into)?;
        self.consume(count);
        Ok(count)
    }
}
