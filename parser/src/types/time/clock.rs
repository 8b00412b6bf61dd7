//! The time of day in a folded text, with the zone that is written after it.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::{DateTime, Time};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use regex::{Captures, Regex};

static CLOCK: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?x) (?-u:\b) (?<hour>[0-9]{1,2})
          (?: (?: [:h] (?<minute>[0-9]{2}) (?: : (?<second>[0-9]{2}) (?: [.,] (?<fraction>[0-9]{1,9}) )? )? h? )
              (?: \s* (?<half>[ap]) \.?\s? m (?-u:\b) \.? )?
            | \s* (?<only_half>[ap]) \.?\s? m (?-u:\b) \.? )
          (?: \s* (?<utc>utc|gmt)? (?<sign>[-+−]) (?<hours>[0-9]{1,2}) (?: (?<colon>:)? (?<minutes>[0-9]{2}) )? (?-u:\b)
              (?: \s* \( [^()]* \) )? )?",
    )
    .ok()
});

/// CST is left out, since China's is 14 hours from Chicago's.
#[rustfmt::skip]
const ZONES: [(&str, i32); 11] = [
    ("z", 0), ("ut", 0), ("utc", 0), ("gmt", 0),
    ("est", -5), ("edt", -4), ("cdt", -5), ("mst", -7), ("mdt", -6), ("pst", -8), ("pdt", -7),
];

pub struct Clock {
    pub span: Range<usize>,
    pub time: Time,
    pub offset: Option<Offset>,
}

pub fn find(text: &str) -> Option<Clock> {
    let found = CLOCK.as_ref()?.captures(text)?;
    let number = |name| found.name(name).map_or(Some(0), |digits| digits.as_str().parse::<i8>().ok());
    let hour = match (number("hour")?, found.name("half").or(found.name("only_half")).map(|half| half.as_str())) {
        (hour, None) => hour,
        (hour @ 0..=12, Some(half)) => hour % 12 + if half == "p" { 12 } else { 0 },
        (hour, Some(half)) => Some(hour).filter(|_| half == "p")?,
    };
    let fraction = format!("{:0<9}", found.name("fraction").map_or("", |digits| digits.as_str()));
    let time = Time::new(hour, number("minute")?, number("second")?, fraction.parse().ok()?).ok()?;
    let offset = if found.name("sign").is_some() { Some(offset(&found)?) } else { None };
    Some(Clock { span: found.get(0)?.range(), time, offset })
}

fn offset(found: &Captures) -> Option<Offset> {
    let has = |name| found.name(name).is_some();
    let is_west = found.name("sign")?.as_str() != "+";
    // `10:00-12:00` and `10:00-12` are an event's hours.
    if is_west && !has("utc") && !has("second") && (has("colon") || !has("minutes")) {
        return None;
    }
    let minutes = found.name("minutes").map_or(Some(0), |digits| digits.as_str().parse().ok().filter(|n| *n < 60))?;
    let seconds = found.name("hours")?.as_str().parse::<i32>().ok()? * 3600 + minutes * 60;
    Offset::from_seconds(if is_west { -seconds } else { seconds }).ok()
}

/// The offset that a name such as `cest` stands for: in the column's own zone at that time, else everywhere.
pub fn named_offset(name: &str, written: DateTime, own: &TimeZone) -> Option<Offset> {
    let candidates = match own.to_ambiguous_timestamp(written).offset() {
        AmbiguousOffset::Unambiguous { offset } => [offset, offset],
        AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => [before, after],
    };
    let is_so_named = |offset: &Offset| {
        offset.to_timestamp(written).is_ok_and(|instant| {
            let then = own.to_offset_info(instant);
            then.offset() == *offset && then.abbreviation().eq_ignore_ascii_case(name)
        })
    };
    let everywhere = || Offset::from_seconds(ZONES.iter().find(|(known, _)| *known == name)?.1 * 3600).ok();
    candidates.into_iter().find(is_so_named).or_else(everywhere)
}
