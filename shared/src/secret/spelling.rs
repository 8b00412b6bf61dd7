//! The ways in which a server may write a secret that it echoes, and the way back from each.

use std::fmt::Write;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use crate::text::EXCERPT_CHARS;

/// One layer of escaping. A spelling lists its layers, the outermost first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Escape {
    Percent,
    /// As `Percent`, with `+` for a space.
    Form,
    Json,
    Html,
}

const ENTITIES: [(&str, char); 5] = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];

/// A regex for `value`, in which each character but a letter or digit may be escaped in any way.
pub(super) fn pattern(value: &str) -> String {
    let mut pattern = String::new();
    for c in value.chars() {
        if c.is_ascii_alphanumeric() {
            pattern.push(c);
            continue;
        }
        let (code, text) = (u32::from(c), c.to_string());
        let percent: String = text.bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
        let json: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
        let mut ways = format!("(?i-u:{percent}|{json}|&#0*{code};|&#x0*{code:x};)");
        let short = match c {
            '/' | '"' | '\\' => Some(format!("\\{c}")),
            '\n' => Some(r"\n".to_owned()),
            '\r' => Some(r"\r".to_owned()),
            '\t' => Some(r"\t".to_owned()),
            ' ' => Some("+".to_owned()),
            _ => None,
        };
        let entity = ENTITIES.iter().find(|(_, named)| *named == c).map(|(name, _)| format!("&{name};"));
        // The character itself comes last, or `&` would match only the start of `&amp;`.
        for way in short.iter().chain(&entity).chain([&text]) {
            let _ = write!(ways, "|{}", regex::escape(way));
        }
        let _ = write!(pattern, "(?:{ways})");
    }
    pattern
}

/// A regex for a text that ends in the start of `value`: `least` bytes of it or more, and perhaps half an escape.
pub(super) fn cut_pattern(value: &str, least: usize) -> String {
    let piece = |(at, c): (usize, char)| match pattern(&c.to_string()) {
        ways if at < least => ways,
        ways if c.is_ascii_alphanumeric() => format!("(?:{ways}|$)"),
        ways => format!(r"(?:{ways}|(?:[%&\\][%#\\0-9A-Za-z]*)?$)"),
    };
    value.char_indices().take(EXCERPT_CHARS).map(piece).collect::<String>() + "$"
}

/// The layers that turn `value` into `written`, if any do.
pub(super) fn of(written: &str, value: &str) -> Option<Vec<Escape>> {
    use Escape::{Form, Html, Json, Percent};
    let markup: [&[Escape]; 5] = [&[], &[Json], &[Html], &[Html, Json], &[Json, Html]];
    let url: [&[Escape]; 5] = [&[], &[Percent], &[Form], &[Percent, Percent], &[Percent, Form]];
    let mut spellings = markup.iter().flat_map(|markup| url.iter().map(move |url| [*markup, *url].concat()));
    spellings.find(|spelling| read(written, spelling).as_deref() == Some(value))
}

pub(super) fn read(written: &str, spelling: &[Escape]) -> Option<String> {
    spelling.iter().try_fold(written.to_owned(), |text, escape| match escape {
        Escape::Percent => Some(percent_decode_str(&text).decode_utf8().ok()?.into_owned()),
        Escape::Form => read(&text.replace('+', " "), &[Escape::Percent]),
        Escape::Json => serde_json::from_str(&format!("\"{text}\"")).ok(),
        Escape::Html => Some(without_entities(&text)),
    })
}

fn without_entities(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (c, rest) =
            piece.split_once(';').and_then(|(name, rest)| Some((entity(name)?, rest))).unwrap_or(('&', piece));
        plain.push(c);
        plain.push_str(rest);
    }
    plain
}

fn entity(name: &str) -> Option<char> {
    let Some(number) = name.strip_prefix('#') else {
        return ENTITIES.iter().find(|(known, _)| *known == name).map(|(_, c)| *c);
    };
    let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |digits| (digits, 16));
    char::from_u32(u32::from_str_radix(digits, radix).ok()?)
}
