//! A selector: one step that finds, then steps that narrow what was found. It is the same for rows,
//! columns, links and verdicts.

use std::fmt::Display;
use std::ops::Deref;

use indexmap::IndexMap;
use regex::Regex;
use serde::{Serialize, Serializer};
use serde_json_path::JsonPath;

use super::problem::Place;
use super::toml_file::{Literal, Node, Section};
use crate::response::Headers;
use crate::text::{excerpt, suggestion};

pub(super) const KEYS: [&str; 6] = ["css", "meta", "attr", "json", "regex", "map"];

#[derive(Debug, Clone, Serialize)]
pub struct Selector {
    pub find: Find,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attr: Option<String>,
    /// Fallbacks, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub json: Vec<Compiled<JsonPath>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<Compiled<Regex>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<IndexMap<String, Literal>>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Find {
    /// The row itself, or the page where there is no row.
    Here,
    /// Fallbacks, in order.
    Css(Vec<Compiled<scraper::Selector>>),
    Meta(Meta),
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Meta {
    Url,
    ParentUrl,
    FetchedAt,
    ContentHash,
    /// In lower case.
    Header(String),
    Carry {
        name: String,
        #[serde(skip)]
        place: Place,
    },
}

/// A compiled pattern with the text that it came from.
#[derive(Debug, Clone)]
pub struct Compiled<T> {
    pub text: String,
    compiled: T,
}

impl<T> Deref for Compiled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.compiled
    }
}

impl<T> Serialize for Compiled<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(serializer)
    }
}

impl Selector {
    /// A table that holds a selector and nothing else.
    pub(super) fn read(node: &Node) -> Option<Self> {
        Self::read_from(&Self::section(node, &[])?)
    }

    /// A table that holds a selector and the keys `beside` it.
    pub(super) fn section<'a>(node: &Node<'a>, beside: &[&str]) -> Option<Section<'a>> {
        if !node.is_table() {
            return node.fail(r#"expected a selector, such as { css = "h1" } or { json = "$.name" }"#);
        }
        node.section(&[&KEYS, beside].concat())
    }

    pub(super) fn read_from(section: &Section) -> Option<Self> {
        if KEYS.iter().all(|key| *key == "map" || section.node(key).is_none()) {
            return section.lacks("nothing is selected; give `css`, `json`, `attr`, `regex` or `meta`");
        }
        let find = if let Some(node) = section.node("meta") {
            section.forbid(&["css", "attr"], "this reads an element, and `meta` gives text; keep one of them");
            meta(node).map(Find::Meta)
        } else if section.node("css").is_some() {
            Some(Find::Css(section.each("css", css)))
        } else {
            Some(Find::Here)
        };
        let attr = section.get("attr", attr);
        let json = section.each("json", json_path);
        let regex = section.get("regex", regex);
        let map = section.get("map", map);
        Some(Self { find: find?, attr, json, regex, map })
    }

    /// Whether the first step needs an element to work on.
    pub fn needs_html(&self) -> bool {
        matches!(self.find, Find::Css(_)) || self.attr.is_some()
    }

    /// Whether the first step needs JSON to work on.
    pub fn needs_json(&self) -> bool {
        matches!(self.find, Find::Here) && self.attr.is_none() && !self.json.is_empty()
    }

    /// Whether what it finds is still an element, in which `css` and `attr` can look further.
    pub(super) fn gives_elements(&self) -> bool {
        self.needs_html() && self.attr.is_none() && self.json.is_empty() && self.regex.is_none() && self.map.is_none()
    }
}

fn compile<T, E: Display>(node: &Node, what: &str, parse: impl FnOnce(&str) -> Result<T, E>) -> Option<Compiled<T>> {
    let text = node.text()?;
    match parse(text) {
        Ok(compiled) => Some(Compiled { text: text.to_owned(), compiled }),
        Err(why) => node.fail(format!("{} is not {what}: {why}", excerpt(text))),
    }
}

fn css(node: &Node) -> Option<Compiled<scraper::Selector>> {
    // scraper's own messages name its parser's tokens, which tell a user less than these do.
    compile(node, "a CSS selector", |text| {
        scraper::Selector::parse(text).map_err(|_| {
            if text.contains("::text") || text.contains("::attr") {
                "leave out ::text and ::attr(); an element gives its text, and `attr` reads an attribute"
            } else if text.contains(":contains") {
                ":contains() is not CSS; select by structure, and narrow the text with `regex`"
            } else if text.starts_with('/') {
                "it looks like XPath"
            } else {
                "check its brackets, quotes and pseudo-classes"
            }
        })
    })
}

fn json_path(node: &Node) -> Option<Compiled<JsonPath>> {
    compile(node, "a JSONPath", |text| {
        let why = |error| if text.starts_with('$') { format!("{error}") } else { "it must start with `$`".to_owned() };
        JsonPath::parse(text).map_err(why)
    })
}

pub(super) fn regex(node: &Node) -> Option<Compiled<Regex>> {
    // The last line of a syntax error is its cause; those before it draw the pattern.
    let cause = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
    compile(node, "a regex", |text| Regex::new(text).map_err(cause))
}

fn attr(node: &Node) -> Option<String> {
    let name = node.text()?.trim();
    if name.is_empty() || name.contains(char::is_whitespace) {
        return node.fail("name one attribute, such as \"href\"");
    }
    Some(name.to_owned())
}

fn meta(node: &Node) -> Option<Meta> {
    const NAMES: [&str; 6] = ["url", "parent_url", "fetched_at", "content_hash", "header:NAME", "carry:NAME"];
    let text = node.text()?;
    if let Some(name) = text.strip_prefix("carry:") {
        return Some(Meta::Carry { name: name.trim().to_owned(), place: node.place() });
    }
    match (text, text.strip_prefix("header:").map(|name| name.trim().to_ascii_lowercase())) {
        ("url", _) => Some(Meta::Url),
        ("parent_url", _) => Some(Meta::ParentUrl),
        ("fetched_at", _) => Some(Meta::FetchedAt),
        ("content_hash", _) => Some(Meta::ContentHash),
        (_, Some(name)) if Headers::is_private(&name) => node.fail(format!("{name} is private and is never stored")),
        (_, Some(name)) if !name.is_empty() => Some(Meta::Header(name)),
        _ => node.fail(format!("{} is not known about a response; {}", excerpt(text), suggestion(text, NAMES))),
    }
}

fn map(node: &Node) -> Option<IndexMap<String, Literal>> {
    let entries = node.entries()?;
    if entries.is_empty() {
        return node.fail("an empty map would reject every row");
    }
    let mut map: IndexMap<_, _> =
        entries.iter().filter_map(|(text, value)| Some((text.trim().to_owned(), value.literal()?))).collect();
    // The order means nothing, so it must not reach the parser version.
    map.sort_keys();
    Some(map)
}
