//! Numbers as people write them. No digit passes through a float, and the written scale is kept.

use std::borrow::Cow;

use bigdecimal::{BigDecimal, ToPrimitive};
use creel_shared::project::{Column, DecimalMark};
use creel_shared::reading::Reason;
use creel_shared::value::Type;

use super::Refusal;

/// Far inside what `numeric` holds, and small enough that no arithmetic on a number is slow.
pub const MAX_DIGITS: usize = 1000;
const MAX_EXPONENT: u32 = 1000;

/// What a column says about how its numbers are written.
#[derive(Clone, Copy)]
pub struct Notation {
    kind: Type,
    decimal_mark: Option<DecimalMark>,
}

impl From<&Column> for Notation {
    fn from(column: &Column) -> Self {
        Self { kind: column.kind, decimal_mark: column.decimal_mark }
    }
}

impl Notation {
    /// For a text that shows its own decimal mark beside the number.
    pub fn or_comma(self) -> Self {
        Self { decimal_mark: self.decimal_mark.or(Some(DecimalMark::Comma)), ..self }
    }
}

/// What a column's numbers have shown so far, in one response, about their decimal mark.
#[derive(Debug, Clone, Default)]
pub struct Marks {
    saw_decimal_comma: bool,
    assumed_english: bool,
    /// The file is of a kind that is written where the comma is the decimal mark.
    doubts_commas: bool,
}

impl Marks {
    pub fn doubt_lone_commas(&mut self) {
        self.doubts_commas = true;
    }

    /// Whether a number was read the English way before the evidence against that turned up.
    pub fn was_misled(&self) -> bool {
        self.saw_decimal_comma && self.assumed_english
    }
}

pub enum Flaw {
    NotANumber,
    TooLarge,
    Grouping(Option<DecimalMark>),
    LoneMark { grouped: String, fractional: String },
}

impl Flaw {
    pub fn refusal(self, text: &str) -> Refusal {
        let bad = |what: &str| Refusal::of(text, Reason::BadNumber, what);
        match self {
            Self::NotANumber => bad("is not a number; narrow it with `regex`, or translate it with `map`"),
            Self::TooLarge => bad(&format!("has over {MAX_DIGITS} digits, or an exponent past {MAX_EXPONENT}")),
            Self::Grouping(None) => bad("is not grouped as one number is; narrow it with `regex`"),
            Self::Grouping(Some(DecimalMark::Point)) => bad(r#"is not a number with decimal_mark = ".""#),
            Self::Grouping(Some(DecimalMark::Comma)) => bad(r#"is not a number with decimal_mark = ",""#),
            Self::LoneMark { grouped, fractional } => Refusal::of(
                text,
                Reason::AmbiguousNumber,
                &format!("could be {grouped} or {fractional}; set decimal_mark"),
            ),
        }
    }
}

/// Reads the whole text as one number.
pub fn read(text: &str, notation: Notation, marks: &mut Marks) -> Result<BigDecimal, Refusal> {
    if let Some(number) = unmistakable(text, notation) {
        return Ok(number);
    }
    let ascii = fold(text);
    let digits = ascii.strip_prefix(['-', '+']).unwrap_or(&ascii);
    let number = if digits.contains(['e', 'E']) {
        match notation.decimal_mark {
            Some(DecimalMark::Comma) if digits.contains('.') => Err(Flaw::Grouping(notation.decimal_mark)),
            Some(DecimalMark::Comma) => plain(&ascii.replace(',', ".")),
            _ => plain(&ascii),
        }
    } else {
        unsigned(digits, notation, marks).map(|number| if ascii.starts_with('-') { -number } else { number })
    };
    number.map_err(|flaw| flaw.refusal(text))
}

pub fn whole(text: &str, number: &BigDecimal) -> Result<i64, Refusal> {
    let bad = |what| Refusal::of(text, Reason::BadNumber, what);
    if !number.is_integer() {
        return Err(bad(r#"is not a whole number; set type = "decimal", or decimal_mark if the mark groups digits"#));
    }
    number.to_i64().ok_or_else(|| bad(r#"is too large for an integer; set type = "decimal" or "text""#))
}

/// Writes the other forms of digits, signs and marks as ASCII.
pub fn fold(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let digit = |value| char::from_digit(value, 10).unwrap_or_default();
    let ascii = |c: char| match c {
        // The full-width block mirrors ASCII.
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        '٠'..='٩' | '۰'..='۹' | '๐'..='๙' | '໐'..='໙' | '၀'..='၉' | '០'..='៩' => {
            digit(u32::from(c) & 0xf)
        }
        // The scripts of India each have a block of 128, with the digits in the same place.
        '०'..='൯' if (0x66..=0x6f).contains(&(u32::from(c) & 0x7f)) => digit((u32::from(c) & 0xf) - 6),
        '٫' => '.',
        '٪' => '%',
        '−' | '–' | '—' | '‒' | '‐' | '‑' | '﹣' => '-',
        '’' | '٬' => '\'',
        c if c.is_whitespace() && !c.is_ascii() => ' ',
        c => c,
    };
    let is_direction_mark =
        |c: &char| matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    Cow::Owned(text.chars().filter(|c| !is_direction_mark(c)).map(ascii).collect())
}

/// Reads a number as a program writes it: a sign, a point and an exponent, with no grouping.
pub fn plain(text: &str) -> Result<BigDecimal, Flaw> {
    if let Some(number) = short(text) {
        return Ok(number);
    }
    check_size(text)?;
    Ok(scaled(text.parse().map_err(|_| Flaw::NotANumber)?, 0))
}

/// Digits that fit a machine word, with at most a point between two of them.
fn short(text: &str) -> Option<BigDecimal> {
    if !(1..=18).contains(&text.len()) {
        return None;
    }
    let (mut digits, mut scale) = (0, 0);
    for (place, byte) in text.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + u64::from(byte - b'0'),
            b'.' if scale == 0 && (1..text.len() - 1).contains(&place) => scale = text.len() - 1 - place,
            _ => return None,
        }
    }
    Some(BigDecimal::new(digits.into(), scale as i64))
}

/// A short number whose point, if it has one, cannot be grouping its digits. It shows nothing about other numbers.
fn unmistakable(text: &str, notation: Notation) -> Option<BigDecimal> {
    short(text).filter(|number| match notation.decimal_mark {
        Some(mark) => mark == DecimalMark::Point,
        None => number.fractional_digit_count() != 3,
    })
}

/// Moves the decimal point to the right, and keeps every digit.
pub fn scaled(number: BigDecimal, places: i8) -> BigDecimal {
    if places == 0 && number.fractional_digit_count() >= 0 {
        return number;
    }
    let (digits, fractional) = number.into_bigint_and_exponent();
    let number = BigDecimal::new(digits, fractional - i64::from(places));
    // Postgres has no negative scale in a value: 1e3 is 1000.
    if number.fractional_digit_count() < 0 { number.with_scale(0) } else { number }
}

/// Checks a plain number by its text, since parsing or printing `1e999999999` would take minutes.
pub fn check_size(text: &str) -> Result<(), Flaw> {
    fn unsign(text: &str) -> &str {
        text.strip_prefix(['-', '+']).unwrap_or(text)
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = unsign(mantissa).split_once('.').unwrap_or((unsign(mantissa), ""));
    let (digits, exponent) = (whole.len() + fraction.len(), unsign(exponent));
    if digits == 0 || exponent.is_empty() || ![whole, fraction, exponent].into_iter().all(is_digits) {
        return Err(Flaw::NotANumber);
    }
    let fits = digits <= MAX_DIGITS && exponent.parse().is_ok_and(|exponent: u32| exponent <= MAX_EXPONENT);
    if fits { Ok(()) } else { Err(Flaw::TooLarge) }
}

/// Reads ASCII digits with their grouping and decimal mark.
pub fn unsigned(text: &str, notation: Notation, marks: &mut Marks) -> Result<BigDecimal, Flaw> {
    if let Some(number) = unmistakable(text, notation) {
        return Ok(number);
    }
    if !text.chars().all(|c| c.is_ascii_digit() || is_separator(c)) || !text.contains(|c: char| c.is_ascii_digit()) {
        return Err(Flaw::NotANumber);
    }
    let is_lone = notation.decimal_mark.is_none() && has_lone_mark(text);
    let mark = match notation.decimal_mark {
        Some(DecimalMark::Comma) => ',',
        Some(DecimalMark::Point) => '.',
        None if is_lone => english_unless_in_doubt(text, notation.kind, marks)?,
        None => evident_mark(text),
    };
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    if !is_digits(fraction) || !is_well_grouped(whole) {
        return Err(Flaw::Grouping(notation.decimal_mark));
    }
    marks.saw_decimal_comma |= mark == ',' && (whole.contains('.') || !fraction.is_empty());
    let mut digits: String = whole.chars().filter(char::is_ascii_digit).collect();
    if !fraction.is_empty() {
        digits.extend([".", fraction]);
    }
    plain(&digits)
}

/// Whether the text's only mark could group its digits or start its fraction. In `0.299` it cannot group them.
fn has_lone_mark(text: &str) -> bool {
    text.split_once(['.', ',']).is_some_and(|(before, after)| {
        let could_be_grouped = (1..=3).contains(&before.len()) && !before.starts_with('0');
        could_be_grouped && after.len() == 3 && is_digits(before) && is_digits(after)
    })
}

fn english_unless_in_doubt(text: &str, kind: Type, marks: &mut Marks) -> Result<char, Flaw> {
    // Prices seldom have three decimals, and whole numbers never: there `1.000` is as likely a thousand.
    let is_unlikely = match kind {
        Type::Money => text.contains('.'),
        Type::Integer => text.ends_with(".000"),
        _ => false,
    };
    if is_unlikely || marks.saw_decimal_comma || (marks.doubts_commas && text.contains(',')) {
        return Err(Flaw::LoneMark { grouped: text.replace(['.', ','], ""), fractional: text.replace(',', ".") });
    }
    marks.assumed_english = true;
    Ok('.')
}

/// The last mark is the decimal one, unless it is repeated and so groups.
fn evident_mark(text: &str) -> char {
    let Some(last) = text.chars().rfind(|c| matches!(c, '.' | ',')) else { return '.' };
    match (last, text.matches(last).count()) {
        (_, 1) => last,
        ('.', _) => ',',
        _ => '.',
    }
}

/// Threes throughout, or the Indian twos before a last three.
fn is_well_grouped(whole: &str) -> bool {
    let Some(separator) = whole.chars().find(|c| is_separator(*c)) else { return true };
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return false };
    let in_groups_of = |size| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size);
    groups.iter().all(|group| is_digits(group))
        && !first.starts_with('0')
        && last.len() == 3
        && (in_groups_of(3) || (separator == ',' && in_groups_of(2)))
}

fn is_separator(c: char) -> bool {
    matches!(c, '.' | ',' | ' ' | '\'')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
