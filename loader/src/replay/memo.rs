//! The readings of one run, kept for the next, in which most pages are the same.

use creel_shared::archive::{ContentHash, RawKey};
use creel_shared::reading::{Content, Inherited, Reader, Reading};
use creel_shared::response::Fetch;
use foldhash::HashMap;

use crate::weight;

/// About 20,000 pages of one row each. Pages beyond it are parsed in every run.
const MOST_BYTES: usize = 24 << 20;

/// The reader's likeness, and the object that was read, since another copy of a body may be damaged.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key(ContentHash, RawKey);

impl Key {
    pub fn of(reader: &dyn Reader, fetch: &Fetch, inherited: &Inherited) -> Option<Self> {
        Some(Self(reader.likeness(fetch, inherited)?, fetch.response()?.raw_key.clone()))
    }
}

#[derive(Default)]
pub(super) struct Memo {
    kept: HashMap<Key, Kept>,
    bytes: usize,
    /// How many runs have ended.
    run: u64,
    has_overflowed: bool,
}

struct Kept {
    content: Content,
    bytes: usize,
    run: u64,
}

impl Memo {
    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// A run has each request once, so a reading is lent and not copied.
    pub fn take(&mut self, key: &Key) -> Option<Reading> {
        let kept = self.kept.remove(key)?;
        self.bytes -= kept.bytes;
        Some(Reading::Ok(kept.content))
    }

    /// Nothing is evicted within a run: that would lose each page just before it is needed.
    pub fn keep(&mut self, key: Key, reading: Reading) {
        let Reading::Ok(content @ Content { is_repeat: false, is_of_its_moment: false, .. }) = reading else { return };
        let Some(bytes) = weight::of_content(&content).map(|bytes| bytes + 2 * size_of::<(Key, Kept)>()) else {
            return;
        };
        if self.bytes + bytes > MOST_BYTES {
            self.has_overflowed = true;
            return;
        }
        let replaced = self.kept.insert(key, Kept { content, bytes, run: self.run });
        self.bytes = self.bytes + bytes - replaced.map_or(0, |kept| kept.bytes);
    }

    /// Pages that a run lacks may come again, so they go only when their room is wanted, or they outnumber the rest.
    pub fn end_run(&mut self) {
        let unused = self.kept.values().filter(|kept| kept.run != self.run).count();
        if std::mem::take(&mut self.has_overflowed) || unused > self.kept.len() / 2 {
            self.kept.retain(|_, kept| kept.run == self.run);
            self.bytes = self.kept.values().map(|kept| kept.bytes).sum();
        }
        self.run += 1;
    }
}
