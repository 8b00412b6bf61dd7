//! A response's headers, in order, with lower-case names. They are stored as a list of pairs.

use std::borrow::Cow;
use std::fmt;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Headers that hold credentials, which the archive never keeps.
const PRIVATE_HEADERS: [&str; 7] = [
    "set-cookie",
    "set-cookie2",
    "cookie",
    "authorization",
    "proxy-authorization",
    "authentication-info",
    "proxy-authentication-info",
];

/// Collecting them drops the private ones. They share one text, since a replay decodes millions of them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Headers {
    text: String,
    /// Where each header's name starts, where its value starts, and where that ends.
    places: Vec<[usize; 3]>,
}

impl Headers {
    pub fn get(&self, lower_case_name: &str) -> Option<&str> {
        self.iter().find(|(name, _)| *name == lower_case_name).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.places.iter().map(|&[name, value, end]| (&self.text[name..value], &self.text[value..end]))
    }

    pub fn is_private(lower_case_name: &str) -> bool {
        PRIVATE_HEADERS.contains(&lower_case_name)
    }

    fn push(&mut self, name: &str, value: &str) {
        let start = self.text.len();
        self.text.extend([name, value]);
        self.places.push([start, start + name.len(), self.text.len()]);
    }
}

impl<'a> FromIterator<(&'a str, &'a [u8])> for Headers {
    fn from_iter<I: IntoIterator<Item = (&'a str, &'a [u8])>>(all: I) -> Self {
        let mut headers = Self::default();
        for (name, value) in all.into_iter().map(|(name, value)| (name.to_ascii_lowercase(), value)) {
            if !Self::is_private(&name) {
                headers.push(&name, &String::from_utf8_lossy(value));
            }
        }
        headers
    }
}

impl Serialize for Headers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Headers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Pairs)
    }
}

struct Pairs;

#[derive(Deserialize)]
struct Pair<'a>(#[serde(borrow)] Cow<'a, str>, #[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Pairs {
    type Value = Headers;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of names and values")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut pairs: A) -> Result<Headers, A::Error> {
        let mut headers = Headers { text: String::with_capacity(256), places: Vec::with_capacity(8) };
        while let Some(Pair(name, value)) = pairs.next_element()? {
            headers.push(&name, &value);
        }
        Ok(headers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_are_stored_as_pairs_and_read_back_with_their_escapes() {
        let headers = Headers::from_iter([("ETag", &b"\"a\""[..]), ("Cookie", b"b"), ("x", b""), ("y", b"\xff")]);
        let stored = serde_json::to_string(&headers).unwrap();
        assert_eq!(stored, r#"[["etag","\"a\""],["x",""],["y","�"]]"#);
        assert_eq!(serde_json::from_str::<Headers>(&stored).unwrap(), headers);
    }
}
