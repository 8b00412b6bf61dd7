//! A selector: one step that finds, then steps that narrow what was found. It is the same for rows,
//! columns, links and verdicts.

use indexmap::IndexMap;
use regex::Regex;
use serde::Serialize;
use serde_json_path::JsonPath;

use super::css::CssSelector;
use super::expression::{Columns, Expression};
use super::field_name::FieldName;
use super::meta::Meta;
use super::pattern::{self, Compiled};
use super::toml_file::{Literal, Node, Section};
use super::xpath::XPath;

/// The keys that find. A selector has one, or none if it looks at its row itself.
const FINDERS: [&str; 7] = ["css", "xpath", "jsonld", "js", "field", "meta", "first"];
pub(super) const KEYS: [&str; 14] =
    ["css", "xpath", "jsonld", "js", "field", "meta", "first", "from", "text", "attr", "json", "regex", "map", "expr"];

#[derive(Debug, Clone, Serialize)]
pub struct Selector {
    pub find: Find,
    /// With none, the row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Outside>,
    /// With none, all the text that a reader sees.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<TextKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attr: Option<String>,
    /// Fallbacks, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub json: Vec<Compiled<JsonPath>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<Compiled<Regex>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<IndexMap<String, Literal>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expr: Option<Expression>,
}

/// Each list holds fallbacks, in order.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Find {
    /// The row itself, or the page where there is no row.
    Here,
    /// Nothing: `expr` computes the value.
    Computed,
    Css(Vec<Compiled<CssSelector>>),
    Xpath(Vec<Compiled<XPath>>),
    /// Types, without `https://schema.org/`.
    JsonLd(Vec<String>),
    /// Names as they are written, such as `window.__data`.
    Js(Vec<String>),
    Field(Vec<FieldName>),
    Meta(Meta),
    /// These have taken over the `from`, `text` and `attr` that stood beside the list.
    First(Vec<Selector>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outside {
    Page,
    Parent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum TextKind {
    /// Without its children's.
    Own,
    /// With the markup inside it.
    Html,
}

impl Selector {
    /// One that finds, and has no other step.
    pub fn bare(find: Find) -> Self {
        Self { find, from: None, text: None, attr: None, json: Vec::new(), regex: None, map: None, expr: None }
    }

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
        Self::read_among(section, None)
    }

    /// A column's selector, whose `expr` can read the columns above it.
    pub(super) fn read_among(section: &Section, columns: Option<Columns>) -> Option<Self> {
        let selects = KEYS.iter().any(|key| !matches!(*key, "map" | "from" | "expr") && section.node(key).is_some());
        if !selects && section.node("expr").is_none() {
            return section.lacks(
                "nothing is selected; give `css`, `xpath`, `jsonld`, `js`, `field`, `json`, `attr`, `regex`, `meta` \
                 or `expr`",
            );
        }
        if !selects {
            section.forbid(&["map", "from"], "this is for what is selected, and `expr` stands alone");
        }
        let find = if selects { find(section, columns) } else { Some(Find::Computed) };
        if section.node("attr").is_some() {
            section.forbid(&["text"], "`attr` is read in place of the text; keep one of them");
        }
        let from = section.get("from", Node::choice);
        let text = section.get("text", Node::choice);
        let attr = section.get("attr", attr);
        let json = section.each("json", pattern::json_path);
        let regex = section.get("regex", pattern::regex);
        let map = section.get("map", map);
        let expr = section.get("expr", |node| Expression::read(node, selects, columns));
        let mut selector = Self { find: find?, from, text, attr, json, regex, map, expr };
        selector.hand_down();
        Some(selector)
    }

    fn hand_down(&mut self) {
        match &mut self.find {
            Find::First(choices) => {
                let (from, text, attr) = (self.from.take(), self.text.take(), self.attr.take());
                for choice in choices {
                    choice.from = choice.from.or(from);
                    if choice.leaves().any(Self::gives_elements) {
                        (choice.text, choice.attr) = (text, attr.clone());
                    }
                    choice.hand_down();
                }
            }
            // Every row would find the same, so it is looked for once.
            Find::Xpath(paths) if paths.iter().all(|path| path.starts_at_the_root()) => self.from = Some(Outside::Page),
            _ => {}
        }
    }

    /// The selector itself or, for `first`, those that it chooses among.
    pub fn leaves(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match &self.find {
            Find::First(choices) => Box::new(choices.iter().flat_map(Self::leaves)),
            _ => Box::new(std::iter::once(self)),
        }
    }

    /// Its leaves, and the `meta` that its expressions name.
    pub(super) fn parts(&self) -> Vec<&Self> {
        let mut parts = match &self.find {
            Find::First(choices) => choices.iter().flat_map(Self::parts).collect(),
            _ => vec![self],
        };
        parts.extend(self.expr.iter().flat_map(Expression::metas));
        parts
    }

    /// Whether the first step needs an element, of HTML or XML, to work on.
    pub fn needs_html(&self) -> bool {
        self.leaves().all(|leaf| match leaf.find {
            Find::Css(_) | Find::Xpath(_) | Find::JsonLd(_) => true,
            Find::Here => leaf.attr.is_some() || leaf.text.is_some(),
            _ => false,
        })
    }

    /// Whether the first step needs JSON to work on.
    pub fn needs_json(&self) -> bool {
        self.leaves().all(|leaf| matches!(leaf.find, Find::Here) && !leaf.needs_html() && !leaf.json.is_empty())
    }

    /// Whether the first step needs a record with named fields.
    pub fn needs_fields(&self) -> bool {
        self.leaves().all(|leaf| matches!(leaf.find, Find::Field(_)))
    }

    /// Whether anything that it gives comes from the body.
    pub fn reads_body(&self) -> bool {
        self.leaves().any(|leaf| !matches!(leaf.find, Find::Meta(_) | Find::Computed))
    }

    /// Whether what it finds can still be an element, in which `css` and `attr` can look further.
    pub(super) fn gives_elements(&self) -> bool {
        let finds_elements = match &self.find {
            Find::Css(_) | Find::Xpath(_) | Find::Field(_) => true,
            Find::First(choices) => choices.iter().any(Self::gives_elements),
            Find::Here | Find::Computed | Find::JsonLd(_) | Find::Js(_) | Find::Meta(_) => false,
        };
        let narrows = self.text.is_some() || self.attr.is_some() || !self.json.is_empty() || self.regex.is_some();
        finds_elements && !narrows && self.map.is_none() && self.expr.is_none()
    }
}

fn find(section: &Section, columns: Option<Columns>) -> Option<Find> {
    let mut given = FINDERS.into_iter().filter(|key| section.node(key).is_some());
    let Some(key) = given.next() else { return Some(Find::Here) };
    let why = format!("`{key}` already finds; keep one of them, or try both in turn with `first`");
    section.forbid(&given.collect::<Vec<_>>(), &why);
    if matches!(key, "meta" | "jsonld" | "js") {
        section.forbid(&["attr", "text"], &format!("this reads an element, and `{key}` gives none; keep one of them"));
    }
    Some(match key {
        "css" => Find::Css(section.each(key, pattern::css)),
        "xpath" => Find::Xpath(section.each(key, XPath::read)),
        "jsonld" => Find::JsonLd(section.each(key, schema_type)),
        "js" => Find::Js(section.each(key, js_name)),
        "field" => Find::Field(section.each(key, FieldName::read)),
        "first" => {
            let choices = section.each(key, |node| Selector::read_among(&Selector::section(node, &[])?, columns));
            Find::First(Some(choices).filter(|choices| !choices.is_empty())?)
        }
        _ => Find::Meta(section.get(key, Meta::read)?),
    })
}

/// The name in `Product`, `schema:Product` or `https://schema.org/Product`.
pub fn schema_name(written: &str) -> &str {
    written.trim().trim_end_matches('/').rsplit(['/', ':', '#']).next().unwrap_or_default()
}

fn schema_type(node: &Node) -> Option<String> {
    node.written(r#""Product""#, |text| {
        Some(schema_name(text).to_owned()).filter(|name| !name.is_empty() && name.chars().all(char::is_alphanumeric))
    })
}

fn attr(node: &Node) -> Option<String> {
    let name = node.text()?.trim();
    if name.is_empty() || name.contains(char::is_whitespace) {
        return node.fail("name one attribute, such as \"href\"");
    }
    Some(name.to_owned())
}

/// The parts of a script's name for a value, without the global object, which may be written or not.
pub fn js_path<'a>(parts: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    parts.into_iter().skip_while(|part| matches!(*part, "window" | "self" | "globalThis" | "this")).collect()
}

fn js_name(node: &Node) -> Option<String> {
    node.written(r#""window.__data" or "App.state"; to look inside the value, add `json`"#, |name| {
        let is_part = |part: &&str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_$-".contains(c));
        let path = js_path(name.split('.'));
        (!path.is_empty() && path.iter().all(is_part)).then(|| name.to_owned())
    })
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
