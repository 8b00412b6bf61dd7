//! `GROUP BY`, aggregates and `HAVING`.

use std::collections::BTreeMap;

use sqlparser::ast::{self, DuplicateTreatment, Expr, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::query::Planner;
use super::select::Rows;
use super::term::{bare, column, rewrite, verbatim};
use super::{Aggregate, Branch, Col, Function, Group, NodeId, Operator, Result, Term, unsupported};

/// What an aggregate reads, with its `FILTER` folded in as NULLs, which every aggregate here passes over.
#[derive(PartialEq)]
struct Argument {
    term: Term,
    is_distinct: bool,
    /// The fields of `count(DISTINCT (a, b))`. Such a row cannot be stored as one value.
    fields: Vec<Term>,
}

#[derive(Default)]
struct Grouping {
    keys: Vec<(Col, Term)>,
    arguments: Vec<(Col, Argument)>,
    aggregates: Vec<Aggregate>,
}

impl Planner<'_> {
    /// Makes the terms read the groups, if the query has any.
    pub(super) fn group(
        &mut self,
        rows: Rows,
        keys: Vec<Term>,
        having: Option<Term>,
        terms: &mut [Term],
    ) -> Result<Rows> {
        let mut filter = having.map(Term::conjuncts).unwrap_or_default();
        let keys = keys.iter().map(|key| (self.column(), Term(bare(&key.0).clone()))).collect();
        let mut grouping = Grouping { keys, ..Grouping::default() };
        for term in terms.iter_mut().chain(&mut filter) {
            rewrite(&mut term.0, |expr| self.take_out(expr, &mut grouping))?;
        }
        if grouping.keys.is_empty() && grouping.aggregates.is_empty() && filter.is_empty() {
            return Ok(rows);
        }
        // Postgres lets a column stand ungrouped only beside its table's primary key, where it splits no group.
        let mut loose: Vec<Col> = terms.iter().chain(&filter).flat_map(Term::columns).collect();
        loose.retain(|column| self.plan[rows.node].columns.contains(column));
        loose.sort();
        loose.dedup();
        let grouped: Vec<Col> = grouping.keys.iter().filter_map(|(_, key)| column(&key.0)).collect();
        if !loose.iter().all(|&column| self.plan.is_fixed_by(column, &grouped, self.relations)) {
            return unsupported("a GROUP BY that creel cannot follow");
        }
        grouping.keys.extend(loose.into_iter().map(|column| (column, column.into())));

        let keys: Vec<Col> = grouping.keys.iter().map(|key| key.0).collect();
        let columns = keys.iter().copied().chain(grouping.aggregates.iter().map(|one| one.result)).collect();
        let input = self.input(rows, grouping.keys, grouping.arguments)?;
        let node = self.plan.add(columns, Operator::Group(Group { input, keys, aggregates: grouping.aggregates }))?;
        Ok(Rows { node, filter })
    }

    fn take_out(&mut self, expr: &mut Expr, grouping: &mut Grouping) -> Result<()> {
        if let Some((key, _)) = grouping.keys.iter().find(|(_, key)| key.0 == *expr) {
            *expr = verbatim(key);
        } else if let Expr::Function(call) = expr
            && let (Ok(function), None) = (call.name.to_string().parse::<Function>(), &call.over)
        {
            let read = argument_of(call)?;
            let known = grouping.arguments.iter().find(|(_, known)| *known == read).map(|known| known.0);
            let argument = known.unwrap_or_else(|| {
                let made = self.column();
                grouping.arguments.push((made, read));
                made
            });
            let known =
                grouping.aggregates.iter().find(|known| (known.function, known.argument) == (function, argument));
            *expr = verbatim(known.map(|known| known.result).unwrap_or_else(|| {
                let result = self.column();
                grouping.aggregates.push(Aggregate { function, argument, result });
                result
            }));
        }
        Ok(())
    }

    /// The keys and arguments of each row. A `DISTINCT` argument is NULL there, and comes instead in rows of its own,
    /// one for each group and value, so that no aggregate need know of it.
    fn input(&mut self, rows: Rows, keys: Vec<(Col, Term)>, arguments: Vec<(Col, Argument)>) -> Result<NodeId> {
        let (keys, mut terms): (Vec<Col>, Vec<Term>) = keys.into_iter().unzip();
        terms.extend(arguments.iter().map(|(_, argument)| argument.term.clone()));
        let columns: Vec<Col> = keys.iter().copied().chain(arguments.iter().map(|argument| argument.0)).collect();
        let (mut with_fields, mut distinct) = (columns.clone(), BTreeMap::new());
        for (column, argument) in arguments.into_iter().filter(|known| known.1.is_distinct) {
            let fields = self.columns(argument.fields.len());
            with_fields.extend(&fields);
            terms.extend(argument.fields);
            distinct.insert(column, fields);
        }
        let all = self.project(rows, with_fields, terms)?;
        if distinct.is_empty() {
            return Ok(all);
        }
        // The first branch gives each NULL its type.
        let plain = columns.iter().map(|&column| match distinct.contains_key(&column) {
            true => Term::when(verbatim("false"), verbatim(column), None),
            false => column.into(),
        });
        let mut branches = vec![Branch { input: all, filter: Vec::new(), terms: plain.collect() }];
        for (argument, fields) in distinct {
            let kept = [&keys[..], &[argument], &fields].concat();
            let terms =
                columns.iter().map(|&one| if kept.contains(&one) { one.into() } else { Term(verbatim("NULL")) });
            branches.push(Branch { terms: terms.collect(), filter: Vec::new(), input: self.distinct(all, kept)? });
        }
        self.plan.add(columns, Operator::Select(branches))
    }
}

fn argument_of(call: &ast::Function) -> Result<Argument> {
    let Ok([Term(value)]) = <[Term; 1]>::try_from(values_of(call)?) else {
        return unsupported(format!("a call of {} that creel cannot follow", call.name));
    };
    let fields = match bare(&value) {
        Expr::Function(row) if row.name.to_string() == "ROW" && call.name.to_string() == "count" => values_of(row)?,
        _ => Vec::new(),
    };
    // A row is never NULL to `count`, whatever its fields.
    let value = if fields.is_empty() { value } else { verbatim("true") };
    let term = match &call.filter {
        Some(filter) => Term::when(*filter.clone(), value, None),
        None => Term(value),
    };
    let is_distinct = matches!(&call.args, FunctionArguments::List(list)
        if list.duplicate_treatment == Some(DuplicateTreatment::Distinct));
    Ok(Argument { term, is_distinct, fields })
}

fn values_of(call: &ast::Function) -> Result<Vec<Term>> {
    let FunctionArguments::List(list) = &call.args else { return Ok(Vec::new()) };
    if !list.clauses.is_empty() {
        return unsupported("ORDER BY in an aggregate");
    }
    let value = |argument: &FunctionArg| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => Ok(Term(value.clone())),
        FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => Ok(Term(verbatim("true"))),
        _ => unsupported("a whole row as a value"),
    };
    list.args.iter().map(value).collect()
}
