//! One request on the wire and its answer. A body is given whole or not at all, and never grows past `max_body`.

use bytes::Bytes;
use creel_shared::project::FetchSettings;
use creel_shared::response::Headers;
use reqwest::header::{HeaderValue, LOCATION};
use url::Url;

use crate::failure::Failure;
use crate::host::Host;

/// How much memory a `Content-Length` alone can claim.
const MOST_RESERVED: u64 = 1 << 20;

pub(crate) enum Answer {
    Page(Received),
    Redirect { status: u16, location: HeaderValue },
}

pub(crate) struct Received {
    pub status: u16,
    pub headers: Headers,
    /// Without its content encoding.
    pub body: Bytes,
}

pub(crate) async fn exchange(host: &Host, url: &Url, settings: &FetchSettings) -> Result<Answer, Failure> {
    let turn = host.turn().await;
    let mut has_answered = false;
    let whole = async {
        let sent = turn.client.get(url.clone()).send().await;
        let response = sent.map_err(|error| Failure::of_sending(&error, url, settings))?;
        has_answered = true;
        read(response, settings.max_body).await
    };
    let answer = tokio::time::timeout(settings.timeout, whole).await;
    answer.unwrap_or_else(|_| Err(Failure::timed_out(settings.timeout, has_answered)))
}

async fn read(mut response: reqwest::Response, max_body: u64) -> Result<Answer, Failure> {
    let status = response.status().as_u16();
    if let (301..=303 | 307 | 308, Some(location)) = (status, response.headers().get(LOCATION)) {
        return Ok(Answer::Redirect { status, location: location.clone() });
    }
    let headers = response.headers().iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
    let announced = response.content_length().unwrap_or(0);
    if announced > max_body {
        return Err(Failure::too_large(max_body));
    }
    let mut body = Vec::with_capacity(announced.min(MOST_RESERVED) as usize);
    while let Some(chunk) = response.chunk().await.map_err(|error| Failure::of_body(&error))? {
        if (body.len() + chunk.len()) as u64 > max_body {
            return Err(Failure::too_large(max_body));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Answer::Page(Received { status, headers, body: body.into() }))
}
