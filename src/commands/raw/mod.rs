//! `creel raw`: the archive itself. Only `import` writes to it, or needs a database.

mod cat;
mod export;
mod import;
mod ls;
mod verify;
pub mod wanted;

use anyhow::Result;
use clap::Subcommand;
use creel_shared::archive::Archive;
use creel_shared::run_id::RunId;

use crate::console::Console;
use crate::exit::{Exit, Usage};

#[derive(Debug, Subcommand)]
pub enum RawCommand {
    /// List the archived responses, or the runs
    Ls(ls::Ls),
    /// Print one body, exactly as it was received
    Cat(cat::Cat),
    /// Read the whole archive back, and name what is missing or damaged
    Verify { source: String },
    /// Archive the responses in WARC files, as runs for `load`
    Import(import::Files),
    /// Write the archive as a WARC file
    Export(export::Selection),
}

pub async fn run(console: &Console, command: RawCommand) -> Result<Exit> {
    match command {
        RawCommand::Ls(ls) => ls::run(console, ls).await,
        RawCommand::Cat(cat) => cat::run(console, cat).await,
        RawCommand::Verify { source } => verify::run(console, &source).await,
        RawCommand::Import(files) => import::run(console, files).await,
        RawCommand::Export(selection) => export::run(console, selection).await,
    }
}

/// The runs that were named, or with no names all of them, in fetch order.
async fn chosen_runs(console: &Console, archive: &Archive, source: &str, named: &[RunId]) -> Result<Vec<RunId>> {
    let mut runs = archive.runs().await?;
    if let Some(unknown) = named.iter().find(|run| !runs.contains(run)) {
        let ls = console.command(&format!("raw ls {source} --runs"));
        return Err(Usage(format!("the archive of {source} has no run {unknown}; `{ls}` lists them")).into());
    }
    runs.retain(|run| named.is_empty() || named.contains(run));
    Ok(runs)
}
