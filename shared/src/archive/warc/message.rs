//! The HTTP message in a record's block, as the fetcher would have seen it: no codings, and no credentials.

use std::borrow::Cow;

use url::Url;

use super::coding;
use super::fields::{BadLines, Fields};
use super::record::MOST_HEADER_BYTES;
use crate::response::Headers;
use crate::web_url::bare;

/// Kept among an imported response's headers, so that a revisit in a later import can find it.
pub(super) const RECORD_ID: &str = "warc-record-id";
pub(super) const PAYLOAD_DIGEST: &str = "warc-payload-digest";

/// Common Crawl stores bodies decoded, and puts this before the headers that no longer hold.
const RENAMED: &str = "x-crawler-";
const FRAMING: [&str; 3] = ["content-length", "content-encoding", "transfer-encoding"];

pub(super) struct Message<'a> {
    first_line: &'a [u8],
    fields: Fields,
    payload: &'a [u8],
}

/// Whether a header speaks of how the body was sent or recorded, and not of the body that the archive holds.
pub(super) fn describes_wrapping(name: &str) -> bool {
    FRAMING.contains(&name.strip_prefix(RENAMED).unwrap_or(name)) || [RECORD_ID, PAYLOAD_DIGEST].contains(&name)
}

impl<'a> Message<'a> {
    pub fn parse(block: &'a [u8]) -> Option<Self> {
        let head = block.get(..MOST_HEADER_BYTES as usize).unwrap_or(block);
        let mut lines = head.split_inclusive(|&byte| byte == b'\n');
        let first_line = lines.next()?;
        let mut end = first_line.len();
        for line in lines {
            end += line.len();
            if matches!(line, b"\r\n" | b"\n") {
                let fields = Fields::parse(&block[first_line.len()..end], BadLines::Skip)?;
                return Some(Self { first_line, fields, payload: &block[end..] });
            }
        }
        None
    }

    /// The final response and its status, past any `100 Continue` or `103 Early Hints`.
    pub fn response(mut block: &'a [u8]) -> Option<(u16, Self)> {
        loop {
            let message = Self::parse(block)?;
            message.word(0).filter(|version| version.starts_with("HTTP/"))?;
            let status = message.word(1)?.parse().ok().filter(|status| (100..1000).contains(status))?;
            if status >= 200 || !message.payload.starts_with(b"HTTP/") {
                return Some((status, message));
            }
            block = message.payload;
        }
    }

    pub fn method(&self) -> Option<&'a str> {
        self.word(0).filter(|word| http::Method::from_bytes(word.as_bytes()).is_ok())
    }

    fn word(&self, place: usize) -> Option<&'a str> {
        let word = self.first_line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(place)?;
        str::from_utf8(word).ok()
    }

    /// The headers to archive, followed by those of the record's `marks` that it has.
    pub fn headers(&self, marks: &[(&str, Option<&str>)]) -> Headers {
        let kept = self.fields.iter().filter(|(name, _)| !describes_wrapping(name));
        let kept: Vec<_> = kept.map(|(name, value)| (name, without_credentials(name, value))).collect();
        let marks = marks.iter().filter_map(|&(name, value)| Some((name, value?.as_bytes())));
        kept.iter().map(|(name, value)| (*name, value.as_bytes())).chain(marks).collect()
    }

    pub fn payload(&self) -> &'a [u8] {
        self.payload
    }

    /// The body without its codings, or why it cannot be had whole.
    pub fn body(&self, max_body: u64) -> Result<Vec<u8>, String> {
        if let Some(length) = self.announced_length().filter(|&length| length > self.payload.len() as u64) {
            return Err(format!("the body has {} of the {length} bytes in its Content-Length", self.payload.len()));
        }
        let lists = self.fields.all("content-encoding").chain(self.fields.all("transfer-encoding"));
        let mut codings: Vec<_> = lists.flat_map(|list| list.split(',')).map(|c| c.trim().to_lowercase()).collect();
        // A proxy may repeat `chunked`, which is only ever applied once.
        codings.dedup_by(|a, b| a == b && a == "chunked");
        let decode = |body, coding: &String| coding::decode(coding, body, max_body);
        match codings.iter().rev().try_fold(self.payload.to_vec(), decode)? {
            body if body.len() as u64 > max_body => Err(coding::too_large(max_body)),
            body => Ok(body),
        }
    }

    fn announced_length(&self) -> Option<u64> {
        let has = |name| self.fields.get(name).is_some();
        let counts_coded_bytes = has("x-crawler-content-encoding") && !has("x-crawler-content-length");
        let length = self.fields.get("content-length").filter(|_| !has("transfer-encoding") && !counts_coded_bytes);
        length?.parse().ok()
    }
}

/// An http or https URL as the archive keeps it. WARC 1.0 writers such as wget wrap it in `<>`.
pub(super) fn web_url(text: &str) -> Option<Url> {
    Url::parse(unwrapped(text)).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(bare)
}

pub(super) fn unwrapped(uri: &str) -> &str {
    uri.strip_prefix('<').and_then(|uri| uri.strip_suffix('>')).unwrap_or(uri)
}

/// Cuts the userinfo from a header that holds a URL, and leaves the rest as it was written.
fn without_credentials<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    let cut = || {
        let (scheme, rest) = value.split_once("//").filter(|(scheme, _)| !scheme.contains(['/', '?', '#']))?;
        let userinfo = rest.split(['/', '?', '#']).next()?.rfind('@')?;
        Some(Cow::Owned(format!("{scheme}//{}", &rest[userinfo + 1..])))
    };
    matches!(name, "location" | "content-location").then(cut).flatten().unwrap_or(Cow::Borrowed(value))
}
