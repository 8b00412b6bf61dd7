//! A page's schema.org items. Each block is read by itself, so one that is beyond repair hides no other.

use std::borrow::Cow;

use creel_shared::project::{media_type, schema_name};
use serde_json::Value as Json;

use crate::html::Element;
use crate::loose_json;

/// How the types of a page's own content end. Most others, from `Dentist` to `VideoGame`, can describe a whole
/// site, and then its walls and error pages carry them too.
#[rustfmt::skip]
const CONTENT: &[&str] = &[
    "product", "productgroup", "productmodel", "recipe", "howto", "article", "posting", "event", "listing", "review",
    "book", "movie", "episode", "musicalbum", "musicrecording", "videoobject", "course", "dataset", "question",
    "vehicle", "car", "apartment", "house", "residence",
];

/// The blocks within an element, in document order.
pub fn blocks(within: Element) -> Vec<Json> {
    let is_block = |script: &Element| script.attr("type").is_some_and(|kind| media_type(kind) == "application/ld+json");
    let read = |script: Element| {
        let code = script.code();
        // Some templates escape the whole block as if it were text.
        let block = loose_json::parse(code).or_else(|| loose_json::parse(&htmlize::unescape(code)));
        // Others list several items with no brackets, or escape an apostrophe as JavaScript does.
        block.or_else(|| loose_json::parse(&format!("[{}\n]", without_escaped_apostrophes(code))))
    };
    within.elements_named("script").filter(is_block).filter_map(read).collect()
}

fn without_escaped_apostrophes(code: &str) -> String {
    code.split(r"\\").map(|part| part.replace(r"\'", r"\u0027")).collect::<Vec<_>>().join(r"\\")
}

/// The items of a type in document order, wherever they are nested.
pub fn items<'a>(roots: &'a [Json], kind: &str) -> Vec<&'a Json> {
    let (mut items, mut waiting) = (Vec::new(), Vec::from_iter(roots.iter().rev()));
    while let Some(value) = waiting.pop() {
        match value {
            Json::Array(values) => waiting.extend(values.iter().rev()),
            Json::Object(members) => {
                if types(value).any(|name| name.eq_ignore_ascii_case(kind)) {
                    items.push(value);
                }
                waiting.extend(members.iter().rev().filter(|(name, _)| *name != "@context").map(|(_, value)| value));
            }
            _ => {}
        }
    }
    items
}

pub fn types(item: &Json) -> impl Iterator<Item = &str> {
    let written = item.get("@type").map(|kind| kind.as_array().map_or(std::slice::from_ref(kind), Vec::as_slice));
    written.into_iter().flatten().filter_map(Json::as_str).map(schema_name)
}

/// Sites describe one thing in several blocks, as when a widget adds its ratings. Those may fill each other's
/// gaps, but a related product must never lend its price.
pub fn keep_the_first_thing(items: &mut Vec<Cow<Json>>) {
    let marks =
        |item: &Json| ["@id", "sku", "name"].map(|key| item.get(key).filter(|mark| !mark.is_null()).map(as_read));
    // One that has neither a name nor a number is no thing by itself, but a pointer or a widget's part.
    let is_named = |item: &Json| marks(item)[1..].iter().any(Option::is_some);
    let Some(place) = items.iter().position(|item| is_named(item)) else { return items.truncate(1) };
    let (first, mut places) = (marks(&items[place]), 0..);
    items.retain(|item| {
        let mut shared = first.iter().zip(marks(item)).filter_map(|(first, mark)| Some(*first.as_ref()? == mark?));
        let is_same = match shared.next() {
            // Blocks of different makers give one thing different ids.
            Some(false) if first[0].is_some() && item.get("@id").is_some() => shared.next(),
            strongest => strongest,
        };
        is_same.unwrap_or(false) | (places.next() < Some(place))
    });
}

/// Whether the page describes a thing of its own, and not only the site that it belongs to.
pub fn carries_content(blocks: &[Json]) -> bool {
    blocks.iter().any(|value| match value {
        Json::Array(values) => carries_content(values),
        item => {
            let is_own = |name: &str| CONTENT.iter().any(|end| name.to_ascii_lowercase().ends_with(end));
            let inner = ["@graph", "mainEntity"].into_iter().filter_map(|key| item.get(key));
            (types(item).any(is_own) && ["name", "headline", "title"].iter().any(|key| item.get(key).is_some()))
                || inner.map(std::slice::from_ref).any(carries_content)
        }
    })
}

/// With entities decoded and whitespace collapsed in every string, as the page would show it.
pub fn as_read(value: &Json) -> Json {
    match value {
        // By an attribute's rules, which leave the `&copy=` of a URL alone.
        Json::String(text) => htmlize::unescape_attribute(text).split_whitespace().collect::<Vec<_>>().join(" ").into(),
        Json::Array(items) => items.iter().map(as_read).collect(),
        Json::Object(members) => members.iter().map(|(name, value)| (name.as_str(), as_read(value))).collect(),
        other => other.clone(),
    }
}
