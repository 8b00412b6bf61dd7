//! `creel raw verify`. The losses are its result, so they go to stdout, and they decide the exit even if nobody
//! reads them.

use anyhow::Result;
use creel_shared::archive::{ArchiveError, Verified};
use creel_shared::text::counted;
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::logging;
use crate::project::Project;

pub async fn run(console: &Console, source: &str) -> Result<Exit> {
    let project = Project::open()?;
    let archive = project.archive(project.source(source)?)?;
    let mut printed = Ok(());
    let print = |loss: &ArchiveError| {
        let record = match loss {
            ArchiveError::Damaged { key, cause } => json!({ "key": key, "problem": "damaged", "cause": cause }),
            ArchiveError::Missing { key } => json!({ "key": key, "problem": "missing", "cause": null }),
            other => json!({ "key": null, "problem": "unreadable", "cause": other.to_string() }),
        };
        if printed.is_ok() {
            printed = console.report(&[loss.to_string()], &[record]);
        }
    };
    let Verified { runs, open_runs, segments, bodies, decisions, losses } = archive.verify(print).await?;
    printed?;
    if losses > 0 {
        let lost = counted(losses, "object");
        logging::error(&format!("{source}: {lost} missing or damaged; restore from a copy of the store"));
        return Ok(Exit::Failure);
    }
    if runs == 0 {
        tracing::warn!("the store has no run of {source}; is it the right one?");
        console.summary(&[format!("{source}: nothing to verify: 0 runs")])?;
        return Ok(Exit::Success);
    }
    let open = if open_runs > 0 { format!(" ({open_runs} with no end record)") } else { String::new() };
    let bodies = if bodies == 1 { "1 body".to_owned() } else { format!("{bodies} bodies") };
    let (runs, segments) = (counted(runs, "run"), counted(segments, "manifest segment"));
    let decisions = counted(decisions, "decision");
    console.summary(&[format!("{source}: intact: {runs}{open}, {segments}, {bodies}, {decisions}")])?;
    Ok(Exit::Success)
}
