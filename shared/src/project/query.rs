//! One parameter of a URL's query. The others keep their order and their bytes, since servers sign and cache by them.

use url::{Url, form_urlencoded};

/// Percent-encodes all but the characters that mean nothing anywhere in a URL or a form.
pub fn percent_encode(text: &str) -> String {
    let encoded: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
    encoded.replace('+', "%20").replace('*', "%2A").replace("%7E", "~")
}

pub(super) fn get(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(known, _)| known == name).map(|(_, value)| value.into_owned())
}

/// Replaces the value where the parameter stands, else adds it last.
pub(super) fn set(url: &mut Url, name: &str, value: &str) {
    let is_named = |pair: &str| form_urlencoded::parse(pair.as_bytes()).next().is_some_and(|(known, _)| known == name);
    let (query, value) = (url.query().unwrap_or_default(), percent_encode(value));
    let query = if query.split('&').any(is_named) {
        let replace = |pair: &str| match is_named(pair) {
            true => format!("{}={value}", pair.split('=').next().unwrap_or_default()),
            false => pair.to_owned(),
        };
        query.split('&').map(replace).collect::<Vec<_>>().join("&")
    } else {
        let separator = if query.is_empty() || query.ends_with('&') { "" } else { "&" };
        format!("{query}{separator}{}={value}", percent_encode(name))
    };
    url.set_query(Some(&query));
}
