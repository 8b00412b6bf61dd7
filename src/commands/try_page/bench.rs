//! One source by itself, to read samples with. No other file of the project can stop it.

use std::sync::Arc;

use anyhow::Result;
use creel_parser::{Miss, Parser};
use creel_shared::project::{Given, Page, Problems, Source};
use creel_shared::reading::{Inherited, Reader, Reading};
use creel_shared::response::{Fetch, Notes, Request};
use creel_shared::secret::{Scrubber, ScrubbingReader, Secret};
use creel_shared::text::{excerpt, suggestion};

use crate::exit::Usage;
use crate::sample::Sample;

const SOURCES: &str = "sources";

pub struct Bench {
    pub source: Arc<Source>,
    pub reader: Arc<dyn Reader>,
    parser: Parser,
}

/// Each source's name and file, in name order.
pub fn source_files() -> Result<Vec<(String, String)>> {
    let files = std::fs::read_dir(SOURCES).into_iter().flatten().flatten();
    let named = files.filter_map(|entry| {
        let file = entry.file_name().into_string().ok().filter(|file| !file.starts_with('.'))?;
        let (name, _) = file.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("toml"))?;
        Some((name.to_owned(), format!("{SOURCES}/{file}")))
    });
    let mut named = Vec::from_iter(named);
    if named.is_empty() {
        let (folder, hint) = (std::env::current_dir()?, "write sources/NAME.toml, or point at a project with -C DIR");
        return Err(Usage(format!("{} has no sources; {hint}", folder.display())).into());
    }
    named.sort();
    Ok(named)
}

/// By its name or, as a shell completes it, its file.
pub fn read_source(wanted: &str) -> Result<Source> {
    let files = source_files()?;
    let Some((name, path)) = files.iter().find(|(name, path)| name == wanted || path == wanted) else {
        let hint = suggestion(wanted, files.iter().map(|(name, _)| name.as_str()));
        return Err(Usage(format!("no source is called {}; {hint}", excerpt(wanted))).into());
    };
    let bytes = std::fs::read(path).map_err(|error| Usage(format!("cannot read {path}: {error}")))?;
    Ok(Source::read(name, path, &bytes)?)
}

impl Bench {
    pub fn new(source: Source, mask_key: Option<&Secret>) -> Result<Self, Problems> {
        let source = Arc::new(source);
        let parser = || Parser::with_mask_key(source.clone(), mask_key);
        Ok(Self { reader: Arc::new(ScrubbingReader::new(parser()?, source.clone())), parser: parser()?, source })
    }

    pub fn kind_named(&self, name: &str) -> Result<&Page, Usage> {
        self.source.pages.iter().find(|page| page.answers_to(name)).ok_or_else(|| {
            let hint = suggestion(name, self.source.pages.iter().map(|page| page.name.as_str()));
            Usage(format!("{} has no page kind {}; {hint}", self.source.path, excerpt(name)))
        })
    }

    pub fn read(&self, sample: &Sample, page: &Page, inherited: &Inherited) -> Reading {
        self.reader.read(&as_kind(&sample.fetch, page, inherited, &self.source), &sample.payload, inherited)
    }

    /// Hints quote the page, so the secrets that it echoes are taken out of them.
    pub fn misses(&self, sample: &Sample, page: &Page, inherited: &Inherited) -> Result<Vec<Miss>> {
        let mut scrubber = Scrubber::default();
        for (secret, placeholder) in Scrubber::recover(&sample.fetch.notes.echoes, &sample.payload)? {
            scrubber.add(&secret, &placeholder);
        }
        let mut misses =
            self.parser.misses(&as_kind(&sample.fetch, page, inherited, &self.source), &sample.payload, inherited);
        misses.iter_mut().flat_map(|miss| &mut miss.hints).for_each(|hint| *hint = scrubber.message(hint));
        Ok(misses)
    }
}

/// A file was never requested, so it is given the request that its kind would have sent, which `next` builds on.
fn as_kind(fetch: &Fetch, page: &Page, inherited: &Inherited, source: &Source) -> Fetch {
    let span = fetch.span().cloned().or_else(|| source.sample_span());
    let asked = || {
        page.request(fetch.request.url.clone(), Given { value: Some(""), carry: &inherited.carry, span: span.as_ref() })
    };
    let is_bare = fetch.page.is_none() && fetch.request == Request::get(fetch.request.url.clone());
    let request = is_bare.then(asked).flatten().unwrap_or_else(|| fetch.request.clone());
    let notes = Notes { step: span.map(Box::new), ..fetch.notes.clone() };
    Fetch { page: Some(page.name.clone()), request, notes, ..fetch.clone() }
}
