//! One MySQL on loopback for the whole test binary, and a database and a user in it for each test.

use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use sqlx::{AssertSqlSafe, Connection, MySqlConnection};

use super::minio::listener;
use crate::support::eventually;

/// Runs the server until its own input closes, which happens however the tests end.
const KEEPER: &str = r#"trap '' INT
set -- "$1" --no-defaults --user="$(id -un)" --datadir="$1/data" --port="$2" --bind-address=127.0.0.1 \
    --socket="$1/socket" --mysqlx=off --skip-log-bin --performance-schema=off
folder=$1; shift
mysqld "$@" --initialize-insecure; mysqld "$@" & server=$!
cat; kill -9 "$server"; wait; rm -rf "$folder""#;

static SERVER: LazyLock<(u16, Child)> = LazyLock::new(|| {
    assert!(Command::new("mysqld").arg("--version").output().is_ok(), "no mysqld; run `just test-services`");
    let folder = tempfile::Builder::new().prefix("creel-mysql-").tempdir().unwrap().keep();
    let port = listener().local_addr().unwrap().port();
    let mut keeper = Command::new("sh");
    keeper.args(["-c", KEEPER, "keeper"]).arg(&folder).arg(port.to_string());
    let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("MySQL is ready", || as_root(port, "", "SELECT 1").is_ok());
    (port, keeper)
});

fn as_root(port: u16, database: &str, sql: &str) -> sqlx::Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut connection = MySqlConnection::connect(&format!("mysql://root@127.0.0.1:{port}/{database}")).await?;
        sqlx::raw_sql(AssertSqlSafe(format!("SET sql_mode = ''; {sql}"))).execute(&mut connection).await?;
        connection.close().await
    })
}

pub const PASSWORD: &str = "p@ss/word#1";

pub struct Database {
    name: String,
}

impl Database {
    pub fn new() -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let name = format!("test{}", MADE.fetch_add(1, Ordering::Relaxed));
        let user = format!("CREATE USER {name} IDENTIFIED BY '{PASSWORD}'; GRANT ALL ON {name}.* TO {name}");
        as_root(SERVER.0, "", &format!("CREATE DATABASE {name}; {user}")).unwrap();
        Self { name }
    }

    /// With no TLS, where the server's default authentication needs the most of a client.
    pub fn url(&self, password: &str) -> String {
        format!("mysql://{name}:{password}@127.0.0.1:{}/{name}?ssl-mode=disabled", SERVER.0, name = self.name)
    }

    #[track_caller]
    pub fn run(&self, sql: &str) {
        as_root(SERVER.0, &self.name, sql).unwrap();
    }
}
