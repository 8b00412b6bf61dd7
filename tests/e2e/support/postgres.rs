//! One private cluster for the whole test binary, started as a user's is, and a database in it for each test.

use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use url::Url;

use super::RUNTIME;
use super::project::{CREEL, bare_creel};

/// Waits for its input to close, which happens however the tests end, then stops and deletes the cluster.
const JANITOR: &str =
    r#"trap '' INT TERM HUP; cat; "$1" -C "$2" db stop; rm -rf "$(cd "$2/.creel/postgres" && pwd -P)" "$2""#;

struct Cluster {
    url: Url,
    _janitor: Child,
}

static CLUSTER: LazyLock<Cluster> = LazyLock::new(|| {
    let folder = tempfile::Builder::new().prefix("creel-tests-").tempdir().unwrap().keep();
    let mut janitor = Command::new("sh");
    janitor.args(["-c", JANITOR, "janitor", CREEL]).arg(&folder);
    let janitor = janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let started = bare_creel(&folder).args(["db", "url"]).output().unwrap();
    assert!(started.status.success(), "no Postgres for the tests: {}", String::from_utf8_lossy(&started.stderr));
    let url: Url = str::from_utf8(&started.stdout).unwrap().trim().parse().unwrap();
    // No test cuts the power, and each makes a database, which would otherwise wait for the disk.
    // Autovacuum would keep visiting the hundreds of databases of tests that have ended.
    for setting in ["fsync", "full_page_writes", "autovacuum"] {
        rows(url.as_str(), &format!("ALTER SYSTEM SET {setting} = off")).unwrap();
    }
    rows(url.as_str(), "SELECT pg_reload_conf()").unwrap();
    Cluster { url, _janitor: janitor }
});

/// The address of an empty database.
pub fn new_database() -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    let name = format!("test_{}", MADE.fetch_add(1, Ordering::Relaxed));
    let mut url = CLUSTER.url.clone();
    rows(url.as_str(), &format!("CREATE DATABASE {name} TEMPLATE template0")).unwrap();
    url.set_path(&name);
    url.into()
}

/// The folder of the programs that the tests' cluster runs on, whether they were installed or downloaded.
pub fn postgres_programs() -> String {
    rows(CLUSTER.url.as_str(), "SELECT setting FROM pg_config WHERE name = 'BINDIR'").unwrap().remove(0)
}

pub fn postgres_program(name: &str) -> Command {
    Command::new(format!("{}/{name}", postgres_programs()))
}

/// Each row's values as Postgres prints them, joined by `|`, with NULL as `NULL`.
fn rows(url: &str, sql: &str) -> sqlx::Result<Vec<String>> {
    Session::open(url).rows(sql)
}

/// A connection of its own, for a test that needs a transaction to stay open.
pub struct Session(Option<PgConnection>);

impl Session {
    pub fn open(url: &str) -> Self {
        Self::try_open(url).unwrap()
    }

    pub fn try_open(url: &str) -> sqlx::Result<Self> {
        RUNTIME.block_on(PgConnection::connect(url)).map(|connection| Self(Some(connection)))
    }

    pub fn rows(&mut self, sql: &str) -> sqlx::Result<Vec<String>> {
        let rows = RUNTIME.block_on(sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(self.0.as_mut().unwrap()))?;
        let text = |row: &sqlx::postgres::PgRow| {
            let cells = (0..row.len()).map(|place| row.get_unchecked::<Option<&str>, _>(place).unwrap_or("NULL"));
            cells.collect::<Vec<_>>().join("|")
        };
        Ok(rows.iter().map(text).collect())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.0.take().map(|connection| RUNTIME.block_on(connection.close()));
    }
}
