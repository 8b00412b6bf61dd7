//! A selector's steps, which go in one order everywhere: the one that finds, then `attr` or `text`, `json`, `regex`.

use std::borrow::Cow;
use std::rc::Rc;

use creel_shared::project::{Compiled, Find, Meta, Selector, TextKind};
use creel_shared::reading::Reason;
use creel_shared::secret::shown;
use creel_shared::window::Edge;
use regex::Regex;
use serde_json::Value as Json;
use serde_json_path::JsonPath;

use super::Selection;
use crate::html::{Css, Element};
use crate::item::{Item, Match, Unreadable};
use crate::text::Text;
use crate::types::{Refusal, json};
use crate::{carry, js, jsonld, loose_json, records};

/// One choice from each of a selector's fallback lists.
#[derive(Clone, Copy)]
pub struct Alternative<'a> {
    selector: &'a Selector,
    pub find: usize,
    json: Option<&'a Compiled<JsonPath>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The second match of a step is some other field, so an empty first one is never passed over for it.
    First,
    All,
}

impl Reach {
    fn limit(self) -> usize {
        if self == Self::First { 1 } else { usize::MAX }
    }
}

pub fn alternatives(selector: &Selector) -> impl Iterator<Item = Alternative<'_>> {
    let finds = match &selector.find {
        Find::Here | Find::Computed | Find::Meta(_) => 1,
        Find::Css(list) => list.len(),
        Find::Xpath(list) => list.len(),
        Find::JsonLd(list) | Find::Js(list) => list.len(),
        Find::Field(list) => list.len(),
        Find::First(list) => list.len(),
    };
    let paths = || (0..selector.json.len().max(1)).map(|place| selector.json.get(place));
    (0..finds).flat_map(move |find| paths().map(move |json| Alternative { selector, find, json }))
}

impl<'a> Selection<'a> {
    pub(super) fn find<'s>(
        &'s self,
        scope: &'s Item<'s>,
        Alternative { selector, find, json }: Alternative<'s>,
        reach: Reach,
        verbatim: bool,
    ) -> Vec<Match<'s>> {
        // Which of a page's scripts holds a value is chance, so they are all looked through.
        let is_searched = |element: Element| element.name() == "script" && (json.is_some() || selector.regex.is_some());
        let within_reach = |found: &mut dyn Iterator<Item = Match<'s>>| {
            let first = found.next();
            let is_script = matches!(&first, Some(Ok(Item::Element(element))) if is_searched(*element));
            let more = if is_script || reach == Reach::All { usize::MAX } else { 0 };
            first.into_iter().chain(found.take(more)).collect()
        };
        match &selector.find {
            Find::Here | Find::First(_) => vec![Ok(scope.borrowed())],
            Find::Computed => Vec::new(),
            Find::Js(list) => self.assigned(scope, &list[find]),
            Find::Meta(meta) => self.meta(meta).into_iter().map(Ok).collect(),
            Find::Css(list) => within_reach(&mut self.css(scope, &list[find]).map(Item::Element).map(Ok)),
            Find::Xpath(list) => match (self.body.document(), scope.element()) {
                (Some(document), row) if row.is_some() || matches!(scope, Item::Page) => {
                    within_reach(&mut document.xpath(row, &list[find], verbatim || json.is_some()).into_iter())
                }
                _ => Vec::new(),
            },
            Find::JsonLd(list) => {
                let mut items = self.linked_items(scope, &list[find]);
                if reach == Reach::First {
                    jsonld::keep_the_first_thing(&mut items);
                }
                items.into_iter().map(Item::Linked).map(Ok).collect()
            }
            Find::Field(list) => match scope {
                Item::Fields(fields) => fields.get(&list[find]).into_iter().collect(),
                Item::Json(record) => records::member(record, &list[find]).into_iter().map(Ok).collect(),
                _ => Vec::new(),
            },
        }
    }

    pub fn css<'s>(&'s self, scope: &Item<'s>, css: &'s Css) -> impl Iterator<Item = Element<'s>> + use<'s> {
        let document = self.body.document().filter(|_| matches!(scope, Item::Page));
        let of_row = scope.element().into_iter().flat_map(|row| row.select(css));
        document.into_iter().flat_map(|document| document.select(css)).chain(of_row)
    }

    /// A body that is no document is a script itself.
    fn assigned<'s>(&'s self, scope: &Item<'s>, name: &str) -> Vec<Match<'s>> {
        if let Some(row) = scope.element() {
            return js::within(row, name).into_iter().map(|value| value.map(Cow::Owned).map(Item::Json)).collect();
        }
        self.body.assigned.get(name, || match self.body.document() {
            Some(document) => js::within(document.root(), name),
            None => js::assigned(self.body.text(), name),
        })
    }

    fn linked_items<'s>(&'s self, scope: &'s Item<'s>, kind: &str) -> Vec<Cow<'s, Json>> {
        let within = |roots: &'s [Json]| jsonld::items(roots, kind).into_iter().map(Cow::Borrowed).collect();
        match (scope, scope.element()) {
            (Item::Page, _) => within(self.body.jsonld()),
            (Item::Linked(item), _) => within(std::slice::from_ref(item)),
            (_, Some(row)) => jsonld::items(&jsonld::blocks(row), kind).into_iter().cloned().map(Cow::Owned).collect(),
            _ => Vec::new(),
        }
    }

    fn meta(&self, meta: &Meta) -> Option<Item<'a>> {
        Some(Item::Text(match meta {
            Meta::Url => Text::new(shown(self.fetch.final_url())),
            Meta::ParentUrl => Text::new(shown(self.inherited.parent.as_ref()?)),
            Meta::FetchedAt => Text::new(self.moment().0.to_string()),
            Meta::WindowStart => {
                // With its own offset, so that a `date` column has the day that the source means.
                let start = self.fetch.span()?.write(Edge::Start, Some("%Y-%m-%dT%H:%M:%S%.f%:z"))?;
                return Some(Item::Time(start));
            }
            Meta::ContentHash => Text::new(self.response.hash.to_string()),
            Meta::Member => Text::new(self.member?),
            Meta::Header(name) => Text::new(self.moment().1.get(name)?),
            Meta::Carry { name, .. } => return carry::item(&self.inherited.carry, name),
        }))
    }

    /// The steps after the one that finds, up to `regex`.
    pub(super) fn narrow<'s>(
        &'s self,
        found: Vec<Match<'s>>,
        Alternative { selector, json, .. }: Alternative<'s>,
        reach: Reach,
    ) -> Vec<Match<'s>> {
        if selector.attr.is_none() && selector.text.is_none() && json.is_none() && selector.regex.is_none() {
            return found;
        }
        let mut matches = Vec::new();
        for found in found {
            let items = found.map(|item| self.part(item, selector)).and_then(|item| match (item, json) {
                (Some(item), Some(path)) => self.json(&item, path, reach.limit()),
                (item, _) => Ok(Vec::from_iter(item)),
            });
            match (items, &selector.regex) {
                (Err(unreadable), _) => matches.push(Err(unreadable)),
                (Ok(items), None) => matches.extend(items.into_iter().map(Ok)),
                (Ok(items), Some(regex)) => {
                    // Alone, a regex reads the row's markup, as it reads the page's.
                    let is_alone = matches!(selector.find, Find::Here);
                    matches.extend(items.iter().flat_map(|item| self.regex(item, regex, is_alone, reach.limit())));
                }
            }
        }
        matches
    }

    /// `attr` or `text`.
    fn part<'s>(&'s self, item: Item<'s>, selector: &Selector) -> Option<Item<'s>> {
        let element = || if let Item::Page = item { Some(self.body.document()?.root()) } else { item.element() };
        Some(Item::Text(match (&selector.attr, selector.text) {
            // A cell's link or picture is inside it.
            (Some(name), _) if selector.needs_fields() => Text::new(element()?.attr_within(name)?),
            (Some(name), _) => Text::new(element()?.attr(name)?),
            (None, Some(TextKind::Own)) => element()?.own_text(),
            (None, Some(TextKind::Html)) => element()?.inner_markup(),
            (None, None) => return Some(item),
        }))
    }

    fn json<'s>(&'s self, item: &Item<'s>, path: &JsonPath, limit: usize) -> Result<Vec<Item<'s>>, Unreadable> {
        let wrap = if let Item::Linked(_) = item { Item::Linked } else { Item::Json };
        let borrow = |root: &'s Json| path.query(root).into_iter().take(limit).map(Cow::Borrowed).map(wrap).collect();
        let copy = |root: &Json| path.query(root).into_iter().take(limit).cloned().map(Cow::Owned).map(wrap).collect();
        let text = match item {
            Item::Page => return Ok(self.body.json().map(borrow).unwrap_or_default()),
            Item::Json(Cow::Borrowed(root)) | Item::Linked(Cow::Borrowed(root)) => return Ok(borrow(root)),
            Item::Json(Cow::Owned(root)) | Item::Linked(Cow::Owned(root)) => return Ok(copy(root)),
            Item::Text(text) => text,
            _ => &item.element().map(Element::verbatim_text).unwrap_or_default(),
        };
        let is_script = item.element().is_some_and(|element| element.name() == "script");
        match text.trimmed() {
            "" => Ok(Vec::new()),
            text => Ok(copy(&*self.parse_embedded(text, is_script)?)),
        }
    }

    fn parse_embedded(&self, text: &str, is_script: bool) -> Result<Rc<Json>, Unreadable> {
        let mut last = self.embedded.borrow_mut();
        if let Some((_, value)) = last.as_ref().filter(|(known, _)| known == text) {
            return Ok(Rc::clone(value));
        }
        let mended = |refusal| is_script.then(|| loose_json::parse(text)).flatten().ok_or(refusal);
        let value = json::parse(text).or_else(mended).map_err(|refusal| Unreadable { text: text.to_owned(), refusal });
        let value = Rc::new(value?);
        *last = Some((text.to_owned(), Rc::clone(&value)));
        Ok(value)
    }

    fn regex(&self, item: &Item, regex: &Regex, is_alone: bool, limit: usize) -> Vec<Match<'static>> {
        let text = match (item, item.element()) {
            (Item::Page, _) => Cow::Owned(Text::new(self.body.text())),
            (_, Some(row)) if is_alone => Cow::Owned(Text::new(row.markup())),
            // A file's record has no text of its own.
            (Item::Fields(_), None) => return self.regex(&Item::Page, regex, is_alone, limit),
            _ if item.is_null() => return Vec::new(),
            _ => item.text(),
        };
        let group = usize::from(regex.captures_len() > 1);
        let found = regex.captures_iter(text.as_str()).take(limit).filter_map(|captures| captures.get(group));
        let mut found: Vec<_> = found.map(|found| Ok(Item::Text(text.part(found.range())))).collect();
        if matches!(item, Item::Page) && found.len() < limit && self.body.is_cut_short() {
            let refusal = Refusal::new(Reason::TooLong, "`regex` reads only the first 64 MiB, and this file has more");
            found.push(Err(Unreadable { text: String::new(), refusal }));
        }
        found
    }
}
