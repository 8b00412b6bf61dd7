//! Elements such as `a` and `b`, which go on applying when other tags close around them or cross them.

use super::tokens::Named;
use super::{Builder, Halt, Taken};
use crate::html::tag::{SCOPE, SPECIAL, Tag};
use crate::html::tree::{Node, NodeId};

const MOST_FORMATTING: usize = 512;
/// The standard's limits: on equal elements that open again, on the blocks that one end tag splits an element
/// around, and on the elements that are copied with each.
const MOST_ALIKE: usize = 3;
const MOST_BLOCKS: usize = 8;
const MOST_COPIED: usize = 3;

impl Builder<'_> {
    pub(super) fn start_formatting(&mut self, start: Named) -> Taken {
        if self.formatting.len() > MOST_FORMATTING {
            return Err(Halt::Unsure);
        }
        if start.tag == Tag::A && self.last_formatting(Tag::A).is_some() {
            self.end_formatting(start)?;
            // The link lies outside a table or the like, or across more blocks than one end tag reaches.
            if self.last_formatting(Tag::A).is_some() {
                return Err(Halt::Unsure);
            }
        }
        self.reopen_formatting()?;
        if start.tag == Tag::Nobr && self.in_scope(Tag::Nobr).is_some() {
            self.end_formatting(start)?;
            self.reopen_formatting()?;
        }
        if self.formatting.len() >= MOST_ALIKE {
            self.forget_first_alike(start)?;
        }
        let node = self.enter(start);
        self.formatting.push(Some(node));
        Ok(())
    }

    fn forget_first_alike(&mut self, start: Named) -> Taken {
        let tree = &self.tree;
        let rivals: Vec<_> = self.since_marker().filter(|(_, node)| tree.node(*node).tag == start.tag).collect();
        let attributes = tree.attributes(start.attributes);
        let is_alike = |(_, node): &&(usize, NodeId)| {
            let own = tree.node(*node).attributes;
            own.range().len() == attributes.len()
                && attributes.iter().all(|each| tree.attribute(own, tree.str(each.name)) == Some(tree.str(each.value)))
        };
        if let Some((place, _)) = rivals.iter().filter(is_alike).skip(MOST_ALIKE - 1).last() {
            self.formatting.remove(*place);
        }
        self.spend(rivals.len() * attributes.len().pow(2))
    }

    /// Latest first, each with its place.
    fn since_marker(&self) -> impl Iterator<Item = (usize, NodeId)> {
        self.formatting.iter().enumerate().rev().map_while(|(place, node)| Some((place, (*node)?)))
    }

    fn last_formatting(&self, tag: Tag) -> Option<(usize, NodeId)> {
        self.since_marker().find(|(_, node)| self.tree.node(*node).tag == tag)
    }

    fn listed_at(&self, node: NodeId) -> Option<usize> {
        self.formatting.iter().rposition(|listed| *listed == Some(node))
    }

    fn open_at(&self, node: NodeId) -> Option<usize> {
        self.open.iter().rposition(|open| open.node == node)
    }

    pub(super) fn forget_formatting_to_marker(&mut self) {
        while let Some(Some(_)) = self.formatting.pop() {}
    }

    #[inline]
    pub(super) fn reopen_formatting(&mut self) -> Taken {
        match self.formatting.last() {
            Some(&Some(last)) if self.open_at(last).is_none() => self.reopen_closed(),
            _ => Ok(()),
        }
    }

    #[cold]
    fn reopen_closed(&mut self) -> Taken {
        let closed: Vec<_> = self.since_marker().take_while(|(_, node)| self.open_at(*node).is_none()).collect();
        for &(place, node) in closed.iter().rev() {
            let Node { tag, written: name, attributes, .. } = *self.tree.node(node);
            self.formatting[place] = Some(self.enter(Named { tag, name, attributes, is_self_closing: false }));
        }
        self.spend(closed.len())
    }

    /// The standard's adoption agency.
    pub(super) fn end_formatting(&mut self, end: Named) -> Taken {
        let current = self.current();
        if current.tag == end.tag
            && (self.formatting.pop_if(|last| *last == Some(current.node)).is_some()
                || self.listed_at(current.node).is_none())
        {
            self.open.pop();
            return Ok(());
        }
        for _ in 0..MOST_BLOCKS {
            let Some((listed, node)) = self.last_formatting(end.tag) else {
                self.close(self.closed_by(end));
                break;
            };
            let place = self.open_at(node);
            let within = place.map_or(&[][..], |place| &self.open[place..]);
            if within.iter().any(|open| open.is(SCOPE)) {
                break;
            }
            let Some((place, block)) = place.zip(within.iter().position(|open| open.is(SPECIAL))) else {
                self.close(place);
                self.formatting.remove(listed);
                break;
            };
            self.lift_block(place, place + block)?;
        }
        Ok(())
    }

    /// Moves an open block out of the formatting element around it, and puts a copy of that around its content.
    /// Formatting between the two is copied around the block. The block is open, so its subtree ends the tree.
    fn lift_block(&mut self, formatting: usize, block: usize) -> Taken {
        let (element, mut lifted) = (self.open[formatting], self.open[block]);
        let mut parent = *self.open[..formatting].last().ok_or(Halt::Unsure)?;
        let mut copied = Vec::new();
        for (count, place) in (formatting + 1..block).rev().enumerate() {
            match self.listed_at(self.open[place].node) {
                Some(_) if count < MOST_COPIED => copied.insert(0, self.open[place]),
                Some(listed) => drop(self.formatting.remove(listed)),
                None => {}
            }
        }
        let (first, shift) = (lifted.node, copied.len() as u32);
        self.spend(self.tree.nodes.len() - first.place() + self.owners.len() + self.open.len())?;
        let mut content = self.tree.nodes.split_off(first.next().place());
        let block_node = self.tree.nodes.pop().ok_or(Halt::Unsure)?;
        let inner = self.open.split_off(block + 1);
        self.open.truncate(formatting);

        // The copy of the element takes the block's place as the parent of its content.
        let below = |node: NodeId| NodeId(node.0 + shift + 1);
        let moved = |node: &mut NodeId| {
            if *node >= first {
                *node = NodeId(node.0 + shift + u32::from(*node > first));
            }
        };
        content.iter_mut().for_each(|node| node.parent = below(node.parent));
        self.formatting.iter_mut().flatten().chain(&mut self.form).for_each(moved);
        self.owners.iter_mut().flat_map(|(control, form)| [control, form]).for_each(moved);

        let mut bookmark = None;
        for old in copied {
            let node = self.tree.push(Node { parent: parent.holder(), ..*self.tree.node(old.node) });
            let listed = self.listed_at(old.node).ok_or(Halt::Unsure)?;
            (self.formatting[listed], bookmark) = (Some(node), Some(node));
            parent = parent.child(node, old.tag, old.sets);
            self.open.push(parent);
        }
        lifted.node = self.tree.push(Node { parent: parent.holder(), ..block_node });
        let copy = self.tree.push(Node { parent: lifted.node, ..*self.tree.node(element.node) });
        self.tree.nodes.append(&mut content);
        self.open.extend([lifted, lifted.child(copy, element.tag, element.sets)]);
        self.open.extend(inner.into_iter().map(|open| super::Open { node: below(open.node), ..open }));

        let listed = self.listed_at(element.node).ok_or(Halt::Unsure)?;
        self.formatting.remove(listed);
        let place = bookmark.and_then(|node| self.listed_at(node)).map_or(listed, |place| place + 1);
        self.formatting.insert(place, Some(copy));
        Ok(())
    }
}
