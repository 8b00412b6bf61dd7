//! Postgres. sqlx asks for binary values whenever it binds parameters, so these are bound to a cursor, whose rows are
//! then fetched as text.

use std::borrow::Cow;
use std::time::Duration;

use creel_shared::project::names_a_root;
use creel_shared::query_rows::{Cell, Field};
use futures::TryStreamExt;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgConnectOptions, PgRow, PgSslMode, PgTypeInfo};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Executor, PgConnection, Row, SqlSafeStr, Statement};
use url::Url;

use super::connection::{Visit, within};
use super::fault::Fault;
use super::sql::Sql;

/// `timeout` holds for each batch, so a query may stream for as long as it keeps giving rows.
const BATCH: usize = 10_000;

pub(super) async fn connect(url: &Url) -> Result<PgConnection, Fault> {
    let options = PgConnectOptions::from_url(url)?;
    let is_unchecked = matches!(options.get_ssl_mode(), PgSslMode::Require) && names_a_root(url);
    let options = if is_unchecked { options.ssl_mode(PgSslMode::VerifyCa) } else { options };
    let name = options.get_application_name().unwrap_or("creel").to_owned();
    // A pooler may refuse a setting at the start, or lose a statement that has a name.
    Ok(options.application_name(&name).extra_float_digits(None).statement_cache_capacity(0).connect().await?)
}

pub(super) async fn begin(link: &mut PgConnection, zone: &str, timeout: Duration) -> Result<(), Fault> {
    let sql = format!(
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = {};
         SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
         SET LOCAL bytea_output = hex; SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1",
        timeout.as_millis().max(1)
    );
    sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut *link).await?;
    sqlx::query("SELECT set_config('TimeZone', $1, true)").bind(zone).persistent(false).execute(link).await?;
    Ok(())
}

pub(super) async fn describe(link: &mut PgConnection, sql: &Sql) -> Result<(Vec<Field>, Vec<String>), Fault> {
    let statement = link.prepare(AssertSqlSafe(sql.text.clone()).into_sql_str()).await?;
    let parameters = statement.parameters().and_then(|known| known.left()).unwrap_or_default();
    let types = statement.columns().iter().map(Column::type_info).chain(parameters);
    let oids: Vec<Option<Oid>> = types.map(PgTypeInfo::oid).collect();
    // With -1, `char` and `bit` are named as types of any length, so that a cast to them cuts nothing.
    let naming = "SELECT format_type(id, -1) FROM unnest($1::oid[]) WITH ORDINALITY t (id, place) ORDER BY place";
    let names: Vec<String> = sqlx::query_scalar(naming).bind(oids).persistent(false).fetch_all(link).await?;
    let mut names = names.into_iter();
    let columns = statement.columns().iter().zip(names.by_ref());
    Ok((columns.map(|(column, kind)| Field { name: column.name().to_owned(), kind }).collect(), names.collect()))
}

pub(super) async fn each_row(
    link: &mut PgConnection,
    sql: &Sql,
    timeout: Duration,
    visit: Visit<'_>,
) -> Result<(), Fault> {
    let declare = sqlx::query(AssertSqlSafe(format!("DECLARE creel NO SCROLL CURSOR FOR {}", sql.text)));
    let declare = sql.values.iter().fold(declare.persistent(false), |query, value| query.bind(value));
    within(timeout, async { Ok(declare.execute(&mut *link).await?) }).await?;
    while within(timeout, batch(link, visit)).await? == BATCH {}
    within(timeout, async { Ok(sqlx::raw_sql("CLOSE creel").execute(link).await.map(drop)?) }).await
}

async fn batch(link: &mut PgConnection, visit: Visit<'_>) -> Result<usize, Fault> {
    let (mut rows, mut count) = (sqlx::raw_sql(AssertSqlSafe(format!("FETCH {BATCH} FROM creel"))).fetch(link), 0);
    while let Some(row) = rows.try_next().await? {
        visit(&cells(&row)?)?;
        count += 1;
    }
    Ok(count)
}

fn cells(row: &PgRow) -> sqlx::Result<Vec<Cell<'_>>> {
    (0..row.len()).map(|place| Ok(row.try_get_unchecked::<Option<&str>, _>(place)?.map(Cow::Borrowed))).collect()
}
