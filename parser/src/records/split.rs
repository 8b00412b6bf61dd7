//! Splits lines into the fields of RFC 4180, and notes where the quotes do not add up.
//!
//! The csv crate is not used because it takes any input for well-formed: a quote that is never closed swallows the
//! rest of a file without a word, and a space before a quote splits the field.

use memchr::{memchr, memchr3};

use super::header::{self, Labels, MAX_COLUMNS};
use super::lines::{self, Lines, MAX_RECORD_BYTES};

#[derive(Debug, Default)]
pub struct Record {
    pub delimiter: u8,
    /// The line that it starts on.
    pub line: usize,
    /// A quote in it is not doubled, so where its fields end is not known.
    pub has_stray_quote: bool,
    written: String,
    /// The fields, end to end.
    text: String,
    ends: Vec<usize>,
}

impl Record {
    pub fn new(delimiter: u8) -> Self {
        Self { delimiter, ..Self::default() }
    }

    /// Becomes the next record that has any text, if there is one.
    pub fn read(&mut self, lines: &mut Lines) -> Result<bool, String> {
        while let Some(line) = lines.next()? {
            line.trim_start_matches('\u{feff}').clone_into(&mut self.written);
            (self.line, self.has_stray_quote) = (lines.number, false);
            self.text.clear();
            self.ends.clear();
            let mut end = self.read_field(0, lines)?;
            while self.written.as_bytes().get(end) == Some(&self.delimiter) {
                if self.ends.len() == MAX_COLUMNS {
                    return Err(format!("line {} has more than {MAX_COLUMNS} fields, which is the most", self.line));
                }
                end = self.read_field(end + 1, lines)?;
            }
            // A stray quote may have swallowed other records, and nothing says how many.
            if self.has_stray_quote && lines.number > self.line {
                return Err(self.unclosed());
            }
            if !self.text.chars().all(lines::is_padding) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Gives the place of the delimiter or line end after it.
    fn read_field(&mut self, start: usize, lines: &mut Lines) -> Result<usize, String> {
        let is_indent = |byte: &&u8| matches!(byte, b' ' | b'\t') && **byte != self.delimiter;
        let first = start + self.written.as_bytes()[start..].iter().take_while(is_indent).count();
        let (is_quoted, kept) = (self.written.as_bytes().get(first) == Some(&b'"'), self.text.len());
        let rest = if is_quoted { self.read_quoted(first + 1, lines)? } else { start };
        let end = memchr3(self.delimiter, b'\r', b'\n', &self.written.as_bytes()[rest..]);
        let end = end.map_or(self.written.len(), |end| rest + end);
        if !is_quoted {
            self.text.push_str(&self.written[start..end]);
        } else if !self.written[rest..end].trim().is_empty() {
            // A file that quotes nothing may still have a value such as `"Weird Al" Yankovic`.
            let whole = self.written[first..end].trim_end();
            let is_paired = whole.matches('"').count().is_multiple_of(2) && !whole.ends_with('"');
            let is_within_word = self.written[rest..].starts_with(char::is_alphanumeric) || whole.contains("\\\"");
            self.has_stray_quote |=
                !is_paired || is_within_word || whole.contains([char::from(self.delimiter), '\r', '\n']);
            self.text.truncate(kept);
            self.text.push_str(whole);
        }
        self.ends.push(self.text.len());
        Ok(end)
    }

    /// Gives the place after the closing quote.
    fn read_quoted(&mut self, mut at: usize, lines: &mut Lines) -> Result<usize, String> {
        loop {
            let Some(length) = memchr(b'"', &self.written.as_bytes()[at..]) else {
                self.text.push_str(&self.written[at..]);
                at = self.written.len();
                let line = lines.next()?.ok_or_else(|| self.unclosed())?;
                if at + line.len() > MAX_RECORD_BYTES {
                    return Err(format!("{}; it may have a quote that is not closed", lines::too_long(self.line)));
                }
                self.written.push_str(line);
                continue;
            };
            self.text.push_str(&self.written[at..at + length]);
            at += length + 1;
            if self.written.as_bytes().get(at) != Some(&b'"') {
                return Ok(at);
            }
            self.text.push('"');
            at += 1;
        }
    }

    fn unclosed(&self) -> String {
        let advice = "mend the file, or set `skip_rows` if that is above the header";
        format!("a quote that opens in the record at line {} is not closed; {advice}", self.line)
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, column: usize) -> Option<&str> {
        let end = *self.ends.get(column)?;
        let field = &self.text[column.checked_sub(1).map_or(0, |before| self.ends[before])..end];
        // `="007"` is how a file keeps a spreadsheet from dropping the zeros.
        let guarded = field.trim_ascii().strip_prefix("=\"").and_then(|field| field.strip_suffix('"'));
        Some(guarded.filter(|text| !text.contains('"')).unwrap_or(field))
    }

    /// The fields from this column on that have text.
    pub fn texts_from(&self, column: usize) -> impl Iterator<Item = &str> {
        (column..self.count()).filter_map(|column| self.get(column)).filter(|text| !text.trim().is_empty())
    }

    pub fn labels(&self) -> Labels {
        (0..self.count()).map(|column| header::label(self.get(column)?)).collect()
    }

    pub fn written(&self) -> &str {
        self.written.trim_end_matches(['\r', '\n'])
    }
}
