//! The clock and chance, as far as a query's text shows them. The catalog is asked later about all other functions.

use sqlparser::ast::ObjectName;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::Flaw;
use super::statement::{folded, is_one_of, line};

const OF_THE_CLOCK: [&str; 10] = [
    "now",
    "current_date",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
    "clock_timestamp",
    "statement_timestamp",
    "transaction_timestamp",
    "timeofday",
];
const OF_CHANCE: [&str; 12] = [
    "random",
    "random_normal",
    "array_sample",
    "array_shuffle",
    "gen_random_bytes",
    "gen_random_uuid",
    "uuid_generate_v1",
    "uuid_generate_v1mc",
    "uuid_generate_v4",
    "uuidv4",
    "uuidv7",
    "nextval",
];
pub(crate) const MOVING_TIMES: [&str; 4] = ["now", "today", "yesterday", "tomorrow"];
const TIME_TYPES: [&str; 5] = ["date", "time", "timetz", "timestamp", "timestamptz"];
const USE_A_VIEW: &str = "depends on the clock, so no table can stay equal to this query; \
                          keep the time as a column, and compare it in a view or when you query";

/// Whether the built-in function of this name reads the clock.
pub(crate) fn is_read_by(function: &str, arguments: usize) -> bool {
    OF_THE_CLOCK.contains(&function) || (function == "age" && arguments == 1)
}

pub(super) fn in_call(name: &ObjectName, arguments: usize) -> Option<Flaw> {
    let function = match Vec::from_iter(name.0.iter().filter_map(|part| part.as_ident()))[..] {
        [function] => function,
        [schema, function] if folded(&schema.value, schema.quote_style) == "pg_catalog" => function,
        _ => return None,
    };
    let why = match folded(&function.value, function.quote_style).as_str() {
        "age" if arguments == 1 => format!("`age` with one argument {USE_A_VIEW}"),
        name if is_read_by(name, arguments) => format!("`{name}` {USE_A_VIEW}"),
        name if OF_CHANCE.contains(&name) => format!(
            "`{name}` gives another value at each call, so no table can stay equal to this query; \
             compute the value from the row, as with md5()"
        ),
        _ => return None,
    };
    Some(Flaw::at(function.span.start.line, why))
}

/// Postgres turns such a string into a fixed time as it reads the query, so only the text can show it.
pub(super) fn in_strings(code: &[TokenWithSpan], flaws: &mut Vec<Flaw>, doubts: &mut Vec<Flaw>) {
    for (place, token) in code.iter().enumerate() {
        let Some(word) = moving_time(&token.token) else { continue };
        let before = || code[..place].iter().rev().map(|token| &token.token);
        let after = code[place + 1..].iter().map(|token| &token.token);
        let is_ordered = |token: &Token| {
            matches!(token, Token::Lt | Token::LtEq | Token::Gt | Token::GtEq) || is_one_of(token, &["between"])
        };
        if is_typed(before()) || is_cast(before(), after.clone()) {
            flaws.push(Flaw::at(line(token), format!("'{word}' as a date or time {USE_A_VIEW}")));
        } else if before().take(1).chain(after.take(1)).any(is_ordered) {
            doubts.push(Flaw::at(line(token), format!("if '{word}' is read as a date or time, it {USE_A_VIEW}")));
        }
    }
}

fn moving_time(token: &Token) -> Option<&'static str> {
    let text = match token {
        Token::SingleQuotedString(text) | Token::EscapedStringLiteral(text) => text,
        Token::DollarQuotedString(text) => &text.value,
        _ => return None,
    };
    MOVING_TIMES.into_iter().find(|time| text.split_whitespace().any(|word| word.eq_ignore_ascii_case(time)))
}

/// `date 'now'`, `date('now')` or `timestamp(0) with time zone 'now'`, read backwards.
fn is_typed<'a>(mut before: impl Iterator<Item = &'a Token>) -> bool {
    let is_filler = |token: &Token| {
        matches!(token, Token::LParen | Token::RParen | Token::Number(..)) || is_one_of(token, &["zone"])
    };
    before.find(|token| !is_filler(token)).is_some_and(|token| is_one_of(token, &TIME_TYPES))
}

/// `'now'::date`, `'now'::text::date` or `CAST('now' AS date)`, but not the column `'now' AS date`.
fn is_cast<'a>(mut before: impl Iterator<Item = &'a Token>, mut after: impl Iterator<Item = &'a Token>) -> bool {
    let is_in_cast = before.nth(1).is_some_and(|token| is_one_of(token, &["cast"]));
    while after.next().is_some_and(|token| *token == Token::DoubleColon || (is_in_cast && is_one_of(token, &["as"]))) {
        let name = after.find(|token| **token != Token::Period && !is_one_of(token, &["pg_catalog"]));
        if name.is_some_and(|name| is_one_of(name, &TIME_TYPES)) {
            return true;
        }
    }
    false
}
