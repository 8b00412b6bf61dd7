//! One parameter of a query or form. The others keep their order and their bytes, since servers sign and cache by them.

use url::form_urlencoded;

use crate::secret::Context;

/// Percent-encodes all but the characters that mean nothing anywhere in a URL or a form.
pub fn percent_encode(text: &str) -> String {
    Context::Form.encode(text)
}

pub(super) fn get(query: &str, name: &str) -> Option<String> {
    form_urlencoded::parse(query.as_bytes()).find(|(known, _)| known == name).map(|(_, value)| value.into_owned())
}

/// Replaces the value where the parameter stands, else adds it last.
pub(super) fn with(query: &str, name: &str, value: &str) -> String {
    let (is_named, value) = (|pair: &str| get(pair, name).is_some(), percent_encode(value));
    if !query.split('&').any(is_named) {
        return joined(query, &format!("{}={value}", percent_encode(name)));
    }
    let replace = |pair: &str| match is_named(pair) {
        true => format!("{}={value}", pair.split('=').next().unwrap_or_default()),
        false => pair.to_owned(),
    };
    query.split('&').map(replace).collect::<Vec<_>>().join("&")
}

/// Adds those of the `fields` whose names the query lacks.
pub(super) fn with_defaults(query: &str, fields: &str) -> String {
    let is_new = |pair: &&str| form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| get(query, &name).is_none());
    fields.split('&').filter(is_new).fold(query.to_owned(), |query, pair| joined(&query, pair))
}

fn joined(query: &str, pair: &str) -> String {
    let separator = if query.is_empty() || query.ends_with('&') { "" } else { "&" };
    format!("{query}{separator}{pair}")
}
