//! Which of a run's rows have the very bytes of a stored one, found in memory that hardly grows with their number.
//!
//! Rows are known by their 128-bit SipHash under a random key, so that not even a hostile file can make two alike.
//! The digests are dealt into piles, which go to disk and are matched one at a time.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use foldhash::HashMap;
use siphasher::sip128::SipHasher13;

use super::scratch::Scratch;
use crate::db::Result;

const DIGEST: usize = 16;
/// A digest, then the number of its row.
const ENTRY: usize = DIGEST + size_of::<u64>();
const ENTRIES_HELD: usize = 512;

#[derive(Default, Clone)]
struct Pile {
    written: Vec<Range<u64>>,
    held: Vec<[u8; ENTRY]>,
}

impl Pile {
    /// One for each value of a digest's first byte.
    fn all() -> Vec<Self> {
        vec![Self::default(); 1 << u8::BITS]
    }

    fn deal(piles: &mut [Self], scratch: &mut Scratch, digest: [u8; DIGEST], number: u64) {
        let (pile, mut entry) = (&mut piles[usize::from(digest[0])], [0; ENTRY]);
        entry[..DIGEST].copy_from_slice(&digest);
        entry[DIGEST..].copy_from_slice(&number.to_le_bytes());
        pile.held.push(entry);
        if pile.held.len().is_multiple_of(ENTRIES_HELD)
            && let Some(place) = scratch.put(pile.held.as_flattened())
        {
            pile.written.push(place);
            pile.held.clear();
        }
    }

    fn each(&self, scratch: &Scratch, mut visit: impl FnMut(u128, u64)) -> Result<()> {
        let mut take = |entry: &[u8; ENTRY]| {
            let digest = u128::from_le_bytes(std::array::from_fn(|place| entry[place]));
            visit(digest, u64::from_le_bytes(std::array::from_fn(|place| entry[DIGEST + place])));
        };
        let mut bytes = Vec::new();
        for place in &self.written {
            scratch.get(place, &mut bytes)?;
            bytes.as_chunks().0.iter().for_each(&mut take);
        }
        self.held.iter().for_each(take);
        Ok(())
    }
}

pub(super) struct Matching {
    fresh: Vec<Pile>,
    stored: Vec<Pile>,
    scratch: Scratch,
    hasher: SipHasher13,
    /// How many rows of the run it has, which are numbered from 0.
    pub count: u64,
}

/// A bit for each row of the run.
#[derive(Default)]
pub(super) struct Matched(Vec<u8>);

impl Matched {
    pub fn has(&self, number: u64) -> bool {
        self.0.get((number / 8) as usize).is_some_and(|bits| bits & (1 << (number % 8)) != 0)
    }
}

impl Matching {
    pub fn new() -> Self {
        let random = RandomState::new();
        let hasher = SipHasher13::new_with_keys(random.hash_one(0), random.hash_one(1));
        Self { fresh: Pile::all(), stored: Pile::all(), scratch: Scratch::default(), hasher, count: 0 }
    }

    pub fn add_fresh(&mut self, row: &[u8]) {
        Pile::deal(&mut self.fresh, &mut self.scratch, self.hasher.hash(row).as_bytes(), self.count);
        self.count += 1;
    }

    pub fn add_stored(&mut self, row: &[u8]) {
        Pile::deal(&mut self.stored, &mut self.scratch, self.hasher.hash(row).as_bytes(), 0);
    }

    pub fn forget_stored(&mut self) {
        self.stored = Pile::all();
    }

    /// Of equal rows in the run, only the last is matched.
    pub fn finish(self) -> Result<Matched> {
        let (mut matched, mut numbers) = (vec![0; self.count.div_ceil(8) as usize], HashMap::default());
        for (fresh, stored) in self.fresh.iter().zip(&self.stored) {
            numbers.clear();
            fresh.each(&self.scratch, |digest, number| _ = numbers.insert(digest, number))?;
            stored.each(&self.scratch, |digest, _| {
                if let Some(number) = numbers.get(&digest) {
                    matched[(number / 8) as usize] |= 1 << (number % 8);
                }
            })?;
        }
        Ok(Matched(matched))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_match_across_memory_and_disk() {
        let (mut matching, count) = (Matching::new(), 300 * ENTRIES_HELD as u64);
        (0..count).for_each(|n| matching.add_fresh(&n.to_be_bytes()));
        (0..2 * count).rev().filter(|n| n % 3 == 0).for_each(|n| matching.add_stored(&n.to_be_bytes()));
        assert!(matching.fresh.iter().any(|pile| !pile.written.is_empty()));
        let matched = matching.finish().unwrap();
        assert!((0..count).all(|n| matched.has(n) == (n % 3 == 0)));
    }
}
