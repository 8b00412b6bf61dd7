//! A JavaScript literal as JSON.
//!
//! A part that is code, such as a call, stays in its place as a mark. It spoils a value that holds it, and no other.

use creel_shared::text::excerpt;
use oxc_ast::ast::{
    ArrayExpressionElement, Expression, LogicalOperator, NumericLiteral, ObjectPropertyKind, PropertyKind,
    UnaryOperator,
};
use oxc_span::{GetSpan, Span};
use serde_json::{Map, Value as Json};

use crate::item::Unreadable;

/// No page can have this member, since HTML has no NUL.
const CODE: &str = "\0code";
/// As for JSON, whose readers recurse.
const DEEPEST: usize = 128;
/// A float holds each whole number up to this.
const EXACT: f64 = 9_007_199_254_740_992.0;

pub fn read(expression: &Expression, script: &str, depth: usize) -> Json {
    literal(expression, script, depth + 1).unwrap_or_else(|| mark(expression.span(), script))
}

fn mark(span: Span, script: &str) -> Json {
    let code: String = span.source_text(script).chars().take(200).collect();
    Json::Object(Map::from_iter([(CODE.to_owned(), code.into())]))
}

fn literal(expression: &Expression, script: &str, depth: usize) -> Option<Json> {
    let inner = |expression: &Expression| read(expression, script, depth);
    Some(match expression {
        _ if depth > DEEPEST => return None,
        _ if expression.is_undefined() || expression.is_void() => Json::Null,
        Expression::NullLiteral(_) => Json::Null,
        Expression::BooleanLiteral(truth) => truth.value.into(),
        Expression::StringLiteral(text) if !text.lone_surrogates => text.value.as_str().into(),
        // A text that was cut inside an emoji. The parser spells each half as U+FFFD and four hex digits.
        Expression::StringLiteral(text) => {
            let mut parts = text.value.as_str().split('\u{fffd}');
            let start = parts.next()?.to_owned();
            parts.fold(start, |text, part| text + "\u{fffd}" + part.get(4..).unwrap_or_default()).into()
        }
        Expression::TemplateLiteral(template) => template.single_quasi()?.as_str().into(),
        Expression::NumericLiteral(number) => digits(number)?.parse().ok()?,
        Expression::BigIntLiteral(number) => number.value.as_str().parse().ok()?,
        Expression::UnaryExpression(unary) => match (unary.operator, inner(&unary.argument)) {
            (UnaryOperator::UnaryNegation, Json::Number(number)) => format!("-{number}").parse().ok()?,
            (UnaryOperator::UnaryPlus, number @ Json::Number(_)) => number,
            // Minifiers write true and false so.
            (UnaryOperator::LogicalNot, Json::Number(number)) => (number.as_u64()? == 0).into(),
            _ => return None,
        },
        Expression::ArrayExpression(array) => {
            let item = |item: &ArrayExpressionElement| match item {
                ArrayExpressionElement::Elision(_) => Some(Json::Null),
                item => item.as_expression().map(inner),
            };
            array.elements.iter().map(item).collect::<Option<_>>()?
        }
        Expression::ObjectExpression(object) => {
            let mut members = Map::new();
            // A spread could replace any member above it, and none below.
            let last_spread = object.properties.iter().rfind(|property| property.is_spread()).map(GetSpan::span);
            for property in &object.properties {
                let ObjectPropertyKind::ObjectProperty(property) = property else { continue };
                let value = match last_spread.filter(|spread| spread.start > property.span.start) {
                    Some(spread) => mark(spread, script),
                    None if property.kind == PropertyKind::Init => inner(&property.value),
                    None => mark(property.span, script),
                };
                members.insert(property.key.static_name()?.into_owned(), value);
            }
            members.into()
        }
        // `a = b = {…}`, and `a = a || {…}`.
        Expression::AssignmentExpression(chain) if chain.operator.is_assign() => inner(&chain.right),
        Expression::LogicalExpression(choice) if depth == 1 && choice.operator != LogicalOperator::And => {
            let is_name = choice.left.is_member_expression() || choice.left.is_identifier_reference();
            Some(inner(&choice.right)).filter(|value| is_name && (value.is_object() || value.is_array()))?
        }
        Expression::CallExpression(call) if call.arguments.len() == 1 => {
            match inner(call.arguments.first()?.as_expression()?) {
                Json::String(text) if depth == 1 && call.callee.is_specific_member_access("JSON", "parse") => {
                    serde_json::from_str(&text).ok()?
                }
                value if call.callee.is_specific_member_access("Object", "freeze") => value,
                _ => return None,
            }
        }
        _ => return None,
    })
}

/// As they are written, where they are decimal, so that none passes through a float.
fn digits(number: &NumericLiteral) -> Option<String> {
    if !number.base.is_base_10() {
        return (number.value < EXACT).then(|| format!("{:.0}", number.value));
    }
    let written = number.raw?.replace('_', "").replace(".e", "e").replace(".E", "e");
    let zero = if written.starts_with('.') { "0" } else { "" };
    Some(format!("{zero}{}", written.trim_end_matches('.')))
}

pub fn as_code(value: &Json) -> Option<Unreadable> {
    let code = value.get(CODE)?.as_str()?;
    let detail = format!("{} is code and no literal, and scripts are not run", excerpt(code));
    Some(Unreadable { text: code.to_owned(), ..super::unreadable(code, detail) })
}

/// Why this value cannot be read, if any part of it is code.
pub fn code_in(value: &Json) -> Option<Unreadable> {
    match value {
        Json::Array(items) => items.iter().find_map(code_in),
        Json::Object(members) => as_code(value).or_else(|| members.values().find_map(code_in)),
        _ => None,
    }
}
