//! What a page keeps in JSON-LD and scripts. A browser shows it, and the page's elements may never hold it.

use serde_json::Value as Json;
use serde_json_path::JsonPath;

use super::json;
use super::probe::Probe;
use crate::html::Element;
use crate::{js, jsonld, loose_json};

/// A shorter word is in any script by chance.
const SHORTEST_WORD: usize = 3;

pub fn no_such_type(probe: &Probe, kind: &str) -> Vec<String> {
    let body = probe.selection.body;
    let mut types = Vec::new();
    let mut waiting = Vec::from_iter(body.jsonld().iter().rev());
    while let Some(value) = waiting.pop() {
        types.extend(jsonld::types(value));
        waiting.extend(value.as_array().into_iter().flatten().rev());
        waiting.extend(value.as_object().into_iter().flat_map(|members| members.values().rev()));
    }
    let mut seen = std::collections::HashSet::new();
    types.retain(|name| seen.insert(*name));
    if types.iter().any(|name| name.eq_ignore_ascii_case(kind)) {
        return vec![format!(r#"the page has a {kind} outside this row; add from = "page""#)];
    }
    let mut hints = vec![match types.is_empty() {
        true => "the page has no JSON-LD with a type".to_owned(),
        false => format!("the page's JSON-LD types are {}", Vec::from_iter(types.into_iter().take(30)).join(", ")),
    }];
    let Some(root) = body.html().map(|document| document.root()) else { return hints };
    let broken = root.elements_named("script").filter(is_jsonld).count().saturating_sub(body.jsonld().len());
    hints.extend((broken > 0).then(|| format!("{broken} of its JSON-LD blocks cannot be read as JSON")));
    let is_microdata =
        |element: Element| element.attr("itemtype").is_some_and(|url| url.ends_with(&format!("/{kind}")));
    if root.subtree().any(is_microdata) {
        hints.push(format!(r#"it marks a {kind} up as microdata: css = "[itemtype$='/{kind}'] [itemprop=name]""#));
    }
    hints
}

pub fn no_such_name(probe: &Probe, name: &str) -> Vec<String> {
    let names = probe.area().map(js::assigned_names).unwrap_or_default();
    let others = Vec::from_iter(names.iter().map(String::as_str).filter(|other| *other != name));
    let bare = name.trim_start_matches("window.");
    let mut hints =
        vec![format!("no script assigns a literal to `{name}`{}", probe.among(bare, &others, "scripts assign"))];
    let is_named = |script: &Element| script.attr("id") == Some(bare);
    if probe.area().is_some_and(|area| area.elements_named("script").any(|script| is_named(&script))) {
        hints.push(format!(r#"a script has that id; read it with css = "script#{bare}" and `json`"#));
    }
    hints
}

fn is_jsonld(script: &Element) -> bool {
    script.attr("type").is_some_and(|kind| kind.to_ascii_lowercase().contains("ld+json"))
}

/// Where a key called `word`, or called as the column is, stands in the page's JSON-LD or scripts.
pub fn holding(probe: &Probe, word: &str) -> Vec<String> {
    let Some(root) = probe.selection.body.html().map(|document| document.root()) else { return Vec::new() };
    let words = || [word, probe.name].into_iter().filter(|word| word.len() >= SHORTEST_WORD);
    let linked = words().find_map(|word| in_jsonld(probe, word));
    let scripts = || root.elements_named("script").filter(|script| !is_jsonld(script));
    let of_state = || words().find_map(|word| scripts().find_map(|script| in_state(probe, script, word)));
    let assigned = || {
        let state =
            if words().any(|word| scripts().any(|it| it.code().contains(word))) { js::state(root) } else { Vec::new() };
        let (name, (path, values)) = words()
            .find_map(|word| state.iter().find_map(|(name, value)| Some((name, found_in(probe, value, word)?))))?;
        Some(format!(r#"in a script, {{ js = "{name}", json = "{path}" }} gives {values}"#))
    };
    let of_code = || words().find(|word| scripts().any(|script| is_key_in(script.code(), word)));
    let of_code =
        || of_code().map(|word| format!(r#"a script has the key `{word}`; read it with css = "script" and `regex`"#));
    Vec::from_iter(linked.or_else(of_state).or_else(assigned).or_else(of_code))
}

fn found_in(probe: &Probe, root: &Json, word: &str) -> Option<(String, String)> {
    let path = json::places(probe, root, word).into_iter().next()?;
    let values = json::values(probe, &JsonPath::parse(&path).ok()?.query(root).all())?;
    Some((path, values))
}

fn in_jsonld(probe: &Probe, word: &str) -> Option<String> {
    let mut waiting = Vec::from_iter(probe.selection.body.jsonld().iter().rev());
    while let Some(value) = waiting.pop() {
        if let Some(inner) = value.get("@graph").unwrap_or(value).as_array() {
            waiting.extend(inner.iter().rev());
        } else if let Some((kind, (path, values))) = jsonld::types(value).next().zip(found_in(probe, value, word)) {
            return Some(format!(r#"in JSON-LD, {{ jsonld = "{kind}", json = "{path}" }} gives {values}"#));
        }
    }
    None
}

fn in_state(probe: &Probe, script: Element, word: &str) -> Option<String> {
    let code = Some(script.code().trim_start()).filter(|code| code.starts_with(['{', '[']))?;
    let (path, values) = found_in(probe, &loose_json::parse(code)?, word)?;
    let css = script.attr("id").map_or("script".to_owned(), |id| format!("script#{id}"));
    Some(format!(r#"in a script, {{ css = "{css}", json = "{path}" }} gives {values}"#))
}

/// Only a quoted key counts, which data has and code seldom does.
fn is_key_in(code: &str, word: &str) -> bool {
    code.contains(&format!("\"{word}\":")) || code.contains(&format!("'{word}':"))
}
