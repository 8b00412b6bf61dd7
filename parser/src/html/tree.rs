//! A document's nodes in one list, in document order, so that a subtree is a range and a search is a scan.
//!
//! Names and values are spans of one text: mostly the page itself, followed by what had to be decoded.

use std::ops::Range;

use html5ever::{Namespace, ns};

use super::tag::Tag;

/// A node's place in document order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

/// A part of the text, or of the list of attributes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Span {
    start: u32,
    end: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Document,
    /// The only child of a `template`, which holds its content.
    Fragment,
    Element,
    Text,
    Comment,
}

/// A place in the tree's list of namespaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Space(u32);

#[derive(Debug, Clone, Copy)]
pub struct Node {
    pub kind: Kind,
    pub tag: Tag,
    pub space: Space,
    /// An element's name, or the content of a text or comment.
    pub written: Span,
    pub attributes: Span,
    pub parent: NodeId,
    /// The first node after its descendants, once the tree is finished.
    pub end: NodeId,
}

/// What an HTML parser takes off the name of an attribute in SVG or MathML, in the order that they sort.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prefix {
    None,
    /// Of `xmlns` alone.
    Empty,
    Xlink,
    Xml,
    Xmlns,
}

#[derive(Debug, Clone, Copy)]
pub struct Attribute {
    pub prefix: Prefix,
    pub name: Span,
    pub value: Span,
}

#[derive(Debug)]
pub struct Tree {
    pub text: String,
    pub nodes: Vec<Node>,
    pub attributes: Vec<Attribute>,
    spaces: indexmap::IndexSet<Namespace>,
}

/// Its text or nodes are too many to number in 32 bits.
pub struct TooLarge;

impl NodeId {
    pub const DOCUMENT: Self = Self(0);

    pub fn place(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl Span {
    /// What does not fit is cut here, and found by [`Tree::finish`].
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl Space {
    pub const HTML: Self = Self(0);
    pub const SVG: Self = Self(1);
    const MATHML: Self = Self(2);
    const KNOWN: [Namespace; 3] = [ns!(html), ns!(svg), ns!(mathml)];

    /// Whether it is a vocabulary's own, and means nothing to a browser.
    pub fn is_xml(self) -> bool {
        self.0 > Self::MATHML.0
    }
}

impl Prefix {
    pub fn of(prefix: Option<&str>) -> Self {
        [Self::Empty, Self::Xlink, Self::Xml, Self::Xmlns]
            .into_iter()
            .find(|p| p.text() == prefix)
            .unwrap_or(Self::None)
    }

    pub fn text(self) -> Option<&'static str> {
        [None, Some(""), Some("xlink"), Some("xml"), Some("xmlns")][self as usize]
    }
}

impl Node {
    pub fn new(kind: Kind, written: Span, parent: NodeId) -> Self {
        let (attributes, end) = (Span::default(), NodeId::DOCUMENT);
        Self { kind, tag: Tag::Other, space: Space::HTML, written, attributes, parent, end }
    }
}

impl Tree {
    pub fn new(text: String) -> Self {
        let nodes = vec![Node::new(Kind::Document, Span::default(), NodeId::DOCUMENT)];
        Self { text, nodes, attributes: Vec::new(), spaces: Default::default() }
    }

    pub fn keep(&mut self, text: &str) -> Span {
        self.text.push_str(text);
        Span::new(self.text.len() - text.len()..self.text.len())
    }

    pub fn space(&mut self, namespace: &Namespace) -> Space {
        let known = Space::KNOWN.iter().position(|known| known == namespace);
        Space(known.unwrap_or_else(|| Space::KNOWN.len() + self.spaces.insert_full(namespace.clone()).0) as u32)
    }

    /// Its parent must be the last node, or an ancestor of that.
    pub fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId((self.nodes.len() - 1) as u32)
    }

    /// Text that follows text joins it.
    #[inline]
    pub fn push_text(&mut self, parent: NodeId, text: Span) {
        match self.nodes.last_mut() {
            Some(Node { kind: Kind::Text, parent: same, written, .. }) if *same == parent => {
                *written = join(&mut self.text, *written, text);
            }
            _ => self.nodes.push(Node::new(Kind::Text, text, parent)),
        }
    }

    pub fn finish(mut self) -> Result<Self, TooLarge> {
        u32::try_from(self.text.len().max(self.nodes.len()).max(self.attributes.len())).map_err(|_| TooLarge)?;
        for place in (0..self.nodes.len()).rev() {
            let node = &mut self.nodes[place];
            node.end = node.end.max(NodeId(place as u32 + 1));
            let (end, parent) = (node.end, node.parent.place());
            self.nodes[parent].end = self.nodes[parent].end.max(end);
        }
        Ok(self)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.place()]
    }

    pub fn str(&self, span: Span) -> &str {
        self.text.get(span.range()).unwrap_or_default()
    }

    /// The same as [`Self::str`], without its checks.
    pub fn bytes(&self, span: Span) -> &[u8] {
        self.text.as_bytes().get(span.range()).unwrap_or_default()
    }

    pub fn namespace(&self, Space(place): Space) -> &Namespace {
        static KNOWN: [Namespace; 3] = Space::KNOWN;
        KNOWN.get(place as usize).unwrap_or_else(|| &self.spaces[place as usize - KNOWN.len()])
    }

    pub fn attributes(&self, span: Span) -> &[Attribute] {
        self.attributes.get(span.range()).unwrap_or_default()
    }

    /// The value of the first attribute with exactly this name.
    pub fn attribute(&self, among: Span, name: &str) -> Option<&str> {
        let found = self.attributes(among).iter().find(|attribute| self.bytes(attribute.name) == name.as_bytes());
        found.map(|attribute| self.str(attribute.value))
    }

    /// What attributes are ordered by wherever their order shows, as in scraper.
    pub fn rank(&self, attribute: &Attribute) -> (Prefix, &[u8]) {
        (attribute.prefix, self.bytes(attribute.name))
    }

    pub fn attributes_in_order(&self, span: Span) -> Vec<Attribute> {
        let mut attributes = self.attributes(span).to_vec();
        attributes.sort_by_key(|attribute| self.rank(attribute));
        attributes
    }

    /// For an element in which one name may find two attributes, and must find the first in order.
    pub fn sort_attributes(&mut self, span: Span) {
        let sorted = self.attributes_in_order(span);
        self.attributes.splice(span.range(), sorted);
    }

    /// A node and its descendants.
    pub fn subtree(&self, id: NodeId) -> impl Iterator<Item = (NodeId, &Node)> {
        (id.0..).map(NodeId).zip(&self.nodes[id.place()..self.node(id).end.place()])
    }

    pub fn texts(&self, within: NodeId) -> impl Iterator<Item = &str> {
        self.subtree(within).filter(|(_, node)| node.kind == Kind::Text).map(|(_, node)| self.str(node.written))
    }

    pub fn children(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let first = Some(id.next()).filter(|first| *first < self.node(id).end);
        std::iter::successors(first, |child| self.next_sibling(*child))
    }

    pub fn parent(&self, id: NodeId) -> Option<NodeId> {
        (id != NodeId::DOCUMENT).then(|| self.node(id).parent)
    }

    pub fn next_sibling(&self, id: NodeId) -> Option<NodeId> {
        let node = self.node(id);
        (node.end < self.node(node.parent).end).then_some(node.end)
    }

    pub fn previous_sibling(&self, id: NodeId) -> Option<NodeId> {
        let parent = self.parent(id)?;
        let around = std::iter::successors(Some(NodeId(id.0 - 1)), |node| self.parent(*node));
        around.take_while(|node| *node != parent).last()
    }
}

#[cold]
fn join(text: &mut String, mut first: Span, second: Span) -> Span {
    if first.end == second.start {
        return Span { end: second.end, ..first };
    }
    if first.end as usize != text.len() {
        let start = text.len();
        text.extend_from_within(first.range());
        first = Span::new(start..start);
    }
    text.extend_from_within(second.range());
    Span { end: text.len() as u32, ..first }
}
