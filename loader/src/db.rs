//! One connection, and the few shapes of statement that creel sends over it.

use serde::de::DeserializeOwned;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, PgConnection, Postgres, Row};

use crate::LoadError;

pub type Result<T> = std::result::Result<T, LoadError>;

pub struct Db(pub PgConnection);

/// A statement that takes bound values. Its text must come from the builders in [`crate::sql`].
pub fn statement(sql: String) -> Query<'static, Postgres, PgArguments> {
    // Most statements name a run, so a cached plan would never be used again.
    sqlx::query(AssertSqlSafe(sql)).persistent(false)
}

impl Db {
    /// Runs one or more statements, and gives the number of rows that they touched.
    pub async fn run(&mut self, sql: impl Into<String>) -> Result<u64> {
        let sql = sql.into();
        tracing::trace!(sql);
        Ok(sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut self.0).await?.rows_affected())
    }

    pub async fn row(&mut self, sql: String) -> Result<PgRow> {
        tracing::trace!(sql);
        Ok(statement(sql).fetch_one(&mut self.0).await?)
    }

    /// The one row of a query that gives `N` counts.
    pub async fn counts<const N: usize>(&mut self, sql: String) -> Result<[u64; N]> {
        let row = self.row(sql).await?;
        let mut counts = [0; N];
        for (place, count) in counts.iter_mut().enumerate() {
            *count = row.try_get::<i64, _>(place)?.unsigned_abs();
        }
        Ok(counts)
    }

    pub async fn exists(&mut self, sql: &str) -> Result<bool> {
        Ok(self.row(format!("SELECT EXISTS ({sql})")).await?.try_get(0)?)
    }

    /// The first column of each row.
    pub async fn texts(&mut self, sql: String) -> Result<Vec<String>> {
        let rows = statement(sql).fetch_all(&mut self.0).await?;
        Ok(rows.iter().map(|row| row.try_get(0)).collect::<sqlx::Result<_>>()?)
    }

    /// Each row as a struct whose fields are the query's columns.
    pub async fn records<T: DeserializeOwned>(&mut self, sql: &str) -> Result<Vec<T>> {
        let rows = self.texts(format!("SELECT row_to_json(record.*)::text FROM ({sql}) record")).await?;
        Ok(rows.iter().map(|json| serde_json::from_str(json)).collect::<serde_json::Result<_>>()?)
    }

    /// Runs `work` with nested loops ruled out. The planner takes a table that one run has just filled, under
    /// several conditions, for a single row, and would then scan another table once for each of its rows.
    pub(crate) async fn with_hash_joins<T>(&mut self, work: impl AsyncFnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.run("SET enable_nestloop = off").await?;
        let result = work(self).await;
        // After an error inside a transaction this fails too, and the rollback undoes the setting.
        let reset = self.run("RESET enable_nestloop").await;
        result.and_then(|value| reset.map(|_| value))
    }

    pub async fn begin(&mut self) -> Result<()> {
        self.run("BEGIN ISOLATION LEVEL READ COMMITTED").await.map(drop)
    }

    /// Commits the open transaction if its work succeeded, and otherwise leaves the connection fit for use.
    pub async fn finish<T>(&mut self, work: Result<T>) -> Result<T> {
        match work {
            Ok(value) => self.run("COMMIT").await.map(|_| value),
            Err(error) => {
                // If this fails too the connection is gone, and the server rolls back by itself.
                let _ = self.run("ROLLBACK").await;
                Err(error)
            }
        }
    }
}
