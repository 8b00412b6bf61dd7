//! Runs a selector a step at a time, to find the one at which nothing is left.

use creel_shared::project::{FieldName, Find, Meta, Outside, Selector};
use creel_shared::text::{counted, excerpt};
use serde_json::Value as Json;

use super::{css, json, likeness, scripts, xpath};
use crate::html::Element;
use crate::item::Item;
use crate::loose_json;
use crate::select::{Manner, Scope, Selection};

pub const OUTSIDE: &str = "outside this row";
const FALLBACKS_EXPLAINED: usize = 3;
/// How many matches are looked through for one that would have done.
const MATCHES_LOOKED_AT: usize = 20;
const NAMES_LISTED: usize = 15;

/// What a selector's matches are wanted as.
#[derive(Clone, Copy)]
pub enum Use<'a> {
    Presence,
    Rows,
    Link { may_be_text: bool },
    Value(Manner<'a>),
}

pub struct Probe<'a> {
    pub selection: &'a Selection<'a>,
    row: &'a Scope<'a>,
    selector: &'a Selector,
    pub purpose: Use<'a>,
    /// Where the selector looks.
    pub place: Item<'a>,
    /// The column's, or else empty.
    pub name: &'a str,
    pub is_private: bool,
}

pub fn bare(find: Find, from: Option<Outside>) -> Selector {
    Selector { from, ..Selector::bare(find) }
}

impl<'a> Probe<'a> {
    pub fn explain(
        selection: &Selection,
        row: &Scope,
        selector: &Selector,
        purpose: Use,
        name: &str,
        is_private: bool,
    ) -> Vec<String> {
        let here = bare(Find::Here, selector.from);
        let place = selection.rows(row, &here).pop().and_then(Result::ok).unwrap_or_else(|| row.item.borrowed());
        let mut hints = Probe { selection, row, selector, purpose, place, name, is_private }.hints();
        let mut seen = std::collections::HashSet::new();
        hints.retain(|hint| seen.insert(hint.clone()));
        hints
    }

    fn hints(&self) -> Vec<String> {
        let Selector { find, from, text, attr, json, regex, .. } = self.selector;
        let finding = bare(find.clone(), *from);
        let found = self.run(&finding);
        let Some(first) = found.first() else { return self.not_found() };
        let elements = Vec::from_iter(found.iter().filter_map(Item::element).take(MATCHES_LOOKED_AT));
        let is_link = matches!(self.purpose, Use::Link { may_be_text: false })
            && json.is_empty()
            && regex.is_none()
            && elements.first().is_some_and(|element| !element.is_xml());
        if let (Some(name), [element, ..]) = (attr.as_deref().or(is_link.then_some("href")), elements.as_slice())
            && element.attr(name).is_none()
            && !self.selector.needs_fields()
        {
            return self.no_attr(&elements, name);
        }
        let parting = Selector { text: *text, attr: attr.clone(), ..finding.clone() };
        let narrowing = Selector { json: json.clone(), ..parting.clone() };
        let narrowed = self.run(&narrowing);
        if narrowed.is_empty() && !json.is_empty() {
            return self.no_json(&self.run(&parting));
        }
        match (narrowed.first(), regex) {
            (Some(item), Some(regex)) if !regex.is_match(&self.text_for_regex(item)) => self.no_match(&narrowed, regex),
            (Some(_), Some(_)) => vec!["`regex` matches, and what it takes is empty or in `null_if`".to_owned()],
            (item, _) => self.no_value(item.unwrap_or(first), &narrowed, &elements),
        }
    }

    /// A null is a match here, since it tells more than a path that stops.
    fn run<'s>(&'s self, selector: &'s Selector) -> Vec<Item<'s>> {
        self.selection.every(self.row, selector, &Some, &|_| true).into_iter().flatten().collect()
    }

    fn not_found(&self) -> Vec<String> {
        fn each<T>(fallbacks: &[T], explain: impl FnMut(&T) -> Vec<String>) -> Vec<String> {
            fallbacks.iter().take(FALLBACKS_EXPLAINED).flat_map(explain).collect()
        }
        match &self.selector.find {
            Find::Here | Find::Computed => Vec::new(),
            Find::Js(list) => each(list, |name| scripts::no_such_name(self, name)),
            Find::Css(list) => each(list, |css| css::hints(self, &css.text)),
            Find::Xpath(list) => each(list, |path| xpath::hints(self, &path.text)),
            Find::JsonLd(list) => each(list, |kind| scripts::no_such_type(self, kind)),
            Find::Field(list) => each(list, |name| self.no_field(name)),
            Find::First(list) => each(list, |choice| {
                Self::explain(self.selection, self.row, choice, self.purpose, self.name, self.is_private)
            }),
            Find::Meta(Meta::Header(name)) => {
                let names = Vec::from_iter(self.selection.response.headers.iter().map(|(name, _)| name));
                vec![format!("the response has no such header{}", self.among(name, &names, "it has"))]
            }
            Find::Meta(Meta::Carry { name, .. }) => {
                vec![format!("this comes from the link to the page; give it with --carry {name}=VALUE")]
            }
            Find::Meta(_) => vec!["this is known only in a run".to_owned()],
        }
    }

    fn no_field(&self, name: &FieldName) -> Vec<String> {
        let Item::Fields(fields) = &self.place else { return Vec::new() };
        let names = Vec::from_iter(fields.names().iter().map(String::as_str).filter(|name| !name.is_empty()));
        if names.iter().any(|known| FieldName::fold(known) == name.folded) {
            return vec![format!("the column {} is there, and this cell is empty", excerpt(&name.written))];
        }
        vec![format!("no header is {}{}", excerpt(&name.written), self.among(&name.written, &names, "the headers are"))]
    }

    fn no_attr(&self, elements: &[Element], name: &str) -> Vec<String> {
        let Some(first) = elements.first() else { return Vec::new() };
        let mut hints = vec![format!("it finds a <{}> with no `{name}`; {}", first.name(), self.attrs(*first))];
        if let Some(inner) = first.subtree().find(|inner| inner.attr(name).is_some()) {
            hints.push(format!("a <{}> within it has one{}", inner.name(), self.quote(inner.attr(name).unwrap_or(""))));
        } else if let Some(outer) = first.parent().filter(|outer| outer.attr(name).is_some()) {
            hints.push(format!("its parent, a <{}>, has one", outer.name()));
        } else if let Some(place) = elements.iter().position(|element| element.attr(name).is_some()) {
            hints
                .push(format!("match {} has one, but only the first is read; add [{name}] to the selector", place + 1));
        }
        hints
    }

    fn no_json(&self, items: &[Item]) -> Vec<String> {
        let parse = |item: &Item| match (item, item.element()) {
            (Item::Page, _) => self.selection.body.json().cloned(),
            (_, Some(element)) => loose_json::parse(element.verbatim_text().as_str()),
            _ => item.json().cloned().or_else(|| loose_json::parse(item.text().as_str())),
        };
        let roots: Vec<Json> = items.iter().take(MATCHES_LOOKED_AT).filter_map(parse).collect();
        if roots.is_empty() {
            let text = items.first().map(|item| self.quote(item.text().trimmed())).unwrap_or_default();
            return vec![format!("`json` was given a text that is not JSON{text}")];
        }
        let paths = self.selector.json.iter().take(FALLBACKS_EXPLAINED);
        let is_on_row = matches!(self.selector.find, Find::Here) && self.is_in_row();
        paths.flat_map(|path| json::hints(self, &roots, &path.text, is_on_row)).collect()
    }

    fn text_for_regex(&self, item: &Item) -> String {
        match (item, item.element()) {
            (Item::Page, _) | (Item::Fields(_), None) => self.selection.body.text().to_owned(),
            (_, Some(row)) if matches!(self.selector.find, Find::Here) => row.markup(),
            _ => item.text().as_str().to_owned(),
        }
    }

    fn no_match(&self, items: &[Item], regex: &creel_shared::project::Compiled<regex::Regex>) -> Vec<String> {
        let mut texts = items.iter().take(MATCHES_LOOKED_AT).map(|item| self.text_for_regex(item));
        let seen = texts.next().unwrap_or_default();
        let mut hints = vec![format!("`regex` does not match the text{}", self.quote(around(&seen, &regex.text)))];
        if regex::RegexBuilder::new(&regex.text).case_insensitive(true).build().is_ok_and(|any| any.is_match(&seen)) {
            hints.push("it does in another letter case; open it with (?i)".to_owned());
        } else if let Some((place, text)) = (2..).zip(texts).find(|(_, text)| regex.is_match(text)) {
            hints.push(format!("only the first match is read, and it does fit match {place}{}", self.quote(&text)));
        }
        hints
    }

    /// Every step matched, and what it gave counts as absent.
    fn no_value(&self, item: &Item, items: &[Item], elements: &[Element]) -> Vec<String> {
        let text = item.text();
        let mut hints = vec![match (item.json(), elements.first()) {
            (Some(value @ (Json::Null | Json::Bool(false))), _) => format!("it is there, and is {value}"),
            _ if !text.trimmed().is_empty() && matches!(self.purpose, Use::Value(_)) => {
                format!("it finds a text that is in `null_if`{}", self.quote(text.trimmed()))
            }
            _ if !text.trimmed().is_empty() => format!("what it finds is of no use here{}", self.quote(text.trimmed())),
            (None, Some(element)) if !self.selector.needs_fields() => {
                format!("it finds a <{}>, and the value is empty; {}", element.name(), self.attrs(*element))
            }
            _ => "it is there, and is empty".to_owned(),
        }];
        let texts = items.iter().take(MATCHES_LOOKED_AT).map(Item::text);
        if let Some((place, text)) = (1..).zip(texts).skip(1).find(|(_, text)| !text.trimmed().is_empty()) {
            hints.push(format!(
                "only the first match is read, and match {place} has a value{}",
                self.quote(text.trimmed())
            ));
        } else if text.trimmed().is_empty() && item.element().is_some() {
            hints.extend(scripts::holding(self, ""));
        }
        hints
    }

    pub fn is_in_row(&self) -> bool {
        !matches!(self.place, Item::Page)
    }

    /// The element within which it looks.
    pub fn area(&self) -> Option<Element<'a>> {
        self.place.element().or_else(|| Some(self.selection.body.document()?.root()))
    }

    pub fn outside(&self, selector: &str, matches: &str) -> String {
        let advice = if let Use::Rows = self.purpose { "" } else { r#"; if all rows share it, add from = "page""# };
        format!("{OUTSIDE}, `{selector}` matches {matches}{advice}")
    }

    /// A colon and the text, where it may be shown.
    pub fn quote(&self, text: &str) -> String {
        if self.is_private { String::new() } else { format!(": {}", excerpt(text)) }
    }

    /// "2 elements", with what the first would give.
    pub fn matches(&self, elements: &[Element]) -> String {
        let name = self.selector.attr.as_deref().or(matches!(self.purpose, Use::Link { .. }).then_some("href"));
        let sample = elements.first().map(|first| match name.and_then(|name| first.attr(name)) {
            Some(value) => value.to_owned(),
            None => first.text().trimmed().to_owned(),
        });
        let sample = sample.filter(|sample| !sample.is_empty()).map(|sample| self.quote(&sample));
        format!("{}{}", counted(elements.len(), "element"), sample.unwrap_or_default())
    }

    pub fn attrs(&self, element: Element) -> String {
        let write = |(name, value): (&str, &str)| match self.is_private {
            true => name.to_owned(),
            false => format!("{name}={}", excerpt(value)),
        };
        match Vec::from_iter(element.attr_pairs().take(NAMES_LISTED).map(write)) {
            attrs if attrs.is_empty() => "it has no attributes".to_owned(),
            attrs => format!("it has {}", attrs.join(" ")),
        }
    }

    /// Ends a sentence with the names nearest to `wanted`, or else with those that there are.
    pub fn among(&self, wanted: &str, names: &[&str], lead: &str) -> String {
        let list = |names: &[&str]| Vec::from_iter(names.iter().map(|name| excerpt(name))).join(", ");
        match likeness::nearest(wanted, names.iter().copied(), |name| name, 3).as_slice() {
            [] if self.is_private || names.is_empty() => String::new(),
            [] => match names.split_at_checked(NAMES_LISTED).filter(|(_, rest)| !rest.is_empty()) {
                Some((first, rest)) => format!("; {lead} {} and {} more", list(first), rest.len()),
                None => format!("; {lead} {}", list(names)),
            },
            near => format!("; the nearest: {}", list(near)),
        }
    }
}

/// A long text, from just before the longest plain word of a pattern.
fn around<'t>(text: &'t str, pattern: &str) -> &'t str {
    const LEAD: usize = 30;
    let unescaped = pattern.split('\\').enumerate().map(|(place, part)| part.get(place.min(1)..).unwrap_or(""));
    let words = unescaped.flat_map(|part| part.split(|c: char| !c.is_alphabetic()));
    let found = words.max_by_key(|word| word.len()).filter(|word| word.len() > 2).and_then(|word| text.find(word));
    let Some(at) = found.filter(|at| *at > LEAD) else { return text.trim() };
    let lead = text[..at].char_indices().rev().take(LEAD).filter(|(_, c)| c.is_whitespace()).last();
    text[lead.map_or(at, |(start, _)| start)..].trim()
}
