//! What is near an XPath: the first step or predicate that leaves nothing.

use std::collections::HashSet;

use creel_shared::project::XPath;
use creel_shared::text::counted;

use super::probe::Probe;
use super::{likeness, pieces, scripts};
use crate::html::Element;
use crate::item::Item;

const NAMES_TRIED: usize = 5;
const MOST_SUGGESTED: usize = 3;

/// Nothing, if the text is no expression.
fn select<'a>(probe: &Probe<'a>, row: Option<Element<'a>>, text: &str) -> Option<Vec<Item<'a>>> {
    // As in a source, a path that opens with `//` looks within its row.
    let path = xpath_eval::parse(&if text.starts_with("//") { format!(".{text}") } else { text.to_owned() }).ok()?;
    Some(probe.selection.body.document()?.xpath(row, &XPath(path), false).into_iter().flatten().collect())
}

fn matches(probe: &Probe, found: &[Item]) -> String {
    let sample = found.first().map(|first| first.text().trimmed().to_owned()).filter(|text| !text.is_empty());
    format!("{}{}", counted(found.len(), "node"), sample.map(|text| probe.quote(&text)).unwrap_or_default())
}

pub fn hints(probe: &Probe, text: &str) -> Vec<String> {
    let (text, row, mut hints) = (first_argument(text.trim()), probe.place.element(), Vec::new());
    if let Some(outside) = row.and_then(|_| select(probe, None, text)).filter(|outside| !outside.is_empty()) {
        hints.push(probe.outside(text, &matches(probe, &outside)));
    }
    let cuts = pieces::cuts(text, |before, c| before != '/' && matches!(c, '/' | '['));
    let fails = |prefix: &str| select(probe, row, prefix).is_some_and(|found| found.is_empty());
    let Some([before, piece, after]) = pieces::first_failing(text, &cuts, fails) else { return hints };
    let reached = select(probe, row, before).unwrap_or_default();
    hints.push(match reached.len() {
        0 => format!("its first step, `{piece}`, matches nothing"),
        count => format!("`{before}` matches {}, and `{before}{piece}` none", counted(count, "node")),
    });
    let step = piece.trim_start_matches('/');
    let (link, first) = (&piece[..piece.len() - step.len()], reached.first().and_then(Item::element));
    let word = pieces::quoted(piece).unwrap_or_else(|| step.rsplit([':', '@']).next().unwrap_or(step));
    let Some(area) = probe.area() else { return hints };
    let mut seen = HashSet::new();
    let names: Vec<&str> = if piece.starts_with('[') {
        let attrs = reached.iter().filter_map(Item::element).flat_map(Element::attr_pairs).map(|(_, value)| value);
        attrs.filter(|value| !probe.is_private && seen.insert(*value)).collect()
    } else if step.starts_with('@') {
        hints.extend(first.or(row).map(|element| format!("of the first, {}", probe.attrs(element))));
        Vec::new()
    } else {
        area.subtree().map(Element::name).filter(|name| seen.insert(*name)).collect()
    };
    let near = likeness::nearest(word, names.into_iter(), |name| name, NAMES_TRIED);
    let renamed = near.into_iter().filter_map(|name| {
        let (start, end) = piece.rsplit_once(word)?;
        Some(format!("{before}{start}{name}{end}{after}"))
    });
    // The element may lie deeper, or have a prefix. A path from a browser may name a `tbody` that XML lacks.
    let deeper = (link.len() < 2 && !piece.starts_with('[')).then(|| format!("{before}//{step}{after}"));
    let prefixed = (!piece.starts_with('[')).then(|| format!("{before}{link}*[local-name()='{word}']{after}"));
    let without = (!before.is_empty() && (!after.is_empty() || link.is_empty())).then(|| format!("{before}{after}"));
    let working = renamed.chain(deeper).chain(prefixed).chain(without).filter_map(|path| {
        let found = select(probe, row, &path).filter(|found| !found.is_empty())?;
        Some(format!("`{path}` matches {}", matches(probe, &found)))
    });
    let mut working = Vec::from_iter(working.take(MOST_SUGGESTED));
    if let (true, Some(parent)) = (working.is_empty() && !step.starts_with('@'), first.or(row)) {
        let mut seen = HashSet::new();
        let children = Vec::from_iter(parent.children().map(Element::name).filter(|name| seen.insert(*name)).take(15));
        working.extend((!children.is_empty()).then(|| format!("<{}> holds {}", parent.name(), children.join(", "))));
    }
    hints.into_iter().chain(working).chain(scripts::holding(probe, word)).collect()
}

/// The path in `normalize-space(PATH)` and its like.
fn first_argument(mut text: &str) -> &str {
    let is_function = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    while let Some((_, arguments)) =
        text.strip_suffix(')').and_then(|call| call.split_once('(')).filter(|(name, _)| is_function(name))
    {
        let end = pieces::outermost(arguments).find(|(_, c)| *c == ',').map_or(arguments.len(), |(at, _)| at);
        match arguments[..end].trim() {
            inner if xpath_eval::parse(inner).is_ok() => text = inner,
            _ => break,
        }
    }
    text
}
