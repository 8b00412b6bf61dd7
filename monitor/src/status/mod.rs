//! How a project stands now, as data. Looking takes no source's lock and writes nothing.
//!
//! Text in here may be scraped, and is not escaped: that is for whoever shows it.

mod derived;
mod runs;
mod source;
mod trouble;

use creel_derived::Layers;
use creel_loader::db::{Db, Result};
use creel_shared::project::Source;
use creel_shared::reading::ParserVersion;
use jiff::Timestamp;

pub use self::derived::DerivedHealth;
pub use self::runs::{Run, Runs};
pub use self::source::{CheckCounts, Freshness, SourceHealth, TableHealth};
pub use self::trouble::{Kind, Level, Trouble};
use crate::alerts;
pub use crate::phrases::{ago, grouped};

#[derive(Debug)]
pub struct Health {
    pub at: Timestamp,
    /// The worst first, and then by name.
    pub sources: Vec<SourceHealth>,
    /// The worst first, and then each after those that it reads.
    pub derived: Vec<DerivedHealth>,
    pub undelivered_alerts: u64,
    /// Those of no one source or table.
    pub troubles: Vec<Trouble>,
}

/// A source as its file is today.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub source: &'a Source,
    /// None where its `mask_key` cannot be had. Its tables are then not compared with the file.
    pub version: Option<&'a ParserVersion>,
}

impl Health {
    /// `db` comes from `Warehouse::look`, and is None where creel has made nothing yet.
    pub async fn of(db: Option<&mut Db>, sources: &[Declared<'_>], layers: &Layers, at: Timestamp) -> Result<Self> {
        let mut health =
            Self { at, sources: Vec::new(), derived: Vec::new(), undelivered_alerts: 0, troubles: Vec::new() };
        match db {
            Some(db) => health.read(db, sources, layers).await?,
            None => {
                health.sources.extend(sources.iter().map(|declared| SourceHealth::never_run(declared.source)));
                health.derived = derived::never_built(layers);
            }
        }
        health.sources.iter_mut().for_each(|source| trouble::sort(&mut source.troubles));
        health.derived.iter_mut().for_each(|table| trouble::sort(&mut table.troubles));
        health.sources.sort_by_key(|source| trouble::rank(&source.troubles));
        health.derived.sort_by_key(|table| trouble::rank(&table.troubles));
        Ok(health)
    }

    async fn read(&mut self, db: &mut Db, sources: &[Declared<'_>], layers: &Layers) -> Result<()> {
        for &declared in sources {
            self.sources.push(SourceHealth::read(db, declared, self.at).await?);
        }
        self.derived = derived::read(db, layers, self.at).await?;
        for incident in alerts::open_incidents(db).await? {
            let is_derived = incident.source == Layers::HOME;
            let table = self.derived.iter_mut().find(|table| is_derived && table.name == incident.subject);
            let source = self.sources.iter_mut().find(|source| source.name == incident.source);
            // Any other is of a project that shares the database.
            if let Some(troubles) = table.map(|table| &mut table.troubles).or(source.map(|source| &mut source.troubles))
            {
                match troubles.iter_mut().find(|trouble| trouble.is_cause_of(&incident)) {
                    Some(cause) => cause.join(&incident, self.at),
                    None => troubles.push(Trouble::incident(&incident, self.at)),
                }
            }
        }
        let (count, error) = alerts::undelivered(db).await?;
        self.undelivered_alerts = count;
        self.troubles.extend(Trouble::undelivered(count, error));
        Ok(())
    }

    /// Each trouble with its source, `derived.NAME` or `alerts`, the worst first.
    pub fn all_troubles(&self) -> Vec<(String, &Trouble)> {
        let own = [("alerts".to_owned(), &self.troubles)];
        let sources = self.sources.iter().map(|source| (source.name.clone(), &source.troubles));
        let derived = self.derived.iter().map(|table| (format!("{}.{}", Layers::HOME, table.name), &table.troubles));
        let subjects = own.into_iter().chain(sources).chain(derived);
        let mut all = Vec::from_iter(subjects.flat_map(|(name, all)| all.iter().map(move |one| (name.clone(), one))));
        all.sort_by_key(|(_, trouble)| trouble.level);
        all
    }
}
