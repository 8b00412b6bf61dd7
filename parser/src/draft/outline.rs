//! A page's elements in document order, each with totals for what it contains, so that no rule need walk a subtree
//! to weigh it.

use std::ops::Range;

use super::names::words;
use crate::html::{Document, Element, Step};

/// Names of what surrounds a page's content.
#[rustfmt::skip]
const ASIDES: &[&str] = &[
    "footer", "sidebar", "cookie", "cookies", "consent", "related", "similar", "recommended", "recommendations",
    "upsell", "upsells", "comments", "commentlist", "modal", "popup", "breadcrumb", "breadcrumbs", "pagination",
    "pager", "navbox", "references", "reflist", "newsletter", "carousel", "slider", "facet", "facets", "filters", "toc",
];
/// These name content too, as in a restaurant's menu, unless they hold little but links.
const MENUS: &[&str] = &["nav", "navbar", "navigation", "menu", "megamenu", "submenu", "dropdown", "header", "tabs"];

pub struct Node<'a> {
    pub element: Element<'a>,
    pub parent: Option<usize>,
    /// The place after its last descendant.
    pub end: usize,
    /// Its place among its siblings of the same name, from 1.
    pub nth: usize,
    /// Characters of text, spaces aside: outside its children, in all, and within links.
    pub own_text: usize,
    pub text: usize,
    pub link_text: usize,
    /// How many elements within it, itself included, have text of their own.
    pub pieces: usize,
    /// It is, or lies in, a menu, footer, side bar or the like.
    pub is_aside: bool,
    holds_headline: bool,
}

pub struct Outline<'a> {
    pub nodes: Vec<Node<'a>>,
    /// Characters of text outside the asides.
    pub content: usize,
}

impl<'a> Outline<'a> {
    pub fn of(document: &'a Document) -> Self {
        let mut nodes = Vec::<Node>::new();
        let mut open: Vec<(usize, std::collections::HashMap<&str, usize>)> = Vec::new();
        for step in document.root().walk() {
            match (step, open.last_mut()) {
                (Step::Open(element), outer) => {
                    let parent = outer.as_ref().map(|(place, _)| *place);
                    let nth =
                        outer.map_or(1, |(_, seen)| *seen.entry(element.name()).and_modify(|n| *n += 1).or_insert(1));
                    open.push((nodes.len(), Default::default()));
                    let holds_headline = matches!(element.name(), "h1" | "main");
                    let (end, own_text, text, link_text, pieces, is_aside) = (0, 0, 0, 0, 0, false);
                    nodes.push(Node {
                        element,
                        parent,
                        end,
                        nth,
                        own_text,
                        text,
                        link_text,
                        pieces,
                        is_aside,
                        holds_headline,
                    });
                }
                (Step::Text(text), Some((place, _))) => {
                    nodes[*place].own_text += text.chars().filter(|c| !c.is_whitespace()).count()
                }
                (Step::Close(_), Some(&mut (place, _))) => {
                    open.pop();
                    close(&mut nodes, place);
                }
                _ => {}
            }
        }
        let whole = nodes.first().map_or(0, |root| root.text);
        for place in 0..nodes.len() {
            nodes[place].is_aside =
                nodes[place].parent.is_some_and(|at| nodes[at].is_aside) || nodes[place].opens_aside(whole);
        }
        let content = nodes.iter().filter(|node| !node.is_aside).map(|node| node.own_text).sum();
        Self { nodes, content }
    }

    /// How much of the page's content so many characters are.
    pub fn share(&self, text: usize) -> f64 {
        (text as f64 / self.content.max(1) as f64).min(1.0)
    }

    /// An element and its descendants.
    pub fn within(&self, place: usize) -> Range<usize> {
        place..self.nodes[place].end
    }

    pub fn children(&self, place: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[place].end;
        let inside = move |child: usize| (child < end).then_some(child);
        std::iter::successors(inside(place + 1), move |child| inside(self.nodes[*child].end))
    }

    pub fn ancestors(&self, place: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.nodes[place].parent, |place| self.nodes[*place].parent)
    }

    /// Whether it is crossed out, as the price before a sale is.
    pub fn is_struck(&self, place: usize) -> bool {
        std::iter::once(place).chain(self.ancestors(place)).any(|at| matches!(self.name(at), "del" | "s" | "strike"))
    }

    /// Whether it holds a price that is crossed out and the one that replaces it.
    pub fn holds_sale(&self, place: usize) -> bool {
        ["del", "ins"].iter().all(|name| self.within(place).take(30).any(|at| self.name(at) == *name))
    }

    pub fn name(&self, place: usize) -> &'a str {
        self.nodes[place].element.name()
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |place| self.name(*place) == name)
    }

    pub fn text(&self, place: usize) -> String {
        self.nodes[place].element.text().trimmed().to_owned()
    }
}

fn close(nodes: &mut [Node], place: usize) {
    let end = nodes.len();
    let node = &mut nodes[place];
    (node.end, node.text, node.pieces) = (end, node.text + node.own_text, node.pieces + usize::from(node.own_text > 0));
    if node.element.name() == "a" {
        node.link_text = node.text;
    }
    let Node { parent, text, link_text, pieces, holds_headline, .. } = *node;
    if let Some(parent) = parent.map(|parent| &mut nodes[parent]) {
        parent.text += text;
        parent.link_text += link_text;
        parent.pieces += pieces;
        parent.holds_headline |= holds_headline;
    }
}

impl Node<'_> {
    fn opens_aside(&self, whole: usize) -> bool {
        let (element, is_links) = (self.element, self.link_text * 10 >= self.text * 7);
        let role = element.attr("role").unwrap_or_default();
        match element.name() {
            "html" | "body" | "main" => false,
            "head" | "nav" | "select" | "svg" => true,
            "header" if is_links => true,
            _ if self.holds_headline => false,
            "aside" | "footer" | "dialog" => true,
            _ if matches!(role, "navigation" | "banner" | "contentinfo" | "dialog" | "menu" | "complementary") => true,
            _ => ["class", "id"].iter().filter_map(|name| element.attr(name)).flat_map(str::split_whitespace).any(
                |name| {
                    let words = words(name);
                    let has = |among: &[&str]| words.iter().any(|word| among.contains(&word.as_str()));
                    // A wrapper is often named for what stands beside it.
                    !has(&["has", "with", "no", "without"])
                        && ((has(ASIDES) && self.text * 10 < whole * 7) || (has(MENUS) && is_links))
                },
            ),
        }
    }
}
