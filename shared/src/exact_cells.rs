//! A row's cells on their way to another process. Unlike their JSON, they come back with their types and scales.

use bigdecimal::BigDecimal;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::value::{Type, Value};

#[derive(Serialize, Deserialize)]
enum Exact {
    Text(String),
    Integer(i64),
    /// Its digits, and how many of them follow the point.
    Decimal(String, i64),
    Boolean(bool),
    Date(Date),
    Timestamp(Timestamp),
    /// As text, so that what stands around it does not count toward its nesting.
    Json(String),
    List(Type, Vec<Exact>),
}

impl Exact {
    fn of(value: &Value) -> Self {
        match value {
            Value::Text(text) => Self::Text(text.clone()),
            Value::Integer(number) => Self::Integer(*number),
            Value::Decimal(number) => {
                let (digits, scale) = number.as_bigint_and_scale();
                Self::Decimal(digits.to_string(), scale)
            }
            Value::Boolean(truth) => Self::Boolean(*truth),
            Value::Date(date) => Self::Date(*date),
            Value::Timestamp(time) => Self::Timestamp(*time),
            Value::Json(json) => Self::Json(json.to_string()),
            Value::List(kind, values) => Self::List(*kind, values.iter().map(Self::of).collect()),
        }
    }

    fn into_value<E: Error>(self) -> Result<Value, E> {
        Ok(match self {
            Self::Text(text) => Value::Text(text),
            Self::Integer(number) => Value::Integer(number),
            Self::Decimal(digits, scale) => Value::Decimal(BigDecimal::new(digits.parse().map_err(E::custom)?, scale)),
            Self::Boolean(truth) => Value::Boolean(truth),
            Self::Date(date) => Value::Date(date),
            Self::Timestamp(time) => Value::Timestamp(time),
            Self::Json(json) => Value::Json(serde_json::from_str(&json).map_err(E::custom)?),
            Self::List(kind, values) => {
                Value::List(kind, values.into_iter().map(Self::into_value).collect::<Result<_, _>>()?)
            }
        })
    }
}

pub fn serialize<S: Serializer>(cells: &[Option<Value>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(cells.iter().map(|cell| cell.as_ref().map(Exact::of)))
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Option<Value>>, D::Error> {
    let cells = Vec::<Option<Exact>>::deserialize(deserializer)?;
    cells.into_iter().map(|cell| cell.map(Exact::into_value).transpose()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reading::Row;

    #[test]
    fn every_kind_of_cell_comes_back_as_it_was() {
        let decimal = |text: &str| Value::Decimal(text.parse().unwrap());
        let deep = format!("{}1.10{}", "[".repeat(126), "]".repeat(126));
        let cells = [
            Value::Text("12\0 \"é\"".to_owned()),
            Value::Integer(i64::MIN),
            decimal("-0.500"),
            decimal("0.00"),
            decimal("12e40"),
            Value::Boolean(false),
            Value::Date(Date::constant(1, 2, 3)),
            Value::Timestamp("1969-12-31T23:59:59.000001Z".parse().unwrap()),
            Value::Json(serde_json::from_str(r#"{"b": 1.50, "a": null}"#).unwrap()),
            Value::Json(serde_json::from_str(&deep).unwrap()),
            Value::Json(Box::default()),
            Value::List(Type::Money, vec![decimal("1.10")]),
            Value::List(Type::Date, Vec::new()),
        ];
        let row = Row { cells: cells.into_iter().map(Some).chain([None]).collect(), flags: vec!["a.min".to_owned()] };
        let back: Row = serde_json::from_str(&serde_json::to_string(&row).unwrap()).unwrap();
        // Equal numbers may differ in scale, which `Debug` shows.
        assert_eq!(format!("{back:?}"), format!("{row:?}"));
    }
}
