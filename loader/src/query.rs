//! A user's own SQL, with each value as the text that Postgres gives it.

use futures::TryStreamExt;
use sqlx::postgres::PgRow;
use sqlx::{AssertSqlSafe, Column, Either, Row, TypeInfo};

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
        let kind = column.type_info().name();
        let text: Option<String> = row.try_get_unchecked(column.ordinal())?;
        let json = text.as_deref().map(|text| to_json(kind, text)).unwrap_or_default();
        let is_number = matches!(kind, "INT2" | "INT4" | "INT8" | "FLOAT4" | "FLOAT8" | "NUMERIC");
        Ok(Cell { column: column.name().to_owned(), text, json, is_number })
    };
    row.columns().iter().map(cell).collect()
}

fn to_json(kind: &str, text: &str) -> serde_json::Value {
    let typed = match kind {
        "INT2" | "INT4" | "INT8" | "FLOAT4" | "FLOAT8" | "JSON" | "JSONB" => serde_json::from_str(text).ok(),
        "BOOL" => Some((text == "t").into()),
        "TIMESTAMPTZ" => text.parse::<jiff::Timestamp>().ok().map(|time| time.to_string().into()),
        _ => kind.strip_suffix("[]").and_then(|kind| {
            let to_json = |item: Option<String>| item.map(|item| to_json(kind, &item)).unwrap_or_default();
            Some(items(text)?.into_iter().map(to_json).collect())
        }),
    };
    typed.unwrap_or_else(|| text.into())
}

/// The items of an array of one dimension, as Postgres writes it. sqlx would take the text "NULL" for a NULL.
fn items(array: &str) -> Option<Vec<Option<String>>> {
    let (mut chars, mut items) = (array.strip_prefix('{')?.strip_suffix('}')?.chars().peekable(), Vec::new());
    while chars.peek().is_some() {
        let (mut item, mut in_quotes, mut was_quoted) = (String::new(), false, false);
        while let Some(c) = chars.next() {
            match c {
                '"' => (in_quotes, was_quoted) = (!in_quotes, true),
                '\\' => item.push(chars.next()?),
                ',' if !in_quotes => break,
                '{' if !in_quotes => return None,
                c => item.push(c),
            }
        }
        items.push((was_quoted || item != "NULL").then_some(item));
    }
    Some(items)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_array_s_items_are_typed_as_single_values_are() {
        assert_eq!(to_json("TEXT[]", r#"{a,"",NULL,"NULL","b, \"c\""}"#), json!(["a", "", null, "NULL", "b, \"c\""]));
        assert_eq!(to_json("NUMERIC[]", "{1.50,2}"), json!(["1.50", "2"]));
        assert_eq!(to_json("INT8[]", "{}"), json!([]));
        assert_eq!(to_json("INT8[]", "{{1},{2}}"), json!("{{1},{2}}"));
    }
}
