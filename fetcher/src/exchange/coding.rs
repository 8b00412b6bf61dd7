//! The content codings that the HTTP client leaves on a body.

use std::io::Read;

use creel_shared::payload::Spool;
use creel_shared::response::Headers;
use flate2::bufread::MultiGzDecoder;

use crate::exchange::Received;
use crate::failure::Failure;

/// Servers also put charsets and words like `none` in `Content-Encoding`. Browsers ignore those.
const CODINGS: &str =
    "aes128gcm br brotli bzip2 compress dcb dcz deflate exi gzip lz4 lzma pack200-gzip sdch snappy xz zstd";

pub(crate) fn remove(received: Received, max_body: u64) -> Result<Received, Failure> {
    let values = received.headers.iter().filter(|(name, _)| *name == "content-encoding");
    let words = values.flat_map(|(_, value)| value.split(',')).map(|word| word.trim().to_ascii_lowercase());
    let is_coding = |word: &String| CODINGS.split(' ').any(|known| known == word.strip_prefix("x-").unwrap_or(word));
    let codings: Vec<String> = words.filter(is_coding).collect();
    // An error's status says more than its coding, and may call for a retry or a login.
    if codings.is_empty() || received.body.size() == 0 || received.status >= 400 {
        return Ok(received);
    }
    let codings = codings.join(", ");
    if !matches!(&*codings, "gzip" | "x-gzip") {
        return Err(Failure::lasting(format!(
            "the body has the Content-Encoding {codings}, which cannot be decoded; \
             try Accept-Encoding = \"identity\" in `headers`"
        )));
    }
    let damaged = |why| Failure::passing(format!("the {codings} body was cut short or damaged: {why}"));
    let mut inflated = MultiGzDecoder::new(received.body.open().map_err(Failure::of_keeping)?);
    let (mut body, mut buffer) = (Spool::default(), vec![0; 64 << 10]);
    while let count @ 1.. = inflated.read(&mut buffer).map_err(damaged)? {
        if body.size() + count as u64 > max_body {
            return Err(Failure::too_large(max_body));
        }
        body.push(&buffer[..count]).map_err(Failure::of_keeping)?;
    }
    let kept = received.headers.iter().filter(|(name, _)| !matches!(*name, "content-encoding" | "content-length"));
    let headers: Headers = kept.map(|(name, value)| (name, value.as_bytes())).collect();
    Ok(Received { headers, body: body.finish().map_err(Failure::of_keeping)?, ..received })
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
