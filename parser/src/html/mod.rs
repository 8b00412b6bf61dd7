//! The one way into a page's tree, of HTML or XML, so that selectors and verdicts see the same page.
//!
//! scraper's parser is the reference for HTML. A faster one builds the same tree where it can be sure of it.
//! Everything here goes in document order, and nothing recurses.

mod agreement;
mod css;
mod fast;
mod markup;
mod reference;
mod tag;
mod tree;
mod walk;
mod xml;
mod xpath;

use std::collections::HashMap;

use encoding_rs::Encoding;

pub use agreement::{Agreement, compare_engines};
pub use css::Css;
pub use reference::Stop;
pub use walk::Step;

use self::fast::Halt;
use self::tag::{BLOCK, Tag};
use self::tree::{Kind, Node, NodeId, TooLarge, Tree};
use crate::text::{Collapser, Text};

/// Controls in document order, each with the form that was open where it was written.
type Owners = Vec<(NodeId, NodeId)>;

pub struct Document {
    tree: Tree,
    root: NodeId,
    /// Each prefix that the XML declares, with its first namespace.
    prefixes: HashMap<String, String>,
    owners: Owners,
}

#[derive(Clone, Copy)]
pub struct Element<'a> {
    tree: &'a Tree,
    id: NodeId,
}

impl Document {
    /// `assumed` is the encoding that `text` was decoded with, if the page may still overrule it.
    pub fn parse(text: &str, assumed: Option<&'static Encoding>) -> Result<Self, Stop> {
        match fast::parse(text, assumed) {
            Ok(document) => Ok(document),
            Err(Halt::Declares(encoding)) => Err(Stop::Declares(encoding)),
            Err(Halt::Unsure) => reference::parse(text, assumed),
        }
    }

    fn of(tree: Tree) -> Result<Self, TooLarge> {
        let tree = tree.finish()?;
        let root = tree.children(NodeId::DOCUMENT).find(|node| tree.node(*node).kind == Kind::Element);
        Ok(Self { tree, root: root.unwrap_or(NodeId::DOCUMENT), prefixes: HashMap::new(), owners: Owners::new() })
    }

    /// The `html` element, which the tree builder always makes, or the root that XML must have.
    pub fn root(&self) -> Element<'_> {
        Element { tree: &self.tree, id: self.root }
    }

    /// The form that was open where a control was written, which need not be around it in the tree.
    pub fn form_open_at(&self, control: Element) -> Option<NodeId> {
        let place = self.owners.binary_search_by_key(&control.id, |(control, _)| *control).ok()?;
        Some(self.owners[place].1)
    }

    pub fn base_href(&self) -> Option<&str> {
        self.root().elements_named("base").find_map(|base| base.attr("href"))
    }
}

impl std::fmt::Debug for Element<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<{}>", self.name())
    }
}

impl<'a> Element<'a> {
    fn at(tree: &'a Tree, id: NodeId) -> Option<Self> {
        (tree.node(id).kind == Kind::Element).then_some(Self { tree, id })
    }

    fn node(self) -> &'a Node {
        self.tree.node(self.id)
    }

    pub fn name(self) -> &'a str {
        self.tree.str(self.node().written)
    }

    /// The same for no other element of its document.
    pub fn id(self) -> NodeId {
        self.id
    }

    pub fn attr(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.tree.attributes(self.node().attributes).iter();
        let found = attributes.find(|own| {
            own.name.range().len() == name.len() && self.tree.bytes(own.name).eq_ignore_ascii_case(name.as_bytes())
        });
        found.map(|own| self.tree.str(own.value))
    }

    /// Several, by their exact names, in one pass.
    #[inline]
    pub fn attrs<const N: usize>(self, names: [&str; N]) -> [Option<&'a str>; N] {
        let mut values = [None; N];
        for own in self.tree.attributes(self.node().attributes).iter().rev() {
            let written = self.tree.bytes(own.name);
            if let Some(place) = names.iter().position(|name| written == name.as_bytes()) {
                values[place] = Some(self.tree.str(own.value));
            }
        }
        values
    }

    /// Its own attribute, else that of the first element within it that has one.
    pub fn attr_within(self, name: &str) -> Option<&'a str> {
        self.subtree().find_map(|element| element.attr(name))
    }

    /// By name.
    pub fn attr_pairs(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let attributes = self.tree.attributes_in_order(self.node().attributes).into_iter();
        attributes.map(|own| (self.tree.str(own.name), self.tree.str(own.value)))
    }

    pub fn attr_names(self) -> impl Iterator<Item = &'a str> {
        self.attr_pairs().map(|(name, _)| name)
    }

    /// Itself and its descendants.
    pub fn subtree(self) -> impl Iterator<Item = Element<'a>> {
        self.subtree_with(None)
    }

    fn subtree_with(self, tag: Option<Tag>) -> impl Iterator<Item = Element<'a>> {
        let (nodes, mut next) = (&self.tree.nodes[..self.node().end.place()], self.id.place());
        // A loop of its own for each case, since most selectors spend their time here.
        std::iter::from_fn(move || {
            let mut rest = nodes[next..].iter();
            next += 1 + match tag {
                Some(tag) => rest.position(|node| node.tag == tag && node.kind == Kind::Element),
                None => rest.position(|node| node.kind == Kind::Element),
            }?;
            Some(Self { id: NodeId(next as u32 - 1), ..self })
        })
    }

    /// Among itself and its descendants.
    pub fn elements_named(self, name: &'a str) -> impl Iterator<Item = Element<'a>> {
        self.subtree_with(Some(Tag::of(name.as_bytes()))).filter(move |element| element.name() == name)
    }

    pub fn children(self) -> impl Iterator<Item = Element<'a>> {
        self.tree.children(self.id).filter_map(|child| Self::at(self.tree, child))
    }

    pub fn parent(self) -> Option<Element<'a>> {
        Self::at(self.tree, self.node().parent)
    }

    /// Whether another is itself or within it.
    pub fn holds(self, other: Self) -> bool {
        (self.id..self.node().end).contains(&other.id)
    }

    /// Whether its name is a vocabulary's own, and means nothing to a browser.
    pub fn is_xml(self) -> bool {
        self.node().space.is_xml()
    }

    /// Whether a browser starts a new line or cell at its edges.
    pub fn is_block(self) -> bool {
        self.node().tag.is(BLOCK)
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
        for child in self.tree.children(self.id).map(|child| self.tree.node(child)) {
            match child.kind {
                Kind::Text => text.push(self.tree.str(child.written)),
                _ => text.edge(child.tag.is(BLOCK)),
            }
        }
        text.finish()
    }

    /// The text with its whitespace as written, which inside a JSON string is data.
    pub fn verbatim_text(self) -> Text<'static> {
        let parts = self.walk().filter_map(|step| if let Step::Text(part) = step { Some(part) } else { None });
        Text::new(parts.collect::<String>())
    }
}
