//! Values on their way into an expression and out of it. A number is an integer or a `Decimal`, and never a float.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use creel_shared::text::excerpt;
use creel_shared::value::Value as Cell;
use minijinja::value::{DynObject, Object, ObjectRepr, ValueKind};
use minijinja::{Error, ErrorKind, Value};
use serde_json::Value as Json;

use super::fail;
use crate::item::Item;
use crate::text::Text;
use crate::types::number;

#[derive(Debug)]
struct Decimal(BigDecimal);

impl Object for Decimal {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        !self.0.is_zero()
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some(self.0.cmp(&other.downcast_ref::<Self>()?.0))
    }

    fn render(self: &Arc<Self>, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.write_plain_string(out)
    }
}

/// The runs of digits that only markup parted, in the texts of one evaluation. A result that still has one, or
/// was computed from one, is as doubtful a number as its input was.
#[derive(Debug, Default)]
pub struct Joined {
    runs: Mutex<Vec<String>>,
    is_computed_with: AtomicBool,
}

impl Object for Joined {}

impl Joined {
    pub const NAME: &str = "_joined";
    /// A text with more is prose, and its first ones already keep it from being a number.
    const MOST: usize = 16;

    pub fn note(joined: &Value, text: &Text) {
        let Some(Ok(mut runs)) = joined.downcast_object_ref::<Self>().map(|joined| joined.runs.lock()) else { return };
        let whole = text.as_str();
        for (before, after) in text.seams().iter().take(Self::MOST).filter_map(|seam| whole.split_at_checked(*seam)) {
            let start = before.trim_end().trim_end_matches(char::is_numeric).len();
            let end = whole.len() - after.trim_start_matches(char::is_numeric).len();
            runs.push(whole[start..end].replace(' ', ""));
        }
    }

    pub fn note_number(joined: &Value, text: &str) {
        if let Some(joined) = joined.downcast_object_ref::<Self>().filter(|joined| joined.is_in(text)) {
            joined.is_computed_with.store(true, Relaxed);
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let text = LazyCell::new(|| text.replace(' ', ""));
        let has_run = |runs: &[String]| runs.iter().any(|run| text.contains(run.trim_start_matches('0')));
        self.is_computed_with.load(Relaxed) || self.runs.lock().is_ok_and(|runs| has_run(&runs))
    }
}

pub fn of_item(item: &Item, joined: &Value) -> Result<Value, Error> {
    if let Some(json) = item.json() {
        return of_json(json);
    }
    let text = item.text();
    Joined::note(joined, &text);
    Ok(Value::from(text.trimmed()))
}

pub fn of_cell(cell: &Cell) -> Result<Value, Error> {
    match cell {
        Cell::Integer(number) => Ok(Value::from(*number)),
        Cell::Decimal(number) => of_number(number.clone()),
        Cell::Boolean(truth) => Ok(Value::from(*truth)),
        Cell::Json(json) => of_json(json),
        Cell::List(_, cells) => cells.iter().map(of_cell).collect(),
        Cell::Text(_) | Cell::Date(_) | Cell::Timestamp(_) => Ok(Value::from(cell.to_string())),
    }
}

fn of_json(json: &Json) -> Result<Value, Error> {
    match json {
        Json::Null => Ok(Value::from(())),
        Json::Bool(truth) => Ok(Value::from(*truth)),
        Json::Number(number) => parse_number(number.as_str()),
        Json::String(text) => Ok(Value::from(text.as_str())),
        Json::Array(items) => items.iter().map(of_json).collect(),
        Json::Object(members) => {
            let pairs = members.iter().map(|(name, member)| Ok((name.as_str(), of_json(member)?)));
            pairs.collect::<Result<Vec<_>, _>>().map(Value::from_pairs)
        }
    }
}

pub fn parse_number(text: &str) -> Result<Value, Error> {
    match number::plain(text.trim()) {
        Ok(number) => of_number(number),
        Err(_) => {
            fail(format!("{} is not a plain number; read it in an earlier column of a number type", excerpt(text)))
        }
    }
}

pub fn of_number(number: BigDecimal) -> Result<Value, Error> {
    if number.digits().max(number.fractional_digit_count().unsigned_abs()) > number::MAX_DIGITS as u64 {
        return fail(format!("a number has at most {} digits", number::MAX_DIGITS));
    }
    let whole = (number.fractional_digit_count() <= 0).then(|| number.to_i64()).flatten();
    Ok(whole.map_or_else(|| Value::from_object(Decimal(number)), Value::from))
}

/// A fraction that is written in the expression counts as its digits.
pub fn number_in(value: &Value) -> Option<BigDecimal> {
    match value.downcast_object_ref::<Decimal>() {
        Some(decimal) => Some(decimal.0.clone()),
        None if value.is_number() => value.to_string().parse().ok(),
        None => None,
    }
}

pub fn defined(value: Value) -> Result<Value, Error> {
    if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(value) }
}

pub fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub fn items(value: &Value) -> Result<Vec<Value>, Error> {
    if is_list(value) { Ok(value.try_iter()?.collect()) } else { unfit("a list", value) }
}

pub fn text(value: &Value) -> Result<String, Error> {
    match value.kind() {
        ValueKind::Bool => Ok(value.is_true().to_string()),
        ValueKind::String | ValueKind::Number | ValueKind::Plain => Ok(value.to_string()),
        ValueKind::None => fail("a null has no text; write `| default('')`, or `join` a list, which leaves nulls out"),
        _ => unfit("a text", value),
    }
}

pub fn unfit<T>(wanted: &str, value: &Value) -> Result<T, Error> {
    fail(format!("it needs {wanted}, and has {}", describe(&defined(value.clone())?)))
}

pub fn describe(value: &Value) -> String {
    match value.kind() {
        ValueKind::String => format!("the text {}", excerpt(&value.to_string())),
        ValueKind::Number | ValueKind::Plain => format!("the number {value}"),
        ValueKind::Bool => value.is_true().to_string(),
        ValueKind::Seq | ValueKind::Iterable => "a list".to_owned(),
        ValueKind::Map => "an object".to_owned(),
        _ => "a null".to_owned(),
    }
}

pub fn to_json(value: &Value) -> Result<Json, Error> {
    match (value.kind(), number_in(value)) {
        (_, Some(number)) => number.to_plain_string().parse().or_else(|_| unfit("a number", value)),
        (ValueKind::None, _) => Ok(Json::Null),
        (ValueKind::Bool, _) => Ok(value.is_true().into()),
        (ValueKind::Seq | ValueKind::Iterable, _) => value.try_iter()?.map(|item| to_json(&item)).collect(),
        (ValueKind::Map, _) => {
            value.try_iter()?.map(|key| Ok((text(&key)?, to_json(&value.get_item(&key)?)?))).collect()
        }
        _ => text(value).map(Json::String),
    }
}
