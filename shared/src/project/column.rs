//! A column: a selector, the type of what it finds, and the rules that the value must keep.

use std::sync::Arc;

use jiff::tz::TimeZone;
use regex::Regex;
use serde::{Serialize, Serializer};

use super::expression::Columns;
use super::language::Language;
use super::names;
use super::pattern::{self, Compiled};
use super::selector::Selector;
use super::toml_file::{Literal, Node, Section};
use crate::value::Type;

const RULE_KEYS: [&str; 4] = ["min", "max", "pattern", "one_of"];
const KEYS: &[&str] = &[
    "type",
    "optional",
    "default",
    "list",
    "null_if",
    "mask",
    "format",
    "timezone",
    "language",
    "decimal_mark",
    "scale",
    "track",
    "on_violation",
];

#[derive(Debug, Serialize)]
pub struct Column {
    pub name: String,
    pub selector: Selector,
    #[serde(rename = "type")]
    pub kind: Type,
    pub optional: bool,
    /// What an absent value becomes: one literal, or any number for a `list`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<Vec<Literal>>,
    /// Every match, as an array.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub list: bool,
    /// Texts that are absent: the column's own, else the source's. They are trimmed and in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub null_if: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mask: Option<Mask>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<TimeFormat>,
    /// The column's own, else the source's.
    #[serde(serialize_with = "zone_name")]
    pub timezone: TimeZone,
    /// The column's own, else the source's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal_mark: Option<DecimalMark>,
    /// The column's own, else the source's. With neither, English.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Arc<Language>>,
    /// The power of ten by which a number that is read is multiplied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<i8>,
    pub track: bool,
    pub rules: Rules,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Mask {
    Hash,
    Redact,
    Last4,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeFormat {
    Unix,
    UnixMs,
    /// Days as a spreadsheet counts them, in its 1900 system.
    Serial,
    Strftime(String),
}

#[derive(Debug, Serialize)]
pub struct Rules {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<Literal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<Literal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Compiled<Regex>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub one_of: Vec<Literal>,
    pub on_violation: OnViolation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum OnViolation {
    #[default]
    Reject,
    Flag,
}

/// How a source writes numbers and times, unless a column says otherwise.
pub(super) struct Conventions {
    pub timezone: TimeZone,
    pub decimal_mark: Option<DecimalMark>,
    pub language: Option<Arc<Language>>,
    pub null_if: Vec<String>,
}

impl Conventions {
    pub const NONE: Self = Self { timezone: TimeZone::UTC, decimal_mark: None, language: None, null_if: Vec::new() };

    pub fn overridden_by(&self, section: &Section) -> Self {
        let timezone = |node: &Node| node.written(r#""Europe/Berlin" or "UTC""#, |name| TimeZone::get(name).ok());
        let decimal_mark = |node: &Node| {
            node.written(r#""." or ",""#, |mark| match mark {
                "." => Some(DecimalMark::Point),
                "," => Some(DecimalMark::Comma),
                _ => None,
            })
        };
        Self {
            timezone: section.get("timezone", timezone).unwrap_or_else(|| self.timezone.clone()),
            decimal_mark: section.get("decimal_mark", decimal_mark).or(self.decimal_mark),
            language: section.get("language", Language::read).or_else(|| self.language.clone()),
            null_if: section.get("null_if", null_if).unwrap_or_else(|| self.null_if.clone()),
        }
    }

    pub fn has_decimal_comma(&self) -> bool {
        self.decimal_mark == Some(DecimalMark::Comma)
    }
}

impl Column {
    pub(super) fn read(name: &str, node: &Node, source: &Conventions, columns: Columns) -> Option<Self> {
        if let Err(why) = names::check_column(name) {
            node.report(why);
        }
        let column = Selector::section(node, &[KEYS, &RULE_KEYS].concat())?;
        let conventions = source.overridden_by(&column);
        let columns = Columns { has_decimal_comma: conventions.has_decimal_comma(), ..columns };
        let selector = Selector::read_among(&column, Some(columns));
        let kind = column.node("type").map_or(Some(Type::Text), Node::choice)?;
        forbid_idle_keys(&column, kind);
        let Conventions { timezone, decimal_mark, language, null_if } = conventions;
        let list = column.get("list", Node::boolean).unwrap_or(false);
        Some(Self {
            name: name.to_owned(),
            kind,
            optional: column.get("optional", Node::boolean).unwrap_or(false),
            default: column.get("default", |node| default(node, list)),
            list,
            null_if,
            mask: column.get("mask", Node::choice),
            format: column.get("format", |node| time_format(node, kind)),
            timezone: if kind.is_time() { timezone } else { TimeZone::UTC },
            decimal_mark: decimal_mark.filter(|_| kind.is_number()),
            language: language.filter(|_| kind.is_time()),
            scale: column.get("scale", |node| node.integer(-30..=30)),
            track: column.get("track", Node::boolean).unwrap_or(true),
            rules: Rules {
                min: column.get("min", Node::literal),
                max: column.get("max", Node::literal),
                pattern: column.get("pattern", pattern::regex),
                one_of: column.each("one_of", Node::literal),
                on_violation: column.get("on_violation", Node::choice).unwrap_or_default(),
            },
            selector: selector?,
        })
    }

    /// Whether a row without a value for it is rejected.
    pub fn is_required(&self) -> bool {
        !self.optional && self.default.is_none()
    }

    /// The type of the column in its table, or of its elements. A masked value is text, whatever it was read as.
    pub fn stored_kind(&self) -> Type {
        if self.mask.is_some() { Type::Text } else { self.kind }
    }
}

/// An empty list is allowed, so that a column can do without the source's.
fn null_if(node: &Node) -> Option<Vec<String>> {
    let items = node.items().unwrap_or_else(|| vec![node.clone()]);
    let mut texts: Vec<_> = items.iter().filter_map(|item| Some(item.literal()?.text.trim().to_owned())).collect();
    texts.sort();
    Some(texts)
}

fn default(node: &Node, is_list: bool) -> Option<Vec<Literal>> {
    match node.items() {
        Some(items) if is_list => items.iter().map(Node::literal).collect(),
        _ => Some(vec![node.literal()?]),
    }
}

fn forbid_idle_keys(column: &Section, kind: Type) {
    let only_for = |keys: &[&str], fits: bool, types: &str| {
        if !fits {
            column.forbid(keys, &format!("this is for {types}, and the column's `type` is {kind}"));
        }
    };
    only_for(&["format", "timezone", "language"], kind.is_time(), "dates and timestamps");
    only_for(&["decimal_mark", "scale"], kind.is_number(), "numbers");
    only_for(&["min", "max"], kind.is_number() || kind.is_time(), "numbers, dates and timestamps");
    if RULE_KEYS.iter().all(|key| column.node(key).is_none()) {
        column.forbid(&["on_violation"], "the column has no rule; give `min`, `max`, `pattern` or `one_of`");
    }
}

fn time_format(node: &Node, kind: Type) -> Option<TimeFormat> {
    node.written(
        r#""%d/%m/%Y", "%d %b %Y %H:%M", "unix", "unix_ms" or "serial", with a year, month and day"#,
        |format| {
            match format {
                "unix" => return Some(TimeFormat::Unix),
                "serial" => return Some(TimeFormat::Serial),
                "unix_ms" => return Some(TimeFormat::UnixMs),
                _ => {}
            }
            // A format that cannot read back a time that it wrote would reject every row.
            let sample = jiff::civil::date(2001, 2, 3).at(4, 5, 6, 0).in_tz("Etc/UTC").ok()?;
            let written = jiff::fmt::strtime::format(format, &sample).ok()?;
            let read = jiff::fmt::strtime::parse(format, written).ok()?;
            (!kind.is_time() || read.to_date().is_ok() || read.timestamp().is_some())
                .then(|| TimeFormat::Strftime(format.to_owned()))
        },
    )
}

fn zone_name<S: Serializer>(zone: &TimeZone, serializer: S) -> Result<S::Ok, S::Error> {
    zone.iana_name().serialize(serializer)
}
