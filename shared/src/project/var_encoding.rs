//! How a var is written into the text that it stands in, so that it cannot change that text's structure.

use super::toml_file::{Literal, LiteralKind};
use crate::secret::Context;

#[derive(Clone, Copy)]
pub(super) enum Within {
    Text,
    Url,
    Form,
    Json,
    Xml,
}

impl Within {
    /// What a `body` is written in. A form has `=` and no space.
    pub fn body(written: &str) -> Self {
        match written.trim().chars().next() {
            Some('{' | '[') => Self::Json,
            Some('<') => Self::Xml,
            _ if written.contains('=') && !written.trim().contains(char::is_whitespace) => Self::Form,
            _ => Self::Text,
        }
    }

    /// `before` is the text so far, and `after` the rest as it is written.
    pub fn encode(self, var: &Literal, before: &str, after: &str) -> String {
        let context = match self {
            Self::Text => Context::Text,
            Self::Url => url_part(before.trim_start(), after),
            Self::Form => Context::Form,
            Self::Xml => Context::Xml,
            Self::Json if var.kind == LiteralKind::Text && !is_in_json_string(before) => {
                return serde_json::Value::from(&*var.text).to_string();
            }
            Self::Json => Context::Json,
        };
        context.encode(&var.text)
    }
}

/// A var that opens a URL, or stands in its host or port, brings marks of its own.
fn url_part(before: &str, after: &str) -> Context {
    let is_before_path = before.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    if before.contains(['?', '#']) || is_before_path && ends_a_login(after) {
        Context::Form
    } else if before.is_empty() || is_before_path {
        Context::Text
    } else {
        Context::Path
    }
}

/// Whether an `@` comes before the path does. A slash in a secret's file name begins none.
fn ends_a_login(after: &str) -> bool {
    let plain = after.split('}').map(|piece| piece.split("${").next().unwrap_or_default());
    plain.flat_map(str::chars).find(|c| "@/?#".contains(*c)) == Some('@')
}

pub(super) fn is_in_json_string(before: &str) -> bool {
    let (mut is_in_string, mut is_escaped) = (false, false);
    for byte in before.bytes() {
        is_in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    is_in_string
}
