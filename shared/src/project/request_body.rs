//! `method`, `body`, `json_body` and `form`: what every request of a kind sends.
//!
//! A scraped value is always encoded, so it cannot change the body's structure.

use serde::Serialize;
use serde_json::Value as Json;
use url::form_urlencoded;

use super::problem::Place;
use super::query::percent_encode;
use super::template::{Given, Part, Template};
use super::toml_file::{LiteralKind, Node, Section};
use super::var_encoding::{Within, is_in_json_string};
use crate::secret::Context;
use crate::text::excerpt;

const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "QUERY"];

const BODY_KEYS: [&str; 3] = ["json_body", "form", "body"];

#[derive(Debug)]
pub struct RequestBody {
    pub template: Template,
    pub kind: BodyKind,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BodyKind {
    Text,
    Json,
    Form,
    /// A `form` that is sent by GET, whose fields therefore go in the URL.
    Query,
}

impl RequestBody {
    pub(super) fn read(page: &Section, method: &str) -> Option<Self> {
        let mut given = BODY_KEYS.into_iter().filter(|key| page.node(key).is_some());
        let key = given.next()?;
        page.forbid(&given.collect::<Vec<_>>(), &format!("a request has one body; keep this or `{key}`"));
        let node = page.node(key)?;
        let (template, kind) = match key {
            "body" => (Template::read_within(node, Within::body(node.raw_text()?))?, BodyKind::Text),
            "form" => (form(node)?, if method == "GET" { BodyKind::Query } else { BodyKind::Form }),
            _ if node.is_text() => (Template::read_within(node, Within::Json)?, BodyKind::Json),
            _ => {
                let mut parts = Vec::new();
                write_json(node, &mut parts)?;
                (Template::of(parts), BodyKind::Json)
            }
        };
        let body = Self { template, kind, place: node.place() };
        if kind == BodyKind::Json
            && let Err(why) = serde_json::from_str::<Json>(&body.sample())
        {
            return node.fail(format!("this is not JSON: {why}"));
        }
        Some(body)
    }

    /// With `0` for each placeholder, which in JSON may stand both inside a string and for a whole value.
    pub(super) fn sample(&self) -> String {
        self.template.parts().iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "0" }).collect()
    }

    /// Nothing, if a value is absent.
    pub(super) fn fill(&self, given: Given) -> Option<String> {
        self.template.fill(given, |value, before| match self.kind {
            BodyKind::Json => json_value(value, before),
            _ => percent_encode(value),
        })
    }
}

/// As a run's plan has it, by which an interrupted run is resumed.
impl Serialize for RequestBody {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::json!({ "template": self.template, "is_json": self.kind == BodyKind::Json }).serialize(serializer)
    }
}

/// A list gives its name once for each item.
fn form(node: &Node) -> Option<Template> {
    if node.is_text() {
        return node
            .fail(r#"give the fields as a table, such as { q = "lamps" }; text that is encoded goes in `body`"#);
    }
    let encode = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
    let mut parts = Vec::new();
    for (name, field) in node.entries()? {
        for value in field.items().unwrap_or_else(|| vec![field.clone()]) {
            parts.push(Part::Text(format!("{}{}=", if parts.is_empty() { "" } else { "&" }, encode(name))));
            if value.is_table() {
                return value.fail(r#"a form has no nested fields; put a name such as "a.b" or "a[b]" in quotes"#);
            } else if value.is_text() {
                parts.extend(Template::read_for_link(&value)?.parts().iter().map(|part| match part {
                    Part::Text(literal) => Part::Text(encode(literal)),
                    placeholder => placeholder.clone(),
                }));
            } else {
                parts.push(Part::Text(encode(&value.literal()?.text)));
            }
        }
    }
    Some(Template::of(parts))
}

pub(super) fn method(page: &Section) -> &'static str {
    let declared = page.get("method", |node| {
        let text = node.text()?;
        let known = METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(text.trim()));
        known.or_else(|| node.fail(format!("{} is not one of {}", excerpt(text), METHODS.join(", "))))
    });
    declared.unwrap_or(if BODY_KEYS.iter().any(|key| page.node(key).is_some()) { "POST" } else { "GET" })
}

fn write_json(node: &Node, parts: &mut Vec<Part>) -> Option<()> {
    let text = |text: &str| Part::Text(text.to_owned());
    let comma = |place: usize| if place == 0 { "" } else { "," };
    if node.is_table() {
        parts.push(text("{"));
        for (place, (name, member)) in node.entries()?.iter().enumerate() {
            parts.push(Part::Text(format!("{}\"{}\":", comma(place), Context::Json.encode(name))));
            write_json(member, parts)?;
        }
        parts.push(text("}"));
    } else if let Some(items) = node.items() {
        parts.push(text("["));
        for (place, item) in items.iter().enumerate() {
            parts.push(text(comma(place)));
            write_json(item, parts)?;
        }
        parts.push(text("]"));
    } else if node.is_text() {
        parts.push(text("\""));
        parts.extend(Template::read_for_link(node)?.parts().iter().map(|part| match part {
            Part::Text(literal) => Part::Text(Context::Json.encode(literal)),
            placeholder => placeholder.clone(),
        }));
        parts.push(text("\""));
    } else {
        let literal = node.literal()?;
        let quote = if literal.kind == LiteralKind::Text { "\"" } else { "" };
        parts.push(Part::Text(format!("{quote}{}{quote}", literal.text)));
    }
    Some(())
}

/// Outside a string, a value that is written as a JSON number is one, and any other is a string.
fn json_value(value: &str, before: &str) -> String {
    let is_in_string = is_in_json_string(before);
    // The server reads the same text, and a page cannot spell a secret's placeholder.
    let escaped = Context::Json.encode(value).replace('$', "\\u0024");
    if is_in_string || value.parse::<serde_json::Number>().is_ok() { escaped } else { format!("\"{escaped}\"") }
}
