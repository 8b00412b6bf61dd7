//! The names to which scripts seem to assign data. It is a glance at their text: only a parse says what they hold.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::html::Element;

static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = r"[A-Za-z_$][0-9A-Za-z_$]*";
    let path = format!(r#"{name}(?:\.{name}|\[["']{name}["']\])*"#);
    Regex::new(&format!(r"({path})\s*=\s*(?:[\[{{]\s*[^\]}}\s]|JSON\.parse\()")).ok()
});

/// Each parse of a name costs a pass over the scripts, so only these few are worth one.
const MOST_READ: usize = 8;

/// Those that the most text follows come first, since state is long and code assigns often.
pub fn assigned_names(root: Element) -> Vec<String> {
    let mut found = Vec::new();
    for code in root.elements_named("script").map(|script| script.code()) {
        let names = ASSIGNMENT.iter().flat_map(|pattern| pattern.captures_iter(code)).filter_map(|it| it.get(1));
        let mut names = names.peekable();
        while let Some(name) = names.next() {
            found.push((names.peek().map_or(code.len(), regex::Match::start) - name.end(), name.as_str()));
        }
    }
    found.sort_by_key(|(length, _)| std::cmp::Reverse(*length));
    let mut seen = HashSet::new();
    let names = found.into_iter().map(|(_, name)| name.replace('[', ".").replace(['"', '\'', ']'], ""));
    names.filter(|name| seen.insert(name.clone())).collect()
}

/// The likeliest names, each with the first literal that it is given.
pub fn state(root: Element) -> Vec<(String, serde_json::Value)> {
    let read = |name: String| super::within(root, &name).into_iter().flatten().next().map(|value| (name, value));
    assigned_names(root).into_iter().take(MOST_READ).filter_map(read).collect()
}
