//! A source's secrets, read, and the filling of its placeholders. Only the secrets that the source file names
//! are here, so no page can ask for another.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};
use regex::Captures;
use url::{Position, Url};

use super::stand_in::{BASE, PLACEHOLDER, RESERVED, StandIn, WHOLE, plain};
use super::{Scrubber, Secret, shown};
use crate::project::{AuthKind, Part, Problems, Source, Template};

/// A path keeps these, since some APIs do not decode a token such as `123:abc` there.
const IN_PATH: &AsciiSet = &RESERVED.remove(b':').remove(b'@');

/// What a secret, a var or a scraped value is written into, which decides how it is encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Path,
    /// A query or a form.
    Form,
    Json,
    Xml,
    Text,
}

impl Context {
    pub(crate) fn encode(self, value: &str) -> String {
        match self {
            Self::Path => utf8_percent_encode(value, IN_PATH).to_string(),
            Self::Form => utf8_percent_encode(value, RESERVED).to_string(),
            Self::Json => {
                let quoted = serde_json::Value::from(value).to_string();
                quoted[1..quoted.len() - 1].to_owned()
            }
            Self::Xml => {
                let text = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                text.replace('"', "&quot;").replace('\'', "&apos;")
            }
            Self::Text => value.to_owned(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Vault {
    /// By placeholder.
    values: BTreeMap<String, Secret>,
    /// What each stand-in host stands for. A link can spell any other, and that leads nowhere.
    heads: BTreeMap<String, Secret>,
    scrubber: Scrubber,
}

impl Vault {
    pub fn open(source: &Source) -> Result<Self, Problems> {
        let (mut vault, mut problems) = (Self::default(), Vec::new());
        for (name, place) in &source.secrets {
            match name.read() {
                Ok(secret) => drop(vault.values.insert(name.to_string(), secret)),
                Err(why) => problems.push(place.problem(why)),
            }
        }
        Problems(problems).or(())?;
        vault.check_headers(source)?;
        let mut openers = Vec::new();
        for url in source.written_urls() {
            let Some(stand_in) = StandIn::of(&url) else { continue };
            let head = plain(&stand_in.head).into_owned();
            vault.add_head(&url, &stand_in).ok_or_else(|| {
                let message = format!("{head} does not give the start of a URL, such as https://shop.example");
                match source.secrets.iter().find(|(name, _)| head.contains(&name.to_string())) {
                    Some((_, place)) => Problems(vec![place.problem(message)]),
                    None => Problems::of_file(&source.path, message),
                }
            })?;
            openers.push(head);
        }
        for (placeholder, secret) in vault.values.iter().filter(|(placeholder, _)| !openers.contains(placeholder)) {
            vault.scrubber.add(secret.expose(), placeholder);
        }
        Ok(vault)
    }

    /// A file of several lines is the usual cause.
    fn check_headers(&self, source: &Source) -> Result<(), Problems> {
        let of_auth = source.fetch.auth.iter().filter_map(|auth| match &auth.kind {
            AuthKind::Bearer { token: value } | AuthKind::KeyInHeader { value, .. } => Some(value),
            _ => None,
        });
        let parts = source.fetch.headers.iter().map(|header| &header.value).chain(of_auth).flat_map(Template::parts);
        let problems = parts.filter_map(|part| {
            let Part::Secret(name) = part else { return None };
            http::HeaderValue::from_str(self.values.get(&name.to_string())?.expose()).err()?;
            Some(source.secrets.get(name)?.problem(format!("{name} goes in a header, so it must be one line of text")))
        });
        Problems(problems.collect()).or(())
    }

    fn add_head(&mut self, url: &Url, stand_in: &StandIn) -> Option<()> {
        let (host, head) = (url.host_str()?, &stand_in.head);
        let user_end = head.rfind('@').unwrap_or(0);
        let fill = |text, context| self.fill(text, context, |_| true);
        let text = fill(&head[..user_end], Context::Form) + &fill(&head[user_end..], Context::Text);
        let real = Url::parse(&text).ok().filter(|real| matches!(real.scheme(), "http" | "https"))?;
        self.scrubber.add(&real.origin().ascii_serialization(), &format!("http://{host}"));
        self.scrubber.add(&real[Position::BeforeHost..Position::AfterPort], host);
        let path = real[Position::BeforePath..Position::AfterQuery].trim_end_matches('/');
        self.scrubber.add(path, if url.path() == WHOLE { WHOLE } else { BASE });
        // A server may echo a key from the URL's query apart from the rest.
        for (name, value) in real.query_pairs().filter(|(_, value)| value.len() >= super::scrubber::SHORT) {
            let secret_name = head.trim_matches(['$', '{', '}']);
            self.learn(&format!("{secret_name}.{name}"), Secret::new(value));
        }
        self.heads.insert(host.to_owned(), Secret::new(text));
        Some(())
    }

    /// Adds a credential that has no placeholder in the source file, as `${auth:NAME}`.
    pub fn learn(&mut self, name: &str, secret: Secret) {
        let placeholder = format!("${{auth:{name}}}");
        self.scrubber.add(secret.expose(), &placeholder);
        self.values.insert(placeholder, secret);
    }

    pub fn scrubber(&self) -> &Scrubber {
        &self.scrubber
    }

    pub fn render(&self, template: &Template) -> Secret {
        let parts = template.parts().iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Secret(name) => self.values.get(&name.to_string()).map_or("", Secret::expose),
            _ => "",
        });
        Secret::new(parts.collect::<String>())
    }

    /// Fills each placeholder that is known and that `may_fill` accepts. A value is never searched for more.
    pub fn fill(&self, text: &str, context: Context, may_fill: impl Fn(&str) -> bool) -> String {
        let filled = PLACEHOLDER.replace_all(text, |found: &Captures| {
            let placeholder = format!("${{{}}}", percent_decode_str(&found[1]).decode_utf8_lossy());
            match self.values.get(&placeholder).filter(|_| may_fill(&placeholder)) {
                Some(secret) => context.encode(secret.expose()),
                None => found[0].to_owned(),
            }
        });
        filled.into_owned()
    }

    /// Where a URL leads: itself, unless it is on a stand-in host. Its path and query are not filled.
    pub fn address(&self, url: &Url) -> Option<Url> {
        let Some(StandIn { is_below_head, rest, .. }) = StandIn::of(url) else { return Some(url.clone()) };
        let head = self.heads.get(url.host_str()?)?.expose();
        let before_query = head.split('?').next()?;
        let text = match rest.chars().next() {
            _ if !is_below_head => format!("{}{rest}", &Url::parse(head).ok()?[..Position::BeforePath]),
            Some('/') if rest.starts_with("/../") => format!("{before_query}{rest}"),
            Some('/') => format!("{}{rest}", before_query.trim_end_matches('/')),
            Some('?') if head.contains('?') => format!("{head}&{}", &rest[1..]),
            _ => format!("{head}{rest}"),
        };
        let written = Url::parse(&text).ok()?;
        // A stand-in has another scheme or a port only where an echo of its host had.
        let mut real = written.clone();
        if url.scheme() == "https" {
            real.set_scheme("https").ok()?;
        }
        real.set_port(url.port().or(real.port())).ok()?;
        if real.origin() != written.origin() {
            real.set_username("").and(real.set_password(None)).ok()?;
        }
        Some(real)
    }

    /// Fills the path and query of an [`address`](Self::address).
    pub fn fill_url(&self, address: &mut Url, may_fill: impl Fn(&str) -> bool) {
        if !self.values.is_empty() && PLACEHOLDER.is_match(&shown(address)) {
            let query = address.query().map(|query| self.fill(query, Context::Form, &may_fill));
            address.set_path(&self.fill(address.path(), Context::Path, &may_fill));
            address.set_query(query.as_deref());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::url_with_placeholders;

    /// A vault in which `${env:BASE}` is `base`, and the URL that `start` stands for.
    fn opened(base: &str, start: &str) -> (Vault, Url) {
        let (mut vault, url) = (Vault::default(), url_with_placeholders(start).unwrap());
        vault.values.insert("${env:BASE}".into(), Secret::new(base));
        vault.add_head(&url, &StandIn::of(&url).unwrap()).unwrap();
        (vault, url)
    }

    #[test]
    fn a_link_from_a_stand_in_leads_where_it_would_from_the_real_url() {
        for (base, start, real) in [
            ("https://a.example/v1/", "${env:BASE}/shop/items", "https://a.example/v1/shop/items"),
            ("https://a.example/v1/feed?key=1", "${env:BASE}", "https://a.example/v1/feed?key=1"),
            ("8080", "http://a.example:${env:BASE}/items", "http://a.example:8080/items"),
        ] {
            let ((vault, url), real) = (opened(base, start), Url::parse(real).unwrap());
            for link in ["", "b?page=2", "/b", real.as_str(), real.join("c").unwrap().as_str()] {
                let scrubbed = vault.scrubber.url(&url.join(link).unwrap(), None).unwrap();
                assert_eq!(vault.address(&scrubbed).unwrap(), real.join(link).unwrap(), "{link} from {start}");
                assert!(shown(&scrubbed).contains("${env:BASE}"));
            }
        }
    }

    #[test]
    fn a_stand_in_that_the_source_did_not_write_leads_nowhere() {
        let (vault, _) = opened("https://a.example", "${env:BASE}/items");
        assert_eq!(vault.address(&url_with_placeholders("https://${env:BASE}.b.example/").unwrap()), None);
    }

    #[test]
    fn a_secret_is_encoded_for_what_it_stands_in() {
        let mut vault = Vault::default();
        vault.learn("key", Secret::new("a/b \"&:"));
        let filled = |context| vault.fill("${auth:key} ${env:HOME}", context, |_| true);
        assert_eq!(filled(Context::Path), "a%2Fb%20%22%26: ${env:HOME}");
        assert_eq!(filled(Context::Form), "a%2Fb%20%22%26%3A ${env:HOME}");
        assert_eq!(filled(Context::Json), "a/b \\\"&: ${env:HOME}");
        assert_eq!(filled(Context::Xml), "a/b &quot;&amp;: ${env:HOME}");
    }
}
