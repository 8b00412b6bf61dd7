//! Runs selectors on one response, and chooses among their fallbacks.

mod steps;

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use creel_shared::project::{Find, Outside, Selector};
use creel_shared::reading::{Inherited, Reason};
use creel_shared::response::{Fetch, Headers, Response};
use creel_shared::text::excerpt;
use jiff::Timestamp;
use serde_json::Value as Json;

use crate::body::Body;
use crate::expr::{self, Cells};
use crate::item::{Item, Match, Unreadable};
use crate::js;
use crate::text::Text;
use crate::types::Refusal;
use steps::{Alternative, Reach, alternatives};

/// Where a selector looks: a row, with the rows that it lies in.
pub struct Scope<'a> {
    pub item: Item<'a>,
    outer: Option<&'a Scope<'a>>,
    /// What selectors of the rows inside have found here, by their addresses. Each row asks again.
    remembered: RefCell<Vec<(usize, Vec<Match<'static>>)>>,
}

impl<'a> Scope<'a> {
    pub fn new(item: Item<'a>, outer: Option<&'a Scope<'a>>) -> Self {
        Self { item, outer, remembered: RefCell::default() }
    }
}

/// How a value is wanted.
#[derive(Clone, Copy, Default)]
pub struct Manner<'a> {
    pub verbatim: bool,
    pub every_match: bool,
    pub null_if: &'a [String],
    /// The columns above, for `expr`.
    pub cells: Cells<'a>,
}

/// One response, as its selectors see it.
pub struct Selection<'a> {
    pub fetch: &'a Fetch,
    pub response: &'a Response,
    pub inherited: &'a Inherited,
    pub body: &'a Body<'a>,
    /// The name of the file in a zip that `body` is.
    pub member: Option<&'a str>,
    pub page: Scope<'static>,
    /// The last text that `json` parsed: the columns of a table tend to read one large script.
    embedded: RefCell<Option<(String, Rc<Json>)>>,
    has_read_moment: Rc<Cell<bool>>,
}

impl<'a> Selection<'a> {
    pub fn new(fetch: &'a Fetch, response: &'a Response, body: &'a Body<'a>, inherited: &'a Inherited) -> Self {
        Self {
            fetch,
            response,
            inherited,
            body,
            member: None,
            page: Scope::new(Item::Page, None),
            embedded: RefCell::new(None),
            has_read_moment: Rc::default(),
        }
    }

    /// The same response, with another body that was made of it.
    pub fn of_body(&self, body: &'a Body<'a>) -> Self {
        Self {
            has_read_moment: self.has_read_moment.clone(),
            ..Self::new(self.fetch, self.response, body, self.inherited)
        }
    }

    /// The fetch time and the headers, which differ between two fetches of one body.
    pub fn moment(&self) -> (Timestamp, &'a Headers) {
        self.has_read_moment.set(true);
        (self.fetch.received_at(), &self.response.headers)
    }

    pub fn has_read_moment(&self) -> bool {
        self.has_read_moment.get()
    }

    pub fn finds_in<'s>(&'s self, scope: &'s Scope<'s>, selector: &'s Selector) -> bool {
        self.every(scope, selector, &Some, &Item::is_something).iter().any(Result::is_ok)
    }

    pub fn rows<'s>(&'s self, scope: &'s Scope<'s>, selector: &'s Selector) -> Vec<Match<'s>> {
        self.every(scope, selector, &Some, &|item| !item.is_null())
    }

    /// An element gives its `href`. One without gives its text, if that `may_be_text`, as for an id, or if it is
    /// XML, as for a feed's `<link>`.
    pub fn references<'s>(&'s self, scope: &'s Scope<'s>, selector: &'s Selector, may_be_text: bool) -> Vec<Match<'s>> {
        let reference = |item: Item<'s>| match (item.element(), item.json()) {
            (Some(element), _) => {
                let href = if selector.needs_fields() { element.attr_within("href") } else { element.attr("href") };
                let is_text = may_be_text || element.is_xml();
                href.map(Text::new).or_else(|| is_text.then(|| element.text())).map(Item::Text)
            }
            (_, Some(value)) if !value.is_string() && !value.is_number() => None,
            _ => Some(item),
        };
        self.every(scope, selector, &reference, &|_| true)
    }

    /// The first match as text or JSON, after every step; nothing if it is absent.
    pub fn mapped_value<'s>(&'s self, scope: &'s Scope<'s>, selector: &'s Selector) -> Option<Match<'s>> {
        self.finished(self.values(scope, selector, Manner::default()), selector, &[]).pop()
    }

    /// The last steps, `map` and `expr`. What `expr` makes null is absent.
    pub fn finished<'s>(&self, found: Vec<Match<'s>>, selector: &'s Selector, cells: Cells) -> Vec<Match<'s>> {
        let mapped = found.into_iter().map(|found| found.and_then(|item| map(item, selector)));
        let Some(expression) = &selector.expr else { return mapped.collect() };
        let compute = |item: Option<Item>| {
            let text = || item.as_ref().map(|item| item.text().trimmed().to_owned()).unwrap_or_default();
            let made = expr::value(expression, item.as_ref(), cells, self);
            made.map_err(|refusal| Unreadable { text: text(), refusal })
        };
        let settle = |item: Item<'s>| Some(item.settled(false)).filter(|item| !item.is_absent(&[]));
        let inputs = mapped.map(|found| found.map(settle)).filter(|input| !matches!(input, Ok(None)));
        let mut made: Vec<Match> = inputs.map(|input| input.and_then(compute)).collect();
        if made.is_empty() && (expression.expects_absence || matches!(selector.find, Find::Computed)) {
            made.push(compute(None));
        }
        made.retain(|made| !made.as_ref().is_ok_and(|item| item.is_absent(&[])));
        made
    }

    /// Text or JSON, before `map` and `expr`, with what is absent left out: at most one, unless every match is wanted.
    pub fn values<'s>(&'s self, row: &'s Scope<'s>, selector: &'s Selector, manner: Manner) -> Vec<Match<'s>> {
        let scope = self.scope_of(row, selector);
        if std::ptr::addr_eq(scope, row) {
            return self.values_in(scope, selector, manner);
        }
        let address = std::ptr::from_ref(selector).addr();
        if let Some((_, known)) = scope.remembered.borrow().iter().find(|(known, _)| *known == address) {
            return known.clone();
        }
        let found = self.values_in(scope, selector, manner);
        let found: Vec<_> = found.into_iter().map(|found| found.map(Item::into_owned)).collect();
        scope.remembered.borrow_mut().push((address, found.clone()));
        found
    }

    fn scope_of<'s>(&'s self, row: &'s Scope<'s>, selector: &Selector) -> &'s Scope<'s> {
        let is_regex_alone =
            matches!(selector.find, Find::Here) && selector.regex.is_some() && selector.json.is_empty();
        match selector.from {
            // A file's record has no text of its own, and so each would search the whole file.
            None if is_regex_alone && matches!(row.item, Item::Fields(_)) && row.item.element().is_none() => &self.page,
            None => row,
            Some(Outside::Parent) => row.outer.unwrap_or(&self.page),
            Some(Outside::Page) => &self.page,
        }
    }

    fn values_in<'s>(&'s self, scope: &'s Scope<'s>, selector: &'s Selector, manner: Manner) -> Vec<Match<'s>> {
        let reach = if manner.every_match { Reach::All } else { Reach::First };
        let mut unreadable = Vec::new();
        for alternative in alternatives(selector) {
            let found = match &selector.find {
                Find::First(choices) => {
                    let choice = &choices[alternative.find];
                    let verbatim = manner.verbatim || !selector.json.is_empty();
                    self.finished(self.values(scope, choice, Manner { verbatim, ..manner }), choice, manner.cells)
                }
                _ => self.find(&scope.item, alternative, reach, manner.verbatim),
            };
            let mut found = self.narrow(found, alternative, reach);
            let settle =
                |item: Item<'s>| item.json().and_then(js::code_in).map_or(Ok(item.settled(manner.verbatim)), Err);
            found = found.into_iter().map(|found| found.and_then(settle)).collect();
            found.retain(|found| match found {
                Ok(item) => !item.is_absent(manner.null_if),
                Err(unreadable) => !manner.null_if.contains(&unreadable.text),
            });
            if reach == Reach::First && found.len() > 1 {
                found = vec![found.swap_remove(found.iter().position(Result::is_ok).unwrap_or(0))];
            }
            if found.iter().any(Result::is_ok) {
                return found;
            }
            if unreadable.is_empty() {
                unreadable = found;
            }
        }
        unreadable
    }

    /// All that the first alternative with a match that `counts` gives. Failing that, what could not be read.
    pub fn every<'s>(
        &'s self,
        row: &'s Scope<'s>,
        selector: &'s Selector,
        finish: &dyn Fn(Item<'s>) -> Option<Item<'s>>,
        counts: &dyn Fn(&Item<'s>) -> bool,
    ) -> Vec<Match<'s>> {
        let (scope, mut unreadable) = (self.scope_of(row, selector), Vec::new());
        for alternative @ Alternative { find, .. } in alternatives(selector) {
            let found = match &selector.find {
                Find::First(choices) => self.every(scope, &choices[find], &Some, counts),
                _ => self.find(&scope.item, alternative, Reach::All, false),
            };
            let mapped = self.finished(self.narrow(found, alternative, Reach::All), selector, &[]).into_iter();
            let mut matches: Vec<_> = mapped.filter_map(|found| found.map(finish).transpose()).collect();
            if matches.iter().flatten().any(counts) {
                return matches;
            }
            if unreadable.is_empty() {
                matches.retain(Result::is_err);
                unreadable = matches;
            }
        }
        unreadable
    }
}

/// `map` where there is no type to read its values as.
fn map<'s>(item: Item<'s>, selector: &'s Selector) -> Match<'s> {
    let Some(map) = selector.map.as_ref().filter(|_| !item.is_null()) else { return Ok(item) };
    let text = item.text();
    match map.get(text.trimmed()) {
        Some(literal) => Ok(Item::of_literal(literal)),
        None => Err(Unreadable { text: text.trimmed().to_owned(), refusal: unmapped(text.trimmed()) }),
    }
}

pub fn unmapped(text: &str) -> Refusal {
    Refusal::new(Reason::Unmapped, format!("{} is not in `map`", excerpt(text)))
}

/// The items of a JSON array, and any other item by itself.
pub fn spread(item: Item<'_>) -> Vec<Item<'_>> {
    match item {
        Item::Json(Cow::Borrowed(Json::Array(items))) => items.iter().map(Cow::Borrowed).map(Item::Json).collect(),
        Item::Json(Cow::Owned(Json::Array(items))) => items.into_iter().map(Cow::Owned).map(Item::Json).collect(),
        other => vec![other],
    }
}
