//! JSON as sites really write it into a script: by hand or by a template, and never checked.

use jsonc_parser::{JsonValue, ParseOptions};
use serde_json::Value as Json;

/// serde_json's own limit, on which every walk over JSON relies.
const MAX_DEPTH: usize = 128;

/// Mends only what cannot change a value: wrappers, comments, stray commas and raw control characters.
pub fn parse(text: &str) -> Option<Json> {
    let text = unwrapped(text);
    serde_json::from_str(text).ok().or_else(|| {
        // A missing comma may as well be a quote that should have been escaped.
        let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
        strict(jsonc_parser::parse_to_value(text, &options).ok()??, 0)
    })
}

/// Without the HTML comment, CDATA marks or semicolon around it.
fn unwrapped(mut text: &str) -> &str {
    const OPENINGS: [&str; 5] = ["\u{feff}", "<!--", "<![CDATA[", "//<![CDATA[", "// <![CDATA["];
    const CLOSINGS: [&str; 7] = ["-->", "]]>", "//", ";", ",", "/*]]>*/", "/* ]]> */"];
    loop {
        text = text.trim();
        let opened = OPENINGS.iter().find_map(|mark| text.strip_prefix(mark));
        match opened.or_else(|| CLOSINGS.iter().find_map(|mark| text.strip_suffix(mark))) {
            Some(inner) => text = inner,
            None => return text,
        }
    }
}

/// The library's own conversion takes numbers through a float.
fn strict(value: JsonValue, depth: usize) -> Option<Json> {
    Some(match value {
        _ if depth > MAX_DEPTH => return None,
        JsonValue::Null => Json::Null,
        JsonValue::Boolean(truth) => truth.into(),
        JsonValue::String(text) => text.into(),
        JsonValue::Number(text) => text.parse().map_or_else(|_| text.into(), Json::Number),
        JsonValue::Array(items) => items.into_iter().map(|item| strict(item, depth + 1)).collect::<Option<_>>()?,
        JsonValue::Object(members) => {
            let members = members.into_iter().map(|(name, value)| Some((name.into(), strict(value, depth + 1)?)));
            Json::Object(members.collect::<Option<_>>()?)
        }
    })
}
