//! `next = { form, set }`: which form of a page leads to the next, and how a form's entries are written.

use std::borrow::Cow;
use std::collections::BTreeMap;

use encoding_rs::Encoding;
use serde::Serialize;
use url::form_urlencoded;

use super::css::CssSelector;
use super::pattern::{self, Compiled};
use super::selector::Selector;
use super::template::Template;
use super::toml_file::{Node, Section};

/// How every multipart boundary begins.
const BOUNDARY: &str = "creel-";

#[derive(Debug, Serialize)]
pub struct Submission {
    /// Fallbacks, in order.
    pub form: Vec<Compiled<CssSelector>>,
    pub set: BTreeMap<String, FieldValue>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldValue {
    Constant(Template),
    Found(Box<Selector>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Enctype {
    UrlEncoded,
    Multipart,
    Plain,
}

/// One name and value that a form sends.
pub struct Entry<'a> {
    pub name: Cow<'a, str>,
    pub value: Cow<'a, str>,
    /// It is a file input, with no file chosen.
    pub is_file: bool,
}

impl Submission {
    pub(super) fn read(next: &Section) -> Option<Self> {
        let field = |(name, node): &(&str, Node)| Some(((*name).to_owned(), FieldValue::read(node)?));
        let set = next.get("set", Node::entries).unwrap_or_default().iter().filter_map(field).collect();
        if next.require("form", r#"give the CSS of the form to submit, such as "form#search""#)?.is_table() {
            return next.node("form")?.fail(r#"give the CSS alone, such as "form#search"; its fields go in `set`"#);
        }
        Some(Self { form: next.each("form", pattern::css), set })
    }

    pub fn selectors(&self) -> impl Iterator<Item = &Selector> {
        self.set.values().filter_map(|value| match value {
            FieldValue::Found(selector) => Some(&**selector),
            FieldValue::Constant(_) => None,
        })
    }
}

impl FieldValue {
    fn read(node: &Node) -> Option<Self> {
        Some(match node {
            _ if node.is_table() => Self::Found(Box::new(Selector::read(node)?)),
            _ if node.is_text() => Self::Constant(Template::read(node)?),
            _ => Self::Constant(Template::of(vec![super::Part::Text(node.literal()?.text)])),
        })
    }
}

impl Enctype {
    pub fn named(name: &str) -> Self {
        match &*name.to_ascii_lowercase() {
            "multipart/form-data" => Self::Multipart,
            "text/plain" => Self::Plain,
            _ => Self::UrlEncoded,
        }
    }

    /// The entries as the HTML standard writes them. Nothing, if those bytes are not UTF-8, as an archived body is.
    pub fn write(self, entries: &[Entry], encoding: &'static Encoding) -> Option<String> {
        let bytes = |text: &str| encoding.encode(&with_crlf(text)).0.into_owned();
        let text = |text: &str| String::from_utf8(bytes(text)).ok();
        let escaped = |text: &str| form_urlencoded::byte_serialize(&bytes(text)).collect::<String>();
        let write = |Entry { name, value, is_file }: &Entry| {
            Some(match self {
                Self::UrlEncoded => format!("{}={}", escaped(name), escaped(value)),
                Self::Plain => format!("{}={}\r\n", text(name)?, text(value)?),
                Self::Multipart => {
                    let name = text(name)?.replace("\r\n", "%0D%0A").replace('"', "%22");
                    let file = if *is_file { "; filename=\"\"\r\nContent-Type: application/octet-stream" } else { "" };
                    format!("Content-Disposition: form-data; name=\"{name}\"{file}\r\n\r\n{}", text(value)?)
                }
            })
        };
        let parts: Vec<String> = entries.iter().map(write).collect::<Option<_>>()?;
        Some(match self {
            Self::UrlEncoded => parts.join("&"),
            Self::Plain => parts.concat(),
            Self::Multipart => {
                let mut boundary = format!("{BOUNDARY}boundary");
                // No text holds its own hash, and a replay finds the same one.
                if parts.iter().any(|part| part.contains(&boundary)) {
                    boundary = format!("{BOUNDARY}{}", &blake3::hash(parts.concat().as_bytes()).to_hex()[..32]);
                }
                parts.iter().map(|part| format!("--{boundary}\r\n{part}\r\n")).collect::<String>()
                    + &format!("--{boundary}--\r\n")
            }
        })
    }

    /// The content type of a body that [`Self::write`] gave. A request is no more than its method, URL and body.
    pub fn content_type_of(body: &str) -> Cow<'static, str> {
        let Some((first_line, _)) = body.split_once("\r\n") else { return "application/x-www-form-urlencoded".into() };
        match first_line.strip_prefix("--").filter(|line| line.starts_with(BOUNDARY) && !line.contains('=')) {
            Some(boundary) => format!("multipart/form-data; boundary={}", boundary.trim_end_matches('-')).into(),
            None => "text/plain".into(),
        }
    }
}

fn with_crlf(text: &str) -> Cow<'_, str> {
    match text.contains(['\r', '\n']) {
        true => text.replace("\r\n", "\n").replace('\r', "\n").replace('\n', "\r\n").into(),
        false => text.into(),
    }
}
