//! `creel raw import`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use creel_shared::archive::warc::{Import, ImportedRun, Survey, Tally};
use creel_shared::project::Source;
use creel_shared::response::now;
use creel_shared::run_id::RunId;
use creel_shared::text::{counted, printable};

use crate::console::Console;
use crate::exit::Exit;
use crate::project::Project;

/// A crawl that repeats its requests can make thousands of runs.
const RUNS_LISTED: usize = 20;

#[derive(Debug, Args)]
pub struct Files {
    source: String,
    /// WARC 1.0 or 1.1, plain or gzip
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

pub async fn run(console: &Console, Files { source, files }: Files) -> Result<Exit> {
    let project = Project::open()?;
    let ready = project.source(&source)?;
    let (source, archive) = (&ready.source, project.archive(ready)?);
    let mut loader = project.loader(ready).await?;
    let survey = Survey::of(files, source.fetch.max_body).await.context("nothing was imported")?;
    let mut import = Import::start(&archive, source, &survey, loader.run_ids().await?).await?;
    let mut runs = Vec::new();
    while let Some(run) = import.next_run().await? {
        // A run that the ledger has keeps its row, which may tell of its load.
        if run.written.is_some() || loader.runs_as_json(&[run.id]).await?.is_empty() {
            loader.enter_import(run.id, &run.end).await?;
        }
        runs.push(run);
    }
    let ids: Vec<RunId> = runs.iter().map(|run| run.id).collect();
    let warnings = warnings(source, &runs);
    if console.json {
        warnings.iter().for_each(|warning| tracing::warn!("{}", printable(warning)));
    }
    console.report(&summary(console, source, &survey, &runs, &warnings), &loader.runs_as_json(&ids).await?)?;
    Ok(Exit::Success)
}

fn summary(
    console: &Console,
    source: &Source,
    survey: &Survey,
    runs: &[ImportedRun],
    warnings: &[String],
) -> Vec<String> {
    let (name, new) = (&source.name, tallies(runs).count());
    let responses = counted(tallies(runs).map(|tally| tally.responses).sum::<u64>(), "response");
    let mut lines = vec![match (runs.len(), new) {
        (0, _) => format!("{name}: nothing to import; there is no HTTP response in these records"),
        (_, 0) => format!("{name}: nothing new; these responses were already imported"),
        _ => format!("{name}: imported {responses} as {}", counted(new, "run")),
    }];
    lines.extend(runs.iter().take(RUNS_LISTED).map(|run| match &run.written {
        Some(tally) => format!("  {}  {}", run.id, counted(tally.responses, "response")),
        None => format!("  {}  already imported", run.id),
    }));
    if runs.len() > RUNS_LISTED {
        let ls = console.command(&format!("raw ls {name} --runs"));
        lines.push(format!("  and {} more; `{ls}` lists them", runs.len() - RUNS_LISTED));
    }
    if !survey.left_out.is_empty() {
        let kinds: Vec<_> = survey.left_out.iter().map(|(what, count)| format!("{count} {what}")).collect();
        lines.push(format!("Other records, left out: {}", kinds.join(", ")));
    }
    lines.extend_from_slice(warnings);
    if !runs.is_empty() {
        lines.push(format!("Next: {}", console.command(&format!("load {name}"))));
    }
    lines
}

/// Why some of the new responses will not give the rows that one would expect.
fn warnings(source: &Source, runs: &[ImportedRun]) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(first) = tallies(runs).find_map(|tally| tally.first_failure.as_ref()) {
        let failed = counted(tallies(runs).map(|tally| tally.failed).sum::<u64>(), "response");
        lines.push(format!("{failed} not whole, and never to be parsed, such as {first}"));
    }
    if let Some(run) = runs.iter().find(|run| run.written.is_some() && run.end.finished_at > now()) {
        lines.push(format!("run {} is dated in the future, so its rows will outrank those fetched until then", run.id));
    }
    let unmatched: u64 = tallies(runs).map(|tally| tally.unmatched).sum();
    if unmatched > 0 {
        let (unmatched, path) = (counted(unmatched, "response"), &source.path);
        lines.push(format!("{unmatched} archived that no page kind takes; set `match` under [pages.KIND] in {path}"));
    }
    lines
}

fn tallies(runs: &[ImportedRun]) -> impl Iterator<Item = &Tally> {
    runs.iter().filter_map(|run| run.written.as_ref())
}
