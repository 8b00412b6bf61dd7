//! A database's text for a value, as what its column's type says that it is.
//!
//! What does not fit its type, such as `NaN`, stays text, and a column that cannot read that rejects it.

use std::borrow::Cow;

use creel_shared::query_rows::{Dialect, Head};
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use serde_json::Value as Json;

use crate::item::Item;
use crate::text::Text;
use crate::types::json;

/// Postgres allows no more.
const MOST_DIMENSIONS: usize = 6;

#[derive(Debug)]
pub enum Reader {
    Text,
    Number,
    Boolean,
    Json,
    Time,
    /// MySQL's `timestamp`, written at the session's offset and given in the source's zone.
    Instant(Offset, TimeZone),
    /// MySQL's `bit`, which is a number.
    Bits,
    Array(Box<Reader>),
}

impl Reader {
    pub fn of_each(head: &Head) -> Option<Vec<Self>> {
        head.columns.iter().map(|column| Self::of(&column.kind, head)).collect()
    }

    fn of(kind: &str, head: &Head) -> Option<Self> {
        // A box has commas of its own.
        if let Some(element) = kind.strip_suffix("[]").filter(|element| *element != "box" && !element.ends_with(']')) {
            return Some(Self::Array(Box::new(Self::of(element, head)?)));
        }
        Some(match (head.dialect, kind.trim_end_matches(" unsigned")) {
            (_, "smallint" | "bigint")
            | (Dialect::Postgres, "integer" | "oid" | "numeric" | "money" | "real" | "double precision")
            | (Dialect::MySql, "tinyint" | "mediumint" | "int" | "decimal" | "float" | "double") => Self::Number,
            (_, "json") | (Dialect::Postgres, "jsonb") => Self::Json,
            (_, "date")
            | (Dialect::Postgres, "timestamp without time zone" | "timestamp with time zone")
            | (Dialect::MySql, "datetime") => Self::Time,
            (Dialect::Postgres, "boolean") => Self::Boolean,
            (Dialect::MySql, "bit") => Self::Bits,
            (Dialect::MySql, "timestamp") => {
                Self::Instant(Offset::from_seconds(head.offset?).ok()?, TimeZone::get(&head.timezone).ok()?)
            }
            _ => Self::Text,
        })
    }

    pub fn read<'a>(&self, text: &'a str) -> Item<'a> {
        match self {
            Self::Time => Item::Time(in_iso(text)),
            Self::Instant(offset, zone) => {
                let instant = text.parse::<DateTime>().ok().and_then(|time| offset.to_timestamp(time).ok());
                let written = instant.map(|at| at.display_with_offset(zone.to_offset(at)).to_string());
                Item::Time(written.unwrap_or_else(|| text.replace('\0', "")))
            }
            _ => self.typed(text).map_or_else(|| Item::Text(Text::new(text)), |value| Item::Json(Cow::Owned(value))),
        }
    }

    fn typed(&self, text: &str) -> Option<Json> {
        match self {
            Self::Text | Self::Instant(..) => None,
            Self::Time => Some(in_iso(text).into()),
            Self::Number => {
                // MySQL's ZEROFILL pads with zeros, which JSON does not allow.
                let zeros = text.as_bytes().windows(2).take_while(|two| two[0] == b'0' && two[1].is_ascii_digit());
                text[zeros.count()..].parse().ok().map(Json::Number)
            }
            Self::Boolean => matches!(text, "t" | "f").then(|| (text == "t").into()),
            Self::Json => json::parse(text).ok(),
            Self::Bits => u64::from_str_radix(text.strip_prefix("\\x")?, 16).ok().map(Json::from),
            // An array that does not start at 1 opens with its bounds: `[0:1]={a,b}`.
            Self::Array(element) => element.array(&mut &text[text.find('{')?..], 1),
        }
    }

    /// Reads `{a,"b c",NULL,{…}}` off the front of `rest`.
    fn array(&self, rest: &mut &str, depth: usize) -> Option<Json> {
        *rest = rest.strip_prefix('{').filter(|_| depth <= MOST_DIMENSIONS)?;
        let mut elements = Vec::new();
        while !rest.starts_with('}') {
            let element = |text: &str| self.typed(text).unwrap_or_else(|| text.into());
            elements.push(match rest.chars().next()? {
                '{' => self.array(rest, depth + 1)?,
                '"' => element(&unquote(rest)?),
                _ => {
                    let text;
                    (text, *rest) = rest.split_at(rest.find([',', '}'])?);
                    if text == "NULL" { Json::Null } else { element(text) }
                }
            });
            *rest = rest.strip_prefix(',').unwrap_or(rest);
        }
        *rest = &rest[1..];
        Some(elements.into())
    }
}

/// Postgres ends a time with `BC`, which would pass for the name of a zone. In ISO 8601, 1 BC is the year 0.
fn in_iso(text: &str) -> String {
    let before = text.strip_suffix(" BC").and_then(|text| text.split_once('-'));
    let before =
        before.and_then(|(year, rest)| Some(format!("{:+07}-{rest}", 1 - i32::from(year.parse::<u16>().ok()?))));
    before.as_deref().unwrap_or(text).replace('\0', "")
}

fn unquote(rest: &mut &str) -> Option<String> {
    let (mut chars, mut text) = (rest[1..].chars(), String::new());
    loop {
        match chars.next()? {
            '"' => break,
            '\\' => text.push(chars.next()?),
            other => text.push(other),
        }
    }
    *rest = chars.as_str();
    Some(text)
}
