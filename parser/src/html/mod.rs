//! The one way into a page's tree, so that selectors and verdicts see the same page.
//!
//! Everything here goes in document order, and nothing recurses.

mod build;
mod walk;

use creel_shared::project::Compiled;
use scraper::{ElementRef, Html};

pub use build::{MAX_OPEN_ELEMENTS, Stop};
pub use walk::Step;

use crate::text::{Collapser, Text};

pub type Css = Compiled<scraper::Selector>;

pub struct Document(Html);

#[derive(Debug, Clone, Copy)]
pub struct Element<'a>(ElementRef<'a>);

impl Document {
    /// The `html` element, which the tree builder always makes.
    pub fn root(&self) -> Element<'_> {
        Element(self.0.root_element())
    }

    /// scraper's `Html::select` goes in the order that nodes were made, which misnested markup upsets.
    pub fn select<'a>(&'a self, css: &'a Css) -> impl Iterator<Item = Element<'a>> {
        let root = self.0.root_element();
        css.matches(&root).then_some(root).into_iter().chain(root.select(css)).map(Element)
    }

    pub fn base_href(&self) -> Option<&str> {
        let elements = self.0.root_element().descendent_elements().map(Element);
        elements.filter(|element| element.name() == "base").find_map(|base| base.attr("href"))
    }
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.0.value().name()
    }

    pub fn attr(self, name: &str) -> Option<&'a str> {
        self.0.value().attrs().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The matches among its descendants, after the element itself where `:scope` is what selects it.
    pub fn select(self, css: &'a Css) -> impl Iterator<Item = Element<'a>> {
        let is_scope = css.text.as_bytes().windows(6).any(|part| part.eq_ignore_ascii_case(b":scope"))
            && css.matches_with_scope(&self.0, Some(self.0))
            && (self.name() == "html" || !css.matches(&self.0));
        is_scope.then_some(self.0).into_iter().chain(self.0.select(css)).map(Element)
    }

    /// The text as a reader sees it.
    pub fn text(self) -> Text<'static> {
        let mut text = Collapser::default();
        for step in self.walk() {
            match step {
                Step::Open(element) | Step::Close(element) => text.edge(element.is_block()),
                Step::Text(part) => text.push(part),
            }
        }
        text.finish()
    }

    /// The text with its whitespace as written, which inside a JSON string is data.
    pub fn verbatim_text(self) -> Text<'static> {
        let parts = self.walk().filter_map(|step| if let Step::Text(part) = step { Some(part) } else { None });
        Text::new(parts.collect::<String>())
    }

    pub fn markup(self) -> String {
        self.0.html()
    }

    /// Whether a browser starts a new line or cell at its edges.
    #[rustfmt::skip]
    pub fn is_block(self) -> bool {
        matches!(
            self.name(),
            "address" | "article" | "aside" | "blockquote" | "body" | "br" | "caption" | "center" | "dd" | "details"
                | "dialog" | "div" | "dl" | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "h1"
                | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "hgroup" | "hr" | "legend" | "li" | "main" | "menu"
                | "nav" | "ol" | "optgroup" | "option" | "p" | "pre" | "section" | "summary" | "table" | "tbody"
                | "td" | "tfoot" | "th" | "thead" | "title" | "tr" | "ul"
        )
    }
}
