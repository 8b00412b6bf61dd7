//! What each filter and test may be given. Jinja's take more, so a habit from there is stopped before any page is read.

use minijinja::machinery::ast::{CallArg, Expr, Filter, Test};

use super::names::{self, FILTERS, TESTS};

const ANY: usize = usize::MAX;

pub fn check_filter(filter: &Filter) -> Result<(), String> {
    let (name, arguments) = (filter.name, &filter.args);
    names::check("filter", name, FILTERS)?;
    check(name, arguments)?;
    // Some take the name of another filter, or of a test, and then its arguments.
    let (what, place, known) = match name {
        "map" => ("filter", 0, FILTERS),
        "select" | "reject" => ("test", 0, TESTS),
        "selectattr" | "rejectattr" => ("test", 1, TESTS),
        _ => return Ok(()),
    };
    let Some(inner) = quoted(arguments, place) else { return Ok(()) };
    names::check(what, inner, known)?;
    check(inner, &arguments[place + 1..])
}

pub fn check_test(test: &Test) -> Result<(), String> {
    names::check("test", test.name, TESTS)?;
    check(test.name, &test.args)
}

fn check(name: &str, arguments: &[CallArg]) -> Result<(), String> {
    let (counts, usage) = match name {
        "default" => (0..=2, "(other)` or `default(other, true)"),
        "join" => (0..=1, "(between)"),
        "round" => (0..=1, "(decimals)"),
        "trim" => (0..=1, "(characters)"),
        "split" => (0..=2, "(mark)"),
        "replace" => (2..=2, "(old, new)"),
        "map" => (1..=ANY, "(filter)` or `map(attribute=name)"),
        "select" | "reject" => (0..=ANY, "(test)"),
        "selectattr" | "rejectattr" => (1..=ANY, "(name, test)"),
        "startingwith" | "endingwith" | "matching" => (1..=1, "(text)"),
        "eq" | "equalto" | "ne" | "lt" | "le" | "gt" | "ge" | "in" => (1..=1, "(other)"),
        _ => (0..=0, ""),
    };
    let stray = arguments.iter().find_map(|argument| match argument {
        CallArg::Kwarg("attribute" | "default", _) if name == "map" => None,
        CallArg::Kwarg(key, _) => Some(*key),
        _ => None,
    });
    if stray.is_some() || !counts.contains(&arguments.len()) {
        let hint = match (name, stray) {
            (_, Some("attribute")) => "; take the member first, with `map(attribute=name)`",
            ("sort", _) => "; `reverse` turns a list round",
            ("int" | "number", _) => "; for a text that means no number, set `null_if` and `default`",
            _ => "",
        };
        return Err(format!("`{name}` does not take these arguments; write `{name}{usage}`{hint}"));
    }
    if let ("matching", Some(pattern)) = (name, quoted(arguments, 0)) {
        regex::Regex::new(pattern).map_err(|why| format!("`matching` needs a regex: {why}"))?;
    }
    Ok(())
}

pub fn quoted<'t>(arguments: &'t [CallArg], place: usize) -> Option<&'t str> {
    if let CallArg::Pos(Expr::Const(constant)) = arguments.get(place)? { constant.value.as_str() } else { None }
}
