//! What a sparse page is made of.

use std::ops::ControlFlow::Continue;

use super::headline::Headline;
use super::size::{self, Place, Seen, Size};
use super::words::{self, Phrases};
use super::zone::Zone;
use crate::html::{Document, Element};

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
    pub size: Size,
}

impl<'a> Survey<'a> {
    pub fn of_sparse_page(document: &'a Document) -> Option<Self> {
        let (mut survey, mut is_line_open) = (Self { size: Size::of_sparse_page(document)?, ..Self::default() }, false);
        let _ = size::walk(document, |seen, place| {
            match seen {
                Seen::Text(text) => is_line_open = survey.add_text(text, place, is_line_open),
                Seen::Caption(text) => _ = survey.add_text(text, place, false),
                Seen::Close(element) => is_line_open &= !element.is_block() && element.name() != "button",
                Seen::Open(element) => {
                    is_line_open &= !element.is_block();
                    survey.elements.push((element, place.zone));
                }
            }
            Continue(())
        });
        survey.lines.iter_mut().for_each(|line| line.folded = words::fold(&line.written));
        survey.headlines = Headline::of_page(&survey.lines);
        Some(survey)
    }

    /// Returns whether a line is open after it.
    fn add_text(&mut self, text: &str, place: Place, is_line_open: bool) -> bool {
        let Place { role, zone, is_in_form, is_in_link, .. } = place;
        let is_blank = text.trim_start().is_empty();
        match self.lines.last_mut().filter(|line| is_line_open && (line.role, line.zone) == (role, zone)) {
            Some(line) => {
                line.written.push_str(if is_blank { " " } else { text });
                line.is_link &= is_in_link || !text.contains(char::is_alphanumeric);
            }
            None if is_blank => return is_line_open,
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
        self.size.all_links > LINKS_WITHOUT_A_SITE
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
