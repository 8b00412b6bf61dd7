//! One `SELECT`, in the order that SQL gives it meaning: `FROM`, groups, `row_number()`, `DISTINCT`.

use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, NamedWindowDefinition, NamedWindowExpr, OrderByExpr, OrderBySort, Select, SelectItem,
    WindowSpec, WindowType,
};

use super::parse::name;
use super::query::Planner;
use super::term::{column, rewrite, verbatim};
use super::{Branch, Col, Group, Latest, NodeId, Operator, Result, Term, unsupported};

/// The rows so far.
pub(super) struct Rows {
    pub node: NodeId,
    pub filter: Vec<Term>,
}

impl Planner<'_> {
    pub(super) fn select(&mut self, select: &Select, order: &[OrderByExpr]) -> Result<(Branch, Vec<String>)> {
        let (node, filter, scope) = self.from(&select.from, select.selection.as_ref())?;
        let mut rows = Rows { node, filter };
        let (mut exprs, names): (Vec<&Expr>, Vec<String>) =
            select.projection.iter().map(item).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let distinct_on = if let Some(Distinct::On(keys)) = &select.distinct { &keys[..] } else { &[] };
        // An aggregate in ORDER BY alone makes the query one of groups, so these are read even where order is lost.
        exprs.extend(distinct_on.iter().chain(order.iter().map(|by| &by.expr)));
        let resolve = |expr: &Expr| scope.resolve(&with_windows_spelt_out(expr, &select.named_window)?);
        let mut terms = exprs.into_iter().map(resolve).collect::<Result<Vec<_>>>()?;

        let GroupByExpr::Expressions(keys, _) = &select.group_by else { return unsupported("GROUP BY ALL") };
        let keys = keys.iter().map(resolve).collect::<Result<_>>()?;
        rows = self.group(rows, keys, select.having.as_ref().map(resolve).transpose()?, &mut terms)?;
        rows = self.number(rows, &mut terms)?;

        let sorted = terms.split_off(names.len() + distinct_on.len());
        let keys = terms.split_off(names.len());
        match &select.distinct {
            Some(Distinct::On(_)) => rows = self.latest(rows, keys, sorted.into_iter().zip(order), None)?,
            Some(Distinct::Distinct) => {
                let keys = self.columns(terms.len());
                let distinct = std::mem::replace(&mut terms, keys.iter().map(|&key| key.into()).collect());
                let input = self.project(rows, keys.clone(), distinct)?;
                rows = Rows { node: self.distinct(input, keys)?, filter: Vec::new() };
            }
            Some(Distinct::All) | None => {}
        }
        Ok((Branch { input: rows.node, filter: rows.filter, terms }, names))
    }

    pub(super) fn project(&mut self, rows: Rows, columns: Vec<Col>, terms: Vec<Term>) -> Result<NodeId> {
        self.plan.add(columns, Operator::Select(vec![Branch { input: rows.node, filter: rows.filter, terms }]))
    }

    pub(super) fn distinct(&mut self, input: NodeId, keys: Vec<Col>) -> Result<NodeId> {
        self.plan.add(keys.clone(), Operator::Group(Group { input, keys, aggregates: Vec::new() }))
    }

    /// Takes `row_number()` out of the terms. The catalog has shown that there is no other window function.
    fn number(&mut self, rows: Rows, terms: &mut [Term]) -> Result<Rows> {
        let (number, mut found) = (self.column(), None);
        for term in terms {
            rewrite(&mut term.0, |expr| {
                let Expr::Function(function) = expr else { return Ok(()) };
                let Some(WindowType::WindowSpec(window)) = &function.over else { return Ok(()) };
                if found.get_or_insert_with(|| window.clone()) != window {
                    return unsupported("two windows in one SELECT");
                }
                *expr = verbatim(number);
                Ok(())
            })?;
        }
        let Some(WindowSpec { partition_by, order_by, .. }) = found else { return Ok(rows) };
        let order = order_by.iter().map(|by| (Term(by.expr.clone()), by));
        self.latest(rows, partition_by.into_iter().map(Term).collect(), order, Some(number))
    }

    fn latest<'e>(
        &mut self,
        rows: Rows,
        keys: Vec<Term>,
        order: impl Iterator<Item = (Term, &'e OrderByExpr)>,
        number: Option<Col>,
    ) -> Result<Rows> {
        let mut columns = self.plan[rows.node].columns.clone();
        let mut terms: Vec<Term> = columns.iter().map(|&column| column.into()).collect();
        let mut as_column = |term: Term| {
            column(&term.0).unwrap_or_else(|| {
                let made = self.column();
                columns.push(made);
                terms.push(term);
                made
            })
        };
        let mut keys: Vec<Col> = keys.into_iter().map(&mut as_column).collect();
        keys.sort();
        keys.dedup();
        let order = order.map(|(term, by)| match by.options.sort {
            Some(OrderBySort::Using(_)) => unsupported("ORDER BY with USING"),
            _ => Ok((as_column(term), by.options.to_string())),
        });
        let order = order.collect::<Result<_>>()?;
        let input = self.project(rows, columns.clone(), terms)?;
        columns.extend(number);
        let latest = Latest { input, keys, order, number, is_filtered: number.is_none() };
        Ok(Rows { node: self.plan.add(columns, Operator::Latest(latest))?, filter: Vec::new() })
    }
}

/// Postgres prints a name wherever it is not the column's own.
fn item(item: &SelectItem) -> Result<(&Expr, String)> {
    match item {
        SelectItem::ExprWithAlias { expr, alias } => Ok((expr, name(alias))),
        SelectItem::UnnamedExpr(expr) => {
            let own = match expr {
                Expr::Identifier(column) => Some(column),
                Expr::CompoundIdentifier(parts) => parts.last(),
                _ => None,
            };
            Ok((expr, own.map_or("?column?".to_owned(), name)))
        }
        _ => unsupported("a whole row as a value"),
    }
}

fn with_windows_spelt_out(expr: &Expr, windows: &[NamedWindowDefinition]) -> Result<Expr> {
    let mut expr = expr.clone();
    rewrite(&mut expr, |expr| {
        let Expr::Function(function) = expr else { return Ok(()) };
        let Some(over) = &mut function.over else { return Ok(()) };
        let mut whole = match over.clone() {
            WindowType::WindowSpec(window) => window,
            WindowType::NamedWindow(base) => WindowSpec {
                window_name: Some(base),
                partition_by: Vec::new(),
                order_by: Vec::new(),
                window_frame: None,
            },
        };
        // A window can only build on one that was defined before it.
        for NamedWindowDefinition(called, window) in windows.iter().rev() {
            if let (true, NamedWindowExpr::WindowSpec(base)) = (whole.window_name.as_ref() == Some(called), window) {
                whole.window_name.clone_from(&base.window_name);
                whole.partition_by.extend(base.partition_by.iter().cloned());
                whole.order_by.extend(base.order_by.iter().cloned());
            }
        }
        if whole.window_name.is_some() {
            return unsupported("a window that creel cannot follow");
        }
        *over = WindowType::WindowSpec(whole);
        Ok(())
    })?;
    Ok(expr)
}
