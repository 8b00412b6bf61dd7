//! A response's bytes, which a reader may go through more than once.
//!
//! A large body stays compressed or in a file, so memory does not grow with it. Reading one gives all of its bytes or
//! an error, never fewer.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use crate::archive::{ContentHash, ZSTD_LEVEL};
use crate::text::without_error_number;

/// A body of more bytes than this is never held as it is.
pub const MOST_HELD: usize = 4 << 20;
pub(crate) const BUFFER: usize = 128 << 10;
/// How every gzip member opens.
pub const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Cheap to clone.
#[derive(Debug, Clone)]
pub struct Payload(Form);

#[derive(Debug, Clone)]
enum Form {
    Held(Bytes),
    Plain { file: Arc<File>, size: u64 },
    Packed { object: Object, size: u64, hash: ContentHash },
    Deflated { bytes: Bytes, size: u64 },
}

/// Bytes that are compressed as the archive keeps them.
#[derive(Debug, Clone)]
pub(crate) enum Object {
    Held(Bytes),
    File(Arc<File>),
}

impl Object {
    pub fn unpacked(&self) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Held(bytes) => Box::new(zstd::Decoder::with_buffer(io::Cursor::new(bytes.clone()))?),
            Self::File(file) => Box::new(zstd::Decoder::new(FileReader::new(file))?),
        })
    }
}

impl Payload {
    /// A file's bytes. A large one is read where it lies, each time that it is opened.
    pub fn of_file(path: impl AsRef<Path>) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let found = file.metadata()?;
        if found.is_file() && found.len() > MOST_HELD as u64 {
            return Ok(Self(Form::Plain { file: Arc::new(file), size: found.len() }));
        }
        // A pipe can be read only once, and does not know its size.
        let (mut spool, mut start) = (Spool::default(), Vec::with_capacity(found.len().min(MOST_HELD as u64) as usize));
        if (&file).take(MOST_HELD as u64 + 1).read_to_end(&mut start)? <= MOST_HELD {
            return Ok(start.into());
        }
        io::copy(&mut start.as_slice().chain(&mut file), &mut spool)?;
        spool.finish()
    }

    /// An object whose content is known to have this size and hash.
    pub(crate) fn of_packed(object: Object, size: u64, hash: ContentHash) -> Self {
        Self(Form::Packed { object, size, hash })
    }

    /// A file within a zip, which is known to inflate to this size.
    pub fn of_deflated(bytes: Bytes, size: u64) -> Self {
        Self(Form::Deflated { bytes, size })
    }

    pub fn size(&self) -> u64 {
        match &self.0 {
            Form::Held(bytes) => bytes.len() as u64,
            Form::Plain { size, .. } | Form::Packed { size, .. } | Form::Deflated { size, .. } => *size,
        }
    }

    pub fn hash(&self) -> io::Result<ContentHash> {
        match &self.0 {
            Form::Held(bytes) => Ok(ContentHash::of(bytes)),
            Form::Plain { .. } | Form::Deflated { .. } => {
                Ok(blake3::Hasher::new().update_reader(self.open()?)?.finalize().into())
            }
            Form::Packed { hash, .. } => Ok(*hash),
        }
    }

    /// The bytes, if they are in memory.
    pub fn held(&self) -> Option<&Bytes> {
        if let Form::Held(bytes) = &self.0 { Some(bytes) } else { None }
    }

    /// The very object to archive, if the bytes are kept as that.
    pub(crate) fn packed(&self) -> Option<&Object> {
        if let Form::Packed { object, .. } = &self.0 { Some(object) } else { None }
    }

    /// Reads from the first byte on.
    pub fn open(&self) -> io::Result<Box<dyn BufRead + Send>> {
        let bytes: Box<dyn Read + Send> = match &self.0 {
            Form::Held(bytes) => return Ok(Box::new(io::Cursor::new(bytes.clone()))),
            Form::Plain { file, .. } => Box::new(FileReader::new(file)),
            Form::Packed { object, .. } => object.unpacked()?,
            Form::Deflated { bytes, .. } => {
                Box::new(flate2::bufread::DeflateDecoder::new(io::Cursor::new(bytes.clone())))
            }
        };
        Ok(Box::new(BufReader::with_capacity(BUFFER, Exactly(bytes.take(self.size())))))
    }

    /// The first `most` bytes, or all if there are fewer.
    pub fn start(&self, most: usize) -> io::Result<Bytes> {
        if let Form::Held(bytes) = &self.0 {
            return Ok(bytes.slice(..most.min(bytes.len())));
        }
        let (mut bytes, length) = (Vec::new(), self.size().min(most as u64));
        bytes.try_reserve_exact(length as usize)?;
        self.open()?.take(length).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    pub fn whole(&self) -> io::Result<Bytes> {
        self.start(usize::MAX)
    }
}

impl Default for Payload {
    fn default() -> Self {
        Bytes::new().into()
    }
}

impl From<Bytes> for Payload {
    fn from(bytes: Bytes) -> Self {
        Self(Form::Held(bytes))
    }
}

impl From<Vec<u8>> for Payload {
    fn from(bytes: Vec<u8>) -> Self {
        Bytes::from(bytes).into()
    }
}

impl From<String> for Payload {
    fn from(text: String) -> Self {
        Bytes::from(text).into()
    }
}

impl From<&[u8]> for Payload {
    fn from(bytes: &[u8]) -> Self {
        Bytes::copy_from_slice(bytes).into()
    }
}

/// Reads a file from its start, and keeps its own place, so that several can share the file.
pub(crate) struct FileReader {
    file: Arc<File>,
    at: u64,
}

impl FileReader {
    pub fn new(file: &Arc<File>) -> Self {
        Self { file: file.clone(), at: 0 }
    }
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.at)?;
        self.at += count as u64;
        Ok(count)
    }
}

struct Exactly(io::Take<Box<dyn Read + Send>>);

impl Read for Exactly {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(io::Error::other("the file has become shorter since it was opened"))
            }
            count => Ok(count),
        }
    }
}

/// Collects a body: in memory while it is small, then hashed and compressed into a file that has no name.
#[derive(Default)]
pub struct Spool {
    held: Vec<u8>,
    size: u64,
    spilled: Option<Box<(zstd::Encoder<'static, File>, blake3::Hasher)>>,
}

impl Spool {
    /// With room for a body that is said to have this size, though a claim alone gets little memory.
    pub fn expecting(size: u64) -> Self {
        Self { held: Vec::with_capacity(size.min(1 << 20) as usize), ..Self::default() }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// An error here is the temporary folder's, and says so.
    pub fn push(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.size += bytes.len() as u64;
        if self.size <= MOST_HELD as u64 {
            self.held.extend_from_slice(bytes);
            return Ok(());
        }
        self.spill(bytes).map_err(no_room)
    }

    fn spill(&mut self, bytes: &[u8]) -> io::Result<()> {
        let (encoder, hasher) = &mut **match &mut self.spilled {
            Some(spilled) => spilled,
            none => none.insert(Box::new((zstd::Encoder::new(tempfile::tempfile()?, ZSTD_LEVEL)?, Default::default()))),
        };
        for part in [&std::mem::take(&mut self.held), bytes] {
            hasher.update(part);
            encoder.write_all(part)?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Payload> {
        let Some(spilled) = self.spilled else { return Ok(self.held.into()) };
        let (encoder, hasher) = *spilled;
        let object = Object::File(Arc::new(encoder.finish().map_err(no_room)?));
        Ok(Payload::of_packed(object, self.size, hasher.finalize().into()))
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn no_room(error: io::Error) -> io::Error {
    let cause = error.to_string();
    let (cause, folder) = (without_error_number(&cause), std::env::temp_dir());
    let advice = "make room there, or set TMPDIR to another folder";
    io::Error::new(error.kind(), format!("cannot keep a large body in {}: {cause}; {advice}", folder.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn large() -> Vec<u8> {
        (0..MOST_HELD + 9).map(|at| (at % 251) as u8).collect()
    }

    #[test]
    fn a_body_past_the_limit_leaves_memory_and_reads_back_whole() {
        let (bytes, mut spool) = (large(), Spool::default());
        bytes.chunks(70_001).for_each(|chunk| spool.push(chunk).unwrap());
        let payload = spool.finish().unwrap();
        assert!(payload.held().is_none());
        assert_eq!((payload.size(), payload.hash().unwrap()), (bytes.len() as u64, ContentHash::of(&bytes)));
        assert_eq!(payload.start(3).unwrap(), [0, 1, 2][..]);
        assert!(payload.whole().unwrap() == bytes);
    }

    #[test]
    fn a_file_that_shrinks_is_an_error_and_not_a_shorter_body() {
        let (mut file, bytes) = (tempfile::NamedTempFile::new().unwrap(), large());
        file.write_all(&bytes).unwrap();
        let payload = Payload::of_file(file.path()).unwrap();
        assert_eq!(payload.hash().unwrap(), ContentHash::of(&bytes));
        for length in [MOST_HELD as u64, 100] {
            file.as_file().set_len(length).unwrap();
            assert!(payload.whole().unwrap_err().to_string().contains("shorter"));
        }
    }
}
