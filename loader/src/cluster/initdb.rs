//! Fills an empty folder with a cluster that has creel's role and database. No server listens meanwhile.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use super::NAME;
use super::account::Account;
use super::error::{ClusterError, Doing, tail};
use super::programs::Programs;
use super::server::SETTINGS_FILE;

/// Both sort by code point, so an upgrade of the system's locales cannot corrupt an index.
const LOCALE: &str = if cfg!(target_os = "linux") { "C.UTF-8" } else { "C" };

/// Defaults that the user may edit. What creel depends on is in the included file, which it rewrites.
const TUNING: &str = "
timezone = 'UTC'
log_timezone = 'UTC'
fsync = on
max_wal_size = 2GB
# A large load leaves the writing of its log to another process, and so to another core.
wal_buffers = 64MB
wal_writer_delay = 10ms
log_checkpoints = off
# The role is called creel, so by default a user's own tables would land in that schema.
search_path = 'public, creel'
";

pub(super) fn run(programs: &Programs, account: &Account, folder: &Path) -> Result<(), ClusterError> {
    tracing::info!("creating a private Postgres {} for this project", programs.major);
    let initdb = |locale: &str| {
        let mut command = account.command(programs.path("initdb"), folder);
        command.args(["--pgdata=.", "--encoding=UTF8", "--auth-local=trust", "--auth-host=reject"]);
        finish("initdb", command.args(["--username", NAME, "--locale", locale]))
    };
    match initdb(LOCALE) {
        // Older systems lack C.UTF-8.
        Err(ClusterError::Create { output, .. }) if output.contains("invalid locale") => initdb("C")?,
        made => made?,
    }

    let (statement, mut input) = std::io::pipe().doing("run", &programs.path("postgres"))?;
    writeln!(input, "CREATE DATABASE {NAME}").doing("run", &programs.path("postgres"))?;
    drop(input);
    let mut single_user = account.command(programs.path("postgres"), folder);
    finish(
        "postgres",
        single_user.args(["--single", "-D", ".", "-c", "exit_on_error=on", "postgres"]).stdin(statement),
    )?;

    let conf = folder.join("postgresql.conf");
    let append = |mut file: File| writeln!(file, "{TUNING}include '{SETTINGS_FILE}'").and_then(|()| file.sync_all());
    File::options().append(true).open(&conf).and_then(append).doing("write", &conf)
}

fn finish(program: &'static str, command: &mut Command) -> Result<(), ClusterError> {
    let output = command.output().doing("run", Path::new(command.get_program()))?;
    if output.status.success() { Ok(()) } else { Err(ClusterError::Create { program, output: tail(&output.stderr) }) }
}
