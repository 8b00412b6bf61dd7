//! Whole queries: CTEs, views, `UNION ALL` and `VALUES`.

use std::rc::Rc;

use sqlparser::ast::{Cte, OrderByExpr, OrderByKind, Query, SetExpr, SetOperator, SetQuantifier, TableAlias};

use super::parse::{self, name};
use super::scope::Scope;
use super::{Branch, Col, NodeId, Operator, Plan, Result, unsupported};
use crate::catalog::Relation;

pub(super) struct Planner<'a> {
    pub relations: &'a [Relation],
    pub plan: Plan,
    /// Those in reach, the innermost last.
    ctes: Vec<Rc<Cte>>,
    columns_made: usize,
}

/// A node, and what the query calls its columns.
pub(super) struct Named {
    pub node: NodeId,
    pub names: Vec<String>,
}

impl<'a> Planner<'a> {
    pub fn new(relations: &'a [Relation]) -> Self {
        Self { relations, plan: Plan::default(), ctes: Vec::new(), columns_made: 0 }
    }

    pub fn column(&mut self) -> Col {
        self.columns_made += 1;
        Col(self.columns_made)
    }

    pub fn columns(&mut self, count: usize) -> Vec<Col> {
        (0..count).map(|_| self.column()).collect()
    }

    /// The definition itself, or a view.
    pub fn text(&mut self, printed: &str) -> Result<Named> {
        self.among(Vec::new(), &parse::query(printed)?)
    }

    pub fn cte(&mut self, called: &str) -> Option<Result<Named>> {
        let place = self.ctes.iter().rposition(|cte| name(&cte.alias.name) == called)?;
        let cte = self.ctes[place].clone();
        Some(self.among(self.ctes[..place].to_vec(), &cte.query).map(|named| named.renamed(Some(&cte.alias))))
    }

    pub fn query(&mut self, query: &Query) -> Result<Named> {
        self.among(self.ctes.clone(), query)
    }

    fn among(&mut self, mut ctes: Vec<Rc<Cte>>, query: &Query) -> Result<Named> {
        if query.limit_clause.is_some() || query.fetch.is_some() {
            return unsupported("LIMIT or OFFSET");
        }
        if !query.locks.is_empty() {
            return unsupported("a locking clause");
        }
        if let Some(with) = &query.with {
            if with.recursive {
                return unsupported("WITH RECURSIVE");
            }
            ctes.extend(with.cte_tables.iter().cloned().map(Rc::new));
        }
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            Some(OrderByKind::Expressions(order)) => &order[..],
            _ => &[],
        };
        let outer = std::mem::replace(&mut self.ctes, ctes);
        let planned = self.branches(&query.body, order);
        self.ctes = outer;
        let (branches, names) = planned?;
        let columns = self.columns(names.len());
        Ok(Named { node: self.plan.add(columns, Operator::Select(branches))?, names })
    }

    fn branches(&mut self, body: &SetExpr, order: &[OrderByExpr]) -> Result<(Vec<Branch>, Vec<String>)> {
        let Named { node, names } = match body {
            SetExpr::Select(select) => return self.select(select, order).map(|(branch, names)| (vec![branch], names)),
            SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier: SetQuantifier::All, right } => {
                let (mut branches, names) = self.branches(left, &[])?;
                branches.extend(self.branches(right, &[])?.0);
                return Ok((branches, names));
            }
            SetExpr::SetOperation { op: SetOperator::Union, .. } => {
                return unsupported("UNION; SELECT DISTINCT over UNION ALL is incremental");
            }
            SetExpr::SetOperation { op, .. } => return unsupported(op.to_string()),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::Values(values) => {
                for value in values.rows.iter().flat_map(|row| row.iter()) {
                    Scope::default().resolve(value)?;
                }
                let columns = self.columns(values.rows.first().map_or(0, |row| row.len()));
                let names = (1..=columns.len()).map(|place| format!("column{place}")).collect();
                let list = Vec::from_iter(columns.iter().map(Col::to_string)).join(", ");
                let rows = Operator::Constant(format!("SELECT * FROM ({values}) v ({list})"));
                Named { node: self.plan.add(columns, rows)?, names }
            }
            _ => return unsupported("a statement that is no SELECT"),
        };
        let terms = self.plan[node].columns.iter().map(|&column| column.into()).collect();
        Ok((vec![Branch { input: node, filter: Vec::new(), terms }], names))
    }
}

impl Named {
    pub fn renamed(mut self, alias: Option<&TableAlias>) -> Self {
        for (old, new) in self.names.iter_mut().zip(alias.iter().flat_map(|alias| &alias.columns)) {
            *old = name(&new.name);
        }
        self
    }
}
