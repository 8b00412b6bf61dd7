//! The content codings that the HTTP client leaves on a body.

use std::io::Read;

use creel_shared::coding::decoder;
use creel_shared::payload::{Payload, Spool};
use creel_shared::response::Headers;

use crate::exchange::Received;
use crate::failure::Failure;

/// Servers also put charsets and words like `none` in `Content-Encoding`. Browsers ignore those.
const CODINGS: &str =
    "aes128gcm br brotli bzip2 compress dcb dcz deflate exi gzip lz4 lzma pack200-gzip sdch snappy xz zstd";

pub(crate) fn remove(received: Received, max_body: u64) -> Result<Received, Failure> {
    let values = received.headers.iter().filter(|(name, _)| *name == "content-encoding");
    let words = values.flat_map(|(_, value)| value.split(',')).map(|word| word.trim().to_ascii_lowercase());
    let is_coding = |word: &String| CODINGS.split(' ').any(|known| known == word.strip_prefix("x-").unwrap_or(word));
    let mut codings: Vec<String> = words.filter(is_coding).collect();
    // An application and its proxy may each name the one coding.
    codings.dedup();
    if codings.is_empty() || received.body.size() == 0 {
        return Ok(received);
    }
    let body = match decode(&received.body, &codings.join(", "), max_body) {
        // An error's status says more than its coding, and may call for a retry or a login.
        Err(_) if received.status >= 400 => return Ok(received),
        body => body?,
    };
    let kept = received.headers.iter().filter(|(name, _)| !matches!(*name, "content-encoding" | "content-length"));
    let headers: Headers = kept.map(|(name, value)| (name, value.as_bytes())).collect();
    Ok(Received { headers, body, ..received })
}

fn decode(coded: &Payload, coding: &str, max_body: u64) -> Result<Payload, Failure> {
    let Some(mut plain) = coded.open().and_then(|coded| decoder(coding, coded)).map_err(Failure::of_keeping)? else {
        return Err(Failure::lasting(format!(
            "the body has the Content-Encoding {coding}, which cannot be decoded; \
             try Accept-Encoding = \"identity\" in `headers`"
        )));
    };
    let damaged = |why| Failure::passing(format!("the body was cut short or damaged: {coding}: {why}"));
    let (mut body, mut buffer) = (Spool::default(), vec![0; 64 << 10]);
    while let count @ 1.. = plain.read(&mut buffer).map_err(damaged)? {
        if body.size() + count as u64 > max_body {
            return Err(Failure::too_large(max_body));
        }
        body.push(&buffer[..count]).map_err(Failure::of_keeping)?;
    }
    body.finish().map_err(Failure::of_keeping)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn removed(coding: &str, body: &[u8], max_body: u64) -> Result<Received, Failure> {
        let headers = [("content-encoding", coding.as_bytes())].into_iter().collect();
        remove(Received { status: 200, headers, body: body.to_vec().into() }, max_body)
    }

    #[test]
    fn x_gzip_is_decoded_up_to_max_body() {
        let mut packed = Vec::new();
        flate2::read::GzEncoder::new(&b"hello"[..], flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        let received = removed("X-Gzip", &packed, 5).unwrap();
        assert_eq!((received.small_body(), received.headers.get("content-encoding")), (&b"hello"[..], None));
        assert_eq!(removed("gzip, gzip", &packed, 5).unwrap().small_body(), b"hello");
        assert!(removed("x-gzip", &packed, 4).err().unwrap().reason.contains("max_body"));
    }

    #[test]
    fn a_coding_that_is_left_is_named_and_a_word_that_is_no_coding_is_ignored() {
        for coding in ["compress", "x-bzip2", "gzip, br"] {
            let failure = removed(coding, b"packed", 9).err().unwrap();
            assert!(!failure.may_pass && failure.reason.contains(&format!("Content-Encoding {coding},")));
        }
        for word in ["identity", "utf-8", "none", ""] {
            assert_eq!(removed(word, b"plain", 9).unwrap().small_body(), b"plain");
        }
    }
}
