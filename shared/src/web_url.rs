//! What is done to a URL from outside before a manifest keeps it.

use url::Url;

/// Without its fragment, which is never sent, and its user and password, which are never stored.
pub fn bare(mut url: Url) -> Url {
    url.set_fragment(None);
    // Both calls succeed on any http URL.
    let _ = (url.set_username(""), url.set_password(None));
    url
}

/// Percent-encodes the bytes that are not UTF-8. Servers write paths in any encoding, and expect the same bytes back.
pub fn as_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}
