//! `method`, `body` and `json_body`: what every request of a kind sends.
//!
//! A scraped value is always encoded, so it cannot change the body's structure.

use serde::Serialize;
use serde_json::Value as Json;

use super::problem::Place;
use super::query::percent_encode;
use super::template::{Part, Template};
use super::toml_file::{LiteralKind, Node, Section};
use crate::reading::Carry;
use crate::text::excerpt;

const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "QUERY"];

#[derive(Debug, Serialize)]
pub struct RequestBody {
    pub template: Template,
    pub is_json: bool,
    #[serde(skip)]
    pub place: Place,
}

impl RequestBody {
    pub(super) fn read(page: &Section) -> Option<Self> {
        let Some(node) = page.node("json_body") else {
            let node = page.node("body")?;
            return Some(Self { template: Template::read_for_link(node)?, is_json: false, place: node.place() });
        };
        page.forbid(&["body"], "a request has one body; keep this or `json_body`");
        let template = if node.is_text() {
            Template::read_for_link(node)?
        } else {
            let mut parts = Vec::new();
            write_json(node, &mut parts)?;
            Template::of(parts)
        };
        // `0` may stand both inside a string and for a whole value.
        let sample = template.parts().iter().map(|part| if let Part::Text(text) = part { text.as_str() } else { "0" });
        if let Err(why) = serde_json::from_str::<Json>(&sample.collect::<String>()) {
            return node.fail(format!("this is not JSON: {why}"));
        }
        Some(Self { template, is_json: true, place: node.place() })
    }

    /// Nothing, if a value is absent.
    pub(super) fn fill(&self, value: Option<&str>, carry: &Carry) -> Option<String> {
        self.template.fill(value, carry, |value, before| match self.is_json {
            true => json_value(value, before),
            false => percent_encode(value),
        })
    }
}

pub(super) fn method(page: &Section) -> &'static str {
    let declared = page.get("method", |node| {
        let text = node.text()?;
        let known = METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(text.trim()));
        known.or_else(|| node.fail(format!("{} is not one of {}", excerpt(text), METHODS.join(", "))))
    });
    declared.unwrap_or(if page.node("body").or(page.node("json_body")).is_some() { "POST" } else { "GET" })
}

fn write_json(node: &Node, parts: &mut Vec<Part>) -> Option<()> {
    let text = |text: &str| Part::Text(text.to_owned());
    let comma = |place: usize| if place == 0 { "" } else { "," };
    if node.is_table() {
        parts.push(text("{"));
        for (place, (name, member)) in node.entries()?.iter().enumerate() {
            parts.push(Part::Text(format!("{}\"{}\":", comma(place), escape(name))));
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
            Part::Text(literal) => Part::Text(escape(literal)),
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

/// The inside of a JSON string.
fn escape(text: &str) -> String {
    let quoted = Json::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// Outside a string, a value that is written as a JSON number is one, and any other is a string.
fn json_value(value: &str, before: &str) -> String {
    let (mut is_in_string, mut is_escaped) = (false, false);
    for byte in before.bytes() {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    // The server reads the same text, and a page cannot spell a secret's placeholder.
    let escaped = escape(value).replace('$', "\\u0024");
    if is_in_string || value.parse::<serde_json::Number>().is_ok() { escaped } else { format!("\"{escaped}\"") }
}
