//! What walls say, in many languages. A list has a string for each language or few, with bars between its entries.
//!
//! Entries are written as `fold` leaves them: in lower case, with no punctuation but apostrophes.

pub mod challenge;
pub mod consent;
pub mod login;
pub mod missing;
pub mod notice;
pub mod shell;

use std::collections::HashSet;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use regex::Regex;

type List = &'static [&'static str];

/// Found anywhere in a text.
pub struct Phrases(List, OnceLock<Option<AhoCorasick>>);

/// Matched as a whole.
pub struct Names(List, OnceLock<HashSet<&'static str>>);

impl Phrases {
    const fn new(list: List) -> Self {
        Self(list, OnceLock::new())
    }

    /// A phrase in Latin letters starts where a word does. It may end inside one, which allows for inflection.
    pub fn find<'t>(&self, folded: &'t str) -> Option<&'t str> {
        // A DFA takes longer to build than all the searches of most runs do.
        let kind = Some(AhoCorasickKind::ContiguousNFA);
        let build =
            || AhoCorasick::builder().kind(kind).match_kind(MatchKind::LeftmostLongest).build(entries(self.0)).ok();
        let mut found = self.1.get_or_init(build).as_ref()?.find_iter(folded);
        let is_letter = |c: char| c.is_ascii_alphabetic();
        found
            .find(|found| {
                !folded[..found.start()].ends_with(is_letter) || !folded[found.range()].starts_with(is_letter)
            })
            .map(|found| &folded[found.range()])
    }
}

impl Names {
    const fn new(list: List) -> Self {
        Self(list, OnceLock::new())
    }

    pub fn has(&self, folded: &str) -> bool {
        self.1.get_or_init(|| entries(self.0).collect()).contains(folded)
    }
}

fn entries(list: List) -> impl Iterator<Item = &'static str> {
    list.iter().flat_map(|language| language.split('|'))
}

pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\'' | '’' => folded.push('\''),
            'İ' => folded.push('i'),
            'ё' | 'Ё' => folded.push('е'),
            _ if c.is_ascii_alphanumeric() => folded.push(c.to_ascii_lowercase()),
            _ if c.is_ascii() || c.is_whitespace() || "…–—·•«»“”„¡¿。，、！？：；（）「」،؟।".contains(c) => {
                if !folded.is_empty() && !folded.ends_with(' ') {
                    folded.push(' ');
                }
            }
            _ => folded.extend(c.to_lowercase()),
        }
    }
    folded.truncate(folded.trim_end().len());
    folded
}

pub fn has_price(written: &str) -> bool {
    const CODES: &str = "USD|EUR|GBP|CHF|SEK|NOK|DKK|PLN|CZK|HUF|RON|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|ZAR|AED|SAR|kr";
    const BEFORE: &str = r"Rp|Rs|RM|S/";
    const AFTER: &str = r"zł|Kč|TL|Ft|lei|руб|р\.|грн|лв|đ|円|元|원|บาท|تومان|ريال|درهم";
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let (before, after) = (format!(r"(?-u:\b)({CODES}|{BEFORE})\.?"), format!("{CODES}|{AFTER}"));
        Regex::new(&format!(
            r"(\p{{Sc}}|{before})\s?[0-9]|[0-9]\s?(\p{{Sc}}|{after})|^\s*[0-9]{{1,6}}[.,][0-9]{{2}}\s*$"
        ))
        .ok()
    });
    PATTERN.as_ref().is_some_and(|price| price.is_match(written))
}

/// Whether it holds what a server prints for its own staff: an IP address, a time to the second, an id or a code.
pub fn has_diagnostics(written: &str) -> bool {
    const SIGNS: &str =
        r"(?-u)([0-9]{1,3}\.){3}[0-9]|[0-9]:[0-9]{2}:[0-9]{2}|[0-9a-f]{12}|\b(ID|IP|[Ee]rror|[Rr]ef(erence)?)\b";
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(SIGNS).ok());
    PATTERN.as_ref().is_some_and(|signs| signs.is_match(written))
}
