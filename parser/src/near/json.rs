//! What is near a JSONPath: where it stops, what is there, and where else its key is.

use creel_shared::text::counted;
use serde_json::Value as Json;
use serde_json_path::JsonPath;

use super::probe::{Probe, Use};
use super::{likeness, pieces};

const MOST_SUGGESTED: usize = 3;

fn query<'j>(root: &'j Json, path: &str) -> Option<Vec<&'j Json>> {
    Some(JsonPath::parse(path).ok()?.query(root).all())
}

/// `roots` are the values that the path was tried on. The one in which it gets furthest is explained.
pub fn hints(probe: &Probe, roots: &[Json], text: &str, is_on_row: bool) -> Vec<String> {
    let cuts = pieces::cuts(text, |before, c| before != '.' && matches!(c, '.' | '['));
    let stop = |root| {
        let fails = |prefix: &str| query(root, prefix).is_some_and(|found| found.is_empty());
        Some((root, pieces::first_failing(text, &cuts, fails)?))
    };
    let furthest = roots.iter().rev().filter_map(stop).max_by_key(|(_, [before, ..])| before.len());
    let Some((root, [before, piece, after])) = furthest else { return Vec::new() };
    let (key, reached) = (key_of(piece), query(root, before).unwrap_or_default());
    let mut hints = Vec::from_iter(reached.first().map(|value| stopped(probe, before, piece, value)));
    let names = reached.first().and_then(|value| value.as_object()).into_iter().flat_map(|members| members.keys());
    let near = likeness::nearest(key, names, |name| name, MOST_SUGGESTED);
    let renamed = near.into_iter().map(|name| format!("{before}{}{after}", segment(name)));
    let each = if matches!(probe.purpose, Use::Rows) { "[*]" } else { "[0]" };
    let is_array = reached.first().is_some_and(|value| value.is_array());
    let changed = renamed.chain(is_array.then(|| format!("{before}{each}{piece}{after}")));
    let working = |paths: &mut dyn Iterator<Item = String>| {
        let found = paths.filter_map(|path| {
            let found = query(root, &path)?;
            Some(format!("`{path}` gives {}", values(probe, &found)?))
        });
        Vec::from_iter(found.take(MOST_SUGGESTED))
    };
    let mut near = working(&mut changed.into_iter());
    if near.is_empty() {
        let last = cuts.iter().rev().nth(1).map_or("", |cut| key_of(&text[*cut..]));
        let moved = places(probe, root, key).into_iter().map(|path| format!("{path}{after}"));
        near = working(&mut moved.chain(places(probe, root, last).into_iter().filter(|_| last != key)));
    }
    hints.extend(near);
    let of_page = probe.selection.body.json().filter(|_| is_on_row).and_then(|page| query(page, text));
    if let Some(values) = of_page.and_then(|found| values(probe, &found)) {
        hints.push(format!(r#"`$` is the row; with from = "page" it gives {values}"#));
    }
    hints
}

fn stopped(probe: &Probe, before: &str, piece: &str, value: &Json) -> String {
    let key = key_of(piece);
    match value {
        Json::Object(members) => {
            let names = Vec::from_iter(members.keys().map(String::as_str));
            let lacking = if key.is_empty() { "is an object".to_owned() } else { format!("has no key `{key}`") };
            format!("`{before}` {lacking}{}", probe.among(key, &names, "its keys are"))
        }
        Json::Array(items) if items.is_empty() => format!("`{before}` is an empty array"),
        Json::Array(items) if before == "$" && probe.is_in_row() => {
            format!("the row is an array of {}; to make each a row, end `rows` with [*]", counted(items.len(), "item"))
        }
        Json::Array(items) => {
            format!("`{before}` is an array of {}, in which `{piece}` finds nothing", counted(items.len(), "item"))
        }
        Json::Null => format!("`{before}` is null"),
        Json::String(text) => format!("the path stops at `{before}`, which is a text{}", probe.quote(text)),
        other => format!("the path stops at `{before}`, which is one value{}", probe.quote(&other.to_string())),
    }
}

/// Nothing, if there are none.
pub fn values(probe: &Probe, found: &[&Json]) -> Option<String> {
    let sample = match found.first()? {
        Json::String(text) => probe.quote(text),
        Json::Array(items) => format!(", an array of {}", items.len()),
        Json::Object(_) => String::new(),
        other => probe.quote(&other.to_string()),
    };
    Some(format!("{}{sample}", counted(found.len(), "value")))
}

/// The name in `.price` or `['price']`. An index, a wildcard or a filter has none.
fn key_of(piece: &str) -> &str {
    match piece.trim_start_matches('.') {
        "*" => "",
        bracket if bracket.starts_with('[') => pieces::quoted(piece).filter(|_| !bracket.contains('?')).unwrap_or(""),
        name => name,
    }
}

fn segment(name: &str) -> String {
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain { format!(".{name}") } else { format!("['{}']", name.replace('\\', r"\\").replace('\'', r"\'")) }
}

/// Paths to the first few members that are called `key`, in any case or spacing.
pub fn places(probe: &Probe, root: &Json, key: &str) -> Vec<String> {
    let (key, mut found) = (likeness::fold(key), Vec::new());
    if !key.is_empty() {
        search(root, &key, &mut Vec::new(), &mut found);
    }
    // An object may be keyed by what a mask hides.
    let write = |steps: Vec<Option<&str>>| match steps.last() {
        Some(Some(last)) if probe.is_private && steps.len() > 1 => {
            format!("$..{}", segment(last).trim_start_matches('.'))
        }
        _ => steps.iter().fold("$".to_owned(), |path, step| path + &step.map_or("[*]".to_owned(), segment)),
    };
    let mut paths = Vec::from_iter(found.into_iter().map(write));
    paths.dedup();
    paths
}

/// A step is a key, or none for an array's items. The depth is bounded by the parser that made the value.
fn search<'j>(value: &'j Json, key: &str, steps: &mut Vec<Option<&'j str>>, found: &mut Vec<Vec<Option<&'j str>>>) {
    let members = value.as_object().into_iter().flatten().map(|(name, member)| (Some(name.as_str()), member));
    for (step, inner) in members.chain(value.as_array().into_iter().flatten().map(|item| (None, item))) {
        if found.len() == MOST_SUGGESTED {
            return;
        }
        steps.push(step);
        if step.is_some_and(|name| likeness::fold(name) == key) && !found.contains(steps) {
            found.push(steps.clone());
        }
        search(inner, key, steps, found);
        steps.pop();
    }
}
