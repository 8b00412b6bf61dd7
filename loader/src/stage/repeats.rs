//! Which of a run's rows may repeat an earlier row's key, so that Postgres need not group them all to find out.
//!
//! It never misses a repeat. In a large run it also names a few rows that are none, and its memory stays bounded.

use std::collections::HashSet;

/// About 1 MiB of ids.
const MOST_EXACT: usize = 100_000;
/// 16 MiB, which mistakes about one row in 3,000 for a repeat among ten million, and none among one million.
const BLOCKS: usize = 1 << 18;

/// Takes row ids, which are hashes already.
pub(super) enum Repeats {
    Exact(HashSet<i64>),
    /// A Bloom filter in which an id has one bit in each word of one block, and so costs one cache miss.
    Filter(Vec<[u64; 8]>),
}

impl Default for Repeats {
    fn default() -> Self {
        Self::Exact(HashSet::new())
    }
}

impl Repeats {
    /// Notes an id, and gives whether it may have come before.
    pub fn note(&mut self, id: i64) -> bool {
        match self {
            Self::Exact(ids) if ids.len() < MOST_EXACT => !ids.insert(id),
            Self::Exact(ids) => {
                let ids = std::mem::take(ids);
                *self = Self::Filter(vec![[0; 8]; BLOCKS]);
                ids.into_iter().for_each(|id| _ = self.note(id));
                self.note(id)
            }
            Self::Filter(blocks) => {
                let (mut bits, mut was_set) = (id.cast_unsigned(), true);
                for word in &mut blocks[(bits >> (u64::BITS - BLOCKS.ilog2())) as usize] {
                    let bit = 1 << (bits % 64);
                    was_set &= *word & bit != 0;
                    *word |= bit;
                    bits /= 64;
                }
                was_set
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_repeat_is_missed_on_either_side_of_the_limit() {
        let ids = || (1..=2 * MOST_EXACT as i64).map(|n| n.wrapping_mul(0x5851_f42d_4c95_7f2d));
        let mut repeats = Repeats::default();
        for id in ids() {
            assert!(!repeats.note(id));
            assert!(repeats.note(id));
        }
        assert!(ids().all(|id| repeats.note(id)));
    }
}
