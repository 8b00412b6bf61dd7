//! The stack of open elements, and adding nodes at its top.

use super::scan::is_space;
use super::tokens::Named;
use super::{Builder, Mode, Taken};
use crate::html::tag::{CONTROL, IMPLIED, SCOPE, Tag};
use crate::html::tree::{Kind, Node, NodeId, Space, Span};

#[derive(Clone, Copy)]
pub struct Open {
    pub node: NodeId,
    /// `Other` in SVG, where a name has none of its meaning in HTML.
    pub tag: Tag,
    pub sets: u8,
    pub is_svg: bool,
    /// Whether a block that starts here ends a `p`. Blocks are too many to search the stack for each.
    pub is_in_paragraph: bool,
}

impl Open {
    pub const DOCUMENT: Self =
        Self { node: NodeId::DOCUMENT, tag: Tag::Other, sets: 0, is_svg: false, is_in_paragraph: false };

    /// The node that takes its children.
    pub fn holder(self) -> NodeId {
        if self.tag == Tag::Template { self.node.next() } else { self.node }
    }

    pub fn is(self, set: u8) -> bool {
        self.sets & set != 0
    }

    #[inline]
    pub fn child(self, node: NodeId, tag: Tag, sets: u8) -> Self {
        let is_in_paragraph = (tag == Tag::P) | (self.is_in_paragraph & (sets & SCOPE == 0) & (tag != Tag::Button));
        Self { node, tag, sets, is_svg: false, is_in_paragraph }
    }
}

impl Builder<'_> {
    #[inline]
    pub(super) fn current(&self) -> Open {
        self.open.last().copied().unwrap_or(Open::DOCUMENT)
    }

    #[inline]
    pub(super) fn add_text(&mut self, text: Span) {
        if !text.is_empty() {
            self.tree.push_text(self.current().holder(), text);
        }
    }

    pub(super) fn add_comment(&mut self, text: Span) {
        self.tree.push(Node::new(Kind::Comment, text, self.current().holder()));
    }

    #[inline]
    pub(super) fn add_element(&mut self, Named { tag, name, attributes, .. }: Named, space: Space) -> NodeId {
        self.tree.push(Node { tag, space, attributes, ..Node::new(Kind::Element, name, self.current().holder()) })
    }

    /// Adds an element, and does not open it.
    #[inline(always)]
    pub(super) fn add_void(&mut self, start: Named) -> NodeId {
        let node = self.add_element(start, Space::HTML);
        if let Some(form) = self.form
            && start.tag.is(CONTROL)
            && self.templates.is_empty()
            && (start.tag == Tag::Img || self.tree.attribute(start.attributes, "form").is_none())
        {
            self.owners.push((node, form));
        }
        node
    }

    #[inline]
    pub(super) fn enter(&mut self, start: Named) -> NodeId {
        let node = self.add_void(start);
        self.open.push(self.current().child(node, start.tag, start.tag.sets()));
        node
    }

    pub(super) fn implied(&mut self, tag: Tag) -> Named {
        Named { tag, name: self.tree.keep(tag.name()), attributes: Span::default(), is_self_closing: false }
    }

    pub(super) fn enter_implied(&mut self, tag: Tag) -> NodeId {
        let start = self.implied(tag);
        self.enter(start)
    }

    /// Adds an element with all of its content, which is text.
    pub(super) fn add_raw(&mut self, start: Named) -> Taken {
        self.enter(start);
        let text = self.tokens.raw_text(&mut self.tree, start.tag)?;
        self.add_text(text);
        self.open.pop();
        Ok(())
    }

    /// The place of the innermost open element that `is_wanted`, unless one that `bounds` the search is within it.
    #[inline]
    pub(super) fn find(&self, is_wanted: impl Fn(Open) -> bool, bounds: impl Fn(Open) -> bool) -> Option<usize> {
        let place = self.open.iter().rposition(|open| is_wanted(*open) || bounds(*open))?;
        is_wanted(self.open[place]).then_some(place)
    }

    #[inline]
    pub(super) fn in_scope(&self, tag: Tag) -> Option<usize> {
        self.find(|open| open.tag == tag, |open| open.is(SCOPE))
    }

    /// Closes the element that was found, with all that is open in it. Says whether there was one.
    #[inline]
    pub(super) fn close(&mut self, found: Option<usize>) -> bool {
        found.inspect(|place| self.open.truncate(*place)).is_some()
    }

    #[inline]
    pub(super) fn close_paragraph(&mut self) {
        if self.current().is_in_paragraph {
            self.close(self.in_scope(Tag::P));
        }
    }

    pub(super) fn close_implied(&mut self, but: Option<Tag>) {
        while self.open.pop_if(|open| open.is(IMPLIED) && Some(open.tag) != but).is_some() {}
    }

    /// The mode that fits what is open, after a table or template has closed.
    pub(super) fn reset_mode(&mut self) {
        let of_element = |open: &Open| match open.tag {
            Tag::Td | Tag::Th => Some(Mode::Cell),
            Tag::Tr => Some(Mode::Row),
            Tag::Tbody | Tag::Thead | Tag::Tfoot => Some(Mode::TableBody),
            Tag::Caption => Some(Mode::Caption),
            Tag::Colgroup => Some(Mode::ColumnGroup),
            Tag::Table => Some(Mode::Table),
            Tag::Template => self.templates.last().copied(),
            Tag::Head => Some(Mode::Head),
            Tag::Body => Some(Mode::Body),
            _ => None,
        };
        self.mode = self.open.iter().rev().find_map(of_element).unwrap_or(Mode::AfterHead);
    }

    /// The whitespace that a text opens with, and the rest.
    pub(super) fn split_space(&self, text: Span) -> (Span, Span) {
        let range = text.range();
        let cut = range.start + self.tree.bytes(text).iter().take_while(|byte| is_space(**byte)).count();
        (Span::new(range.start..cut), Span::new(cut..range.end))
    }
}
