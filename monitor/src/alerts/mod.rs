//! Incidents, and the telling of them. A trouble is one incident however often it is met, and a channel hears of it
//! once when it opens, once if it worsens, and once when it ends.
//!
//! Commands only record what they saw. What each channel is owed is then worked out from the incidents and the outbox,
//! under one lock, so a restart, a crash and two commands at once are all one case.

mod courier;
mod digest;
mod finding;
mod incidents;
mod mail;
mod message;
mod outage;
mod outbox;
mod routing;
mod slack;
pub(crate) mod web;

use std::collections::BTreeSet;
use std::path::Path;

use creel_derived::Layers;
use creel_loader::sql::{array, literal, time};
use creel_shared::project::{Problems, source_paths};

pub use self::courier::vet;
pub use self::finding::{Finding, Kind, Observation};
pub use self::incidents::{Acknowledged, Incident, acknowledge, open_incidents};
pub use self::outage::Outage;
pub(crate) use self::outbox::undelivered;
pub use self::outbox::{deliver, record};
pub use self::routing::Overdue;

/// The source that a derived table's incidents have. No real source may be called so.
pub const DERIVED: &str = Layers::HOME;
/// The source that a wrong project file has, and an outage of the database unless a source met it.
pub const NO_SOURCE: &str = "creel";

/// The project whose incidents a command looks after. Others may share its database, and have other channels.
pub struct Home {
    folder: String,
    sources: BTreeSet<String>,
    derived: BTreeSet<String>,
}

impl Home {
    /// It goes by the names of files, so one that is broken is not taken for deleted.
    pub fn at(dir: &Path) -> Result<Self, Problems> {
        let stems = |paths: Vec<String>| {
            paths.iter().filter_map(|path| Some(Path::new(path).file_stem()?.to_str()?.to_owned())).collect()
        };
        let folder = std::fs::canonicalize(dir).map_err(|error| Problems::of_file(".", error))?.display().to_string();
        Ok(Self { folder, sources: stems(source_paths(dir)?), derived: stems(Layers::paths(dir)?) })
    }

    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().map(String::as_str)
    }

    /// A condition on a row's `project` and `source`. A project that is moved keeps its sources' incidents.
    fn owns(&self) -> String {
        format!("(project = {} OR source = ANY ({}))", literal(&self.folder), array(&self.sources))
    }
}
