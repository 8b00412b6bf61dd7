//! `creel.toml` and the variables that override it: where a project keeps its data, and whom it tells of trouble.
//! No message repeats a value, since any of them may hold a secret.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use url::Url;

use super::alerts::{self, Channel};
use super::alerts_text::LateUrl;
use super::problem::Problems;
use super::store_address::{StoreAddress, StoreCredentials};
use super::template::{Part, Template};
use super::temporal::Temporal;
use super::toml_file::{self, Node};
use crate::turn::Turn;

const FILE: &str = "creel.toml";

#[derive(Debug, Clone)]
pub struct Settings {
    /// With none, the project has a private cluster.
    pub database: Option<DatabaseUrl>,
    pub store: StoreAddress,
    /// For the store, and for the buckets that files are dropped in.
    pub credentials: StoreCredentials,
    /// Where the private cluster and the default store live.
    pub state_dir: PathBuf,
    pub channels: Vec<Channel>,
    pub heartbeat: Option<LateUrl>,
    pub temporal: Temporal,
}

impl Settings {
    pub const FILE: &str = FILE;
    pub const STATE_DIR: &str = ".creel";
    pub const DATABASE_VARIABLE: &str = "CREEL_DATABASE_URL";
    pub const STORE_VARIABLE: &str = "CREEL_STORE_URL";
    pub const CREDENTIALS_VARIABLE: &str = "CREEL_STORE_CREDENTIALS";

    pub fn read(dir: &Path) -> Result<Self, Problems> {
        let bytes = match std::fs::read(dir.join(FILE)) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Problems::of_file(FILE, error)),
        };
        let (database, store, credentials, channels, heartbeat, temporal) = toml_file::read(FILE, &bytes, |root| {
            let root = root.section(&["database", "store", "store_credentials", "alerts", "heartbeat", "temporal"])?;
            Some((
                root.get("database", |node| from_file(node, Self::DATABASE_VARIABLE, database_url)),
                root.get("store", |node| from_file(node, Self::STORE_VARIABLE, StoreAddress::parse)),
                root.get("store_credentials", Node::choice::<StoreCredentials>),
                root.get("alerts", alerts::read).unwrap_or_default(),
                root.get("heartbeat", LateUrl::read_heartbeat),
                root.get("temporal", Temporal::read).unwrap_or_default(),
            ))
        })?;
        let database = from_variable(Self::DATABASE_VARIABLE, database_url)?.or(database);
        let store = from_variable(Self::STORE_VARIABLE, StoreAddress::parse)?.or(store);
        let choice: Parse<StoreCredentials> = |text, _| text.parse().map_err(|_| "must be explicit or instance");
        let credentials = from_variable(Self::CREDENTIALS_VARIABLE, choice)?.or(credentials);
        let state_dir = dir.join(Self::STATE_DIR);
        let default = state_dir.join("raw");
        let store = match store {
            None => StoreAddress::Folder { shown: default.display().to_string(), path: default },
            Some(StoreAddress::Folder { path, shown }) => StoreAddress::Folder { path: dir.join(path), shown },
            Some(StoreAddress::Bucket(mut bucket)) => {
                bucket.credentials = credentials.unwrap_or_default();
                StoreAddress::Bucket(bucket)
            }
        };
        let credentials = credentials.unwrap_or_default();
        Ok(Self { database, store, credentials, state_dir, channels, heartbeat, temporal })
    }
}

/// Takes a value, and the same value with placeholders for its secrets.
type Parse<T> = fn(&str, &str) -> Result<T, &'static str>;

fn database_url(text: &str, _: &str) -> Result<DatabaseUrl, &'static str> {
    DatabaseUrl::parse(text)
}

pub(super) fn from_file<T>(node: &Node, overridden_by: &str, parse: Parse<T>) -> Option<T> {
    let template = Template::read(node)?;
    // A machine that overrides the value need not have its secrets.
    if template.has_secrets() && variable(overridden_by).is_some() {
        return None;
    }
    let mut text = String::new();
    for part in template.parts() {
        match part {
            Part::Text(literal) => text.push_str(literal),
            Part::Secret(name) => {
                let secret = name.read().map_or_else(|why| node.fail(why), Some)?;
                let is_within_url = text.contains("://");
                text.push_str(&if is_within_url { percent_encoded(secret.expose()) } else { secret.expose().into() });
            }
            Part::Value | Part::Carry(_) | Part::Window(..) => {}
        }
    }
    parse(text.trim(), node.text()?.trim()).map_or_else(|why| node.fail(why), Some)
}

pub(super) fn percent_encoded(text: &str) -> String {
    // A form writes a space as `+`, which means itself in a password. A real `+` is already `%2B`.
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|text| text.to_string_lossy().trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn from_variable<T>(name: &str, parse: Parse<T>) -> Result<Option<T>, Problems> {
    variable(name).map(|text| parse(&text, &text).map_err(|why| Problems::of_file(name, why))).transpose()
}

/// Text in which `$${` stands for `${`. A placeholder is refused, so that none is ever sent as it stands.
pub(super) fn without_placeholders(node: &Node) -> Option<String> {
    let parts: Vec<&str> = node.raw_text()?.trim().split("$${").collect();
    if parts.iter().any(|part| part.replace(super::vars::OPENING, "").contains("${")) {
        return node.fail("unknown placeholder; write `$${` for a literal `${`");
    }
    Some(parts.iter().map(|part| node.fill_vars(part)).collect::<Option<Vec<_>>>()?.join("${"))
}

/// A Postgres address. It is displayed without its password.
#[derive(Clone)]
pub struct DatabaseUrl {
    url: Url,
    /// On a cluster's worker, the turn that all connections to it belong to.
    pub turn: Option<Turn>,
}

impl DatabaseUrl {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        // libpq takes `postgres://user@/name?host=/socket`, but a URL with a user must have a host.
        let text = if text.contains("host=") { text.replacen("@/", "@localhost/", 1) } else { text.to_owned() };
        // An `@` or a fragment past the host is the rest of a password with a bare `/` or `#` in it.
        let whole = |url: &Url| url.fragment().is_none() && !url.path().contains('@');
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql") && whole(url));
        url.map(|url| Self { url, turn: None }).ok_or(
            "not a database address; write it like postgres://USER:PASSWORD@HOST:5432/NAME, \
             with marks such as / # ? in the password percent-encoded",
        )
    }

    pub fn in_turn(&self, turn: Turn) -> Self {
        Self { url: self.url.clone(), turn: Some(turn) }
    }

    pub fn with_password(&self) -> &Url {
        &self.url
    }

    pub fn has_password(&self) -> bool {
        self.to_string() != self.url.as_str()
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut url = self.url.clone();
        // This fails only for a URL with no host, which has no password either.
        let _ = url.set_password(None);
        // A misspelt `password` is as secret as the real one, so only what is known to be harmless is shown.
        let public = "host hostaddr port dbname user options application_name connect_timeout sslmode sslrootcert sslcert sslkey";
        let is_public = |pair: &&str| public.split(' ').any(|name| pair.split('=').next() == Some(name));
        let query = self.url.query().map(|query| query.split('&').filter(is_public).collect::<Vec<_>>().join("&"));
        url.set_query(query.as_deref().filter(|query| !query.is_empty()));
        url.fmt(f)
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// libpq checks a server against such a root even under `sslmode=require`, and sqlx does not.
pub fn names_a_root(postgres: &Url) -> bool {
    postgres.query_pairs().any(|(name, _)| matches!(&*name, "sslrootcert" | "ssl-root-cert" | "ssl-ca"))
        || std::env::var_os("PGSSLROOTCERT").is_some_and(|path| !path.is_empty())
}
