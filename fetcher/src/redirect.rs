//! Follows redirects one hop at a time, so that each passes the host rules and waits for its host's turn.

use creel_shared::project::FetchSettings;
use creel_shared::response::Redirect;
use creel_shared::text::excerpt;
use reqwest::header::HeaderValue;
use url::Url;

use crate::exchange::{Answer, Received, exchange};
use crate::failure::Failure;
use crate::host::Hosts;

const MOST_HOPS: usize = 20;

/// Fetches `start` and notes in `hops` each redirect on the way, including a last one that was not followed.
pub(crate) async fn follow(
    start: &Url,
    hops: &mut Vec<Redirect>,
    hosts: &Hosts,
    settings: &FetchSettings,
) -> Result<Received, Failure> {
    loop {
        let url = hops.last().map_or(start, |hop| &hop.to);
        let host = hosts.of(url).ok_or_else(|| {
            let host = url.host_str().unwrap_or_default();
            Failure::lasting(format!("redirected to another host; add {host} to `hosts` to follow it"))
        })?;
        let (status, to) = match exchange(host, url, settings).await? {
            Answer::Page(received) => return Ok(received),
            Answer::Redirect { status, location } => (status, target(url, &location)?),
        };
        let is_loop = to == *start || hops.iter().any(|hop| hop.to == to);
        hops.push(Redirect { status, to });
        if is_loop {
            return Err(Failure::lasting("redirected in a loop; check whether the page needs a login or a cookie"));
        }
        if hops.len() > MOST_HOPS {
            return Err(Failure::lasting(format!("redirected more than {MOST_HOPS} times; use the page's final URL")));
        }
    }
}

fn target(from: &Url, location: &HeaderValue) -> Result<Url, Failure> {
    let mut to = from.join(&as_text(location.as_bytes())).map_err(|why| {
        Failure::lasting(format!("redirected to a Location that is not a URL ({why}); use the page's final URL"))
    })?;
    if !matches!(to.scheme(), "http" | "https") {
        let scheme = excerpt(to.scheme());
        return Err(Failure::lasting(format!("redirected to a {scheme} URL; only http and https are followed")));
    }
    to.set_fragment(None);
    // The hop goes into the manifest, which keeps no credentials. Both calls succeed on any http URL.
    let _ = (to.set_username(""), to.set_password(None));
    Ok(to)
}

/// Servers send paths in any encoding, and expect the same bytes back.
fn as_text(location: &[u8]) -> String {
    let mut text = String::with_capacity(location.len());
    for chunk in location.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target_of(location: &[u8]) -> String {
        let from = "http://shop.example/a/b?page=2".parse().unwrap();
        target(&from, &HeaderValue::from_bytes(location).unwrap()).unwrap().into()
    }

    #[test]
    fn a_location_keeps_its_bytes_in_any_encoding() {
        assert_eq!(target_of("café".as_bytes()), "http://shop.example/a/caf%C3%A9");
        assert_eq!(target_of(b"/caf\xe9"), "http://shop.example/caf%E9");
    }

    #[test]
    fn a_location_loses_its_credentials_and_fragment() {
        assert_eq!(target_of(b"//ann:secret@shop.example/c#top"), "http://shop.example/c");
    }
}
