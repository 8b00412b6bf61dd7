//! Arithmetic, joining and slicing: exact, or an error.

use bigdecimal::{BigDecimal, Signed, ToPrimitive, Zero};
use minijinja::{Environment, Error, Value};

use super::fail;
use super::values::{self, is_list, items, number_in, of_number, text, unfit};

const NO_FLOATS: &str = "it would compute with a float, which loses digits; use whole numbers, `//`, and the column's \
                         `scale`, such as -2 for hundredths";
const HIGHEST_POWER: u8 = 100;

type Made = Result<Value, Error>;

pub fn add_to(environment: &mut Environment) {
    environment.add_filter("_add", add);
    environment.add_filter("_subtract", |a: &Value, b: &Value| of_number(operand(a)? - operand(b)?));
    environment.add_filter("_multiply", multiply);
    environment.add_filter("_divide", |_: &Value, _: &Value| fail::<Value>(NO_FLOATS));
    environment.add_filter("_quotient", |a: &Value, b: &Value| of_number(divide(a, b)?.0));
    environment.add_filter("_remainder", |a: &Value, b: &Value| of_number(divide(a, b)?.1));
    environment.add_filter("_power", power);
    environment.add_filter("_negate", negate);
    environment.add_filter("_concat", |a: &Value, b: &Value| Ok::<_, Error>(text(a)? + &text(b)?));
    environment.add_filter("_slice", slice);
}

pub fn operand(value: &Value) -> Result<BigDecimal, Error> {
    match number_in(value) {
        Some(_) if value.is_number() && !value.is_integer() => fail(NO_FLOATS),
        Some(number) => Ok(number),
        None if value.as_str().is_some() => {
            fail(format!("it needs a number, and has {}; add `| number`", values::describe(value)))
        }
        None => unfit("a number", value),
    }
}

/// `+` does not join texts, since `'1' + '2'` was surely meant to be 3.
fn add(a: &Value, b: &Value) -> Made {
    let is_number = |text: &str| values::parse_number(text).is_ok();
    match (a.as_str(), b.as_str()) {
        (Some(a), Some(b)) if !is_number(a) || !is_number(b) => Ok(Value::from([a, b].concat())),
        _ if is_list(a) && is_list(b) => Ok(items(a)?.into_iter().chain(items(b)?).collect()),
        _ => of_number(operand(a)? + operand(b)?),
    }
}

/// The product keeps the decimals of both, so that 19.90 × 1 is not written 19.9.
fn multiply(a: &Value, b: &Value) -> Made {
    let (a, b) = (operand(a)?, operand(b)?);
    let decimals = a.fractional_digit_count() + b.fractional_digit_count();
    of_number((a * b).with_scale(decimals))
}

/// Rounds down, as Python does.
fn divide(a: &Value, b: &Value) -> Result<(BigDecimal, BigDecimal), Error> {
    let (a, b) = (operand(a)?, operand(b)?);
    if b.is_zero() {
        return fail("it divides by zero");
    }
    let decimals = a.fractional_digit_count().max(b.fractional_digit_count());
    let [top, bottom] = [a, b].map(|number| number.with_scale(decimals).into_bigint_and_exponent().0);
    let (mut quotient, mut rest) = (&top / &bottom, &top % &bottom);
    if !rest.is_zero() && rest.is_negative() != bottom.is_negative() {
        (quotient, rest) = (quotient - 1, rest + bottom);
    }
    Ok((quotient.into(), BigDecimal::new(rest, decimals)))
}

fn power(base: &Value, exponent: &Value) -> Made {
    let times = Some(operand(exponent)?).filter(BigDecimal::is_integer).and_then(|times| times.to_u8());
    match times.filter(|times| *times <= HIGHEST_POWER) {
        Some(times) => (0..times).try_fold(Value::from(1), |product, _| multiply(&product, base)),
        None => unfit(&format!("a whole power from 0 to {HIGHEST_POWER}"), exponent),
    }
}

fn negate(value: &Value) -> Made {
    match f64::try_from(value.clone()) {
        Ok(fraction) if !value.is_integer() => Ok(Value::from(-fraction)),
        _ => of_number(-operand(value)?),
    }
}

fn slice(value: &Value, start: Option<i64>, stop: Option<i64>, step: Option<usize>) -> Made {
    fn part<T>(all: Vec<T>, [start, stop]: [Option<i64>; 2], step: usize) -> impl Iterator<Item = T> {
        let length = all.len();
        let place = |bound: i64| {
            let distance = usize::try_from(bound.unsigned_abs()).unwrap_or(usize::MAX);
            if bound < 0 { length.saturating_sub(distance) } else { distance }
        };
        all.into_iter().take(stop.map_or(length, place)).skip(start.map_or(0, place)).step_by(step)
    }
    let (bounds, step) = ([start, stop], step.unwrap_or(1));
    match value.as_str() {
        _ if step == 0 => fail("a slice's step is at least 1"),
        _ if value.is_none() => Ok(value.clone()),
        Some(text) => Ok(Value::from(part(text.chars().collect(), bounds, step).collect::<String>())),
        None => Ok(part(items(value)?, bounds, step).collect()),
    }
}
