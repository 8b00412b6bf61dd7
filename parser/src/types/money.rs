//! The one amount in a price text, with its sign. Words around it are passed over unless they could change it.

use std::ops::Range;

use bigdecimal::BigDecimal;
use creel_shared::reading::Reason;

use super::Refusal;
use super::number::{self, Marks, Notation};

/// Words after an amount that make it another amount: `$1.2M` is not 1.2, nor `99¢` 99.
#[rustfmt::skip]
const SCALES: &[&str] = &[
    "k", "m", "b", "mm", "mn", "bn", "tn", "mil", "mill", "mille", "mila", "mi", "mio", "mia", "md", "mds", "mdd",
    "mdp", "mln", "mrd", "mld", "tsd", "teur", "keur", "meur", "kusd", "musd", "tkr", "mkr", "ksek", "msek", "mnok",
    "tys", "tis", "mii", "ezer", "bin", "rb", "ribu", "jt", "juta", "tr", "triệu", "nghìn", "ngàn", "tỷ", "tỉ", "lac",
    "lacs", "cr", "тыс", "тис", "хил", "млн", "млрд", "χιλ", "εκ", "εκατ", "ألف", "الف", "آلاف",
    "p", "c", "ct", "cts", "cent", "cents", "pence", "øre", "öre", "коп", "kuruş", "paise",
];
/// The same, for words that inflect, and for scripts that put no space after a word.
#[rustfmt::skip]
const SCALE_STEMS: &[&str] = &[
    "thousand", "tausend", "duizend", "tusen", "tusind", "tuhat", "tysi", "tisíc", "milli", "millón", "millon", "milio",
    "milió", "milia", "milj", "milh", "mily", "billi", "bilh", "trilli", "lakh", "crore", "centim", "céntim", "centav",
    "centes", "grosz", "тысяч", "тисяч", "миллио", "миллиа", "мільйо", "копе", "مليون", "ملايين", "مليار", "هزار",
    "میلیون", "میلیارد", "אלף", "מיליון", "हज़ार", "हजार", "लाख", "करोड", "লাখ", "কোটি", "พัน", "หมื่น", "แสน", "ล้าน",
    "¢", "百", "千", "万", "萬", "億", "亿", "兆", "천", "만", "억", "백만",
];

/// The longest currency that is written in letters, as `EUR` or `руб`.
const MAX_CURRENCY_LETTERS: usize = 3;

pub fn read(text: &str, notation: Notation, marks: &mut Marks) -> Result<BigDecimal, Refusal> {
    let ambiguous = |what| Refusal::of(text, Reason::AmbiguousNumber, what);
    let two_amounts = || ambiguous("holds more than one amount; narrow it with `regex`");
    if text.starts_with('#') || text.starts_with("Err:") {
        return Err(Refusal::of(
            text,
            Reason::BadNumber,
            "is an error or an id, and no amount; `null_if` makes it absent",
        ));
    }
    // As a spreadsheet writes it. With no sign, `12E50` may be a price with an E for its currency.
    if ["e+", "e-", "E+", "E-"].iter().any(|exponent| text.contains(exponent))
        && let Ok(number) = number::read(text, notation, marks)
    {
        return Ok(number);
    }
    let folded = number::fold(text);
    let mut amount = None;
    let mut last = 0..0;
    while let Some(span) = next_number(&folded, last.end) {
        let earlier = std::mem::replace(&mut last, span.clone());
        let (before, digits, after) = (&folded[..span.start], &folded[span.clone()], &folded[span.end..]);
        // Turkish puts the sign first.
        let leads_with_percent = before.strip_suffix('%').is_some_and(|rest| !rest.trim_end().ends_with(is_digit));
        if after.trim_start().starts_with(['%', '‰', '折']) || leads_with_percent {
            continue;
        }
        if is_scaled(before, after) {
            return Err(Refusal::of(text, Reason::BadNumber, "has a unit that scales its amount; select the full one"));
        }
        // A raised or fractional digit, as in 19⁹⁹, is a part of the amount that would be lost.
        if after.trim_start_matches([' ', '.', ',']).starts_with(|c: char| c.is_numeric() && !is_digit(c)) {
            return Err(two_amounts());
        }
        if amount.is_some() && may_be_cents(&folded, &earlier, &span) {
            return Err(two_amounts());
        }
        // The dash of `1.299,-` stands for no cents, so its comma is the decimal mark.
        let has_no_cents = after.starts_with(",-")
            && !digits.contains(',')
            && digits.rfind('.').is_some_and(|at| digits.len() - at == 4);
        let notation = if has_no_cents { notation.or_comma() } else { notation };
        let size = number::unsigned(digits, notation, marks).map_err(|flaw| flaw.refusal(text))?;
        if amount.as_ref().is_some_and(|first: &BigDecimal| first.abs() != size) {
            return Err(two_amounts());
        }
        let signed = match sign(before, after) {
            Sign::Plus => size,
            Sign::Minus => -size,
            Sign::Unclear => return Err(ambiguous("may or may not be negative; narrow it with `regex`")),
        };
        if *amount.get_or_insert_with(|| signed.clone()) != signed {
            return Err(two_amounts());
        }
    }
    amount.ok_or_else(|| Refusal::of(text, Reason::BadNumber, "holds no amount; translate it with `map`"))
}

/// The next run of digits and the marks between them. A space joins only a group of three.
fn next_number(text: &str, from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let digits_at = |at: usize| bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    let first = from + text[from..].find(is_digit)?;
    // The mark in `$.75` opens the number; the one in `Rs.75` or `S/.75` closes the currency.
    let lead = text[from..first].trim_end_matches(['.', ',']);
    let start = if lead.ends_with(|c: char| c.is_alphabetic() || c == '/') { first } else { from + lead.len() };
    let mut end = first + digits_at(first);
    loop {
        end += match bytes.get(end).map(|mark| (mark, digits_at(end + 1))) {
            Some((b'.' | b',' | b'\'', digits @ 1..) | (b' ', digits @ 3)) => 1 + digits,
            _ => return Some(start..end),
        };
    }
}

/// `20€20` is not 20 said twice, as `20€ 20€` is.
fn may_be_cents(text: &str, earlier: &Range<usize>, span: &Range<usize>) -> bool {
    let between = text[earlier.end..span.start].trim();
    let is_repeated =
        text[..earlier.start].trim_end().ends_with(between) || text[span.end..].trim_start().starts_with(between);
    span.len() == 2 && (between.is_empty() || !is_repeated && (between.len() == 1 || is_only_currency(between)))
}

fn is_scaled(before: &str, after: &str) -> bool {
    let after = after.trim_start();
    let (word, rest) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
    // In `5 p/m`, `5 p.p.` and `5 C$` the letter starts an abbreviation.
    let goes_on = rest.strip_prefix(['/', '.']).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    let is_abbreviation = (goes_on && matches!(word, "p" | "c")) || rest.starts_with('$');
    // Elsewhere `L` is a currency, and `T` a tenge.
    let is_lakh = word == "L" && ["₹", "Rs", "Rs.", "INR"].iter().any(|rupee| before.trim_end().ends_with(rupee));
    let is_thousand = word == "T" && (rest.starts_with('€') || before.ends_with('$'));
    let word = word.to_lowercase();
    is_lakh
        || is_thousand
        || SCALE_STEMS.iter().any(|stem| after.starts_with(stem) || word.starts_with(stem))
        || (!is_abbreviation && SCALES.contains(&word.as_str()))
}

enum Sign {
    Plus,
    Minus,
    Unclear,
}

fn sign(before: &str, after: &str) -> Sign {
    let lead = without_currency(before);
    // `Size - $5` is a label and a price. `- $5` may be a discount or the end of a range, and `A-5` a name.
    if let Some(label) = lead.trim_end().strip_suffix('-') {
        let is_spaced = lead.ends_with(' ') || before.ends_with("- ");
        return match (is_spaced, label.ends_with(char::is_alphanumeric)) {
            (false, false) => Sign::Minus,
            (false, true) => Sign::Unclear,
            (true, _) if is_only_currency(label) || label.trim_end().ends_with(':') => Sign::Unclear,
            (true, _) => Sign::Plus,
        };
    }
    // Brackets are an accountant's minus only around the whole text; beside words they may be an aside.
    if let Some(outside) = lead.trim_end().strip_suffix('(')
        && let Some(closing) = after.bytes().take(16).position(|byte| byte == b')')
        && is_only_currency(&after[..closing])
    {
        let is_whole = is_only_currency(outside) && is_only_currency(&after[closing + 1..]);
        return if is_whole { Sign::Minus } else { Sign::Unclear };
    }
    // A triangle is a minus in Japanese accounts, and a rise or a fall elsewhere.
    if lead.trim_end().ends_with(['▲', '△', '▼', '▽']) {
        return Sign::Unclear;
    }
    // A table may put the closing bracket in a cell of its own.
    if lead.trim_end().strip_suffix('(').is_some_and(is_only_currency) && !after.contains(')') {
        return Sign::Unclear;
    }
    // Ledgers write `4.50-` for a debit, and shops for "and up".
    if after.strip_prefix('-').is_some_and(is_only_currency) { Sign::Unclear } else { Sign::Plus }
}

/// The text before the currency that ends it, if one does: `$`, `US$`, `EUR` or `Rs.`.
fn without_currency(text: &str) -> &str {
    let before_symbol = text.trim_end().trim_end_matches(is_currency_symbol);
    let code = before_symbol.strip_suffix('.').unwrap_or(before_symbol);
    let before_code = code.trim_end_matches(char::is_alphabetic);
    let letters = code[before_code.len()..].chars().count();
    if (1..=MAX_CURRENCY_LETTERS).contains(&letters) { before_code } else { before_symbol }
}

fn is_only_currency(text: &str) -> bool {
    without_currency(text).trim_end().is_empty()
}

fn is_currency_symbol(c: char) -> bool {
    matches!(c, '$' | '£'..='¥' | '\u{20a0}'..='\u{20cf}' | '֏' | '৳' | '฿' | '៛' | '﷼' | '￡' | '￥' | '￦')
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}
