//! A sheet's cell as the value that it stores, whatever format it is shown in.

use std::borrow::Cow;

use calamine::{DataRef, ExcelDateTime};
use serde_json::Value as Json;

use super::bad_record;
use crate::item::{Item, Match};
use crate::text::Text;

/// Up to here, a float holds every whole number exactly.
const EXACT: f64 = (1_u64 << 53) as f64;
/// The day after 9999-12-31, counted from 1900.
const END_OF_DATES: f64 = 2_958_466.0;
const DAYS_TO_1904: f64 = 1462.0;

/// Nothing, if the cell is empty.
pub fn read(value: DataRef<'_>, is_formula: bool, (row, column): (u32, u32)) -> Option<Match<'_>> {
    let unreadable =
        |text: &str, why: &str| Err(bad_record(text, format!("cell {}{} {why}", letters(column), row + 1)));
    let json = |value: Json| Ok(Item::Json(Cow::Owned(value)));
    Some(match value {
        DataRef::Empty if is_formula => {
            unreadable("=", "has a formula and no saved result; open the workbook in a spreadsheet and save it")
        }
        DataRef::Empty => return None,
        DataRef::String(text) | DataRef::DurationIso(text) => Ok(Item::Text(Text::new(text))),
        DataRef::SharedString(text) => Ok(Item::Text(Text::new(text))),
        DataRef::Bool(truth) => json(truth.into()),
        DataRef::Int(whole) => json(whole.into()),
        DataRef::Float(float) => number(float).map_or_else(|| unreadable(&float.to_string(), "is no number"), json),
        DataRef::DateTimeIso(time) => Ok(Item::Time(time.replace('\0', ""))),
        DataRef::DateTime(serial) => time(serial).map_or_else(
            || unreadable(&serial.as_f64().to_string(), "is formatted as a date, and is outside the calendar"),
            Ok,
        ),
        DataRef::Error(error) => {
            unreadable(&error.to_string(), "holds a formula's error; to read that as no value, add it to `null_if`")
        }
    })
}

/// With the 15 significant digits that a spreadsheet shows. The rest is the noise of binary fractions.
fn number(float: f64) -> Option<Json> {
    if float.fract() == 0.0 && float.abs() <= EXACT {
        return Some((float as i64).into());
    }
    format!("{float:.14e}").parse::<f64>().ok()?.to_string().parse().ok()
}

/// A duration or a time of day has no date, so it is text.
fn time(serial: ExcelDateTime) -> Option<Item<'static>> {
    let days = serial.as_f64();
    let clock = |hours: u64, minutes: u64, seconds: u64, millis: u64| match millis {
        0 => format!("{hours:02}:{minutes:02}:{seconds:02}"),
        _ => format!("{hours:02}:{minutes:02}:{seconds:02}.{millis:03}"),
    };
    if days.abs() < END_OF_DATES && (serial.is_duration() || (0.0..1.0).contains(&days)) {
        let (sign, millis) = (if days < 0.0 { "-" } else { "" }, (days.abs() * 86_400_000.0).round() as u64);
        let clock = clock(millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60, millis % 1000);
        return Some(Item::Text(Text::new(format!("{sign}{clock}"))));
    }
    // calamine gives its first or last day for a number that is past either.
    let is_1904 = serial == ExcelDateTime::new(days, calamine::ExcelDateTimeType::DateTime, true);
    if !(1.0..END_OF_DATES - if is_1904 { DAYS_TO_1904 } else { 0.0 }).contains(&days) {
        return None;
    }
    let (year, month, day, hour, minute, second, milli) = serial.to_ymd_hms_milli();
    Some(Item::Time(match clock(hour.into(), minute.into(), second.into(), milli.into()).as_str() {
        "00:00:00" => format!("{year:04}-{month:02}-{day:02}"),
        clock => format!("{year:04}-{month:02}-{day:02}T{clock}"),
    }))
}

/// `A` to `Z`, then `AA`.
fn letters(column: u32) -> String {
    let before = (column / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}
