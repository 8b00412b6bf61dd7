//! What people decided. Decisions live in the archive so that they outlast the database.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Archive, ArchiveError, ContentHash, Format, format};
use crate::response::now;
use crate::run_id::RunId;

const SUFFIX: &str = ".json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub format: Format,
    pub at: Timestamp,
    pub who: String,
    pub action: Action,
    pub note: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// These runs are published whatever the gates say.
    Accept {
        runs: Vec<RunId>,
    },
    /// These rejects count toward no gate, and those that only break a rule load, flagged.
    Exempt {
        rejects: Vec<String>,
    },
    Assign {
        rejects: Vec<String>,
        owner: String,
    },
}

impl Decision {
    /// A decision that the user of this process takes now.
    pub fn new(action: Action, note: Option<String>) -> Self {
        Self { format: Format::CURRENT, at: now(), who: Self::user(), action, note }
    }

    /// The account that this process runs as.
    pub fn user() -> String {
        let uid = nix::unistd::getuid();
        let account = nix::unistd::User::from_uid(uid).ok().flatten().map(|user| user.name);
        account.unwrap_or_else(|| format!("uid {uid}"))
    }
}

impl Archive {
    /// Stores a decision, and gives its key.
    pub async fn decide(&self, decision: &Decision) -> Result<String, ArchiveError> {
        let folder = self.decisions_folder();
        let json = format::encode(&folder, decision)?;
        let key = format!("{folder}/{}-{}{SUFFIX}", decision.at.strftime("%Y%m%dT%H%M%S%.6fZ"), ContentHash::of(&json));
        self.store.create_durably(&key, json).await?;
        Ok(key)
    }

    /// The key of every decision, oldest first.
    pub async fn decision_keys(&self) -> Result<Vec<String>, ArchiveError> {
        let folder = self.decisions_folder();
        let names = self.store.objects(&folder).await?;
        let is_decision = |name: &&String| name.ends_with(SUFFIX) && !name.starts_with('.');
        Ok(names.iter().filter(is_decision).map(|name| format!("{folder}/{name}")).collect())
    }

    pub async fn decision(&self, key: &str) -> Result<Decision, ArchiveError> {
        let json = self.store.get(key).await?;
        if !key.ends_with(&format!("-{}{SUFFIX}", ContentHash::of(&json))) {
            return Err(ArchiveError::damaged(key, "its content does not have the hash in its name"));
        }
        format::decode(key, &json)
    }

    fn decisions_folder(&self) -> String {
        format!("{}/decisions", self.source)
    }
}
