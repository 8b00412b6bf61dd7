//! What is near a CSS selector: how far it matches, and the selectors one change away that do.

use std::collections::HashSet;

use creel_shared::project::CssSelector;

use super::probe::{Probe, Use};
use super::{likeness, pieces, scripts};
use crate::html::Element;

const NAMES_TRIED: usize = 8;
const MOST_SUGGESTED: usize = 3;
const ALTERNATIVES_EXPLAINED: usize = 2;
/// Attributes whose values name an element, as a class does.
const NAMING: [&str; 7] = ["itemprop", "name", "property", "rel", "data-testid", "data-test", "data-qa"];

pub fn hints(probe: &Probe, text: &str) -> Vec<String> {
    let commas = pieces::outermost(text).filter(|(_, c)| *c == ',').map(|(at, _)| at).chain([text.len()]);
    let mut start = 0;
    let alternatives = commas.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim());
    let Some(area) = probe.area() else { return Vec::new() };
    alternatives.take(ALTERNATIVES_EXPLAINED).flat_map(|one| explain(probe, area, one)).collect()
}

fn select<'a>(probe: &Probe, area: Element<'a>, text: &str) -> Option<Vec<Element<'a>>> {
    let css = CssSelector::parse(text)?;
    let is_itself = (!probe.is_in_row() || text.contains(":scope")) && area.is_match(&css, area);
    Some(is_itself.then_some(area).into_iter().chain(area.search(&css)).collect())
}

fn is_combinator(c: char) -> bool {
    c.is_whitespace() || matches!(c, '>' | '+' | '~')
}

fn explain(probe: &Probe, area: Element, text: &str) -> Vec<String> {
    let Some(css) = CssSelector::parse(text) else { return Vec::new() };
    if probe.is_in_row() && area.is_match(&css, area) {
        return vec![format!(r#"`{text}` is the row itself, and `css` looks within it; write css = ":scope""#)];
    }
    let mut hints = Vec::new();
    let root = probe.selection.body.document().map(|document| document.root()).filter(|_| probe.is_in_row());
    if let Some(outside) = root.map(|root| root.search(&css)).filter(|outside| !outside.is_empty()) {
        hints.push(probe.outside(text, &probe.matches(&outside)));
    }
    let is_outside = !hints.is_empty();
    // In a row, a selector may open with the row or with what is around it.
    let around = std::iter::successors(Some(area), |element| element.parent());
    let is_around = |prefix: &str| {
        let Some(css) = CssSelector::parse(prefix) else { return false };
        text[prefix.len()..].contains(is_combinator) && around.clone().any(|element| element.is_match(&css, area))
    };
    let cuts = pieces::cuts(text, |before, c| !is_combinator(before) && (is_combinator(c) || ".#[:".contains(c)));
    let fails = |prefix: &str| select(probe, area, prefix).is_some_and(|found| found.is_empty()) && !is_around(prefix);
    let Some([before, piece, after]) = pieces::first_failing(text, &cuts, fails) else { return hints };
    let reached = select(probe, area, before).unwrap_or_default();
    let simple = piece.trim_start_matches(is_combinator);
    let link = &piece[..piece.len() - simple.len()];
    if !reached.is_empty() {
        let count = creel_shared::text::counted(reached.len(), "element");
        hints.push(format!("`{before}` matches {count}, and `{before}{piece}` none"));
    }
    let word = word_of(simple);
    let mut changed = Vec::new();
    if link.contains(['>', '+', '~']) {
        changed.push(format!("{before} {simple}{after}"));
    }
    if !link.is_empty() && !simple.starts_with(':') {
        changed.push(format!("{before} + {simple}{after}"));
    }
    let names = near_names(area, word);
    for name in &names {
        // A tag cannot follow another part of its compound.
        if !link.is_empty() || before.is_empty() || name.starts_with(['.', '#', '[']) {
            changed.push(format!("{before}{link}{name}{after}"));
        }
    }
    let last = cuts.iter().rev().map(|cut| &text[*cut..]).find(|rest| rest.starts_with(is_combinator));
    let last = last.map(|rest| rest.trim_start_matches(is_combinator).to_owned());
    let without = format!("{before}{}{after}", if after.starts_with(is_combinator) { "" } else { link });
    let without = Some(without.trim_matches(is_combinator).to_owned());
    let without = without.filter(|_| !after.is_empty() || simple.starts_with([':', '[']));
    let working = |texts: &mut dyn Iterator<Item = String>| {
        let mut seen = HashSet::new();
        let found = texts.filter(|text| seen.insert(text.clone())).filter_map(|text| {
            let found = select(probe, area, &text).filter(|found| !found.is_empty())?;
            Some(format!("`{text}` matches {}", probe.matches(&found)))
        });
        Vec::from_iter(found.take(MOST_SUGGESTED))
    };
    let mut near = working(&mut changed.into_iter());
    if near.is_empty() {
        near = working(&mut without.into_iter().chain(names).chain(last));
    }
    if near.is_empty() && !probe.name.is_empty() {
        near = working(&mut near_names(area, probe.name).into_iter());
    }
    let elsewhere = scripts::holding(probe, word);
    if near.is_empty() && hints.is_empty() && elsewhere.is_empty() {
        let place = if probe.is_in_row() { "in the row" } else { "on the page" };
        hints.push(format!("nothing {place} is named like `{simple}`"));
    }
    if near.is_empty() && !is_outside && !probe.is_private {
        hints.extend(contents(probe, area, reached.first().copied().filter(|_| !link.is_empty())));
    }
    hints.into_iter().chain(near).chain(elsewhere).collect()
}

/// The name in `.price`, `#price` or `[itemprop=price]`.
fn word_of(simple: &str) -> &str {
    match simple.strip_prefix('[') {
        Some(test) => test.trim_end_matches(']').rsplit('=').next().unwrap_or_default().trim_matches(['"', '\'', ' ']),
        None if simple.starts_with(':') => "",
        None => simple.trim_start_matches(['.', '#']),
    }
}

/// Each way to name the element: what kind of name it is, and the name.
fn names(element: Element<'_>) -> impl Iterator<Item = (&str, &str)> {
    let of_attrs = element.attr_pairs().flat_map(|(attr, value)| {
        let classes = value.split_whitespace().take(if attr == "class" { usize::MAX } else { 0 });
        let whole = (attr == "id" || NAMING.contains(&attr)).then_some((attr, value));
        classes.map(|class| ("class", class)).chain(whole).chain(attr.starts_with("data-").then_some(("[]", attr)))
    });
    of_attrs.chain([("", element.name())])
}

fn written((kind, name): (&str, &str)) -> String {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    match kind {
        "" => name.to_owned(),
        "[]" => format!("[{name}]"),
        "class" if is_plain => format!(".{name}"),
        "id" if is_plain => format!("#{name}"),
        "class" => format!("[class~='{name}']"),
        attr => format!("[{attr}='{name}']"),
    }
}

/// Simple selectors for what is named like `word`, the likest first.
pub fn near_names(area: Element, word: &str) -> Vec<String> {
    let mut seen = HashSet::new();
    let distinct = area.subtree().flat_map(names).filter(|name| seen.insert(*name));
    likeness::nearest(word, distinct, |(_, name)| name, NAMES_TRIED).into_iter().map(written).collect()
}

/// With no likeness to go by: what there is where the selector stopped, or what repeats if rows are wanted.
fn contents(probe: &Probe, area: Element, reached: Option<Element>) -> Option<String> {
    const LISTED: usize = 10;
    let label = |element: Element| {
        let class = element.attr("class").and_then(|classes| classes.split_whitespace().next());
        format!("{}{}", element.name(), class.map(|class| written(("class", class))).unwrap_or_default())
    };
    let (lead, within) = match reached {
        Some(first) => ("the first holds", first),
        None if probe.is_in_row() => ("the row holds", area),
        None if matches!(probe.purpose, Use::Rows) => ("what repeats on the page:", area),
        None => return None,
    };
    let mut counts = std::collections::HashMap::<String, (usize, usize)>::new();
    // On a whole page, what has nothing within it is more often an icon than a row.
    let is_of_page = reached.is_none() && !probe.is_in_row();
    let listable = within.subtree().skip(1).filter(|element| !is_of_page || element.children().next().is_some());
    for (place, element) in listable.enumerate() {
        counts.entry(label(element)).or_insert((place, 0)).1 += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, (place, _))| *place);
    if is_of_page {
        counts.retain(|(label, (_, count))| *count > 1 && (area.is_xml() || label.contains('.')));
        counts.sort_by_key(|(_, (_, count))| std::cmp::Reverse(*count));
    }
    let listed = counts.iter().take(LISTED).map(|(label, (_, count))| match count {
        1 => format!("`{label}`"),
        count => format!("`{label}` ({count})"),
    });
    Some(Vec::from_iter(listed))
        .filter(|listed| !listed.is_empty())
        .map(|listed| format!("{lead} {}", listed.join(", ")))
}
