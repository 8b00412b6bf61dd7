//! XML into the same tree as HTML. A document that is cut short or misnested is refused, never half read.
//!
//! Names keep their prefixes, as an HTML parser would leave them. No DTD is read, so no entity is ever fetched
//! or expanded, but for those that HTML defines and feeds use.

use std::collections::HashMap;

use creel_shared::text::{excerpt, printable};
use ego_tree::NodeId;
use html5ever::{Attribute, Namespace, QualName, ns};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use scraper::node::{Comment, Element, Text};
use scraper::{Html, Node};

use super::{Document, MAX_OPEN_ELEMENTS};

struct Builder {
    html: Html,
    /// Each open element with its default namespace.
    open: Vec<(NodeId, Namespace)>,
    prefixes: HashMap<String, String>,
    has_root: bool,
}

impl Document {
    pub fn parse_xml(text: &str) -> Result<Self, String> {
        let mut reader = Reader::from_str(text);
        let config = reader.config_mut();
        (config.expand_empty_elements, config.allow_dangling_amp) = (true, true);
        let mut builder =
            Builder { html: Html::new_document(), open: Vec::new(), prefixes: HashMap::new(), has_root: false };
        loop {
            let taken = match reader.read_event() {
                Ok(Event::Eof) if !builder.has_root => Err("it has no element".to_owned()),
                Ok(Event::Eof) if !builder.open.is_empty() => Err("it is cut short".to_owned()),
                Ok(Event::Eof) => return Ok(Self::of(builder.html, builder.prefixes)),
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
                self.append(Node::Comment(Comment { comment: (&*text.xml10_content()).into() }));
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
        let mut default = self.open.last().map_or(ns!(), |(_, default)| default.clone());
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|why| printable(&why.to_string()).into_owned())?;
            let (key, value) = (attribute.key.into_inner(), htmlize::unescape_attribute(attribute.value));
            match key.split_once(':') {
                None if key == "xmlns" => default = Namespace::from(&*value),
                Some(("xmlns", prefix)) => drop(self.prefixes.entry(prefix.to_owned()).or_insert(value.to_string())),
                _ => {}
            }
            attributes.push(Attribute { name: QualName::new(None, ns!(), key.into()), value: (&*value).into() });
        }
        let element = Element::new(QualName::new(None, default.clone(), name.into()), attributes);
        let id = self.append(Node::Element(element));
        self.open.extend(id.map(|id| (id, default)));
        Ok(())
    }

    /// A server's warnings and a cache's notes stand outside the root, where they are no part of the document.
    fn text(&mut self, text: &str) {
        let Some(mut parent) = self.open.last().and_then(|(id, _)| self.html.tree.get_mut(*id)) else { return };
        if let Some(mut last) = parent.last_child()
            && let Node::Text(earlier) = last.value()
        {
            return earlier.text.push_slice(text);
        }
        parent.append(Node::Text(Text { text: text.into() }));
    }

    fn append(&mut self, node: Node) -> Option<NodeId> {
        let parent = self.open.last().map_or(self.html.tree.root().id(), |(id, _)| *id);
        Some(self.html.tree.get_mut(parent)?.append(node).id())
    }
}
