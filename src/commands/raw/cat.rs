//! `creel raw cat`. A pipe or a file gets the exact bytes; a terminal gets nothing that could steer it.

use std::io::{BufRead, IsTerminal, Read, Write};
use std::pin::pin;

use anyhow::{Context, Result};
use clap::Args;
use creel_shared::archive::{Archive, RawKey};
use creel_shared::response::{Fetch, Request};
use creel_shared::run_id::RunId;
use creel_shared::secret::{shown, url_with_placeholders};
use creel_shared::text::{excerpt, printable};
use futures::TryStreamExt;
use jiff::Timestamp;
use url::Url;

use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::Project;

/// A terminal gets a longer line in pieces, so that none has to fit in memory.
const LONGEST_LINE: u64 = 4 << 20;

#[derive(Debug, Args)]
pub struct Cat {
    source: String,
    /// A row's _raw_key, or a URL for its latest response
    #[arg(value_name = "KEY_OR_URL")]
    wanted: String,
    /// The URL's response in this run
    #[arg(long, value_name = "RUN")]
    run: Option<RunId>,
}

pub async fn run(console: &Console, Cat { source, wanted, run }: Cat) -> Result<Exit> {
    let project = Project::open()?;
    let archive = project.archive(project.source(&source)?)?;
    let key = match (wanted.parse::<RawKey>(), url_with_placeholders(&wanted)) {
        (Ok(_), _) if run.is_some() => {
            return Err(Usage("a raw key names one body already; --run goes with a URL".to_owned()).into());
        }
        (Ok(key), _) => key,
        (_, Ok(url)) => {
            let runs = super::chosen_runs(console, &archive, &source, run.as_slice()).await?;
            let url = Request::get(url).url;
            let found = latest(&archive, runs, |fetch| is_at(fetch, &url)).await?;
            found.and_then(|(_, fetch)| Some(fetch.response()?.raw_key.clone())).with_context(|| {
                let place = run.map_or(format!("the archive of {source}"), |run| format!("run {run}"));
                let ls = console.command(&format!("raw ls {source}"));
                format!("{place} has no response for {url}; `{ls}` lists what there is")
            })?
        }
        (Err(hint), _) => {
            return Err(Usage(format!("{} is neither a URL nor a raw key; {hint}", excerpt(&wanted))).into());
        }
    };
    let mut body = archive.payload(&key).await?.open()?;
    let mut out = std::io::stdout().lock();
    if out.is_terminal() {
        let mut line = Vec::new();
        while body.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
            out.write_all(for_a_terminal(&line).as_bytes())?;
            line.clear();
        }
    } else {
        std::io::copy(&mut body, &mut out)?;
    }
    out.flush()?;
    Ok(Exit::Success)
}

pub fn is_at(fetch: &Fetch, url: &Url) -> bool {
    [&fetch.request.url, fetch.final_url()].iter().any(|own| shown(own) == shown(url))
}

/// The latest of the wanted lines that have a response, with its run.
pub async fn latest(
    archive: &Archive,
    runs: Vec<RunId>,
    is_wanted: impl Fn(&Fetch) -> bool,
) -> Result<Option<(RunId, Fetch)>> {
    let mut latest: Option<((Timestamp, RunId), Fetch)> = None;
    for run in runs.into_iter().rev() {
        // Imported runs can overlap, so an older one is passed over only if it had ended by then.
        if let Some(((time, _), _)) = &latest
            && archive.end(run).await?.is_some_and(|end| end.finished_at < *time)
        {
            continue;
        }
        let mut lines = pin!(archive.lines(vec![run]));
        while let Some((_, fetch)) = lines.try_next().await? {
            let when = (fetch.fetched_at, run);
            if fetch.response().is_some() && is_wanted(&fetch) && latest.as_ref().is_none_or(|(best, _)| *best <= when)
            {
                latest = Some((when, fetch));
            }
        }
    }
    Ok(latest.map(|((_, run), fetch)| (run, fetch)))
}

/// Keeps line breaks and tabs, which only lay the text out.
fn for_a_terminal(body: &[u8]) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t") + "\n";
    String::from_utf8_lossy(body).lines().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_the_layout_and_no_other_control() {
        assert_eq!(for_a_terminal(b"a\tb\r\n\x1b[2J\rc\xff"), "a\tb\n\\u{1b}[2J\\rc\u{fffd}\n");
    }
}
