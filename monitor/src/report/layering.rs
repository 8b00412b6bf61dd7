//! Lays out a graph in columns. Every line joins neighbouring columns, so none passes behind a node.

use std::collections::{BTreeMap, BTreeSet};

/// A node in its own column; in a later one, the lane that its lines take on their way past.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stop {
    pub column: usize,
    pub node: usize,
    pub is_lane: bool,
}

pub struct Layering {
    /// Each from top to bottom.
    pub columns: Vec<Vec<Stop>>,
    pub lines: BTreeSet<(Stop, Stop)>,
}

impl Layering {
    /// `inputs` has those of each node. One that does not come before its reader is left out, which rules out cycles.
    pub fn of(inputs: &[Vec<usize>]) -> Self {
        let (mut homes, mut lines) = (Vec::<Stop>::new(), BTreeSet::new());
        for (node, inputs) in inputs.iter().enumerate() {
            let inputs = Vec::from_iter(inputs.iter().filter_map(|input| homes.get(*input).copied()));
            let home =
                Stop { column: inputs.iter().map(|input| input.column + 1).max().unwrap_or(0), node, is_lane: false };
            for mut from in inputs {
                for column in from.column + 1..home.column {
                    let lane = Stop { column, node: from.node, is_lane: true };
                    lines.insert((std::mem::replace(&mut from, lane), lane));
                }
                lines.insert((from, home));
            }
            homes.push(home);
        }
        let stops = Vec::from_iter(BTreeSet::from_iter(homes.into_iter().chain(lines.iter().map(|(_, to)| *to))));
        let columns = stops.chunk_by(|a, b| a.column == b.column).map(<[Stop]>::to_vec).collect();
        let mut layering = Self { columns, lines };
        for is_forward in [true, false, true, false, true] {
            layering.untangle(is_forward);
        }
        layering
    }

    /// Sorts each column by the mean place of its stops' neighbours in the column before.
    fn untangle(&mut self, is_forward: bool) {
        let mut neighbours = BTreeMap::<Stop, Vec<Stop>>::new();
        for &(from, to) in &self.lines {
            let (stop, neighbour) = if is_forward { (to, from) } else { (from, to) };
            neighbours.entry(stop).or_default().push(neighbour);
        }
        let mut columns = Vec::from_iter(&mut self.columns);
        if !is_forward {
            columns.reverse();
        }
        let mut places = BTreeMap::new();
        for column in columns {
            let length = column.len();
            let spread = |(place, stop): (usize, &Stop)| (*stop, (2 * place + 1) * 10_000 / length);
            places.extend(column.iter().enumerate().map(spread));
            column.sort_by_cached_key(|stop| match neighbours.get(stop) {
                Some(near) => near.iter().filter_map(|stop| places.get(stop)).sum::<usize>() / near.len(),
                None => places.get(stop).copied().unwrap_or(0),
            });
            places.extend(column.iter().enumerate().map(spread));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_uncrossed_and_a_long_one_gets_a_lane() {
        let Layering { columns, lines } = Layering::of(&[vec![], vec![], vec![1], vec![0], vec![1, 2, 4]]);
        let nodes = |column: &Vec<Stop>| Vec::from_iter(column.iter().map(|stop| (stop.node, stop.is_lane)));
        let expected = [vec![(0, false), (1, false)], vec![(3, false), (1, true), (2, false)], vec![(4, false)]];
        assert_eq!(Vec::from_iter(columns.iter().map(nodes)), expected);
        assert_eq!(lines.len(), 5);
        assert!(lines.iter().all(|(from, to)| from.column + 1 == to.column));
    }
}
