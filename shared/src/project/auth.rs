//! `[fetch.auth]`: how a source proves who it is, and to whom. No message here quotes a value.

use std::net::IpAddr;

use url::{Host, Origin, Url};

use super::headers;
use super::template::Template;
use super::toml_file::{Node, Section};
use crate::secret::url_with_placeholders;

#[derive(Debug, Clone)]
pub struct Auth {
    pub kind: AuthKind,
    /// Where credentials go, beside the origins of the start URLs.
    pub hosts: Vec<AuthHost>,
}

#[derive(Debug, Clone)]
pub enum AuthKind {
    Bearer { token: Template },
    Basic { user: Template, password: Option<Template> },
    KeyInHeader { header: String, value: Template },
    KeyInQuery { param: String, value: Template },
    OAuth2(OAuth2),
    Form { url: Url, fields: Vec<(String, Template)> },
}

#[derive(Debug, Clone)]
pub struct OAuth2 {
    pub token_url: Url,
    pub client_id: Template,
    pub client_secret: Option<Template>,
    pub scope: Option<Template>,
    pub refresh_token: Option<Template>,
}

#[derive(Debug, Clone)]
pub enum AuthHost {
    /// On any port, or on this one.
    Name(Host, Option<u16>),
    Origin(Origin),
}

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
enum Kind {
    Bearer,
    Basic,
    ApiKey,
    Oauth2,
    Form,
}

impl Auth {
    pub(super) fn read(node: &Node) -> Option<Self> {
        let Some((_, kind)) = node.entries()?.into_iter().find(|(key, _)| *key == "kind") else {
            return node.fail("`kind` is missing; choose from bearer, basic, api_key, oauth2, form");
        };
        let kind: Kind = kind.choice()?;
        let keys: &[&str] = match kind {
            Kind::Bearer => &["token"],
            Kind::Basic => &["user", "password"],
            Kind::ApiKey => &["value", "header", "param"],
            Kind::Oauth2 => &["token_url", "client_id", "client_secret", "scope", "refresh_token"],
            Kind::Form => &["url", "fields"],
        };
        let auth = node.section(&[keys, &["kind", "hosts"]].concat())?;
        let hosts = auth.each("hosts", AuthHost::read);
        let required = |key| auth.require(key, "write it like \"${env:NAME}\"").and_then(Template::read);
        let one_line = |key| auth.require(key, "write it like \"${env:NAME}\"").and_then(headers::value);
        let optional = |key| auth.get(key, Template::read);
        let kind = match kind {
            Kind::Bearer => AuthKind::Bearer { token: one_line("token")? },
            Kind::Basic => AuthKind::Basic { password: optional("password"), user: required("user")? },
            Kind::ApiKey => match (one_line("value"), auth.node("header"), auth.node("param")) {
                (value, Some(name), None) => {
                    AuthKind::KeyInHeader { header: headers::name(name, name.text()?)?, value: value? }
                }
                (value, None, Some(name)) => AuthKind::KeyInQuery { param: name.text()?.to_owned(), value: value? },
                _ => return auth.lacks("an API key goes in a `header` or in a `param`; give one of the two"),
            },
            Kind::Oauth2 => {
                if auth.node("refresh_token").is_none() {
                    auth.require("client_secret", "give it, or a `refresh_token`");
                }
                let (token_url, client_id) = (url(&auth, "token_url"), required("client_id"));
                AuthKind::OAuth2(OAuth2 {
                    client_secret: optional("client_secret"),
                    scope: optional("scope"),
                    refresh_token: optional("refresh_token"),
                    token_url: token_url?,
                    client_id: client_id?,
                })
            }
            Kind::Form => {
                let url = url(&auth, "url");
                let fields = auth.require("fields", "give the form's fields by name")?.entries()?;
                let field = |(name, node): &(&str, Node)| Some(((*name).to_owned(), Template::read(node)?));
                AuthKind::Form { fields: fields.iter().filter_map(field).collect(), url: url? }
            }
        };
        Some(Self { kind, hosts })
    }

    /// Where a token or a session comes from.
    pub fn login_url(&self) -> Option<&Url> {
        match &self.kind {
            AuthKind::OAuth2(OAuth2 { token_url: url, .. }) | AuthKind::Form { url, .. } => Some(url),
            _ => None,
        }
    }
}

fn url(auth: &Section, key: &str) -> Option<Url> {
    let node = auth.require(key, "give the address to log in at")?;
    let text = Template::read_url(node)?.fill(super::Given::NONE, |value, _| value.to_owned())?;
    let url = url_with_placeholders(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.or_else(|| node.fail("this is not an http or https URL"))
}

impl AuthHost {
    fn read(node: &Node) -> Option<Self> {
        node.written("api.shop.example, or http://api.shop.example:8080", |text| {
            let has_scheme = text.contains("://");
            // A scheme that is not special has no default port, so a port that is written is kept.
            let url = Url::parse(&if has_scheme { text.to_owned() } else { format!("host://{text}") }).ok()?;
            let is_bare = matches!(url.path(), "" | "/") && !text.contains(['*', '$', '@', '?', '#']);
            match url.scheme() {
                "http" | "https" if is_bare => Some(Self::Origin(url.origin())),
                _ if is_bare && !has_scheme => Some(Self::Name(Host::parse(url.host_str()?).ok()?, url.port())),
                _ => None,
            }
        })
    }

    /// A name alone does not let credentials cross a network in the clear.
    pub fn covers(&self, origin: &Origin) -> bool {
        match (self, origin) {
            (Self::Origin(own), _) => own == origin,
            (Self::Name(name, only_port), Origin::Tuple(scheme, host, port)) => {
                let is_loopback = match host {
                    Host::Domain(name) => name == "localhost",
                    Host::Ipv4(address) => IpAddr::from(*address).is_loopback(),
                    Host::Ipv6(address) => address.is_loopback(),
                };
                name == host && only_port.is_none_or(|only| only == *port) && (scheme == "https" || is_loopback)
            }
            (Self::Name(..), Origin::Opaque(_)) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_name_covers_only_https_unless_it_is_loopback() {
        let covers =
            |name, url| AuthHost::Name(Host::parse(name).unwrap(), None).covers(&Url::parse(url).unwrap().origin());
        assert!(covers("a.example", "https://a.example:8443") && covers("localhost", "http://localhost:1"));
        assert!(!covers("a.example", "http://a.example") && !covers("a.example", "https://b.a.example"));
    }
}
