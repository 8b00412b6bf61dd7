//! An XPath 1.0 expression. Its functions are checked here, since the evaluator only finds out on a page.

use std::ops::RangeInclusive;

use xpath_eval::{Axis, Expr, FilterExpr, FunctionCall, LocationPath, NodeTest, PathExpr, PrimaryExpr};

use super::pattern::{self, Compiled};
use super::toml_file::Node;
use crate::text::{counted, suggestion};

/// With how many arguments each may be called.
#[rustfmt::skip]
const FUNCTIONS: [(&str, RangeInclusive<usize>); 27] = [
    ("last", 0..=0), ("position", 0..=0), ("count", 1..=1), ("id", 1..=1), ("local-name", 0..=1),
    ("namespace-uri", 0..=1), ("name", 0..=1), ("string", 0..=1), ("concat", 2..=usize::MAX), ("starts-with", 2..=2),
    ("contains", 2..=2), ("substring-before", 2..=2), ("substring-after", 2..=2), ("substring", 2..=3),
    ("string-length", 0..=1), ("normalize-space", 0..=1), ("translate", 3..=3), ("boolean", 1..=1), ("not", 1..=1),
    ("true", 0..=0), ("false", 0..=0), ("lang", 1..=1), ("number", 0..=1), ("sum", 1..=1), ("floor", 1..=1),
    ("ceiling", 1..=1), ("round", 1..=1),
];

/// A path that opens with `//` looks within its row, as every selector does. As XPath has it, each row would
/// silently get the first row's value.
#[derive(Debug, Clone)]
pub struct XPath(pub Expr);

impl XPath {
    pub(super) fn read(node: &Node) -> Option<Compiled<Self>> {
        pattern::compile(node, "an XPath 1.0 expression", |text| {
            let mut expression = xpath_eval::parse(text).map_err(|why| why.to_string())?;
            prepare(&mut expression, true).map(|()| Self(expression))
        })
    }

    pub(super) fn starts_at_the_root(&self) -> bool {
        matches!(&self.0, Expr::Path(PathExpr::Location(path)) if path.is_absolute)
    }
}

/// Inside a predicate the context is no longer the row, and `//` keeps its usual meaning.
fn prepare(expression: &mut Expr, is_at_row: bool) -> Result<(), String> {
    match expression {
        Expr::Or(left, right)
        | Expr::And(left, right)
        | Expr::Union(left, right)
        | Expr::Equality(left, _, right)
        | Expr::Relational(left, _, right)
        | Expr::Additive(left, _, right)
        | Expr::Multiplicative(left, _, right) => prepare(left, is_at_row).and(prepare(right, is_at_row)),
        Expr::Negate(inner) => prepare(inner, is_at_row),
        Expr::Path(PathExpr::Location(path)) => prepare_path(path, is_at_row),
        Expr::Path(PathExpr::Filter(filter)) => prepare_filter(filter, is_at_row),
        Expr::Path(PathExpr::FilterLocation(filter, path)) => {
            prepare_filter(filter, is_at_row).and(prepare_path(path, false))
        }
    }
}

fn prepare_path(path: &mut LocationPath, is_at_row: bool) -> Result<(), String> {
    let first = path.steps.first();
    if is_at_row && first.is_some_and(|step| step.axis == Axis::DescendantOrSelf && step.node_test == NodeTest::Node) {
        path.is_absolute = false;
    }
    path.steps.iter_mut().flat_map(|step| &mut step.predicates).try_for_each(|predicate| prepare(predicate, false))
}

fn prepare_filter(filter: &mut FilterExpr, is_at_row: bool) -> Result<(), String> {
    match &mut filter.primary {
        PrimaryExpr::Variable(name) => return Err(format!("there are no variables, such as ${}", name.local)),
        PrimaryExpr::Parenthesized(inner) => prepare(inner, is_at_row)?,
        PrimaryExpr::Function(call) => {
            check_call(call)?;
            call.args.iter_mut().try_for_each(|argument| prepare(argument, is_at_row))?;
        }
        PrimaryExpr::Literal(_) | PrimaryExpr::Number(_) => {}
    }
    filter.predicates.iter_mut().try_for_each(|predicate| prepare(predicate, false))
}

fn check_call(FunctionCall { name, args }: &FunctionCall) -> Result<(), String> {
    let local = &name.local;
    match FUNCTIONS.iter().find(|(known, _)| name.prefix.is_none() && known == local) {
        Some((_, allowed)) if allowed.contains(&args.len()) => Ok(()),
        Some(_) => Err(format!("{local}() does not take {}", counted(args.len(), "argument"))),
        None => Err(format!("it has no function {local}(); {}", suggestion(local, FUNCTIONS.map(|(name, _)| name)))),
    }
}
