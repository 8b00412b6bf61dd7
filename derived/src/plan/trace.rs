//! Following columns down a plan, to the tables that hold them.

use super::{Branch, Col, Function, NodeId, Operator, Plan, Term};
use crate::catalog::Relation;

/// A table of the query, or the state of a node, with columns that upkeep looks its rows up by.
#[derive(Debug, PartialEq)]
pub(crate) struct Origin {
    pub node: NodeId,
    pub columns: Vec<Col>,
}

impl Plan {
    /// Tells each `row_number()` under `node` if one of these conditions on that node leaves only its first rows.
    pub(super) fn note_conditions(&mut self, node: NodeId, conditions: &[Term]) {
        for number in conditions.iter().filter_map(Term::demands_first) {
            for origin in self.origins(node, &[number], Term::counter) {
                if let Operator::Latest(latest) = &mut self.nodes[origin.node.0].operator {
                    latest.is_filtered |= latest.number.is_some_and(|own| origin.columns == [own]);
                }
            }
        }
    }

    /// Whether a column is of a table whose whole primary key is among `keys`.
    pub(super) fn is_fixed_by(&self, loose: Col, keys: &[Col], relations: &[Relation]) -> bool {
        self.nodes.iter().any(|node| {
            let Operator::Table { relation, .. } = node.operator else { return false };
            let columns = node.columns.iter().zip(&relations[relation].columns);
            let mut key = columns.filter(|(_, attribute)| attribute.is_in_key).map(|(column, _)| column).peekable();
            node.columns.contains(&loose) && key.peek().is_some() && key.all(|column| keys.contains(column))
        })
    }

    /// `resummed` are the groups that read their rows again for a sum.
    pub fn lookups(&self, resummed: &[NodeId]) -> Vec<Origin> {
        let mut found = Vec::new();
        for id in self.ids() {
            let wanted = match &self[id].operator {
                Operator::Join(join) => {
                    let is_left = |term: &Term| term.columns().iter().any(|one| self[join.left].columns.contains(one));
                    let links = join.on.iter().filter_map(Term::sides_of_equality).filter(|[a, b]| {
                        is_left(a) != is_left(b) && !a.columns().is_empty() && !b.columns().is_empty()
                    });
                    let keys: Vec<Col> = links.flatten().filter_map(|side| side.indexed_column()).collect();
                    vec![(join.left, keys.clone()), (join.right, keys)]
                }
                Operator::Latest(latest) => vec![(latest.input, latest.keys.clone())],
                Operator::Group(group)
                    if resummed.contains(&id)
                        || group.aggregates.iter().any(|one| matches!(one.function, Function::Min | Function::Max)) =>
                {
                    vec![(group.input, group.keys.clone())]
                }
                _ => Vec::new(),
            };
            for origin in wanted.iter().flat_map(|(input, keys)| self.origins(*input, keys, Term::indexed_column)) {
                if !found.contains(&origin) {
                    found.push(origin);
                }
            }
        }
        found
    }

    /// Where those of `columns` that `id` has are stored, if they pass through terms that `plain` sees through.
    fn origins(&self, id: NodeId, columns: &[Col], plain: fn(&Term) -> Option<Col>) -> Vec<Origin> {
        let node = &self[id];
        let columns: Vec<Col> = columns.iter().copied().filter(|column| node.columns.contains(column)).collect();
        match &node.operator {
            _ if columns.is_empty() => Vec::new(),
            Operator::Constant(_) => Vec::new(),
            Operator::Table { .. } | Operator::Group(_) | Operator::Latest(_) => vec![Origin { node: id, columns }],
            Operator::Join(join) => {
                [join.left, join.right].into_iter().flat_map(|side| self.origins(side, &columns, plain)).collect()
            }
            Operator::Select(branches) => {
                let below = |branch: &Branch| {
                    let terms = node.columns.iter().zip(&branch.terms).filter(|(column, _)| columns.contains(column));
                    self.origins(branch.input, &Vec::from_iter(terms.filter_map(|(_, term)| plain(term))), plain)
                };
                branches.iter().flat_map(below).collect()
            }
        }
    }
}
