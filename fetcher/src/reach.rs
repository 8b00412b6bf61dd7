//! Keeps public sites away from private addresses. A host's first lookup settles whether it is public or
//! private for the whole run, and its connections go only to addresses of that kind.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use creel_shared::response::{Fetch, Request, RequestId};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::OnceCell;
use url::{Host, Url};

use crate::address;
use crate::host::locked;

pub type Addresses = Pin<Box<dyn Future<Output = io::Result<Vec<IpAddr>>> + Send>>;

/// What creel knows of the network. Tests give their own, so as to stay on loopback.
#[derive(Clone)]
pub struct Network {
    pub look_up: Arc<dyn Fn(&str) -> Addresses + Send + Sync>,
    pub is_public: fn(IpAddr) -> bool,
}

impl Default for Network {
    fn default() -> Self {
        let look_up = |name: &str| -> Addresses {
            let found = tokio::net::lookup_host((name.to_owned(), 0));
            Box::pin(async { Ok(found.await?.map(|address| address.ip()).collect()) })
        };
        Self { look_up: Arc::new(look_up), is_public: address::is_public }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Zone {
    Public,
    Private,
}

#[derive(Debug, thiserror::Error)]
#[error("{host} had a {was} address earlier in this run and has none now, so it was not requested")]
pub(crate) struct Moved {
    host: String,
    was: Zone,
}

/// The zone of each host name. It is also the resolver of direct connections.
#[derive(Clone)]
pub(crate) struct Zones {
    network: Network,
    settled: Arc<Mutex<HashMap<String, Arc<OnceCell<Zone>>>>>,
}

impl Zones {
    pub fn new(network: Network) -> Self {
        Self { network, settled: Arc::default() }
    }

    /// Only the proxy knows what a name means to it, so a proxied name is not looked up and counts as public.
    pub async fn of(&self, url: &Url, is_proxied: bool) -> io::Result<Zone> {
        // An IP literal never reaches the resolver, so this is its only check.
        Ok(match url.host() {
            Some(Host::Ipv4(address)) => self.of_address(address.into()),
            Some(Host::Ipv6(address)) => self.of_address(address.into()),
            Some(Host::Domain(name)) if !is_proxied => self.of_name(name).await?,
            Some(Host::Domain(name)) if is_localhost(name) => Zone::Private,
            _ => Zone::Public,
        })
    }

    fn of_address(&self, address: IpAddr) -> Zone {
        if (self.network.is_public)(address) { Zone::Public } else { Zone::Private }
    }

    async fn of_name(&self, name: &str) -> io::Result<Zone> {
        let zone = locked(&self.settled).entry(name.to_owned()).or_default().clone();
        let settle = || async {
            let addresses = (self.network.look_up)(name).await?;
            // A name with both kinds is public, or a site could gain trust by listing a private address too.
            match addresses.iter().any(|address| self.of_address(*address) == Zone::Public) {
                true => Ok(Zone::Public),
                false if addresses.is_empty() => Err(io::Error::other("it has no address")),
                false => Ok(Zone::Private),
            }
        };
        zone.get_or_try_init(settle).await.copied()
    }
}

impl Resolve for Zones {
    fn resolve(&self, name: Name) -> Resolving {
        let zones = self.clone();
        Box::pin(async move {
            let zone = zones.of_name(name.as_str()).await?;
            let mut addresses = (zones.network.look_up)(name.as_str()).await?;
            addresses.retain(|address| zones.of_address(*address) == zone);
            if addresses.is_empty() {
                return Err(Moved { host: name.as_str().to_owned(), was: zone }.into());
            }
            Ok(for_connecting(addresses))
        })
    }
}

/// Unguarded, for the name of a proxy: the user chose it, and it is usually private.
impl Resolve for Network {
    fn resolve(&self, name: Name) -> Resolving {
        let found = (self.look_up)(name.as_str());
        Box::pin(async { Ok(for_connecting(found.await?)) })
    }
}

fn for_connecting(addresses: Vec<IpAddr>) -> Addrs {
    Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0)))
}

pub(crate) fn is_localhost(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

/// Where pages came from that were redirected to another host. A link names its parent by the URL that was
/// asked for, but the site that wrote the link is the one that answered.
#[derive(Default)]
pub(crate) struct Detours(Mutex<Ends>);

#[derive(Default)]
struct Ends {
    origins: HashSet<Arc<Url>>,
    of_page: HashMap<RequestId, Arc<Url>>,
}

impl Detours {
    pub fn note(&self, fetch: &Fetch) {
        let (asked, answered) = (&fetch.request.url, fetch.final_url());
        if let (true, Ok(origin)) = (asked.host() != answered.host(), answered.join("/")) {
            let mut ends = locked(&self.0);
            let origin = ends.origins.get(&origin).cloned().unwrap_or_else(|| Arc::new(origin));
            ends.origins.insert(origin.clone());
            ends.of_page.insert(Request::get(asked.clone()).id(), origin);
        }
    }

    pub fn end_of(&self, page: &Url) -> Option<Arc<Url>> {
        locked(&self.0).of_page.get(&Request::get(page.clone()).id()).cloned()
    }
}
