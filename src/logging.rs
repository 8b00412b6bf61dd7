//! Logs and errors, which go to stderr as text or as JSON.

use std::io::{IsTerminal, Write};
use std::sync::OnceLock;

use creel_shared::text::printable;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::cli::{LogFormat, Options};
use crate::progress;

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

pub fn start(options: &Options) {
    let level = match options.verbose {
        0 if options.quiet => LevelFilter::WARN,
        0 => LevelFilter::INFO,
        1 => LevelFilter::DEBUG,
        _ => LevelFilter::TRACE,
    };
    let is_terminal = std::io::stderr().is_terminal();
    let format = *FORMAT.get_or_init(|| options.log_format);
    if is_terminal && format == LogFormat::Text && !options.quiet {
        progress::enable();
    }
    let layer = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| Stderr).log_internal_errors(false);
    let layer = match format {
        LogFormat::Json => layer.json().flatten_event(true).with_span_list(false).boxed(),
        LogFormat::Text if is_terminal => layer.without_time().boxed(),
        LogFormat::Text => layer.with_ansi(false).boxed(),
    };
    // Only creel's own events: a library may log a connection's parameters, and those can be secret.
    let registry = tracing_subscriber::registry().with(layer.with_filter(Targets::new().with_target("creel", level)));
    #[cfg(feature = "cluster")]
    let registry = registry.with(creel_cluster::transcribing());
    registry.init();
}

/// An error for the user to act on, which as text has no time or level before it.
pub fn error(message: &str) {
    if FORMAT.get() == Some(&LogFormat::Json) {
        return tracing::error!("{message}");
    }
    #[cfg(feature = "cluster")]
    if creel_cluster::is_transcribed() {
        return tracing::error!("{}", Vec::from_iter(message.lines().map(printable)).join("\n"));
    }
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With stderr gone there is nowhere left to say so.
    let _ = Stderr.write_all(format!("error: {}\n", lines.join("\n")).as_bytes());
}

/// Writes above the progress bar, if there is one.
struct Stderr;

impl Write for Stderr {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        progress::suspend(|| std::io::stderr().write_all(bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        std::io::stderr().flush()
    }
}
