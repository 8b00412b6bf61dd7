//! The database as a whole: connecting to it, and bringing schema `creel` up to date.

use std::time::Duration;

use creel_shared::project::{DatabaseUrl, names_a_root};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{ConnectOptions, Row, SqlSafeStr};

use crate::db::{Db, Result};
use crate::error::{LoadError, cause};
use crate::lock;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const OLDEST_POSTGRES: u32 = 14;

/// Applied in order, and never edited once released: sqlx compares their checksums.
const MIGRATIONS: [(&str, &str); 8] = [
    ("ledger", include_str!("../migrations/0001_ledger.sql")),
    ("windows", include_str!("../migrations/0002_windows.sql")),
    ("files", include_str!("../migrations/0003_files.sql")),
    ("derived", include_str!("../migrations/0004_derived.sql")),
    ("checks", include_str!("../migrations/0005_checks.sql")),
    ("alerts", include_str!("../migrations/0006_alerts.sql")),
    ("cluster", include_str!("../migrations/0007_cluster.sql")),
    ("publications", include_str!("../migrations/0008_publications.sql")),
];

/// A load may take hours and waits on a fetch, so a role's timeouts must not end it. Compiling its
/// one-off statements costs more than it saves, and its index lookups are mostly cached. sqlx sends no keepalives;
/// the server's keep an idle route open, and free the lock of a machine that has vanished.
const LOAD_SETTINGS: &str = "SET statement_timeout = 0; SET idle_session_timeout = 0; SET jit = off;
    SET idle_in_transaction_session_timeout = 0; SET extra_float_digits = 2;
    SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('transaction_timeout', true) <> '0';
    SET tcp_keepalives_idle = 60; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 6;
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
        let name = url.turn.as_ref().map_or("creel".to_owned(), |turn| turn.family_name() + &turn.number.to_string());
        let refused = |cause| LoadError::Connect { address: url.to_string(), cause };
        let connection = tokio::time::timeout(CONNECT_TIMEOUT, connect_options(url)?.application_name(&name).connect())
            .await
            .map_err(|_| refused(format!("no answer within {CONNECT_TIMEOUT:?}")))?
            .map_err(|error| refused(cause(&error)))?;
        let mut db = Db(connection);
        if let Some(turn) = &url.turn {
            lock::require_current(&mut db, turn).await?;
        }
        Ok(Self { db, url: url.clone() })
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
        // A migration that waits for a table makes every new reader wait behind it.
        self.db.run("SET lock_timeout = '60s'").await?;
        migrator.run(&mut self.db.0).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => self.unsuitable(TOO_NEW),
            MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => self.unsuitable(cause(&error)),
            other => self.unsuitable(other.to_string()),
        })?;
        self.db.run("RESET lock_timeout").await.map(drop)
    }
}

pub fn connect_options(url: &DatabaseUrl) -> Result<PgConnectOptions> {
    let options = PgConnectOptions::from_url(url.with_password());
    let options = options.map_err(|error| LoadError::Connect { address: url.to_string(), cause: cause(&error) })?;
    let is_unchecked = matches!(options.get_ssl_mode(), PgSslMode::Require) && names_a_root(url.with_password());
    let options = if is_unchecked { options.ssl_mode(PgSslMode::VerifyCa) } else { options };
    // A pooler may refuse `extra_float_digits` at the start.
    Ok(options.application_name("creel").extra_float_digits(None).disable_statement_logging())
}
