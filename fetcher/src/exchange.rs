//! One request on the wire and its answer. A body is given whole or not at all, and never grows past `max_body`.

mod coding;
mod patience;

use creel_shared::payload::{MOST_HELD, Payload, Spool};
use creel_shared::project::FetchSettings;
use creel_shared::response::Headers;
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, COOKIE, HeaderValue, LOCATION};
use tokio::sync::MutexGuard;

use self::patience::Patience;
use crate::failure::Failure;
use crate::host::Host;
use crate::outgoing::Outgoing;

pub(crate) enum Answer {
    Page(Received),
    Redirect { status: u16, location: HeaderValue },
}

#[derive(Clone)]
pub(crate) struct Received {
    pub status: u16,
    pub headers: Headers,
    /// Without its content encoding.
    pub body: Payload,
}

impl Received {
    /// The body as a login or robots.txt is read from it. A large one is neither, and is empty here.
    pub fn small_body(&self) -> &[u8] {
        self.body.held().map_or(&[], |bytes| bytes)
    }
}

/// `streams` says of a response's headers whether its body will be read a record at a time.
pub(crate) async fn exchange(
    host: &Host,
    next_in_line: Option<MutexGuard<'_, ()>>,
    outgoing: &Outgoing<'_>,
    settings: &FetchSettings,
    streams: impl Fn(&Headers) -> bool,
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
    let mut patience = Patience::new(settings.timeout);
    let sent = patience.wait(request.send(), false).await?.map_err(reqwest::Error::without_url);
    let response = sent.map_err(|error| Failure::of_sending(&error, url, settings))?;
    turn.answered(&response);
    cookies.keep(url, response.headers());
    let status = response.status().as_u16();
    if let (301..=303 | 307 | 308, Some(location)) = (status, response.headers().get(LOCATION)) {
        return Ok(Answer::Redirect { status, location: location.clone() });
    }
    let headers = response.headers().iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
    let is_records = response.status().is_success() && streams(&headers);
    let max_body = if is_records { settings.max_streamed_body } else { settings.max_body };
    let received = Received { status, headers, body: read(response, max_body, &mut patience).await? };
    if received.headers.get("content-encoding").is_none() {
        return Ok(Answer::Page(received));
    }
    off_thread(move || coding::remove(received, max_body)).await.map(Answer::Page)
}

async fn read(mut response: reqwest::Response, max_body: u64, patience: &mut Patience) -> Result<Payload, Failure> {
    let announced = response.content_length().unwrap_or(0);
    if announced > max_body {
        return Err(Failure::too_large(max_body));
    }
    let (mut body, is_packed) = (Spool::expecting(announced), response.headers().contains_key(CONTENT_ENCODING));
    while let Some(chunk) = patience.wait(response.chunk(), true).await?.map_err(|error| Failure::of_body(&error))? {
        let size = body.size() + chunk.len() as u64;
        if size > max_body {
            return Err(Failure::too_large(max_body));
        }
        let push = move |mut body: Spool| body.push(&chunk).map(|()| body).map_err(Failure::of_keeping);
        body = if size <= MOST_HELD as u64 { push(body)? } else { off_thread(move || push(body)).await? };
        patience.note(size, is_packed);
    }
    body.finish().map_err(Failure::of_keeping)
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Failure::of_keeping(error.into()))?
}
