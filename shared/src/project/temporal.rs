//! `temporal` in creel.toml, and the variables that override it: the server that a cluster's workers listen to.

use std::path::PathBuf;

use url::Url;

use super::alerts_text::{LateText, is_loopback};
use super::problem::Problems;
use super::settings::{from_file, from_variable, variable};
use super::toml_file::Node;
use crate::secret::Secret;

const KEYS: &[&str] =
    &["address", "namespace", "task_queue", "api_key", "tls", "ca_file", "cert_file", "key_file", "server_name"];
const USUAL_PORT: u16 = 7233;

/// As it is written. Only the commands that use a cluster [resolve](Temporal::resolve) it.
#[derive(Debug, Clone, Default)]
pub struct Temporal {
    address: Option<Address>,
    namespace: Option<String>,
    task_queue: Option<String>,
    api_key: Option<LateText>,
    has_tls: Option<bool>,
    tls: Tls,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tls {
    /// With none, the system's authorities are trusted.
    pub ca_file: Option<PathBuf>,
    /// The client's certificate, and its key.
    pub identity: Option<(PathBuf, PathBuf)>,
    pub server_name: Option<String>,
}

#[derive(Debug, Clone)]
pub struct TemporalServer {
    /// With its port.
    pub host: String,
    pub namespace: String,
    pub task_queue: String,
    pub api_key: Option<Secret>,
    pub tls: Option<Tls>,
}

#[derive(Debug, Clone)]
struct Address {
    host: String,
    is_loopback: bool,
    /// As its scheme says, if it has one.
    has_tls: Option<bool>,
}

impl Address {
    fn parse(text: &str, _: &str) -> Result<Self, &'static str> {
        const WRONG: &str = "not a Temporal server's address; write it like HOST:7233, or https://HOST:7233 for TLS";
        let (has_tls, rest) = match text.split_once("://") {
            None => (None, text),
            Some(("http", rest)) => (Some(false), rest),
            Some(("https", rest)) => (Some(true), rest),
            Some(_) => return Err(WRONG),
        };
        // Under a scheme that has no usual port, every port is kept.
        let url = Url::parse(&format!("grpc://{rest}")).map_err(|_| WRONG)?;
        let host = url.host_str().filter(|_| !rest.trim_end_matches('/').contains(['@', '/', '?', '#']));
        let host = format!("{}:{}", host.ok_or(WRONG)?, url.port().unwrap_or(USUAL_PORT));
        Ok(Self { host, is_loopback: is_loopback(&url), has_tls })
    }
}

impl Temporal {
    pub const ADDRESS_VARIABLE: &str = "CREEL_TEMPORAL_ADDRESS";
    pub const NAMESPACE_VARIABLE: &str = "CREEL_TEMPORAL_NAMESPACE";
    pub const API_KEY_VARIABLE: &str = "CREEL_TEMPORAL_API_KEY";

    /// An address alone, or a table.
    pub(super) fn read(node: &Node) -> Option<Self> {
        let address = |node: &Node| from_file(node, Self::ADDRESS_VARIABLE, Address::parse);
        if !node.is_table() {
            return Some(Self { address: address(node), ..Self::default() });
        }
        let section = node.section(KEYS)?;
        let word = |key| {
            section.get(key, |node| match node.text()?.trim() {
                "" => node.fail("give a value, or leave the key out"),
                text => Some(text.to_owned()),
            })
        };
        let identity = match (word("cert_file"), word("key_file")) {
            (Some(certificate), Some(key)) => Some((certificate.into(), key.into())),
            (None, None) => None,
            _ => node.fail("`cert_file` and `key_file` go together"),
        };
        Some(Self {
            address: section.get("address", address),
            namespace: word("namespace"),
            task_queue: word("task_queue"),
            api_key: section.get("api_key", LateText::read),
            has_tls: section.get("tls", Node::boolean),
            tls: Tls { ca_file: word("ca_file").map(PathBuf::from), identity, server_name: word("server_name") },
        })
    }

    /// Applies the variables, and reads the API key.
    pub fn resolve(&self) -> Result<TemporalServer, Problems> {
        let address = from_variable(Self::ADDRESS_VARIABLE, Address::parse)?;
        let api_key = match (variable(Self::API_KEY_VARIABLE), &self.api_key) {
            (None, Some(text)) => Some(text.reveal().map_err(|problem| Problems(vec![problem]))?),
            (key, _) => key,
        };
        self.with(address, variable(Self::NAMESPACE_VARIABLE), api_key)
            .map_err(|why| Problems::of_file(super::Settings::FILE, why))
    }

    fn with(
        &self,
        address: Option<Address>,
        namespace: Option<String>,
        api_key: Option<String>,
    ) -> Result<TemporalServer, &'static str> {
        let address = address
            .or(self.address.clone())
            .ok_or("no Temporal server is named; write temporal = \"HOST:7233\" here, or set CREEL_TEMPORAL_ADDRESS")?;
        let has_tls_keys = self.tls != Tls::default();
        let has_tls = match (self.has_tls, address.has_tls) {
            (Some(by_key), Some(by_scheme)) if by_key != by_scheme => {
                return Err("temporal.tls says one thing, and the address's scheme the other");
            }
            (by_key, by_scheme) => by_key.or(by_scheme).unwrap_or(has_tls_keys || api_key.is_some()),
        };
        if !has_tls && has_tls_keys {
            return Err("temporal has settings for TLS, but TLS is turned off");
        }
        if !has_tls && api_key.is_some() && !address.is_loopback {
            return Err("Temporal's API key would be sent unencrypted; leave TLS on");
        }
        // The client leaves out a key that no header can hold, and the server would only say that none came.
        if api_key.as_ref().is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err("Temporal's API key has a space or a character beyond ASCII");
        }
        Ok(TemporalServer {
            host: address.host,
            namespace: namespace.or(self.namespace.clone()).unwrap_or_else(|| "default".to_owned()),
            task_queue: self.task_queue.clone().unwrap_or_else(|| "creel".to_owned()),
            api_key: api_key.map(Secret::new),
            tls: has_tls.then(|| self.tls.clone()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::toml_file;

    fn server(value: &str, api_key: Option<&str>) -> Result<(String, bool), String> {
        let text = format!("temporal = {value}");
        let temporal = toml_file::read("creel.toml", text.as_bytes(), |root| Temporal::read(&root.entry("temporal")?));
        let server = temporal.map_err(|why| why.to_string())?.with(None, None, api_key.map(str::to_owned))?;
        Ok((server.host, server.tls.is_some()))
    }

    #[test]
    fn tls_is_on_where_the_scheme_a_key_or_a_certificate_calls_for_it() {
        for (value, api_key, host, has_tls) in [
            ("'flow.example'", None, "flow.example:7233", false),
            ("'http://[::1]:80/'", None, "[::1]:80", false),
            ("'https://flow.example:443'", None, "flow.example:443", true),
            ("'flow.example:7233'", Some("k"), "flow.example:7233", true),
            ("{ address = 'flow.example', ca_file = 'ca.pem' }", None, "flow.example:7233", true),
            ("{ address = 'localhost', tls = false }", Some("k"), "localhost:7233", false),
        ] {
            assert_eq!(server(value, api_key), Ok((host.to_owned(), has_tls)), "{value}");
        }
    }

    #[test]
    fn what_cannot_work_or_would_show_the_key_is_refused() {
        for (value, api_key, why) in [
            ("'ann:pw@flow.example'", None, "not a Temporal server's address"),
            ("'flow.example:port'", None, "not a Temporal server's address"),
            ("'http://flow.example'", Some("k"), "unencrypted"),
            ("'flow.example'", Some("Bearer k"), "has a space"),
            ("{ address = 'https://flow.example', tls = false }", None, "the other"),
            ("{ address = 'flow.example', cert_file = 'me.pem' }", None, "go together"),
            ("{ namespace = 'scrapers' }", None, "no Temporal server is named"),
        ] {
            assert!(server(value, api_key).is_err_and(|message| message.contains(why)), "{value}");
        }
    }
}
