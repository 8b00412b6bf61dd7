//! A cell's typed value. Every `Value` that the parser makes fits its Postgres column.

use std::cmp::Ordering;
use std::fmt;

use bigdecimal::BigDecimal;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Default,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    #[default]
    Text,
    Integer,
    Decimal,
    Money,
    Boolean,
    Date,
    Timestamp,
    Url,
    Json,
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Money)
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }
}

/// Numbers keep the scale that they were written with, and compare by value.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Text(String),
    Integer(i64),
    Decimal(BigDecimal),
    Boolean(bool),
    Date(Date),
    Timestamp(Timestamp),
    Json(Box<serde_json::Value>),
    /// The values of a `list` column, which are of this type and never lists.
    List(Type, Vec<Value>),
}

impl Value {
    /// A text that two values of one column share exactly when they are equal.
    pub fn canonical(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Decimal(number) => number.normalized().to_plain_string(),
            Self::List(_, values) => serde_json::Value::from_iter(values.iter().map(Self::canonical)).to_string(),
            other => other.to_string(),
        }
    }

    /// Decimals are strings, which no reader can round.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Integer(number) => (*number).into(),
            Self::Boolean(truth) => (*truth).into(),
            Self::Json(json) => json.as_ref().clone(),
            Self::List(_, values) => values.iter().map(Self::to_json).collect(),
            other => other.to_string().into(),
        }
    }
}

/// As [`Value::to_json`] gives it, without a copy of each text.
impl Serialize for Value {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(_, values) => serializer.collect_seq(values),
            other => other.to_json().serialize(serializer),
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(b)),
            (Self::Decimal(a), Self::Decimal(b)) => Some(a.cmp(b)),
            (Self::Date(a), Self::Date(b)) => Some(a.cmp(b)),
            (Self::Timestamp(a), Self::Timestamp(b)) => Some(a.cmp(b)),
            _ => (self == other).then_some(Ordering::Equal),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Integer(number) => number.fmt(f),
            Self::Decimal(number) => number.write_plain_string(f),
            Self::Boolean(truth) => truth.fmt(f),
            Self::Date(date) => date.fmt(f),
            Self::Timestamp(time) => time.fmt(f),
            Self::Json(json) => json.fmt(f),
            Self::List(..) => self.to_json().fmt(f),
        }
    }
}
