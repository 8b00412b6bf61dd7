//! `creel raw ls`. Lines are printed as they are read, so the columns have fixed widths.

use std::pin::pin;

use anyhow::Result;
use clap::Args;
use creel_shared::archive::{Archive, Ending};
use creel_shared::response::{Fetch, Outcome};
use creel_shared::run_id::RunId;
use creel_shared::secret::shown;
use futures::{TryStreamExt, future};
use jiff::Timestamp;
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::project::Project;

#[derive(Debug, Args)]
pub struct Ls {
    source: String,
    /// Only this run
    run: Option<RunId>,
    /// One line for each run: id, start, command, ending, responses, bytes
    #[arg(long)]
    runs: bool,
    /// Only responses whose URL, before or after redirects, contains TEXT
    #[arg(long, value_name = "TEXT")]
    url: Option<String>,
}

pub async fn run(console: &Console, ls: Ls) -> Result<Exit> {
    let project = Project::open()?;
    let archive = project.archive(project.source(&ls.source)?)?;
    let runs = super::chosen_runs(console, &archive, &ls.source, ls.run.as_slice()).await?;
    if runs.is_empty() {
        tracing::info!("{}: the archive has no runs", ls.source);
    }
    if ls.runs {
        for run in runs {
            ls.print_run(console, &archive, run).await?;
        }
    } else {
        let mut lines = pin!(archive.lines(runs).try_filter(|(_, fetch)| future::ready(ls.shows(fetch))));
        while let Some((run, fetch)) = lines.try_next().await? {
            ls.print_fetch(console, run, &fetch)?;
        }
    }
    Ok(Exit::Success)
}

impl Ls {
    fn shows(&self, fetch: &Fetch) -> bool {
        let urls = [&fetch.request.url, fetch.final_url()];
        self.url.as_deref().is_none_or(|text| urls.iter().any(|url| shown(url).contains(text)))
    }

    fn print_fetch(&self, console: &Console, run: RunId, fetch: &Fetch) -> std::io::Result<()> {
        let (url, response) = (shown(&fetch.request.url), fetch.response());
        if console.json {
            return console.json_line(&json!({
                "run_id": run,
                "source": self.source,
                "url": url,
                "fetched_at": fetch.fetched_at,
                "status": response.map(|response| response.status),
                "reason": match &fetch.outcome {
                    Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => Some(reason),
                    Outcome::Response(_) => None,
                },
                "raw_key": response.map(|response| &response.raw_key),
                "content_hash": response.map(|response| response.hash),
                "size": response.map(|response| response.size),
                "method": fetch.request.method,
                "final_url": shown(fetch.final_url()),
                "page": fetch.page,
                "attempt": fetch.attempt,
                "retried": fetch.retried,
            }));
        }
        let rest = match &fetch.outcome {
            Outcome::Response(got) => format!("{}  {:>9}  {url}  {}", got.status, got.size, got.raw_key),
            Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => {
                format!("  -  {:>9}  {url}  ({reason})", "-")
            }
        };
        console.line(&format!("{run}  {}  {rest}", to_the_second(fetch.fetched_at)))
    }

    async fn print_run(&self, console: &Console, archive: &Archive, run: RunId) -> Result<()> {
        let lines = archive.lines(vec![run]).try_filter(|(_, fetch)| future::ready(self.shows(fetch)));
        let add = |(count, bytes), (_, fetch): (RunId, Fetch)| {
            future::ok((count + 1, bytes + fetch.response().map_or(0, |response| response.size)))
        };
        let (responses, bytes) = lines.try_fold((0_u64, 0), add).await?;
        if responses == 0 && self.url.is_some() {
            return Ok(());
        }
        let end = archive.end(run).await?;
        let ending = match end.as_ref().map(|end| end.ending) {
            Some(Ending::Finished) => "finished",
            Some(Ending::MaxPages { .. }) => "max_pages",
            Some(Ending::CutShort) => "cut_short",
            Some(Ending::Imported { .. }) => "imported",
            None => "open",
        };
        let started_at = end.as_ref().map_or(run.start(), |end| end.started_at);
        let command = end.as_ref().map(|end| end.command.to_string());
        if console.json {
            return Ok(console.json_line(&json!({
                "id": run,
                "source": self.source,
                "command": command,
                "ending": ending,
                "started_at": started_at,
                "finished_at": end.map(|end| end.finished_at),
                "responses": responses,
                "bytes": bytes,
            }))?);
        }
        let (start, command) = (to_the_second(started_at), command.as_deref().unwrap_or("-"));
        Ok(console.line(&format!("{run}  {start}  {command:<6}  {ending:<9}  {responses:>7}  {bytes:>12}"))?)
    }
}

fn to_the_second(time: Timestamp) -> String {
    format!("{time:.0}")
}
