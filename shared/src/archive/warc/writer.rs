//! One WARC 1.1 record as bytes, with its length and digests. No value can break out of its field.

use std::io::{self, Write};

use data_encoding::BASE32;
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use sha1::{Digest, Sha1};

use super::record::TRAILER;

pub(super) struct NewRecord<'a> {
    pub kind: &'static str,
    pub id: &'a str,
    pub time: Timestamp,
    pub fields: &'a [(&'a str, &'a str)],
    pub block: Block<'a>,
}

pub(super) enum Block<'a> {
    Fields(&'a [(&'a str, &'a str)]),
    Http { first_line: &'a str, headers: &'a [(&'a str, &'a str)], payload: &'a [u8] },
}

/// A record id that is the same whenever `name` is, so that two exports of one response agree.
pub(super) fn record_id(name: &str) -> String {
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(name.as_bytes()).finalize_xof().fill(&mut bytes);
    format!("<{}>", uuid::Builder::from_custom_bytes(bytes).as_uuid().urn())
}

impl NewRecord<'_> {
    /// With `gzip` the record is a member of its own, which lets a reader seek to it.
    pub fn write(&self, out: &mut Vec<u8>, gzip: bool) -> io::Result<()> {
        let (content_type, head, payload) = match self.block {
            Block::Fields(fields) => ("application/warc-fields".to_owned(), lines(fields), None),
            Block::Http { first_line, headers, payload } => {
                let head = format!("{first_line}\r\n{}\r\n", lines(headers));
                (format!("application/http; msgtype={}", self.kind), head, Some(payload))
            }
        };
        let block = [head.as_bytes(), payload.unwrap_or_default()];
        let (date, length) = (format!("{:.6}", self.time), (block[0].len() + block[1].len()).to_string());
        let (block_digest, payload_digest) = (digest(&block), payload.map(|payload| digest(&[payload])));

        let mut fields = vec![("WARC-Type", self.kind), ("WARC-Record-ID", self.id), ("WARC-Date", &date)];
        fields.extend(self.fields);
        fields.push(("WARC-Block-Digest", &block_digest));
        fields.extend(payload_digest.as_deref().map(|digest| ("WARC-Payload-Digest", digest)));
        fields.extend([("Content-Type", &*content_type), ("Content-Length", &*length)]);
        let header = format!("WARC/1.1\r\n{}\r\n", lines(&fields));

        let parts = [header.as_bytes(), block[0], block[1], TRAILER];
        if !gzip {
            return parts.iter().try_for_each(|part| out.write_all(part));
        }
        let mut member = GzEncoder::new(out, Compression::default());
        parts.iter().try_for_each(|part| member.write_all(part))?;
        member.try_finish()
    }
}

fn lines(fields: &[(&str, &str)]) -> String {
    let breaks = |c: char| c.is_ascii_control() && c != '\t';
    fields.iter().map(|(name, value)| format!("{name}: {}\r\n", value.replace(breaks, " "))).collect()
}

/// SHA-1 in base 32 is what other tools index and deduplicate by.
fn digest(parts: &[&[u8]]) -> String {
    let hash = parts.iter().fold(Sha1::new(), |hash, part| hash.chain_update(part)).finalize();
    format!("sha1:{}", BASE32.encode(&hash))
}
