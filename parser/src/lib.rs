//! A response in; a verdict, links, rows and rejects out.
//!
//! Parsing is pure: it has no clock, network, database or locale, so an archived response reads the same
//! on any day and any machine.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![doc(hidden)]

mod binary;
mod body;
mod carry;
mod column;
mod describe;
mod digest;
pub mod draft;
mod encoding;
mod expr;
mod form;
mod format;
mod html;
mod item;
mod js;
mod jsonld;
mod kind;
mod likeness;
mod link_header;
mod links;
mod loose_json;
mod mask;
mod near;
mod on;
mod paging;
mod record;
mod records;
mod rows;
mod select;
mod shape;
mod sitemap;
mod table;
mod text;
mod types;
mod verdict;
mod wall;
mod weight;
mod zip;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use creel_shared::archive::ContentHash;
use creel_shared::payload::Payload;
use creel_shared::project::{Problems, Ruling, Source};
use creel_shared::reading::{Inherited, ParserVersion, Reader, Reading, Verdict};
use creel_shared::response::{Fetch, Outcome, Via};
use creel_shared::secret::Secret;

pub use crate::html::{Agreement, compare_engines};
use crate::kind::Kind;
use crate::mask::Masker;
pub use crate::near::Miss;
use crate::select::Selection;

/// Raise this with any change that reads an archived response differently, so that tables show the mix.
pub const ENGINE_REVISION: u32 = 4;

#[derive(Debug)]
pub struct Parser {
    source: Arc<Source>,
    version: ParserVersion,
    /// One for each of the source's page kinds.
    kinds: Vec<Arc<Kind>>,
    reads_parents: bool,
}

impl Parser {
    /// Fails where a value in `map` or in a rule does not fit its column.
    pub fn new(source: Arc<Source>) -> Result<Self, Problems> {
        Self::with_mask_key(source, None)
    }

    /// With no key, the columns that should be hashed are redacted.
    pub fn with_mask_key(source: Arc<Source>, key: Option<&Secret>) -> Result<Self, Problems> {
        let (mut problems, masker) = (Problems::default(), Masker::new(key));
        let kind = |place| Arc::new(Kind::new(&source, place, &masker, &mut problems));
        let kinds = (0..source.pages.len()).map(kind).collect();
        let version = ParserVersion::of(ENGINE_REVISION, &(source.parser_rules() + &masker.fingerprint()));
        problems.or(Self { reads_parents: source.reads_parents(), source, version, kinds })
    }
}

impl Reader for Parser {
    fn version(&self) -> &ParserVersion {
        &self.version
    }

    fn likeness(&self, fetch: &Fetch, inherited: &Inherited) -> Option<ContentHash> {
        likeness::of(fetch, inherited, self.reads_parents)
    }

    fn ruling(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Option<Ruling> {
        let kind = &self.kinds[self.source.kind_of(fetch).filter(|_| fetch.via != Via::Sitemap)?];
        let first = |selection: &Selection| Some(on::first(kind.page(), selection)?.0.verdict);
        contained(|| kind.select(fetch, body, inherited, first))?.ok()?
    }

    fn read(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Reading {
        contained(|| self.judge(fetch, body, inherited)).unwrap_or_else(|| {
            Reading::not_ok(Verdict::Unexpected, "the body could not be read, by a fault in creel or in a library")
        })
    }
}

/// A page stays in the archive for good, so one that makes a library panic would otherwise end every later replay.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    // A parser is not changed by reading.
    std::panic::catch_unwind(AssertUnwindSafe(work)).ok()
}

impl Parser {
    fn judge(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Reading {
        match (&fetch.outcome, self.source.kind_of(fetch), &fetch.page) {
            (Outcome::Error(why), ..) => Reading::not_ok(Verdict::Failed, why),
            (Outcome::Disallowed { reason, .. }, ..) => Reading::not_ok(Verdict::Disallowed, reason),
            (Outcome::Response(response), Some(kind), _) if fetch.via == Via::Sitemap => {
                sitemap::read(&self.source, kind, fetch, response, body)
            }
            (Outcome::Response(response), Some(kind), _) => {
                verdict::read(&self.kinds[kind], fetch, response, body, inherited)
            }
            (_, None, Some(name)) => Reading::not_ok(
                Verdict::Unexpected,
                format!("the source has no page kind `{name}`; if it was renamed, list it in `was`"),
            ),
            (_, None, None) => Reading::not_ok(Verdict::Unexpected, "no page kind takes this response; see `match`"),
        }
    }
}
