//! `[vars]` and `${var:NAME}`. A var is plain data: it holds no secret, and its text is never searched for more
//! placeholders.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::names;
use super::problem::Problem;
use super::toml_file::{Literal, Node};
use crate::text::{excerpt, suggestion};

pub(super) const OPENING: &str = "${var:";

/// Vars that are built from others could otherwise double in length at each step.
const MAX_BUILT_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 16;

pub(super) type Vars = BTreeMap<String, Literal>;

/// Reads the `[vars]` of a whole file.
pub(super) fn read(root: &Node) -> Option<Vars> {
    let Some(section) = root.entry("vars") else { return Some(Vars::new()) };
    let declared: IndexMap<_, _> = section.entries()?.into_iter().collect();
    let mut reading = Reading { declared: &declared, done: BTreeMap::new(), within: Vec::new() };
    for (name, node) in &declared {
        if matches!(*name, "extends" | "without") {
            node.report("this belongs at the top of the file, above [vars]");
        } else if !names::is_word(name) {
            node.report("name a var in letters, digits, `_` and `-`");
        }
        reading.value(name, node);
    }
    reading.done.into_iter().map(|(name, value)| Some((name, value?))).collect()
}

struct Reading<'r, 'a> {
    declared: &'r IndexMap<&'a str, Node<'a>>,
    done: BTreeMap<String, Option<Literal>>,
    within: Vec<&'a str>,
}

impl<'a> Reading<'_, 'a> {
    fn value(&mut self, name: &str, user: &Node) -> Option<Literal> {
        let Some((&name, node)) = self.declared.get_key_value(name) else {
            return user.fail(unknown(name, self.declared.keys().copied().collect()));
        };
        if let Some(value) = self.done.get(name) {
            return value.clone();
        } else if self.within.contains(&name) {
            return user.fail(format!("a var cannot be built from itself: {} → {name}", self.within.join(" → ")));
        } else if self.within.len() == MAX_DEPTH {
            return user.fail(format!("vars are built from one another at most {MAX_DEPTH} deep"));
        }
        self.within.push(name);
        let value = self.build(node);
        self.within.pop();
        self.done.insert(name.to_owned(), value.clone());
        value
    }

    fn build(&mut self, node: &Node<'a>) -> Option<Literal> {
        let mut literal = node.literal()?;
        let (mut pieces, mut added) = (Vec::new(), 0);
        for piece in literal.text.split("$${") {
            if piece.contains("${env:") || piece.contains("${file:") {
                return node.fail(
                    "a var is stored and logged, so it cannot hold a secret; write the secret where it is used, \
                     where a var may give its name, as in ${env:${var:NAME}}",
                );
            } else if piece.replace(OPENING, "").contains("${") {
                return node.fail("the only placeholder in a var is ${var:NAME}; write `$${` for a literal `${`");
            }
            pieces.push(fill(piece, node, |name| {
                let text = self.value(name, node)?.text;
                added += text.len();
                if added > MAX_BUILT_BYTES { node.fail("other vars add over 1 MiB to this one") } else { Some(text) }
            })?);
        }
        literal.text = pieces.join("${");
        Some(literal)
    }
}

/// Fills each `${var:NAME}`, and reads `$${var:` as a literal. Any other `$` stays, since it may be a regex's.
pub(super) fn fill(text: &str, node: &Node, mut value_of: impl FnMut(&str) -> Option<String>) -> Option<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(OPENING) {
        if let Some(before) = before.strip_suffix('$') {
            filled.extend([before, OPENING]);
            rest = after;
        } else {
            let (name, after) = after.split_once('}').or_else(|| node.fail("a `${var:` is not closed by `}`"))?;
            filled.extend([before, &value_of(name)?]);
            rest = after;
        }
    }
    Some(filled + rest)
}

/// The name, if the text is one placeholder and nothing else.
pub(super) fn sole_name(text: &str) -> Option<&str> {
    text.strip_prefix(OPENING)?.strip_suffix('}').filter(|name| !name.contains('}'))
}

pub(super) fn unknown(name: &str, known: Vec<&str>) -> String {
    let hint = match known.is_empty() {
        true => "a source gives it under [vars], and a template belongs outside sources/".to_owned(),
        false => format!("add it to [vars], or {}", suggestion(name, known)),
    };
    format!("no var is called {}; {hint}", excerpt(name))
}

/// Whether any text in `value` names the var, in a placeholder or in an expression.
pub(super) fn is_named_in(value: &toml::Value, name: &str) -> bool {
    match value {
        toml::Value::String(text) => ["var:", "vars.", "vars['", "vars[\""].iter().any(|opening| {
            let mut rests = text.split(opening).skip(1).filter_map(|rest| rest.strip_prefix(name));
            rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
        }),
        toml::Value::Array(items) => items.iter().any(|item| is_named_in(item, name)),
        toml::Value::Table(table) => table.values().any(|item| is_named_in(item, name)),
        _ => false,
    }
}

/// The vars that the source itself gives and nothing names. A misspelt one leaves its template's value in force.
pub(super) fn unused(root: &Node) -> Vec<Problem> {
    let (Some(declared), Some(whole)) = (root.entry("vars").and_then(|vars| vars.entries()), root.to_toml()) else {
        return Vec::new();
    };
    let (used, unused): (Vec<_>, Vec<_>) = declared.iter().partition(|(name, _)| is_named_in(&whole, name));
    let own = unused.iter().map(|(name, node)| (name, node.place())).filter(|(_, place)| place.read_for.is_empty());
    let problem = |(name, place): (&&str, super::Place)| match used.is_empty() {
        true => place.problem("nothing uses this var"),
        false => place.problem(format!("nothing uses this var; {}", suggestion(name, used.iter().map(|used| used.0)))),
    };
    own.map(problem).collect()
}
