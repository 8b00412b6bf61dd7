//! Text and JSON to typed values: right or refused, never a guess.
//!
//! Every value made here fits its Postgres column, since one that did not would fail a whole run's COPY.

pub mod json;
mod money;
pub mod number;
mod time;

use bigdecimal::BigDecimal;
use creel_shared::project::{Column, Literal, LiteralKind};
use creel_shared::reading::Reason;
use creel_shared::text::excerpt;
use creel_shared::value::{Type, Value};
use url::Url;

pub use number::Marks;

use crate::item::Item;
use crate::select::Selection;
use crate::text::Text;

#[rustfmt::skip]
const BOOLEANS: [(&str, bool); 8] =
    [("true", true), ("false", false), ("yes", true), ("no", false), ("y", true), ("n", false), ("1", true), ("0", false)];

/// Why a value was not read, and what would settle it.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub reason: Reason,
    pub detail: String,
}

impl Refusal {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into() }
    }

    fn of(text: &str, reason: Reason, what: &str) -> Self {
        Self::new(reason, format!("{} {what}", excerpt(text)))
    }
}

/// Gives nothing only for a text that spells JSON's null.
pub fn read(column: &Column, item: &Item, selection: &Selection, marks: &mut Marks) -> Result<Option<Value>, Refusal> {
    let value = match item {
        Item::Json(value) if column.kind == Type::Json => json::storable(value.as_ref().clone()),
        Item::Json(value) if value.is_number() && column.kind.is_number() => {
            typed_number(column, &value.to_string(), column.scale)
        }
        Item::Json(value) if (value.is_array() || value.is_object()) && column.kind != Type::Text => {
            Err(not_a_scalar(column, item))
        }
        Item::Json(value) if !value.is_string() && column.kind == Type::Url => Err(not_a_scalar(column, item)),
        Item::Time(iso) if column.kind.is_time() => time::read(column, None, iso, None),
        _ => read_text(column, &item.text(), marks, Some(selection)),
    }?;
    Ok(Some(value).filter(|value| !matches!(value, Value::Json(json) if json.is_null())))
}

/// Reads a value of the source file. TOML's own numbers and dates mean the same whatever the site's conventions.
pub fn read_literal(column: &Column, literal: &Literal) -> Result<Value, Refusal> {
    let text = Text::new(literal.text.as_str());
    let as_on_a_page = || read_text(column, &text, &mut Marks::default(), None);
    match literal.kind {
        LiteralKind::Number if column.kind.is_number() => typed_number(column, text.trimmed(), None),
        LiteralKind::Text if column.kind.is_time() && text.as_str().contains('-') => {
            time::read(column, None, text.trimmed(), None).or_else(|_| as_on_a_page())
        }
        LiteralKind::Text if column.kind == Type::Json => {
            as_on_a_page().or_else(|_| json::storable(text.as_str().into()))
        }
        _ => as_on_a_page(),
    }
}

/// With no page, the text is the source file's, which gives values as they are to be stored.
fn read_text(column: &Column, found: &Text, marks: &mut Marks, page: Option<&Selection>) -> Result<Value, Refusal> {
    let (text, scale) = (found.trimmed(), page.and(column.scale));
    match column.kind {
        Type::Text => Ok(Value::Text(text.to_owned())),
        Type::Integer | Type::Decimal | Type::Money if found.has_seam() => Err(Refusal::of(
            text,
            Reason::AmbiguousNumber,
            "has digits that run across elements with no mark; select one element, or an `attr` with the number",
        )),
        Type::Integer | Type::Decimal => fit(column, text, number::read(text, column.into(), marks)?, scale),
        Type::Money => fit(column, text, money::read(text, column.into(), marks)?, scale),
        Type::Boolean => match BOOLEANS.iter().find(|(word, _)| word.eq_ignore_ascii_case(text)) {
            Some(&(_, truth)) => Ok(Value::Boolean(truth)),
            None => Err(Refusal::of(text, Reason::BadBoolean, "is not true, false, yes, no, y, n, 1 or 0; use `map`")),
        },
        Type::Date | Type::Timestamp => time::read(column, column.format.as_ref(), text, page),
        Type::Url => match page.map_or_else(|| Url::parse(text), |page| page.body.resolve(text)) {
            Ok(url) => Ok(Value::Text(creel_shared::secret::shown(&url).into_owned())),
            Err(why) => Err(Refusal::of(text, Reason::BadUrl, &format!("is not a URL: {why}"))),
        },
        Type::Json => json::storable(json::parse(text)?),
    }
}

/// A number that JSON or TOML has typed, whose point is always the decimal mark.
fn typed_number(column: &Column, text: &str, scale: Option<i8>) -> Result<Value, Refusal> {
    fit(column, text, number::plain(text).map_err(|flaw| flaw.refusal(text))?, scale)
}

fn fit(column: &Column, text: &str, number: BigDecimal, scale: Option<i8>) -> Result<Value, Refusal> {
    let number = number::scaled(number, scale.unwrap_or(0));
    if column.kind == Type::Integer {
        number::whole(text, &number).map(Value::Integer)
    } else {
        Ok(Value::Decimal(number))
    }
}

fn not_a_scalar(column: &Column, item: &Item) -> Refusal {
    let reason = match column.kind {
        Type::Integer | Type::Decimal | Type::Money => Reason::BadNumber,
        Type::Boolean => Reason::BadBoolean,
        Type::Date | Type::Timestamp => Reason::BadDate,
        Type::Url => Reason::BadUrl,
        Type::Text | Type::Json => Reason::BadJson,
    };
    Refusal::of(item.text().trimmed(), reason, &format!("is not one {} value; narrow `json`", column.kind))
}
