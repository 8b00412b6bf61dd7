//! Echoed secrets among carried values. The page that a value reaches may put it in a link and need not echo it,
//! so the placeholder is what travels.

use std::collections::BTreeSet;

use super::Scrubber;
use super::stand_in::{PLACEHOLDER, plain};
use crate::project::{Page, Part, Source};
use crate::reading::{Carry, Link};

/// Lists the placeholders that stand for real echoes, as opposed to those that a page merely spelt. Like the
/// parser's notes on carried values it has a colon, which no name in a source has.
const ECHOED: &str = ":echoed";

/// `inherited` is what reached the page that has the link.
pub(super) fn scrub(link: &mut Link, inherited: &Carry, scrubber: &Scrubber, source: &Source) {
    let mut echoed: BTreeSet<String> = echoed(inherited).map(str::to_owned).collect();
    let mut changed = Vec::new();
    for (name, value) in link.carry.iter_mut().filter(|(name, _)| !name.contains(':')) {
        let mut scrubbed = scrubber.text(value);
        // A price of 20 is no echo of a secret that happens to be 20, and only a request could give it away.
        if scrubbed != *value && !is_sent(name, source) {
            scrubbed = scrubber.without_short_values().text(value);
        }
        if scrubbed == *value {
            continue;
        }
        // A template encodes the value, and a placeholder that is encoded twice is not filled.
        let scrubbed = plain(&scrubbed).into_owned();
        let is_new = |found: &&str| scrubbed.matches(found).count() > plain(value).matches(found).count();
        echoed.extend(PLACEHOLDER.find_iter(&scrubbed).map(|found| found.as_str()).filter(is_new).map(str::to_owned));
        *value = scrubbed;
        changed.push(format!("{name}:seams"));
    }
    // Seams are places in the text as it was.
    link.carry.retain(|name, _| name != ECHOED && !changed.contains(name));
    echoed.retain(|placeholder| link.carry.values().any(|value| value.contains(placeholder)));
    if !echoed.is_empty() {
        link.carry.insert(ECHOED.to_owned(), Vec::from_iter(echoed).join("\n"));
    }
}

/// A JSON body escapes the `$` of every scraped value, so that a page cannot spell a placeholder. This undoes that
/// for the secrets that were really carried here.
pub(super) fn restore_in_json(link: &mut Link, inherited: &Carry) {
    let Some(body) = &mut link.request.body else { return };
    for placeholder in echoed(inherited) {
        *body = body.replace(&placeholder.replace('$', r"\u0024"), placeholder);
    }
}

pub(super) fn has_echoes(carry: &Carry) -> bool {
    carry.contains_key(ECHOED)
}

fn echoed(carry: &Carry) -> impl Iterator<Item = &str> {
    carry.get(ECHOED).into_iter().flat_map(|list| list.lines())
}

/// Whether some `url` or body of the source takes a carried value of this name.
fn is_sent(name: &str, source: &Source) -> bool {
    let urls = source.pages.iter().flat_map(Page::link_urls);
    let bodies = source.pages.iter().filter_map(|page| Some(&page.body.as_ref()?.template));
    urls.chain(bodies).flat_map(|template| template.parts()).any(|part| matches!(part, Part::Carry(n) if n == name))
}
