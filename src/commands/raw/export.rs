//! `creel raw export`. A file appears under its name only when it is whole.

use std::fs::{File, Permissions};
use std::io::{BufWriter, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use creel_shared::archive::Archive;
use creel_shared::archive::warc::{Export, Exported, WarcError};
use creel_shared::run_id::RunId;
use creel_shared::text::counted;
use serde_json::json;

use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::Project;

#[derive(Debug, Args)]
pub struct Selection {
    source: String,
    /// The same as --output
    #[arg(conflicts_with = "output")]
    file: Option<PathBuf>,
    /// Write FILE in place of standard output; a name that ends in .gz is compressed
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Only this run; may be repeated
    #[arg(long = "run", value_name = "RUN")]
    runs: Vec<RunId>,
    /// Only from this fetch time on: an RFC 3339 time, or a date in the source's time zone
    #[arg(long, value_name = "T")]
    start: Option<String>,
    /// Only before this fetch time
    #[arg(long, value_name = "T")]
    end: Option<String>,
}

pub async fn run(console: &Console, Selection { source, file, output, runs, start, end }: Selection) -> Result<Exit> {
    let project = Project::open()?;
    let ready = project.source(&source)?;
    let start = start.map(|text| ready.time("--start", &text)).transpose()?;
    let end = end.map(|text| ready.time("--end", &text)).transpose()?;
    if start.zip(end).is_some_and(|(start, end)| end <= start) {
        return Err(Usage("--end must be after --start".to_owned()).into());
    }
    let archive = project.archive(ready)?;
    let runs = super::chosen_runs(console, &archive, &source, &runs).await?;
    let file = file.or(output).filter(|file| file.as_os_str() != "-");
    let gzip = file.as_ref().and_then(|file| file.extension()).is_some_and(|end| end.eq_ignore_ascii_case("gz"));
    let export = Export { runs, start, end, gzip };
    let Some(file) = file else {
        let exported = to_stream(&export, &archive, std::io::stdout()).await?;
        tracing::info!("{source}: exported {}", amount(&exported));
        return Ok(Exit::Success);
    };
    let exported = to_file(&export, &archive, &file).await;
    let exported = exported.with_context(|| format!("cannot export to {}", file.display()))?;
    let Exported { runs, responses, failures } = exported;
    let file = file.to_string_lossy();
    let record = json!({ "source": source, "file": file, "runs": runs, "responses": responses, "failures": failures });
    console.report(&[format!("{source}: exported {} to {file}", amount(&exported))], &[record])?;
    Ok(Exit::Success)
}

async fn to_stream(export: &Export, archive: &Archive, out: impl Write + IsTerminal) -> Result<Exported> {
    if out.is_terminal() {
        return Err(Usage("a WARC file is not for a terminal; add -o FILE.warc.gz, or a pipe".to_owned()).into());
    }
    export.write(archive, &mut BufWriter::new(out)).await.map_err(|error| match error {
        // Bare, so that a closed pipe is known for one.
        WarcError::Write(error) => error.into(),
        error => error.into(),
    })
}

async fn to_file(export: &Export, archive: &Archive, file: &Path) -> Result<Exported> {
    // A rename would replace a device or a pipe, where writing to it was meant.
    if file.metadata().is_ok_and(|found| !found.is_file()) {
        return to_stream(export, archive, File::create(file)?).await;
    }
    // For the same reason, a link is followed.
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    // The umask applies, as to any new file.
    let draft = builder.prefix(".creel-export-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    let exported = to_stream(export, archive, draft.as_file().try_clone()?).await?;
    draft.as_file().sync_all()?;
    draft.persist(file).map_err(|failed| failed.error)?;
    Ok(exported)
}

fn amount(&Exported { runs, responses, failures }: &Exported) -> String {
    let failures = if failures > 0 { format!(" and {}", counted(failures, "failure")) } else { String::new() };
    format!("{}{failures} of {}", counted(responses, "response"), counted(runs, "run"))
}
