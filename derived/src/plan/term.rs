//! A plan's columns, and expressions over them.

use std::convert::Infallible;
use std::fmt;
use std::ops::ControlFlow;

use sqlparser::ast::{BinaryOperator, DataType, Expr, Value, VisitMut, VisitorMut, visit_expressions};

const PREFIX: &str = "_c";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Col(pub usize);

impl fmt::Display for Col {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.0)
    }
}

/// An expression in which every column is a [`Col`]. It has no subquery.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Term(pub(super) Expr);

/// Text that is printed as it is, and that no visitor looks into.
pub(super) fn verbatim(text: impl ToString) -> Expr {
    Expr::value(Value::Placeholder(text.to_string()))
}

pub(super) fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

pub(super) fn column(expr: &Expr) -> Option<Col> {
    let Expr::Value(value) = bare(expr) else { return None };
    let Value::Placeholder(text) = &value.value else { return None };
    text.strip_prefix(PREFIX)?.parse().ok().map(Col)
}

fn counter(expr: &Expr) -> Option<Col> {
    match bare(expr) {
        Expr::Cast { expr, data_type: DataType::SmallInt(_) | DataType::Integer(_) | DataType::BigInt(_), .. } => {
            counter(expr)
        }
        other => column(other),
    }
}

/// Offers `change` each part of an expression, outermost first.
pub(super) fn rewrite<E>(expr: &mut Expr, change: impl FnMut(&mut Expr) -> Result<(), E>) -> Result<(), E> {
    struct Outermost<F>(F);
    impl<E, F: FnMut(&mut Expr) -> Result<(), E>> VisitorMut for Outermost<F> {
        type Break = E;

        fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<E> {
            (self.0)(expr).map_or_else(ControlFlow::Break, ControlFlow::Continue)
        }
    }
    expr.visit(&mut Outermost(change)).break_value().map_or(Ok(()), Err)
}

impl Term {
    /// `value` where `condition` holds, and otherwise `other` or NULL.
    pub(super) fn when(condition: Expr, value: Expr, other: Option<Expr>) -> Self {
        use sqlparser::ast::CaseWhen;
        use sqlparser::ast::helpers::attached_token::AttachedToken;
        Self(Expr::Case {
            case_token: AttachedToken::empty(),
            end_token: AttachedToken::empty(),
            operand: None,
            conditions: vec![CaseWhen { condition, result: value }],
            else_result: other.map(Box::new),
        })
    }

    pub(super) fn columns(&self) -> Vec<Col> {
        let mut found = Vec::new();
        let _ = visit_expressions(&self.0, |expr| {
            found.extend(column(expr));
            ControlFlow::<Infallible>::Continue(())
        });
        found
    }

    /// The conditions that must all hold for this one to.
    pub(super) fn conjuncts(self) -> Vec<Self> {
        let (mut waiting, mut found) = (vec![self.0], Vec::new());
        while let Some(expr) = waiting.pop() {
            match expr {
                Expr::Nested(inner) => waiting.push(*inner),
                Expr::BinaryOp { left, op: BinaryOperator::And, right } => waiting.extend([*right, *left]),
                other => found.push(Self(other)),
            }
        }
        found
    }

    /// The column that this is, or casts to text as Postgres does to compare a `varchar`.
    pub(super) fn indexed_column(&self) -> Option<Col> {
        match bare(&self.0) {
            Expr::Cast { expr, data_type: DataType::Text, .. } => column(expr),
            other => column(other),
        }
    }

    /// The column that this is, or casts to another type of whole number.
    pub(super) fn counter(&self) -> Option<Col> {
        counter(&self.0)
    }

    pub(super) fn sides_of_equality(&self) -> Option<[Self; 2]> {
        let Expr::BinaryOp { left, op: BinaryOperator::Eq, right } = bare(&self.0) else { return None };
        Some([left, right].map(|side| Self(*side.clone())))
    }

    /// The column that must be 1, if it counts from 1, for this condition to hold.
    pub(super) fn demands_first(&self) -> Option<Col> {
        use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq};
        let Expr::BinaryOp { left, op, right } = bare(&self.0) else { return None };
        match (&*bare(left).to_string(), op, &*bare(right).to_string()) {
            (_, Eq | LtEq, "1") | (_, Lt, "2") => counter(left),
            ("1", Eq | GtEq, _) | ("2", Gt, _) => counter(right),
            _ => None,
        }
    }
}

impl From<Col> for Term {
    fn from(column: Col) -> Self {
        Self(verbatim(column))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", self.0)
    }
}
