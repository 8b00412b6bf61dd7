//! A project that names no database, and so gets a private cluster, which is stopped and deleted with it.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::unistd::{User, geteuid};
use tempfile::TempDir;

use super::project::{CREEL, forget_callers_bucket};
use super::{Api, Outcome, Site, postgres_programs};

pub struct Standalone {
    /// Serves the source's one page, and is the only mirror that Postgres may be downloaded from.
    pub site: Site,
    /// Holds the project and the cache. Every user may enter it.
    pub scratch: TempDir,
    pub folder: PathBuf,
    pub variables: Vec<(&'static str, OsString)>,
    program: PathBuf,
    user: Option<User>,
}

impl Standalone {
    /// An empty folder of this name.
    pub fn empty(name: &str) -> Self {
        let (site, scratch) = (Site::new(), tempfile::tempdir().unwrap());
        fs::set_permissions(&scratch, Permissions::from_mode(0o755)).unwrap();
        let folder = scratch.path().join(name);
        fs::create_dir_all(&folder).unwrap();
        let variables = vec![
            ("CREEL_POSTGRES_BIN", postgres_programs().into()),
            ("CREEL_POSTGRES_MIRROR", site.url("/mirror").into()),
            ("CREEL_CACHE_DIR", scratch.path().join("cache").into()),
        ];
        Self { site, scratch, folder, variables, program: CREEL.into(), user: None }
    }

    /// A project whose source `shop` loads the ids 1 and 2 into `shop.items`.
    pub fn new(name: &str) -> Self {
        let project = Self::empty(name);
        project.site.json("/items", r#"[{"id": 1}, {"id": 2}]"#);
        let source = Api::source(&project.site.url("/items"), "id = { json = '$.id' }");
        fs::create_dir(project.folder.join("sources")).unwrap();
        fs::write(project.folder.join("sources/shop.toml"), source).unwrap();
        project
    }

    /// Runs creel as `nobody` if the tests are root's. Anyone else is an ordinary user already.
    pub fn of_ordinary_user(mut self) -> Self {
        if geteuid().is_root() {
            let user = User::from_name("nobody").unwrap().unwrap();
            chown(&self.folder, Some(user.uid.as_raw()), Some(user.gid.as_raw())).unwrap();
            // The build folder may be out of that user's reach. A copy made by this process could still be
            // open in another test's forked child, and so refuse to run.
            self.program = self.scratch.path().join("creel");
            if fs::hard_link(CREEL, &self.program).is_err() {
                assert!(Command::new("cp").arg(CREEL).arg(&self.program).status().unwrap().success());
            }
            self.user = Some(user);
        }
        self
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .current_dir(&self.folder)
            .args(arguments)
            .env_remove("CREEL_DATABASE_URL")
            .env_remove("CREEL_STORE_URL");
        forget_callers_bucket(&mut command);
        command.envs(self.variables.clone()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }

    #[track_caller]
    pub fn creel(&self, words: &str, exit: i32) -> Outcome {
        Outcome::of(&mut self.command(&words.split_whitespace().collect::<Vec<_>>()), exit)
    }

    /// The text of an SQL expression, by way of `creel sql`.
    #[track_caller]
    pub fn value(&self, expression: &str) -> String {
        let query = format!("select ({expression})::text as value");
        Outcome::of(&mut self.command(&["sql", "--json", &query]), 0).json()[0]["value"].as_str().unwrap().to_owned()
    }

    /// The cluster's folder, which for root may be outside the project.
    pub fn data(&self) -> std::io::Result<PathBuf> {
        self.folder.join(".creel/postgres").canonicalize()
    }
}

impl Drop for Standalone {
    fn drop(&mut self) {
        let _ = self.command(&["db", "stop"]).output();
        let _ = self.data().and_then(fs::remove_dir_all);
    }
}
