//! URLs that hold placeholders in place of their secrets.

use std::borrow::Cow;

use url::Url;

/// Parses a URL whose secrets are still placeholders.
pub fn url_with_placeholders(text: &str) -> Result<Url, url::ParseError> {
    Url::parse(text)
}

/// A URL as lineage and messages show it.
pub fn shown(url: &Url) -> Cow<'_, str> {
    Cow::Borrowed(url.as_str())
}
