//! A project in a scratch folder, and the binary run in it.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::{LazyLock, Mutex};

use tempfile::TempDir;

use super::postgres::{self, Session};

pub const CREEL: &str = env!("CARGO_BIN_EXE_creel");

/// Trusted in place of the system's authorities, which a debug build takes longer to read than most commands take.
static AUTHORITY: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("authority.pem");
    std::fs::write(&path, rcgen::generate_simple_self_signed(["nobody.example".to_owned()]).unwrap().cert.pem())
        .unwrap();
    path
});

/// The binary in `dir`, with none of the caller's own database, store or Temporal.
pub fn bare_creel(dir: &Path) -> Command {
    let mut command = Command::new(CREEL);
    command.current_dir(dir).stdin(Stdio::null()).env_remove("CREEL_DATABASE_URL").env_remove("CREEL_STORE_URL");
    command.env("SSL_CERT_FILE", &*AUTHORITY).env_remove("SSL_CERT_DIR");
    for name in ["ADDRESS", "NAMESPACE", "API_KEY"] {
        command.env_remove(format!("CREEL_TEMPORAL_{name}"));
    }
    command
}

/// Keeps the caller's own keys, endpoint and proxy from a command.
pub fn forget_callers_bucket(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("AWS_") || upper.ends_with("_PROXY") || upper == "CREEL_STORE_CREDENTIALS" {
            command.env_remove(name);
        }
    }
}

/// The same command, after the shell's `ulimit` with each of these. A write past a limit fails, and does not kill.
pub fn under_ulimits(limits: &[&str], command: &Command) -> Command {
    let limits = String::from_iter(limits.iter().map(|limit| format!("ulimit {limit} && ")));
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!(r#"trap '' XFSZ; {limits}exec "$0" "$@""#)]).arg(command.get_program());
    shell.args(command.get_args()).current_dir(command.get_current_dir().unwrap());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

pub struct Project {
    folder: TempDir,
    pub database: String,
    /// With its address. To connect costs more than most queries do.
    idle: Mutex<Option<(String, Session)>>,
}

impl Project {
    /// An empty project with a database of its own.
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), database: postgres::new_database(), idle: Mutex::default() }
    }

    /// A project whose one source is called `shop`.
    pub fn with_source(toml: &str) -> Self {
        let project = Self::new();
        project.write("sources/shop.toml", toml);
        project
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Replaces text in `sources/shop.toml`.
    #[track_caller]
    pub fn edit(&self, old: &str, new: &str) {
        let source = std::fs::read_to_string(self.path("sources/shop.toml")).unwrap();
        assert!(source.contains(old), "{old} is not in:\n{source}");
        self.write("sources/shop.toml", source.replace(old, new));
    }

    /// Leaves the project with its files and archive, and an empty database.
    pub fn lose_database(&mut self) {
        self.database = postgres::new_database();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = bare_creel(self.folder.path());
        command.env("CREEL_DATABASE_URL", &self.database).args(arguments);
        command
    }

    /// Runs `creel` with these words, and checks its exit code.
    #[track_caller]
    pub fn creel(&self, words: &str, exit: i32) -> Outcome {
        Outcome::of(&mut self.command(&words.split_whitespace().collect::<Vec<_>>()), exit)
    }

    /// Starts `creel`, for [`Outcome::of_child`] to wait for.
    pub fn spawn(&self, words: &str) -> Child {
        let mut command = self.command(&words.split_whitespace().collect::<Vec<_>>());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Each row's values as Postgres prints them, joined by `|`, with NULL as `NULL`.
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Vec<String> {
        let idle = self.idle.lock().unwrap().take().filter(|(database, _)| *database == self.database);
        let mut session = idle.map_or_else(|| self.session(), |(_, session)| session);
        let rows = session.rows(sql).unwrap();
        if session.rows("DISCARD ALL").is_ok() {
            *self.idle.lock().unwrap() = Some((self.database.clone(), session));
        }
        rows
    }

    #[track_caller]
    pub fn value(&self, sql: &str) -> String {
        let mut rows = self.rows(sql);
        assert_eq!(rows.len(), 1, "{sql} gave {rows:?}");
        rows.remove(0)
    }

    /// These columns of the latest row of `creel.runs`.
    #[track_caller]
    pub fn last_run(&self, columns: &str) -> String {
        self.value(&format!("SELECT {columns} FROM creel.runs ORDER BY id DESC LIMIT 1"))
    }

    pub fn session(&self) -> Session {
        Session::open(&self.database)
    }
}

pub struct Outcome {
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn of(command: &mut Command, exit: i32) -> Self {
        let output = command.output().unwrap();
        Self::checked(&format!("{:?}", command.get_args().collect::<Vec<_>>()), output, exit)
    }

    #[track_caller]
    pub fn of_child(child: Child, exit: i32) -> Self {
        Self::checked("creel", child.wait_with_output().unwrap(), exit)
    }

    #[track_caller]
    fn checked(what: &str, Output { status, stdout, stderr }: Output, exit: i32) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert_eq!(status.code(), Some(exit), "{what} printed:\n{stdout}\nand on stderr:\n{stderr}");
        Self { stdout, stderr }
    }

    #[track_caller]
    pub fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "{text:?} is not in stdout:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "{text:?} is not in stderr:\n{}", self.stderr);
        self
    }

    /// Standard output, which must be JSON Lines.
    pub fn json(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
