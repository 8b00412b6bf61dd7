//! All the hosts of a crawl, and whether a request may go to one: by the reach guard, then by robots.txt.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use creel_shared::project::{FetchSettings, Source};
use creel_shared::reading::{Reading, Verdict};
use creel_shared::response::Fetch;
use creel_shared::secret::{Vault, is_stand_in, shown};
use url::Url;

use crate::client::Clients;
use crate::failure::Failure;
use crate::host::{Host, locked};
use crate::reach::{Detours, Network, Zone, Zones};
use crate::robots::Robots;
use crate::{FetchError, Share, SharedPace};

pub(crate) struct Hosts {
    pub settings: FetchSettings,
    pub robots: Robots,
    listed: HashMap<String, Arc<Host>>,
    /// Hosts that serve no pages, such as one that a robots.txt redirects to.
    others: Mutex<HashMap<String, Arc<Host>>>,
    /// A start URL of each host that has any.
    starts: HashMap<String, Url>,
    /// The hosts that a file or a query has linked to.
    entered: Mutex<HashSet<String>>,
    clients: Arc<Clients>,
    shared_pace: Option<Arc<dyn SharedPace>>,
    zones: Zones,
    detours: Detours,
    /// Knows where a stand-in host leads.
    vault: Arc<Vault>,
}

/// Who chose a request's URL.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Cause<'a> {
    Source,
    /// A link on the page that was requested by this URL.
    Link(&'a Url),
    Redirect(&'a Url),
}

impl Hosts {
    pub fn new(
        source: &Source,
        vault: Arc<Vault>,
        network: Network,
        share: Option<&Share>,
    ) -> Result<Self, FetchError> {
        let (mut settings, zones) = (source.fetch.clone(), Zones::new(network.clone()));
        settings.concurrency = (settings.concurrency / share.map_or(1, |share| share.runs_at_once.max(1))).max(1);
        let shared_pace = share.map(|share| share.pace.clone());
        let clients = Arc::new(Clients::new(&settings, &network, &zones)?);
        let host =
            |name: &String| (name.clone(), Arc::new(Host::new(name, &settings, clients.clone(), shared_pace.clone())));
        let mut listed: HashMap<_, _> = settings.hosts.iter().map(host).collect();
        // A stand-in is paced with the host that it stands for, under a name that messages may show.
        let mut others = HashMap::new();
        for url in source.written_urls().filter(|url| is_stand_in(name_of(url))) {
            let (Some(real), Ok(root)) = (vault.address(&url), url.join("/")) else { continue };
            let new = || host(&shown(&root).trim_end_matches('/').to_owned()).1;
            let same = listed.get(name_of(&real)).cloned().unwrap_or_else(new);
            let same = others.entry(name_of(&real).to_owned()).or_insert(same).clone();
            listed.entry(name_of(&url).to_owned()).and_modify(|host| *host = same.clone());
            others.insert(name_of(&url).to_owned(), same);
        }
        let starts = source.starts().map(|link| (name_of(&link.request.url).to_owned(), link.request.url)).collect();
        let (robots, detours, entered) = Default::default();
        Ok(Self {
            settings,
            robots,
            listed,
            others: Mutex::new(others),
            starts,
            entered,
            clients,
            shared_pace,
            zones,
            detours,
            vault,
        })
    }

    /// Counts the URL's host among `hosts` from now on.
    pub fn list(&mut self, url: &Url) {
        self.listed.insert(name_of(url).to_owned(), self.any(url));
    }

    /// The URL's host, if it is among `hosts`.
    pub fn of(&self, url: &Url) -> Option<&Host> {
        self.listed.get(url.host_str()?).map(Arc::as_ref)
    }

    /// The URL's host, among `hosts` or not.
    pub fn any(&self, url: &Url) -> Arc<Host> {
        let name = name_of(url);
        self.listed.get(name).cloned().unwrap_or_else(|| {
            let new = || Arc::new(Host::new(name, &self.settings, self.clients.clone(), self.shared_pace.clone()));
            locked(&self.others).entry(name.to_owned()).or_insert_with(new).clone()
        })
    }

    /// Every request for a page, and every hop of its redirects, must pass this before it asks for a turn.
    pub async fn admit(&self, url: &Url, cause: Cause<'_>) -> Result<(), Failure> {
        self.check_reach(url, cause).await?;
        if self.settings.robots { self.robots.check(url, self).await } else { Ok(()) }
    }

    pub async fn check_reach(&self, url: &Url, cause: Cause<'_>) -> Result<(), Failure> {
        if self.zone(url).await? == Zone::Public {
            return Ok(());
        }
        let (what, from, detour) = match cause {
            Cause::Source => return Ok(()),
            // A file or a query is the user's own list, as `start_file` is, and has no host to look up.
            Cause::Link(page) if matches!(page.scheme(), "file" | "s3" | "gs" | "az" | "query") => {
                self.note_entry(url);
                return Ok(());
            }
            Cause::Link(page) => ("link", page, self.detours.end_of(page)),
            Cause::Redirect(from) => ("redirect", from, None),
        };
        let from = detour.as_deref().unwrap_or(from);
        if self.is_private_site(from).await? {
            return Ok(());
        }
        let (to, from) = (name_of(url), name_of(from));
        Err(Failure::lasting(format!(
            "{to} is a private address, and a {what} from the public site {from} may not lead there; \
             make it a start URL if you mean to fetch it"
        )))
    }

    /// A resumed run meets links from hosts that it has not looked up yet, and whose answer may have changed.
    /// Only a private start can have led to a private site, so without one that answer is not believed.
    async fn is_private_site(&self, site: &Url) -> Result<bool, Failure> {
        if self.zone(site).await? == Zone::Public {
            return Ok(false);
        }
        if locked(&self.entered).contains(name_of(site)) {
            return Ok(true);
        }
        for start in self.starts.get(name_of(site)).into_iter().chain(self.starts.values()) {
            if matches!(self.zone(start).await, Ok(Zone::Private)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn zone(&self, url: &Url) -> Result<Zone, Failure> {
        let url = &self.vault.address(url).unwrap_or_else(|| url.clone());
        let limit = self.settings.connect_timeout;
        match tokio::time::timeout(limit, self.zones.of(url, self.clients.route(url).1)).await {
            Ok(zone) => zone.map_err(|error| Failure::of_lookup(name_of(url), &error.to_string())),
            Err(_) => Err(Failure::of_lookup(name_of(url), &format!("no answer within {limit:?} (connect_timeout)"))),
        }
    }

    /// A file or a query links to this URL, so its host is believed to be private as a start's is.
    pub fn note_entry(&self, url: &Url) {
        if self.of(url).is_some() {
            locked(&self.entered).insert(name_of(url).to_owned());
        }
    }

    /// Must be given every page before its links are requested, whether it was fetched now or earlier.
    pub fn note_origin(&self, fetch: &Fetch) {
        self.detours.note(fetch);
    }

    /// Tells a page's host how it was read, since a wall can come with any status.
    pub fn note_reading(&self, fetch: &Fetch, reading: &Reading) {
        let (Some(host), Some(response)) = (self.of(fetch.final_url()), fetch.response()) else { return };
        match (reading, response.status) {
            // The host has said nothing.
            _ if fetch.was_skipped() => {}
            // That was counted when it arrived.
            (_, 429) => {}
            (Reading::NotOk { verdict: Verdict::Blocked, .. }, _) => host.blocked(),
            (_, 500..) => {}
            _ => host.served(),
        }
    }
}

fn name_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default()
}
