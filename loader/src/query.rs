//! A user's own SQL, with each value as the text that Postgres gives it.

use futures::TryStreamExt;
use sqlx::postgres::{PgRow, PgValueRef};
use sqlx::{AssertSqlSafe, Column, Decode, Either, Postgres, Row, TypeInfo, ValueRef};

use crate::{LoadError, Warehouse};

pub enum Answer {
    Row(Vec<Cell>),
    /// A statement is over, having given or touched this many rows.
    Done {
        rows: u64,
    },
}

pub struct Cell {
    pub column: String,
    pub text: Option<String>,
    /// Decimals are strings here, so that no reader passes them through a float.
    pub json: serde_json::Value,
    pub is_number: bool,
}

impl Warehouse {
    /// Runs one or more statements, and hands over each row as it arrives.
    pub async fn query<E: From<LoadError>>(
        &mut self,
        sql: &str,
        mut take: impl FnMut(Answer) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut answers = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_many(&mut self.db.0);
        while let Some(answer) = answers.try_next().await.map_err(LoadError::from)? {
            take(match answer {
                Either::Left(done) => Answer::Done { rows: done.rows_affected() },
                Either::Right(row) => Answer::Row(cells(&row)?),
            })?;
        }
        Ok(())
    }
}

fn cells(row: &PgRow) -> Result<Vec<Cell>, LoadError> {
    let cell = |column: &sqlx::postgres::PgColumn| {
        let (value, kind) = (row.try_get_raw(column.ordinal())?, column.type_info().name());
        let text: Option<String> = row.try_get_unchecked(column.ordinal())?;
        let json = text.as_deref().map(|text| to_json(kind, text, value)).unwrap_or_default();
        let is_number = matches!(kind, "INT2" | "INT4" | "INT8" | "FLOAT4" | "FLOAT8" | "NUMERIC");
        Ok(Cell { column: column.name().to_owned(), text, json, is_number })
    };
    row.columns().iter().map(cell).collect()
}

fn to_json(kind: &str, text: &str, value: PgValueRef) -> serde_json::Value {
    let typed = match kind {
        "INT2" | "INT4" | "INT8" | "FLOAT4" | "FLOAT8" | "JSON" | "JSONB" => serde_json::from_str(text).ok(),
        "BOOL" => Some((text == "t").into()),
        "TIMESTAMPTZ" => text.parse::<jiff::Timestamp>().ok().map(|time| time.to_string().into()),
        "TEXT[]" if !value.is_null() => <Vec<Option<String>> as Decode<Postgres>>::decode(value).ok().map(Into::into),
        _ => None,
    };
    typed.unwrap_or_else(|| text.into())
}
