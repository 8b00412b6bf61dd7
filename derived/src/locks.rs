//! Taking locks on tables that others write, so that none of their transactions is ever cancelled for a deadlock.

use creel_loader::db::{Db, Result, statement};
use sqlx::AssertSqlSafe;

/// Under Postgres's usual `deadlock_timeout`, so that creel gives way first.
const PATIENCE: &str = "SET LOCAL lock_timeout = '700ms'";
const LOCK_NOT_AVAILABLE: &str = "55P03";

/// A transaction that gives up on a lock soon, since others' writes queue behind it while it waits.
pub(crate) async fn briefly<T>(db: &mut Db, work: impl AsyncFnOnce(&mut Db) -> Result<T>) -> Result<T> {
    db.begin().await?;
    db.run(PATIENCE).await?;
    let done = work(db).await;
    db.finish(done).await
}

/// Opens a transaction with statements that lock tables, however long that takes. It lets go of all
/// while one is busy, since whoever has that one, as to TRUNCATE it, may want another next.
pub(crate) async fn begin_with(db: &mut Db, isolation: &str, locking: &[String]) -> sqlx::Result<()> {
    let is_busy = |error: &sqlx::Error| {
        error.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == LOCK_NOT_AVAILABLE)
    };
    let run = async |db: &mut Db, sql: String| sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut db.0).await.map(drop);
    'attempts: loop {
        run(db, format!("BEGIN ISOLATION LEVEL {isolation}; {PATIENCE}")).await?;
        for sql in locking {
            // A prepared statement cannot be two.
            match statement(sql.clone()).execute(&mut db.0).await {
                Err(error) if is_busy(&error) => {
                    run(db, "ROLLBACK".to_owned()).await?;
                    continue 'attempts;
                }
                Err(error) => return Err(error),
                Ok(_) => {}
            }
        }
        return run(db, "SET LOCAL lock_timeout = 0".to_owned()).await;
    }
}
