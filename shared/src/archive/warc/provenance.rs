//! What a manifest line knows and WARC has no field for. An export writes it in fields of its own, which other
//! tools ignore, so that an import gives back the same runs, retries and redirects.

use serde::{Deserialize, Serialize};
use url::Url;

use super::message::web_url;
use crate::response::{Fetch, Redirect, Request};
use crate::run_id::RunId;
use crate::secret::Echo;

/// Holds a [`Provenance`] as JSON.
pub(super) const FETCH_FIELD: &str = "Creel-Fetch";
/// Marks a 3xx record that only repeats a hop from another record's provenance, and names that record.
pub(super) const HOP_FIELD: &str = "Creel-Redirect-For";

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Provenance {
    pub run: RunId,
    pub attempt: u32,
    pub retried: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Url>,
    /// What was first asked for, where redirects led elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Request>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub redirects: Vec<Redirect>,
    /// Without these, the links of an imported page would hold the secrets that its body echoes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub echoes: Vec<Echo>,
}

impl Provenance {
    pub fn field(run: RunId, fetch: &Fetch) -> serde_json::Result<String> {
        let Fetch { attempt, retried, parent, request, redirects, notes, .. } = fetch.clone();
        let request = (!redirects.is_empty()).then_some(request);
        let json =
            serde_json::to_string(&Self { run, attempt, retried, parent, request, redirects, echoes: notes.echoes })?;
        // The one control character that JSON leaves bare, and that a field may not hold.
        Ok(json.replace('\x7f', "\\u007f"))
    }

    /// The field comes from a file like any other, so its URLs pass the same rules.
    pub fn parse(field: &str) -> Option<Self> {
        let mut this: Self = serde_json::from_str(field).ok()?;
        let request = this.request.iter_mut().map(|request| &mut request.url);
        for url in request.chain(this.redirects.iter_mut().map(|hop| &mut hop.to)).chain(&mut this.parent) {
            *url = web_url(url.as_str())?;
        }
        Some(this)
    }
}
