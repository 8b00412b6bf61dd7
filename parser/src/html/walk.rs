//! A walk through an element that passes over what a reader never sees.

use ego_tree::iter::Edge;
use scraper::ElementRef;

use super::Element;

pub enum Step<'a> {
    Open(Element<'a>),
    Text(&'a str),
    Close(Element<'a>),
}

impl<'a> Element<'a> {
    /// Opens and closes an unseen descendant with nothing between. The element itself is always entered,
    /// so that a selector can read a `script`.
    pub fn walk(self) -> impl Iterator<Item = Step<'a>> {
        let mut unseen = None;
        self.0.traverse().filter_map(move |edge| match edge {
            Edge::Open(_) if unseen.is_some() => None,
            Edge::Open(node) => {
                let Some(element) = ElementRef::wrap(node).map(Element) else {
                    return node.value().as_text().map(|text| Step::Text(text));
                };
                if element.is_unseen() && node.id() != self.0.id() {
                    unseen = Some(node.id());
                }
                Some(Step::Open(element))
            }
            Edge::Close(node) if unseen.is_some_and(|id| id != node.id()) => None,
            Edge::Close(node) => {
                unseen = None;
                ElementRef::wrap(node).map(|element| Step::Close(Element(element)))
            }
        })
    }

    /// The source of a `script`, without a copy.
    pub fn code(self) -> &'a str {
        self.0.text().next().unwrap_or_default()
    }

    /// The tree holds the inside of `noscript` and `iframe` as unparsed markup, which is no more text than a script is.
    fn is_unseen(self) -> bool {
        matches!(self.name(), "script" | "style" | "template" | "noscript" | "iframe") && !self.is_xml()
    }
}
