//! Removes HTTP's transfer and content codings. A body comes out whole and within its limit, or not at all.

use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use httparse::Status;

use crate::payload::GZIP_MAGIC;
use crate::text::excerpt;

const BROTLI_BUFFER: usize = 16 << 10;

pub(super) fn too_large(max_body: u64) -> String {
    format!("the body is larger than `max_body` ({max_body} bytes); raise it and import the file again")
}

/// Removes one coding, named in lower case.
pub(super) fn decode(coding: &str, coded: Vec<u8>, max_body: u64) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    let mut unpack = |decoder: &mut dyn Read| {
        decoder.take(max_body.saturating_add(1).saturating_sub(body.len() as u64)).read_to_end(&mut body).map(drop)
    };
    let decoded = match coding {
        "chunked" => {
            return unchunk(&coded).ok_or_else(|| "the body's chunks are damaged or incomplete".to_owned());
        }
        // Servers label the empty body of a redirect or a 204 as they would a page.
        _ if coded.is_empty() => return Ok(coded),
        "gzip" | "x-gzip" => gunzip(&coded, unpack),
        // The standard means zlib's wrapping, but some servers send the bare stream.
        "deflate" if has_zlib_header(&coded) => unpack(&mut ZlibDecoder::new(&coded[..])),
        "deflate" => unpack(&mut DeflateDecoder::new(&coded[..])),
        "br" => unpack(&mut brotli::Decompressor::new(&coded[..], BROTLI_BUFFER)),
        "zstd" => zstd::Decoder::with_buffer(&coded[..]).and_then(|mut decoder| unpack(&mut decoder)),
        "" | "identity" | "none" => return Ok(coded),
        // A common mistake, which browsers overlook.
        charset if encoding_rs::Encoding::for_label(charset.as_bytes()).is_some() => return Ok(coded),
        unknown => return Err(format!("the body has the unknown coding {}", excerpt(unknown))),
    };
    match decoded {
        _ if body.len() as u64 > max_body => Err(too_large(max_body)),
        Ok(()) => Ok(body),
        Err(error) => Err(format!("the body does not decode as {coding}: {error}")),
    }
}

/// Reads every member and, as browsers do, overlooks what follows the last.
fn gunzip(mut coded: &[u8], mut unpack: impl FnMut(&mut dyn Read) -> io::Result<()>) -> io::Result<()> {
    loop {
        unpack(&mut GzDecoder::new(&mut coded))?;
        if !coded.starts_with(&GZIP_MAGIC) {
            return Ok(());
        }
    }
}

fn has_zlib_header(coded: &[u8]) -> bool {
    matches!(*coded, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}

fn unchunk(mut chunks: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::with_capacity(chunks.len());
    loop {
        // httparse would read an empty line as the last chunk.
        chunks.first().filter(|digit| digit.is_ascii_hexdigit())?;
        let Ok(Status::Complete((start, size))) = httparse::parse_chunk_size(chunks) else { return None };
        if size == 0 {
            return Some(body);
        }
        let (chunk, rest) = chunks[start..].split_at_checked(size.try_into().ok()?)?;
        body.extend_from_slice(chunk);
        chunks = rest.strip_prefix(b"\r\n")?;
    }
}
