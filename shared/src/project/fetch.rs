//! `[fetch]`: how a source's requests are sent. All of its defaults stand here.

use std::collections::BTreeSet;
use std::time::Duration;

use url::{Host, Url};

use super::page::Page;
use super::quantity::{self, Rate};
use super::settings::without_placeholders;
use super::toml_file::Node;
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
];

#[derive(Debug, Clone)]
pub struct FetchSettings {
    pub rate: Rate,
    pub concurrency: usize,
    pub timeout: Duration,
    pub connect_timeout: Duration,
    pub retries: u32,
    pub max_body: u64,
    pub max_pages: Option<u64>,
    pub resume_within: Duration,
    /// As `Url::host_str` writes them.
    pub hosts: BTreeSet<String>,
    pub user_agent: String,
}

impl FetchSettings {
    pub(super) fn read(node: Option<&Node>, pages: &[Page]) -> Self {
        let starts = || pages.iter().flat_map(|page| &page.start);
        let defaults = Self {
            rate: Rate::Every(Duration::from_secs(1)),
            concurrency: 8,
            timeout: Duration::from_secs(30),
            connect_timeout: Duration::from_secs(10),
            retries: 3,
            max_body: 64 << 20,
            max_pages: None,
            resume_within: Duration::from_secs(24 * 3600),
            hosts: starts().filter_map(Url::host_str).map(str::to_owned).collect(),
            user_agent: concat!("creel/", env!("CARGO_PKG_VERSION")).to_owned(),
        };
        let Some(fetch) = node.and_then(|node| node.section(KEYS)) else { return defaults };
        let hosts = fetch.get("hosts", |node| {
            let hosts: BTreeSet<String> = node.list().iter().map(host).collect::<Option<_>>()?;
            match defaults.hosts.difference(&hosts).next() {
                Some(left_out) => node.fail(format!("a start URL is on {left_out}; add it to this list")),
                None => Some(hosts),
            }
        });
        Self {
            rate: fetch.get("rate", quantity::rate).unwrap_or(defaults.rate),
            concurrency: fetch.get("concurrency", |node| node.integer(1..=512)).unwrap_or(defaults.concurrency),
            timeout: fetch.get("timeout", quantity::duration).unwrap_or(defaults.timeout),
            connect_timeout: fetch.get("connect_timeout", quantity::duration).unwrap_or(defaults.connect_timeout),
            retries: fetch.get("retries", |node| node.integer(0..=100)).unwrap_or(defaults.retries),
            max_body: fetch.get("max_body", quantity::size).unwrap_or(defaults.max_body),
            max_pages: fetch.get("max_pages", |node| node.integer(1..=1_000_000_000_000)),
            resume_within: fetch.get("resume_within", quantity::duration_or_zero).unwrap_or(defaults.resume_within),
            hosts: hosts.unwrap_or(defaults.hosts),
            user_agent: fetch.get("user_agent", user_agent).unwrap_or(defaults.user_agent),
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
