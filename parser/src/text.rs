//! Text that a selector found. It remembers where markup stood between two digits, because
//! `173<sup>34</sup>` reads as `17334` and means something else.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Debug, Clone, Default)]
pub struct Text<'a> {
    text: Cow<'a, str>,
    /// The offsets, rising, of digits that only an element's edge parts from the digit before.
    seams: Vec<usize>,
}

impl<'a> Text<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        let text = text.into();
        // Postgres cannot store NUL.
        let text = if memchr::memchr(0, text.as_bytes()).is_some() { Cow::Owned(text.replace('\0', "")) } else { text };
        Self { text, seams: Vec::new() }
    }

    pub fn borrowed(&self) -> Text<'_> {
        Text { text: Cow::Borrowed(&self.text), seams: self.seams.clone() }
    }

    pub fn into_owned(self) -> Text<'static> {
        Text { text: Cow::Owned(self.text.into_owned()), seams: self.seams }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn trimmed(&self) -> &str {
        self.text.trim()
    }

    pub fn with_seams(self, seams: Vec<usize>) -> Self {
        Self { seams, ..self }
    }

    pub fn seams(&self) -> &[usize] {
        &self.seams
    }

    pub fn has_seam(&self) -> bool {
        !self.seams.is_empty()
    }

    /// A part of the text, trimmed, with the seams that lie inside it.
    pub fn part(&self, range: Range<usize>) -> Text<'static> {
        let start = range.end - self.text[range.clone()].trim_start().len();
        let part = self.text[range].trim();
        let later = &self.seams[self.seams.partition_point(|seam| *seam <= start)..];
        let seams = later.iter().map(|seam| seam - start).take_while(|seam| *seam < part.len()).collect();
        Text { text: Cow::Owned(part.to_owned()), seams }
    }
}

/// Joins an element's text nodes, with whitespace collapsed and trimmed.
#[derive(Default)]
pub struct Collapser {
    text: String,
    seams: Vec<usize>,
    written_space: bool,
    implied_space: bool,
    at_edge: bool,
}

impl Collapser {
    pub fn of(text: &str) -> Text<'static> {
        let mut collapser = Self::default();
        collapser.push(text);
        collapser.finish()
    }

    /// An element opens or closes. A block implies a space, which is no grouping mark: the page never wrote it.
    pub fn edge(&mut self, is_block: bool) {
        self.at_edge = true;
        self.implied_space |= is_block;
    }

    pub fn push(&mut self, text: &str) {
        let inner = text.trim();
        self.written_space |= text.starts_with(char::is_whitespace);
        if inner.is_empty() {
            return;
        }
        if is_collapsed(inner) {
            self.push_word(inner);
        } else {
            for word in inner.split_whitespace() {
                self.push_word(word);
                self.written_space = true;
            }
        }
        self.written_space = text.ends_with(char::is_whitespace);
    }

    fn push_word(&mut self, word: &str) {
        let unmarked = self.implied_space || (self.at_edge && !self.written_space);
        let is_seam = unmarked && self.text.ends_with(char::is_numeric) && word.starts_with(char::is_numeric);
        if (self.written_space || self.implied_space) && !self.text.is_empty() {
            self.text.push(' ');
        }
        if is_seam {
            self.seams.push(self.text.len());
        }
        self.text.push_str(word);
        (self.written_space, self.implied_space, self.at_edge) = (false, false, false);
    }

    pub fn finish(self) -> Text<'static> {
        match self.text.contains('\0') {
            true => Text::new(self.text),
            false => Text { text: Cow::Owned(self.text), seams: self.seams },
        }
    }
}

/// Whether a text surely has no whitespace but single spaces, as most have. It reads many bytes at a time.
fn is_collapsed(text: &str) -> bool {
    // UTF-8 opens each space outside ASCII with one of these pairs.
    let may_be_wide = |first: u8, second: u8| {
        (first == 0xC2) & ((second == 0x85) | (second == 0xA0))
            | (first == 0xE1) & (second == 0x9A)
            | (first == 0xE2) & (second <= 0x81)
            | (first == 0xE3) & (second == 0x80)
    };
    let pairs = text.bytes().zip(text.as_bytes().get(1..).unwrap_or_default().iter().copied());
    !pairs.fold(false, |found, (first, second)| {
        found | (first < b' ') | (first == b' ') & (second == b' ') | may_be_wide(first, second)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_space_is_collapsed() {
        for space in (char::MIN..=char::MAX).filter(|c| c.is_whitespace()) {
            assert_eq!(Collapser::of(&format!("a b{space}c")).as_str(), "a b c");
            assert_eq!(Collapser::of(&format!("{space}a {space}b{space}")).as_str(), "a b");
        }
    }
}
