//! `language`: the names of months and weekdays, from the GNU C library's locales as they are compiled into creel.
//! The machine's own locale is never asked.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use pure_rust_locales::{Locale, locale_match};
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use super::toml_file::Node;

static ENGLISH: LazyLock<Language> = LazyLock::new(|| Language::of("en", &[Locale::en_US]));

/// Shorter beginnings of a name are more likely other words.
const SHORTEST_ABBREVIATION: usize = 3;

#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Language {
    code: String,
    #[serde(skip)]
    words: HashMap<String, Meaning>,
}

/// The months and weekdays whose names hold a word, as bits from January and from Sunday. Some names have two words,
/// and some words, such as the Spanish `mar`, name one of each.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Meaning {
    pub months: u16,
    pub weekdays: u8,
}

impl Language {
    pub fn english() -> &'static Self {
        &ENGLISH
    }

    pub(super) fn read(node: &Node) -> Option<Arc<Self>> {
        node.written(r#""pt", "de" or "pt-BR": a language's ISO 639 code"#, |written| {
            let code = written.split(['-', '_']).next()?.to_ascii_lowercase();
            // Every region's names are taken, such as Austria's `Jänner`, so the region that is written adds nothing.
            let regions = ('A'..='Z').flat_map(|first| ('A'..='Z').map(move |second| format!("{first}{second}")));
            let prefix = if code == "no" { "nb" } else { &code };
            let names =
                regions.flat_map(|region| ["", "@latin", "@cyrillic"].map(|kind| format!("{prefix}_{region}{kind}")));
            let locales: Vec<Locale> = names.filter_map(|name| name.parse().ok()).collect();
            (!locales.is_empty()).then(|| Arc::new(Self::of(&code, &locales)))
        })
    }

    fn of(code: &str, locales: &[Locale]) -> Self {
        let mut words: HashMap<String, Meaning> = HashMap::new();
        let mut add = |names: &[&str], mark: fn(&mut Meaning, usize)| {
            // A month that goes by its number, as in `3月`, is read as a number.
            for (place, name) in names.iter().enumerate().filter(|(_, name)| !name.contains(char::is_numeric)) {
                let folded = Self::fold(name);
                let parts = folded.split(|c| !Self::is_letter(c)).filter(|word| !word.is_empty());
                parts.for_each(|word| mark(words.entry(word.to_owned()).or_default(), place));
            }
        };
        for &locale in locales {
            let months = [locale_match!(locale => LC_TIME::MON), locale_match!(locale => LC_TIME::ABMON)];
            let others = [locale_match!(locale => LC_TIME::ALT_MON), locale_match!(locale => LC_TIME::AB_ALT_MON)];
            for names in months.into_iter().chain(others.into_iter().flatten()) {
                add(names, |meaning, month| meaning.months |= 1 << month);
            }
            for names in [locale_match!(locale => LC_TIME::DAY), locale_match!(locale => LC_TIME::ABDAY)] {
                add(names, |meaning, day| meaning.weekdays |= 1 << day);
            }
        }
        // One French locale has this for July, and sites use it for June too.
        words.remove("jui");
        Self { code: code.to_owned(), words }
    }

    pub fn code(&self) -> &str {
        &self.code
    }

    /// Text in lower case and without accents, which sites leave out in capitals and in addresses.
    pub fn fold(text: &str) -> String {
        let plain = text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).flat_map(char::to_lowercase);
        let alike = |c| match c {
            'ı' => 'i',
            'ς' => 'σ',
            c => c,
        };
        plain.map(alike).collect()
    }

    pub fn is_letter(c: char) -> bool {
        c.is_alphabetic() || unicode_normalization::char::is_combining_mark(c)
    }

    /// What a folded word names exactly.
    pub fn name(&self, word: &str) -> Option<Meaning> {
        self.words.get(word).or_else(|| self.uninflected(word).iter().find_map(|stem| self.words.get(stem))).copied()
    }

    /// These languages inflect a month in a date, and their locales list only its plain name.
    fn uninflected(&self, word: &str) -> Vec<String> {
        let stem = match self.code.as_str() {
            "fi" => word.strip_suffix("ta").or_else(|| word.strip_suffix("na")),
            "he" => word.strip_prefix(['ב', 'ל']),
            "sk" | "sl" => word.strip_suffix('a'),
            _ => None,
        };
        // The `e` of `marec` and `september` drops out in `marca` and `septembra`.
        let with_e = stem.and_then(|stem| stem.split_at_checked(stem.len().checked_sub(1)?));
        stem.map(str::to_owned).into_iter().chain(with_e.map(|(start, last)| format!("{start}e{last}"))).collect()
    }

    /// What a folded word could be short for, as `sept` is, or could mean in English, which sites mix in.
    pub fn abbreviation(&self, word: &str) -> Option<Meaning> {
        let is_long_enough = word.chars().count() >= SHORTEST_ABBREVIATION;
        let longer = self.words.iter().filter(|(name, _)| is_long_enough && name.starts_with(word));
        longer
            .map(|(_, meaning)| *meaning)
            .chain(ENGLISH.name(word))
            .reduce(|all, one| Meaning { months: all.months | one.months, weekdays: all.weekdays | one.weekdays })
    }
}
