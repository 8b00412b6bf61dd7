//! Logging in, once for all the requests that wait. A login that is refused is not tried again in the run, since
//! repeats could lock the account. Its responses hold credentials, so none is archived.

mod form;
mod oauth2;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use creel_shared::project::AuthKind;
use creel_shared::response::Redirect;
use creel_shared::secret::{Vault, shown};
use reqwest::header::HeaderValue;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use self::form::Form;
use self::oauth2::Client;
use crate::exchange::Received;
use crate::failure::Failure;
use crate::hosts::Hosts;
use crate::outgoing::Trip;
use crate::session::Session;
use crate::{redirect, retry};

pub(crate) struct Login {
    url: Url,
    is_form: bool,
    state: Mutex<State>,
}

struct State {
    method: Method,
    latest: Option<Result<Arc<Grant>, Failure>>,
}

enum Method {
    OAuth2(Client),
    Form(Form),
}

/// What a login gave. A form's is in the cookie jar.
#[derive(Default)]
struct Grant {
    authorization: Option<HeaderValue>,
    renew_at: Option<Instant>,
    /// It replaced one that was refused, and no page has taken it yet. A refusal of this one too is the site's
    /// answer, or each page would cost a login.
    is_on_trial: AtomicBool,
}

impl Login {
    pub fn of(kind: &AuthKind, vault: &mut Vault) -> Option<Self> {
        let (url, method) = match kind {
            AuthKind::OAuth2(settings) => (&settings.token_url, Method::OAuth2(Client::new(settings, vault))),
            AuthKind::Form { url, fields } => (url, Method::Form(Form::new(fields, vault))),
            _ => return None,
        };
        let is_form = matches!(method, Method::Form(_));
        Some(Self { url: url.clone(), is_form, state: Mutex::new(State { method, latest: None }) })
    }

    /// Fetches a page, and once more after a new login if the site has ended the last.
    pub async fn fetch(
        &self,
        trip: Trip<'_>,
        hops: &mut Vec<Redirect>,
        session: &Session,
        hosts: &Hosts,
    ) -> Result<Received, Failure> {
        let mut grant = self.grant(None, session, hosts).await?;
        let mut may_renew = true;
        loop {
            let trip = Trip { authorization: grant.authorization.as_ref(), ..trip };
            let received = redirect::follow(&trip, hops, session, hosts).await?;
            if !self.is_refusal(&received, hops, session) {
                grant.is_on_trial.store(false, Ordering::Relaxed);
                return Ok(received);
            }
            if !std::mem::take(&mut may_renew) {
                return Ok(received);
            }
            let renewed = self.grant(Some(&grant), session, hosts).await?;
            if Arc::ptr_eq(&renewed, &grant) {
                return Ok(received);
            }
            grant = renewed;
            hops.clear();
        }
    }

    fn is_refusal(&self, received: &Received, hops: &[Redirect], session: &Session) -> bool {
        let vault = session.vault();
        let place = |url| vault.address(url).map(|address| (address.origin(), address.path().to_owned()));
        let Some(end) = hops.last().and_then(|hop| place(&hop.to)) else { return received.status == 401 };
        // An origin that was given no credential says nothing about ours.
        received.status == 401 && session.trust.may_have_credentials(&end.0)
            || self.is_form && Some(end) == place(&self.url) && form::asks_for_password(&received.body)
    }

    /// The grant to use now. The lock is held through a login, so those who wait share its result.
    async fn grant(
        &self,
        refused: Option<&Arc<Grant>>,
        session: &Session,
        hosts: &Hosts,
    ) -> Result<Arc<Grant>, Failure> {
        let mut state = self.state.lock().await;
        let mut is_after_refusal = false;
        if let Some(latest) = state.latest.clone() {
            let latest = latest?;
            is_after_refusal = refused.is_some_and(|refused| Arc::ptr_eq(refused, &latest))
                && !latest.is_on_trial.load(Ordering::Relaxed);
            if !is_after_refusal && latest.renew_at.is_none_or(|time| Instant::now() < time) {
                return Ok(latest);
            }
        }
        let grant = self.log_in(&mut state.method, session, hosts).await;
        let grant = grant.map(|grant| Arc::new(Grant { is_on_trial: is_after_refusal.into(), ..grant }));
        state.latest.insert(grant).clone()
    }

    /// Its failure is final: the retries have been spent here, and are not spent again for each page.
    async fn log_in(&self, method: &mut Method, session: &Session, hosts: &Hosts) -> Result<Grant, Failure> {
        let mut pauses = retry::pauses(session.source.fetch.retries);
        loop {
            tracing::debug!(url = %shown(&self.url), "logging in");
            let result = match method {
                Method::OAuth2(client) => client.get_token(&self.url, session, hosts).await,
                Method::Form(form) => form.submit(&self.url, session, hosts).await,
            };
            let failure = match result {
                Ok(grant) => return Ok(grant),
                Err(failure) => failure,
            };
            match pauses.next().filter(|_| failure.may_pass) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => {
                    return Err(Failure::lasting(format!("cannot log in at {}: {}", shown(&self.url), failure.reason)));
                }
            }
        }
    }
}

impl Grant {
    /// A token is renewed early, since a request may wait for its host's turn after it has taken one.
    fn bearer(authorization: HeaderValue, lifetime: Option<Duration>) -> Self {
        let early = |lifetime: Duration| lifetime - (lifetime / 4).min(Duration::from_secs(60));
        let renew_at = lifetime.and_then(|lifetime| Instant::now().checked_add(early(lifetime)));
        Self { authorization: Some(authorization), renew_at, ..Self::default() }
    }
}

/// One request of the login at `login`, with its redirects.
async fn step(trip: Trip<'_>, login: &Url, session: &Session, hosts: &Hosts) -> Result<(Received, Url), Failure> {
    let origin = session.vault().address(login).unwrap_or_else(|| login.clone()).origin();
    let mut hops = Vec::new();
    let received = redirect::follow(&Trip { login: Some(&origin), ..trip }, &mut hops, session, hosts).await?;
    if matches!(received.status, 429 | 500..600) {
        return Err(Failure::passing(format!("it answered {}", received.status)));
    }
    Ok((received, hops.pop().map_or_else(|| trip.request.url.clone(), |hop| hop.to)))
}
