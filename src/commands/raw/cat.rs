//! `creel raw cat`. A pipe or a file gets the exact bytes; a terminal gets nothing that could steer it.

use std::io::{BufRead, IsTerminal, Read, Write};

use anyhow::{Context, Result};
use clap::Args;
use creel_shared::run_id::RunId;
use creel_shared::text::printable;

use super::wanted::Wanted;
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
    let wanted = Wanted::parse(&wanted)?;
    let key = match &wanted {
        Wanted::Key(_) if run.is_some() => {
            return Err(Usage("a raw key names one body already; --run goes with a URL".to_owned()).into());
        }
        Wanted::Key(key) => key.clone(),
        Wanted::Url(url) => {
            let runs = super::chosen_runs(console, &archive, &source, run.as_slice()).await?;
            let found = wanted.latest(&archive, runs).await?;
            found.and_then(|(_, fetch)| Some(fetch.response()?.raw_key.clone())).with_context(|| {
                let place = run.map_or(format!("the archive of {source}"), |run| format!("run {run}"));
                let ls = console.command(&format!("raw ls {source}"));
                format!("{place} has no response for {url}; `{ls}` lists what there is")
            })?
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
