//! Times that count from the moment of the fetch, in English: "3 days ago", "in an hour", "yesterday at 10:30".

use creel_shared::project::Language;
use jiff::civil::Time;
use jiff::{Span, ZonedDateTime};

use super::{Moment, clock};

pub fn read(text: &str, now: &ZonedDateTime) -> Option<Moment> {
    let folded = Language::fold(text);
    let words: Vec<&str> = words(&folded).filter(|word| !matches!(*word, "about" | "and")).collect();
    let span = match words.as_slice() {
        ["now"] | ["just", "now"] => Span::new(),
        [amounts @ .., "ago"] => span(amounts)?.negate(),
        ["in", amounts @ ..] => span(amounts)?,
        _ => return named_day(&folded, now),
    };
    Some(Moment::Instant(now.checked_add(span).ok()?.timestamp()))
}

/// Parts a number from the unit that is written against it, as in `2h`.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split([' ', ',']).map(|word| word.trim_end_matches('.'));
    let parts = words.map(|word| word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(0)));
    parts.flat_map(<[&str; 2]>::from).filter(|word| !word.is_empty())
}

fn span(words: &[&str]) -> Option<Span> {
    let mut span = Span::new();
    for pair in words.chunks(2) {
        let &[count, unit] = pair else { return None };
        let count: i64 = if matches!(count, "a" | "an" | "one") { 1 } else { count.parse::<u32>().ok()?.into() };
        // A lone `m` is minutes on some sites and months on others.
        span = match unit.strip_suffix('s').filter(|singular| singular.len() > 1).unwrap_or(unit) {
            "s" | "sec" | "second" => span.try_seconds(count),
            "min" | "minute" => span.try_minutes(count),
            "h" | "hr" | "hour" => span.try_hours(count),
            "d" | "day" => span.try_days(count),
            "w" | "wk" | "week" => span.try_weeks(count),
            "mo" | "month" => span.try_months(count),
            "y" | "yr" | "year" => span.try_years(count),
            _ => return None,
        }
        .ok()?;
    }
    (!words.is_empty()).then_some(span)
}

fn named_day(text: &str, now: &ZonedDateTime) -> Option<Moment> {
    let clock = clock::find(text);
    let rest = clock.as_ref().map_or(text.to_owned(), |c| format!("{} {}", &text[..c.span.start], &text[c.span.end..]));
    let date = match words(&rest).filter(|word| *word != "at").collect::<Vec<_>>().as_slice() {
        _ if clock.as_ref().is_some_and(|clock| clock.offset.is_some()) => return None,
        ["today"] => now.date(),
        ["yesterday"] => now.date().yesterday().ok()?,
        ["tomorrow"] => now.date().tomorrow().ok()?,
        _ => return None,
    };
    Some(Moment::Written(date.to_datetime(clock.map_or(Time::midnight(), |clock| clock.time)), None))
}
