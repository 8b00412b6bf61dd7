//! A quick way to the tree that the reference builds, for markup as sites write it.
//!
//! It follows the HTML standard's rules of tree construction as html5ever applies them, and adds nodes only in
//! document order. Where the rules would put one elsewhere, as with stray content in a table, or the markup is
//! rare, it gives up, and the reference reads the whole page. It never guesses.

mod body;
mod formatting;
mod head;
mod open;
mod raw_text;
mod scan;
mod svg;
mod table;
mod tokens;

use std::borrow::Cow;

use encoding_rs::Encoding;

use self::open::Open;
use self::tokens::{Token, Tokenizer};
use super::tag::Tag;
use super::tree::{Kind, Node, NodeId, Span, Tree};
use super::{Document, Owners};

/// Well under the reference's limit, so that it alone decides what is too deep.
const MOST_OPEN: usize = 512;
const MOST_BYTES: usize = 256 << 20;
/// About how many bytes of a dense page make a node, and an attribute.
const BYTES_A_NODE: usize = 24;
const BYTES_AN_ATTRIBUTE: usize = 40;

pub enum Halt {
    Unsure,
    /// A `<meta>` names another encoding than the one assumed.
    Declares(&'static Encoding),
}

type Taken = Result<(), Halt>;

/// The standard's insertion modes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Initial,
    BeforeHtml,
    BeforeHead,
    Head,
    AfterHead,
    Body,
    Table,
    Caption,
    ColumnGroup,
    TableBody,
    Row,
    Cell,
    Template,
    AfterBody,
    AfterHtml,
}

struct Builder<'a> {
    tokens: Tokenizer<'a>,
    tree: Tree,
    mode: Mode,
    open: Vec<Open>,
    /// The elements that open again after an end tag has closed them by the way. Nothing stands for a marker.
    formatting: Vec<Option<NodeId>>,
    /// The mode of each open `template`.
    templates: Vec<Mode>,
    doctype: Span,
    is_quirky: Option<bool>,
    head: Option<NodeId>,
    body: Option<NodeId>,
    form: Option<NodeId>,
    owners: Owners,
    /// Space and comments after the head, and comments after the body. They wait, since those may still grow.
    waiting: Vec<Node>,
    assumed: Option<&'static Encoding>,
    /// How many more nodes and attributes may be moved or copied. It keeps the time linear.
    effort: usize,
}

/// `assumed` is the encoding that `text` was decoded with, if the page may still overrule it.
pub fn parse(text: &str, assumed: Option<&'static Encoding>) -> Result<Document, Halt> {
    let text = with_plain_newlines(text).ok_or(Halt::Unsure)?;
    let mut copy = String::with_capacity(text.len() + text.len() / 8);
    copy.push_str(&text);
    let mut tree = Tree::new(copy);
    tree.nodes.reserve(text.len() / BYTES_A_NODE);
    tree.attributes.reserve(text.len() / BYTES_AN_ATTRIBUTE);
    let mut builder = Builder {
        tokens: Tokenizer::new(&text),
        tree,
        mode: Mode::Initial,
        open: Vec::with_capacity(64),
        formatting: Vec::new(),
        templates: Vec::new(),
        doctype: Span::default(),
        is_quirky: None,
        head: None,
        body: None,
        form: None,
        owners: Owners::new(),
        waiting: Vec::new(),
        assumed,
        effort: text.len() + 1000,
    };
    // Text that is joined again and again, with decoded values in between, is copied each time.
    let most_text = 4 * text.len() + 1000;
    loop {
        let current = builder.current();
        match builder.tokens.next(&mut builder.tree, current)? {
            None => return builder.finish(),
            Some(token) if builder.mode == Mode::Body && !current.is_svg => builder.in_body(token)?,
            Some(token) => builder.take(token)?,
        }
        if builder.open.len() > MOST_OPEN || builder.tree.text.len() > most_text {
            return Err(Halt::Unsure);
        }
    }
}

/// Nothing for a page with a NUL, which has rules of its own nearly everywhere.
fn with_plain_newlines(text: &str) -> Option<Cow<'_, str>> {
    if text.len() > MOST_BYTES {
        return None;
    }
    let (mut plain, mut from) = (String::new(), 0);
    for at in memchr::memchr2_iter(0, b'\r', text.as_bytes()) {
        plain.reserve(text.len() - plain.len());
        plain.push_str(text.get(from..at)?);
        match text.as_bytes().get(at..)? {
            [b'\r', b'\n', ..] => {}
            [b'\r', ..] => plain.push('\n'),
            _ => return None,
        }
        from = at + 1;
    }
    Some(if from == 0 { Cow::Borrowed(text) } else { Cow::Owned(plain + text.get(from..)?) })
}

impl Builder<'_> {
    fn take(&mut self, token: Token) -> Taken {
        if self.is_for_svg(token) { self.in_svg(token) } else { self.by_mode(token) }
    }

    fn by_mode(&mut self, token: Token) -> Taken {
        match (self.mode, token) {
            (Mode::Initial, Token::Doctype(doctype)) => (self.doctype, self.mode) = (doctype, Mode::BeforeHtml),
            (_, Token::Doctype(_)) => {}
            (Mode::Initial | Mode::BeforeHtml | Mode::BeforeHead, _) => self.before_head(token)?,
            (Mode::Head, _) => self.in_head(token)?,
            (Mode::AfterHead, _) => self.after_head(token)?,
            (Mode::Body, _) => self.in_body(token)?,
            (Mode::Table, _) => self.in_table(token)?,
            (Mode::Caption, _) => self.in_caption(token)?,
            (Mode::ColumnGroup, _) => self.in_column_group(token)?,
            (Mode::TableBody, _) => self.in_table_body(token)?,
            (Mode::Row, _) => self.in_row(token)?,
            (Mode::Cell, _) => self.in_cell(token)?,
            (Mode::Template, _) => self.in_template(token)?,
            (Mode::AfterBody | Mode::AfterHtml, _) => self.after_body(token)?,
        }
        Ok(())
    }

    fn again(&mut self, mode: Mode, token: Token) -> Taken {
        self.mode = mode;
        self.take(token)
    }

    fn spend(&mut self, effort: usize) -> Taken {
        self.effort = self.effort.checked_sub(effort).ok_or(Halt::Unsure)?;
        Ok(())
    }

    fn after_body(&mut self, token: Token) -> Taken {
        match token {
            Token::Comment(text) => {
                let html = self.open.first().filter(|_| self.mode == Mode::AfterBody);
                self.waiting.push(Node::new(Kind::Comment, text, html.map_or(NodeId::DOCUMENT, |html| html.node)));
            }
            Token::Text(text) if self.split_space(text).1.is_empty() => self.in_body(token)?,
            Token::Start(start) if start.tag == Tag::Html => self.in_body(token)?,
            Token::End(end) if end.tag == Tag::Html && self.mode == Mode::AfterBody => self.mode = Mode::AfterHtml,
            _ => self.again(Mode::Body, token)?,
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Document, Halt> {
        if self.body.is_none() {
            self.imply_up_to_body();
        }
        self.waiting.sort_by_key(|comment| comment.parent == NodeId::DOCUMENT);
        self.tree.nodes.append(&mut self.waiting);
        Ok(Document { owners: self.owners, ..Document::of(self.tree).map_err(|_| Halt::Unsure)? })
    }
}
