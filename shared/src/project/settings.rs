//! `creel.toml` and the variables that override it: where a project keeps its data.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use url::Url;

use super::problem::Problems;
use super::toml_file::{self, Node};

const FILE: &str = "creel.toml";

#[derive(Debug)]
pub struct Settings {
    /// With none, the project has a private cluster.
    pub database: Option<DatabaseUrl>,
    pub store: PathBuf,
    /// Where the private cluster and the default store live.
    pub state_dir: PathBuf,
}

impl Settings {
    pub const STATE_DIR: &str = ".creel";
    pub const DATABASE_VARIABLE: &str = "CREEL_DATABASE_URL";
    pub const STORE_VARIABLE: &str = "CREEL_STORE_URL";

    pub fn read(dir: &Path) -> Result<Self, Problems> {
        let bytes = match std::fs::read(dir.join(FILE)) {
            Ok(bytes) => bytes,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Problems::of_file(FILE, error)),
        };
        let (database, store) = toml_file::read(FILE, &bytes, |_, root| {
            let root = root.section(&["database", "store"])?;
            let database = root.get("database", |node| from_file(node, DatabaseUrl::parse));
            Some((database, root.get("store", |node| from_file(node, store_folder))))
        })?;
        let database = from_variable(Self::DATABASE_VARIABLE, DatabaseUrl::parse)?.or(database);
        let store = from_variable(Self::STORE_VARIABLE, store_folder)?.or(store);
        let state_dir = dir.join(Self::STATE_DIR);
        Ok(Self { database, store: store.map_or_else(|| state_dir.join("raw"), |store| dir.join(store)), state_dir })
    }
}

type Parse<T> = fn(&str) -> Result<T, &'static str>;

fn from_file<T>(node: &Node, parse: Parse<T>) -> Option<T> {
    parse(&without_placeholders(node)?).map_or_else(|why| node.fail(why), Some)
}

fn from_variable<T>(name: &str, parse: Parse<T>) -> Result<Option<T>, Problems> {
    let text = std::env::var_os(name).map(|text| text.to_string_lossy().trim().to_owned());
    text.filter(|text| !text.is_empty())
        .map(|text| parse(&text).map_err(|why| Problems::of_file(name, why)))
        .transpose()
}

/// Text in which `$${` stands for `${`. A placeholder is refused, so that none is ever sent as it stands.
pub(super) fn without_placeholders(node: &Node) -> Option<String> {
    let parts: Vec<&str> = node.text()?.trim().split("$${").collect();
    if parts.iter().any(|part| part.contains("${")) {
        return node.fail("unknown placeholder; write `$${` for a literal `${`");
    }
    Some(parts.join("${"))
}

fn store_folder(text: &str) -> Result<PathBuf, &'static str> {
    match Url::parse(text) {
        Ok(url) if url.scheme() == "file" => url.to_file_path().map_err(|()| "this file: URL names no local folder"),
        Ok(_) if text.contains("://") => Err("the store must be a folder"),
        _ if text.is_empty() => Err("name a folder, or leave the key out"),
        _ if text.starts_with("~/") => Err("`~` is not expanded here; write the folder's whole path"),
        _ => Ok(PathBuf::from(text)),
    }
}

/// A Postgres address. It is displayed without its password.
#[derive(Clone)]
pub struct DatabaseUrl(Url);

impl DatabaseUrl {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        // libpq takes `postgres://user@/name?host=/socket`, but a URL with a user must have a host.
        let text = if text.contains("host=") { text.replacen("@/", "@localhost/", 1) } else { text.to_owned() };
        // An `@` or a fragment past the host is the rest of a password with a bare `/` or `#` in it.
        let whole = |url: &Url| url.fragment().is_none() && !url.path().contains('@');
        let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "postgres" | "postgresql") && whole(url));
        url.map(Self).ok_or(
            "not a database address; write it like postgres://USER:PASSWORD@HOST:5432/NAME, \
             with marks such as / # ? in the password percent-encoded",
        )
    }

    pub fn with_password(&self) -> &Url {
        &self.0
    }

    pub fn has_password(&self) -> bool {
        self.to_string() != self.0.as_str()
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut url = self.0.clone();
        // This fails only for a URL with no host, which has no password either.
        let _ = url.set_password(None);
        let is_public = |pair: &&str| !pair.split('=').next().is_some_and(|name| name.ends_with("password"));
        let query = self.0.query().map(|query| query.split('&').filter(is_public).collect::<Vec<_>>().join("&"));
        url.set_query(query.as_deref().filter(|query| !query.is_empty()));
        url.fmt(f)
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
