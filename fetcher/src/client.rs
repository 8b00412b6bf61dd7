//! The HTTP clients, with their roots and proxies. Each sends exactly one request for each call, so that none
//! escapes the pace or the host rules. No message quotes a proxy's address, which may hold a password.

use std::net::IpAddr;

use creel_shared::project::{FetchSettings, Part, Template};
use creel_shared::text::root_cause;
use hyper_util::client::proxy::matcher::Matcher;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{ACCEPT, ACCEPT_ENCODING, HeaderMap, HeaderValue};
use reqwest::{Certificate, Client, ClientBuilder, Proxy};
use url::Url;

use crate::FetchError;
use crate::reach::{Network, Zones, is_localhost};

/// No type is preferred: an API that can also render HTML would otherwise pick that, and a site JSON.
const ANY_TYPE: HeaderValue = HeaderValue::from_static("*/*");
const CODINGS: HeaderValue = HeaderValue::from_static("gzip, deflate, br, zstd");

/// Building a client loads the system's certificates, so all hosts share these.
pub(crate) enum Clients {
    Direct(Client),
    Proxied(Client),
    ByEnvironment { direct: Client, proxied: Client, rules: Box<Matcher> },
}

impl Clients {
    pub fn new(settings: &FetchSettings, network: &Network, zones: &Zones) -> Result<Self, FetchError> {
        let roots = settings.ca_file.as_deref().map(roots).transpose()?.unwrap_or_default();
        let build = |builder: ClientBuilder| {
            let builder = builder
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .referer(false)
                .user_agent(&settings.user_agent)
                .default_headers(HeaderMap::from_iter([(ACCEPT, ANY_TYPE), (ACCEPT_ENCODING, CODINGS)]))
                // reqwest would end a body after its first gzip member, and knows no bare deflate.
                .no_gzip()
                .no_deflate()
                // Browsers put up with all of these, so sites go on sending them.
                .http1_allow_obsolete_multiline_headers_in_responses(true)
                .http1_allow_spaces_after_header_name_in_responses(true)
                .http1_ignore_invalid_headers_in_responses(true)
                .http1_max_headers(1000)
                .http2_max_header_list_size(256 << 10)
                .tls_certs_merge(roots.clone())
                .connect_timeout(settings.connect_timeout);
            builder.build().map_err(|error| match &settings.ca_file {
                Some(path) => refusal(format!("{}; check the certificates in {path} (ca_file)", root_cause(&error))),
                None => refusal(root_cause(&error)),
            })
        };
        let through_proxy = || Client::builder().dns_resolver(network.clone());
        if let Some(template) = &settings.proxy {
            return Ok(Self::Proxied(build(through_proxy().proxy(proxy(template)?))?));
        }
        let direct = build(Client::builder().no_proxy().dns_resolver(zones.clone()))?;
        let names_a_proxy = |name: &str| ["all_proxy", "http_proxy", "https_proxy"].contains(&&*name.to_lowercase());
        if !std::env::vars_os().any(|(name, _)| name.to_str().is_some_and(names_a_proxy)) {
            return Ok(Self::Direct(direct));
        }
        // These are the rules that reqwest itself goes by.
        Ok(Self::ByEnvironment { direct, proxied: build(through_proxy())?, rules: Box::new(Matcher::from_system()) })
    }

    /// The client for a URL, and whether it goes through a proxy.
    pub fn route(&self, url: &Url) -> (&Client, bool) {
        match self {
            Self::Direct(client) => (client, false),
            Self::Proxied(client) => (client, true),
            Self::ByEnvironment { direct, proxied, rules } => {
                // A proxy from the environment would take a loopback address for its own.
                let is_proxied = !url.host_str().is_some_and(is_loopback)
                    && url.as_str().parse().is_ok_and(|uri| rules.intercept(&uri).is_some());
                (if is_proxied { proxied } else { direct }, is_proxied)
            }
        }
    }
}

fn roots(path: &str) -> Result<Vec<Certificate>, FetchError> {
    let pem = std::fs::read(path).map_err(|error| refusal(format!("cannot read {path} (ca_file): {error}")))?;
    let roots = Certificate::from_pem_bundle(&pem).ok().filter(|roots| !roots.is_empty());
    roots.ok_or_else(|| refusal(format!("{path} (ca_file) holds no certificate in PEM form (BEGIN CERTIFICATE)")))
}

fn proxy(template: &Template) -> Result<Proxy, FetchError> {
    let mut text = String::new();
    for part in template.parts() {
        match part {
            Part::Text(part) => text.push_str(part),
            Part::Secret(name) => {
                let secret = name.read().map_err(|why| refusal(format!("proxy: {why}")))?;
                // Before the last `@` it is a user or a password. Elsewhere it is the address, or a part of it.
                let later = template.parts().iter().skip_while(|other| !std::ptr::eq(*other, part));
                let is_credential =
                    later.into_iter().any(|part| matches!(part, Part::Text(text) if text.contains('@')));
                match is_credential && !text.is_empty() {
                    true => text.extend(utf8_percent_encode(secret.expose(), NON_ALPHANUMERIC)),
                    false => text.push_str(secret.expose()),
                }
            }
            Part::Value | Part::Carry(_) | Part::Window(..) => {}
        }
    }
    // Names are left to the proxy whatever its kind, since they may mean nothing on this side of it.
    let text = text.strip_prefix("socks5:").map(|rest| format!("socks5h:{rest}")).unwrap_or(text);
    let proxy = Url::parse(&text).ok().filter(FetchSettings::is_proxy).and_then(|url| Proxy::all(url).ok());
    proxy.ok_or_else(|| refusal("with its secrets filled in, `proxy` is not an http, https or socks5 URL".to_owned()))
}

fn refusal(cause: String) -> FetchError {
    FetchError::Client { cause }
}

fn is_loopback(host: &str) -> bool {
    is_localhost(host) || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
