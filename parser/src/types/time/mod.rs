//! Dates and times. Years run from 1 to 9999 and times are whole microseconds, as Postgres reads them back.

mod clock;
mod formatted;
mod relative;
mod written;

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use creel_shared::project::{Column, Language, TimeFormat};
use creel_shared::reading::Reason;
use creel_shared::text::excerpt;
use creel_shared::value::{Type, Value};
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

use super::{Refusal, number};
use crate::select::Selection;

/// The zone names that RFC 2822 defines. It takes any other for UTC, which for `CEST` is two hours wrong.
const RFC_2822_ZONES: [&str; 12] = ["UT", "UTC", "GMT", "Z", "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"];

/// No date is longer, so a selector that caught a whole page is refused at once.
const LONGEST: usize = 400;
/// 0001-01-01 in UTC, counted from 1970.
const YEAR_ONE_MICROSECONDS: i64 = -62_135_596_800_000_000;

enum Moment {
    /// A calendar and clock, with the zone if the text gave one.
    Written(DateTime, Option<TimeZone>),
    Instant(Timestamp),
}

/// Without a page, and so a fetch time, "3 days ago" is no date.
pub fn read(
    column: &Column,
    format: Option<&TimeFormat>,
    text: &str,
    page: Option<&Selection>,
) -> Result<Value, Refusal> {
    let bad = |what: &str| Refusal::of(text, Reason::BadDate, what);
    let language = column.language.as_deref().unwrap_or_else(|| Language::english());
    let relative = || relative::read(text, &page?.moment().0.to_zoned_datetime(column.timezone.clone()));
    let moment = match format {
        _ if text.len() > LONGEST => Err(bad("is too long for a date; narrow it with `regex`")),
        Some(TimeFormat::Unix) => unix(text, 1_000_000).ok_or_else(|| bad(r#"does not fit format = "unix""#)),
        Some(TimeFormat::UnixMs) => unix(text, 1000).ok_or_else(|| bad(r#"does not fit format = "unix_ms""#)),
        Some(TimeFormat::Serial) => serial(text).ok_or_else(|| bad(r#"does not fit format = "serial""#)),
        None if text.bytes().take(6).take_while(|byte| *byte != b'.').count() == 5 && serial(text).is_some() => {
            Err(bad(r#"is a number; if it counts days as a spreadsheet does, set format = "serial""#))
        }
        Some(TimeFormat::Strftime(format)) => formatted::read(text, format, language)
            .or_else(relative)
            .ok_or_else(|| bad(&format!("is not a date in format = {}", excerpt(format)))),
        None if is_day_and_month_in_either_order(text) => Err(Refusal::of(
            text,
            Reason::AmbiguousDate,
            r#"has a form in which either the day or the month may come first; set `format`, such as "%d/%m/%Y""#,
        )),
        None => iso(text)
            .filter(|moment| !matches!(moment, Moment::Written(at, _) if written::era(at.year(), language) != 0))
            .map_or_else(|| written::read(text, language, column), Ok)
            .or_else(|flaw| rfc_2822(text).or_else(relative).ok_or_else(|| bad(&flaw.to_string()))),
    }?;
    let range = if column.kind == Type::Date { "the years 1 to 9999" } else { "0001-01-01 to 9999-12-30 22:00 in UTC" };
    value(column, moment).ok_or_else(|| bad(&format!("is outside {range}; if it means none, add it to `null_if`")))
}

fn value(column: &Column, moment: Moment) -> Option<Value> {
    let (value, is_in_era) = if column.kind == Type::Date {
        let date = match moment {
            Moment::Written(written, _) => written.date(),
            Moment::Instant(instant) => column.timezone.to_datetime(instant).date(),
        };
        (Value::Date(date), date.year() >= 1)
    } else {
        let instant = match moment {
            Moment::Written(written, zone) => zone.as_ref().unwrap_or(&column.timezone).to_timestamp(written).ok()?,
            Moment::Instant(instant) => instant,
        };
        // Rounding down, also before 1970, drops the last digits of the time as it was written.
        let microseconds = instant.as_second() * 1_000_000 + i64::from(instant.subsec_nanosecond().div_euclid(1000));
        (Value::Timestamp(Timestamp::from_microsecond(microseconds).ok()?), microseconds >= YEAR_ONE_MICROSECONDS)
    };
    is_in_era.then_some(value)
}

fn unix(text: &str, microseconds_a_unit: u32) -> Option<Moment> {
    let microseconds = number::plain(text).ok()? * BigDecimal::from(microseconds_a_unit);
    let whole = microseconds.with_scale_round(0, RoundingMode::Floor).to_i64()?;
    Timestamp::from_microsecond(whole).ok().map(Moment::Instant)
}

/// Spreadsheets disagree about the days before March 1900, and keep a time to the millisecond.
fn serial(text: &str) -> Option<Moment> {
    let days = number::plain(text).ok().filter(|days| *days >= 61)?;
    let milliseconds = (days * BigDecimal::from(86_400_000)).with_scale_round(0, RoundingMode::HalfUp).to_i64()?;
    let epoch = jiff::civil::date(1899, 12, 30).to_datetime(Time::midnight());
    Some(Moment::Written(epoch.checked_add(jiff::SignedDuration::from_millis(milliseconds)).ok()?, None))
}

fn iso(text: &str) -> Option<Moment> {
    let pieces = Pieces::parse(text).ok()?;
    let zone = match pieces.to_numeric_offset() {
        // `2024-09-28 10:00-12:00` is an event's hours.
        Some(offset) if is_span_of_hours(text, pieces.time()?, offset) => return None,
        Some(offset) => Some(TimeZone::fixed(offset)),
        None => pieces.to_time_zone().ok()?,
    };
    Some(Moment::Written(pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight())), zone))
}

fn is_span_of_hours(text: &str, start: Time, offset: Offset) -> bool {
    let has_seconds = || text.rsplit_once('-').is_some_and(|(start, _)| start.matches(':').count() > 1);
    -offset.seconds() > i32::from(start.hour()) * 3600 && text.contains(' ') && !has_seconds()
}

fn rfc_2822(text: &str) -> Option<Moment> {
    let zone = text.split('(').next()?.split_whitespace().next_back()?;
    if !zone.starts_with(['+', '-']) && !RFC_2822_ZONES.iter().any(|known| known.eq_ignore_ascii_case(zone)) {
        return None;
    }
    let time = rfc2822::parse(text).ok()?;
    Some(Moment::Written(time.datetime(), Some(TimeZone::fixed(time.offset()))))
}

/// `13/04/2025` counts too: to read it and refuse `03/04/2025` would load a column by halves.
fn is_day_and_month_in_either_order(text: &str) -> bool {
    let is_numeric = |date: &str| {
        let parts: Vec<&str> = date.splitn(4, ['/', '.', '-']).collect();
        matches!(parts.as_slice(), [a, b, year] if a.len() <= 2 && b.len() <= 2 && matches!(year.len(), 2 | 4))
            && parts.iter().all(|part| part.parse::<u16>().is_ok())
    };
    let marks = |text: &[u8]| text.iter().filter(|byte| matches!(byte, b'/' | b'.' | b'-')).count();
    // Such a date has two marks, and an ISO date's own two follow a part that is too long.
    let rest = match text.as_bytes() {
        [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-', b'0'..=b'9', b'0'..=b'9', b'-', rest @ ..] => rest,
        all => all,
    };
    marks(rest) > 1 && text.replace(". ", ".").split([' ', ',', 'T']).take(3).any(is_numeric)
}
