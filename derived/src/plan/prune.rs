//! Takes out the columns that nothing reads, so that they are neither captured nor stored.

use std::collections::HashSet;

use super::{Col, Node, Operator, Plan, Term};

impl Plan {
    pub(super) fn prune(&mut self) {
        let mut needs: Vec<HashSet<Col>> = vec![HashSet::new(); self.nodes.len()];
        if let (Some(need), Some(root)) = (needs.last_mut(), self.nodes.last()) {
            need.extend(&root.columns);
        }
        for (place, Node { columns, operator }) in self.nodes.iter_mut().enumerate().rev() {
            let mut need = std::mem::take(&mut needs[place]);
            let read = |terms: &[Term]| Vec::from_iter(terms.iter().flat_map(Term::columns));
            match operator {
                Operator::Constant(_) => continue,
                Operator::Table { attributes, .. } => keep_beside(attributes, columns, &need),
                Operator::Select(branches) => {
                    for branch in branches {
                        keep_beside(&mut branch.terms, columns, &need);
                        needs[branch.input.0].extend([read(&branch.terms), read(&branch.filter)].concat());
                    }
                }
                Operator::Join(join) => {
                    for side in [join.left, join.right] {
                        needs[side.0].extend(need.iter().copied().chain(read(&join.on)));
                    }
                }
                Operator::Group(group) => {
                    need.extend(&group.keys);
                    group.aggregates.retain(|aggregate| need.contains(&aggregate.result));
                    needs[group.input.0].extend(&group.keys);
                    needs[group.input.0].extend(group.aggregates.iter().map(|aggregate| aggregate.argument));
                }
                Operator::Latest(latest) => {
                    need.extend(latest.keys.iter().chain(latest.order.iter().map(|by| &by.0)).chain(&latest.number));
                    needs[latest.input.0].extend(&need);
                }
            }
            columns.retain(|column| need.contains(column));
        }
    }
}

/// `items` has one for each of `columns`.
fn keep_beside<T>(items: &mut Vec<T>, columns: &[Col], need: &HashSet<Col>) {
    let mut columns = columns.iter();
    items.retain(|_| columns.next().is_some_and(|column| need.contains(column)));
}
