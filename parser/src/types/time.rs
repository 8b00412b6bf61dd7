//! Dates and times. Years run from 1 to 9999 and times are whole microseconds, as Postgres reads them back.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use creel_shared::project::{Column, TimeFormat};
use creel_shared::reading::Reason;
use creel_shared::text::excerpt;
use creel_shared::value::{Type, Value};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::{Offset, TimeZone};

use super::{Refusal, number};

/// Forms that can be read only one way, so they need no `format`.
const EVIDENT_FORMATS: [&str; 8] =
    ["%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%B %d %Y", "%b %d %Y", "%Y/%m/%d", "%Y年%m月%d日"];

/// The zone names that RFC 2822 defines. It takes any other for UTC, which for `CEST` is two hours wrong.
const RFC_2822_ZONES: [&str; 12] = ["UT", "UTC", "GMT", "Z", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"];

enum Moment {
    /// A calendar and clock, with the zone if the text gave one.
    Written(DateTime, Option<TimeZone>),
    Instant(Timestamp),
}

pub fn read(column: &Column, format: Option<&TimeFormat>, text: &str) -> Result<Value, Refusal> {
    let bad = |what: &str| Refusal::of(text, Reason::BadDate, what);
    let moment = match format {
        Some(TimeFormat::Unix) => unix(text, 1_000_000).ok_or_else(|| bad(r#"does not fit format = "unix""#)),
        Some(TimeFormat::UnixMs) => unix(text, 1000).ok_or_else(|| bad(r#"does not fit format = "unix_ms""#)),
        Some(TimeFormat::Strftime(format)) => {
            formatted(text, format).ok_or_else(|| bad(&format!("is not a date in format = {}", excerpt(format))))
        }
        None if is_day_and_month_in_either_order(text) => Err(Refusal::of(
            text,
            Reason::AmbiguousDate,
            r#"does not say which number is the month; set `format`, such as "%d/%m/%Y""#,
        )),
        None => iso(text)
            .or_else(|| rfc_2822(text))
            .or_else(|| EVIDENT_FORMATS.iter().find_map(|format| formatted(text, format)))
            .ok_or_else(|| bad("is not a real date in a known form; set `format` if it is one")),
    }?;
    value(column, moment).ok_or_else(|| bad("is outside the years 1 to 9999"))
}

fn value(column: &Column, moment: Moment) -> Option<Value> {
    let (value, year) = if column.kind == Type::Date {
        let date = match moment {
            Moment::Written(written, _) => written.date(),
            Moment::Instant(instant) => column.timezone.to_datetime(instant).date(),
        };
        (Value::Date(date), date.year())
    } else {
        let instant = match moment {
            Moment::Written(written, zone) => zone.as_ref().unwrap_or(&column.timezone).to_timestamp(written).ok()?,
            Moment::Instant(instant) => instant,
        };
        // Rounding down, also before 1970, drops the last digits of the time as it was written.
        let instant = Timestamp::from_microsecond(instant.as_nanosecond().div_euclid(1000).try_into().ok()?).ok()?;
        (Value::Timestamp(instant), Offset::UTC.to_datetime(instant).year())
    };
    (year >= 1).then_some(value)
}

fn unix(text: &str, microseconds_a_unit: u32) -> Option<Moment> {
    let microseconds = number::plain(text).ok()? * BigDecimal::from(microseconds_a_unit);
    let whole = microseconds.with_scale_round(0, RoundingMode::Floor).to_i64()?;
    Timestamp::from_microsecond(whole).ok().map(Moment::Instant)
}

fn iso(text: &str) -> Option<Moment> {
    let pieces = Pieces::parse(text).ok()?;
    let zone = match pieces.to_numeric_offset() {
        Some(offset) => Some(TimeZone::fixed(offset)),
        None => pieces.to_time_zone().ok()?,
    };
    Some(Moment::Written(pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight())), zone))
}

fn rfc_2822(text: &str) -> Option<Moment> {
    let zone = text.split('(').next()?.split_whitespace().next_back()?;
    if !zone.starts_with(['+', '-']) && !RFC_2822_ZONES.iter().any(|known| known.eq_ignore_ascii_case(zone)) {
        return None;
    }
    let time = rfc2822::parse(text).ok()?;
    Some(Moment::Written(time.datetime(), Some(TimeZone::fixed(time.offset()))))
}

fn formatted(text: &str, format: &str) -> Option<Moment> {
    let parsed = strtime::parse(format, text).ok()?;
    if let Some(instant) = parsed.timestamp() {
        return Some(Moment::Instant(instant));
    }
    let written = parsed.to_datetime().ok()?;
    // `%Y` takes the 25 of 03/04/25 for the year 25.
    if written.year() < 1000 && !text.contains(&format!("{:04}", written.year())) {
        return None;
    }
    let zone = match (parsed.offset(), parsed.iana_time_zone()) {
        (Some(offset), _) => Some(TimeZone::fixed(offset)),
        (None, Some(name)) => Some(TimeZone::get(name).ok()?),
        (None, None) => None,
    };
    Some(Moment::Written(written, zone))
}

/// `13/04/2025` counts too: to read it and refuse `03/04/2025` would load a column by halves.
fn is_day_and_month_in_either_order(text: &str) -> bool {
    let date = text.split([' ', ',', 'T']).next().unwrap_or_default();
    let parts: Vec<&str> = date.splitn(4, ['/', '.', '-']).collect();
    matches!(parts.as_slice(), [a, b, year] if a.len() <= 2 && b.len() <= 2 && matches!(year.len(), 2 | 4))
        && parts.iter().all(|part| part.parse::<u16>().is_ok())
}
