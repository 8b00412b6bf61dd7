//! `FROM` and `WHERE`: tables, subqueries and joins.
//!
//! Inner joins are put in an order where each has a condition, since a join's change is written out in full and
//! that of a cross product is vast.

use sqlparser::ast::{BinaryOperator, Expr, JoinConstraint, JoinOperator, ObjectName, TableFactor, TableWithJoins};

use super::parse::name;
use super::query::{Named, Planner};
use super::scope::Scope;
use super::term::verbatim;
use super::{Col, Join, NodeId, Operator, Result, Term, unsupported};

/// The cross product of some nodes, under some conditions.
#[derive(Default)]
struct Product {
    nodes: Vec<NodeId>,
    conditions: Vec<Term>,
    scope: Scope,
}

impl Product {
    fn and(mut self, other: Self) -> Self {
        self.nodes.extend(other.nodes);
        self.conditions.extend(other.conditions);
        Self { scope: self.scope.and(other.scope), ..self }
    }
}

impl Planner<'_> {
    /// Gives the joined rows, the conditions that they have yet to meet, and their names.
    pub(super) fn from(
        &mut self,
        from: &[TableWithJoins],
        filter: Option<&Expr>,
    ) -> Result<(NodeId, Vec<Term>, Scope)> {
        let mut product = Product::default();
        for item in from {
            product = product.and(self.joined(item)?);
        }
        if let Some(filter) = filter {
            product.conditions.extend(product.scope.resolve(filter)?.conjuncts());
        }
        let (node, conditions) = self.multiply(product.nodes, product.conditions)?;
        Ok((node, conditions, product.scope))
    }

    fn joined(&mut self, item: &TableWithJoins) -> Result<Product> {
        let mut left = self.factor(&item.relation)?;
        for join in &item.joins {
            let (constraint, keeps_left) = match &join.join_operator {
                JoinOperator::Join(on) | JoinOperator::CrossJoin(on) => (on, false),
                JoinOperator::Left(on) => (on, true),
                JoinOperator::Right(_) => return unsupported("RIGHT JOIN; a LEFT JOIN is incremental"),
                _ => return unsupported("FULL JOIN"),
            };
            let right = self.factor(&join.relation)?;
            let on = conditions(constraint, &mut left.scope, &right.scope)?;
            if keeps_left {
                left = self.left_join(left, right, on)?;
            } else {
                left = left.and(right);
                left.conditions.extend(on);
            }
        }
        Ok(left)
    }

    fn left_join(&mut self, left: Product, right: Product, mut on: Vec<Term>) -> Result<Product> {
        let scope = left.scope.and(right.scope);
        let (left, conditions) = self.multiply(left.nodes, left.conditions)?;
        let (right, of_right) = self.multiply(right.nodes, right.conditions)?;
        on.extend(of_right);
        self.plan.note_conditions(right, &on);
        Ok(Product { nodes: vec![self.join(Join { left, right, keeps_left: true, on })?], conditions, scope })
    }

    /// Gives back the conditions that no join took.
    fn multiply(&mut self, mut nodes: Vec<NodeId>, mut conditions: Vec<Term>) -> Result<(NodeId, Vec<Term>)> {
        if nodes.is_empty() {
            nodes.push(self.plan.add(Vec::new(), Operator::Constant("SELECT".to_owned()))?);
        }
        nodes.iter().for_each(|&node| self.plan.note_conditions(node, &conditions));
        let mut left = nodes.remove(0);
        while !nodes.is_empty() {
            let has = |node: NodeId, column: &Col| self.plan[node].columns.contains(column);
            let fits = |term: &Term, right| term.columns().iter().all(|column| has(left, column) || has(right, column));
            let reads = |term: &Term, node| term.columns().iter().any(|column| has(node, column));
            let links = |term: &Term, right| fits(term, right) && reads(term, left) && reads(term, right);
            let linked = nodes.iter().position(|&right| conditions.iter().any(|term| links(term, right)));
            let right = nodes.remove(linked.unwrap_or(0));
            let on = conditions.extract_if(.., |term| fits(term, right)).collect();
            left = self.join(Join { left, right, keeps_left: false, on })?;
        }
        Ok((left, conditions))
    }

    fn join(&mut self, join: Join) -> Result<NodeId> {
        let columns = [join.left, join.right].map(|side| self.plan[side].columns.clone()).concat();
        self.plan.add(columns, Operator::Join(join))
    }

    fn factor(&mut self, factor: &TableFactor) -> Result<Product> {
        let (named, own_name, alias) = match factor {
            TableFactor::Table { inheritance: Some(_), .. } => return unsupported("ONLY"),
            TableFactor::Table { sample: Some(_), .. } => return unsupported("TABLESAMPLE"),
            TableFactor::Table { name: table, alias, args: None, .. } => {
                let parts = parts(table);
                (self.table(&parts)?, parts.last().cloned(), alias)
            }
            TableFactor::Derived { lateral: true, .. } => return unsupported("LATERAL"),
            TableFactor::Derived { subquery, alias, .. } => (self.query(subquery)?, None, alias),
            TableFactor::NestedJoin { table_with_joins, alias: None } => return self.joined(table_with_joins),
            TableFactor::NestedJoin { table_with_joins, alias: Some(alias) } if alias.columns.is_empty() => {
                let joined = self.joined(table_with_joins)?;
                return Ok(Product { scope: joined.scope.under(&name(&alias.name)), ..joined });
            }
            TableFactor::NestedJoin { .. } => return unsupported("an alias on a join that renames or repeats columns"),
            _ => return unsupported("a function in FROM"),
        };
        let Named { node, names } = named.renamed(alias.as_ref());
        let called = alias.as_ref().map(|alias| name(&alias.name)).or(own_name).unwrap_or_default();
        let scope = Scope::of(&called, names.into_iter().zip(self.plan[node].columns.clone()).collect());
        Ok(Product { nodes: vec![node], conditions: Vec::new(), scope })
    }

    fn table(&mut self, parts: &[String]) -> Result<Named> {
        if let [called] = parts
            && let Some(cte) = self.cte(called)
        {
            return cte;
        }
        let relations = self.relations;
        let Some((place, relation)) = relations.iter().enumerate().find(|(_, known)| known.answers_to(parts)) else {
            return unsupported(format!("a use of {} that is no table", parts.join(".")));
        };
        let names: Vec<String> = relation.columns.iter().map(|column| column.name.clone()).collect();
        let node = match &relation.view {
            Some(printed) => self.text(printed)?.node,
            None => {
                let columns = self.columns(names.len());
                self.plan.add(columns, Operator::Table { relation: place, attributes: (0..names.len()).collect() })?
            }
        };
        Ok(Named { node, names })
    }
}

fn parts(object: &ObjectName) -> Vec<String> {
    object.0.iter().filter_map(|part| part.as_ident()).map(name).collect()
}

fn conditions(constraint: &JoinConstraint, left: &mut Scope, right: &Scope) -> Result<Vec<Term>> {
    match constraint {
        JoinConstraint::None => Ok(Vec::new()),
        JoinConstraint::On(on) => Ok(left.clone().and(right.clone()).resolve(on)?.conjuncts()),
        JoinConstraint::Using(names) => {
            let equal = |name: String| {
                let [left, right] = left.merge(right, &name)?.map(|column| Box::new(verbatim(column)));
                Ok(Term(Expr::BinaryOp { left, op: BinaryOperator::Eq, right }))
            };
            names.iter().flat_map(parts).map(equal).collect()
        }
        _ => unsupported("an alias on USING"),
    }
}
