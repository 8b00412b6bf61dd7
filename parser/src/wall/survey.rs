//! What a sparse page is made of. Every page passes through here, so the walk ends as soon as one proves full.

use super::headline::Headline;
use super::words::{self, Phrases};
use super::zone::Zone;
use crate::html::{Document, Element, Step};

/// Prose is in bytes, which weighs a dense script's characters about fairly. Walls that explain themselves at
/// length come to about half of this.
const MAX_PROSE: usize = 3000;
const MAX_LINKS: usize = 60;
/// The limits with menus and footers, which a login page or a soft 404 has like any other.
const MAX_TEXT: usize = 12_000;
const MAX_ALL_LINKS: usize = 400;
/// A page that a firewall makes has none of the site's menus.
const LINKS_WITHOUT_A_SITE: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Role {
    Title,
    Heading(u8),
    Button,
    Label,
    /// Code and quotations, which a page shows and does not say.
    Quotation,
    Prose,
}

/// The text between two edges of blocks.
pub struct Line {
    pub written: String,
    /// As the lists of words are written.
    pub folded: String,
    pub role: Role,
    pub zone: Zone,
    pub is_in_form: bool,
    /// All of its words are in links.
    pub is_link: bool,
}

#[derive(Default)]
pub struct Survey<'a> {
    pub lines: Vec<Line>,
    pub elements: Vec<(Element<'a>, Zone)>,
    /// The title, and the headings that speak for the whole page.
    pub headlines: Vec<Headline>,
    /// The size of the content's text, less its links.
    pub prose: usize,
    /// The links in the content.
    pub links: usize,
    /// The size of all text, in any zone.
    pub text: usize,
    pub all_links: usize,
}

#[derive(Clone, Copy)]
struct Place {
    role: Role,
    zone: Zone,
    is_in_form: bool,
    is_in_link: bool,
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

impl<'a> Survey<'a> {
    pub fn of_sparse_page(document: &'a Document) -> Option<Self> {
        let (mut survey, mut places, mut is_line_open) = (Self::default(), Vec::new(), false);
        for step in document.root().walk() {
            let place = places.last().copied().unwrap_or(Place::TOP);
            match step {
                Step::Text(_) if place.is_mute => {}
                Step::Text(text) if text.trim().len() > 4 * MAX_PROSE => return None,
                Step::Text(text) => is_line_open = survey.add_text(text, place, is_line_open),
                Step::Close(element) => {
                    places.pop();
                    is_line_open &= !element.is_block() && element.name() != "button";
                }
                Step::Open(element) => {
                    let place = place.of_child(element);
                    places.push(place);
                    is_line_open &= !element.is_block();
                    survey.add_element(element, place);
                }
            }
            if survey.prose > MAX_PROSE
                || survey.links > MAX_LINKS
                || survey.text > MAX_TEXT
                || survey.all_links > MAX_ALL_LINKS
            {
                return None;
            }
        }
        survey.lines.iter_mut().for_each(|line| line.folded = words::fold(&line.written));
        survey.headlines = Headline::of_page(&survey.lines);
        Some(survey)
    }

    fn add_element(&mut self, element: Element<'a>, place: Place) {
        self.elements.push((element, place.zone));
        if element.name() == "a" && element.attr("href").is_some() {
            self.all_links += 1;
            self.links += usize::from(place.zone == Zone::Content);
        } else if is_input(element, &["submit", "button"]) {
            self.add_text(element.attr("value").unwrap_or_default(), Place { role: Role::Button, ..place }, false);
        }
    }

    /// Returns whether a line is open after it.
    fn add_text(&mut self, text: &str, place: Place, is_line_open: bool) -> bool {
        let Place { role, zone, is_in_form, is_in_link, .. } = place;
        let size: usize = text.split_whitespace().map(|word| word.len() + 1).sum();
        self.text += size;
        if zone == Zone::Content && !is_in_link && role != Role::Title {
            self.prose += size;
        }
        match self.lines.last_mut().filter(|line| is_line_open && (line.role, line.zone) == (role, zone)) {
            Some(line) => {
                line.written.push_str(if size == 0 { " " } else { text });
                line.is_link &= is_in_link || !text.contains(char::is_alphanumeric);
            }
            None if size == 0 => return is_line_open,
            None => {
                let (written, folded) = (text.to_owned(), String::new());
                self.lines.push(Line { written, folded, role, zone, is_in_form, is_link: is_in_link });
            }
        }
        true
    }

    /// The lines that are this page's own. Sites put a page's heading in a `header` as often as their own name.
    pub fn content(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| match line.role {
            Role::Title => false,
            Role::Heading(1) if line.zone == Zone::Chrome => !line.is_link,
            _ => line.zone == Zone::Content,
        })
    }

    /// The content less its links and controls.
    pub fn statements(&self) -> impl Iterator<Item = &Line> {
        self.content().filter(|line| !line.is_link && !matches!(line.role, Role::Button | Role::Label))
    }

    pub fn says<'s>(&'s self, phrases: &Phrases) -> Option<&'s str> {
        self.statements().find_map(|line| line.says(phrases))
    }

    pub fn named(&self, names: &[&str]) -> impl Iterator<Item = (Element<'a>, Zone)> {
        self.elements.iter().copied().filter(move |(element, _)| names.contains(&element.name()))
    }

    pub fn is_in_a_site(&self) -> bool {
        self.all_links > LINKS_WITHOUT_A_SITE
    }
}

impl Line {
    pub fn has_figures(&self) -> bool {
        self.folded.contains(char::is_numeric)
    }

    /// The first of these phrases that it holds outside quotation marks.
    pub fn says(&self, phrases: &Phrases) -> Option<&str> {
        let phrase = phrases.find(&self.folded).filter(|_| self.role != Role::Quotation)?;
        let mut unquoted = self.written.split(['"', '“', '”', '„', '«', '»', '「', '」']).step_by(2);
        unquoted.any(|part| words::fold(part).contains(phrase)).then_some(phrase)
    }
}

pub fn is_input(element: Element, types: &[&str]) -> bool {
    element.name() == "input"
        && types.iter().any(|kind| element.attr("type").unwrap_or("text").eq_ignore_ascii_case(kind))
}

pub fn mentions(element: Element, attributes: &[&str], words: &[&str]) -> bool {
    let mut values = attributes.iter().filter_map(|name| element.attr(name)).map(str::to_ascii_lowercase);
    values.any(|value| words.iter().any(|word| value.contains(word)))
}
