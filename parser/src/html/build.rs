//! Text to a tree: the tree that scraper would build, or a stop with its cause.

use std::cell::Cell;

use ego_tree::NodeId;
use encoding_rs::Encoding;
use html5ever::TokenizerResult;
use html5ever::driver::{ParseOpts, parse_document};
use html5ever::tendril::TendrilSink;
use html5ever::tokenizer::TokenizerOpts;
use html5ever::tree_builder::Tracer;

use super::Document;
use super::owners::Sink;
use crate::encoding;

/// The tree builder searches its open elements at each tag, and `:has()` recurses through them, so
/// unbounded depth would cost quadratic time and then the stack.
pub const MAX_OPEN_ELEMENTS: usize = 5000;

/// How much text is parsed between two looks at the depth.
const CHUNK_BYTES: usize = 8192;

#[derive(Debug)]
pub enum Stop {
    /// A `<meta>` names another encoding than the one assumed.
    Declares(&'static Encoding),
    TooDeep,
}

impl Document {
    /// `assumed` is the encoding that `text` was decoded with, if the page may still overrule it.
    pub fn parse(text: &str, mut assumed: Option<&'static Encoding>) -> Result<Self, Stop> {
        // Decoding took the BOM, and the tokenizer would look for another at the start of every chunk.
        let tokenizer = TokenizerOpts { discard_bom: false, ..TokenizerOpts::default() };
        let options = ParseOpts { tokenizer, ..ParseOpts::default() };
        let parser = parse_document(Sink::new(), options);
        let mut rest = text;
        while !rest.is_empty() {
            let (chunk, later) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
            rest = later;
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
        }
        let (html, owners) = parser.finish();
        Ok(Self { owners, ..Self::of(html, Default::default()) })
    }
}

/// Counts the nodes that the tree builder holds, which is the only view that it gives of its depth.
#[derive(Default)]
struct OpenElements(Cell<usize>);

impl Tracer for OpenElements {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.set(self.0.get() + 1);
    }
}
