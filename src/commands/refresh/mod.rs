//! `creel refresh`, and the refresh that follows a run.

mod pass;
mod scope;
mod telling;

use std::collections::BTreeSet;

use anyhow::Result;
use creel_derived::Layers;
use creel_shared::project::{Settings, Source};
use creel_shared::text::{excerpt, suggestion};

pub use self::pass::{Passed, pass};
pub use self::scope::{Occasion, Scope};
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project;
use crate::stop::Stop;

#[derive(Debug, clap::Args)]
pub struct Refresh {
    /// The tables, with those that they read. With none, all
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Run the whole query, and not only the changes
    #[arg(long)]
    full: bool,
    /// Then compare each table with its whole query, and exit 1 if they differ
    #[arg(long)]
    verify: bool,
}

pub async fn run(console: &Console, Refresh { names, full, verify }: Refresh) -> Result<Exit> {
    let (settings, layers) = (project::settings()?, project::layers()?);
    let mut named = names.iter().map(|typed| name_of(typed, &layers)).collect::<Result<BTreeSet<_>, _>>()?;
    if names.is_empty() {
        named.extend(layers.names().into_iter().map(str::to_owned));
    }
    if layers.is_empty() {
        console.summary(&["there is nothing to refresh; write a SELECT in derived/NAME.sql".to_owned()])?;
        // A database that was never made has nothing to tidy.
        if !project::may_have_database(&settings) {
            return Ok(Exit::Success);
        }
    }
    Ok(pass(console, &settings, &layers, &Scope::Asked { named, full, verify }).await?.exit)
}

/// Takes `NAME`, `derived.NAME` or `derived/NAME.sql`.
fn name_of(typed: &str, layers: &Layers) -> Result<String, Usage> {
    let bare = ["derived.", "derived/", "./derived/"].iter().find_map(|prefix| typed.strip_prefix(prefix));
    let bare = bare.unwrap_or(typed);
    let stem = bare.strip_suffix(".sql").or(bare.strip_suffix(".SQL")).unwrap_or(bare).trim_matches('"');
    let found = [typed, bare, stem].into_iter().find_map(|name| layers.get(name));
    found.map(|definition| definition.name.clone()).ok_or_else(|| {
        Usage(format!("no derived table is called {}; {}", excerpt(stem), suggestion(stem, layers.names())))
    })
}

/// Follows the runs of all the project's sources but the `idle` ones. Those runs stand, so nothing here is worse
/// than a failure.
pub async fn after_run(
    console: &Console,
    stop: &Stop,
    settings: &Settings,
    layers: &Layers,
    idle: impl Iterator<Item = &Source>,
) -> Exit {
    let scope = Scope::Due { occasion: Occasion::run_without(idle), resting: BTreeSet::new() };
    let passed = stop.or(pass(console, settings, layers, &scope)).await;
    passed.map_or_else(|error| Exit::report(&error), |passed| passed.exit).min(Exit::Failure)
}
