//! One request on the wire and its answer. A body is given whole or not at all, and never grows past `max_body`.

mod coding;

use bytes::Bytes;
use creel_shared::project::FetchSettings;
use creel_shared::response::Headers;
use reqwest::header::{CONTENT_LENGTH, COOKIE, HeaderValue, LOCATION};
use tokio::sync::MutexGuard;

use crate::failure::Failure;
use crate::host::Host;
use crate::outgoing::Outgoing;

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

pub(crate) async fn exchange(
    host: &Host,
    next_in_line: Option<MutexGuard<'_, ()>>,
    outgoing: &Outgoing<'_>,
    settings: &FetchSettings,
) -> Result<Answer, Failure> {
    let Outgoing { method, url, headers, body, cookies } = outgoing;
    let turn = host.turn(url).await?;
    drop(next_in_line);
    // Cookies are read after the wait, in which other answers may have changed them.
    let mut headers = headers.clone();
    if let Some(cookie) = cookies.header(url, headers.get(COOKIE)) {
        headers.insert(COOKIE, cookie);
    }
    // Servers answer 411 to a POST that does not state its length.
    if body.as_deref().is_none_or(str::is_empty) && matches!(method.as_str(), "POST" | "PUT" | "PATCH") {
        headers.insert(CONTENT_LENGTH, 0.into());
    }
    let mut request = turn.client.request(method.clone(), url.clone()).headers(headers);
    if let Some(body) = body {
        request = request.body(body.clone());
    }
    let mut has_answered = false;
    let whole = async {
        let sent = request.send().await.map_err(reqwest::Error::without_url);
        let response = sent.map_err(|error| Failure::of_sending(&error, url, settings))?;
        turn.answered(&response);
        cookies.keep(url, response.headers());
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
    coding::remove(Received { status, headers, body: body.into() }, max_body).map(Answer::Page)
}
