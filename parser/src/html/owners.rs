//! Notes which form was open when each control was parsed. The tree cannot tell: a form that opens inside a table,
//! or is closed early by another element's end, has its controls outside it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;

use ego_tree::NodeId;
use html5ever::tendril::StrTendril;
use html5ever::tree_builder::{ElementFlags, NodeOrText, QuirksMode, TreeSink};
use html5ever::{Attribute, QualName};
use scraper::{Html, HtmlTreeSink};

/// Each control's form.
pub type FormOf = HashMap<NodeId, NodeId>;

/// scraper's sink, which builds the tree and drops what the parser says of forms.
pub struct Sink(HtmlTreeSink, RefCell<FormOf>);

impl Sink {
    pub fn new() -> Self {
        Self(HtmlTreeSink::new(Html::new_document()), RefCell::default())
    }
}

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name(&self, $($argument: $type),*) $(-> $result)? {
            self.0.$name($($argument),*)
        })*
    };
}

impl TreeSink for Sink {
    type Output = (Html, FormOf);
    type Handle = NodeId;
    type ElemName<'a> = <HtmlTreeSink as TreeSink>::ElemName<'a>;

    fn finish(self) -> Self::Output {
        (self.0.finish(), self.1.into_inner())
    }

    fn associate_with_form(&self, control: &NodeId, form: &NodeId, _: (&NodeId, Option<&NodeId>)) {
        self.1.borrow_mut().insert(*control, *form);
    }

    fn elem_name<'a>(&'a self, target: &'a NodeId) -> Self::ElemName<'a> {
        self.0.elem_name(target)
    }

    forward! {
        fn parse_error(message: Cow<'static, str>);
        fn set_quirks_mode(mode: QuirksMode);
        fn get_document() -> NodeId;
        fn same_node(a: &NodeId, b: &NodeId) -> bool;
        fn create_element(name: QualName, attributes: Vec<Attribute>, flags: ElementFlags) -> NodeId;
        fn create_comment(text: StrTendril) -> NodeId;
        fn create_pi(target: StrTendril, data: StrTendril) -> NodeId;
        fn append_doctype_to_document(name: StrTendril, public_id: StrTendril, system_id: StrTendril);
        fn append(parent: &NodeId, child: NodeOrText<NodeId>);
        fn append_before_sibling(sibling: &NodeId, child: NodeOrText<NodeId>);
        fn append_based_on_parent_node(element: &NodeId, previous: &NodeId, child: NodeOrText<NodeId>);
        fn remove_from_parent(target: &NodeId);
        fn reparent_children(node: &NodeId, parent: &NodeId);
        fn add_attrs_if_missing(target: &NodeId, attributes: Vec<Attribute>);
        fn get_template_contents(target: &NodeId) -> NodeId;
    }
}
