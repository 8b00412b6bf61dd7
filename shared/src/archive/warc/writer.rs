//! One WARC 1.1 record as bytes, with its length and digests. No value can break out of its field.

use std::io::{self, BufRead, Write};

use data_encoding::BASE32;
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use sha1::{Digest, Sha1};

use super::record::TRAILER;
use crate::payload::Payload;

pub(super) struct NewRecord<'a> {
    pub kind: &'static str,
    pub id: &'a str,
    pub time: Timestamp,
    pub fields: &'a [(&'a str, &'a str)],
    pub block: Block<'a>,
}

pub(super) enum Block<'a> {
    Fields(&'a [(&'a str, &'a str)]),
    Http { first_line: &'a str, headers: &'a [(&'a str, &'a str)], payload: &'a Payload },
}

/// A record id that is the same whenever `name` is, so that two exports of one response agree.
pub(super) fn record_id(name: &str) -> String {
    let mut bytes = [0; 16];
    blake3::Hasher::new().update(name.as_bytes()).finalize_xof().fill(&mut bytes);
    format!("<{}>", uuid::Builder::from_custom_bytes(bytes).as_uuid().urn())
}

impl NewRecord<'_> {
    /// With `gzip` the record is a member of its own, which lets a reader seek to it.
    pub fn write(&self, out: &mut dyn Write, gzip: bool) -> io::Result<()> {
        let (content_type, head, payload) = match self.block {
            Block::Fields(fields) => ("application/warc-fields".to_owned(), lines(fields), None),
            Block::Http { first_line, headers, payload } => {
                let head = format!("{first_line}\r\n{}\r\n", lines(headers));
                (format!("application/http; msgtype={}", self.kind), head, Some(payload))
            }
        };
        let nothing = Payload::default();
        let (has_payload, payload) = (payload.is_some(), payload.unwrap_or(&nothing));
        let (date, length) = (format!("{:.6}", self.time), (head.len() as u64 + payload.size()).to_string());
        let (mut of_block, mut of_payload) = (Sha1::new().chain_update(&head), Sha1::new());
        each_chunk(payload, |chunk| {
            of_block.update(chunk);
            of_payload.update(chunk);
            Ok(())
        })?;
        let (block_digest, payload_digest) = (digest(of_block), has_payload.then(|| digest(of_payload)));

        let mut fields = vec![("WARC-Type", self.kind), ("WARC-Record-ID", self.id), ("WARC-Date", &date)];
        fields.extend(self.fields);
        fields.push(("WARC-Block-Digest", &block_digest));
        fields.extend(payload_digest.as_deref().map(|digest| ("WARC-Payload-Digest", digest)));
        fields.extend([("Content-Type", &*content_type), ("Content-Length", &*length)]);
        let header = format!("WARC/1.1\r\n{}\r\n", lines(&fields));

        let write = |out: &mut dyn Write| {
            [&header, &head].iter().try_for_each(|part| out.write_all(part.as_bytes()))?;
            each_chunk(payload, |chunk| out.write_all(chunk))?;
            out.write_all(TRAILER)
        };
        if !gzip {
            return write(out);
        }
        let mut member = GzEncoder::new(out, Compression::default());
        write(&mut member)?;
        member.try_finish()
    }
}

fn each_chunk(payload: &Payload, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut bytes = payload.open()?;
    while let chunk @ [_, ..] = bytes.fill_buf()? {
        let length = chunk.len();
        take(chunk)?;
        bytes.consume(length);
    }
    Ok(())
}

fn lines(fields: &[(&str, &str)]) -> String {
    let breaks = |c: char| c.is_ascii_control() && c != '\t';
    fields.iter().map(|(name, value)| format!("{name}: {}\r\n", value.replace(breaks, " "))).collect()
}

/// SHA-1 in base 32 is what other tools index and deduplicate by.
fn digest(hash: Sha1) -> String {
    format!("sha1:{}", BASE32.encode(&hash.finalize()))
}
