//! What a reading depends on, so that a replay need not parse a page again for each run that met it unchanged.
//!
//! The fetch time and most headers differ every day. They are left out, and a selector gets them only through
//! [`Selection::moment`](crate::select::Selection::moment), which marks the reading.

use creel_shared::archive::ContentHash;
use creel_shared::reading::Inherited;
use creel_shared::response::{Fetch, Notes, Request, Response};

use crate::digest::Digest;

/// Those that decide a body's format and encoding, and its next page.
const HEADERS: [&str; 3] = ["content-type", "content-disposition", "link"];

/// Every field is named, so that a new one cannot be forgotten.
pub fn of(fetch: &Fetch, Inherited { parent, carry }: &Inherited, reads_parents: bool) -> Option<ContentHash> {
    let Fetch {
        request,
        page,
        via,
        redirects,
        notes,
        format: _,
        parent: _,
        fetched_at: _,
        attempt: _,
        retried: _,
        outcome: _,
    } = fetch;
    let Notes { echoes, file: None, window: _, step: _, reuse: _, was_ok: _, link_hash: _, plan: _, leads_to: _ } =
        notes
    else {
        return None;
    };
    let (Request { method, url, body }, Response { status, headers, hash, size: _, raw_key: _ }) =
        (request, fetch.response()?);
    let mut digest = Digest::default();
    digest.add_bytes(hash.as_bytes());
    digest.add_bytes(&[*status, *via as u16].map(u16::to_le_bytes).concat());
    let parent = parent.as_deref().filter(|_| reads_parents).map(|parent| parent.as_str());
    for text in [Some(&**method), Some(url.as_str()), body.as_deref(), page.as_deref(), parent] {
        digest.add(text);
    }
    for (name, value) in headers.iter().filter(|(name, _)| HEADERS.contains(name)) {
        digest.add(Some(name));
        digest.add(Some(value));
    }
    if !(redirects.is_empty() && echoes.is_empty() && carry.is_empty() && fetch.span().is_none()) {
        digest.add_bytes(&serde_json::to_vec(&(redirects, echoes, carry, fetch.span())).ok()?);
    }
    digest.finish()
}
