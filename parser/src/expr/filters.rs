//! The filters. Each but `default` gives a null for a null, so that none can write out its name.

use std::collections::HashSet;

use bigdecimal::{BigDecimal, RoundingMode};
use creel_shared::project::percent_encode;
use minijinja::value::{Rest, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, State, Value, filters};

use super::compare::order;
use super::fail;
use super::operators::operand;
use super::values::{self, Joined, defined, items, number_in, of_number, text, unfit};
use crate::html::Document;

/// `replace` and `join` can multiply a text's length.
const LONGEST_TEXT: usize = 64 << 20;

type Made = Result<Value, Error>;
type Filter = fn(&mut State, &Value, &[Value]) -> Made;

const OWN: &[(&str, Filter)] = &[
    ("string", |_, value, rest| alone(rest, text(value)?)),
    ("lower", |_, value, rest| alone(rest, text(value)?.to_lowercase())),
    ("upper", |_, value, rest| alone(rest, text(value)?.to_uppercase())),
    ("urlencode", |_, value, rest| alone(rest, percent_encode(&text(value)?).to_string())),
    ("html_text", |state, value, rest| alone(rest, html_text(state, &text(value)?)?)),
    ("replace", |_, value, rest| replace(&text(value)?, from_args(rest)?)),
    ("join", |_, value, rest| join(value, from_args(rest)?)),
    ("_ungrouped", |_, value, _| ungrouped(value)),
    ("number", |state, value, rest| alone(rest, number(state, value)?)),
    ("int", |state, value, rest| alone(rest, rounded(&number(state, value)?, 0, RoundingMode::Down)?)),
    ("round", |_, value, rest| {
        let (decimals,): (Option<i8>,) = from_args(rest)?;
        rounded(value, decimals.unwrap_or(0), RoundingMode::HalfUp)
    }),
    ("abs", |_, value, rest| alone(rest, of_number(operand(value)?.abs())?)),
    ("sum", |_, value, rest| {
        alone(rest, of_number(present(value)?.iter().map(operand).sum::<Result<BigDecimal, _>>()?)?)
    }),
    ("sort", |_, value, rest| alone(rest, sorted(value)?)),
    ("min", |_, value, rest| alone(rest, sorted(value)?.into_iter().next())),
    ("max", |_, value, rest| alone(rest, sorted(value)?.pop())),
    ("unique", |_, value, rest| alone(rest, unique(value)?)),
    ("first", |_, value, rest| alone(rest, Some(filters::first(value)?).filter(|item| !item.is_undefined()))),
    ("last", |_, value, rest| alone(rest, Some(filters::last(value.clone())?).filter(|item| !item.is_undefined()))),
];

pub fn add_to(environment: &mut Environment) {
    let of_texts = [
        ("capitalize", Value::from_function(filters::capitalize)),
        ("title", Value::from_function(filters::title)),
        ("trim", Value::from_function(filters::trim)),
        ("split", Value::from_function(filters::split)),
    ];
    let of_lists = [
        ("length", Value::from_function(filters::length)),
        ("list", Value::from_function(filters::list)),
        ("reverse", Value::from_function(filters::reverse)),
        ("map", Value::from_function(filters::map)),
        ("select", Value::from_function(filters::select)),
        ("reject", Value::from_function(filters::reject)),
        ("selectattr", Value::from_function(filters::selectattr)),
        ("rejectattr", Value::from_function(filters::rejectattr)),
    ];
    for (name, filter) in of_texts {
        add(environment, name, move |state, value, rest| filter.call(state, &[&[text(value)?.into()], rest].concat()));
    }
    for (name, filter) in of_lists {
        add(environment, name, move |state, value, rest| {
            filter.call(state, &[std::slice::from_ref(value), rest].concat())
        });
    }
    OWN.iter().for_each(|(name, filter)| add(environment, name, filter));
    environment.add_filter("default", |value: Value, other: Option<Value>, if_empty: Option<bool>| {
        let is_absent = value.is_undefined() || value.is_none() || (if_empty == Some(true) && !value.is_true());
        if is_absent { Value::from(other) } else { value }
    });
}

fn add(
    environment: &mut Environment,
    name: &'static str,
    filter: impl Fn(&mut State, &Value, &[Value]) -> Made + Send + Sync + 'static,
) {
    environment.add_filter(name, move |state: &mut State, value: Value, rest: Rest<ValueOrKwargs>| -> Made {
        let rest: Vec<Value> = rest.0.into_iter().map(Value::from).collect();
        if value.is_none() { Ok(value) } else { filter(state, &defined(value)?, &rest) }
    });
}

fn alone(rest: &[Value], made: impl Into<Value>) -> Made {
    if rest.is_empty() { Ok(made.into()) } else { fail("a filter that takes no arguments was given one") }
}

fn html_text(state: &State, markup: &str) -> Made {
    let Ok(document) = Document::parse(markup, None) else { return fail("the markup nests too deep") };
    let text = document.root().text();
    Joined::note(&state.lookup(Joined::NAME).unwrap_or_default(), &text);
    Ok(text.trimmed().into())
}

fn within_limit(length: usize) -> Result<(), Error> {
    if length > LONGEST_TEXT { fail(format!("a text has at most {} MiB", LONGEST_TEXT >> 20)) } else { Ok(()) }
}

fn replace(whole: &str, (old, new): (&Value, &Value)) -> Made {
    let (old, new) = (text(old)?, text(new)?);
    within_limit(whole.matches(&old).count().saturating_mul(new.len()))?;
    Ok(whole.replace(&old, &new).into())
}

fn present(list: &Value) -> Result<Vec<Value>, Error> {
    Ok(items(list)?.into_iter().filter(|item| !item.is_none() && !item.is_undefined()).collect())
}

fn join(list: &Value, (between,): (Option<&str>,)) -> Made {
    let mut parts = present(list)?.iter().map(text).collect::<Result<Vec<_>, _>>()?;
    parts.retain(|part| !part.trim().is_empty());
    within_limit(parts.len().saturating_mul(between.map_or(0, str::len)))?;
    Ok(parts.join(between.unwrap_or_default()).into())
}

/// Refuses a text whose point could be grouping thousands.
fn ungrouped(value: &Value) -> Made {
    let parts = value.as_str().and_then(|text| text.trim().trim_start_matches(['-', '+']).split_once('.'));
    match parts {
        Some((whole, rest)) if rest.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') => {
            fail(format!(
                "`decimal_mark` is a comma, so {} may be in thousands; read it in an earlier column of a number type",
                values::describe(value)
            ))
        }
        _ => Ok(value.clone()),
    }
}

fn number(state: &State, value: &Value) -> Made {
    match (value.as_str(), number_in(value)) {
        (Some(text), _) => {
            Joined::note_number(&state.lookup(Joined::NAME).unwrap_or_default(), text);
            values::parse_number(text)
        }
        (_, Some(number)) => of_number(number),
        _ if value.kind() == minijinja::value::ValueKind::Bool => Ok(i64::from(value.is_true()).into()),
        _ => unfit("a number or its text", value),
    }
}

fn rounded(value: &Value, decimals: i8, mode: RoundingMode) -> Made {
    of_number(operand(value)?.with_scale_round(decimals.into(), mode).with_scale(decimals.max(0).into()))
}

fn sorted(list: &Value) -> Result<Vec<Value>, Error> {
    let mut items = present(list)?;
    // With every item like its neighbour, the order is total.
    items.windows(2).try_for_each(|pair| order(&pair[0], &pair[1]).map(drop))?;
    items.sort_by_cached_key(|item| (number_in(item), item.as_str().map(str::to_owned)));
    Ok(items)
}

fn unique(list: &Value) -> Result<Vec<Value>, Error> {
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for item in present(list)? {
        let number = number_in(&item).map(|number| number.normalized().to_string());
        if seen.insert(number.map_or_else(|| values::to_json(&item).map(|json| json.to_string()), Ok)?) {
            kept.push(item);
        }
    }
    Ok(kept)
}
