//! The variables that set a bucket up. Their values reach no message.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::project::Cloud;

/// A value shorter than this guards nothing, and hiding it would garble ordinary words.
const SHORTEST_SECRET: usize = 6;

pub(super) struct Variables(BTreeMap<String, String>);

impl Variables {
    /// One cloud's variables. An empty one counts as unset, since that is how CI passes a secret it lacks.
    pub fn of(cloud: Cloud, all: impl IntoIterator<Item = (String, String)>) -> Self {
        let (prefix, others): (_, &[&str]) = match cloud {
            Cloud::S3 => ("AWS_", &[]),
            Cloud::Google => ("GOOGLE_", &["SERVICE_ACCOUNT", "HOME"]),
            Cloud::Azure => ("AZURE_", &["IDENTITY_ENDPOINT"]),
        };
        let ours = all.into_iter().filter(|(name, _)| name.starts_with(prefix) || others.contains(&name.as_str()));
        Self(ours.map(|(name, value)| (name, value.trim().to_owned())).filter(|(_, value)| !value.is_empty()).collect())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Each variable that object_store knows, as its key, name and value.
    pub fn known<K: FromStr>(&self) -> impl Iterator<Item = (K, &str, &str)> {
        self.0.iter().filter_map(|(name, value)| Some((name.to_ascii_lowercase().parse().ok()?, &**name, &**value)))
    }

    /// `text` with each secret value replaced by the name of its variable.
    pub fn hide(&self, text: &str) -> String {
        let marks = ["KEY", "SECRET", "TOKEN", "SERVICE_ACCOUNT", "CREDENTIALS", "PROXY_URL"];
        let secrets = self.0.iter().filter(|(name, _)| marks.iter().any(|mark| name.contains(mark)));
        let secrets = secrets.filter(|(_, value)| value.len() >= SHORTEST_SECRET);
        let text = secrets.fold(text.to_owned(), |text, (name, value)| text.replace(value, &format!("${name}")));
        // A JSON reader quotes what it did not expect, with escapes, and that may be a whole key file.
        text.split(": string \"").next().unwrap_or_default().to_owned()
    }
}
