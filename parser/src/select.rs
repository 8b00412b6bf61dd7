//! Runs selectors on one response. The steps go in one order everywhere: `css` or `meta`, `attr`, `json`,
//! `regex`, `map`.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use creel_shared::project::{Compiled, Find, Meta, Selector};
use creel_shared::reading::{Inherited, Reason};
use creel_shared::response::{Fetch, Response};
use creel_shared::secret::shown;
use creel_shared::text::excerpt;
use regex::Regex;
use serde_json::Value as Json;
use serde_json_path::JsonPath;

use crate::body::Body;
use crate::carry;
use crate::html::{Css, Element};
use crate::text::Text;
use crate::types::{Refusal, json};

/// What a step gives, and what the next one looks in.
#[derive(Debug)]
pub enum Item<'a> {
    Page,
    Element(Element<'a>),
    Json(Cow<'a, Json>),
    Text(Text<'a>),
}

/// A text that was found, and that a later step could not take.
#[derive(Debug)]
pub struct Unreadable {
    pub text: String,
    pub refusal: Refusal,
}

pub type Match<'a> = Result<Item<'a>, Unreadable>;

impl Item<'_> {
    pub fn text(&self) -> Cow<'_, Text<'_>> {
        Cow::Owned(match self {
            Self::Text(text) => return Cow::Borrowed(text),
            Self::Page => Text::default(),
            Self::Element(element) => element.text(),
            Self::Json(value) => Text::new(json::text_of(value)),
        })
    }

    fn borrowed(&self) -> Item<'_> {
        match self {
            Self::Page => Item::Page,
            Self::Element(element) => Item::Element(*element),
            Self::Json(value) => Item::Json(Cow::Borrowed(value)),
            Self::Text(text) => Item::Text(text.clone()),
        }
    }

    fn is_null(&self) -> bool {
        matches!(self, Self::Json(value) if value.is_null())
    }

    /// An API says "no" with null or false, where a page leaves an element out.
    fn is_something(&self) -> bool {
        !matches!(self, Self::Json(value) if matches!(**value, Json::Null | Json::Bool(false)))
    }

    fn is_absent(&self) -> bool {
        match self {
            Self::Json(value) if !value.is_string() => value.is_null(),
            _ => self.text().trimmed().is_empty(),
        }
    }
}

/// One choice from each of a selector's fallback lists.
#[derive(Clone, Copy)]
struct Alternative<'a> {
    selector: &'a Selector,
    css: Option<&'a Css>,
    json: Option<&'a Compiled<JsonPath>>,
}

fn alternatives(selector: &Selector) -> impl Iterator<Item = Alternative<'_>> {
    fn choices<T>(list: &[T]) -> impl Iterator<Item = Option<&T>> {
        (0..list.len().max(1)).map(|place| list.get(place))
    }
    let css = if let Find::Css(css) = &selector.find { css.as_slice() } else { &[] };
    choices(css).flat_map(move |css| choices(&selector.json).map(move |json| Alternative { selector, css, json }))
}

/// One response, as its selectors see it.
pub struct Selection<'a> {
    pub fetch: &'a Fetch,
    pub response: &'a Response,
    pub inherited: &'a Inherited,
    pub body: &'a Body<'a>,
    /// The last text that `json` parsed: the columns of a table tend to read one large script.
    embedded: RefCell<Option<(String, Rc<Json>)>>,
}

impl<'a> Selection<'a> {
    pub fn new(fetch: &'a Fetch, response: &'a Response, body: &'a Body<'a>, inherited: &'a Inherited) -> Self {
        Self { fetch, response, inherited, body, embedded: RefCell::new(None) }
    }

    pub fn finds(&self, selector: &Selector) -> bool {
        self.every(&Item::Page, selector, Some, Item::is_something).iter().any(Result::is_ok)
    }

    pub fn rows<'s>(&'s self, selector: &'s Selector) -> Vec<Match<'s>> {
        self.every(&Item::Page, selector, Some, |item| !item.is_null())
    }

    /// An element gives its `href`. One without gives its text, if that `may_be_text`, as for an id.
    pub fn references<'s>(&'s self, scope: &'s Item<'s>, selector: &'s Selector, may_be_text: bool) -> Vec<Match<'s>> {
        let reference = |item: Item<'s>| match item {
            Item::Element(element) => {
                element.attr("href").map(Text::new).or_else(|| may_be_text.then(|| element.text())).map(Item::Text)
            }
            Item::Json(value) if !value.is_string() && !value.is_number() => None,
            other => Some(other),
        };
        self.every(scope, selector, reference, |_| true)
    }

    /// A column's text or JSON, before `map`; nothing if it is absent. Only the first match of each step is
    /// looked at, since the second is some other field.
    pub fn value<'s>(&'s self, row: &'s Item<'s>, selector: &'s Selector, verbatim: bool) -> Option<Match<'s>> {
        let mut unreadable = None;
        for alternative in alternatives(selector) {
            let item = match self.run(row, alternative, 1).pop() {
                None => continue,
                Some(Ok(Item::Element(element))) if verbatim => Item::Text(element.verbatim_text()),
                Some(Ok(Item::Element(element))) => Item::Text(element.text()),
                Some(Ok(item)) => item,
                Some(Err(why)) => {
                    unreadable.get_or_insert(why);
                    continue;
                }
            };
            if !item.is_absent() {
                return Some(Ok(item));
            }
        }
        unreadable.map(Err)
    }

    /// All that the first alternative with a match that `counts` gives. Failing that, what could not be read.
    fn every<'s>(
        &'s self,
        scope: &'s Item<'s>,
        selector: &'s Selector,
        finish: impl Fn(Item<'s>) -> Option<Item<'s>>,
        counts: impl Fn(&Item<'s>) -> bool,
    ) -> Vec<Match<'s>> {
        let mut unreadable = Vec::new();
        for alternative in alternatives(selector) {
            let found = self.run(scope, alternative, usize::MAX).into_iter();
            let mapped = found.map(|found| found.and_then(|item| map(item, selector)));
            let mut matches: Vec<_> = mapped.filter_map(|found| found.map(&finish).transpose()).collect();
            if matches.iter().flatten().any(&counts) {
                return matches;
            }
            if unreadable.is_empty() {
                matches.retain(Result::is_err);
                unreadable = matches;
            }
        }
        unreadable
    }

    /// The steps up to `regex`, each giving at most `limit` matches.
    fn run<'s>(&'s self, scope: &'s Item<'s>, alternative: Alternative<'s>, limit: usize) -> Vec<Match<'s>> {
        let Alternative { selector, json, .. } = alternative;
        let mut matches = Vec::new();
        for item in self.find(scope, alternative, limit) {
            let item = match &selector.attr {
                Some(name) => self.attr(&item, name),
                None => Some(item),
            };
            let Some(item) = item else { continue };
            let mut keep = |item: Item<'s>| match &selector.regex {
                Some(regex) => {
                    // Alone, a regex reads the row's markup, as it reads the page's.
                    let is_alone = matches!(selector.find, Find::Here);
                    matches.extend(self.regex(&item, regex, is_alone, limit).into_iter().map(Ok));
                }
                None => matches.push(Ok(item)),
            };
            match json.map(|path| self.json(&item, path, limit)) {
                None => keep(item),
                Some(Ok(values)) => values.into_iter().map(Item::Json).for_each(keep),
                Some(Err(why)) => matches.push(Err(why)),
            }
        }
        matches
    }

    fn find<'s>(&'s self, scope: &'s Item<'s>, alternative: Alternative<'s>, limit: usize) -> Vec<Item<'s>> {
        match (&alternative.selector.find, alternative.css, scope) {
            (Find::Meta(meta), ..) => self.meta(meta).into_iter().collect(),
            (_, None, _) => vec![scope.borrowed()],
            (_, Some(css), Item::Element(row)) => row.select(css).take(limit).map(Item::Element).collect(),
            (_, Some(css), Item::Page) => {
                self.body.html().into_iter().flat_map(|html| html.select(css)).take(limit).map(Item::Element).collect()
            }
            (_, Some(_), Item::Json(_) | Item::Text(_)) => Vec::new(),
        }
    }

    fn meta(&self, meta: &Meta) -> Option<Item<'a>> {
        Some(Item::Text(match meta {
            Meta::Url => Text::new(shown(self.fetch.final_url())),
            Meta::ParentUrl => Text::new(shown(self.inherited.parent.as_ref()?)),
            Meta::FetchedAt => Text::new(self.fetch.received_at().to_string()),
            Meta::ContentHash => Text::new(self.response.hash.to_string()),
            Meta::Header(name) => Text::new(self.response.headers.get(name)?),
            Meta::Carry { name, .. } => return carry::item(&self.inherited.carry, name),
        }))
    }

    fn attr<'s>(&'s self, item: &Item<'s>, name: &str) -> Option<Item<'s>> {
        let element = match item {
            Item::Page => self.body.html()?.root(),
            Item::Element(element) => *element,
            Item::Json(_) | Item::Text(_) => return None,
        };
        Some(Item::Text(Text::new(element.attr(name)?)))
    }

    fn json<'s>(&'s self, item: &Item<'s>, path: &JsonPath, limit: usize) -> Result<Vec<Cow<'s, Json>>, Unreadable> {
        let borrow = |root: &'s Json| path.query(root).into_iter().take(limit).map(Cow::Borrowed).collect();
        let copy = |root: &Json| path.query(root).into_iter().take(limit).cloned().map(Cow::Owned).collect();
        let text = match item {
            Item::Page => return Ok(self.body.json().map(borrow).unwrap_or_default()),
            Item::Json(Cow::Borrowed(root)) => return Ok(borrow(root)),
            Item::Json(Cow::Owned(root)) => return Ok(copy(root)),
            Item::Element(element) => &element.verbatim_text(),
            Item::Text(text) => text,
        };
        match text.trimmed() {
            "" => Ok(Vec::new()),
            text => Ok(copy(&*self.parse_embedded(text)?)),
        }
    }

    fn parse_embedded(&self, text: &str) -> Result<Rc<Json>, Unreadable> {
        let mut last = self.embedded.borrow_mut();
        if let Some((_, value)) = last.as_ref().filter(|(known, _)| known == text) {
            return Ok(Rc::clone(value));
        }
        let value = Rc::new(json::parse(text).map_err(|refusal| Unreadable { text: text.to_owned(), refusal })?);
        *last = Some((text.to_owned(), Rc::clone(&value)));
        Ok(value)
    }

    fn regex(&self, item: &Item, regex: &Regex, is_alone: bool, limit: usize) -> Vec<Item<'static>> {
        let text = match item {
            Item::Page => Cow::Owned(Text::new(self.body.text())),
            Item::Element(row) if is_alone => Cow::Owned(Text::new(row.markup())),
            _ if item.is_null() => return Vec::new(),
            _ => item.text(),
        };
        let group = usize::from(regex.captures_len() > 1);
        let found = regex.captures_iter(text.as_str()).take(limit).filter_map(|captures| captures.get(group));
        found.map(|found| Item::Text(text.part(found.range()))).collect()
    }
}

/// `map` outside a column, where there is no type to read its values as.
pub fn map<'s>(item: Item<'s>, selector: &'s Selector) -> Match<'s> {
    let Some(map) = selector.map.as_ref().filter(|_| !item.is_null()) else { return Ok(item) };
    let text = item.text();
    match map.get(text.trimmed()) {
        Some(literal) => Ok(Item::Text(Text::new(literal.text.as_str()))),
        None => Err(Unreadable { text: text.trimmed().to_owned(), refusal: unmapped(text.trimmed()) }),
    }
}

pub fn unmapped(text: &str) -> Refusal {
    Refusal::new(Reason::Unmapped, format!("{} is not in `map`", excerpt(text)))
}
