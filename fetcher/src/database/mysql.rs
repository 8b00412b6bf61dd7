//! MySQL and MariaDB. sqlx asks for binary values whenever it binds parameters, so the statement is prepared in SQL,
//! whose `EXECUTE` gives text.

use std::borrow::Cow;
use std::time::Duration;

use creel_shared::query_rows::{Cell, Field};
use data_encoding::HEXLOWER;
use futures::TryStreamExt;
use sqlx::mysql::{MySqlConnectOptions, MySqlRow, MySqlTypeInfo};
use sqlx::{
    AssertSqlSafe, Column, ConnectOptions, Executor, MySql, MySqlConnection, Row, SqlSafeStr, Statement, Type, TypeInfo,
};
use url::Url;

use super::connection::Visit;
use super::fault::Fault;
use super::sql::Sql;

/// The types whose values are bytes.
pub(super) const BYTES: [&str; 4] = ["blob", "bit", "geometry", "vector"];

pub(super) async fn connect(url: &Url) -> Result<MySqlConnection, Fault> {
    // sqlx would change `sql_mode`, and with it what the query means.
    let options = MySqlConnectOptions::from_url(url)?.pipes_as_concat(false).no_engine_substitution(false);
    Ok(options.charset("utf8mb4").statement_cache_capacity(0).connect().await?)
}

pub(super) async fn begin(link: &mut MySqlConnection, offset: i32, timeout: Duration) -> Result<(), Fault> {
    let version: String = sqlx::raw_sql("SELECT version()").fetch_one(&mut *link).await?.try_get_unchecked(0)?;
    let limit = match version.contains("MariaDB") {
        true => format!("max_statement_time = {}", timeout.as_secs_f64()),
        false => format!("max_execution_time = {}", timeout.as_millis().max(1)),
    };
    // With the clock stopped, NOW() is the same for the count as for the rows. A server may forbid that.
    let _ = sqlx::raw_sql("SET timestamp = DEFAULT; SET timestamp = @@timestamp").execute(&mut *link).await;
    let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
    let sql = format!(
        "SET SESSION {limit}, lock_wait_timeout = {}, sql_select_limit = {}, time_zone = '{sign}{:02}:{:02}';
         SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; START TRANSACTION WITH CONSISTENT SNAPSHOT",
        timeout.as_secs().max(1),
        u64::MAX,
        minutes / 60,
        minutes % 60,
    );
    Ok(sqlx::raw_sql(AssertSqlSafe(sql)).execute(link).await.map(drop)?)
}

pub(super) async fn describe(link: &mut MySqlConnection, sql: &Sql) -> Result<Vec<Field>, Fault> {
    let statement = link.prepare(AssertSqlSafe(sql.text.clone()).into_sql_str()).await?;
    let columns = statement.columns().iter();
    Ok(columns.map(|column| Field { name: column.name().to_owned(), kind: kind(column.type_info()) }).collect())
}

fn kind(info: &MySqlTypeInfo) -> String {
    match info.name() {
        "BOOLEAN" => "tinyint".to_owned(),
        // sqlx gives these names to text with a `_bin` collation too.
        name if name.ends_with("BLOB") || name.ends_with("BINARY") => {
            if <str as Type<MySql>>::compatible(info) { "text" } else { "blob" }.to_owned()
        }
        name => name.to_ascii_lowercase(),
    }
}

pub(super) async fn each_row(link: &mut MySqlConnection, sql: &Sql, visit: Visit<'_>) -> Result<(), Fault> {
    let names: Vec<String> = (0..sql.values.len()).map(|place| format!("@creel_{place}")).collect();
    let set = format!("SET @creel = ?{}", names.iter().map(|name| format!(", {name} = ?")).collect::<String>());
    let set = sqlx::query(AssertSqlSafe(set)).bind(&sql.text);
    sql.values.iter().fold(set, |query, value| query.bind(value)).execute(&mut *link).await?;
    sqlx::raw_sql("PREPARE creel FROM @creel").execute(&mut *link).await?;
    let using = if names.is_empty() { String::new() } else { format!(" USING {}", names.join(", ")) };
    let (mut rows, mut are_bytes) = (sqlx::raw_sql(AssertSqlSafe(format!("EXECUTE creel{using}"))).fetch(link), None);
    while let Some(row) = rows.try_next().await? {
        let are_bytes: &Vec<bool> = are_bytes.get_or_insert_with(|| {
            row.columns().iter().map(|column| BYTES.contains(&&*kind(column.type_info()))).collect()
        });
        visit(&cells(&row, are_bytes)?)?;
    }
    Ok(())
}

fn cells<'a>(row: &'a MySqlRow, are_bytes: &[bool]) -> sqlx::Result<Vec<Cell<'a>>> {
    let cell = |(place, is_bytes): (usize, &bool)| match is_bytes {
        true => {
            let bytes: Option<&[u8]> = row.try_get_unchecked(place)?;
            Ok(bytes.map(|bytes| format!("\\x{}", HEXLOWER.encode(bytes)).into()))
        }
        false => Ok(row.try_get_unchecked::<Option<&str>, _>(place)?.map(Cow::Borrowed)),
    };
    are_bytes.iter().enumerate().map(cell).collect()
}
