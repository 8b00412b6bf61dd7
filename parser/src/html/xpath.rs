//! XPath 1.0 on a page's one tree.
//!
//! A source declares no namespaces, so names are matched as the document writes them: `entry` whatever the
//! default namespace, and `dc:creator` by the document's own `dc`.

use std::borrow::Cow;
use std::cmp::Ordering;

use creel_shared::project::XPath;
use creel_shared::reading::Reason;
use ego_tree::NodeRef;
use html5ever::ns;
use scraper::{ElementRef, Node};
use xpath_eval::{EvaluationContext, ExpandedName, Node as _, NodeKind, Value};

use super::{Document, Element};
use crate::item::{Item, Match, Unreadable};
use crate::text::{Collapser, Text};
use crate::types::Refusal;

/// Prefixes that mean the same to everyone, for a document that gives their namespaces another or none.
const USUAL_PREFIXES: [(&str, &str); 6] = [
    ("xml", "http://www.w3.org/XML/1998/namespace"),
    ("atom", "http://www.w3.org/2005/Atom"),
    ("dc", "http://purl.org/dc/elements/1.1/"),
    ("content", "http://purl.org/rss/1.0/modules/content/"),
    ("media", "http://search.yahoo.com/mrss/"),
    ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
];

/// A float holds this many decimal digits exactly.
const SURE_DIGITS: usize = 15;

#[derive(Clone, Copy)]
struct Spot<'a> {
    document: &'a Document,
    node: NodeRef<'a, Node>,
    part: Part,
}

/// In document order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Itself,
    /// The namespace of the element's name, or of one attribute's. `name()` finds a prefix through it.
    Namespace(Option<usize>),
    Attribute(usize),
}

impl Document {
    /// What the expression gives in a row, or in the whole document.
    pub fn xpath<'a>(&'a self, row: Option<Element<'a>>, path: &XPath, verbatim: bool) -> Vec<Match<'a>> {
        let node = row.map_or(self.html.tree.root(), |row| *row.0);
        let namespaces = |prefix: &str| Some(self.namespace(prefix).to_owned());
        let mut context = EvaluationContext::new(Spot { document: self, node, part: Part::Itself });
        context.namespaces = Some(&namespaces);
        let refuse = |text: String, reason, why: String| Err(Unreadable { text, refusal: Refusal::new(reason, why) });
        vec![match xpath_eval::evaluate(&path.0, &context) {
            Ok(Value::NodeSet(spots)) => return spots.into_iter().filter_map(|s| s.item(verbatim)).map(Ok).collect(),
            Ok(Value::String(text)) if text.trim().is_empty() => return Vec::new(),
            Ok(Value::String(text)) => Ok(Item::Text(Text::new(text))),
            Ok(Value::Boolean(truth)) => Ok(Item::Json(Cow::Owned(truth.into()))),
            Ok(Value::Number(number)) => {
                let text = (number + 0.0).to_string();
                let digits = text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
                match text.parse() {
                    Ok(exact) if digits <= SURE_DIGITS => Ok(Item::Json(Cow::Owned(exact))),
                    _ => {
                        let why = format!("XPath's arithmetic gave {text}; select the text, and let `type` read it");
                        refuse(text, Reason::BadNumber, why)
                    }
                }
            }
            Err(why) => refuse(String::new(), Reason::BadExpr, format!("`xpath` failed: {why}")),
        }]
    }

    /// A prefix that nothing declares stands for itself.
    fn namespace<'a>(&'a self, prefix: &'a str) -> &'a str {
        let usual = || USUAL_PREFIXES.iter().find(|(usual, _)| *usual == prefix).map(|(_, namespace)| *namespace);
        self.prefixes.get(prefix).map(String::as_str).or_else(usual).unwrap_or(prefix)
    }
}

impl<'a> Spot<'a> {
    fn item(self, verbatim: bool) -> Option<Item<'a>> {
        Some(match self.kind() {
            NodeKind::Root => Item::Element(self.document.root()),
            NodeKind::Element => Item::Element(Element(ElementRef::wrap(self.node)?)),
            NodeKind::Text => {
                let written = self.node.value().as_text().filter(|text| !text.trim().is_empty())?;
                Item::Text(if verbatim { Text::new(&**written) } else { Collapser::of(written) })
            }
            _ => Item::Text(Text::new(self.string_value())),
        })
    }

    fn at(self, node: NodeRef<'a, Node>) -> Self {
        Self { node, part: Part::Itself, ..self }
    }

    fn element(self) -> Option<&'a scraper::node::Element> {
        self.node.value().as_element()
    }

    /// The prefix and local name of the element, or of one of its attributes.
    fn name(self, attribute: Option<usize>) -> Option<(Option<&'a str>, &'a str)> {
        let element = self.element()?;
        let name = attribute.map_or(Some(&element.name), |place| Some(&element.attrs.get(place)?.0))?;
        Some(match name.local.split_once(':') {
            Some((prefix, local)) => (Some(prefix), local),
            None => (name.prefix.as_deref().filter(|prefix| !prefix.is_empty()), &name.local),
        })
    }

    fn own_name(self) -> Option<(Option<&'a str>, &'a str)> {
        match self.part {
            Part::Itself => self.name(None),
            Part::Attribute(place) => self.name(Some(place)),
            Part::Namespace(of) => Some((None, self.name(of)?.0.unwrap_or_default())),
        }
    }

    fn namespace(self, prefix: Option<&'a str>) -> Option<&'a str> {
        let default = || self.element().filter(|_| self.part == Part::Itself).map(|element| &element.name.ns);
        match prefix {
            Some(prefix) => Some(self.document.namespace(prefix)),
            None => default().filter(|default| ![ns!(), ns!(html)].contains(default)).map(|default| &**default),
        }
    }

    fn attribute_places(self) -> std::ops::Range<usize> {
        0..self.element().filter(|_| self.part == Part::Itself).map_or(0, |element| element.attrs.len())
    }
}

impl PartialEq for Spot<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.node.id(), self.part) == (other.node.id(), other.part)
    }
}

impl Eq for Spot<'_> {}

impl<'a> xpath_eval::Node<'a> for Spot<'a> {
    fn kind(self) -> NodeKind {
        match (self.part, self.node.value()) {
            (Part::Attribute(_), _) => NodeKind::Attribute,
            (Part::Namespace(_), _) => NodeKind::Namespace,
            (_, Node::Element(_)) => NodeKind::Element,
            (_, Node::Text(_)) => NodeKind::Text,
            (_, Node::Document) => NodeKind::Root,
            _ => NodeKind::Comment,
        }
    }

    /// A `template` holds its content in a fragment, which is no node to XPath.
    fn parent(self) -> Option<Self> {
        let parent = self.node.ancestors().find(|node| !node.value().is_fragment());
        if self.part == Part::Itself { parent.map(|node| self.at(node)) } else { Some(self.at(self.node)) }
    }

    fn children(self) -> impl Iterator<Item = Self> + 'a {
        let holder = self.node.first_child().filter(|child| child.value().is_fragment()).unwrap_or(self.node);
        let children = (self.part == Part::Itself).then(|| holder.children()).into_iter().flatten();
        children.filter(|node| !node.value().is_doctype()).map(move |node| self.at(node))
    }

    fn attributes(self) -> impl Iterator<Item = Self> + 'a {
        let is_declaration = move |place| matches!(self.name(Some(place)), Some((Some("xmlns"), _) | (None, "xmlns")));
        let places = self.attribute_places().filter(move |place| !is_declaration(*place));
        places.map(move |place| Self { part: Part::Attribute(place), ..self })
    }

    fn namespaces(self) -> impl Iterator<Item = Self> + 'a {
        let names = std::iter::once(None).chain(self.attribute_places().map(Some));
        let prefixed = names.filter(move |of| self.name(*of).is_some_and(|(prefix, _)| prefix.is_some()));
        prefixed.filter(move |_| self.part == Part::Itself).map(move |of| Self { part: Part::Namespace(of), ..self })
    }

    fn expanded_name(self) -> Option<ExpandedName> {
        let (prefix, local) = self.own_name()?;
        Some(ExpandedName { namespace_uri: self.namespace(prefix).map(str::to_owned), local_name: local.to_owned() })
    }

    fn has_expanded_name(self, namespace: Option<&str>, local_name: &str) -> bool {
        self.own_name().is_some_and(|(prefix, local)| {
            local == local_name
                && if namespace.is_none() { prefix.is_none() } else { self.namespace(prefix) == namespace }
        })
    }

    fn string_value(self) -> String {
        match (self.part, self.node.value()) {
            (Part::Attribute(place), Node::Element(element)) => element.attrs[place].1.to_string(),
            (Part::Namespace(of), _) => {
                self.name(of).and_then(|(prefix, _)| self.namespace(prefix)).unwrap_or_default().to_owned()
            }
            (_, Node::Comment(comment)) => comment.to_string(),
            _ => self.node.descendants().filter_map(|node| node.value().as_text()).map(|text| &**text).collect(),
        }
    }

    fn document_order(self, other: Self) -> Ordering {
        self.document.order(self.node.id(), other.node.id()).then(self.part.cmp(&other.part))
    }

    fn is_id_attribute(self) -> bool {
        matches!(self.own_name(), Some((None | Some("xml"), "id")))
    }
}
