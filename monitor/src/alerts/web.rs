//! Requests to webhooks, Slack and the heartbeat. A redirect is never followed, since the address and the headers are
//! secrets, and no error quotes an address or an answer that could echo one.

use std::time::SystemTime;

use creel_shared::project::{LateText, Problem, is_loopback};
use creel_shared::retry_after;
use creel_shared::text::root_cause;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, RequestBuilder};
use url::Url;

pub(crate) use super::courier::Failure;

/// Slack names what is wrong in one word, which is the whole body.
const SLACK_ERRORS: &str = "invalid_payload invalid_blocks invalid_token no_service no_service_id no_team no_text \
    no_active_hooks team_disabled action_prohibited channel_not_found channel_is_archived user_not_found \
    posting_to_general_channel_denied msg_blocks_too_long";

pub(super) fn headers(given: &[(String, LateText)]) -> Result<HeaderMap, Problem> {
    let header = |(name, text): &(String, LateText)| {
        let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(text.reveal()?).ok());
        pair.ok_or_else(|| text.place.problem("a header's value is one line of text"))
    };
    given.iter().map(header).collect()
}

pub(super) async fn post(url: Url, headers: HeaderMap, key: &str, body: &serde_json::Value) -> Result<(), Failure> {
    let request = client(&url)?.post(url).header(CONTENT_TYPE, "application/json").header("idempotency-key", key);
    send(request.headers(headers).body(body.to_string())).await
}

pub(crate) fn client(url: &Url) -> Result<Client, Failure> {
    let builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("creel/", env!("CARGO_PKG_VERSION")));
    // A proxy from the environment would take a loopback address for its own.
    (if is_loopback(url) { builder.no_proxy() } else { builder }).build().map_err(unsent)
}

pub(crate) async fn send(request: RequestBuilder) -> Result<(), Failure> {
    let mut response = request.send().await.map_err(unsent)?;
    let why = format!("it answered {}", response.status());
    Err(match response.status().as_u16() {
        200..=299 => return Ok(()),
        300..=399 => Failure::Refused(format!("{why}; a redirect is not followed, so give the final address")),
        408 | 429 | 500.. => {
            Failure::Passing { why, retry_after: retry_after::asked(response.headers(), SystemTime::now()) }
        }
        _ => {
            let start = response.chunk().await.ok().flatten().unwrap_or_default();
            let word = SLACK_ERRORS.split(' ').find(|word| word.as_bytes() == start.trim_ascii());
            Failure::Refused(word.map(|word| format!("{why} ({word})")).unwrap_or(why))
        }
    })
}

fn unsent(error: reqwest::Error) -> Failure {
    Failure::passing(root_cause(&error.without_url()))
}
