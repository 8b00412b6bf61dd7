//! Follows redirects as a browser does, but one hop at a time, so that each passes the host rules, waits for its
//! host's turn, and is given only the credentials that its origin may have.

use creel_shared::project::PageFormat;
use creel_shared::response::{Redirect, Request};
use creel_shared::secret::{is_stand_in, shown};
use creel_shared::text::excerpt;
use creel_shared::web_url::{as_text, bare};
use reqwest::header::HeaderValue;
use url::Url;

use crate::exchange::{Answer, Received, exchange};
use crate::failure::Failure;
use crate::hosts::{Cause, Hosts};
use crate::outgoing::{Outgoing, Trip};
use crate::session::Session;

const MOST_HOPS: usize = 20;

/// Makes a trip and notes in `hops` each redirect on the way, including a last one that was not followed.
pub(crate) async fn follow(
    trip: &Trip<'_>,
    hops: &mut Vec<Redirect>,
    session: &Session,
    hosts: &Hosts,
) -> Result<Received, Failure> {
    let (mut hop, mut from, mut has_strayed) = (trip.request.clone(), None::<Url>, false);
    loop {
        let address = session.vault().address(&hop.url).ok_or_else(|| outside(&hop.url))?;
        let origin = address.origin();
        if hosts.of(&hop.url).is_none() && trip.login != Some(&origin) {
            return Err(outside(&hop.url));
        }
        let cause = from.as_ref().map_or(trip.parent.map_or(Cause::Source, Cause::Link), Cause::Redirect);
        match trip.login {
            // A login is no crawling, and robots.txt commonly disallows its page.
            Some(_) => hosts.check_reach(&address, cause).await?,
            None => hosts.admit(&address, cause).await?,
        }
        if let Some(from) = from.map(|from| from.origin()).filter(|from| *from != origin) {
            has_strayed |= !(trip.trusts(&from, session) && trip.trusts(&origin, session));
        }
        let host = hosts.any(&hop.url);
        // A token is taken after the wait for the host, which it might not outlast.
        let (next_in_line, token) = match trip.bearer.filter(|_| !has_strayed && trip.trusts(&origin, session)) {
            Some(bearer) => (Some(host.approach().await?), Box::pin(bearer.token(session, hosts)).await?),
            None => (None, None),
        };
        let trip = Trip { authorization: token.as_ref().or(trip.authorization), ..*trip };
        let outgoing = Outgoing::new(&trip, &hop, address, has_strayed, session)?;
        let streams =
            |headers: &_| trip.page.and_then(|page| page.format_of(headers, &hop.url)).is_some_and(PageFormat::streams);
        let (status, to) = match exchange(&host, next_in_line, &outgoing, &hosts.settings, streams).await? {
            Answer::Page(received) => return Ok(received),
            Answer::Redirect { status, location } => (status, target(&outgoing.url, &location)?),
        };
        let to = session.vault().scrubber().url(&to, hosts.settings.key_param());
        let to = to.ok_or_else(|| Failure::lasting("redirected to a URL that cannot be noted without its secret"))?;
        // Coming back is no loop in itself, since a cookie may have been set on the way.
        let has_come_back = to == trip.request.url || hops.iter().any(|hop| hop.to == to);
        hops.push(Redirect { status, to: to.clone() });
        if hops.len() > MOST_HOPS {
            return Err(Failure::lasting(match has_come_back {
                true => "redirected in a loop; check whether the page needs a login".to_owned(),
                false => format!("redirected more than {MOST_HOPS} times; use the page's final URL"),
            }));
        }
        (hop, from) = (redirected(hop, status, to), Some(outgoing.url));
    }
}

fn redirected(request: Request, status: u16, to: Url) -> Request {
    match (status, &*request.method) {
        (303, "HEAD") => Request { url: to, ..request },
        (301 | 302, "POST") | (303, _) => Request::get(to),
        _ => Request { url: to, ..request },
    }
}

fn outside(url: &Url) -> Failure {
    Failure::lasting(match url.host_str().unwrap_or_default() {
        host if is_stand_in(host) => format!("redirected to {}, whose host no start URL has", shown(url)),
        host => format!("redirected to another host; add {host} to `hosts` to follow it"),
    })
}

fn target(from: &Url, location: &HeaderValue) -> Result<Url, Failure> {
    let to = from.join(&as_text(location.as_bytes())).map_err(|why| {
        Failure::lasting(format!("redirected to a Location that is not a URL ({why}); use the page's final URL"))
    })?;
    if !matches!(to.scheme(), "http" | "https") {
        let scheme = excerpt(to.scheme());
        return Err(Failure::lasting(format!("redirected to a {scheme} URL; only http and https are followed")));
    }
    Ok(bare(to))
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
