//! A parser whose links, carried values, reasons and faults hold no echoed secret. It is as pure as the parser:
//! it learns the secrets from the body and its line, never from the environment.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Scrubber, carried};
use crate::archive::ContentHash;
use crate::payload::Payload;
use crate::project::{Ruling, Source};
use crate::reading::{Inherited, Link, ParserVersion, Reader, Reading, Record, Verdict};
use crate::response::{Fetch, Via};

/// Each secret with its placeholder.
type Recovered = Vec<(String, String)>;

pub struct ScrubbingReader<R> {
    parser: R,
    source: Arc<Source>,
    /// Page after page echoes the same secrets, and their patterns take longer to compile than to match.
    last: Mutex<(Recovered, Arc<Scrubber>)>,
}

impl<R> ScrubbingReader<R> {
    pub fn new(parser: R, source: Arc<Source>) -> Self {
        Self { parser, source, last: Mutex::default() }
    }

    fn scrubber(&self, secrets: Recovered) -> Arc<Scrubber> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.0 != secrets {
            let mut scrubber = Scrubber::default();
            secrets.iter().for_each(|(value, placeholder)| scrubber.add(value, placeholder));
            *last = (secrets, Arc::new(scrubber));
        }
        last.1.clone()
    }

    /// Gives false if the link cannot be written without its secret.
    fn scrub(&self, link: &mut Link, inherited: &Inherited, scrubber: &Scrubber) -> bool {
        carried::scrub(link, &inherited.carry, scrubber, &self.source);
        carried::restore_in_json(link, &inherited.carry);
        // `paginate` counts its own pages, and its `page=2` is no echo of a secret that happens to be 2.
        let is_counted = link.via == Via::Next && self.source.pages.get(link.page).is_some_and(|p| p.next.is_none());
        let scrubber = if is_counted { &scrubber.without_short_values() } else { scrubber };
        link.request.body = link.request.body.as_deref().map(|body| scrubber.text(body));
        scrubber.url(&link.request.url, self.source.fetch.key_param()).map(|url| link.request.url = url).is_some()
    }
}

impl<R: Reader> Reader for ScrubbingReader<R> {
    fn version(&self) -> &ParserVersion {
        self.parser.version()
    }

    fn likeness(&self, fetch: &Fetch, inherited: &Inherited) -> Option<ContentHash> {
        self.parser.likeness(fetch, inherited)
    }

    fn ruling(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Option<Ruling> {
        self.parser.ruling(fetch, body, inherited)
    }

    fn read(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Reading {
        let mut reading = self.parser.read(fetch, body, inherited);
        // A link from a header was scrubbed with the header, and has only its key parameter left to lose.
        let scrubber = match (&*fetch.notes.echoes, self.source.fetch.key_param()) {
            ([], None) if !carried::has_echoes(&inherited.carry) => return reading,
            ([], _) => Arc::default(),
            (echoes, _) => match Scrubber::recover(echoes, body) {
                Ok(secrets) => self.scrubber(secrets),
                Err(error) => return Reading::not_ok(Verdict::Failed, format!("the body cannot be read: {error}")),
            },
        };
        match &mut reading {
            Reading::Ok(content) => {
                content.links.retain_mut(|link| self.scrub(link, inherited, &scrubber));
                for read in &mut content.tables {
                    let scrubber = scrubber.clone();
                    read.records.amend(move |record| {
                        let Record::Rejected(reject) = record else { return };
                        for fault in std::iter::once(&mut reject.fault).chain(&mut reject.other_faults) {
                            fault.detail = scrubber.message(&fault.detail);
                        }
                    });
                }
            }
            Reading::NotOk { reason, .. } => *reason = scrubber.message(reason),
        }
        reading
    }
}
