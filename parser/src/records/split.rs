//! A record of a CSV file, and whether its quotes add up.
//!
//! Most fields end at the next delimiter or quote, and csv-core splits the others. It takes any input for well-formed,
//! so it is fed a field at a time and each field's raw text is checked.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::header::{self, MAX_COLUMNS};
use super::lines::{self, Lines, MAX_RECORD_BYTES};
use super::search::Line;

#[derive(Debug, Default)]
pub struct Record {
    pub delimiter: u8,
    /// The line that it starts on.
    pub line: usize,
    /// A quote in it is not doubled, so where its fields end is not known.
    pub has_stray_quote: bool,
    fields: Vec<Field>,
    has_quote: bool,
    /// It always has a line end, so a reader that wants more is within quotes.
    written: String,
    reader: Reader,
    unquoted: Vec<u8>,
}

#[derive(Debug)]
enum Field {
    Written(Range<usize>),
    Unquoted(String),
}

impl Record {
    pub fn new(delimiter: u8) -> Self {
        Self { delimiter, reader: ReaderBuilder::new().delimiter(delimiter).build(), ..Self::default() }
    }

    /// Becomes the next record that has any text, if there is one.
    pub fn read(&mut self, lines: &mut Lines) -> Result<bool, String> {
        let has_text = |text: &str| !text.chars().all(lines::is_padding);
        while let Some(line) = lines.next()? {
            let mut next = has_text(line).then_some(0);
            self.written.clear();
            self.fields.clear();
            self.add(line.trim_start_matches('\u{feff}'));
            (self.line, self.has_stray_quote) = (lines.number, false);
            self.has_quote = memchr::memchr(b'"', self.written.as_bytes()).is_some();
            if next.is_some() && !self.has_quote {
                next = Some(self.read_delimited_fields());
            }
            while let Some(start) = next {
                if self.fields.len() == MAX_COLUMNS {
                    return Err(format!("line {} has more than {MAX_COLUMNS} fields, which is the most", self.line));
                }
                next = self.read_field(start, lines)?;
            }
            // A stray quote may have swallowed other records, and nothing says how many.
            if self.has_stray_quote && lines.number > self.line {
                return Err(self.unclosed());
            }
            if self.fields.iter().any(|field| has_text(self.text_of(field))) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn add(&mut self, line: &str) {
        self.written.extend([line, if line.ends_with(['\r', '\n']) { "" } else { "\n" }]);
    }

    /// Takes the fields of a line with no quote that end in a delimiter, up to the most. Gives where the next starts.
    fn read_delimited_fields(&mut self) -> usize {
        let mut start = 0;
        for end in memchr::memchr_iter(self.delimiter, self.written.as_bytes()).take(MAX_COLUMNS) {
            self.fields.push(Field::Written(start..end));
            start = end + 1;
        }
        start
    }

    /// Gives where the next field starts, if there is one.
    fn read_field(&mut self, start: usize, lines: &mut Lines) -> Result<Option<usize>, String> {
        let rest = &self.written[start..];
        // A quote opens a field only as its first byte after the indent.
        let indented = rest.trim_start_matches(|c| matches!(c, ' ' | '\t') && c as u8 != self.delimiter);
        let opening = self.written.len() - indented.len();
        let (text, end) = match indented.strip_prefix('"').map(|quoted| quoted.find('"')) {
            None => {
                let length = memchr::memchr3(self.delimiter, b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
                (start..start + length, start + length)
            }
            Some(Some(length)) => (opening + 1..opening + 1 + length, opening + length + 2),
            Some(None) => return self.read_quoted_field(opening, lines),
        };
        match self.written.as_bytes().get(end) {
            Some(mark) if [self.delimiter, b'\r', b'\n'].contains(mark) => {
                self.fields.push(Field::Written(text));
                Ok((*mark == self.delimiter).then_some(end + 1))
            }
            _ => self.read_quoted_field(opening, lines),
        }
    }

    /// One that has more quotes than its two, text after those, or several lines.
    fn read_quoted_field(&mut self, start: usize, lines: &mut Lines) -> Result<Option<usize>, String> {
        let (mut end, mut length) = (start, 0);
        let is_last = loop {
            self.unquoted.resize(self.written.len(), 0);
            let (result, read, given) =
                self.reader.read_field(&self.written.as_bytes()[end..], &mut self.unquoted[length..]);
            (end, length) = (end + read, length + given);
            if let ReadFieldResult::Field { record_end } = result {
                break record_end;
            }
            self.add(lines.next()?.ok_or_else(|| self.unclosed())?);
            if self.written.len() > MAX_RECORD_BYTES {
                return Err(format!("{}; it may have a quote that is not closed", lines::too_long(self.line)));
            }
        };
        let raw = &self.written[start..end - 1];
        let whole = raw.trim_end();
        match whole.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inner) if !inner.contains('"') || !inner.replace("\"\"", "").contains('"') => {
                let text = String::from_utf8_lossy(&self.unquoted[..length - (raw.len() - whole.len())]);
                self.fields.push(Field::Unquoted(text.into_owned()));
            }
            _ => {
                self.has_stray_quote |= !is_prose(whole, self.delimiter);
                self.fields.push(Field::Written(start..start + whole.len()));
            }
        }
        Ok((!is_last).then_some(end))
    }

    fn unclosed(&self) -> String {
        let advice = "mend the file, or set `skip_rows` if that is above the header";
        format!("a quote that opens in the record at line {} is not closed; {advice}", self.line)
    }

    pub fn width(&self) -> usize {
        self.fields.len()
    }

    fn text_of<'a>(&'a self, field: &'a Field) -> &'a str {
        match field {
            Field::Written(range) => &self.written[range.clone()],
            Field::Unquoted(text) => text,
        }
    }

    pub fn get(&self, column: usize) -> Option<&str> {
        let field = self.text_of(self.fields.get(column)?);
        if !self.has_quote {
            return Some(field);
        }
        // `="007"` is how a file keeps a spreadsheet from dropping the zeros.
        let guarded = field.trim_ascii().strip_prefix("=\"").and_then(|field| field.strip_suffix('"'));
        Some(guarded.filter(|text| !text.contains('"')).unwrap_or(field))
    }

    /// The first field from this column on that has text.
    pub fn text_from(&self, column: usize) -> Option<&str> {
        (column..).map_while(|column| self.get(column)).find(|text| !text.trim().is_empty())
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|column| self.get(column))
    }

    pub fn labelled(&self) -> Line {
        Line { number: self.line, labels: self.texts().map(header::label).collect() }
    }

    pub fn written(&self) -> &str {
        self.written.trim_end_matches(['\r', '\n'])
    }
}

/// A file that quotes nothing may still have a value such as `"Weird Al" Yankovic`.
fn is_prose(field: &str, delimiter: u8) -> bool {
    let is_paired = field.matches('"').count().is_multiple_of(2) && !field.ends_with('"');
    let is_within_word = field.split('"').nth(2).is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    is_paired && !is_within_word && !field.contains("\\\"") && !field.contains([char::from(delimiter), '\r', '\n'])
}
