//! For tests: holds the fast parser to the reference, and what is read from the tree to what scraper reads.

use creel_shared::project::CssSelector;
use encoding_rs::UTF_8;

use super::fast::{self, Halt};
use super::tree::{Attribute, NodeId};
use super::{Document, Element, Stop, reference};

#[derive(Debug, PartialEq, Eq)]
pub enum Agreement {
    /// The fast parser read the page.
    Fast,
    /// It left the page to the reference.
    HandedOver,
}

/// Compares the two parsers node by node, then the markup of what each selector finds. An error is a difference.
pub fn compare_engines(text: &str, selectors: &[&str]) -> Result<Agreement, String> {
    let mut agreement = Agreement::Fast;
    for assumed in [Some(UTF_8), None] {
        let ours = match fast::parse(text, assumed) {
            Ok(document) => Ok(document),
            Err(Halt::Declares(encoding)) => Err(Stop::Declares(encoding)),
            Err(Halt::Unsure) => {
                agreement = Agreement::HandedOver;
                break;
            }
        };
        let outline =
            |parsed: &Result<Document, Stop>| parsed.as_ref().map_or_else(|stop| vec![stop.to_string()], outline);
        require_equal("the trees", outline(&ours), outline(&reference::parse(text, assumed)))?;
        if ours.is_ok() {
            break;
        }
    }
    let document = Document::parse(text, None).map_err(|stop| stop.to_string())?;
    let (html, _) = reference::build(text, None).map_err(|stop| stop.to_string())?;
    for text in selectors {
        let (Some(ours), Ok(theirs)) = (CssSelector::parse(text), scraper::Selector::parse(text)) else {
            return Err(format!("`{text}` is no selector"));
        };
        let found = document.root().search(&ours).into_iter();
        let found = found.flat_map(|element: Element| [element.markup(), element.inner_markup().as_str().to_owned()]);
        let expected = html.root_element().select(&theirs).flat_map(|element| [element.html(), element.inner_html()]);
        require_equal(text, found.collect(), expected.collect())?;
    }
    Ok(agreement)
}

/// A line for each node, with all that the tree holds of it.
fn outline(document: &Document) -> Vec<String> {
    let tree = &document.tree;
    let lines = tree.subtree(NodeId::DOCUMENT).map(|(id, node)| {
        let element = Element { tree, id };
        let describe = |own: Attribute| {
            let name = tree.str(own.name);
            (own.prefix, name, tree.str(own.value), element.attr(name))
        };
        let attributes = Vec::from_iter(tree.attributes_in_order(node.attributes).into_iter().map(describe));
        let place = (node.parent, document.form_open_at(element));
        format!("{:?}", (node.kind, node.tag, node.space, tree.str(node.written), attributes, place))
    });
    lines.collect()
}

fn require_equal(what: &str, ours: Vec<String>, expected: Vec<String>) -> Result<(), String> {
    match (0..ours.len().max(expected.len())).find(|place| ours.get(*place) != expected.get(*place)) {
        None => Ok(()),
        Some(place) => Err(format!("{what}, at {place}: {:?}, and not {:?}", ours.get(place), expected.get(place))),
    }
}
