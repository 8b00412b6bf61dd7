//! XML into the same tree as HTML. A document that is cut short or misnested is refused, never half read.
//!
//! Names keep their prefixes, as an HTML parser would leave them. No DTD is read, so no entity is ever fetched
//! or expanded, but for those that HTML defines and feeds use.

use std::collections::HashMap;

use creel_shared::html::MAX_OPEN_ELEMENTS;
use creel_shared::text::{excerpt, printable};
use html5ever::{Namespace, ns};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::tag::Tag;
use super::tree::{Attribute, Kind, Node, NodeId, Prefix, Space, Span, Tree};
use super::{Document, Stop};

struct Builder {
    tree: Tree,
    /// Each open element with its default namespace.
    open: Vec<(NodeId, Space)>,
    prefixes: HashMap<String, String>,
    has_root: bool,
}

impl Document {
    pub fn parse_xml(text: &str) -> Result<Self, String> {
        let mut reader = Reader::from_str(text);
        let config = reader.config_mut();
        (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
        let mut builder =
            Builder { tree: Tree::new(String::new()), open: Vec::new(), prefixes: HashMap::new(), has_root: false };
        loop {
            let taken = match reader.read_event() {
                Ok(Event::Eof) if !builder.has_root => Err("it has no element".to_owned()),
                Ok(Event::Eof) if !builder.open.is_empty() => Err("it is cut short".to_owned()),
                Ok(Event::Eof) => {
                    let document = Self::of(builder.tree).map_err(|_| Stop::TooLarge.to_string())?;
                    return Ok(Self { prefixes: builder.prefixes, ..document });
                }
                Ok(event) => builder.take(event),
                Err(why) => Err(printable(&why.to_string()).into_owned()),
            };
            if let Err(why) = taken {
                let before = text.bytes().take(reader.buffer_position().try_into().unwrap_or(usize::MAX));
                return Err(format!("line {}: {why}", before.filter(|byte| *byte == b'\n').count() + 1));
            }
        }
    }
}

impl Builder {
    fn take(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(tag) => self.start(&tag)?,
            Event::End(_) => drop(self.open.pop()),
            Event::Text(text) => self.text(&text.xml10_content()),
            Event::CData(text) => self.text(&text.xml10_content()),
            Event::GeneralRef(name) => self.text(&htmlize::unescape_attribute(format!("&{};", name.xml10_content()))),
            Event::Comment(text) => {
                let text = self.tree.keep(&text.xml10_content());
                self.tree.push(Node::new(Kind::Comment, text, self.parent()));
            }
            Event::DocType(text) if text.xml10_content().contains("<!ENTITY") => {
                return Err("it declares entities of its own, which are not expanded".to_owned());
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, tag: &BytesStart) -> Result<(), String> {
        let name = tag.split(char::is_whitespace).next().unwrap_or_default();
        if self.open.is_empty() && std::mem::replace(&mut self.has_root, true) {
            return Err(format!("{} is a second root element", excerpt(name)));
        }
        if self.open.len() == MAX_OPEN_ELEMENTS {
            return Err(format!("its elements nest more than {MAX_OPEN_ELEMENTS} deep"));
        }
        let mut space = self.open.last().map_or_else(|| self.tree.space(&ns!()), |(_, space)| *space);
        let first = self.tree.attributes.len();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|why| printable(&why.to_string()).into_owned())?;
            let (key, value) = (attribute.key.into_inner(), htmlize::unescape_attribute(attribute.value));
            match key.split_once(':') {
                None if key == "xmlns" => space = self.tree.space(&Namespace::from(&*value)),
                Some(("xmlns", prefix)) => drop(self.prefixes.entry(prefix.to_owned()).or_insert(value.to_string())),
                _ => {}
            }
            let (name, value) = (self.tree.keep(key), self.tree.keep(&value));
            self.tree.attributes.push(Attribute { prefix: Prefix::None, name, value });
        }
        let attributes = Span::new(first..self.tree.attributes.len());
        self.tree.sort_attributes(attributes);
        let element = Node::new(Kind::Element, self.tree.keep(name), self.parent());
        let id = self.tree.push(Node { tag: Tag::of(name.as_bytes()), space, attributes, ..element });
        self.open.push((id, space));
        Ok(())
    }

    /// A server's warnings and a cache's notes stand outside the root, where they are no part of the document.
    fn text(&mut self, text: &str) {
        if !self.open.is_empty() {
            let text = self.tree.keep(text);
            self.tree.push_text(self.parent(), text);
        }
    }

    fn parent(&self) -> NodeId {
        self.open.last().map_or(NodeId::DOCUMENT, |(id, _)| *id)
    }
}
