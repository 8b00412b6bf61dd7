//! The small languages inside a source file, each compiled once and kept with its text.

use std::fmt::Display;
use std::ops::Deref;

use regex::Regex;
use serde::{Serialize, Serializer};
use serde_json_path::JsonPath;

use super::css::CssSelector;
use super::toml_file::Node;
use crate::text::excerpt;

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

pub(super) fn compile<T, E: Display>(
    node: &Node,
    what: &str,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Option<Compiled<T>> {
    let text = node.text()?;
    match parse(text) {
        Ok(compiled) => Some(Compiled { text: text.to_owned(), compiled }),
        Err(why) => node.fail(format!("{} is not {what}: {why}", excerpt(text))),
    }
}

pub(super) fn css(node: &Node) -> Option<Compiled<CssSelector>> {
    compile(node, "a CSS selector", |text| {
        CssSelector::parse(text).ok_or_else(|| {
            if text.contains("::text") || text.contains("::attr") {
                "leave out ::text and ::attr(); an element gives its text, and `attr` reads an attribute"
            } else if text.contains(":contains") {
                ":contains() is not CSS; use `xpath` with contains(), or narrow the text with `regex`"
            } else if text.starts_with('/') {
                "it looks like XPath; write it as `xpath`"
            } else {
                "check its brackets, quotes and pseudo-classes"
            }
        })
    })
}

pub(super) fn json_path(node: &Node) -> Option<Compiled<JsonPath>> {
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
