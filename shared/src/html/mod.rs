//! scraper's tree of a page, or the limit that the page is past. html5ever itself has none.

mod long_tag;
mod sink;

use std::cell::Cell;

use html5ever::TokenizerResult;
use html5ever::driver::{ParseOpts, parse_document};
use html5ever::tendril::TendrilSink;
use html5ever::tokenizer::TokenizerOpts;
use html5ever::tree_builder::Tracer;
use scraper::Html;

use self::long_tag::LongTag;
pub use self::sink::FormOf;
use self::sink::Sink;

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

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Excess {
    #[error("the page's elements nest more than {MAX_OPEN_ELEMENTS} deep")]
    Depth,
    #[error("an element of the page has more than {MAX_ATTRIBUTES} attributes")]
    Attributes,
    #[error("the page leaves formatting tags open, which repeat more than {MAX_COPIES} times")]
    Copies,
}

/// `declares` is told each encoding label that the page gives, and may end the parse.
pub fn parse<E: From<Excess>>(
    text: &str,
    mut declares: impl FnMut(&str) -> Result<(), E>,
) -> Result<(Html, FormOf), E> {
    // Decoding took the BOM, and the tokenizer would look for another at the start of every chunk.
    let tokenizer = TokenizerOpts { discard_bom: false, ..TokenizerOpts::default() };
    let parser = parse_document(Sink::new(MAX_COPIES), ParseOpts { tokenizer, ..ParseOpts::default() });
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
                TokenizerResult::EncodingIndicator(label) => declares(&label)?,
            }
        }
        let open = OpenElements::default();
        parser.tokenizer.sink.trace_handles(&open);
        if open.0.get() > MAX_OPEN_ELEMENTS {
            return Err(Excess::Depth.into());
        }
        if sink.has_grown.take() {
            tag = LongTag::default();
        }
        tag.read(chunk);
        if tag.attributes.max(sink.late_attributes.get()) > MAX_ATTRIBUTES {
            return Err(Excess::Attributes.into());
        }
        sink.room.get().ok_or(Excess::Copies)?;
    }
    Ok(parser.finish())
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
