//! Looking around a tree with selectors that no source has written, to say what is near one that missed.

use super::Element;

impl<'a> Element<'a> {
    pub fn attr_pairs(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.value().attrs()
    }

    /// Itself and its descendants.
    pub fn subtree(self) -> impl Iterator<Item = Element<'a>> {
        self.0.descendent_elements().map(Element)
    }

    /// Whether `css` selects it, when it is looked for within `scope`.
    pub fn is_selected(self, css: &scraper::Selector, scope: Element) -> bool {
        css.matches_with_scope(&self.0, Some(scope.0))
    }

    /// The descendants that `css` selects.
    pub fn search(self, css: &scraper::Selector) -> Vec<Element<'a>> {
        self.0.select(css).map(Element).collect()
    }
}
