//! Requests outside any run. They pass every rule that a crawl's do, but are made once, and nothing is stored.

use std::sync::Arc;

use creel_shared::archive::RawKey;
use creel_shared::payload::Payload;
use creel_shared::project::{Page, Source};
use creel_shared::response::{self, Fetch, Notes, Outcome, Redirect, Request, Response, Via};
use creel_shared::secret::Vault;
use url::Url;

use crate::exchange::Received;
use crate::hosts::Hosts;
use crate::outgoing::Trip;
use crate::session::Session;
use crate::{FetchError, Network, database};

/// Its requests share a login, cookies, robots.txt and each host's pace.
pub struct Single {
    session: Session,
    hosts: Hosts,
}

impl Single {
    pub fn new(source: Arc<Source>) -> Result<Self, FetchError> {
        let session = Session::new(source.clone(), Vault::open(&source)?);
        let mut hosts = Hosts::new(&source, session.vault(), Network::default(), None)?;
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
        let mut redirects = Vec::new();
        let result = self.session.fetch(trip, &mut redirects, &self.hosts).await;
        self.line(request, page, redirects, result.map_err(|failure| failure.into_outcome()))
    }

    /// The first rows of a kind's query, as a run would have archived them. Nothing, if it has no query.
    pub async fn query(&self, kind: usize, rows: u64) -> Result<Option<(Fetch, Payload)>, FetchError> {
        let source = &*self.session.source;
        let Some(query) = &source.pages[kind].query else { return Ok(None) };
        let (request, answer) = database::preview(source, kind, query, &self.session.vault(), rows).await;
        self.line(request, source.pages.get(kind), Vec::new(), answer.map_err(Outcome::Error)).map(Some)
    }

    fn line(
        &self,
        request: Request,
        page: Option<&Page>,
        redirects: Vec<Redirect>,
        result: Result<Received, Outcome>,
    ) -> Result<(Fetch, Payload), FetchError> {
        let (fetched_at, mut notes) = (response::now(), Notes::default());
        let (outcome, body) = match result {
            Ok(Received { status, headers, body }) => {
                notes.echoes = self.session.vault().scrubber().echoes_in(&body).map_err(FetchError::Body)?;
                let hash = body.hash().map_err(FetchError::Body)?;
                let raw_key = RawKey::unstored(&self.session.source.name, hash);
                (Outcome::Response(Response { status, headers, hash, size: body.size(), raw_key }), body)
            }
            Err(outcome) => (outcome, Payload::default()),
        };
        let page = page.map(|page| page.name.clone());
        Ok((Fetch { page, redirects, notes, ..Fetch::new(request, Via::Start, fetched_at, outcome) }, body))
    }
}
