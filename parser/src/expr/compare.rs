//! Comparisons, and the tests that follow `is`. A null is neither less nor more than anything, and holds no text.

use std::cell::RefCell;
use std::cmp::Ordering;

use minijinja::value::ValueKind;
use minijinja::{Environment, Error, Value, tests};
use regex::Regex;

use super::fail;
use super::values::{self, defined, describe, is_list, items, number_in, text};

type Truth = Result<bool, Error>;
type OfOrder = fn(Ordering) -> bool;
type OfTexts = fn(&str, &str) -> Truth;

pub fn add_to(environment: &mut Environment) {
    let orders: [(_, OfOrder); 4] =
        [("lt", Ordering::is_lt), ("le", Ordering::is_le), ("gt", Ordering::is_gt), ("ge", Ordering::is_ge)];
    for (name, holds) in orders {
        environment.add_test(name, move |a: &Value, b: &Value| -> Truth {
            Ok(!a.is_none() && !b.is_none() && holds(order(a, b)?))
        });
    }
    let of_texts: [(_, OfTexts); 3] = [
        ("startingwith", |text, start| Ok(text.starts_with(start))),
        ("endingwith", |text, end| Ok(text.ends_with(end))),
        ("matching", is_match),
    ];
    for (name, holds) in of_texts {
        environment
            .add_test(name, move |a: &Value, b: &Value| -> Truth { Ok(!a.is_none() && holds(&text(a)?, &text(b)?)?) });
    }
    environment.add_test("eq", is_equal);
    environment.add_test("equalto", is_equal);
    environment.add_test("ne", |a: &Value, b: &Value| is_equal(a, b).map(|is_equal| !is_equal));
    environment.add_test("in", is_in);
    environment.add_test("none", |value: &Value| value.is_none() || value.is_undefined());
    environment.add_test("undefined", |value: &Value| value.is_none() || value.is_undefined());
    environment.add_test("defined", |value: &Value| !value.is_none() && !value.is_undefined());
    environment.add_test("number", |value: &Value| number_in(value).is_some());
    environment.add_test("sequence", is_list);
    environment.add_test("string", tests::is_string);
    environment.add_test("boolean", tests::is_boolean);
    environment.add_test("mapping", tests::is_mapping);
    environment.add_test("true", tests::is_true);
    environment.add_test("false", tests::is_false);
    environment.add_test("odd", |number: Option<i64>| number.is_some_and(|number| number % 2 != 0));
    environment.add_test("even", |number: Option<i64>| number.is_some_and(|number| number % 2 == 0));
}

pub fn order(a: &Value, b: &Value) -> Result<Ordering, Error> {
    match (number_in(a).zip(number_in(b)), a.as_str().zip(b.as_str())) {
        (Some((a, b)), _) => Ok(a.cmp(&b)),
        (_, Some((a, b))) => Ok(a.cmp(b)),
        _ => unlike(a, b),
    }
}

fn unlike<T>(a: &Value, b: &Value) -> Result<T, Error> {
    let [a, b] = [defined(a.clone())?, defined(b.clone())?].map(|value| describe(&value));
    fail(format!("it compares {a} with {b}; `| number` and `| string` turn one into the other"))
}

fn is_equal(a: &Value, b: &Value) -> Truth {
    let spells_a_number = |value: &Value| value.as_str().is_some_and(|text| values::parse_number(text).is_ok());
    match (number_in(a), number_in(b)) {
        (Some(a), Some(b)) => Ok(a == b),
        (Some(_), None) | (None, Some(_)) if spells_a_number(a) || spells_a_number(b) => unlike(a, b),
        _ => Ok(defined(a.clone())? == defined(b.clone())?),
    }
}

fn is_in(part: &Value, whole: &Value) -> Truth {
    match whole.kind() {
        ValueKind::None => Ok(false),
        ValueKind::String => Ok(!part.is_none() && text(whole)?.contains(&text(part)?)),
        ValueKind::Map => Ok(!whole.get_item(part)?.is_undefined()),
        _ => items(whole)?.iter().try_fold(false, |is_found, item| Ok(is_found || is_equal(part, item)?)),
    }
}

fn is_match(text: &str, pattern: &str) -> Truth {
    /// More than one table's expressions have, and a bound for patterns that come from a page.
    const MOST_KEPT: usize = 64;
    thread_local! {
        static COMPILED: RefCell<Vec<Regex>> = const { RefCell::new(Vec::new()) };
    }
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.iter().find(|regex| regex.as_str() == pattern) {
            return Ok(regex.is_match(text));
        }
        let regex = Regex::new(pattern).or_else(|_| values::unfit("a regex", &Value::from(pattern)))?;
        let is_match = regex.is_match(text);
        compiled.truncate(MOST_KEPT - 1);
        compiled.push(regex);
        Ok(is_match)
    })
}
