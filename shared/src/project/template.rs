//! Text with `${…}` placeholders, in which `$${` stands for a literal `${`.

use std::fmt::Write;

use serde::Serialize;

use super::toml_file::Node;
use crate::reading::Carry;
use crate::secret::SecretName;
use crate::text::excerpt;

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
}

impl Template {
    /// Text in which only secrets may stand.
    pub(super) fn read(node: &Node) -> Option<Self> {
        let template = Self::read_for_link(node)?;
        if template.0.iter().any(|part| matches!(part, Part::Value | Part::Carry(_))) {
            return node.fail("`${value}` and `${carry:NAME}` come from a link, and this has none");
        }
        Some(template)
    }

    /// Text in which a link's values may stand too.
    pub(super) fn read_for_link(node: &Node) -> Option<Self> {
        let (mut parts, mut text, mut rest) = (Vec::new(), String::new(), node.text()?);
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                text.extend([before, "${"]);
                rest = after;
                continue;
            }
            let (inner, after) =
                after.split_once('}').or_else(|| node.fail("a `${` is not closed; write `$${` for a literal one"))?;
            text.push_str(before);
            parts.extend((!text.is_empty()).then(|| Part::Text(std::mem::take(&mut text))));
            parts.push(placeholder(node, inner)?);
            rest = after;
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

    /// Fills in a link's values, and leaves each secret as its placeholder. `encode` is given each value and
    /// the text before it. Nothing, if a value is absent.
    pub fn fill(&self, value: Option<&str>, carry: &Carry, encode: impl Fn(&str, &str) -> String) -> Option<String> {
        let mut filled = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => filled.push_str(text),
                Part::Secret(name) => write!(filled, "{name}").ok()?,
                Part::Value => filled.push_str(&encode(value?, &filled)),
                Part::Carry(name) => filled.push_str(&encode(carry.get(name)?, &filled)),
            }
        }
        Some(filled)
    }
}

fn placeholder(node: &Node, inner: &str) -> Option<Part> {
    if let Some(name) = SecretName::parse(inner) {
        node.uses_secret(&name);
        return Some(Part::Secret(name));
    }
    match inner.strip_prefix("carry:") {
        Some(name) if !name.is_empty() => Some(Part::Carry(name.to_owned())),
        _ if inner == "value" => Some(Part::Value),
        _ => node.fail(format!(
            "unknown placeholder {}; there are ${{env:NAME}}, ${{file:PATH}}, ${{value}} and ${{carry:NAME}}, \
             and `$${{` is a literal `${{`",
            excerpt(inner)
        )),
    }
}
