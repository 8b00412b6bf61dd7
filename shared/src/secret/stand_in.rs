//! URLs that hold placeholders in place of their secrets. Such a URL is a real [`Url`], so links resolve against
//! it, and it is made from the source file alone, so a replay needs no secret.
//!
//! In a path or query a placeholder stands as it is. A scheme, host or port cannot hold one, so all that comes
//! before the path is spelt in base32 as a host under `.invalid`, which no resolver answers for.

use std::borrow::Cow;
use std::sync::LazyLock;

use data_encoding::BASE32_DNSSEC;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::{Captures, Regex};
use url::Url;

pub(super) const DOMAIN: &str = ".secret.invalid";
/// Stands for the path of a secret that opens a URL, so that `/a` and `a` still resolve to different places.
pub(super) const BASE: &str = "/$base";
/// The path of a secret that is a whole URL. Its first segment is what a link to a sibling keeps.
pub(super) const WHOLE: &str = "/$folder/$base";
const FOLDER: &str = "/$folder";

pub(super) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const IN_NAME: &AsciiSet = &RESERVED.remove(b':');

/// A placeholder as it is written, or as a URL or a form has encoded it.
#[expect(clippy::expect_used, reason = "the pattern is a constant")]
pub(super) static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\$|%24)(?:\{|%7[Bb])((?:env|file|auth)(?::|%3[Aa])[^{}]+?)(?:\}|%7[Dd])").expect("a valid pattern")
});

/// Parses a URL whose secrets are still placeholders.
pub fn url_with_placeholders(text: &str) -> Result<Url, url::ParseError> {
    if let Some(path) = text.trim().strip_prefix("file:").filter(|path| !path.starts_with('/')) {
        return crate::drops::in_project(path);
    }
    let text = in_url(text.trim());
    let opens = PLACEHOLDER.find(&text).is_some_and(|found| found.start() == 0);
    let has_scheme = |(scheme, _): &(&str, &str)| !scheme.contains(['/', '?', '#']);
    let scheme = text.split_once("://").filter(has_scheme).map(|(scheme, _)| scheme);
    let host_start = scheme.map_or(0, |scheme| scheme.len() + "://".len());
    let (head, rest) = text.split_at(text[host_start..].find(['/', '?', '#']).map_or(text.len(), |at| host_start + at));
    let is_web = scheme.is_some_and(|scheme| matches!(&*scheme.to_ascii_lowercase(), "http" | "https"));
    if !(opens || is_web && PLACEHOLDER.is_match(head)) {
        return Url::parse(&text);
    }
    let base = match scheme {
        Some(_) => "",
        None if rest.starts_with('/') => BASE,
        None => WHOLE,
    };
    Url::parse(&format!("http://{}{DOMAIN}{base}{rest}", BASE32_DNSSEC.encode(head.as_bytes())))
}

/// A URL as lineage and messages show it.
pub fn shown(url: &Url) -> Cow<'_, str> {
    match StandIn::of(url) {
        Some(StandIn { head, rest, .. }) => Cow::Owned(plain(&format!("{head}{rest}")).into_owned()),
        None => crate::drops::as_written(url).map_or_else(|| plain(url.as_str()), Cow::Owned),
    }
}

/// Text in which each stand-in host is written as the source file has it.
pub(super) fn shown_in(text: &str) -> String {
    let (mut written, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(DOMAIN) {
        let (before, label) = before.split_at(before.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len());
        match head_of(label) {
            Some(head) => written.extend([before.trim_end_matches("http://"), &plain(&head)]),
            None => written.extend([before, label, DOMAIN]),
        }
        rest = after.strip_prefix(WHOLE).or_else(|| after.strip_prefix(BASE)).unwrap_or(after);
    }
    written + rest
}

fn head_of(label: &str) -> Option<String> {
    String::from_utf8(BASE32_DNSSEC.decode(label.as_bytes()).ok()?).ok()
}

pub fn is_stand_in(host: &str) -> bool {
    host.ends_with(DOMAIN)
}

/// A URL on a stand-in host, taken apart.
pub(super) struct StandIn {
    /// What the source file has before the path.
    pub head: String,
    /// Whether `rest` goes on from the path that `head` brings, or from the root.
    pub is_below_head: bool,
    pub rest: String,
}

impl StandIn {
    pub fn of(url: &Url) -> Option<Self> {
        let head = head_of(url.host_str()?.strip_suffix(DOMAIN)?)?;
        let rest = &url[url::Position::BeforePath..];
        let below = rest.strip_prefix(WHOLE).or_else(|| rest.strip_prefix(BASE)).map(str::to_owned);
        let below = below.or_else(|| Some(format!("/..{}", rest.strip_prefix(FOLDER)?)));
        Some(Self { head, is_below_head: below.is_some(), rest: below.unwrap_or_else(|| rest.to_owned()) })
    }
}

/// Encodes what a file's name could bring into a placeholder and a URL would take for its own, such as `/`.
pub(super) fn in_url(text: &str) -> Cow<'_, str> {
    PLACEHOLDER.replace_all(text, |found: &Captures| {
        format!("${{{}}}", utf8_percent_encode(&percent_decode_str(&found[1]).decode_utf8_lossy(), IN_NAME))
    })
}

/// Writes each placeholder as a source file does.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    PLACEHOLDER
        .replace_all(text, |found: &Captures| format!("${{{}}}", percent_decode_str(&found[1]).decode_utf8_lossy()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_shown_as_it_was_written_wherever_its_placeholder_stands() {
        for text in [
            "https://shop.example/items?key=${env:KEY}&page=2",
            "https://shop.example/${env:KEY}/items",
            "https://shop.example/${file:../my keys/#1}/items",
            "https://${env:HOST}/items",
            "http://shop.example:${env:PORT}/items",
            "https://ann:${env:PASSWORD}@shop.example/",
            "${env:BASE}/items?from=https://other.example/",
            "${file:keys/url}",
            "${env:URL}?page=2",
        ] {
            assert_eq!(shown(&url_with_placeholders(text).unwrap()), text);
        }
    }

    #[test]
    fn links_resolve_against_a_url_that_a_secret_opens() {
        let page = url_with_placeholders("${env:BASE}/shop/items").unwrap();
        assert_eq!(shown(&page.join("a?page=2").unwrap()), "${env:BASE}/shop/a?page=2");
    }
}
