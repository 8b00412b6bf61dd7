//! Access tokens by RFC 6749: for client credentials, or for a refresh token, of which the newest is kept.

use std::time::Duration;

use creel_shared::project::{OAuth2, percent_encode};
use creel_shared::response::Request;
use creel_shared::secret::{Secret, Vault};
use creel_shared::text::excerpt;
use data_encoding::BASE64;
use reqwest::header::HeaderValue;
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{Grant, step};
use crate::failure::Failure;
use crate::hosts::Hosts;
use crate::outgoing::Trip;
use crate::session::{Session, credential};

pub(super) struct Client {
    id: Secret,
    secret: Option<Secret>,
    scope: Option<Secret>,
    refresh_token: Option<Secret>,
    /// The client's secret as HTTP Basic, which the RFC has every server take. Some want it in the body all
    /// the same, and for those this is dropped.
    basic: Option<HeaderValue>,
    has_had_token: bool,
}

impl Client {
    pub fn new(settings: &OAuth2, vault: &mut Vault) -> Self {
        let id = vault.render(&settings.client_id);
        let secret = settings.client_secret.as_ref().map(|secret| credential(vault, "client_secret", secret));
        let basic = secret.as_ref().and_then(|secret| {
            let pair = format!("{}:{}", percent_encode(id.expose()), percent_encode(secret.expose()));
            let encoded = BASE64.encode(pair.as_bytes());
            vault.learn("basic", Secret::new(&encoded));
            authorization("Basic", &encoded)
        });
        Self {
            scope: settings.scope.as_ref().map(|scope| vault.render(scope)),
            refresh_token: settings.refresh_token.as_ref().map(|token| credential(vault, "refresh_token", token)),
            has_had_token: false,
            id,
            secret,
            basic,
        }
    }

    pub async fn get_token(&mut self, url: &Url, session: &Session, hosts: &Hosts) -> Result<Grant, Failure> {
        loop {
            let request = Request { method: "POST".into(), url: url.clone(), body: Some(self.body()) };
            let trip = Trip { authorization: self.basic.as_ref(), ..Trip::new(&request) };
            let (received, _) = step(trip, url, session, hosts).await?;
            let answer = fields(received.small_body());
            if let (200..300, Some(token)) = (received.status, answer["access_token"].as_str()) {
                return self.take(token, &answer, session);
            }
            let error = answer["error"].as_str();
            let may_be_the_method = !self.has_had_token && !matches!(error, Some("invalid_grant" | "invalid_scope"));
            if may_be_the_method && matches!(received.status, 400 | 401 | 403) && self.basic.take().is_some() {
                continue;
            }
            // It is scrubbed before it is cut, or the start of a secret could be left.
            let error = error.map(|error| excerpt(&session.vault().scrubber().message(error)));
            let said = error.unwrap_or_else(|| "no access_token".to_owned());
            return Err(Failure::lasting(format!("it answered {} with {said}; check `auth`", received.status)));
        }
    }

    fn body(&self) -> String {
        let in_body = self.basic.is_none();
        let fields = [
            ("refresh_token", self.refresh_token.as_ref()),
            ("scope", self.scope.as_ref()),
            ("client_id", Some(&self.id).filter(|_| in_body)),
            ("client_secret", self.secret.as_ref().filter(|_| in_body)),
        ];
        form_urlencoded::Serializer::new(String::new())
            .append_pair(
                "grant_type",
                if self.refresh_token.is_some() { "refresh_token" } else { "client_credentials" },
            )
            .extend_pairs(fields.into_iter().filter_map(|(name, value)| Some((name, value?.expose()))))
            .finish()
    }

    fn take(&mut self, token: &str, answer: &Value, session: &Session) -> Result<Grant, Failure> {
        self.has_had_token = true;
        session.learn("token", Secret::new(token));
        if let (Some(kept), Some(newer)) = (&mut self.refresh_token, answer["refresh_token"].as_str())
            && !newer.is_empty()
        {
            *kept = Secret::new(newer);
            session.learn("refresh_token", kept.clone());
        }
        // Some servers write the number as text, and some write 0 for a token that does not expire.
        let seconds = answer["expires_in"].as_f64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        let lifetime =
            seconds.filter(|seconds| *seconds > 0.0).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let header = authorization("Bearer", token).filter(|_| !token.is_empty());
        let header = header.ok_or_else(|| Failure::lasting("its access_token is not one line of text"))?;
        Ok(Grant::bearer(header, lifetime))
    }
}

/// A JSON object, or the form that some servers answer with.
fn fields(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| form_urlencoded::parse(body).collect())
}

fn authorization(scheme: &str, credential: &str) -> Option<HeaderValue> {
    let mut header = HeaderValue::try_from(format!("{scheme} {credential}")).ok()?;
    header.set_sensitive(true);
    Some(header)
}
