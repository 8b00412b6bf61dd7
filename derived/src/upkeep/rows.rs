//! Queries for a node's rows as they are now, and the change of a filter, projection or union.

use creel_loader::sql::Ident;

use super::{Change, Upkeep, state_table};
use crate::catalog::Attribute;
use crate::plan::{Branch, NodeId, Operator, Term};
use crate::sql::{all_of, listed, union};

/// A wider union is read whole, or the statements would grow without bound.
const MAX_PARTS: usize = 32;

impl Upkeep<'_> {
    pub(super) fn rows(&self, id: NodeId) -> String {
        let columns = self.columns(id);
        match &self.plan[id].operator {
            Operator::Constant(query) => query.clone(),
            Operator::Table { relation, attributes } => {
                let relation = &self.relations[*relation];
                // As in the log: a domain may forbid an outer join's NULLs, and one over an enum has no `=`.
                let items = attributes.iter().zip(columns).map(|(&place, column)| {
                    let Attribute { name, base_type, .. } = &relation.columns[place];
                    let cast = base_type.as_ref().map(|base| format!("::{base}")).unwrap_or_default();
                    format!("{}{cast} AS {column}", Ident(name))
                });
                format!("SELECT {} FROM {}", listed(items, []), relation.quoted)
            }
            Operator::Select(branches) => {
                union(branches.iter().map(|one| self.branch(id, one, &format!("({})", self.rows(one.input)), None)))
            }
            Operator::Join(join) => format!(
                "SELECT {} FROM ({}) l {} JOIN ({}) r ON {}",
                listed(columns, []),
                self.rows(join.left),
                if join.keeps_left { "LEFT" } else { "INNER" },
                self.rows(join.right),
                all_of(&join.on),
            ),
            Operator::Group(_) | Operator::Latest(_) => {
                format!("SELECT {} FROM {}", listed(columns, []), state_table(self.name, id))
            }
        }
    }

    /// Queries whose union is the node's rows. Postgres does not look rows up by index through a union of anything
    /// but bare tables, so a lookup is made in each part.
    pub(super) fn parts(&self, id: NodeId) -> Vec<String> {
        let Operator::Select(branches) = &self.plan[id].operator else { return vec![self.rows(id)] };
        let parts = branches.iter().flat_map(|branch| {
            self.parts(branch.input).into_iter().map(|part| self.branch(id, branch, &format!("({part})"), None))
        });
        Some(Vec::from_iter(parts)).filter(|parts| parts.len() <= MAX_PARTS).unwrap_or_else(|| vec![self.rows(id)])
    }

    pub(super) fn change_of_select(&self, id: NodeId, branches: &[Branch]) -> Option<Change> {
        let change =
            |branch: &Branch| Some(self.branch(id, branch, &self.changes.get(&branch.input)?.as_table(), Some("_w")));
        let changes: Vec<String> = branches.iter().filter_map(change).collect();
        (!changes.is_empty()).then(|| Change::Loose(union(changes)))
    }

    /// A branch that stands alone must be given the types that the union would give it.
    fn branch(&self, id: NodeId, branch: &Branch, input: &str, weight: Option<&str>) -> String {
        let is_of_a_union = matches!(&self.plan[id].operator, Operator::Select(branches) if branches.len() > 1);
        let item = |(term, &column): (&Term, _)| match self.type_of(id, column).filter(|_| is_of_a_union) {
            Some(typed) => format!("{} AS {column}", typed.cast(term)),
            None => format!("{term} AS {column}"),
        };
        let items = listed(branch.terms.iter().zip(self.columns(id)).map(item), weight);
        format!("SELECT {items} FROM {input} r WHERE {}", all_of(&branch.filter))
    }
}
