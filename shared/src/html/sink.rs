//! scraper's sink, and what it leaves out: how much the parser has made, and which form was open when each control was
//! parsed. The tree cannot tell that: a form that opens inside a table, or is closed early, has its controls outside it.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use ego_tree::NodeId;
use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, QualName};
use scraper::{Html, HtmlTreeSink};

/// Each control's form.
pub type FormOf = HashMap<NodeId, NodeId>;

pub struct Sink {
    tree: HtmlTreeSink,
    forms: RefCell<FormOf>,
    /// How many more elements and attributes may be made. With none, the page is to be refused.
    pub room: Cell<Option<usize>>,
    /// Those of repeated `html` and `body` tags, which go to the first.
    pub late_attributes: Cell<usize>,
    pub has_grown: Cell<bool>,
}

impl Sink {
    pub fn new(room: usize) -> Self {
        let (forms, late_attributes, has_grown) = Default::default();
        Self {
            tree: HtmlTreeSink::new(Html::new_document()),
            forms,
            room: Cell::new(Some(room)),
            late_attributes,
            has_grown,
        }
    }
}

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name(&self, $($argument: $type),*) $(-> $result)? {
            self.tree.$name($($argument),*)
        })*
    };
}

impl TreeSink for Sink {
    type Output = (Html, FormOf);
    type Handle = NodeId;
    type ElemName<'a> = <HtmlTreeSink as TreeSink>::ElemName<'a>;

    fn finish(self) -> Self::Output {
        (self.tree.finish(), self.forms.into_inner())
    }

    fn associate_with_form(&self, control: &NodeId, form: &NodeId, _: (&NodeId, Option<&NodeId>)) {
        self.forms.borrow_mut().insert(*control, *form);
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Self::ElemName<'a> {
        self.tree.elem_name(target)
    }

    fn create_element(&self, name: QualName, attributes: Vec<Attribute>, flags: ElementFlags) -> NodeId {
        self.room.update(|room| room?.checked_sub(1 + attributes.len()));
        self.tree.create_element(name, if self.room.get().is_some() { attributes } else { Vec::new() }, flags)
    }

    fn append(&self, parent: &NodeId, child: NodeOrText<NodeId>) {
        self.has_grown.set(true);
        self.tree.append(parent, child);
    }

    fn add_attrs_if_missing(&self, target: &NodeId, attributes: Vec<Attribute>) {
        self.late_attributes.update(|count| count + attributes.len());
        self.tree.add_attrs_if_missing(target, attributes);
    }

    forward! {
        fn parse_error(message: Cow<'static, str>);
        fn set_quirks_mode(mode: QuirksMode);
        fn get_document() -> NodeId;
        fn same_node(a: &NodeId, b: &NodeId) -> bool;
        fn create_comment(text: StrTendril) -> NodeId;
        fn create_pi(target: StrTendril, data: StrTendril) -> NodeId;
        fn append_doctype_to_document(name: StrTendril, public_id: StrTendril, system_id: StrTendril);
        fn append_before_sibling(sibling: &NodeId, child: NodeOrText<NodeId>);
        fn append_based_on_parent_node(element: &NodeId, previous: &NodeId, child: NodeOrText<NodeId>);
        fn remove_from_parent(target: &NodeId);
        fn reparent_children(node: &NodeId, parent: &NodeId);
        fn get_template_contents(target: &NodeId) -> NodeId;
    }
}
