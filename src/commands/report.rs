//! `creel report`. The file is whole or as it was, and the exit is 0 whatever the report says.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use creel_monitor::report::Report;
use serde_json::json;
use tempfile::NamedTempFile;

use super::status;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::Project;

pub const DEFAULT_FILE: &str = "creel-report.html";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = DEFAULT_FILE)]
    output: PathBuf,
    /// How many days to show, up to today
    #[arg(long, value_name = "N", default_value = "42", value_parser = clap::value_parser!(u16).range(1..=366))]
    days: u16,
}

enum Destination {
    Stdout,
    /// A device or a pipe, which a rename would replace.
    Stream(File),
    Draft(NamedTempFile, PathBuf),
}

pub async fn run(console: &Console, Arguments { output, days }: Arguments) -> Result<Exit> {
    let (project, layers) = Project::with_layers()?;
    let unwritable = format!("cannot write {}", output.display());
    let destination = Destination::open(&output).map_err(|error| Usage(format!("{unwritable}: {error}")))?;
    let mut warehouse = status::warehouse(&project.settings).await?;
    let health = status::health(warehouse.as_mut(), &project, &layers).await?;
    let folder = std::env::current_dir()?;
    let report = Report {
        name: &folder.file_name().map_or("creel".into(), |name| name.to_string_lossy()),
        health: &health,
        sources: &Vec::from_iter(project.sources.iter().map(|ready| &*ready.source)),
        layers: &layers,
        days,
        commands: &|arguments| console.command(arguments),
    };
    let page = report.html(warehouse.as_mut()).await?;
    match destination {
        Destination::Stdout => io::stdout().write_all(page.as_bytes()).and_then(|()| io::stdout().flush())?,
        Destination::Stream(mut stream) => stream.write_all(page.as_bytes()).context(unwritable)?,
        Destination::Draft(mut draft, file) => {
            let written = draft.write_all(page.as_bytes()).and_then(|()| draft.as_file().sync_all());
            written.and_then(|()| Ok(draft.persist(&file)?)).context(unwritable)?;
            let file = file.canonicalize().unwrap_or(file);
            let record = json!({ "file": file.to_string_lossy(), "troubles": health.all_troubles().len() });
            console.report(&[format!("wrote {}", file.display())], &[record])?;
        }
    }
    Ok(Exit::Success)
}

impl Destination {
    /// Comes before any work, so that a wrong path is told at once.
    fn open(output: &Path) -> io::Result<Self> {
        if output == Path::new("-") {
            return Ok(Self::Stdout);
        }
        if output.is_dir() || output.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(io::Error::other(format!(
                "it is a folder; name a file, such as {}",
                output.join(DEFAULT_FILE).display()
            )));
        }
        let old = output.metadata().ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return File::create(output).map(Self::Stream);
        }
        let file = output.canonicalize().or_else(|_| std::path::absolute(output))?;
        let folder = file.parent().unwrap_or(&file);
        if !folder.is_dir() {
            return Err(io::Error::new(
                ErrorKind::NotFound,
                format!("there is no folder {}; make it first", folder.display()),
            ));
        }
        // A report that was kept private stays so. The umask applies either way.
        let permissions = old.map_or(Permissions::from_mode(0o666), |old| old.permissions());
        let draft = tempfile::Builder::new().prefix(".creel-report-").permissions(permissions).tempfile_in(folder);
        // The error's own text names the draft, which the user has never heard of.
        Ok(Self::Draft(draft.map_err(|error| io::Error::from(error.kind()))?, file))
    }
}
