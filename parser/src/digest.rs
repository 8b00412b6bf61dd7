//! A hash of several texts, such as those that a page lists, by which it is known under a new address.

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

    pub fn add_bytes(&mut self, bytes: &[u8]) {
        self.hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
    }

    /// Nothing where no text was found: two such pages are not known to be the same.
    pub fn finish(self) -> Option<ContentHash> {
        self.has_text.then(|| self.hasher.finalize().into())
    }
}
