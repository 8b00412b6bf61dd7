//! Logging in, once for all the requests that wait. A login that is refused is not tried again in the run, since
//! repeats could lock the account. Its responses hold credentials, so none is archived.

mod form;
mod oauth2;
mod sighting;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use creel_shared::project::AuthKind;
use creel_shared::response::Redirect;
use creel_shared::secret::{Vault, shown};
use futures::future::BoxFuture;
use reqwest::header::HeaderValue;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use self::form::Form;
use self::oauth2::Client;
use self::sighting::{Lookout, Sighting};
use crate::exchange::Received;
use crate::failure::Failure;
use crate::host::locked;
use crate::hosts::Hosts;
use crate::outgoing::Trip;
use crate::session::Session;
use crate::{redirect, retry};

pub(crate) struct Login {
    url: Url,
    /// A form login has one.
    lookout: Option<Arc<Lookout>>,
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

/// The grant that a page's request last went out with.
pub(crate) struct Bearer<'a> {
    login: &'a Login,
    sent: std::sync::Mutex<Arc<Grant>>,
}

/// What an answer says of the login that it was asked with.
enum Standing {
    Accepted,
    Unauthorized,
    SentToForm,
    /// The page has the form but is not the login page, so the form may be a box that it always has.
    InDoubt(Sighting),
}

impl Bearer<'_> {
    /// Boxed, since getting a token makes a trip within a trip.
    pub fn token<'a>(
        &'a self,
        session: &'a Session,
        hosts: &'a Hosts,
    ) -> BoxFuture<'a, Result<Option<HeaderValue>, Failure>> {
        Box::pin(async move {
            let grant = self.login.grant(None, session, hosts).await?;
            *locked(&self.sent) = grant.clone();
            Ok(grant.authorization.clone())
        })
    }
}

impl Login {
    pub fn of(kind: &AuthKind, vault: &mut Vault) -> Option<Self> {
        let (url, method) = match kind {
            AuthKind::OAuth2(settings) => (&settings.token_url, Method::OAuth2(Client::new(settings, vault))),
            AuthKind::Form { url, fields } => (url, Method::Form(Form::new(fields, vault))),
            _ => return None,
        };
        let lookout = match &method {
            Method::Form(form) => Some(form.lookout.clone()),
            Method::OAuth2(_) => None,
        };
        Some(Self { url: url.clone(), lookout, state: Mutex::new(State { method, latest: None }) })
    }

    /// Fetches a page, and once more after a new login if the site has ended the last.
    pub async fn fetch(
        &self,
        trip: Trip<'_>,
        hops: &mut Vec<Redirect>,
        session: &Session,
        hosts: &Hosts,
    ) -> Result<Received, Failure> {
        // A token that is due is renewed when the request is about to leave, and not before.
        let latest = self.state.lock().await.latest.clone();
        let grant = match latest {
            Some(latest) => latest?,
            None => self.grant(None, session, hosts).await?,
        };
        let bearer = Bearer { login: self, sent: grant.into() };
        let trip = Trip { bearer: self.lookout.is_none().then_some(&bearer), ..trip };
        let mut may_renew = true;
        loop {
            let result = redirect::follow(&trip, hops, session, hosts).await;
            let grant = locked(&bearer.sent).clone();
            let standing = match &result {
                Ok(received) => self.standing(received, hops, session),
                // robots.txt or `hosts` may keep a page's request from the form, but where it was sent says enough.
                Err(failure) if !failure.may_pass && self.ends_at_form(hops, session) && self.keeps_query(hops) => {
                    Standing::SentToForm
                }
                Err(_) => return result,
            };
            if !matches!(standing, Standing::Accepted) && std::mem::take(&mut may_renew) {
                let renewed = self.grant(Some(&grant), session, hosts).await?;
                if !Arc::ptr_eq(&renewed, &grant) {
                    *locked(&bearer.sent) = renewed;
                    hops.clear();
                    continue;
                }
            }
            match standing {
                Standing::Unauthorized => return result,
                Standing::SentToForm => {
                    return Err(Failure::lasting(
                        "the site asks for a login even after a new one; check that the account may see this page",
                    ));
                }
                Standing::InDoubt(sighting) => self.lookout.iter().for_each(|lookout| lookout.believe(&sighting)),
                Standing::Accepted => {}
            }
            grant.is_on_trial.store(false, Ordering::Relaxed);
            return result;
        }
    }

    fn standing(&self, received: &Received, hops: &[Redirect], session: &Session) -> Standing {
        // An origin that was given no credential says nothing about ours.
        let end = hops.last().and_then(|hop| session.vault().address(&hop.to));
        let is_trusted = end.is_none_or(|end| session.trust.may_have_credentials(&end.origin()));
        if received.status == 401 && is_trusted {
            return Standing::Unauthorized;
        }
        let Some(lookout) = &self.lookout else { return Standing::Accepted };
        if self.ends_at_form(hops, session) && form::asks_for_password(received.small_body()) {
            return Standing::SentToForm;
        }
        if !is_trusted || matches!(received.status, 429 | 500..) {
            return Standing::Accepted;
        }
        match lookout.sight(received.small_body()) {
            Some(sighting) if lookout.is_login_page(&sighting) => Standing::SentToForm,
            Some(sighting) if !lookout.is_believed(&sighting) => Standing::InDoubt(sighting),
            _ => Standing::Accepted,
        }
    }

    /// Some sites have one path for all pages, and only the query tells the form from the rest.
    fn keeps_query(&self, hops: &[Redirect]) -> bool {
        let has = |name: &str, value: &str| {
            hops.last().is_some_and(|hop| hop.to.query_pairs().any(|pair| pair.0 == name && pair.1 == value))
        };
        let is_way_back = |value: &str| value.contains('/');
        self.url.query_pairs().all(|(name, value)| is_way_back(&value) || has(&name, &value))
    }

    fn ends_at_form(&self, hops: &[Redirect], session: &Session) -> bool {
        let (Some(lookout), Some(hop)) = (&self.lookout, hops.last()) else { return false };
        let vault = session.vault();
        let place = |url: &Url| vault.address(url).map(|address| (address.origin(), address.path().to_owned()));
        let end = place(&hop.to);
        end.is_some() && (end == place(&self.url) || lookout.url().is_some_and(|url| end == place(&url)))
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
    /// A token is renewed early, since it must still be good when its request arrives.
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
