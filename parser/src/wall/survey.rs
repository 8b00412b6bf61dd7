//! What a sparse page is made of. Every page passes through here, so the walk ends as soon as one proves full.

use crate::html::{Document, Element, Step};
use crate::text::{Collapser, Text};

/// Walls that explain themselves at length come to about half of this.
const MAX_PROSE_BYTES: usize = 3000;
const MAX_LINKS: usize = 60;
/// The title, and the first headings.
const MAX_HEADLINES: usize = 3;

pub struct Survey<'a> {
    pub prose: Text<'static>,
    pub links: usize,
    pub elements: Vec<Element<'a>>,
}

impl<'a> Survey<'a> {
    pub fn of_sparse_page(document: &'a Document) -> Option<Self> {
        let (mut prose, mut links, mut elements) = (Collapser::default(), 0, Vec::new());
        for step in document.root().walk() {
            match step {
                Step::Text(text) if text.trim().len() > 4 * MAX_PROSE_BYTES => return None,
                Step::Text(text) => prose.push(text),
                Step::Close(element) => prose.edge(element.is_block()),
                Step::Open(element) => {
                    prose.edge(element.is_block());
                    links += usize::from(element.name() == "a" && element.attr("href").is_some());
                    elements.push(element);
                }
            }
            if prose.len() > MAX_PROSE_BYTES || links > MAX_LINKS {
                return None;
            }
        }
        Some(Self { prose: prose.finish(), links, elements })
    }

    pub fn headlines(&self) -> impl Iterator<Item = Text<'static>> {
        let headlines = self.elements.iter().filter(|element| matches!(element.name(), "title" | "h1"));
        headlines.take(MAX_HEADLINES).map(|element| element.text())
    }

    /// Whether there is a captcha for the visitor to solve. An invisible one only scores a real page's visitors.
    pub fn has_captcha(&self) -> bool {
        const SCORING: [&str; 2] = ["invisible", "badge"];
        let is_scoring = |element: &Element| mentions(*element, &["class", "data-size", "src"], &SCORING);
        let is_widget = |element: &Element| {
            matches!(element.name(), "div" | "form" | "iframe" | "img" | "input")
                && !element.attr("type").is_some_and(|kind| kind.eq_ignore_ascii_case("hidden"))
                && mentions(*element, &["id", "class", "name", "action", "src"], &["captcha", "cf-turnstile"])
        };
        let mut widgets = self.elements.iter().filter(|element| is_widget(element)).peekable();
        widgets.peek().is_some() && !widgets.any(is_scoring)
    }

    /// Whether a visitor can type anything but a captcha's answer or a search.
    pub fn asks_for_other_input(&self) -> bool {
        self.elements.iter().any(|&element| {
            let is_typed_in = match element.name() {
                "textarea" => true,
                "input" => {
                    let kind = element.attr("type").unwrap_or("text");
                    ["text", "email", "password", "tel", "url", "number"].iter().any(|k| kind.eq_ignore_ascii_case(k))
                }
                _ => false,
            };
            is_typed_in
                && element.attr("name") != Some("q")
                && !mentions(element, &["id", "name", "class"], &["captcha", "seccode", "verif", "answer", "search"])
        })
    }
}

fn mentions(element: Element, attributes: &[&str], words: &[&str]) -> bool {
    let mut values = attributes.iter().filter_map(|name| element.attr(name)).map(str::to_ascii_lowercase);
    values.any(|value| words.iter().any(|word| value.contains(word)))
}
