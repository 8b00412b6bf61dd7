//! How much a page says, and where. Every page passes through here, so the walk ends as soon as one proves full.

use std::iter::successors;
use std::ops::ControlFlow::{self, Break, Continue};

use super::survey::{Role, is_input};
use super::zone::Zone;
use crate::html::{Document, Element, Step};

/// Prose is in bytes, which weighs a dense script's characters about fairly. Walls that explain themselves at
/// length come to about half of this.
const MAX_PROSE: usize = 3000;
const MAX_LINKS: usize = 60;
/// The limits with menus and footers, which a login page or a soft 404 has like any other.
const MAX_TEXT: usize = 12_000;
const MAX_ALL_LINKS: usize = 400;
const LONG_TEXT: usize = 64;

#[derive(Default)]
pub struct Size {
    /// The size of the content's text, less its links.
    pub prose: usize,
    /// The links in the content.
    pub links: usize,
    /// The size of all text, in any zone.
    pub text: usize,
    pub all_links: usize,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub role: Role,
    pub zone: Zone,
    pub is_in_form: bool,
    pub is_in_link: bool,
    is_in_article: bool,
    /// An icon's title and the options of a list are no part of the text.
    is_mute: bool,
}

impl Place {
    const TOP: Self = Self {
        role: Role::Prose,
        zone: Zone::Content,
        is_in_form: false,
        is_in_link: false,
        is_in_article: false,
        is_mute: false,
    };

    fn holds_prose(self) -> bool {
        self.zone == Zone::Content && !self.is_in_link && self.role != Role::Title
    }

    fn of_child(self, element: Element) -> Self {
        let name = element.name();
        let role = match name {
            "title" => Role::Title,
            "h1" => Role::Heading(1),
            "h2" => Role::Heading(2),
            "h3" | "h4" => Role::Heading(3),
            "button" => Role::Button,
            "label" | "legend" => Role::Label,
            "blockquote" | "q" | "code" => Role::Quotation,
            _ => self.role,
        };
        Self {
            role,
            zone: self.zone.of_child(element, self.is_in_article),
            is_in_form: self.is_in_form || name == "form",
            is_in_link: self.is_in_link || name == "a",
            is_in_article: self.is_in_article || matches!(name, "article" | "main"),
            is_mute: self.is_mute || matches!(name, "svg" | "select"),
        }
    }
}

/// Shows each step with its place, less the text that is mute. A button's `value` follows it as a text of its own.
pub fn walk<'a>(document: &'a Document, mut see: impl FnMut(Seen<'a>, Place) -> ControlFlow<()>) -> ControlFlow<()> {
    let (mut place, mut around) = (Place::TOP, Vec::with_capacity(32));
    document.root().walk().try_for_each(|step| match step {
        Step::Text(_) if place.is_mute => Continue(()),
        Step::Text(text) => see(Seen::Text(text), place),
        Step::Close(element) => {
            place = around.pop().unwrap_or(Place::TOP);
            see(Seen::Close(element), place)
        }
        Step::Open(element) => {
            around.push(place);
            place = place.of_child(element);
            see(Seen::Open(element), place)?;
            if !is_input(element, &["submit", "button"]) {
                return Continue(());
            }
            see(Seen::Caption(element.attr("value").unwrap_or_default()), Place { role: Role::Button, ..place })
        }
    })
}

pub enum Seen<'a> {
    Open(Element<'a>),
    Text(&'a str),
    Caption(&'a str),
    Close(Element<'a>),
}

impl Size {
    pub fn of_sparse_page(document: &Document) -> Option<Self> {
        if has_long_prose(document) {
            return None;
        }
        Self::measure(document)
    }

    fn measure(document: &Document) -> Option<Self> {
        let mut size = Self::default();
        let walked = walk(document, |seen, place| {
            match seen {
                Seen::Text(text) if text.len() > 4 * MAX_PROSE && text.trim().len() > 4 * MAX_PROSE => return Break(()),
                Seen::Text(text) | Seen::Caption(text) => size.add_text(text, place),
                Seen::Open(element) if element.name() == "a" && element.attr("href").is_some() => {
                    size.all_links += 1;
                    size.links += usize::from(place.zone == Zone::Content);
                }
                Seen::Open(_) | Seen::Close(_) => return Continue(()),
            }
            let is_full = size.prose > MAX_PROSE
                || size.links > MAX_LINKS
                || size.text > MAX_TEXT
                || size.all_links > MAX_ALL_LINKS;
            if is_full { Break(()) } else { Continue(()) }
        });
        walked.is_continue().then_some(size)
    }

    fn add_text(&mut self, text: &str, place: Place) {
        let size = of_words(text);
        self.text += size;
        if place.holds_prose() {
            self.prose += size;
        }
    }
}

/// Whether its long texts alone make it full. Most pages are known by that, and only those texts need a place.
fn has_long_prose(document: &Document) -> bool {
    let (mut around, mut unplaced, mut prose) = (Vec::<(Element, Place)>::new(), Vec::new(), 0);
    document.root().shown_texts(LONG_TEXT).any(|(parent, text)| {
        while around.pop_if(|(element, _)| !element.holds(parent)).is_some() {}
        let placed = around.last().map(|(element, _)| element.id());
        unplaced.extend(
            successors(Some(parent), |element| element.parent()).take_while(|above| Some(above.id()) != placed),
        );
        let mut place = around.last().map_or(Place::TOP, |(_, place)| *place);
        while let Some(element) = unplaced.pop() {
            place = place.of_child(element);
            around.push((element, place));
        }
        if place.holds_prose() && !place.is_mute {
            prose += of_words(text);
        }
        prose > MAX_PROSE
    })
}

/// The bytes of a text's words, with one more for each word.
fn of_words(text: &str) -> usize {
    if !text.is_ascii() {
        return text.split_whitespace().map(|word| word.len() + 1).sum();
    }
    // A byte counts if it or the one before is no space. This form has no branches, so it runs many bytes at a time.
    let (bytes, is_shown) = (text.as_bytes(), |byte: &u8| (*byte != b' ') & (byte.wrapping_sub(b'\t') > 4));
    let count = |(before, after): (&[u8], &[u8])| {
        let pairs = before.iter().zip(after);
        usize::from(
            pairs.fold(0_u8, |sum, (before, byte)| sum.wrapping_add(u8::from(is_shown(before) | is_shown(byte)))),
        )
    };
    let inner: usize = bytes.chunks(224).zip(bytes.get(1..).unwrap_or_default().chunks(224)).map(count).sum();
    inner + [bytes.first(), bytes.last()].into_iter().flatten().filter(|byte| is_shown(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_texts_prove_full_only_what_the_whole_walk_finds_full() {
        let tags = [
            "<p>",
            "</p>",
            "<div>",
            "</div>",
            "<nav>",
            "</nav>",
            "<a>",
            "</a>",
            "<div hidden>",
            "<main>",
            "<svg>",
            "</svg>",
            "<script>",
            "</script>",
            "<template>",
            "</template>",
            "<div class=cookie-bar>",
            "<title>",
            "</title>",
            "<br>",
        ];
        let (mut random, text, mut proven) = (fastrand::Rng::with_seed(1), "some words ".repeat(70), 0);
        for _ in 0..500 {
            let page: String = (0..12).flat_map(|_| [tags[random.usize(..tags.len())], &text]).collect();
            let document = Document::parse(&page, None).ok().unwrap();
            assert_eq!(has_long_prose(&document), Size::measure(&document).is_none(), "{}", page.replace(&text, "…"));
            proven += usize::from(has_long_prose(&document));
        }
        assert!((100..400).contains(&proven), "{proven}");
    }

    #[test]
    fn ascii_words_weigh_as_any_others_do() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..random.usize(..500))
                .map(|_| char::from(b"ab \t\n\x0b\x0c\r\x08\x0e"[random.usize(..10)]))
                .collect();
            assert_eq!(of_words(&text), text.split_whitespace().map(|word| word.len() + 1).sum::<usize>(), "{text:?}");
        }
    }
}
