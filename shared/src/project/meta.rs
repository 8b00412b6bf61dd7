//! `meta`: what is known about a response beside its body.

use serde::Serialize;

use super::problem::Place;
use super::toml_file::Node;
use crate::response::Headers;
use crate::text::{excerpt, suggestion};

const NAMES: &[&str] =
    &["url", "parent_url", "fetched_at", "window_start", "content_hash", "member", "header:NAME", "carry:NAME"];

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Meta {
    Url,
    ParentUrl,
    FetchedAt,
    WindowStart,
    ContentHash,
    /// The name of the file, in a zip, that is being read.
    Member,
    /// In lower case.
    Header(String),
    Carry {
        name: String,
        #[serde(skip)]
        place: Place,
    },
}

impl Meta {
    pub(super) fn read(node: &Node) -> Option<Self> {
        Self::named(node.text()?, node).map_or_else(|why| node.fail(why), Some)
    }

    pub(super) fn named(text: &str, node: &Node) -> Result<Self, String> {
        if let Some(name) = text.strip_prefix("carry:") {
            return Ok(Self::Carry { name: name.trim().to_owned(), place: node.place() });
        }
        match (text, text.strip_prefix("header:").map(|name| name.trim().to_ascii_lowercase())) {
            ("url", _) => Ok(Self::Url),
            ("parent_url", _) => Ok(Self::ParentUrl),
            ("fetched_at", _) => Ok(Self::FetchedAt),
            ("window_start", _) => Ok(Self::WindowStart),
            ("content_hash", _) => Ok(Self::ContentHash),
            ("member", _) => Ok(Self::Member),
            (_, Some(name)) if Headers::is_private(&name) => Err(format!("{name} is private and is never stored")),
            (_, Some(name)) if !name.is_empty() => Ok(Self::Header(name)),
            _ => {
                let hint = suggestion(text, NAMES.iter().copied());
                Err(format!("{} is not known about a response; {hint}", excerpt(text)))
            }
        }
    }
}
