//! The names that a `FROM` clause brings into reach, and the resolving of expressions against them.

use sqlparser::ast::{AccessExpr, Expr, FunctionArg, FunctionArgOperator, FunctionArguments};

use super::parse::{VARIADIC, name};
use super::term::{rewrite, verbatim};
use super::{Col, Result, Term, Unsupported, unsupported};

#[derive(Clone, Default)]
pub(super) struct Scope {
    /// Each column's table and name.
    columns: Vec<(String, String, Col)>,
    /// The columns that `USING` has made one, which have the type common to both. They are of no table, unless their
    /// join has an alias.
    merged: Vec<(Option<String>, String, Term)>,
}

impl Scope {
    pub fn of(table: &str, columns: Vec<(String, Col)>) -> Self {
        let columns = columns.into_iter().map(|(name, column)| (table.to_owned(), name, column)).collect();
        Self { columns, merged: Vec::new() }
    }

    pub fn and(mut self, other: Self) -> Self {
        self.columns.extend(other.columns);
        self.merged.extend(other.merged);
        self
    }

    /// The same columns, as those of a join's alias.
    pub fn under(mut self, alias: &str) -> Self {
        self.columns.iter_mut().for_each(|known| known.0 = alias.to_owned());
        self.merged.iter_mut().for_each(|known| known.0 = Some(alias.to_owned()));
        self
    }

    /// The two columns that `USING (name)` compares.
    pub fn merge(&mut self, right: &Self, name: &str) -> Result<[Col; 2]> {
        let pair = [self.column(None, name)?, right.column(None, name)?];
        let common = Term::when(verbatim("true"), self.find(None, name)?, Some(right.find(None, name)?));
        self.merged.insert(0, (None, name.to_owned(), common));
        Ok(pair)
    }

    fn column(&self, table: Option<&str>, name: &str) -> Result<Col> {
        let found = self.columns.iter().find(|known| known.1 == name && table.is_none_or(|table| known.0 == table));
        found.map(|known| known.2).ok_or_else(|| Unsupported(format!("a use of {name} that is no plain column")))
    }

    fn find(&self, table: Option<&str>, name: &str) -> Result<Expr> {
        match self.merged.iter().find(|known| known.1 == name && (table.is_none() || known.0.as_deref() == table)) {
            Some((.., term)) => Ok(term.0.clone()),
            None => self.column(table, name).map(verbatim),
        }
    }

    pub fn resolve(&self, expr: &Expr) -> Result<Term> {
        let mut expr = expr.clone();
        rewrite(&mut expr, |expr| self.resolve_part(expr))?;
        Ok(Term(expr))
    }

    fn resolve_part(&self, expr: &mut Expr) -> Result<()> {
        match expr {
            Expr::Identifier(form) if matches!(&*form.to_string(), "NFC" | "NFD" | "NFKC" | "NFKD") => {}
            Expr::Identifier(column) => *expr = self.find(None, &name(column))?,
            Expr::CompoundIdentifier(parts) => match &parts[..] {
                [table, column] => *expr = self.find(Some(&name(table)), &name(column))?,
                _ => return unsupported(format!("a use of {expr} that is no plain column")),
            },
            Expr::CompoundFieldAccess { root, access_chain } => {
                if let (Expr::Identifier(table), Some(AccessExpr::Dot(Expr::Identifier(column)))) =
                    (&**root, access_chain.first())
                {
                    **root = self.find(Some(&name(table)), &name(column))?;
                    access_chain.remove(0);
                }
                for access in access_chain {
                    if let AccessExpr::Dot(field @ Expr::Identifier(_)) = access {
                        *field = verbatim(&field);
                    }
                }
            }
            Expr::Function(function) => match &mut function.args {
                FunctionArguments::Subquery(_) => return unsupported("a subquery outside FROM"),
                FunctionArguments::None => {}
                FunctionArguments::List(list) => {
                    for argument in &mut list.args {
                        if let FunctionArg::ExprNamed { name, operator, .. } = argument {
                            if name.to_string() == VARIADIC {
                                *operator = FunctionArgOperator::Space;
                            }
                            *name = verbatim(&name);
                        }
                    }
                }
            },
            Expr::GroupingSets(_) | Expr::Cube(_) | Expr::Rollup(_) => return unsupported("grouping sets"),
            _ => {}
        }
        Ok(())
    }
}
