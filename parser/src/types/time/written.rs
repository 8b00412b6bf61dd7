//! Dates as people write them, where only one reading is possible: the month has a name, or the year comes first.
//!
//! Every word and number must be accounted for, so that a range of days or a second date is never cut to one.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use creel_shared::project::{Column, Language, Meaning};
use creel_shared::text::excerpt;
use creel_shared::value::Type;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use regex::{Captures, Regex};

use super::{Moment, clock};

/// Words that join a date's parts or end an ordinal, folded. A language's own names outrank them.
#[rustfmt::skip]
const JOINERS: &[&str] = &[
    "st", "nd", "rd", "th", "of", "the", "at", "on", "de", "del", "d", "di", "da", "do", "feira", "o", "a", "as", "las",
    "la", "le", "el", "les", "er", "e", "alle", "ore", "il", "am", "um", "den", "uhr", "om", "op", "uur", "kl", "klo",
    "r", "roku", "godz", "v", "m", "gada", "godine", "ngay", "nam", "luc", "pukul", "г", "года", "р", "року", "в", "о",
    "年", "日",
];

/// The Thai calendar's years are this far ahead, which puts them all beyond any that a page means otherwise.
const BUDDHIST_ERA: i16 = 543;
const BUDDHIST_YEARS: Range<i16> = 2400..2800;
/// The present, in the Persian and Islamic calendars.
const HIJRI_YEARS: Range<i16> = 1300..1500;

/// Dates whose parts are numbers with a unit after them, or, in Vietnamese, before them.
static MARKED: LazyLock<Option<[Regex; 3]>> = LazyLock::new(|| {
    let date = r"([0-9]{4})\s*[年년]\s*([0-9]{1,2})\s*[月월]\s*([0-9]{1,2})\s*[日일号]";
    let weekday = r"(?:\s*[(（]?(?:星期|周|週)?[月火水木金土日一二三四五六天월화수목금토일](?:曜日?|요일)?[)）]?)?";
    let time = r"(?:(?<am>午前|上午|오전)|(?<pm>午後|下午|오후))?\s*(?<hour>[0-9]{1,2})";
    let rest = r"(?:\s*[時时点시]\s*(?:(?<minute>[0-9]{1,2})\s*[分분]\s*(?:(?<second>[0-9]{1,2})\s*[秒초])?)?|(?<rest>:[0-9:]+))";
    Some([
        Regex::new(&format!("{date}{weekday}")).ok()?,
        Regex::new(&format!("{time}{rest}")).ok()?,
        Regex::new(r"(?i)\b([0-9]{1,2})\s+(?:tháng|thg)\s+([0-9]{1,2}),?\s+(?:năm\s+)?([0-9]{4})").ok()?,
    ])
});

pub enum Flaw {
    Form,
    Word(String),
    Zone(String),
    Weekday,
    Calendar,
}

impl fmt::Display for Flaw {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Form => write!(out, "is not a real date in a known form; set `format` if it is one"),
            Self::Word(word) => write!(
                out,
                "is not a date: {} is no part of one; set `language` or `format`, or narrow it with `regex`",
                excerpt(word)
            ),
            Self::Zone(name) => write!(
                out,
                "ends in {}, which is not a name of `timezone` at that time; set `timezone` or `format`",
                excerpt(&name.to_uppercase())
            ),
            Self::Weekday => write!(out, "names a weekday on which that date does not fall"),
            Self::Calendar => write!(
                out,
                "seems to be of another calendar; set language = \"th\" if it is Thai, or `format` if the year is as written"
            ),
        }
    }
}

#[derive(Clone, Copy)]
enum Token<'a> {
    Number(&'a str),
    Word(&'a str),
}

pub fn read(text: &str, language: &Language, column: &Column) -> Result<Moment, Flaw> {
    if !text.contains(char::is_numeric) {
        return Err(Flaw::Form);
    }
    let folded = Language::fold(&without_units(text));
    let clock = clock::find(&folded);
    let (before, after) = clock.as_ref().map_or((&*folded, ""), |c| (&folded[..c.span.start], &folded[c.span.end..]));
    let (before, mut after) = (tokens(before)?, tokens(after)?);
    let zone_name = match after.first() {
        Some(&Token::Word(word)) if meaning(word, language).is_none() && word.len() <= 5 => Some(word),
        _ => None,
    };
    after.drain(..usize::from(zone_name.is_some()));
    let date = date(&[before, after].concat(), language)?;
    let written = date.to_datetime(clock.as_ref().map_or(Time::midnight(), |clock| clock.time));
    let offset = match (clock.and_then(|clock| clock.offset), zone_name) {
        // A date is kept as it was written, so its zone does not matter.
        (None, Some(name)) if column.kind == Type::Timestamp => {
            Some(clock::named_offset(name, written, &column.timezone).ok_or_else(|| Flaw::Zone(name.to_owned()))?)
        }
        (offset, _) => offset,
    };
    Ok(Moment::Written(written, offset.map(TimeZone::fixed)))
}

fn without_units(text: &str) -> Cow<'_, str> {
    let Some([date, time, vietnamese]) = MARKED.as_ref().filter(|_| !text.is_ascii() || text.contains("hg ")) else {
        return Cow::Borrowed(text);
    };
    let text = super::number::fold(text);
    let as_clock = |found: &Captures| {
        let part = |name| found.name(name).map_or("0", |part| part.as_str());
        let rest = found.name("rest").map(|rest| rest.as_str().to_owned());
        let rest = rest.unwrap_or_else(|| format!(":{:0>2}:{:0>2}", part("minute"), part("second")));
        match ["am", "pm"].into_iter().find(|half| found.name(half).is_some()) {
            None if found.name("rest").is_some() => found[0].to_owned(),
            half => format!(" {}{rest} {} ", part("hour"), half.unwrap_or_default()),
        }
    };
    let text = date.replace(&text, "$1/$2/$3 ");
    Cow::Owned(vietnamese.replace(&time.replace(&text, as_clock), "$3/$2/$1").into_owned())
}

fn tokens(text: &str) -> Result<Vec<Token<'_>>, Flaw> {
    let is_gap = |c: char| c.is_whitespace() || ",./-–()'’|·•@،॰׳".contains(c);
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start_matches(is_gap));
    while !rest.is_empty() {
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let goes_on = |c: char| if is_number { c.is_ascii_digit() } else { Language::is_letter(c) };
        let (token, later) = rest.split_at(rest.find(|c| !goes_on(c)).unwrap_or(rest.len()));
        if token.is_empty() {
            return Err(Flaw::Form);
        }
        tokens.push(if is_number { Token::Number(token) } else { Token::Word(token) });
        rest = later.trim_start_matches(is_gap);
    }
    Ok(tokens)
}

/// A joiner means nothing, which is not the same as an unknown word.
fn meaning(word: &str, language: &Language) -> Option<Meaning> {
    let name = language.name(word);
    // Catalan's names have `de` in them, and Hungarian's Sunday is `v`.
    if JOINERS.contains(&word) && name.is_none_or(|name| name.months.count_ones() != 1) {
        return Some(Meaning::default());
    }
    name.or_else(|| language.abbreviation(word))
}

fn date(tokens: &[Token], language: &Language) -> Result<Date, Flaw> {
    let (mut numbers, mut words) = (Vec::new(), Vec::new());
    for token in tokens {
        match *token {
            Token::Number(digits) => numbers.push(digits),
            Token::Word(word) => {
                words.push((meaning(word, language).ok_or_else(|| Flaw::Word(word.to_owned()))?, numbers.is_empty()));
            }
        }
    }
    let (mut months, mut weekdays) = (None, u8::MAX);
    for (place, (word, leads)) in words.iter().enumerate().filter(|(_, (word, _))| *word != Meaning::default()) {
        let has_other_month = numbers.len() > 2 || words[place + 1..].iter().any(|(later, _)| later.months != 0);
        if word.months == 0 || (word.weekdays != 0 && *leads && has_other_month) {
            weekdays &= word.weekdays;
        } else {
            months = Some(months.unwrap_or(u16::MAX) & word.months);
        }
    }
    let month = months.map(|months| (months.count_ones() == 1).then(|| (months.trailing_zeros() + 1).to_string()));
    let (year, month, day) = match (numbers.as_slice(), &month) {
        (&[year, _, _], None) if year.parse().is_ok_and(|year| is_foreign(year, language)) => {
            return Err(Flaw::Calendar);
        }
        (&[year, month, day], None) => (year, month, day),
        (&[year, day], Some(Some(month))) if year.len() == 4 => (year, month.as_str(), day),
        (&[day, year], Some(Some(month))) => (year, month.as_str(), day),
        _ => return Err(Flaw::Form),
    };
    let date = calendar_date(year, month, day, language).ok_or(Flaw::Form)?;
    if weekdays & (1 << date.weekday().to_sunday_zero_offset()) == 0 { Err(Flaw::Weekday) } else { Ok(date) }
}

fn calendar_date(year: &str, month: &str, day: &str, language: &Language) -> Option<Date> {
    if year.len() != 4 || month.len() > 2 || day.len() > 2 {
        return None;
    }
    let year: i16 = year.parse().ok()?;
    Date::new(year - era(year, language), month.parse().ok()?, day.parse().ok()?).ok()
}

pub fn era(year: i16, language: &Language) -> i16 {
    if language.code() == "th" && BUDDHIST_YEARS.contains(&year) { BUDDHIST_ERA } else { 0 }
}

fn is_foreign(year: i16, language: &Language) -> bool {
    HIJRI_YEARS.contains(&year) || BUDDHIST_YEARS.contains(&(year - era(year, language)))
}
