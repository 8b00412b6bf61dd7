//! What can go wrong with the private cluster. Each message says what to do about it.

use std::path::{Path, PathBuf};

const INSTALL: &str = if cfg!(target_os = "macos") {
    "`brew install postgresql@16`"
} else {
    "`sudo apt-get install postgresql` or `sudo dnf install postgresql-server`"
};
const OR_OWN_SERVER: &str = "or set CREEL_DATABASE_URL to a server of your own";
const REBUILD: &str = "and run `creel reparse SOURCE` to rebuild its tables from the archive; all else in it is lost";

#[derive(Debug, thiserror::Error)]
pub enum ClusterError {
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: String },
    #[error(
        "no Postgres {} or later is installed, and the download failed: {cause}\n\
         Install it with {INSTALL}, {OR_OWN_SERVER}",
        super::programs::OLDEST_MAJOR
    )]
    NotInstalled { cause: String },
    #[error(
        "{} was made by Postgres {major}, which was not found; install that version or name its programs' folder \
         in CREEL_POSTGRES_BIN, or else delete the cluster {REBUILD}",
        data.display()
    )]
    OtherVersion { data: PathBuf, major: u32 },
    #[error("Postgres does not run as root, and there is no user `postgres` or `nobody`; add one, {OR_OWN_SERVER}")]
    NoAccount,
    #[error("{} belongs to {owner}; run creel as that user, {OR_OWN_SERVER}", path.display())]
    OtherOwner { path: PathBuf, owner: String },
    #[error(
        "Postgres runs as {user}, who cannot reach {}; move the project to where that user can, \
         or delete that folder {REBUILD}",
        data.display()
    )]
    OutOfReach { data: PathBuf, user: String },
    #[error("{} points to {}, which is gone; delete the link {REBUILD}", link.display(), target.display())]
    Dangling { link: PathBuf, target: PathBuf },
    #[error(
        "{} points to the database of {}, from which this project was copied; delete the link {REBUILD}",
        link.display(),
        owner.display()
    )]
    Borrowed { link: PathBuf, owner: PathBuf },
    #[error("{} should hold the database's socket, but is not a private folder of its owner; delete it", folder.display())]
    SocketFolder { folder: PathBuf },
    #[error("cannot create the private Postgres: {program} said:\n{output}")]
    Create { program: &'static str, output: String },
    #[error("the private Postgres did not start; {} ends:\n{tail}", log.display())]
    Start { log: PathBuf, tail: String },
    #[error("the private Postgres is still starting or stopping after {seconds}s; see {}", log.display())]
    Stuck { log: PathBuf, seconds: u64 },
    #[error("a worker stopped unexpectedly: {0}")]
    Worker(#[from] tokio::task::JoinError),
}

/// Adds to a system error what was being done, and to which path.
pub(super) trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, ClusterError>;
}

impl<T, E: std::fmt::Display> Doing<T> for Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T, ClusterError> {
        self.map_err(|error| ClusterError::File { action, path: path.to_owned(), cause: error.to_string() })
    }
}

/// The last lines of a program's output, indented to stand under a message.
pub(super) fn tail(output: &[u8]) -> String {
    const LINES: usize = 10;
    let text = String::from_utf8_lossy(output);
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("  {line}")).collect();
    lines[lines.len().saturating_sub(LINES)..].join("\n")
}
