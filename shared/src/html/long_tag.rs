//! Counts the attributes of a tag that html5ever has not yet finished. It compares each with all before it, and shows
//! nothing of a tag until its end.

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Text,
    Opening,
    TagName,
    BeforeName,
    Name,
    AfterName,
    BeforeValue,
    Quoted(u8),
    Unquoted,
}

/// It must be begun afresh with each text from which a node was made. It then counts only within one token, and takes
/// no script for a tag.
#[derive(Default)]
pub struct LongTag {
    place: Place,
    pub attributes: usize,
}

impl LongTag {
    pub fn read(&mut self, text: &str) {
        use Place::{AfterName, BeforeName, BeforeValue, Name, Opening, Quoted, TagName, Text, Unquoted};
        for byte in text.bytes() {
            let is_space = byte.is_ascii_whitespace();
            self.place = match (self.place, byte) {
                (Quoted(quote), _) if byte == quote => BeforeName,
                (Quoted(_), _) => self.place,
                (Text | Opening, b'<') | (Opening, b'/') => Opening,
                (Opening, _) if byte.is_ascii_alphabetic() => {
                    self.attributes = 0;
                    TagName
                }
                (Text | Opening, _) | (_, b'>') => Text,
                (Name | AfterName, b'=') => BeforeValue,
                (BeforeValue, b'"' | b'\'') => Quoted(byte),
                (Name | AfterName, _) if is_space => AfterName,
                (BeforeValue, _) if is_space => BeforeValue,
                (BeforeValue | Unquoted, _) if !is_space => Unquoted,
                _ if is_space || byte == b'/' => BeforeName,
                (BeforeName | AfterName, _) => {
                    self.attributes += 1;
                    Name
                }
                (place, _) => place,
            };
        }
    }
}
