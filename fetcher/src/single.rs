//! Requests outside any run. They pass every rule that a crawl's do, but are made once, and nothing is stored.

use std::sync::Arc;

use creel_shared::archive::{Format, RawKey};
use creel_shared::payload::Payload;
use creel_shared::project::{Page, Source};
use creel_shared::response::{self, Fetch, Notes, Outcome, Request, Response, Via};
use creel_shared::secret::Vault;
use url::Url;

use crate::exchange::Received;
use crate::hosts::Hosts;
use crate::outgoing::Trip;
use crate::session::Session;
use crate::{FetchError, Network};

/// Its requests share a login, cookies, robots.txt and each host's pace.
pub struct Single {
    session: Session,
    hosts: Hosts,
}

impl Single {
    pub fn new(source: Arc<Source>) -> Result<Self, FetchError> {
        let session = Session::new(source.clone(), Vault::open(&source)?);
        let mut hosts = Hosts::new(&source, session.vault(), Network::default())?;
        // A person is waiting, and can ask again.
        hosts.settings.retries = 0;
        Ok(Self { session, hosts })
    }

    /// Lets requests go to this URL's host, among `hosts` or not. That gives it no credentials.
    pub fn allow(&mut self, url: &Url) {
        self.hosts.list(url);
    }

    /// The line that a run would have written, and the body. A request that fails has its reason in the line.
    pub async fn fetch(&mut self, request: Request, page: Option<&Page>) -> Result<(Fetch, Payload), FetchError> {
        self.allow(&request.url);
        let trip = Trip { page, ..Trip::new(&request) };
        let (mut redirects, mut notes) = (Vec::new(), Notes::default());
        let result = self.session.fetch(trip, &mut redirects, &self.hosts).await;
        let fetched_at = response::now();
        let (outcome, body) = match result {
            Ok(Received { status, headers, body }) => {
                notes.echoes = self.session.vault().scrubber().echoes_in(&body).map_err(FetchError::Body)?;
                let hash = body.hash().map_err(FetchError::Body)?;
                let raw_key = RawKey::unstored(&self.session.source.name, hash);
                (Outcome::Response(Response { status, headers, hash, size: body.size(), raw_key }), body)
            }
            Err(failure) => (failure.into_outcome(), Payload::default()),
        };
        let fetch = Fetch {
            format: Format::CURRENT,
            request,
            page: page.map(|page| page.name.clone()),
            via: Via::Start,
            parent: None,
            fetched_at,
            attempt: 1,
            retried: false,
            redirects,
            outcome,
            notes,
        };
        Ok((fetch, body))
    }
}
