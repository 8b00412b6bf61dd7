//! The `creel` command: it reads the command line and wires the stages into runs.

mod alerting;
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod commands;
mod console;
mod exit;
mod logging;
// It is compiled either way, so that one pass of clippy sees all code.
#[cfg_attr(feature = "cluster", expect(dead_code))]
mod no_cluster;
mod progress;
mod project;
mod sample;
mod stop;
mod summary;

use std::process::ExitCode;

use clap::Parser;
#[cfg(not(feature = "cluster"))]
use no_cluster as cluster;

/// Threads for file I/O and name lookups. More only contend for the same folder, and each holds memory.
const FILE_THREADS: usize = 16;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = match cli::Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && cli::asks_for_json_logs() => {
            logging::start(&cli::Options { log_format: cli::LogFormat::Json, ..Default::default() });
            logging::error(error.to_string().trim_start_matches("error: ").trim_end());
            return exit::Exit::Usage.into();
        }
        Err(error) => error.exit(),
    };
    logging::start(&cli.options);
    let outcome = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .max_blocking_threads(FILE_THREADS)
        .build()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| {
            let outcome = runtime.block_on(commands::dispatch(cli));
            // After an interruption, work that is still on a blocking thread is of no more use.
            runtime.shutdown_background();
            outcome
        });
    outcome.unwrap_or_else(|error| exit::Exit::report(&error)).into()
}
