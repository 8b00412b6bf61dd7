//! CSS selectors on the tree. Servo's `selectors` decides each match, as it does for scraper.

use std::iter::successors;

use creel_shared::project::{Compiled, CssSelector};
use html5ever::Namespace;
use scraper::selector::{CssLocalName, CssString, NonTSPseudoClass, PseudoElement, Simple};
use selectors::attr::{AttrSelectorOperation, CaseSensitivity, NamespaceConstraint};
use selectors::bloom::BloomFilter;
use selectors::matching::{
    ElementSelectorFlags, MatchingContext, MatchingForInvalidation, MatchingMode, NeedsSelectorFlags, QuirksMode,
    SelectorCaches, matches_selector,
};
use selectors::parser::Component;
use selectors::{Element as _, OpaqueElement};

use super::tag::Tag;
use super::tree::{Attribute, Kind, NodeId, Prefix, Space};
use super::{Document, Element};

pub type Css = Compiled<CssSelector>;

impl Document {
    pub fn select<'a>(&'a self, css: &'a CssSelector) -> impl Iterator<Item = Element<'a>> {
        self.root().matches_in_subtree(css, true)
    }
}

impl<'a> Element<'a> {
    /// The matches among its descendants, after the element itself where `:scope` is what selects it.
    pub fn select(self, css: &'a CssSelector) -> impl Iterator<Item = Element<'a>> {
        let is_scope = css.names_scope
            && self.is_match(css, self)
            && (self.name() == "html" || !Candidate(self).matches(css, None, &mut SelectorCaches::default()));
        self.matches_in_subtree(css, is_scope)
    }

    /// The descendants that `css` selects.
    pub fn search(self, css: &CssSelector) -> Vec<Element<'a>> {
        self.matches_in_subtree(css, false).collect()
    }

    /// Whether it would be among the matches within `scope`.
    pub fn is_match(self, css: &CssSelector, scope: Element) -> bool {
        Candidate(self).matches(css, Some(scope), &mut SelectorCaches::default())
    }

    fn matches_in_subtree(self, css: &CssSelector, with_itself: bool) -> impl Iterator<Item = Element<'a>> {
        let (Sieve { tag, class }, mut caches) = (Sieve::of(css), SelectorCaches::default());
        self.subtree_with(tag).filter(move |element| {
            class.is_none_or(|class| Candidate(*element).has_class(class, CaseSensitivity::CaseSensitive))
                && (with_itself || element.id != self.id)
                && Candidate(*element).matches(css, Some(self), &mut caches)
        })
    }
}

/// What every match must have, and is quick to test for.
#[derive(Default)]
struct Sieve<'a> {
    tag: Option<Tag>,
    class: Option<&'a CssLocalName>,
}

impl<'a> Sieve<'a> {
    fn of(css: &'a CssSelector) -> Self {
        let mut sieve = Self::default();
        let [only] = css.list.slice() else { return sieve };
        for part in only.iter() {
            match part {
                Component::LocalName(name) if name.name == name.lower_name => {
                    sieve.tag = Some(Tag::of(name.name.0.as_bytes()));
                }
                Component::Class(class) => sieve.class = Some(class),
                _ => {}
            }
        }
        sieve
    }
}

#[derive(Debug, Clone, Copy)]
struct Candidate<'a>(Element<'a>);

impl<'a> Candidate<'a> {
    fn matches(self, css: &CssSelector, scope: Option<Element>, caches: &mut SelectorCaches) -> bool {
        let (mode, flags) = (MatchingMode::Normal, NeedsSelectorFlags::No);
        let mut context =
            MatchingContext::new(mode, None, caches, QuirksMode::NoQuirks, flags, MatchingForInvalidation::No);
        context.scope_element = scope.map(|scope| Candidate(scope).opaque());
        css.list.slice().iter().any(|selector| matches_selector(selector, 0, None, &self, &mut context))
    }

    fn attributes_named(self, name: &str) -> impl Iterator<Item = &'a Attribute> {
        let tree = self.0.tree;
        let is_named =
            move |own: &&Attribute| own.name.range().len() == name.len() && tree.bytes(own.name) == name.as_bytes();
        tree.attributes(self.0.node().attributes).iter().filter(is_named)
    }

    fn first_element(self, mut nodes: impl Iterator<Item = NodeId>) -> Option<Self> {
        nodes.find_map(|node| Element::at(self.0.tree, node)).map(Self)
    }
}

impl selectors::Element for Candidate<'_> {
    type Impl = Simple;

    fn opaque(&self) -> OpaqueElement {
        OpaqueElement::new(self.0.node())
    }

    fn parent_element(&self) -> Option<Self> {
        self.0.parent().map(Self)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.first_element(successors(Some(self.0.id), |node| self.0.tree.previous_sibling(*node)).skip(1))
    }

    fn next_sibling_element(&self) -> Option<Self> {
        self.first_element(successors(Some(self.0.id), |node| self.0.tree.next_sibling(*node)).skip(1))
    }

    fn first_element_child(&self) -> Option<Self> {
        self.0.children().next().map(Self)
    }

    fn is_html_element_in_html_document(&self) -> bool {
        self.0.node().space == Space::HTML
    }

    fn has_local_name(&self, name: &CssLocalName) -> bool {
        self.0.tree.bytes(self.0.node().written) == name.0.as_bytes()
    }

    fn has_namespace(&self, namespace: &Namespace) -> bool {
        self.0.tree.namespace(self.0.node().space) == namespace
    }

    fn is_same_type(&self, other: &Self) -> bool {
        (self.0.node().space, self.0.name()) == (other.0.node().space, other.0.name())
    }

    /// A selector can declare no prefix, so it asks for no namespace or for any.
    fn attr_matches(
        &self,
        namespace: &NamespaceConstraint<&Namespace>,
        name: &CssLocalName,
        operation: &AttrSelectorOperation<&CssString>,
    ) -> bool {
        self.attributes_named(&name.0).any(|own| {
            (own.prefix == Prefix::None || matches!(namespace, NamespaceConstraint::Any))
                && operation.eval_str(self.0.tree.str(own.value))
        })
    }

    fn has_id(&self, id: &CssLocalName, case: CaseSensitivity) -> bool {
        self.attributes_named("id").next().is_some_and(|own| case.eq(self.0.tree.bytes(own.value), id.0.as_bytes()))
    }

    #[inline]
    fn has_class(&self, class: &CssLocalName, case: CaseSensitivity) -> bool {
        let class = class.0.as_bytes();
        let values = self.attributes_named("class").map(|own| self.0.tree.bytes(own.value));
        let mut values = values.filter(|value| value.len() >= class.len());
        values.any(|value| value.split(u8::is_ascii_whitespace).any(|own| case.eq(own, class)))
    }

    fn is_empty(&self) -> bool {
        !self.0.tree.children(self.0.id).any(|child| matches!(self.0.tree.node(child).kind, Kind::Element | Kind::Text))
    }

    fn is_root(&self) -> bool {
        self.0.node().parent == NodeId::DOCUMENT
    }

    // The rest is for a browser: shadow trees, states and style invalidation.

    fn parent_node_is_shadow_root(&self) -> bool {
        false
    }

    fn containing_shadow_host(&self) -> Option<Self> {
        None
    }

    fn is_pseudo_element(&self) -> bool {
        false
    }

    fn match_non_ts_pseudo_class(&self, class: &NonTSPseudoClass, _: &mut MatchingContext<Simple>) -> bool {
        match *class {}
    }

    fn match_pseudo_element(&self, element: &PseudoElement, _: &mut MatchingContext<Simple>) -> bool {
        match *element {}
    }

    fn apply_selector_flags(&self, _: ElementSelectorFlags) {}

    fn is_link(&self) -> bool {
        false
    }

    fn is_html_slot_element(&self) -> bool {
        false
    }

    fn has_custom_state(&self, _: &CssLocalName) -> bool {
        false
    }

    fn imported_part(&self, _: &CssLocalName) -> Option<CssLocalName> {
        None
    }

    fn is_part(&self, _: &CssLocalName) -> bool {
        false
    }

    fn add_element_unique_hashes(&self, _: &mut BloomFilter) -> bool {
        false
    }
}
