//! What part of a source one run asks for. It is kept in the archive, so its serialized form is a stored format.

use std::fmt;
use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub span: Span,
    pub pass: Pass,
    /// The source's `start` at the time. What lies before it is no gap.
    pub origin: Mark,
    /// A cluster began this step while an earlier one was still being fetched.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_early: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Pass {
    Step,
    /// All of the source, so what it lacks is absent.
    Full,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Span {
    /// Half-open. The zone is the source's at the time, so that a replay writes its dates as the run did.
    Times {
        start: Timestamp,
        end: Timestamp,
        #[serde(with = "jiff::fmt::serde::tz::required")]
        zone: TimeZone,
    },
    /// This id and all above it.
    Ids { start: i64 },
}

/// A place in a source. Only marks of one kind are ever compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Mark {
    Time(Timestamp),
    Id(i64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Edge {
    Start,
    End,
    /// The last microsecond or id before the end.
    Last,
}

impl Span {
    pub fn edge(&self, edge: Edge) -> Mark {
        match (self, edge) {
            (Self::Times { start, .. }, Edge::Start) => Mark::Time(*start),
            (Self::Times { end, .. }, Edge::End) => Mark::Time(*end),
            (Self::Times { end, .. }, Edge::Last) => {
                Mark::Time(end.checked_sub(SignedDuration::from_micros(1)).unwrap_or(*end))
            }
            (Self::Ids { start }, Edge::Start) => Mark::Id(*start),
            (Self::Ids { .. }, Edge::End) => Mark::Id(i64::MAX),
            (Self::Ids { .. }, Edge::Last) => Mark::Id(i64::MAX - 1),
        }
    }

    /// In RFC 3339 and UTC, or by a strftime format in the source's zone.
    pub fn write(&self, edge: Edge, format: Option<&str>) -> Option<String> {
        match (self.edge(edge), self, format) {
            (Mark::Time(time), Self::Times { zone, .. }, Some(format)) => {
                jiff::fmt::strtime::format(format, &time.to_zoned_datetime(zone.clone())).ok()
            }
            (mark, ..) => Some(mark.to_string()),
        }
    }

    pub fn times(&self) -> Option<(Timestamp, Timestamp)> {
        if let Self::Times { start, end, .. } = self { Some((*start, *end)) } else { None }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ids { start } => write!(f, "ids from {start}"),
            Self::Times { start, end, zone } => {
                let [start, end] = [start, end].map(|time| time.to_zoned_datetime(zone.clone()));
                let is_of_days = [&start, &end].iter().all(|time| time.time() == jiff::civil::Time::midnight());
                let format = if is_of_days { "%Y-%m-%d" } else { "%Y-%m-%dT%H:%M:%S%:z" };
                write!(f, "{} to {}", start.strftime(format), end.strftime(format))
            }
        }
    }
}

impl Mark {
    pub fn is_like(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    pub fn time(self) -> Option<Timestamp> {
        if let Self::Time(time) = self { Some(time) } else { None }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Time(time) => time.fmt(f),
            Self::Id(id) => id.fmt(f),
        }
    }
}

impl FromStr for Mark {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, jiff::Error> {
        text.parse().map(Self::Id).or_else(|_| text.parse().map(Self::Time))
    }
}

impl TryFrom<String> for Mark {
    type Error = jiff::Error;

    fn try_from(text: String) -> Result<Self, jiff::Error> {
        text.parse()
    }
}

impl From<Mark> for String {
    fn from(mark: Mark) -> Self {
        mark.to_string()
    }
}
