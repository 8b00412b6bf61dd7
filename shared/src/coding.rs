//! HTTP's content codings, undone as browsers undo them.

use std::io::{self, BufRead, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};

use crate::payload::GZIP_MAGIC;

const BROTLI_BUFFER: usize = 16 << 10;

/// Nothing, for a coding that is not known by this name, in lower case.
pub fn decoder<'a>(coding: &str, mut coded: impl BufRead + 'a) -> io::Result<Option<Box<dyn Read + 'a>>> {
    // The standard means zlib's wrapping, but some servers send the bare stream.
    let is_wrapped = matches!(*coded.fill_buf()?, [method, flags, ..]
        if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31));
    Ok(Some(match coding {
        "gzip" | "x-gzip" => Box::new(gunzip(coded)),
        "deflate" if is_wrapped => Box::new(ZlibDecoder::new(coded)),
        "deflate" => Box::new(DeflateDecoder::new(coded)),
        "br" => Box::new(brotli::Decompressor::new(coded, BROTLI_BUFFER)),
        "zstd" => Box::new(zstd::Decoder::with_buffer(coded)?),
        _ => return Ok(None),
    }))
}

/// Reads every member, and overlooks what follows the last.
pub fn gunzip(coded: impl BufRead) -> impl Read {
    Members(Some(GzDecoder::new(coded)))
}

struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !buffer.is_empty()) {
            if let count @ 1.. = member.read(buffer)? {
                return Ok(count);
            }
            let has_more = member.get_mut().fill_buf()?.first() == GZIP_MAGIC.first();
            self.0 = self.0.take().filter(|_| has_more).map(|spent| GzDecoder::new(spent.into_inner()));
        }
        Ok(0)
    }
}
