//! `--cluster` and `creel worker`: the same commands, with their stages on other machines.

mod follow;
mod lead;
mod step;
mod worker;

use anyhow::Result;
use creel_cluster::{Likeness, Wish};
use creel_derived::Layers;
use creel_shared::project::Settings;

pub use self::follow::{exit_of, reparse, run};
pub use self::worker::work;
use crate::project::Ready;

pub fn require() -> Result<()> {
    Ok(())
}

fn engine() -> String {
    format!("creel {}, engine {}", env!("CARGO_PKG_VERSION"), creel_parser::ENGINE_REVISION)
}

/// Only a run refreshes derived tables, so only it is given `layers`.
fn likeness<'a>(settings: &Settings, sources: impl Iterator<Item = &'a Ready>, layers: &Layers) -> Result<Likeness> {
    let readers = sources.map(|ready| Ok((&*ready.source, ready.reader()?))).collect::<Result<Vec<_>>>()?;
    let versions = readers.iter().map(|(source, reader)| (*source, reader.version()));
    Ok(Likeness::of(&settings.store, versions, layers.all().iter().map(|definition| &*definition.path))?)
}

fn is_a_run(wish: &Wish) -> bool {
    matches!(wish, Wish::Run(_))
}
