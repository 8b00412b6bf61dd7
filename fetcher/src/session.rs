//! What a run's requests share: its secrets, headers, cookies and login. A request comes in with placeholders,
//! and all that goes back out, to the manifest or a log, has placeholders again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use creel_shared::project::{AuthKind, Source, Template};
use creel_shared::response::{Fetch, Outcome, Redirect};
use creel_shared::secret::{Secret, Vault};
use data_encoding::BASE64;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use url::Origin;

use crate::cookies::Cookies;
use crate::exchange::Received;
use crate::failure::Failure;
use crate::host::locked;
use crate::hosts::Hosts;
use crate::login::Login;
use crate::outgoing::Trip;
use crate::redirect;
use crate::trust::Trust;

pub(crate) struct Session {
    pub source: Arc<Source>,
    pub trust: Trust,
    /// For any host.
    pub open_headers: HeaderMap,
    /// Only for where credentials may go, like `key`.
    pub secret_headers: HeaderMap,
    /// The value of the source's key parameter.
    pub key: Option<Secret>,
    pub cookies: Cookies,
    /// Cookies ignore ports, and may stand for a credential, so if the source has any, other origins have a jar apart.
    pub outside_cookies: Option<Cookies>,
    /// So has each of them that is given a secret of its own.
    pub named_cookies: HashMap<Origin, Cookies>,
    /// Replaced whole when a token is learnt, so that readers hold no lock.
    vault: Mutex<Arc<Vault>>,
    login: Option<Login>,
}

impl Session {
    pub fn new(source: Arc<Source>, mut vault: Vault) -> Self {
        let (mut open_headers, mut secret_headers, mut key) = (HeaderMap::new(), HeaderMap::new(), None);
        for header in &source.fetch.headers {
            let value = vault.render(&header.value);
            if header.is_credential() && !header.value.has_secrets() && header.name != "cookie" {
                let credential = value.expose().rsplit(' ').next().unwrap_or_default();
                vault.learn(&header.name, Secret::new(credential));
            }
            let headers = if header.is_credential() { &mut secret_headers } else { &mut open_headers };
            set(headers, &header.name, value.expose(), header.is_credential());
        }
        let kind = source.fetch.auth.as_ref().map(|auth| &auth.kind);
        match kind {
            Some(AuthKind::Bearer { token }) => {
                let token = credential(&mut vault, "token", token);
                set(&mut secret_headers, "authorization", &format!("Bearer {}", token.expose()), true);
            }
            Some(AuthKind::Basic { user, password }) => {
                // With no password, the user is the key.
                let (user, password) = match password {
                    Some(password) => (vault.render(user), credential(&mut vault, "password", password)),
                    None => (credential(&mut vault, "user", user), Secret::new("")),
                };
                let encoded = BASE64.encode(format!("{}:{}", user.expose(), password.expose()).as_bytes());
                set(&mut secret_headers, "authorization", &format!("Basic {encoded}"), true);
                vault.learn("basic", Secret::new(encoded));
            }
            Some(AuthKind::KeyInHeader { header, value }) => {
                set(&mut secret_headers, header, credential(&mut vault, "value", value).expose(), true);
            }
            Some(AuthKind::KeyInQuery { value, .. }) => key = Some(credential(&mut vault, "value", value)),
            Some(AuthKind::OAuth2(_) | AuthKind::Form { .. }) | None => {}
        }
        let has_credentials = kind.is_some() || !secret_headers.is_empty() || !source.secrets.is_empty();
        let trust = Trust::new(&source, &vault);
        Self {
            login: kind.and_then(|kind| Login::of(kind, &mut vault)),
            outside_cookies: has_credentials.then(Cookies::default),
            named_cookies: trust.named_origins().map(|origin| (origin.clone(), Cookies::default())).collect(),
            trust,
            vault: Mutex::new(Arc::new(vault)),
            cookies: Cookies::default(),
            source,
            open_headers,
            secret_headers,
            key,
        }
    }

    pub fn vault(&self) -> Arc<Vault> {
        locked(&self.vault).clone()
    }

    pub fn learn(&self, name: &str, secret: Secret) {
        Arc::make_mut(&mut locked(&self.vault)).learn(name, secret);
    }

    /// One attempt at a page, logged in if the source logs in. It notes each redirect in `hops`.
    pub async fn fetch(&self, trip: Trip<'_>, hops: &mut Vec<Redirect>, hosts: &Hosts) -> Result<Received, Failure> {
        let address = self.vault().address(&trip.request.url);
        let is_trusted = address.is_some_and(|address| self.trust.may_have_credentials(&address.origin()));
        let result = match self.login.as_ref().filter(|_| is_trusted) {
            // Boxed, or every visit would carry the room for it.
            Some(login) => Box::pin(login.fetch(trip, hops, self, hosts)).await,
            None => redirect::follow(&trip, hops, self, hosts).await,
        };
        let vault = self.vault();
        match result {
            Ok(received) => Ok(Received { headers: vault.scrubber().headers(received.headers), ..received }),
            Err(mut failure) => {
                failure.reason = vault.scrubber().message(&failure.reason);
                Err(failure)
            }
        }
    }

    /// For a line that was fetched by its real address, as a robots.txt is, which may be a secret.
    pub fn scrubbed(&self, mut fetch: Fetch) -> Option<Fetch> {
        let vault = self.vault();
        for url in fetch.redirects.iter_mut().map(|hop| &mut hop.to).chain([&mut fetch.request.url]) {
            *url = vault.scrubber().url(url, None)?;
        }
        if let Outcome::Response(response) = &mut fetch.outcome {
            response.headers = vault.scrubber().headers(std::mem::take(&mut response.headers));
        }
        Some(fetch)
    }
}

/// The value of a key of `auth`, which is a secret even if the source file spells it out.
pub(crate) fn credential(vault: &mut Vault, name: &str, template: &Template) -> Secret {
    let value = vault.render(template);
    if !template.has_secrets() {
        vault.learn(name, value.clone());
    }
    value
}

/// Names were checked with the source file, and values when the vault was opened.
fn set(headers: &mut HeaderMap, name: &str, value: &str, is_secret: bool) {
    if let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        value.set_sensitive(is_secret);
        headers.insert(name, value);
    }
}
