//! XPath 1.0 on a page's one tree.
//!
//! A source declares no namespaces, so names are matched as the document writes them: `entry` whatever the
//! default namespace, and `dc:creator` by the document's own `dc`.

use std::borrow::Cow;
use std::cmp::Ordering;

use creel_shared::project::XPath;
use creel_shared::reading::Reason;
use html5ever::ns;
use xpath_eval::{EvaluationContext, ExpandedName, Node as _, NodeKind, Value};

use super::tree::{Attribute, Kind, Node, NodeId, Tree};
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
    node: NodeId,
    part: Part,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Itself,
    /// The namespace of the element's name, or of one attribute's. `name()` finds a prefix through it.
    Namespace(Option<usize>),
    Attribute(usize),
}

impl Document {
    /// What the expression gives in a row, or in the whole document.
    pub fn xpath<'a>(&'a self, row: Option<Element<'a>>, path: &XPath, verbatim: bool) -> Vec<Match<'a>> {
        let node = row.map_or(NodeId::DOCUMENT, Element::id);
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
            NodeKind::Element => Item::Element(Element::at(self.tree(), self.node)?),
            NodeKind::Text => {
                let written = Some(self.tree().str(self.data().written)).filter(|text| !text.trim().is_empty())?;
                Item::Text(if verbatim { Text::new(written) } else { Collapser::of(written) })
            }
            _ => Item::Text(Text::new(self.string_value())),
        })
    }

    fn at(self, node: NodeId) -> Self {
        Self { node, part: Part::Itself, ..self }
    }

    fn tree(self) -> &'a Tree {
        &self.document.tree
    }

    fn data(self) -> &'a Node {
        self.tree().node(self.node)
    }

    fn element(self) -> Option<&'a Node> {
        Some(self.data()).filter(|node| node.kind == Kind::Element)
    }

    fn attribute(self, place: usize) -> &'a Attribute {
        &self.tree().attributes[place]
    }

    /// The prefix and local name of the element, or of one of its attributes.
    fn name(self, attribute: Option<usize>) -> Option<(Option<&'a str>, &'a str)> {
        let (element, attribute) = (self.element()?, attribute.map(|place| self.attribute(place)));
        let name = self.tree().str(attribute.map_or(element.written, |attribute| attribute.name));
        Some(match name.split_once(':') {
            Some((prefix, local)) => (Some(prefix), local),
            None => (attribute.and_then(|attribute| attribute.prefix.text()).filter(|prefix| !prefix.is_empty()), name),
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
        let default =
            || self.element().filter(|_| self.part == Part::Itself).map(|element| self.tree().namespace(element.space));
        match prefix {
            Some(prefix) => Some(self.document.namespace(prefix)),
            None => default().filter(|default| ![ns!(), ns!(html)].contains(default)).map(|default| &**default),
        }
    }

    fn attribute_places(self) -> std::vec::IntoIter<usize> {
        let element = self.element().filter(|_| self.part == Part::Itself);
        let mut places = Vec::from_iter(element.map_or(0..0, |element| element.attributes.range()));
        places.sort_by_key(|place| self.tree().rank(self.attribute(*place)));
        places.into_iter()
    }

    /// What puts the parts of one node in document order.
    fn rank(self) -> impl Ord {
        let of = |place| (self.tree().rank(self.attribute(place)), place);
        match self.part {
            Part::Itself => (0, None),
            Part::Namespace(place) => (1, place.map(of)),
            Part::Attribute(place) => (2, Some(of(place))),
        }
    }
}

impl PartialEq for Spot<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.node, self.part) == (other.node, other.part)
    }
}

impl Eq for Spot<'_> {}

impl<'a> xpath_eval::Node<'a> for Spot<'a> {
    fn kind(self) -> NodeKind {
        match (self.part, self.data().kind) {
            (Part::Attribute(_), _) => NodeKind::Attribute,
            (Part::Namespace(_), _) => NodeKind::Namespace,
            (_, Kind::Element) => NodeKind::Element,
            (_, Kind::Text) => NodeKind::Text,
            (_, Kind::Document) => NodeKind::Root,
            _ => NodeKind::Comment,
        }
    }

    /// A `template` holds its content in a fragment, which is no node to XPath.
    fn parent(self) -> Option<Self> {
        let mut around = std::iter::successors(self.tree().parent(self.node), |node| self.tree().parent(*node));
        let parent = around.find(|node| self.tree().node(*node).kind != Kind::Fragment);
        if self.part == Part::Itself { parent.map(|node| self.at(node)) } else { Some(self.at(self.node)) }
    }

    fn children(self) -> impl Iterator<Item = Self> + 'a {
        let tree = self.tree();
        let fragment = tree.children(self.node).next().filter(|child| tree.node(*child).kind == Kind::Fragment);
        let children = (self.part == Part::Itself).then(|| tree.children(fragment.unwrap_or(self.node)));
        children.into_iter().flatten().map(move |node| self.at(node))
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
        let tree = self.tree();
        match (self.part, self.data().kind) {
            (Part::Attribute(place), _) => tree.str(self.attribute(place).value).to_owned(),
            (Part::Namespace(of), _) => {
                self.name(of).and_then(|(prefix, _)| self.namespace(prefix)).unwrap_or_default().to_owned()
            }
            (_, Kind::Comment) => tree.str(self.data().written).to_owned(),
            _ => tree.texts(self.node).collect(),
        }
    }

    fn document_order(self, other: Self) -> Ordering {
        self.node.cmp(&other.node).then_with(|| self.rank().cmp(&other.rank()))
    }

    fn is_id_attribute(self) -> bool {
        matches!(self.own_name(), Some((None | Some("xml"), "id")))
    }
}
