//! Removes HTTP's transfer and content codings. A body comes out whole and within its limit, or not at all.

use std::io::Read;

use httparse::Status;

use crate::coding::decoder;
use crate::text::excerpt;

pub(super) fn too_large(max_body: u64) -> String {
    format!("the body is larger than `max_body` ({max_body} bytes); raise it and import the file again")
}

/// Removes one coding, named in lower case.
pub(super) fn decode(coding: &str, coded: Vec<u8>, max_body: u64) -> Result<Vec<u8>, String> {
    match coding {
        "chunked" => return unchunk(&coded).ok_or_else(|| "the body's chunks are damaged or incomplete".to_owned()),
        // Servers label the empty body of a redirect or a 204 as they would a page.
        _ if coded.is_empty() => return Ok(coded),
        "" | "identity" | "none" => return Ok(coded),
        // A common mistake, which browsers overlook.
        charset if encoding_rs::Encoding::for_label(charset.as_bytes()).is_some() => return Ok(coded),
        _ => {}
    }
    let (mut body, damaged) = (Vec::new(), |error| format!("the body does not decode as {coding}: {error}"));
    let plain = decoder(coding, &coded[..]).map_err(damaged)?;
    let plain = plain.ok_or_else(|| format!("the body has the unknown coding {}", excerpt(coding)))?;
    match plain.take(max_body.saturating_add(1)).read_to_end(&mut body) {
        _ if body.len() as u64 > max_body => Err(too_large(max_body)),
        decoded => decoded.map(|_| body).map_err(damaged),
    }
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
