//! An element written out again, by html5ever's serializer.

use std::io;

use html5ever::serialize::{HtmlSerializer, SerializeOpts, Serializer};
use html5ever::{QualName, ns};

use super::Element;
use super::tree::{Attribute, Kind, Prefix};
use super::walk::Edge;
use crate::text::Text;

impl Element<'_> {
    pub fn markup(self) -> String {
        self.written(true)
    }

    /// A feed holds its markup as text, which is given as it is and not escaped again.
    pub fn inner_markup(self) -> Text<'static> {
        if self.is_xml() && self.children().next().is_none() {
            self.verbatim_text()
        } else {
            Text::new(self.written(false))
        }
    }

    fn written(self, with_own_tags: bool) -> String {
        let options = SerializeOpts { scripting_enabled: false, ..SerializeOpts::default() };
        let mut out = HtmlSerializer::new(Vec::new(), options);
        let is_own = |edge: &Edge| matches!(*edge, Edge::Open(id) | Edge::Close(Element { id, .. }) if id == self.id);
        let mut edges = self.walk_without(|_| false).filter(|edge| with_own_tags || !is_own(edge));
        // Writing to memory cannot fail.
        let _ = edges.try_for_each(|edge| self.write(edge, &mut out));
        String::from_utf8_lossy(&out.writer).into_owned()
    }

    fn write(self, edge: Edge, out: &mut impl Serializer) -> io::Result<()> {
        let tree = self.tree;
        let id = match edge {
            Edge::Open(id) => id,
            Edge::Close(element) => return out.end_elem(element.qualified_name()),
        };
        let node = tree.node(id);
        match node.kind {
            Kind::Text => out.write_text(tree.str(node.written)),
            Kind::Comment => out.write_comment(tree.str(node.written)),
            Kind::Element => {
                let qualified = |Attribute { prefix, name, value }| {
                    let namespace = match prefix {
                        Prefix::None => ns!(),
                        Prefix::Xlink => ns!(xlink),
                        Prefix::Xml => ns!(xml),
                        Prefix::Empty | Prefix::Xmlns => ns!(xmlns),
                    };
                    (QualName::new(None, namespace, tree.str(name).into()), tree.str(value))
                };
                let attributes: Vec<_> = tree.attributes_in_order(node.attributes).into_iter().map(qualified).collect();
                out.start_elem(
                    Element { tree, id }.qualified_name(),
                    attributes.iter().map(|(name, value)| (name, *value)),
                )
            }
            Kind::Document | Kind::Fragment => Ok(()),
        }
    }

    fn qualified_name(self) -> QualName {
        QualName::new(None, self.tree.namespace(self.node().space).clone(), self.name().into())
    }
}
