//! What a selector can hold an element by, so that it outlasts a restyling: names that say what a thing is, never
//! those that a build tool made up or that only lay it out.

use creel_shared::project::CssSelector;

use super::names::words;
use super::outline::Outline;
use crate::html::Element;

/// First words of classes that say how a thing looks, or what state it is in.
#[rustfmt::skip]
const PRESENTATION: &[&str] = &[
    "col", "cols", "row", "span", "grid", "flex", "d", "m", "mt", "mb", "ml", "mr", "ms", "me", "mx", "my", "p", "pt",
    "pb", "pl", "pr", "ps", "pe", "px", "py", "w", "h", "min", "max", "bg", "border", "rounded", "shadow", "font", "fw",
    "fs", "gap", "space", "justify", "align", "float", "pull", "clearfix", "clear", "block", "inline", "relative",
    "absolute", "overflow", "hidden", "visible", "active", "selected", "odd", "even", "first", "last", "is", "has",
    "js", "ng", "u", "left", "right", "center", "small", "large", "medium", "bold", "truncate", "leading", "tracking",
    "transition", "group", "container", "wrapper", "inner", "lazy", "lazyload", "css", "sc", "jsx", "svelte", "astro",
    "fa", "icon", "uppercase", "italic", "underline", "object", "cursor", "z", "instock", "outofstock", "sr", "line",
    "aspect",
];
/// Among an element's classes, one with such a word is the likeliest to be there on every page.
#[rustfmt::skip]
const TELLING: &[&str] = &[
    "title", "name", "price", "author", "date", "availability", "description", "summary", "rating", "brand", "location",
    "company", "category", "tag", "product", "item", "card", "post", "result", "entry", "listing", "article", "job",
];

/// Matching by position counts the siblings before each candidate.
const MOST_SIBLINGS: usize = 1000;

#[derive(Debug, Clone)]
pub struct Hook {
    /// A selector without an element's name, such as `.price`.
    pub css: String,
    /// The name in it.
    pub name: String,
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_'))
}

fn is_generated(name: &str) -> bool {
    name.split(['-', '_']).any(|part| {
        let digits = part.chars().filter(char::is_ascii_digit).count();
        let inner_digit = part.trim_end_matches(|c: char| c.is_ascii_digit()).contains(|c: char| c.is_ascii_digit());
        let capitals = part.chars().skip(1).filter(char::is_ascii_uppercase).count();
        let is_jumble = capitals >= 2 && capitals * 3 >= part.len() && part.contains(char::is_lowercase);
        digits >= 3 || (inner_digit && part.len() > 3) || is_jumble
    })
}

fn of_class(class: &str) -> Option<Hook> {
    let words = words(class);
    let is_look = match words.as_slice() {
        [first, _, ..] if matches!(first.as_str(), "text" | "items" | "self") => true,
        [first, ..] => PRESENTATION.contains(&first.trim_end_matches(|c: char| c.is_ascii_digit())),
        [] => true,
    };
    if !is_identifier(class) || (is_look && !words.iter().any(|word| TELLING.contains(&word.as_str()))) {
        return None;
    }
    // CSS modules put a hash after the name that the author wrote.
    let is_module = |stem: &str, hash: &str| {
        is_generated(hash) || (stem.contains('_') && hash.len() == 5 && hash.contains(char::is_uppercase))
    };
    match class.rsplit_once("__") {
        Some((stem, hash)) if is_module(stem, hash) && !is_generated(stem) => {
            Some(Hook { css: format!("[class*={stem}__]"), name: stem.to_owned() })
        }
        _ => (!is_generated(class)).then(|| Hook { css: format!(".{class}"), name: class.to_owned() }),
    }
}

/// Best first.
pub fn of(element: Element) -> Vec<Hook> {
    let classes = element.attr("class").unwrap_or_default().split_whitespace().take(12);
    let mut hooks: Vec<Hook> = classes.filter_map(of_class).collect();
    let is_telling = |hook: &Hook| words(&hook.name).iter().any(|word| TELLING.contains(&word.as_str()));
    hooks.sort_by_cached_key(|hook| (hook.name.contains("--"), !is_telling(hook)));
    let of_attr = |attr: &str| {
        let name = element.attr(attr).filter(|name| is_identifier(name) && !is_generated(name))?;
        Some(Hook { css: format!("[{attr}={name}]"), name: name.to_owned() })
    };
    hooks.splice(0..0, of_attr("itemprop"));
    hooks.extend(["data-testid", "data-test", "data-qa"].into_iter().filter_map(of_attr));
    hooks
}

/// An element's name, as CSS can write it.
pub fn tag(element: Element<'_>) -> &str {
    if is_identifier(element.name()) { element.name() } else { "*" }
}

pub fn id(element: Element) -> Option<String> {
    element
        .attr("id")
        .filter(|id| is_identifier(id.trim_start_matches('_')) && !is_generated(id))
        .map(|id| format!("#{id}"))
}

pub fn describe(element: Element) -> String {
    format!("{}{}", tag(element), of(element).first().map_or("", |hook| &hook.css))
}

/// The plainest selector that finds these elements, which `own` matches, and as few others as can be.
pub fn locate(outline: &Outline, members: &[usize], own: &str) -> Option<String> {
    let first = *members.first()?;
    let element = |place: usize| outline.nodes[place].element;
    let mut choices =
        Vec::from_iter((own.contains(['.', '[', '#']) || matches!(own, "article" | "table")).then(|| own.to_owned()));
    let mut path = own.to_owned();
    for (ancestor, depth) in outline.ancestors(first).take(8).zip(0..) {
        let named = describe(element(ancestor));
        let is_landmark = named.contains(['.', '[']) || matches!(&*named, "main" | "article" | "body");
        for anchor in id(element(ancestor)).into_iter().chain(is_landmark.then_some(named)) {
            choices.extend((depth > 0).then(|| format!("{anchor} {own}")));
            choices.extend((depth < 3).then(|| format!("{anchor} > {path}")));
        }
        path = format!("{} > {path}", tag(element(ancestor)));
    }
    choices.push(own.to_owned());
    // By position only if nothing else tells a lone element from its siblings.
    if members.len() == 1 && outline.nodes[first].parent.is_some_and(|it| outline.children(it).count() < MOST_SIBLINGS)
    {
        let nth = format!(":nth-of-type({})", outline.nodes[first].nth);
        choices.extend(choices.clone().into_iter().map(|choice| choice + &nth));
    }
    let mut best: Option<(usize, String)> = None;
    for choice in choices {
        let Some(found) = matches(outline, &choice) else { continue };
        let strays = found.len().saturating_sub(members.len());
        if members.iter().all(|member| found.binary_search(member).is_ok())
            && best.as_ref().is_none_or(|(least, _)| strays < *least)
        {
            best = Some((strays, choice));
            if strays == 0 {
                break;
            }
        }
    }
    best.map(|(_, choice)| choice)
}

/// The places of a selector's matches in the page.
pub fn matches(outline: &Outline, css: &str) -> Option<Vec<usize>> {
    Some(matches_within(outline, 0, usize::MAX, &CssSelector::parse(css)?))
}

/// The same among the first `most` descendants of an element.
pub fn matches_within(outline: &Outline, scope: usize, most: usize, selector: &CssSelector) -> Vec<usize> {
    let is_match = |place: &usize| outline.nodes[*place].element.is_match(selector, outline.nodes[scope].element);
    outline.within(scope).skip(1).take(most).filter(is_match).collect()
}
