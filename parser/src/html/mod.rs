//! The one way into a page's tree, of HTML or XML, so that selectors and verdicts see the same page.
//!
//! Everything here goes in document order, and nothing recurses.

mod build;
mod owners;
mod search;
mod walk;
mod xml;
mod xpath;

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::collections::HashMap;

use creel_shared::project::Compiled;
use ego_tree::NodeId;
use html5ever::ns;
use scraper::{ElementRef, Html};

pub use build::{MAX_OPEN_ELEMENTS, Stop};
pub use walk::Step;

use crate::text::{Collapser, Text};

pub type Css = Compiled<scraper::Selector>;

pub struct Document {
    html: Html,
    /// Each prefix that the XML declares, with its first namespace.
    prefixes: HashMap<String, String>,
    /// Each node's place in document order, where that is not the order in which they were made.
    places: OnceCell<Option<HashMap<NodeId, usize>>>,
    owners: owners::Owners,
}

#[derive(Debug, Clone, Copy)]
pub struct Element<'a>(ElementRef<'a>);

impl Document {
    fn of(html: Html, prefixes: HashMap<String, String>) -> Self {
        Self { html, prefixes, places: OnceCell::new(), owners: HashMap::new() }
    }

    fn order(&self, a: NodeId, b: NodeId) -> Ordering {
        let nodes = || self.html.tree.root().descendants().map(|node| node.id());
        match self.places.get_or_init(|| (!nodes().is_sorted()).then(|| nodes().zip(0..).collect())) {
            Some(places) => places.get(&a).cmp(&places.get(&b)),
            None => a.cmp(&b),
        }
    }

    /// The `html` element, which the tree builder always makes, or the root that XML must have.
    pub fn root(&self) -> Element<'_> {
        Element(self.html.root_element())
    }

    /// scraper's `Html::select` goes in the order that nodes were made, which misnested markup upsets.
    pub fn select<'a>(&'a self, css: &'a Css) -> impl Iterator<Item = Element<'a>> {
        let root = self.html.root_element();
        css.matches(&root).then_some(root).into_iter().chain(root.select(css)).map(Element)
    }

    /// The form that was open where a control was written, which need not be around it in the tree.
    pub fn form_open_at(&self, control: Element) -> Option<NodeId> {
        self.owners.get(&control.id()).copied()
    }

    pub fn base_href(&self) -> Option<&str> {
        self.root().elements_named("base").find_map(|base| base.attr("href"))
    }
}

impl<'a> Element<'a> {
    pub fn name(self) -> &'a str {
        self.0.value().name()
    }

    /// The same for no other element of its document.
    pub fn id(self) -> NodeId {
        self.0.id()
    }

    pub fn attr(self, name: &str) -> Option<&'a str> {
        self.0.value().attrs().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// Its own attribute, else that of the first element within it that has one.
    pub fn attr_within(self, name: &str) -> Option<&'a str> {
        self.0.descendent_elements().find_map(|element| Element(element).attr(name))
    }

    /// Itself and its descendants, in document order.
    pub fn elements_named(self, name: &'a str) -> impl Iterator<Item = Element<'a>> {
        self.0.descendent_elements().map(Element).filter(move |element| element.name() == name)
    }

    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.0.child_elements().map(Element)
    }

    pub fn parent(self) -> Option<Element<'a>> {
        self.0.parent().and_then(ElementRef::wrap).map(Element)
    }

    /// Whether its name is a vocabulary's own, and means nothing to a browser.
    pub fn is_xml(self) -> bool {
        !matches!(self.0.value().name.ns, ns!(html) | ns!(svg) | ns!(mathml))
    }

    /// The matches among its descendants, after the element itself where `:scope` is what selects it.
    pub fn select(self, css: &'a Css) -> impl Iterator<Item = Element<'a>> {
        let is_scope = css.text.as_bytes().windows(6).any(|part| part.eq_ignore_ascii_case(b":scope"))
            && css.matches_with_scope(&self.0, Some(self.0))
            && (self.name() == "html" || !css.matches(&self.0));
        is_scope.then_some(self.0).into_iter().chain(self.0.select(css)).map(Element)
    }

    /// Whether it would be among the matches within `scope`.
    pub fn is_match(self, selector: &scraper::Selector, scope: Element) -> bool {
        selector.matches_with_scope(&self.0, Some(scope.0))
    }

    pub fn attr_names(self) -> impl Iterator<Item = &'a str> {
        self.0.value().attrs().map(|(name, _)| name)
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

    /// The text without its children's.
    pub fn own_text(self) -> Text<'static> {
        let mut text = Collapser::default();
        for child in self.0.children() {
            match child.value().as_text() {
                Some(part) => text.push(part),
                None => text.edge(ElementRef::wrap(child).is_some_and(|child| Element(child).is_block())),
            }
        }
        text.finish()
    }

    /// A feed holds its markup as text, which is given as it is and not escaped again.
    pub fn inner_markup(self) -> Text<'static> {
        if self.is_xml() && self.children().next().is_none() {
            self.verbatim_text()
        } else {
            Text::new(self.0.inner_html())
        }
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
