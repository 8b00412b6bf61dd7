//! `[fetch]`: how a source's requests are sent. All of its defaults stand here.

use std::collections::BTreeSet;
use std::time::Duration;

use url::{Host, Url};

use super::auth::{Auth, AuthKind};
use super::headers::{self, Header};
use super::page::Page;
use super::quantity::{self, Rate};
use super::settings::without_placeholders;
use super::template::{Part, Template};
use super::toml_file::Node;
use crate::secret::is_stand_in;
use crate::text::excerpt;

const KEYS: &[&str] = &[
    "max_pages",
    "resume_within",
    "rate",
    "concurrency",
    "timeout",
    "connect_timeout",
    "retries",
    "max_body",
    "hosts",
    "user_agent",
    "headers",
    "auth",
    "robots",
    "max_retry_after",
    "proxy",
    "ca_file",
];

const PROXY_SCHEMES: [&str; 4] = ["http", "https", "socks5", "socks5h"];

#[derive(Debug, Clone)]
pub struct FetchSettings {
    pub rate: Rate,
    pub concurrency: usize,
    pub timeout: Duration,
    pub connect_timeout: Duration,
    pub retries: u32,
    pub max_body: u64,
    /// For a body that is read a record at a time. A declared `max_body` is this too.
    pub max_streamed_body: u64,
    pub max_pages: Option<u64>,
    pub resume_within: Duration,
    /// As `Url::host_str` writes them.
    pub hosts: BTreeSet<String>,
    pub user_agent: String,
    pub headers: Vec<Header>,
    pub auth: Option<Auth>,
    pub robots: bool,
    pub max_retry_after: Duration,
    pub proxy: Option<Template>,
    /// Relative to the project.
    pub ca_file: Option<String>,
}

impl FetchSettings {
    pub(super) fn read(node: Option<&Node>, pages: &[Page]) -> Self {
        let starts = || pages.iter().flat_map(Page::named_urls);
        // A host that is a secret cannot be listed in `hosts`, so it is always among them.
        let secret_hosts = || {
            let urls = starts().cloned().chain(pages.iter().flat_map(Page::built_links).map(|(url, _)| url));
            urls.filter_map(|url| url.host_str().filter(|host| is_stand_in(host)).map(str::to_owned))
        };
        let defaults = Self {
            rate: Rate::Every(Duration::from_secs(1)),
            concurrency: 8,
            timeout: Duration::from_secs(30),
            connect_timeout: Duration::from_secs(10),
            retries: 3,
            max_body: 64 << 20,
            max_streamed_body: 16 << 30,
            max_pages: None,
            resume_within: Duration::from_secs(24 * 3600),
            hosts: starts().filter_map(Url::host_str).map(str::to_owned).chain(secret_hosts()).collect(),
            user_agent: concat!("creel/", env!("CARGO_PKG_VERSION")).to_owned(),
            headers: Vec::new(),
            auth: None,
            robots: true,
            max_retry_after: Duration::from_secs(5 * 60),
            proxy: None,
            ca_file: None,
        };
        let Some(fetch) = node.and_then(|node| node.section(KEYS)) else { return defaults };
        let hosts = fetch.get("hosts", |node| {
            let mut hosts: BTreeSet<String> = node.list().iter().map(host).collect::<Option<_>>()?;
            hosts.extend(secret_hosts());
            match defaults.hosts.difference(&hosts).next() {
                Some(left_out) => node.fail(format!("a start URL is on {left_out}; add it to this list")),
                None => Some(hosts),
            }
        });
        let max_body = fetch.get("max_body", quantity::size);
        Self {
            rate: fetch.get("rate", quantity::rate).unwrap_or(defaults.rate),
            concurrency: fetch.get("concurrency", |node| node.integer(1..=512)).unwrap_or(defaults.concurrency),
            timeout: fetch.get("timeout", quantity::duration).unwrap_or(defaults.timeout),
            connect_timeout: fetch.get("connect_timeout", quantity::duration).unwrap_or(defaults.connect_timeout),
            retries: fetch.get("retries", |node| node.integer(0..=100)).unwrap_or(defaults.retries),
            max_body: max_body.unwrap_or(defaults.max_body),
            max_streamed_body: max_body.unwrap_or(defaults.max_streamed_body),
            max_pages: fetch.get("max_pages", |node| node.integer(1..=1_000_000_000_000)),
            resume_within: fetch.get("resume_within", quantity::duration_or_zero).unwrap_or(defaults.resume_within),
            hosts: hosts.unwrap_or(defaults.hosts),
            user_agent: fetch.get("user_agent", user_agent).unwrap_or(defaults.user_agent),
            headers: fetch.get("headers", headers::read).unwrap_or_default(),
            auth: fetch.get("auth", Auth::read),
            robots: fetch.get("robots", Node::boolean).unwrap_or(defaults.robots),
            max_retry_after: fetch.get("max_retry_after", quantity::duration).unwrap_or(defaults.max_retry_after),
            proxy: fetch.get("proxy", proxy),
            ca_file: fetch.get("ca_file", without_placeholders),
        }
    }

    pub fn is_proxy(url: &Url) -> bool {
        PROXY_SCHEMES.contains(&url.scheme()) && url.has_host()
    }

    /// The query parameter that holds the API key, on the wire alone.
    pub fn key_param(&self) -> Option<&str> {
        match &self.auth.as_ref()?.kind {
            AuthKind::KeyInQuery { param, .. } => Some(param),
            _ => None,
        }
    }

    pub fn allows(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https") && url.host_str().is_some_and(|host| self.hosts.contains(host))
    }
}

fn host(node: &Node) -> Option<String> {
    let text = node.text()?.trim();
    let host = Host::parse(text).ok().filter(|_| !text.contains('*')).map(|host| host.to_string());
    host.or_else(|| {
        node.fail(format!("{} is not a host; write it like shop.example, with no scheme, port or `*`", excerpt(text)))
    })
}

fn user_agent(node: &Node) -> Option<String> {
    let text = without_placeholders(node)?;
    if text.is_empty() || !text.chars().all(|c| c == ' ' || c.is_ascii_graphic()) {
        return node.fail("a user agent is one line of ASCII text");
    }
    Some(text)
}

/// The message does not quote the address, which may hold a password.
fn proxy(node: &Node) -> Option<Template> {
    let template = Template::read_url(node)?;
    let is_sound = match template.parts() {
        [Part::Secret(_), ..] => true,
        [Part::Text(whole)] => Url::parse(whole).is_ok_and(|url| FetchSettings::is_proxy(&url)),
        [Part::Text(start), ..] => start.split_once("://").is_some_and(|(scheme, _)| PROXY_SCHEMES.contains(&scheme)),
        _ => false,
    };
    if !is_sound {
        return node.fail("write a proxy like http://user:${env:PASSWORD}@proxy.example:3128, or with https or socks5");
    }
    Some(template)
}
