//! What each origin's robots.txt allows, by RFC 9309. The file is fetched once, before the origin's first
//! request, and all the requests that wait for it share the result, a failure too.

mod download;
mod rules;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use creel_shared::archive::BodyWriter;
use creel_shared::response::Fetch;
use tokio::time::Instant;
use url::{Origin, Url};

use self::download::Download;
pub use self::rules::RobotsRules;
use crate::exchange::Received;
use crate::failure::Failure;
use crate::host::locked;
use crate::hosts::Hosts;
use crate::{FetchError, retry};

const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub(crate) struct Robots {
    origins: Mutex<HashMap<Origin, Arc<tokio::sync::Mutex<Option<Known>>>>>,
    unarchived: Mutex<Vec<Download>>,
}

struct Known {
    rules: Result<RobotsRules, Failure>,
    since: Instant,
}

impl Robots {
    pub async fn check(&self, url: &Url, hosts: &Hosts) -> Result<(), Failure> {
        let origin = locked(&self.origins).entry(url.origin()).or_default().clone();
        let mut slot = origin.lock().await;
        let known = match slot.take() {
            Some(known) if known.since.elapsed() < KEPT_FOR => known,
            old => {
                // Yesterday's rules are better than none while the file cannot be had.
                let rules =
                    Box::pin(self.fetch(url, hosts)).await.or_else(|why| old.and_then(|old| old.rules.ok()).ok_or(why));
                Known { rules, since: Instant::now() }
            }
        };
        match &slot.insert(known).rules {
            Ok(rules) if rules.allows(url) => Ok(()),
            Ok(_) => Err(Failure::forbidden(url)),
            Err(failure) => Err(failure.clone()),
        }
    }

    /// Its failure is final: the retries have been spent here, and are not spent again for each page.
    async fn fetch(&self, page: &Url, hosts: &Hosts) -> Result<RobotsRules, Failure> {
        let url = Url::parse(&format!("{}/robots.txt", page.origin().ascii_serialization()));
        let url = url.map_err(|why| Failure::lasting(format!("this URL has no robots.txt: {why}")))?;
        let (host, mut pauses) = (hosts.any(page), retry::pauses(hosts.settings.retries));
        let mut attempt = 1;
        loop {
            let mut redirects = Vec::new();
            let result = download::follow(&url, &mut redirects, hosts).await;
            let pause = pauses.next().filter(|_| retry::may_pass(&result));
            if let Ok(received) = &result {
                locked(&self.unarchived).push(Download::new(&url, redirects, received, attempt, pause.is_some()));
            }
            let Some(pause) = pause else {
                let rules = rules_of(&result.map_err(Failure::into_lasting)?, page, hosts)?;
                rules.crawl_delay().into_iter().for_each(|delay| host.obey_crawl_delay(delay));
                return Ok(rules);
            };
            host.rest(pause).await;
            attempt += 1;
        }
    }

    /// Stores the responses that have come since the last call, and gives their lines for the manifest.
    pub async fn archive(&self, bodies: &BodyWriter) -> Result<Vec<Fetch>, FetchError> {
        let (downloads, mut lines) = (std::mem::take(&mut *locked(&self.unarchived)), Vec::new());
        for download in downloads {
            lines.push(Box::pin(download.store(bodies)).await?);
        }
        Ok(lines)
    }
}

fn rules_of(received: &Received, page: &Url, hosts: &Hosts) -> Result<RobotsRules, Failure> {
    match received.status {
        200..300 => Ok(RobotsRules::parse(received.small_body(), &hosts.settings.user_agent)),
        // The RFC counts 429 with the other 4xx, but a host that is overrun has not said that all is allowed.
        status @ (429 | 500..) => Err(Failure::robots_unreachable(page, status)),
        // There is no such file, or its redirects lead nowhere.
        _ => Ok(RobotsRules::parse(b"", "")),
    }
}
