//! `creel completions`.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::exit::Exit;

pub fn run(shell: Shell) -> Result<Exit> {
    // The library panics if it cannot write, as into a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "creel", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
