//! A text file's lines, one at a time and in bounded memory. Bytes that are not of its encoding are an error.

use std::io::BufRead;

use encoding_rs::{Decoder, DecoderResult, UTF_8};

use super::{trailer, unread, workbook};
use crate::body::Body;

pub const MAX_RECORD_BYTES: usize = 16 << 20;
const CHUNK: usize = 32 << 10;

#[derive(PartialEq)]
enum Input {
    Open,
    Ended,
    Damaged,
}

pub struct Lines {
    bytes: Box<dyn BufRead + Send>,
    decoder: Decoder,
    input: Input,
    text: String,
    /// Where in `text` the next line starts.
    at: usize,
    /// Of the line last given, counted from 1.
    pub number: usize,
    /// The trailer's line, at which the lines end.
    end: Option<usize>,
}

impl Lines {
    /// Starts below the lines that `skip_rows` leaves out.
    pub fn open(body: &Body) -> Result<Self, String> {
        let mut lines = Self::from_top(body)?;
        while lines.number < body.page.layout.skip_rows.unwrap_or(0) as usize && lines.next()?.is_some() {}
        Ok(lines)
    }

    pub fn from_top(body: &Body) -> Result<Self, String> {
        Ok(Self { end: trailer::of(body)?.map(|trailer| trailer.line), ..Self::of_all(body)? })
    }

    /// The trailer too.
    pub fn of_all(body: &Body) -> Result<Self, String> {
        let mut bytes = body.payload().open().map_err(unread)?;
        match bytes.fill_buf().map_err(unread)? {
            start if start.starts_with(workbook::ZIP) => {
                return Err(
                    r#"the body is a zip, not text; set format = "zip", or for a workbook, format = "xlsx""#.to_owned()
                );
            }
            start if start.starts_with(workbook::COMPOUND_FILE) => return Err(workbook::OLD_OR_LOCKED.to_owned()),
            // Its byte order mark opens as UTF-16's does, so it would decode, with a NUL after every letter.
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
                return Err("the file is in UTF-32; save it as UTF-8".to_owned());
            }
            [0x1f, 0x8b, ..] => return Err("the body is a gzip file, not text; unpack it first".to_owned()),
            _ => {}
        }
        let decoder = body.label().unwrap_or(UTF_8).new_decoder();
        Ok(Self { bytes, decoder, input: Input::Open, text: String::new(), at: 0, number: 0, end: None })
    }

    /// With its LF, CRLF or CR, if it has one.
    pub fn next(&mut self) -> Result<Option<&str>, String> {
        if self.end == Some(self.number + 1) {
            return Ok(None);
        }
        let mut searched = 0;
        let length = loop {
            let rest = &self.text.as_bytes()[self.at..];
            let end = memchr::memchr2(b'\n', b'\r', &rest[searched..]).map_or(rest.len(), |end| searched + end);
            match &rest[end..] {
                _ if end > MAX_RECORD_BYTES => return Err(too_long(self.number + 1)),
                [b'\r', b'\n', ..] => break end + 2,
                [b'\n', ..] | [b'\r', _, ..] => break end + 1,
                _ if self.input == Input::Ended => break rest.len(),
                _ => searched = end,
            }
            self.decode_more()?;
        };
        let line = &self.text[self.at..self.at + length];
        self.at += length;
        self.number += usize::from(length > 0);
        // DOS ends a file with Ctrl-Z.
        Ok((length > 0).then(|| line.trim_end_matches('\x1a')))
    }

    fn decode_more(&mut self) -> Result<(), String> {
        if self.input == Input::Damaged {
            let (line, encoding) = (self.number + 1, self.decoder.encoding().name());
            return Err(format!(r#"line {line} is not valid {encoding}; set `encoding`, such as "windows-1252""#));
        }
        self.text.drain(..std::mem::take(&mut self.at));
        let bytes = self.bytes.fill_buf().map_err(unread)?;
        let bytes = &bytes[..bytes.len().min(CHUNK)];
        self.text.reserve(4 * CHUNK);
        let (result, read) = self.decoder.decode_to_string_without_replacement(bytes, &mut self.text, bytes.is_empty());
        self.input = match result {
            DecoderResult::Malformed(..) => Input::Damaged,
            DecoderResult::InputEmpty if bytes.is_empty() => Input::Ended,
            _ => Input::Open,
        };
        self.bytes.consume(read);
        Ok(())
    }
}

pub fn too_long(line: usize) -> String {
    format!("the record at line {line} is longer than {} MiB, which is the most", MAX_RECORD_BYTES >> 20)
}

/// What may stand around a record. Files that were joined have byte order marks inside.
pub fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\x1a' | '\0')
}
