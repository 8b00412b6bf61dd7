//! One object for each host name, whatever the port. Nothing is sent to a host without a turn from it, so
//! retries and redirects spend the same rate and concurrency as first attempts.

use std::collections::HashMap;
use std::net::IpAddr;

use creel_shared::project::{FetchSettings, Rate};
use creel_shared::text::root_cause;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use reqwest::Client;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use url::Url;

use crate::FetchError;

pub(crate) struct Hosts(HashMap<String, Host>);

impl Hosts {
    pub fn new(settings: &FetchSettings) -> Result<Self, FetchError> {
        // A client loads the system's certificates, so hosts share them.
        let mut clients: [Option<Client>; 2] = [None, None];
        let mut hosts = HashMap::new();
        for name in &settings.hosts {
            let is_local = is_loopback(name);
            let client = match &mut clients[usize::from(is_local)] {
                Some(client) => client,
                none => none.insert(client(settings, is_local)?),
            };
            hosts.insert(name.clone(), Host::new(settings, client.clone()));
        }
        Ok(Self(hosts))
    }

    pub fn of(&self, url: &Url) -> Option<&Host> {
        self.0.get(url.host_str()?)
    }
}

pub(crate) struct Host {
    client: Client,
    permits: Semaphore,
    /// The lock is fair, so it serves waiters in order and only the first of them sleeps.
    pace: Option<Mutex<DefaultDirectRateLimiter>>,
}

/// The right to send one request now. It counts toward the host's concurrency until it is dropped.
pub(crate) struct Turn<'a> {
    pub client: &'a Client,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Host {
    fn new(settings: &FetchSettings, client: Client) -> Self {
        let quota = match settings.rate {
            Rate::Unlimited => None,
            // This quota has a burst of one, so idle time earns no credit.
            Rate::Every(gap) => Quota::with_period(gap),
        };
        let pace = quota.map(|quota| Mutex::new(RateLimiter::direct(quota)));
        Self { client, permits: Semaphore::new(settings.concurrency), pace }
    }

    pub async fn turn(&self) -> Turn<'_> {
        // The permit comes first: requests that were paced and then waited for permits would leave in a burst.
        // Acquiring fails only on a closed semaphore, and this one is never closed.
        let permit = self.permits.acquire().await.ok();
        if let Some(pace) = &self.pace {
            let limiter = pace.lock().await;
            while let Err(not_until) = limiter.check() {
                tokio::time::sleep(not_until.wait_time_from(limiter.clock().now())).await;
            }
        }
        Turn { client: &self.client, _permit: permit }
    }
}

/// A client that sends exactly one request for each call, so that none escapes the pace or the host rules.
fn client(settings: &FetchSettings, is_local: bool) -> Result<Client, FetchError> {
    let builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .referer(false)
        .user_agent(&settings.user_agent)
        .connect_timeout(settings.connect_timeout);
    // A proxy from the environment would take a loopback address for its own.
    let builder = if is_local { builder.no_proxy() } else { builder };
    builder.build().map_err(|error| FetchError::Client { cause: root_cause(&error) })
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
