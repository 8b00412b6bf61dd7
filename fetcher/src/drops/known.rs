//! The files that a page kind has loaded: the latest bytes under each name, and the names that some bytes came under.

use std::collections::HashMap;

use creel_shared::archive::ContentHash;
use creel_shared::drops::{Fate, Past, Sighting, plain_name};
use url::Url;

#[derive(Default)]
pub(super) struct Known {
    latest: HashMap<Url, Latest>,
    /// Copies are left out.
    names: HashMap<ContentHash, Vec<Url>>,
    /// The first file that had these bytes and this plain name.
    namesakes: HashMap<(ContentHash, String), Url>,
}

struct Latest {
    hash: ContentHash,
    version: Option<String>,
    copy_of: Option<Url>,
    /// If not, it is taken again.
    is_settled: bool,
}

impl Known {
    pub fn new<'a>(past: impl Iterator<Item = &'a Past>, must_be_whole: bool) -> Self {
        let mut known = Self::default();
        for Past { seen, copy_of, fate, .. } in past {
            if *fate != Fate::Touched {
                known.add(seen.clone(), copy_of);
            }
            if let Some(latest) = known.latest.get_mut(&seen.url).filter(|latest| latest.hash == seen.hash) {
                latest.version.clone_from(&seen.version);
                latest.is_settled &= !(must_be_whole && *fate == Fate::LoadedInPart);
            }
        }
        known
    }

    pub fn add(&mut self, Sighting { url, hash, version }: Sighting, copy_of: &Option<Url>) {
        let names = self.names.entry(hash).or_default();
        if copy_of.is_none() && !names.contains(&url) {
            names.push(url.clone());
        }
        let plain = plain_name(&url);
        if copy_of.as_ref().is_none_or(|original| plain_name(original) != plain) {
            self.namesakes.entry((hash, plain)).or_insert_with(|| url.clone());
        }
        self.latest.insert(url, Latest { hash, version, copy_of: copy_of.clone(), is_settled: true });
    }

    pub fn has_version(&self, url: &Url, version: Option<&str>) -> bool {
        let latest = self.latest.get(url).filter(|latest| latest.is_settled);
        version.is_some() && latest.is_some_and(|latest| latest.version.as_deref() == version)
    }

    pub fn has_bytes(&self, seen: &Sighting) -> bool {
        self.latest.get(&seen.url).is_some_and(|latest| latest.is_settled && latest.hash == seen.hash)
    }

    /// Originals come first, then new names, then copies.
    pub fn turn_of(&self, url: &Url) -> u8 {
        self.latest.get(url).map_or(1, |latest| if latest.copy_of.is_none() { 0 } else { 2 })
    }

    /// Whether a copy is its original renamed or packed, and not another day with equal figures.
    pub fn repeats(&self, copy: &Url, original: &Url) -> bool {
        plain_name(copy) == plain_name(original) && self.latest.get(original).is_some_and(|latest| latest.is_settled)
    }

    /// The file that this one is a second delivery of. A name that has rows of its own is corrected, and is no copy.
    /// Where a correction `replaces` rows, the old bytes may have been under the wrong name, so only a name like theirs
    /// copies them.
    pub fn original_of(&self, seen: &Sighting, replaces: bool) -> Option<Url> {
        match self.latest.get(&seen.url) {
            Some(latest) if latest.copy_of.is_none() || latest.hash == seen.hash => return latest.copy_of.clone(),
            _ => {}
        }
        let namesake = self.namesakes.get(&(seen.hash, plain_name(&seen.url))).filter(|name| **name != seen.url);
        let holds_them = |name: &&Url| !replaces || self.latest.get(*name).is_some_and(|it| it.hash == seen.hash);
        namesake.or_else(|| self.names.get(&seen.hash)?.iter().find(holds_them)).cloned()
    }
}
