//! The URL that the user typed, parted into what a source file may hold and the secrets that it may not.

use creel_shared::secret::{Scrubber, Secret};
use percent_encoding::percent_decode_str;
use url::{Host, Position, Url};

use crate::exit::Usage;

/// Of a query parameter's name, in lower case and without punctuation.
#[rustfmt::skip]
const SECRET_ENDINGS: &[&str] = &[
    "key", "keyid", "token", "secret", "password", "passwd", "pwd", "passcode", "signature", "credential",
    "credentials", "auth", "authorization", "jwt", "session", "sessionid", "sessid", "hmac",
];
const SECRET_NAMES: &[&str] = &["sig", "pass", "pw", "appid", "sid", "bearer", "accesscode", "authcode"];
/// `pageToken` and `sort_key` open no door.
const PUBLIC_STARTS: &[&str] = &["page", "next", "sort", "order", "continuation"];
/// Labels that stand between a site's name and its country's.
const SECOND_LEVELS: &[&str] = &["co", "com", "org", "net", "gov", "ac", "edu"];
const MOST_NAME_BYTES: usize = 40;

pub fn parse(text: &str) -> Result<Url, Usage> {
    // No message repeats the text, since it may hold a password.
    let example = "write it like https://shop.example/products";
    match Url::parse(text.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) | Err(url::ParseError::RelativeUrlWithoutBase) => {
            Err(Usage(format!("the URL must start with http:// or https://; {example}")))
        }
        Err(why) => Err(Usage(format!("the URL cannot be read: {why}; {example}"))),
    }
}

/// A name that is valid for a source and needs no quotes in SQL.
pub fn source_name(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default().trim_start_matches("www.");
    let mut labels: Vec<&str> = host.split('.').filter(|label| !label.is_empty()).collect();
    if matches!(url.host(), Some(Host::Domain(_))) && labels.len() > 1 {
        labels.pop();
        let has_more = labels.len() > 1;
        labels.pop_if(|label| has_more && SECOND_LEVELS.contains(label));
    }
    let mut name = identifier(&labels.join("_"));
    name.truncate(MOST_NAME_BYTES);
    let is_reserved =
        matches!(&*name, "creel" | "derived" | "public" | "information_schema") || name.starts_with("pg_");
    if is_reserved || !name.starts_with(char::is_alphabetic) { format!("site_{name}") } else { name }
}

fn identifier(text: &str) -> String {
    Vec::from_iter(text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())).join("_")
}

pub struct Address {
    /// As `start` writes it, with placeholders.
    pub start: String,
    /// The same with the secrets themselves, for the one request that is made now.
    pub start_now: String,
    /// The `auth` line for a user and password, likewise.
    pub auth: Option<String>,
    pub auth_now: Option<String>,
    /// Each environment variable, with the part of the URL that it stands for.
    pub variables: Vec<(String, String)>,
    secrets: Vec<Secret>,
    pub scrubber: Scrubber,
}

impl Address {
    pub fn new(url: &Url, source: &str) -> Self {
        let origin = format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath]);
        let mut address = Self {
            start: literal(&origin),
            start_now: literal(&origin),
            auth: None,
            auth_now: None,
            variables: Vec::new(),
            secrets: Vec::new(),
            scrubber: Scrubber::default(),
        };
        for (place, pair) in url.query().into_iter().flat_map(|query| query.split('&')).enumerate() {
            let mark = if place == 0 { '?' } else { '&' };
            address.start_now += &format!("{mark}{}", literal(pair));
            let written = match (url::form_urlencoded::parse(pair.as_bytes()).next(), pair.split_once('=')) {
                (Some((name, value)), Some((as_written, _))) if opens_a_door(&name) && !value.trim().is_empty() => {
                    let placeholder = address.variable(source, &name, format!("the value of `{name}`"));
                    address.hide(&value, &placeholder);
                    format!("{}={placeholder}", literal(as_written))
                }
                _ => literal(pair),
            };
            address.start += &format!("{mark}{written}");
        }
        if !url.username().is_empty() || url.password().is_some() {
            address.log_in(url, source);
        }
        address
    }

    fn log_in(&mut self, url: &Url, source: &str) {
        let (mut later, mut now) = (String::new(), String::new());
        for (key, value) in [("user", Some(url.username())), ("password", url.password())] {
            let Some(value) = value.map(|value| percent_decode_str(value).decode_utf8_lossy()) else { continue };
            let mut placeholder = String::new();
            if !value.is_empty() {
                placeholder = self.variable(source, key, format!("the {key}"));
                self.hide(&value, &placeholder);
            }
            later += &format!(", {key} = {}", quoted(&placeholder));
            now += &format!(", {key} = {}", quoted(&literal(&value)));
        }
        [self.auth, self.auth_now] = [later, now].map(|keys| Some(format!("auth = {{ kind = \"basic\"{keys} }}")));
    }

    /// Names a new variable, and gives its placeholder.
    fn variable(&mut self, source: &str, part: &str, meaning: String) -> String {
        let stem = identifier(&format!("{source}_{part}")).to_uppercase();
        let mut name = if stem.starts_with(char::is_alphabetic) { stem } else { format!("SITE_{stem}") };
        if self.variables.iter().any(|(known, _)| *known == name) {
            name = format!("{name}_{}", self.variables.len() + 1);
        }
        let placeholder = format!("${{env:{name}}}");
        self.variables.push((name, meaning));
        placeholder
    }

    fn hide(&mut self, value: &str, placeholder: &str) {
        self.scrubber.add(value, placeholder);
        self.secrets.push(Secret::new(value));
    }

    /// A short value is in too many texts by chance.
    pub fn is_secret(&self, text: &str) -> bool {
        self.secrets.iter().map(Secret::expose).any(|secret| secret.len() >= 8 && text.contains(secret))
    }
}

fn opens_a_door(parameter: &str) -> bool {
    let name = parameter.to_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    (SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)) || SECRET_NAMES.contains(&&*name))
        && !PUBLIC_STARTS.iter().any(|start| name.starts_with(start))
}

fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

/// A JSON string is a TOML string too.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_host_gives_a_plain_name() {
        for (host, name) in [
            ("books.shop.example", "books_shop"),
            ("www.my-shop.co.uk", "my_shop"),
            ("gov.uk", "gov"),
            ("localhost:8080", "localhost"),
            ("127.0.0.1:8080", "site_127_0_0_1"),
            ("[::1]", "site_1"),
            ("7up.example", "site_7up"),
            ("public.example.", "site_public"),
            ("bücher.example", "xn_bcher_kva"),
        ] {
            assert_eq!(source_name(&parse(&format!("http://{host}/a")).unwrap()), name);
        }
    }

    #[test]
    fn only_parameters_that_look_like_keys_become_placeholders() {
        let url = parse("https://a.example/v1?q=${x}&api-key=a%2Fb&pageToken=7&keyword=k&token=&sig=1&sig=2#top");
        assert_eq!(
            Address::new(&url.unwrap(), "a").start,
            "https://a.example/v1?q=$${x}&api-key=${env:A_API_KEY}&pageToken=7&keyword=k&token=\
             &sig=${env:A_SIG}&sig=${env:A_SIG_3}"
        );
    }
}
