//! The database as a whole: connecting to it, bringing schema `creel` up to date, and locking a source.

use std::time::Duration;

use creel_shared::project::DatabaseUrl;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Row, SqlSafeStr};

use crate::db::{Db, Result};
use crate::error::{LoadError, cause};
use crate::sql::literal;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const OLDEST_POSTGRES: u32 = 14;

/// Applied in order, and never edited once released: sqlx compares their checksums.
const MIGRATIONS: [(&str, &str); 6] = [
    ("ledger", include_str!("../migrations/0001_ledger.sql")),
    ("windows", include_str!("../migrations/0002_windows.sql")),
    ("files", include_str!("../migrations/0003_files.sql")),
    ("derived", include_str!("../migrations/0004_derived.sql")),
    ("checks", include_str!("../migrations/0005_checks.sql")),
    ("alerts", include_str!("../migrations/0006_alerts.sql")),
];

/// A load may take hours and waits on a fetch, so a role's timeouts must not end it. Compiling its
/// one-off statements costs more than it saves, and its index lookups are mostly cached.
const LOAD_SETTINGS: &str = "SET statement_timeout = 0; SET idle_session_timeout = 0; SET jit = off;
    SET work_mem = '64MB'; SET temp_buffers = '128MB'; SET random_page_cost = 1.1; SET client_min_messages = warning";

/// A table that is being rebuilt may stay locked for minutes, and is not waited for.
const LOOK_SETTINGS: &str = "SET jit = off; SET work_mem = '64MB'; SET lock_timeout = '1s'";
const TOO_NEW: &str = "a newer creel has upgraded it; upgrade creel";

pub struct Warehouse {
    pub db: Db,
    pub(crate) url: DatabaseUrl,
}

impl Warehouse {
    /// Connects and changes nothing, so that a role which may only read can use it.
    pub async fn connect(url: &DatabaseUrl) -> Result<Self> {
        let refused = |cause| LoadError::Connect { address: url.to_string(), cause };
        let options = PgConnectOptions::from_url(url.with_password()).map_err(|error| refused(cause(&error)))?;
        let options = options.application_name("creel").disable_statement_logging();
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, options.connect())
            .await
            .map_err(|_| refused(format!("no answer within {CONNECT_TIMEOUT:?}")))?
            .map_err(|error| refused(cause(&error)))?;
        Ok(Self { db: Db(connection), url: url.clone() })
    }

    /// Connects, and makes or upgrades schema `creel`.
    pub async fn open(url: &DatabaseUrl) -> Result<Self> {
        let mut warehouse = Self::connect(url).await?;
        warehouse.check_server().await?;
        warehouse.db.run(LOAD_SETTINGS).await?;
        // Frees a killed command's lock in mid-statement. Only some platforms have this setting.
        let _ = warehouse.db.run("SET client_connection_check_interval = '500ms'").await;
        warehouse.migrate().await?;
        Ok(warehouse)
    }

    /// Connects in order to read, which a role that may only read can do. Gives None if creel has made nothing here.
    /// A schema that an older creel left is upgraded first, as by any command.
    pub async fn look(url: &DatabaseUrl) -> Result<Option<Self>> {
        let mut warehouse = Self::connect(url).await?;
        if !warehouse.db.exists("SELECT WHERE to_regclass('creel.migrations') IS NOT NULL").await? {
            return Ok(None);
        }
        if warehouse.db.counts("SELECT count(*) FROM creel.migrations".to_owned()).await? != [MIGRATIONS.len() as u64] {
            Self::open(url).await.map_err(|error| match error {
                LoadError::Unsuitable { why, .. } if why != TOO_NEW => {
                    warehouse.unsuitable(format!("schema creel needs an upgrade, by a role that may write: {why}"))
                }
                other => other,
            })?;
        }
        warehouse.db.run(LOOK_SETTINGS).await?;
        Ok(Some(warehouse))
    }

    fn unsuitable(&self, why: impl Into<String>) -> LoadError {
        LoadError::Unsuitable { address: self.url.to_string(), why: why.into() }
    }

    async fn check_server(&mut self) -> Result<()> {
        let major = self.db.0.server_version_num().map_or(OLDEST_POSTGRES, |number| number / 10_000);
        if major < OLDEST_POSTGRES {
            return Err(self.unsuitable(format!("it is Postgres {major}, and creel needs {OLDEST_POSTGRES} or later")));
        }
        match self.db.row("SHOW server_encoding".to_owned()).await?.try_get(0)? {
            "UTF8" | "SQL_ASCII" => Ok(()),
            other => Err(self.unsuitable(format!("its encoding is {other}, and scraped text needs UTF8"))),
        }
    }

    async fn migrate(&mut self) -> Result<()> {
        let migrations = MIGRATIONS.iter().zip(1..).map(|(&(name, sql), version)| {
            Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
        });
        let mut migrator = Migrator::with_migrations(migrations.collect());
        migrator.dangerous_set_table_name("creel.migrations");
        // Even `IF NOT EXISTS` needs the right to create schemas, which a role may lack once they are made.
        if !self.db.exists("SELECT FROM pg_namespace WHERE nspname = 'creel'").await? {
            migrator.create_schema("creel");
        }
        migrator.run(&mut self.db.0).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => self.unsuitable(TOO_NEW),
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => self.unsuitable(cause(&error)),
            other => self.unsuitable(other.to_string()),
        })
    }

    /// Holds a source until this connection ends, however it ends.
    pub(crate) async fn lock(&mut self, source: &str) -> Result<()> {
        /// Long enough for the server to notice that the last holder was killed.
        const TRIES: u32 = 10;
        let key = lock_key(source);
        for _ in 0..TRIES {
            if self.db.row(format!("SELECT pg_try_advisory_lock({key})")).await?.try_get(0)? {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        let running = format!("SELECT id FROM creel.runs WHERE source = {} AND status = 'running'", literal(source));
        let holder = self.db.texts(running).await?.pop().map_or("another command".to_owned(), |id| format!("run {id}"));
        Err(LoadError::Busy { name: source.to_owned(), holder })
    }
}

fn lock_key(source: &str) -> String {
    format!("hashtextextended({}, 0)", literal(format!("creel source {source}")))
}

/// Whether a command holds a source. A standby cannot see its primary's locks, and takes every source for held.
pub async fn is_locked(db: &mut Db, source: &str) -> Result<bool> {
    db.exists(&format!(
        "SELECT WHERE pg_is_in_recovery() UNION ALL
         SELECT FROM pg_locks JOIN pg_database d ON d.oid = database AND datname = current_database()
         WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32) | objid::bigint = {}",
        lock_key(source)
    ))
    .await
}
