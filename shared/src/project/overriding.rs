//! How a file's keys override its template's.
//!
//! Tables merge key by key, in the template's order, and any other value is replaced. A key also displaces those
//! that it is an alternative to, so that the result is never a mixture that neither file wrote.

use super::selector;
use super::toml_tree::{Data, Entries, Tree};

/// The keys that say in which way a selector, `rows` or `next` finds.
const WAYS: [&str; 11] = ["css", "xpath", "jsonld", "js", "field", "meta", "first", "table", "header", "form", "json"];

/// `path` holds the keys that lead to both trees.
pub(super) fn lay_over(inherited: &mut Tree, own: Tree, path: &[&str]) {
    let Tree { file, line, data } = own;
    (inherited.file, inherited.line) = (file, line);
    match (&mut inherited.data, data) {
        (Data::Table(inherited), Data::Table(own)) => {
            drop_displaced(inherited, &own, path);
            for (key, value) in own {
                match inherited.get_mut(&key) {
                    Some(earlier) => lay_over(earlier, value, &[path, &[&key]].concat()),
                    None => drop(inherited.insert(key, value)),
                }
            }
        }
        (inherited, own) => *inherited = own,
    }
}

fn drop_displaced(inherited: &mut Entries, own: &Entries, path: &[&str]) {
    let kind = |entries: &Entries| entries.get("kind").and_then(Tree::written).map(str::to_owned);
    let is_another_kind = kind(own).is_some() && kind(own) != kind(inherited);
    let alternatives: &[&[&str]] = match path {
        ["pages", _] => &[&["next", "paginate"], &["body", "json_body", "form"]],
        ["fetch", "headers"] => {
            inherited.retain(|name, _| !own.keys().any(|own| own.eq_ignore_ascii_case(name)));
            &[]
        }
        ["fetch", "auth"] => {
            inherited.retain(|key, _| !is_another_kind || key == "hosts");
            &[&["header", "param"]]
        }
        ["pages", _, "paginate"] => {
            inherited.retain(|key, _| !is_another_kind || matches!(&**key, "param" | "pointer"));
            &[&["param", "pointer"]]
        }
        ["tables", _, "rows"]
        | ["tables", _, "columns", _]
        | ["pages", _, "next" | "follow" | "expect" | "empty_if" | "blocked_if" | "gone_if"]
        | ["pages", _, "paginate", "cursor"]
        | ["pages", _, "follow", "rows"]
        | ["pages", _, "follow", "carry", _]
        | ["pages", _, "next", "set", _]
        | ["pages", _, "on", "when"] => {
            // The steps after a find were written for what it found.
            if WAYS.iter().any(|way| own.contains_key(*way) && !inherited.contains_key(*way)) {
                inherited
                    .retain(|key, _| !(selector::KEYS.contains(&&**key) || WAYS.contains(&&**key) || key == "set"));
            }
            &[&["attr", "text"]]
        }
        _ => &[],
    };
    for group in alternatives.iter().filter(|group| group.iter().any(|key| own.contains_key(*key))) {
        inherited.retain(|key, _| own.contains_key(key) || !group.contains(&&**key));
    }
}
