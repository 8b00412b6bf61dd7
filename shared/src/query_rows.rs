//! A query's rows as the archive keeps them. This is a stored format: members may be added, never changed.
//!
//! It is JSON Lines: a [`Head`], an array of [`Cell`]s for each row, and a [`Tail`]. Without its tail it is not whole.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// How every such body opens.
pub const OPENING: &str = r#"{"creel_rows":1,"#;
pub const CONTENT_TYPE: &str = "application/x-ndjson";
/// The scheme of the URL that all of a query's slices share.
pub const SCHEME: &str = "query";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Postgres,
    /// MariaDB too.
    MySql,
}

impl Dialect {
    pub fn of_url(url: &str) -> Option<Self> {
        match url.trim_start().split_once("://")?.0.to_ascii_lowercase().as_str() {
            "postgres" | "postgresql" => Some(Self::Postgres),
            "mysql" | "mariadb" => Some(Self::MySql),
            _ => None,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Head {
    /// The format's version, which is 1.
    pub creel_rows: u32,
    pub dialect: Dialect,
    /// The source's at the time.
    pub timezone: String,
    /// In seconds east of UTC. MySQL writes a `timestamp` at this offset, and does not say so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<i32>,
    pub columns: Vec<Field>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    /// As the server names it, in lower case and with no length.
    #[serde(rename = "type")]
    pub kind: String,
}

/// The server's own text, or nothing for NULL. MySQL's bytes are written as Postgres writes them: `\x00ff`.
pub type Cell<'a> = Option<Cow<'a, str>>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Tail {
    /// The server's own count, taken in the snapshot that gave the rows.
    pub rows: u64,
    /// If a slice follows, the key above which it starts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_after: Option<Vec<String>>,
}
