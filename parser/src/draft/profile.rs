//! What all of a column's texts have in common, and the narrowest type that reads them without a guess.
//!
//! This only proposes. The parser then reads every value, and a type that rejects one is withdrawn.

use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::LazyLock;

use creel_shared::value::{Type, Value};
use regex::{Regex, RegexSet};

use super::names::has_word;
use super::plan::{Column, steps};

const PLACEHOLDERS: &[&str] =
    &["-", "--", "–", "—", "n/a", "na", "n.a.", "null", "none", "nan", "?", "..", "...", "tba"];
/// Digits under these names are not quantities, and a later one may begin with a zero.
#[rustfmt::skip]
const CODES: &[&str] = &[
    "sku", "upc", "ean", "isbn", "gtin", "mpn", "asin", "code", "zip", "zipcode", "postcode", "postal", "plz", "phone",
    "telephone", "tel", "fax", "barcode", "version", "account", "iban", "guid", "title", "ip",
];
const FRACTIONAL: &[&str] = &["price", "cost", "amount", "rating", "lat", "latitude", "lon", "lng", "longitude"];

#[derive(Clone, Copy)]
enum Shape {
    Whole,
    Number,
    Price,
    /// Either of those two.
    Amount,
    Truth,
    Address,
    Dated,
    Timed,
    Zoned,
    LeadingZero,
    /// Its point can only be a decimal mark, or its commas only group.
    English,
    Continental,
    /// A lone mark before exactly three digits.
    Doubtful,
    Point,
    Comma,
}

static SHAPES: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    let sign = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|RON|zł|Kč|kr\.?|Ft|lei|Rs\.?|руб\.?|грн|円|元|원)";
    let amount = r"[0-9][0-9.,'\s]*";
    let price = format!(r"^(?:[A-Za-z]{{2,8}}:?\s)?[-−(]?(?:{sign}\s?-?{amount}{sign}?|{amount}-?\s?{sign})[)*]?$");
    let number = r"^(?:[-−]?[0-9]+|[-−+]?(?:[0-9]*|[0-9]{1,3}(?:[., \u{a0}\u{202f}][0-9]{3})+)[.,][0-9]+|[-−+]?[0-9]{1,3}(?:\u{a0}[0-9]{3})+)$";
    RegexSet::new([
        r"^[-−]?[0-9]{1,18}$",
        number, &price, &format!("{number}|{price}"),
        r"^(?i-u:true|false|yes|no)$",
        r"^https?://[^\s]+$",
        r"[0-9].*(?:1[6-9]|2[01])[0-9]{2}|(?:1[6-9]|2[01])[0-9]{2}[^0-9].*[0-9]",
        r"[0-9]:[0-9]{2}",
        r"[0-9]:[0-9]{2}[0-9:.]* ?(?:Z|[-+][0-9]{2}|[A-Z]{2,3}T|UTC?|GMT)",
        r"^[-−+]?0[0-9]",
        r"\.(?:[0-9]{1,2}|[0-9]{4,})[^0-9.,]*$|(?:^[^0-9]*0?|[0-9]{4})\.[0-9]|,[0-9]{3}[.,]|^-?[$£¥₹][0-9]{1,3},[0-9]{3}$",
        r",(?:[0-9]{1,2}|[0-9]{4,})[^0-9.,]*$|(?:^[^0-9]*0?|[0-9]{4}),[0-9]|\.[0-9]{3}[.,]",
        r"^[^0-9]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9]*$",
        r"\.",
        r",",
    ])
    .ok()
});
static DAY_AND_MONTH: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^([0-9]{1,2})([./-])([0-9]{1,2})[./-][0-9]{4}$").ok());
/// No number or date is longer, and so no long text need be searched.
const LONGEST_TYPED: usize = 64;

pub struct Profile {
    pub filled: usize,
    pub longest: usize,
    /// Dropped at the first repeat.
    seen: Option<HashSet<u64>>,
    /// The shapes, as bits, that every value has and that some value has.
    all: u32,
    any: u32,
    placeholders: BTreeSet<String>,
    /// The mark in dates such as `03/04/2025`, and the greatest number seen in each of their first two places.
    date_parts: Option<(String, u8, u8)>,
}

/// Which decimal mark some values prove.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

fn is_fractional(name: &str) -> bool {
    has_word(name, FRACTIONAL) && !has_word(name, &["count", "id"])
}

pub fn hash(value: &impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Profile {
    pub fn new() -> Self {
        let placeholders = BTreeSet::new();
        Self { filled: 0, longest: 0, seen: Some(HashSet::new()), all: !0, any: 0, placeholders, date_parts: None }
    }

    pub fn add(&mut self, value: &Value) {
        self.filled += 1;
        match value {
            Value::Text(text) => {
                self.seen.take_if(|seen| !seen.insert(hash(text)));
                self.add_text(text);
            }
            Value::List(_, values) => values.iter().for_each(|value| self.add_text(&value.to_string())),
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        self.longest = self.longest.max(text.len());
        if PLACEHOLDERS.iter().any(|placeholder| placeholder.eq_ignore_ascii_case(text)) {
            self.placeholders.insert(text.to_owned());
            return;
        }
        let shapes = match SHAPES.as_ref() {
            _ if self.all == 0 => 0,
            Some(shapes) if text.len() <= LONGEST_TYPED => shapes.matches(text).iter().map(|shape| 1 << shape).sum(),
            _ => {
                u32::from(text.starts_with("http") && text.contains("://") && !text.contains(' '))
                    << Shape::Address as u32
            }
        };
        (self.all, self.any) = (self.all & shapes, self.any | shapes);
        if let Some(parts) = DAY_AND_MONTH.as_ref().filter(|_| self.all(Shape::Dated)).and_then(|it| it.captures(text))
        {
            let (_, first, second) = self.date_parts.get_or_insert_with(|| (parts[2].to_owned(), 0, 0));
            *first = parts[1].parse().unwrap_or(0).max(*first);
            *second = parts[3].parse().unwrap_or(0).max(*second);
        }
    }

    fn all(&self, shape: Shape) -> bool {
        self.any(shape) && self.all & (1 << shape as u32) != 0
    }

    fn any(&self, shape: Shape) -> bool {
        self.any & (1 << shape as u32) != 0
    }

    pub fn is_unique(&self) -> bool {
        self.seen.is_some()
    }

    pub fn has_placeholders(&self) -> bool {
        !self.placeholders.is_empty()
    }

    pub fn mark(&self) -> Option<Mark> {
        match (self.any(Shape::English), self.any(Shape::Continental)) {
            _ if !self.all(Shape::Amount) => None,
            (true, false) => Some(Mark::Point),
            (false, true) => Some(Mark::Comma),
            _ => None,
        }
    }

    /// `usual` is the mark that the table's other columns agree on.
    pub fn give_type(&self, column: &mut Column, usual: Option<Mark>) {
        let name = column.name.replace(|c: char| c.is_ascii_digit(), "");
        let is_code = has_word(&name, CODES) || self.any(Shape::LeadingZero);
        let is_price =
            self.all(Shape::Amount) && (self.any(Shape::Price) || (has_word(&name, &["price", "cost"]) && !is_code));
        let may_have_fractions = is_fractional(&name);
        column.kind = match column.hint {
            Some(Type::Money) => self.number(column, Type::Money, usual),
            Some(Type::Integer) if may_have_fractions => Type::Decimal,
            Some(hint) => hint,
            None if self.all(Shape::Address) => Type::Url,
            None if self.all(Shape::Truth) => Type::Boolean,
            None if is_price => self.number(column, Type::Money, usual),
            None if self.all(Shape::Number) && is_code => Type::Text,
            None if self.all(Shape::Whole) && !may_have_fractions => Type::Integer,
            // Too many digits for a quantity.
            None if self.all(Shape::Number)
                && self.longest > 18
                && !self.any(Shape::Point)
                && !self.any(Shape::Comma) =>
            {
                Type::Text
            }
            None if self.all(Shape::Number) && self.date_parts.is_none() => self.number(column, Type::Decimal, usual),
            None if self.all(Shape::Dated) => self.time(column),
            None => Type::Text,
        };
        if !matches!(column.kind, Type::Text | Type::Json) && self.has_placeholders() {
            column.conventions.push(steps("null_if", &Vec::from_iter(&self.placeholders)));
        }
    }

    fn number(&self, column: &mut Column, kind: Type, usual: Option<Mark>) -> Type {
        let is_mixed = self.any(Shape::English) && self.any(Shape::Continental);
        let mark = self.mark().or(usual.filter(|_| self.any(Shape::Doubtful) && !is_mixed));
        let has_fractions = match mark {
            None if self.any(Shape::Doubtful) => {
                let keys = format!("type = \"{kind}\" and decimal_mark = \".\" or \",\"");
                column.note = Some(format!("Text, since the mark in 1,299 or 1.299 could be either kind. Set {keys}."));
                return Type::Text;
            }
            None => true,
            Some(Mark::Point) => {
                let is_needed = kind == Type::Money && self.any(Shape::Doubtful) && self.any(Shape::Point);
                column.conventions.extend(is_needed.then(|| r#"decimal_mark = ".""#.to_owned()));
                self.any(Shape::Point)
            }
            Some(Mark::Comma) => {
                column.conventions.push(r#"decimal_mark = ",""#.to_owned());
                self.any(Shape::Comma)
            }
        };
        if kind == Type::Decimal && !has_fractions && !is_fractional(&column.name) { Type::Integer } else { kind }
    }

    fn time(&self, column: &mut Column) -> Type {
        match &self.date_parts {
            Some((mark, 13.., ..=12)) => column.conventions.push(format!("format = \"%d{mark}%m{mark}%Y\"")),
            Some((mark, ..=12, 13..)) => column.conventions.push(format!("format = \"%m{mark}%d{mark}%Y\"")),
            _ => {}
        }
        if !self.any(Shape::Timed) {
            return Type::Date;
        }
        if !self.all(Shape::Zoned) {
            column.note = Some("A time with no offset is read as UTC, unless you set `timezone`.".to_owned());
        }
        Type::Timestamp
    }
}
