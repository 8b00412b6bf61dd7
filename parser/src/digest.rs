//! A hash of what a page lists, by which a page that repeats under a new address is known.

use creel_shared::archive::ContentHash;

#[derive(Default)]
pub struct Digest {
    hasher: blake3::Hasher,
    has_text: bool,
}

impl Digest {
    pub fn add(&mut self, text: Option<&str>) {
        self.has_text |= text.is_some();
        // The length keeps "ab", "c" apart from "a", "bc".
        let length = text.map_or(u64::MAX, |text| text.len() as u64);
        self.hasher.update(&length.to_le_bytes()).update(text.unwrap_or_default().as_bytes());
    }

    /// Nothing where no text was found: two such pages are not known to be the same.
    pub fn finish(self) -> Option<ContentHash> {
        self.has_text.then(|| ContentHash::of(self.hasher.finalize().as_bytes()))
    }
}
