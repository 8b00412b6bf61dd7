//! Splits a file into records. A record is given only once its header, block and trailer have all been seen,
//! and no length that a file declares is trusted with memory.
//!
//! The `warc` crate does not serve here: it takes a file cut within a header for a whole one, buffers without
//! bound, and gives no offsets.

use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use super::fields::{BadLines, Fields};
use super::input::Input;
use super::{Position, WarcError};
use crate::text::excerpt;

/// The most that a WARC header, or an HTTP one, may take.
pub(super) const MOST_HEADER_BYTES: u64 = 1 << 20;
const VERSIONS: [&[u8]; 2] = [b"WARC/1.0", b"WARC/1.1"];
const LONGEST_VERSION_LINE: u64 = 16;
pub(super) const TRAILER: &[u8] = b"\r\n\r\n";
const CUT: &str = "the file ends within this record; it was cut short, so copy or download it again";

pub(super) struct Record {
    pub at: Position,
    /// Its `WARC-Type`, in lower case.
    pub kind: String,
    pub fields: Fields,
    /// As much of the block's start as was asked for.
    pub block: Vec<u8>,
    /// The length of the whole block.
    pub length: u64,
}

pub(super) struct Records {
    file: PathBuf,
    input: Input,
    is_first: bool,
}

enum Fault {
    Format(String),
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<&str> for Fault {
    fn from(cause: &str) -> Self {
        Self::Format(cause.to_owned())
    }
}

impl Records {
    pub fn open(file: &Path) -> Result<Self, WarcError> {
        let unreadable = |error: io::Error| WarcError::Unreadable { file: file.to_owned(), cause: error.to_string() };
        Ok(Self { file: file.to_owned(), input: Input::open(file).map_err(unreadable)?, is_first: true })
    }

    /// The next record. `keep` says, from its type, how many bytes of its block are wanted.
    pub fn next(&mut self, keep: impl FnOnce(&str) -> u64) -> Result<Option<Record>, WarcError> {
        let has_more = self.skip_blank_lines();
        let at = self.input.position();
        let record = match has_more {
            Ok(true) => self.read(at, keep).map(Some),
            Ok(false) if self.is_first => Err("this is not a WARC file: it is empty".into()),
            Ok(false) => Ok(None),
            Err(error) => Err(error.into()),
        };
        self.is_first = false;
        record.map_err(|fault| match fault {
            Fault::Format(cause) => self.damaged(at, cause),
            Fault::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => self.damaged(at, CUT.to_owned()),
            Fault::Io(error) if error.raw_os_error().is_some() => self.damaged(at, format!("cannot read: {error}")),
            Fault::Io(error) => self.damaged(at, format!("the gzip data is damaged: {error}")),
        })
    }

    pub fn damaged(&self, at: Position, cause: String) -> WarcError {
        WarcError::Damaged { file: self.file.clone(), at, cause }
    }

    /// Some writers leave more than the trailer between records. Says whether anything follows.
    fn skip_blank_lines(&mut self) -> io::Result<bool> {
        loop {
            match self.input.fill_buf()?.first() {
                Some(b'\r' | b'\n') => self.input.consume(1),
                next => return Ok(next.is_some()),
            }
        }
    }

    fn read(&mut self, at: Position, keep: impl FnOnce(&str) -> u64) -> Result<Record, Fault> {
        self.version()?;
        let fields = self.fields()?;
        let kind = fields.get("warc-type").ok_or("the record has no WARC-Type")?.to_ascii_lowercase();
        let length = fields.get("content-length").ok_or("the record has no Content-Length")?;
        let not_a_length = |_| Fault::Format(format!("the record's Content-Length, {}, is no length", excerpt(length)));
        let length: u64 = length.parse().map_err(not_a_length)?;

        let block = self.up_to(length.min(keep(&kind)))?;
        io::copy(&mut (&mut self.input).take(length - block.len() as u64), &mut io::sink())?;
        match self.up_to(TRAILER.len() as u64)? {
            trailer if trailer == TRAILER => Ok(Record { at, kind, fields, block, length }),
            trailer if TRAILER.starts_with(&trailer) => Err(CUT.into()),
            _ => Err(Fault::Format(format!(
                "the record does not end after its Content-Length of {length}; that is wrong, or the trailer is missing"
            ))),
        }
    }

    fn version(&mut self) -> Result<(), Fault> {
        let mut line = Vec::new();
        (&mut self.input).take(LONGEST_VERSION_LINE).read_until(b'\n', &mut line)?;
        let line = line.trim_ascii_end();
        if VERSIONS.contains(&line) {
            return Ok(());
        }
        if VERSIONS.iter().any(|version| version.starts_with(line)) && self.input.fill_buf()?.is_empty() {
            return Err(CUT.into());
        }
        let what = if self.is_first { "this is not a WARC file" } else { "no record starts here" };
        let found = excerpt(&String::from_utf8_lossy(line));
        Err(Fault::Format(format!("{what}: found {found} in place of WARC/1.0 or WARC/1.1")))
    }

    fn fields(&mut self) -> Result<Fields, Fault> {
        let (mut lines, mut input) = (Vec::new(), (&mut self.input).take(MOST_HEADER_BYTES));
        loop {
            let start = lines.len();
            input.read_until(b'\n', &mut lines)?;
            match &lines[start..] {
                b"\r\n" | b"\n" => break,
                [.., b'\n'] => {}
                _ if input.limit() == 0 => return Err("the record's header does not end".into()),
                _ => return Err(CUT.into()),
            }
        }
        Ok(Fields::parse(&lines, BadLines::Refuse).ok_or("the record's header has a line that is not `Name: value`")?)
    }

    fn up_to(&mut self, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&mut self.input).take(count).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
