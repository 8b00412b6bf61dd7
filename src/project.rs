//! The project in the working folder, checked in full, and the stages that its settings lead to.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use creel_derived::Layers;
use creel_loader::cluster::Cluster;
use creel_loader::{Loader, Warehouse};
use creel_parser::Parser;
use creel_shared::archive::Archive;
use creel_shared::project::{self, DatabaseUrl, Problem, Problems, Settings, Source};
use creel_shared::reading::Reader;
use creel_shared::secret::ScrubbingReader;
use creel_shared::text::{excerpt, suggestion};
use jiff::Timestamp;

use crate::exit::Usage;

pub struct Project {
    pub settings: Arc<Settings>,
    /// In name order. There are none only beside derived tables.
    pub sources: Vec<Ready>,
}

/// A source with its parser.
#[derive(Clone)]
pub struct Ready {
    pub source: Arc<Source>,
    reader: Arc<dyn Reader>,
    /// Why the source's `mask_key` cannot be had, which stops only the commands that parse its pages.
    keyless: Option<Problem>,
}

fn here() -> &'static Path {
    Path::new("")
}

pub fn settings() -> Result<Settings, Problems> {
    Settings::read(here())
}

pub fn layers() -> Result<Layers, Problems> {
    Layers::read(here())
}

/// Whether there are files in `derived/`, good or not.
pub fn has_definitions() -> bool {
    !Layers::paths(here()).is_ok_and(|paths| paths.is_empty())
}

/// Whether the working folder has a project's folders, whatever they hold.
pub fn is_here() -> bool {
    ["sources", Layers::HOME].iter().any(|folder| Path::new(folder).is_dir())
}

/// If not, [`database`] would make a new one.
pub fn may_have_database(settings: &Settings) -> bool {
    settings.database.is_some() || settings.state_dir.exists()
}

/// The address of the warehouse, starting the private Postgres if the project has no other.
pub async fn database(settings: &Settings) -> Result<DatabaseUrl> {
    match &settings.database {
        Some(url) => Ok(url.clone()),
        None => Ok(Cluster::at(&settings.state_dir).start().await?),
    }
}

/// A connection that may write, with schema `creel` made or upgraded.
pub async fn warehouse(settings: &Settings) -> Result<Warehouse> {
    Ok(Warehouse::open(&database(settings).await?).await?)
}

impl Project {
    /// For the commands that have nothing to do with derived tables, and do not read their files.
    pub fn open() -> Result<Self> {
        Ok(Self::beside(Ok(Layers::default()))?.0)
    }

    pub fn with_layers() -> Result<(Self, Layers)> {
        Self::beside(layers())
    }

    fn beside(layers: Result<Layers, Problems>) -> Result<(Self, Layers)> {
        let mut problems = Vec::new();
        let settings = settings().map_err(|Problems(found)| problems.extend(found));
        let mut sources = Vec::new();
        for source in project::read_sources(here()) {
            match source.and_then(Ready::new) {
                Ok(ready) => sources.push(ready),
                Err(Problems(found)) => problems.extend(found),
            }
        }
        let layers = layers.map_err(|Problems(found)| problems.extend(found));
        let (Ok(settings), Ok(layers), true) = (settings, layers, problems.is_empty()) else {
            return Err(Problems(problems).once_each().into());
        };
        if sources.is_empty() && layers.is_empty() {
            let folder = std::env::current_dir()?;
            let hint = "draft one with `creel init URL`, write sources/NAME.toml, point at a project with -C DIR, or try `creel demo`";
            return Err(Usage(format!("{} has no sources; {hint}", folder.display())).into());
        }
        Ok((Self { settings: Arc::new(settings), sources }, layers))
    }

    pub fn source(&self, name: &str) -> Result<&Ready, Usage> {
        self.sources.iter().find(|ready| ready.source.name == name).ok_or_else(|| {
            let names = self.sources.iter().map(|ready| ready.source.name.as_str());
            Usage(format!("no source is called {}; {}", excerpt(name), suggestion(name, names)))
        })
    }

    pub fn archive(&self, ready: &Ready) -> Result<Archive> {
        Ok(Archive::at(&self.settings.store, &ready.source.name)?)
    }

    /// Takes the source's lock.
    pub async fn loader(&self, ready: &Ready) -> Result<Loader> {
        let (reader, archive) = (ready.reader()?, self.archive(ready)?);
        let url = database(&self.settings).await?;
        Ok(Loader::lock(&url, ready.source.clone(), archive, reader).await?)
    }
}

impl Ready {
    /// Reads one source file by itself.
    pub fn read(path: &str) -> Result<Self, Problems> {
        project::read_source(here(), path).and_then(Self::new)
    }

    fn new(source: Source) -> Result<Self, Problems> {
        let source = Arc::new(source);
        let key = source.mask_key.as_ref().map(|key| key.reveal()).transpose();
        let parser = Parser::with_mask_key(source.clone(), key.as_ref().ok().and_then(Option::as_ref))?;
        Ok(Self { reader: Arc::new(ScrubbingReader::new(parser, source.clone())), source, keyless: key.err() })
    }

    pub fn reader(&self) -> Result<Arc<dyn Reader>, Problems> {
        Problems(Vec::from_iter(self.keyless.clone())).or(self.reader.clone())
    }

    /// A time on the command line: RFC 3339, or the start of a date in the source's time zone.
    pub fn time(&self, flag: &str, text: &str) -> Result<Timestamp, Usage> {
        project::read_time(text, &self.source.timezone).ok_or_else(|| {
            Usage(format!("{flag}: cannot read {}; write it like 2026-06-18 or 2026-06-18T09:30:00Z", excerpt(text)))
        })
    }
}
