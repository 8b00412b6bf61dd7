//! The reference for HTML: the tree that scraper builds, or a stop with its cause. It can read any page.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;

use ego_tree::iter::Edge;
use encoding_rs::Encoding;
use html5ever::TokenizerResult;
use html5ever::driver::{ParseOpts, parse_document};
use html5ever::tendril::TendrilSink;
use html5ever::tokenizer::TokenizerOpts;
use html5ever::tree_builder::{QuirksMode, Tracer};
use scraper::Html;

use super::long_tag::LongTag;
use super::sink::{FormOf, Sink};
use super::tag::Tag;
use super::tree::{Attribute, Kind, Node, NodeId, Prefix, Span, Tree};
use super::{Document, Owners};
use crate::encoding;

/// The tree builder searches its open elements at each tag, and `:has()` recurses through them, so
/// unbounded depth would cost quadratic time and then the stack.
pub const MAX_OPEN_ELEMENTS: usize = 5000;

/// A quote that is not escaped makes attributes of all the words after it, so real tags can have thousands.
const MAX_ATTRIBUTES: usize = 20_000;
/// A formatting tag that is left open is made again in each later block. Only such copies can outnumber the pairs of
/// bytes that are read, and this many may.
const MAX_COPIES: usize = 1_000_000;

/// How much text is parsed between two looks at the limits.
const CHUNK_BYTES: usize = 1024;
/// A longer name or value is stored once, however many copies of its element the tree builder makes.
const MOST_REPEATED: usize = 64;

#[derive(Debug, PartialEq)]
pub enum Stop {
    /// A `<meta>` names another encoding than the one assumed.
    Declares(&'static Encoding),
    TooDeep,
    TooManyAttributes,
    TooManyCopies,
    TooLarge,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Declares(encoding) => write!(f, "the page declares {}", encoding.name()),
            Self::TooDeep => write!(f, "the page's elements nest more than {MAX_OPEN_ELEMENTS} deep"),
            Self::TooManyAttributes => write!(f, "an element of the page has more than {MAX_ATTRIBUTES} attributes"),
            Self::TooManyCopies => {
                write!(f, "the page leaves formatting tags open, which repeat more than {MAX_COPIES} times")
            }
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
    // Decoding took the BOM, and the tokenizer would look for another at the start of every chunk.
    let tokenizer = TokenizerOpts { discard_bom: false, ..TokenizerOpts::default() };
    let options = ParseOpts { tokenizer, ..ParseOpts::default() };
    let parser = parse_document(Sink::new(MAX_COPIES), options);
    let (sink, mut rest, mut tag) = (&parser.tokenizer.sink.sink, text, LongTag::default());
    while !rest.is_empty() {
        let (chunk, later) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
        rest = later;
        sink.room.update(|room| Some(room? + chunk.len() / 2));
        parser.input_buffer.push_back(chunk.into());
        loop {
            match parser.tokenizer.feed(&parser.input_buffer) {
                TokenizerResult::Done => break,
                TokenizerResult::Script(_) => {}
                TokenizerResult::EncodingIndicator(label) => {
                    if let Some(declared) = encoding::of_meta(&label)
                        && assumed.take().is_some_and(|assumed| assumed != declared)
                    {
                        return Err(Stop::Declares(declared));
                    }
                }
            }
        }
        let open = OpenElements::default();
        parser.tokenizer.sink.trace_handles(&open);
        if open.0.get() > MAX_OPEN_ELEMENTS {
            return Err(Stop::TooDeep);
        }
        if sink.has_grown.take() {
            tag = LongTag::default();
        }
        tag.read(chunk);
        if tag.attributes.max(sink.late_attributes.get()) > MAX_ATTRIBUTES {
            return Err(Stop::TooManyAttributes);
        }
        sink.room.get().ok_or(Stop::TooManyCopies)?;
    }
    Ok(parser.finish())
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

/// Counts the nodes that the tree builder holds, which is the only view that it gives of its depth.
#[derive(Default)]
struct OpenElements(Cell<usize>);

impl Tracer for OpenElements {
    type Handle = ego_tree::NodeId;

    fn trace_handle(&self, _: &Self::Handle) {
        self.0.set(self.0.get() + 1);
    }
}
