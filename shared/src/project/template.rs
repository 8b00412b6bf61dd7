//! Text with `${…}` placeholders, in which `$${` stands for a literal `${`. Its vars are filled in as it is read.

use std::fmt::Write;

use serde::Serialize;

use super::toml_file::Node;
use super::var_encoding::Within;
use super::vars;
use crate::reading::Carry;
use crate::secret::SecretName;
use crate::text::excerpt;
use crate::window::{Edge, Span};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Template(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    Secret(SecretName),
    /// What a `follow` selector found.
    Value,
    Carry(String),
    /// With its strftime format, if it has one.
    Window(Edge, Option<String>),
}

/// What a request's placeholders stand for, secrets aside.
#[derive(Debug, Clone, Copy)]
pub struct Given<'a> {
    pub value: Option<&'a str>,
    pub carry: &'a Carry,
    pub span: Option<&'a Span>,
}

impl Given<'_> {
    pub const NONE: Given<'static> = Given { value: None, carry: &Carry::new(), span: None };
}

impl Template {
    /// Text in which only secrets may stand.
    pub(super) fn read(node: &Node) -> Option<Self> {
        Self::read_for_link(node)?.without_link(node)?.without_window(node)
    }

    /// A URL in which only secrets may stand.
    pub(super) fn read_url(node: &Node) -> Option<Self> {
        Self::read_start(node)?.without_window(node)
    }

    /// A URL in which the window may stand too.
    pub(super) fn read_start(node: &Node) -> Option<Self> {
        Self::read_within(node, Within::Url)?.without_link(node)
    }

    fn without_window(self, node: &Node) -> Option<Self> {
        if self.names_window() {
            return node.fail("the window can stand only in `start`, the `url` of a `follow`, a body or a query");
        }
        Some(self)
    }

    pub fn names_window(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Window(..)))
    }

    pub(super) fn without_link(self, node: &Node) -> Option<Self> {
        if self.0.iter().any(|part| matches!(part, Part::Value | Part::Carry(_))) {
            return node.fail("`${value}` and `${carry:NAME}` come from a link, and this has none");
        }
        Some(self)
    }

    /// Text in which a link's values may stand too.
    pub(super) fn read_for_link(node: &Node) -> Option<Self> {
        Self::read_within(node, Within::Text)
    }

    /// Like [`Self::read_for_link`], and each var is encoded for where it stands, unless it is the whole text.
    pub(super) fn read_within(node: &Node, within: Within) -> Option<Self> {
        let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), node.raw_text()?);
        let within = if vars::sole_name(rest.trim()).is_some() { Within::Text } else { within };
        // The text before `text`, with a digit for each placeholder.
        let mut earlier = String::new();
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                text.extend([before, "${"]);
                rest = after;
                continue;
            }
            let (inner, after) =
                split_at_close(after).or_else(|| node.fail("a `${` is not closed; write `$${` for a literal one"))?;
            text.push_str(before);
            rest = after;
            if let Some(name) = inner.strip_prefix("var:") {
                let is_opening = earlier.is_empty() && text.trim().is_empty();
                text.push_str(&within.encode(&node.require_var(name)?, &format!("{earlier}{text}"), rest));
                // A site's address is often copied with a slash at its end.
                if matches!(within, Within::Url) && text.ends_with('/') && rest.starts_with('/') && is_opening {
                    text.pop();
                }
                continue;
            }
            earlier.extend([&text, "0"]);
            parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
            parts.push(placeholder(node, &node.fill_vars(inner)?)?);
        }
        text.push_str(rest);
        parts.extend((!text.is_empty()).then_some(Part::Text(text)));
        Some(Self(parts))
    }

    pub(super) fn of(parts: Vec<Part>) -> Self {
        Self(parts)
    }

    pub fn parts(&self) -> &[Part] {
        &self.0
    }

    pub fn has_secrets(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Secret(_)))
    }

    /// Fills in a link's values and the window, and leaves each secret as its placeholder. `encode` is given each
    /// value and the text before it. Nothing, if a value is absent.
    pub fn fill(&self, given: Given, encode: impl Fn(&str, &str) -> String) -> Option<String> {
        let (Given { value, carry, span }, mut filled) = (given, String::new());
        for part in &self.0 {
            match part {
                Part::Text(text) => filled.push_str(text),
                Part::Secret(name) => write!(filled, "{name}").ok()?,
                Part::Value => filled.push_str(&encode(value?, &filled)),
                Part::Carry(name) => filled.push_str(&encode(carry.get(name)?, &filled)),
                // These marks are the source's own, as in `/${start:%Y/%m/%d}/`, and harm no query or form.
                Part::Window(edge, format) => {
                    let written = encode(&span?.write(*edge, format.as_deref())?, &filled);
                    filled.push_str(&written.replace("%2F", "/").replace("%3A", ":"));
                }
            }
        }
        Some(filled)
    }
}

/// What stands before the `}` that closes a placeholder, and what follows it. A var may stand within a secret's name.
fn split_at_close(text: &str) -> Option<(&str, &str)> {
    let of_vars: usize =
        text.split_inclusive('}').take_while(|piece| piece.contains(vars::OPENING)).map(str::len).sum();
    let close = of_vars + text[of_vars..].find('}')?;
    Some((&text[..close], &text[close + 1..]))
}

fn placeholder(node: &Node, inner: &str) -> Option<Part> {
    if let Some(name) = SecretName::parse(inner) {
        node.uses_secret(&name);
        return Some(Part::Secret(name));
    }
    let (name, format) = inner.split_once(':').map_or((inner, None), |(name, format)| (name, Some(format)));
    if let Ok(edge) = name.parse() {
        let sample = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
        if format.is_some_and(|format| !format.contains('%') || jiff::fmt::strtime::format(format, &sample).is_err()) {
            return node.fail(format!("{} has no strftime format; write it like ${{{edge}:%Y-%m-%d}}", excerpt(inner)));
        }
        return Some(Part::Window(edge, format.map(str::to_owned)));
    }
    match inner.strip_prefix("carry:") {
        Some(name) if !name.is_empty() => Some(Part::Carry(name.to_owned())),
        _ if inner == "value" => Some(Part::Value),
        _ => node.fail(format!(
            "unknown placeholder {}; there are ${{var:NAME}}, ${{env:NAME}}, ${{file:PATH}}, ${{value}}, ${{carry:NAME}}, \
             ${{start}}, ${{end}} and ${{last}}, and `$${{` is a literal `${{`",
            excerpt(inner)
        )),
    }
}
