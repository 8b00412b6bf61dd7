//! The rules within an `svg`, whose names keep SVG's own case.

use super::open::Open;
use super::tokens::{Named, Token};
use super::{Builder, Taken};
use crate::html::tag::{ENDS_SVG, SCOPE, Tag};
use crate::html::tree::{Prefix, Space, Span, Tree};

#[rustfmt::skip]
const ELEMENTS: &[&str] = &[
    "altGlyph", "altGlyphDef", "altGlyphItem", "animateColor", "animateMotion", "animateTransform", "clipPath",
    "feBlend", "feColorMatrix", "feComponentTransfer", "feComposite", "feConvolveMatrix", "feDiffuseLighting",
    "feDisplacementMap", "feDistantLight", "feDropShadow", "feFlood", "feFuncA", "feFuncB", "feFuncG", "feFuncR",
    "feGaussianBlur", "feImage", "feMerge", "feMergeNode", "feMorphology", "feOffset", "fePointLight",
    "feSpecularLighting", "feSpotLight", "feTile", "feTurbulence", "foreignObject", "glyphRef", "linearGradient",
    "radialGradient", "textPath",
];
#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    "viewBox", "attributeName", "attributeType", "baseFrequency", "baseProfile", "calcMode", "clipPathUnits",
    "diffuseConstant", "edgeMode", "filterUnits", "glyphRef", "gradientTransform", "gradientUnits", "kernelMatrix",
    "kernelUnitLength", "keyPoints", "keySplines", "keyTimes", "lengthAdjust", "limitingConeAngle", "markerHeight",
    "markerUnits", "markerWidth", "maskContentUnits", "maskUnits", "numOctaves", "pathLength", "patternContentUnits",
    "patternTransform", "patternUnits", "pointsAtX", "pointsAtY", "pointsAtZ", "preserveAlpha", "preserveAspectRatio",
    "primitiveUnits", "refX", "refY", "repeatCount", "repeatDur", "requiredExtensions", "requiredFeatures",
    "specularConstant", "specularExponent", "spreadMethod", "startOffset", "stdDeviation", "stitchTiles",
    "surfaceScale", "systemLanguage", "tableValues", "targetX", "targetY", "textLength", "viewTarget",
    "xChannelSelector", "yChannelSelector", "zoomAndPan",
];

impl Builder<'_> {
    /// The elements that bound a scope are those that hold HTML.
    pub(super) fn is_for_svg(&self, token: Token) -> bool {
        let current = self.current();
        current.is_svg && !(current.is(SCOPE) && matches!(token, Token::Start(_) | Token::Text(_)))
    }

    pub(super) fn in_svg(&mut self, token: Token) -> Taken {
        let has = |start: Named, name| self.tree.attribute(start.attributes, name).is_some();
        let is_html_font =
            |start: Named| start.tag == Tag::Font && ["color", "face", "size"].iter().any(|n| has(start, n));
        match token {
            Token::Text(text) => self.add_text(text),
            Token::Comment(text) => self.add_comment(text),
            Token::Doctype(_) => {}
            Token::Start(start) if !start.tag.is(ENDS_SVG) && !is_html_font(start) => self.start_svg_element(start),
            Token::End(end) if !matches!(end.tag, Tag::Br | Tag::P) => {
                let name = |open: Open| self.tree.bytes(self.tree.node(open.node).written);
                let is_it = |open: Open| open.is_svg && name(open).eq_ignore_ascii_case(self.tree.bytes(end.name));
                if !self.close(self.find(is_it, |open| !open.is_svg)) {
                    self.by_mode(token)?;
                }
            }
            _ => {
                while self.open.pop_if(|open| open.is_svg && !open.is(SCOPE)).is_some() {}
                self.by_mode(token)?;
            }
        }
        Ok(())
    }

    pub(super) fn start_svg_element(&mut self, start: Named) {
        let tree = &mut self.tree;
        let mut has_prefixes = false;
        for place in start.attributes.range() {
            let name = tree.attributes[place].name;
            let (prefix, name) =
                split_prefix(tree, name).unwrap_or_else(|| (Prefix::None, cased(tree, name, ATTRIBUTES)));
            (tree.attributes[place].prefix, tree.attributes[place].name) = (prefix, name);
            has_prefixes |= prefix > Prefix::Empty;
        }
        if has_prefixes {
            tree.sort_attributes(start.attributes);
        }
        let name = cased(tree, start.name, ELEMENTS);
        let sets = if matches!(tree.bytes(name), b"foreignObject" | b"desc" | b"title") { SCOPE } else { 0 };
        let node = self.add_element(Named { name, ..start }, Space::SVG);
        if !start.is_self_closing {
            self.open.push(Open { is_svg: true, ..self.current().child(node, Tag::Other, sets) });
        }
    }
}

fn cased(tree: &mut Tree, name: Span, spellings: &[&str]) -> Span {
    let written = tree.bytes(name);
    // The commonest names are shorter than any in the lists.
    if written.len() < "feTile".len() && !written.starts_with(b"ref") {
        return name;
    }
    let found = spellings.iter().find(|spelling| spelling.as_bytes().eq_ignore_ascii_case(written));
    found.map_or(name, |spelling| tree.keep(spelling))
}

fn split_prefix(tree: &Tree, name: Span) -> Option<(Prefix, Span)> {
    let written = Some(tree.str(name)).filter(|written| written.starts_with('x'))?;
    let (prefix, local) = match written.split_once(':') {
        None if written == "xmlns" => (Prefix::Empty, written),
        Some(("xlink", local @ ("actuate" | "arcrole" | "href" | "role" | "show" | "title" | "type"))) => {
            (Prefix::Xlink, local)
        }
        Some(("xml", local @ ("lang" | "space"))) => (Prefix::Xml, local),
        Some(("xmlns", local @ "xlink")) => (Prefix::Xmlns, local),
        _ => return None,
    };
    Some((prefix, Span::new(name.range().end - local.len()..name.range().end)))
}
