//! One attempt at a robots.txt. It waits for turns and passes the reach guard like any request, but it carries
//! no credentials or cookies, and so may be redirected to any host.

use creel_shared::archive::BodyWriter;
use creel_shared::response::{self, Fetch, Outcome, Redirect, Request, Via};
use creel_shared::web_url::bare;
use jiff::Timestamp;
use reqwest::header::LOCATION;
use url::Url;

use crate::FetchError;
use crate::exchange::Received;
use crate::failure::Failure;
use crate::hosts::{Cause, Hosts};

const MOST_HOPS: usize = 5;
/// One byte past the limit shows the parser whether the last line is whole.
const MOST_BYTES: usize = robotxt::BYTE_LIMIT + 1;

/// A redirect that cannot be followed is given as the response.
pub(super) async fn follow(start: &Url, hops: &mut Vec<Redirect>, hosts: &Hosts) -> Result<Received, Failure> {
    loop {
        let url = hops.last().map_or(start, |hop| &hop.to);
        let received = get(url, hosts).await?;
        let Some(to) = target(url, &received).filter(|_| hops.len() < MOST_HOPS) else { return Ok(received) };
        hosts.check_reach(&to, Cause::Redirect(url)).await.map_err(Failure::on_the_way_to_robots)?;
        hops.push(Redirect { status: received.status, to });
    }
}

fn target(from: &Url, received: &Received) -> Option<Url> {
    let location = received.headers.get(LOCATION.as_str()).filter(|_| matches!(received.status, 301..=303 | 307 | 308));
    from.join(location?).ok().filter(|to| matches!(to.scheme(), "http" | "https")).map(bare)
}

async fn get(url: &Url, hosts: &Hosts) -> Result<Received, Failure> {
    let (host, settings) = (hosts.any(url), &hosts.settings);
    let turn = host.turn(url).await?;
    let mut has_answered = false;
    let whole = async {
        let sent = turn.client.get(url.clone()).send().await;
        let mut response = sent.map_err(|error| Failure::of_sending(&error, url, settings))?;
        turn.answered(&response);
        has_answered = true;
        let mut body = Vec::new();
        while body.len() < MOST_BYTES {
            match response.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Err(error) if response.status().is_success() => return Err(Failure::of_body(&error)),
                // Of any other answer only the status matters.
                Ok(None) | Err(_) => break,
            }
        }
        body.truncate(MOST_BYTES);
        let headers = response.headers().iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
        Ok(Received { status: response.status().as_u16(), headers, body: body.into() })
    };
    let received = tokio::time::timeout(settings.timeout, whole).await;
    let received = received.unwrap_or_else(|_| Err(Failure::timed_out(settings.timeout, has_answered)));
    received.map_err(|failure| if has_answered { failure.on_the_way_to_robots() } else { failure })
}

/// A response on its way to the archive.
pub(super) struct Download {
    url: Url,
    redirects: Vec<Redirect>,
    received: Received,
    fetched_at: Timestamp,
    attempt: u32,
    retried: bool,
}

impl Download {
    pub fn new(url: &Url, redirects: Vec<Redirect>, received: &Received, attempt: u32, retried: bool) -> Self {
        Self { url: url.clone(), redirects, received: received.clone(), fetched_at: response::now(), attempt, retried }
    }

    pub async fn store(self, bodies: &BodyWriter) -> Result<Fetch, FetchError> {
        let Self { url, redirects, received: Received { status, headers, body }, fetched_at, attempt, retried } = self;
        let outcome = Outcome::Response(bodies.store(fetched_at, status, headers, body).await?);
        Ok(Fetch { attempt, retried, redirects, ..Fetch::new(Request::get(url), Via::Robots, fetched_at, outcome) })
    }
}
