//! Which of a run's rows may repeat an earlier row's key, so that Postgres need not group them all to find out.
//!
//! It never misses a repeat. In a large run it also suspects a few rows that are none, and its memory stays bounded.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::scratch::Scratch;

/// About 1 MiB of ids.
const MOST_EXACT: usize = 100_000;
/// 16 MiB for all of a source's tables. One alone mistakes a row in 3,000 for a repeat among ten million.
const BLOCKS: usize = 1 << 18;
const IDS_HELD: usize = 8192;

/// Takes row ids, which are hashes already.
#[derive(Default)]
pub(super) struct SeenKeys {
    /// The first ids, until there is a filter.
    exact: HashSet<i64>,
    /// A Bloom filter in which an id has one bit in each word of one block, and so costs one cache miss.
    filter: Vec<[u64; 8]>,
    /// How many tables share the room for filters.
    tables: usize,
    /// The ids that the filter took for repeats, and all that it was given, against which to check those.
    suspects: HashSet<i64>,
    latest: Vec<[u8; 8]>,
    earlier: Vec<Range<u64>>,
    scratch: Scratch,
    /// A repeat is certain, or can no longer be ruled out.
    is_settled: bool,
}

impl SeenKeys {
    pub fn new(tables: usize) -> Self {
        Self { tables, ..Self::default() }
    }

    /// Notes an id, and gives whether it may have come before.
    pub fn note(&mut self, id: i64) -> bool {
        if self.filter.is_empty() {
            let is_repeat = !self.exact.insert(id);
            self.is_settled |= is_repeat;
            if self.exact.len() >= MOST_EXACT {
                self.filter = vec![[0; 8]; (BLOCKS / self.tables.next_power_of_two()).max(2)];
                std::mem::take(&mut self.exact).into_iter().for_each(|id| _ = self.note(id));
            }
            return is_repeat;
        }
        let (mut bits, mut was_set) = (id.cast_unsigned(), true);
        let block = (bits >> (u64::BITS - self.filter.len().ilog2())) as usize;
        for word in &mut self.filter[block] {
            let bit = 1 << (bits % 64);
            was_set &= *word & bit != 0;
            *word |= bit;
            bits /= 64;
        }
        if !self.is_settled {
            self.remember(id, was_set);
        }
        was_set
    }

    fn remember(&mut self, id: i64, is_suspect: bool) {
        self.is_settled = is_suspect && (!self.suspects.insert(id) || self.suspects.len() > MOST_EXACT);
        self.latest.push(id.to_le_bytes());
        if self.latest.len() >= IDS_HELD {
            match self.scratch.put(self.latest.as_flattened()) {
                Some(place) => self.earlier.push(place),
                None => self.is_settled = true,
            }
            self.latest.clear();
        }
    }

    /// If not, no id came twice.
    pub fn may_have_any(&self) -> bool {
        if self.is_settled || self.suspects.is_empty() {
            return self.is_settled;
        }
        let mut was_seen: HashMap<i64, bool> = self.suspects.iter().map(|id| (*id, false)).collect();
        let mut comes_again = |ids: &[[u8; 8]]| {
            ids.iter()
                .any(|id| was_seen.get_mut(&i64::from_le_bytes(*id)).is_some_and(|seen| std::mem::replace(seen, true)))
        };
        let mut bytes = Vec::new();
        self.earlier
            .iter()
            .any(|place| self.scratch.get(place, &mut bytes).is_err() || comes_again(bytes.as_chunks().0))
            || comes_again(&self.latest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_repeat_is_missed_on_either_side_of_the_limit() {
        let ids = || (1..=2 * MOST_EXACT as i64).map(|n| n.wrapping_mul(0x5851_f42d_4c95_7f2d));
        let mut repeats = SeenKeys::new(1);
        for id in ids() {
            assert!(!repeats.note(id));
            assert!(repeats.note(id));
        }
        assert!(ids().all(|id| repeats.note(id)));
        assert!(repeats.may_have_any());
    }

    #[test]
    fn a_false_suspect_is_cleared_and_a_true_one_is_not() {
        let id = |n: i64| n.wrapping_mul(0x5851_f42d_4c95_7f2d);
        let mut repeats = SeenKeys::new(1);
        (1..=250_000).for_each(|n| _ = repeats.note(id(n)));
        // A full block suspects every id that falls in it.
        repeats.filter[0] = [u64::MAX; 8];
        assert!(repeats.note(7) && !repeats.may_have_any());
        assert!(repeats.note(id(1)) && repeats.may_have_any());
    }
}
