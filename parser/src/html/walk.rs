//! A walk through an element that passes over what a reader never sees.

use super::Element;
use super::tag::Tag;
use super::tree::{Kind, NodeId};

pub enum Step<'a> {
    Open(Element<'a>),
    Text(&'a str),
    Close(Element<'a>),
}

impl<'a> Element<'a> {
    /// Opens and closes an unseen descendant with nothing between. The element itself is always entered,
    /// so that a selector can read a `script`.
    pub fn walk(self) -> impl Iterator<Item = Step<'a>> {
        self.walk_without(Self::is_unseen).filter_map(move |edge| match edge {
            Edge::Open(id) if self.tree.node(id).kind == Kind::Text => {
                Some(Step::Text(self.tree.str(self.tree.node(id).written)))
            }
            Edge::Open(id) => Self::at(self.tree, id).map(Step::Open),
            Edge::Close(element) => Some(Step::Close(element)),
        })
    }

    pub(super) fn walk_without(self, is_passed: impl Fn(Self) -> bool) -> impl Iterator<Item = Edge<'a>> {
        let (tree, end) = (self.tree, self.node().end);
        let (mut next, mut open) = (self.id, None::<Self>);
        std::iter::from_fn(move || {
            if let Some(element) = open.filter(|element| element.node().end <= next) {
                let parent = element.node().parent;
                // A fragment stands between a template and its content.
                let around = || Self::at(tree, parent).or_else(|| Self::at(tree, tree.node(parent).parent));
                open = if element.id == self.id { None } else { around() };
                return Some(Edge::Close(element));
            }
            let id = Some(next).filter(|next| *next < end)?;
            next = id.next();
            if let Some(element) = Self::at(tree, id) {
                open = Some(element);
                if is_passed(element) && id != self.id {
                    next = element.node().end;
                }
            }
            Some(Edge::Open(id))
        })
    }

    /// The texts of at least so many bytes that a walk would meet, each with its element.
    pub fn shown_texts(self, least: usize) -> impl Iterator<Item = (Self, &'a str)> {
        let (tree, mut next, end) = (self.tree, self.id.next(), self.node().end);
        std::iter::from_fn(move || {
            while next < end {
                let (id, node) = (next, tree.node(next));
                next = if Self::at(tree, id).is_some_and(Self::is_unseen) { node.end } else { id.next() };
                if node.written.range().len() >= least && node.kind == Kind::Text {
                    return Some((Self::at(tree, node.parent)?, tree.str(node.written)));
                }
            }
            None
        })
    }

    /// The source of a `script`, without a copy.
    pub fn code(self) -> &'a str {
        self.tree.texts(self.id).next().unwrap_or_default()
    }

    /// The tree holds the inside of `noscript` and `iframe` as unparsed markup, which is no more text than a script is.
    fn is_unseen(self) -> bool {
        matches!(self.node().tag, Tag::Script | Tag::Style | Tag::Template | Tag::Noscript | Tag::Iframe)
            && !self.is_xml()
    }
}

pub(super) enum Edge<'a> {
    Open(NodeId),
    Close(Element<'a>),
}
