//! The reference for HTML: the tree that scraper builds, or a stop with its cause. It can read any page.

use std::collections::HashMap;
use std::fmt;

use creel_shared::html::{self, Excess, FormOf};
use ego_tree::iter::Edge;
use encoding_rs::Encoding;
use html5ever::tree_builder::QuirksMode;
use scraper::Html;

use super::tag::Tag;
use super::tree::{Attribute, Kind, Node, NodeId, Prefix, Span, Tree};
use super::{Document, Owners};
use crate::encoding;

/// A longer name or value is stored once, however many copies of its element the tree builder makes.
const MOST_REPEATED: usize = 64;

#[derive(Debug, PartialEq)]
pub enum Stop {
    /// A `<meta>` names another encoding than the one assumed.
    Declares(&'static Encoding),
    Exceeds(Excess),
    TooLarge,
}

impl From<Excess> for Stop {
    fn from(excess: Excess) -> Self {
        Self::Exceeds(excess)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Declares(encoding) => write!(f, "the page declares {}", encoding.name()),
            Self::Exceeds(excess) => excess.fmt(f),
            Self::TooLarge => f.write_str("the page has over 4 GiB of text"),
        }
    }
}

pub fn parse(text: &str, assumed: Option<&'static Encoding>) -> Result<Document, Stop> {
    let (html, forms) = build(text, assumed)?;
    convert(&html, &forms)
}

/// Whether a page that opens with this doctype, or with none, is read as old browsers read it.
pub fn is_quirky(doctype: &str) -> bool {
    Html::parse_document(doctype).quirks_mode == QuirksMode::Quirks
}

/// The encoding that one tag declares.
pub fn declared_by(tag: &str) -> Option<&'static Encoding> {
    // No label leads to this one, so any that does is reported.
    match build(tag, Some(encoding_rs::REPLACEMENT)) {
        Err(Stop::Declares(encoding)) => Some(encoding),
        _ => None,
    }
}

pub fn build(text: &str, mut assumed: Option<&'static Encoding>) -> Result<(Html, FormOf), Stop> {
    html::parse(text, |label| match encoding::of_meta(label) {
        Some(declared) if assumed.take().is_some_and(|assumed| assumed != declared) => Err(Stop::Declares(declared)),
        _ => Ok(()),
    })
}

fn convert(html: &Html, form_of: &FormOf) -> Result<Document, Stop> {
    let (mut tree, mut parent) = (Tree::new(String::new()), NodeId::DOCUMENT);
    let (mut forms, mut controls, mut long) = (HashMap::new(), Vec::new(), HashMap::new());
    let mut keep = |tree: &mut Tree, text: &str| match text.len() {
        ..=MOST_REPEATED => tree.keep(text),
        length => *long.entry((text.as_ptr(), length)).or_insert_with(|| tree.keep(text)),
    };
    for edge in html.tree.root().traverse() {
        let node = match edge {
            Edge::Open(node) => node,
            Edge::Close(node) if node.value().is_element() || node.value().is_fragment() => {
                parent = tree.node(parent).parent;
                continue;
            }
            Edge::Close(_) => continue,
        };
        match node.value() {
            scraper::Node::Element(element) => {
                let first = tree.attributes.len();
                for (name, value) in &element.attrs {
                    let prefix = Prefix::of(name.prefix.as_deref());
                    let (name, value) = (keep(&mut tree, &name.local), keep(&mut tree, value));
                    tree.attributes.push(Attribute { prefix, name, value });
                }
                let (attributes, space) = (Span::new(first..tree.attributes.len()), tree.space(&element.name.ns));
                let (tag, name) = (Tag::of(element.name().as_bytes()), tree.keep(element.name()));
                parent = tree.push(Node { tag, space, attributes, ..Node::new(Kind::Element, name, parent) });
                forms.extend((tag == Tag::Form).then_some((node.id(), parent)));
                controls.extend(form_of.get(&node.id()).map(|form| (parent, form)));
            }
            scraper::Node::Fragment => parent = tree.push(Node::new(Kind::Fragment, Span::default(), parent)),
            scraper::Node::Text(text) => add(&mut tree, Kind::Text, text, parent),
            scraper::Node::Comment(text) => add(&mut tree, Kind::Comment, text, parent),
            _ => {}
        }
    }
    let owners: Owners =
        controls.into_iter().filter_map(|(control, form)| Some((control, *forms.get(form)?))).collect();
    Ok(Document { owners, ..Document::of(tree).map_err(|_| Stop::TooLarge)? })
}

fn add(tree: &mut Tree, kind: Kind, text: &str, parent: NodeId) {
    let text = tree.keep(text);
    tree.push(Node::new(kind, text, parent));
}
