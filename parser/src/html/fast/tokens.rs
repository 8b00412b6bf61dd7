//! Cuts a whole page into tokens, which are spans of its text. Only what has a character reference is copied.

use std::borrow::Cow;
use std::ops::Range;

use super::open::Open;
use super::scan::{Bytes, ends_a_name, is_space};
use super::{Halt, raw_text};
use crate::html::tag::Tag;
use crate::html::tree::{Attribute, Prefix, Span, Tree};

/// Each is compared with those before it.
const MOST_ATTRIBUTES: usize = 256;

#[derive(Clone, Copy)]
pub enum Token {
    /// Never empty.
    Text(Span),
    Comment(Span),
    /// With its brackets.
    Doctype(Span),
    Start(Named),
    End(Named),
}

#[derive(Clone, Copy)]
pub struct Named {
    pub tag: Tag,
    pub name: Span,
    pub attributes: Span,
    pub is_self_closing: bool,
}

/// Its text has no NUL and no carriage return, and the tree's text opens with a copy of it.
pub struct Tokenizer<'a> {
    text: &'a str,
    bytes: Bytes<'a>,
    at: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, bytes: Bytes(text.as_bytes()), at: 0 }
    }

    /// As it was written, if it is the last token.
    pub fn written(&self, start: &Named) -> &'a str {
        self.text.get(start.name.range().start - 1..self.at).unwrap_or_default()
    }

    /// Most end tags close the element that is open, and to test for that is quicker than to read one.
    #[inline(always)]
    pub fn next(&mut self, tree: &mut Tree, Open { tag, is_svg, .. }: Open) -> Result<Option<Token>, Halt> {
        let (bytes, at) = (self.bytes, self.at);
        Ok(match (bytes.at(at), bytes.at(at + 1)) {
            (0, _) => None,
            (b'<', first) if first.is_ascii_alphabetic() => self.tag(tree, at + 1)?.map(Token::Start),
            (b'<', b'/') if tag.closer().is_some_and(|(closer, length)| bytes.key(at + 2, length + 1) == closer) => {
                let length = tag.name().len();
                self.at = at + length + 3;
                Some(Token::End(Named {
                    tag,
                    name: Span::new(at + 2..at + 2 + length),
                    attributes: Span::default(),
                    is_self_closing: false,
                }))
            }
            (b'<', b'/') if bytes.at(at + 2).is_ascii_alphabetic() => self.tag(tree, at + 2)?.map(Token::End),
            (b'<', _) => Some(self.other_markup(tree, is_svg)?),
            _ => Some(self.text(tree, at)),
        })
    }

    /// The text up to the first `<` at or after `from`.
    #[inline]
    fn text(&mut self, tree: &mut Tree, from: usize) -> Token {
        let (start, end) = (self.at, self.bytes.find_or_ampersand(from, b'<'));
        if self.bytes.at(end) != b'&' {
            self.at = end;
            return Token::Text(Span::new(start..end));
        }
        self.at = self.bytes.find_far(end, b'<').unwrap_or(self.text.len());
        Token::Text(self.decoded(tree, start..self.at, htmlize::Context::General))
    }

    fn decoded(&self, tree: &mut Tree, range: Range<usize>, context: htmlize::Context) -> Span {
        match htmlize::unescape_in(self.text.get(range.clone()).unwrap_or_default(), context) {
            Cow::Borrowed(_) => Span::new(range),
            Cow::Owned(text) => tree.keep(&text),
        }
    }

    fn other_markup(&mut self, tree: &mut Tree, is_in_svg: bool) -> Result<Token, Halt> {
        let (bytes, at) = (self.bytes, self.at);
        let rest = self.text.get(at..).unwrap_or_default();
        let mut up_to_bracket = |from: usize| {
            let end = bytes.find_far(from, b'>').ok_or(Halt::Unsure)?;
            self.at = end + 1;
            Ok(Span::new(from..end))
        };
        match (bytes.at(at + 1), bytes.at(at + 2)) {
            (b'!', _) if rest.starts_with("<!--") => self.comment(at + 4),
            (b'!', _) if bytes.has(at + 2, "doctype") => {
                up_to_bracket(at).map(|span| Token::Doctype(Span::new(at..span.range().end + 1)))
            }
            (b'!', _) if is_in_svg && rest.starts_with("<![CDATA[") => {
                let (start, end) = (at + "<![CDATA[".len(), at + rest.find("]]>").ok_or(Halt::Unsure)?);
                self.at = end + "]]>".len();
                if start < end { Ok(Token::Text(Span::new(start..end))) } else { Err(Halt::Unsure) }
            }
            (b'/', b'>') => Err(Halt::Unsure),
            (b'!' | b'/', _) => up_to_bracket(at + 2).map(Token::Comment),
            (b'?', _) => up_to_bracket(at + 1).map(Token::Comment),
            _ => Ok(self.text(tree, at + 1)),
        }
    }

    fn comment(&mut self, start: usize) -> Result<Token, Halt> {
        let rest = self.bytes.0.get(start..).unwrap_or_default();
        let closed = memchr::memchr_iter(b'>', rest).find_map(|bracket| match &rest[..bracket] {
            b"" | b"-" => Some((0, bracket)),
            [content @ .., b'-', b'-'] | [content @ .., b'-', b'-', b'!'] => Some((content.len(), bracket)),
            _ => None,
        });
        let (length, bracket) = closed.ok_or(Halt::Unsure)?;
        self.at = start + bracket + 1;
        Ok(Token::Comment(Span::new(start..start + length)))
    }

    /// A tag that the page's end cuts short is dropped.
    #[inline]
    fn tag(&mut self, tree: &mut Tree, start: usize) -> Result<Option<Named>, Halt> {
        let bytes = self.bytes;
        let mut at = bytes.skip_plain_name(start);
        let tag = if ends_a_name(bytes.at(at)) && at - start < 8 {
            Tag::of_key(bytes.key(start, at - start))
        } else {
            at = self.rest_of_name(tree, at, ends_a_name);
            Tag::of(tree.bytes(Span::new(start..at)))
        };
        let (name, first) = (Span::new(start..at), tree.attributes.len());
        let (mut is_self_closing, mut seen) = (false, 0);
        // The commonest attribute by far, and most often the first.
        if bytes.word(at) == u64::from_le_bytes(*b" class=\"") {
            let (name, (value, end)) = (Span::new(at + 1..at + 6), self.quoted(tree, at + 8, b'"'));
            tree.attributes.push(Attribute { prefix: Prefix::None, name, value });
            (at, seen) = (end, hash_of(b'c', "class".len()));
        }
        while bytes.at(at) != b'>' {
            at += usize::from(bytes.at(at) == b' ');
            match bytes.at(at) {
                b'>' => break,
                b' ' | b'\n' | b'\t' | b'\x0C' => at += 1,
                b'/' => (at, is_self_closing) = (at + 1, bytes.at(at + 1) == b'>'),
                0 => {
                    self.at = self.text.len();
                    return Ok(None);
                }
                _ => {
                    let (attribute, end) = self.attribute(tree, at);
                    let hash = hash_of(bytes.at(at), attribute.name.range().len());
                    if seen & hash == 0 || is_new(tree, first, attribute.name)? {
                        tree.attributes.push(attribute);
                    }
                    (at, seen) = (end, seen | hash);
                }
            }
        }
        self.at = at + 1;
        Ok(Some(Named { tag, name, attributes: Span::new(first..tree.attributes.len()), is_self_closing }))
    }

    /// Reads on through what is not a lower-case letter, and lowers its case in the tree's copy.
    fn rest_of_name(&self, tree: &mut Tree, from: usize, ends: impl Fn(u8) -> bool) -> usize {
        let end = self.bytes.skip(from, |byte| !ends(byte));
        if let Some(rest) = tree.text.get_mut(from..end) {
            rest.make_ascii_lowercase();
        }
        end
    }

    #[inline]
    fn attribute(&self, tree: &mut Tree, start: usize) -> (Attribute, usize) {
        let bytes = self.bytes;
        let mut end = bytes.skip_plain_name(start);
        let mut at = end;
        if bytes.at(end) != b'=' || end == start {
            // A name may open with `=`.
            let from = end + usize::from(bytes.at(end) == b'=');
            end = self.rest_of_name(tree, from, |byte| ends_a_name(byte) || byte == b'=');
            at = bytes.skip(end, is_space);
        }
        let (value, after) = if bytes.at(at) == b'=' { self.value(tree, at + 1) } else { (Span::default(), at) };
        (Attribute { prefix: Prefix::None, name: Span::new(start..end), value }, after)
    }

    #[inline]
    fn value(&self, tree: &mut Tree, from: usize) -> (Span, usize) {
        let bytes = self.bytes;
        let start = bytes.skip(from, is_space);
        let quote @ (b'"' | b'\'') = bytes.at(start) else {
            let end = bytes.skip(start, |byte| !is_space(byte) && byte != b'>');
            return (self.decoded(tree, start..end, htmlize::Context::Attribute), end);
        };
        self.quoted(tree, start + 1, quote)
    }

    #[inline(always)]
    fn quoted(&self, tree: &mut Tree, start: usize, quote: u8) -> (Span, usize) {
        let bytes = self.bytes;
        let end = bytes.find_or_ampersand(start, quote);
        if bytes.at(end) != b'&' {
            return (Span::new(start..end), end + 1);
        }
        let end = bytes.find_far(end, quote).unwrap_or(self.text.len());
        (self.decoded(tree, start..end, htmlize::Context::Attribute), end + 1)
    }

    /// The content of an element that holds no markup, whose start tag was the last token. Its end tag is passed.
    pub fn raw_text(&mut self, tree: &mut Tree, tag: Tag) -> Result<Span, Halt> {
        let range = self.at..raw_text::end(self.bytes, self.at, tag).unwrap_or(self.text.len());
        self.at = range.end;
        self.next(tree, Open::DOCUMENT)?;
        let has_references = matches!(tag, Tag::Title | Tag::Textarea);
        Ok(if has_references { self.decoded(tree, range, htmlize::Context::General) } else { Span::new(range) })
    }

    /// For the first line of a `pre` or `textarea`. html5ever keeps or drops a reference to a newline by its spelling.
    pub fn skip_newline(&mut self) -> Result<(), Halt> {
        if self.bytes.has(self.at, "&#") || self.bytes.has(self.at, "&newline") {
            return Err(Halt::Unsure);
        }
        self.at += usize::from(self.bytes.at(self.at) == b'\n');
        Ok(())
    }
}

/// One bit that stands for an attribute's name.
fn hash_of(first: u8, length: usize) -> u64 {
    1 << ((length + 7 * usize::from(first | 0x20)) % 64)
}

/// Of two attributes with one name, the first counts.
#[cold]
fn is_new(tree: &Tree, first: usize, name: Span) -> Result<bool, Halt> {
    let earlier = tree.attributes.get(first..).filter(|all| all.len() < MOST_ATTRIBUTES).ok_or(Halt::Unsure)?;
    Ok(earlier.iter().all(|attribute| tree.bytes(attribute.name) != tree.bytes(name)))
}
