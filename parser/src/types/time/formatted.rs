//! Dates by a strftime `format`, whose names of months and weekdays are in the column's `language`.

use creel_shared::project::Language;
use jiff::civil::{Date, Weekday};
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::TimeZone;

use super::Moment;

pub fn read(text: &str, format: &str, language: &Language) -> Option<Moment> {
    // The text as it stands comes last: Finnish and English mean different months by `mar`.
    let translated = Some(language).filter(|language| language.code() != "en").map(|l| in_english(text, format, l));
    let parsed = strtime::parse(format, translated.as_deref().unwrap_or(text));
    let parsed = parsed.or_else(|_| strtime::parse(format, in_english(text, format, language))).ok()?;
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

/// Replaces the text's names, in the order in which the format asks for them.
fn in_english(text: &str, format: &str, language: &Language) -> String {
    let directives = format.split('%').skip(1).filter_map(|rest| rest.chars().find(char::is_ascii_alphabetic));
    let mut wanted = directives.filter(|directive| "aAbBh".contains(*directive)).peekable();
    let literals: Vec<&str> = format.split(|c| !Language::is_letter(c)).collect();
    let (mut english, mut rest) = (String::new(), text);
    while let (Some(&directive), Some(start)) = (wanted.peek(), rest.find(Language::is_letter)) {
        let end = rest[start..].find(|c| !Language::is_letter(c)).map_or(rest.len(), |length| start + length);
        let word = &rest[start..end];
        let name = Some(word).filter(|word| !literals.contains(word)).and_then(|word| name(word, directive, language));
        wanted.next_if(|_| name.is_some());
        english.extend([&rest[..start], name.as_deref().unwrap_or(word)]);
        rest = &rest[end..];
    }
    english + rest
}

fn name(word: &str, directive: char, language: &Language) -> Option<String> {
    let word = Language::fold(word);
    let meaning = language.name(&word).or_else(|| language.abbreviation(&word))?;
    let only = |bits: u16| i8::try_from(bits.trailing_zeros()).ok().filter(|_| bits.count_ones() == 1);
    let mut time = BrokenDownTime::default();
    if matches!(directive, 'a' | 'A') {
        time.set_weekday(Some(Weekday::from_sunday_zero_offset(only(meaning.weekdays.into())?).ok()?));
    } else {
        time = Date::new(2000, only(meaning.months)? + 1, 1).ok()?.into();
    }
    time.to_string(format!("%{directive}")).ok()
}
