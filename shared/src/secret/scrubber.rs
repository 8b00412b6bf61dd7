//! Puts placeholders where a server has echoed secrets.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use url::Url;

use super::spelling;
use super::stand_in::{DOMAIN, PLACEHOLDER, in_url, shown_in};
use crate::response::Headers;
use crate::text::CUT;

/// A value shorter than this, such as a region's name, is also part of innocent words.
pub(super) const SHORT: usize = 8;
/// Headers that creel acts on and no server echoes in, where a secret such as `json` or `2` would match by chance.
const MECHANICAL: [&str; 6] = ["content-type", "content-length", "retry-after", "date", "last-modified", "etag"];

#[derive(Clone, Default)]
pub struct Scrubber(pub(super) Vec<Needle>);

#[derive(Clone)]
pub(super) struct Needle {
    pub value: String,
    pub placeholder: String,
    pattern: Regex,
    /// Compiled when a message first has a cut excerpt, which few have.
    cut_pattern: OnceLock<Option<Regex>>,
}

impl Scrubber {
    /// Of two placeholders for one value, the first is used.
    pub fn add(&mut self, value: &str, placeholder: &str) {
        if value.is_empty() || self.0.iter().any(|needle| needle.value == value) {
            return;
        }
        // The pattern is escaped, so with no limit on its size it always compiles.
        if let Ok(pattern) = RegexBuilder::new(&spelling::pattern(value)).size_limit(usize::MAX).build() {
            let placeholder = in_url(placeholder).into_owned();
            self.0.push(Needle { value: value.to_owned(), placeholder, pattern, cut_pattern: OnceLock::new() });
        }
    }

    pub(super) fn without_short_values(&self) -> Self {
        Self(self.0.iter().filter(|needle| needle.value.len() >= SHORT).cloned().collect())
    }

    pub fn text(&self, text: &str) -> String {
        // A path is a base only at the root of its host, which has its stand-in by then.
        let is_root = |before: &str| before.is_empty() || before.ends_with('<') || before.ends_with(DOMAIN);
        let text = self.replace(text, |needle, _| !needle.is_base());
        self.replace(&text, |needle, before| needle.is_base() && is_root(before))
    }

    /// As [`Self::text`], for people to read. It also replaces a secret that an excerpt has cut short.
    pub fn message(&self, text: &str) -> String {
        // Cut secrets go first, since a shorter secret inside one would hide it once replaced.
        let pieces = text.split_inclusive(CUT).map(|piece| self.without_cut_secret(piece));
        shown_in(&self.text(&pieces.collect::<String>()))
    }

    fn without_cut_secret<'a>(&self, piece: &'a str) -> Cow<'a, str> {
        let Some(text) = piece.strip_suffix(CUT) else { return Cow::Borrowed(piece) };
        let starts = self.0.iter().filter_map(|needle| Some((needle.cut_start(text)?, &needle.placeholder)));
        match starts.min_by_key(|(start, _)| *start) {
            Some((start, placeholder)) => Cow::Owned(format!("{}{placeholder}{CUT}", &text[..start])),
            None => Cow::Borrowed(piece),
        }
    }

    /// The URL with placeholders, and without the parameter `key_param` if that holds one. Nothing, if what is
    /// left is no URL.
    pub fn url(&self, url: &Url, key_param: Option<&str>) -> Option<Url> {
        // A short value is left alone in a host's name, where `us` is more likely chance than an echo.
        let text = self.replace(url.as_str(), |needle, before| {
            let is_in_head = before.len() < url[..url::Position::BeforePath].len();
            !(needle.is_base() || is_in_head && needle.is_short_secret())
        });
        let text = self.replace(&text, |needle, before| needle.is_base() && before.ends_with(DOMAIN));
        let mut url = if text == url.as_str() { url.clone() } else { super::url_with_placeholders(&text).ok()? };
        if let (Some(param), Some(query)) = (key_param, url.query()) {
            let is_key = |pair: &&str| {
                PLACEHOLDER.is_match(pair)
                    && url::form_urlencoded::parse(pair.as_bytes()).any(|(name, _)| name == param)
            };
            if query.split('&').any(|pair| is_key(&pair)) {
                let kept = query.split('&').filter(|pair| !is_key(pair)).collect::<Vec<_>>().join("&");
                url.set_query(Some(&*kept).filter(|kept| !kept.is_empty()));
            }
        }
        Some(url)
    }

    pub fn headers(&self, headers: Headers) -> Headers {
        if self.0.is_empty() {
            return headers;
        }
        let scrub = |(name, value): (_, &str)| match MECHANICAL.contains(&name) {
            true => (name, self.replace(value, |needle, _| needle.value.len() >= SHORT)),
            false => (name, self.text(value)),
        };
        let scrubbed: Vec<(&str, String)> = headers.iter().map(scrub).collect();
        scrubbed.iter().map(|(name, value)| (*name, value.as_bytes())).collect()
    }

    /// Replaces the leftmost and then longest matches that `applies` accepts, given the text before each.
    fn replace(&self, text: &str, applies: impl Fn(&Needle, &str) -> bool) -> String {
        let mut found: Vec<(Range<usize>, &str)> = Vec::new();
        for needle in &self.0 {
            let places = needle.places(text.as_bytes()).filter(|range| applies(needle, &text[..range.start]));
            found.extend(places.map(|range| (range, &*needle.placeholder)));
        }
        if found.is_empty() {
            return text.to_owned();
        }
        // A placeholder that is there already stays whole, even if a secret happens to be `env`.
        found.extend(PLACEHOLDER.find_iter(text).map(|kept| (kept.range(), kept.as_str())));
        found.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut scrubbed, mut done) = (String::with_capacity(text.len()), 0);
        for (range, placeholder) in found {
            if range.start >= done {
                scrubbed.extend([&text[done..range.start], placeholder]);
                done = range.end;
            }
        }
        scrubbed + &text[done..]
    }
}

impl Needle {
    /// Whether this is a part of a URL that a stand-in hides.
    fn is_address(&self) -> bool {
        !self.placeholder.starts_with("${")
    }

    /// Whether this is the path of a secret that opens URLs.
    fn is_base(&self) -> bool {
        self.placeholder.starts_with('/')
    }

    fn is_short_secret(&self) -> bool {
        self.value.len() < SHORT && !self.is_address()
    }

    /// Where the value begins, if `text` ends part of the way through it.
    fn cut_start(&self, text: &str) -> Option<usize> {
        if self.value.len() <= SHORT {
            return None;
        }
        let compile = || RegexBuilder::new(&spelling::cut_pattern(&self.value, SHORT)).size_limit(usize::MAX).build();
        Some(self.cut_pattern.get_or_init(|| compile().ok()).as_ref()?.find(text.as_bytes())?.start())
    }

    pub fn places<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        // Port 4000 is no echo in port 40001, nor a host in a longer name.
        let joins =
            |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte) || byte == b'.' && self.is_address();
        let is_token = move |range: &Range<usize>| {
            let starts = match text[..range.start] {
                _ if self.value.starts_with('/') => true,
                [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] | [] => true,
                [.., b'%'] | [.., b'%', _] => false,
                [.., before] => !joins(before),
            };
            starts && !text.get(range.end).copied().is_some_and(joins)
        };
        let anywhere = !self.is_short_secret() && !self.is_address();
        self.pattern.find_iter(text).map(|found| found.range()).filter(move |range| anywhere || is_token(range))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "k3y/+ &\"é=9";

    fn scrubber(value: &str) -> Scrubber {
        let mut scrubber = Scrubber::default();
        scrubber.add(value, "${env:KEY}");
        scrubber
    }

    fn scrubbed(value: &str, url: &str, key_param: Option<&str>) -> String {
        crate::secret::shown(&scrubber(value).url(&url.parse().unwrap(), key_param).unwrap()).into_owned()
    }

    #[test]
    fn every_spelling_is_scrubbed_and_can_be_recovered_from_the_body() {
        for written in [
            KEY,
            "k3y%2F%2B%20%26%22%C3%A9%3D9",
            "k3y%2f%2b+%26%22%c3%a9%3d9",
            "k3y%252F%252B%2520%2526%2522%25C3%25A9%253D9",
            r#"k3y\/+ \u0026\"\u00e9=9"#,
            r"k3y\/%2B%20%26%22%C3%A9\u003d9",
            "k3y&#x2F;&#43; &amp;&quot;é=9",
        ] {
            let body = format!("<a href=/?key={written}>");
            assert_eq!(scrubber(KEY).text(&body), "<a href=/?key=${env:KEY}>");
            let recovered = Scrubber::recover(&scrubber(KEY).echoes(body.as_bytes()), &body.into()).unwrap();
            assert_eq!(recovered, [(KEY.to_owned(), "${env:KEY}".to_owned())], "{written}");
        }
    }

    #[test]
    fn a_secret_is_scrubbed_wherever_an_excerpt_cuts_it() {
        let key = "abcdefgh/+ é\r\n\"&".repeat(9);
        let scrubber = scrubber(&key);
        let json = serde_json::Value::from(&*key).to_string();
        for written in [&key, &crate::project::percent_encode(&key), &json[1..json.len() - 1]] {
            for before in (0..=72).map(|length| "-".repeat(length)) {
                let message = scrubber.message(&crate::text::excerpt(&format!("{before}{written}")));
                assert_eq!(message, format!("\"{before}${{env:KEY}}…\""));
            }
        }
        assert_eq!(scrubber.message("abcdefg… abcdefghX…"), "abcdefg… abcdefghX…");
    }

    #[test]
    fn a_short_value_is_matched_only_as_a_whole_token() {
        let url = "https://us.shop.example/users/en-us/us?status=us";
        assert_eq!(scrubbed("us", url, None), "https://us.shop.example/users/en-us/${env:KEY}?status=${env:KEY}");
        assert_eq!(scrubbed("20", "https://shop.example/%20/120", None), "https://shop.example/%20/120");
        assert_eq!(scrubber("env").text("${env:KEY} env"), "${env:KEY} ${env:KEY}");
    }

    #[test]
    fn a_short_value_leaves_the_content_type_alone() {
        let headers = [("content-type", &b"application/json"[..]), ("x-format", b"json")].into_iter().collect();
        let headers = scrubber("json").headers(headers);
        assert_eq!(headers.iter().map(|(_, value)| value).collect::<Vec<_>>(), ["application/json", "${env:KEY}"]);
    }

    #[test]
    fn the_key_parameter_is_dropped_only_where_it_echoes_the_key() {
        assert_eq!(scrubbed("abcdefgh", "http://a.example/?key=abcdefgh&p=2", Some("key")), "http://a.example/?p=2");
        assert_eq!(scrubbed("abcdefgh", "http://a.example/?key=other", Some("key")), "http://a.example/?key=other");
    }
}
