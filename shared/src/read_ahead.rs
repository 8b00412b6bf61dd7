//! A large body, unpacked on a thread of its own while its earlier bytes are parsed.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver};

use crate::payload::BUFFER;

/// Many readers want only a file's first lines, and start no thread.
const CHUNKS_ALONE: usize = 8;
const CHUNKS_WAITING: usize = 4;

type Source = Box<dyn Read + Send>;

/// Dropping it stops the thread at its next chunk.
pub(crate) struct ReadAhead {
    chunks: Chunks,
    count: usize,
    chunk: io::Cursor<Vec<u8>>,
}

enum Chunks {
    Here(Source),
    /// The last is empty, or an error.
    Ahead(Receiver<io::Result<Vec<u8>>>),
}

impl ReadAhead {
    pub fn new(source: impl Read + Send + 'static) -> Self {
        Self { chunks: Chunks::Here(Box::new(source)), count: 0, chunk: io::Cursor::default() }
    }

    fn next_chunk(&mut self) -> io::Result<Vec<u8>> {
        self.count += 1;
        if self.count == CHUNKS_ALONE {
            let (sender, receiver) = mpsc::sync_channel(CHUNKS_WAITING);
            if let Chunks::Here(mut source) = std::mem::replace(&mut self.chunks, Chunks::Ahead(receiver)) {
                let read_on = move || {
                    loop {
                        let chunk = read_chunk(&mut source);
                        let is_last = !chunk.as_ref().is_ok_and(|chunk| !chunk.is_empty());
                        if sender.send(chunk).is_err() || is_last {
                            break;
                        }
                    }
                };
                std::thread::Builder::new().name("creel-unpack".to_owned()).spawn(read_on)?;
            }
        }
        let chunk = match &mut self.chunks {
            Chunks::Here(source) => read_chunk(source)?,
            Chunks::Ahead(receiver) => receiver.recv().map_err(|_| io::Error::other("its reading was cut short"))??,
        };
        if chunk.is_empty() {
            (self.chunks, self.count) = (Chunks::Here(Box::new(io::empty())), 0);
        }
        Ok(chunk)
    }
}

fn read_chunk(source: &mut Source) -> io::Result<Vec<u8>> {
    let mut chunk = vec![0; BUFFER];
    let length = source.read(&mut chunk)?;
    chunk.truncate(length);
    Ok(chunk)
}

impl BufRead for ReadAhead {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.chunk.fill_buf()?.is_empty() {
            self.chunk = io::Cursor::new(self.next_chunk()?);
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.chunk.consume(count);
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
