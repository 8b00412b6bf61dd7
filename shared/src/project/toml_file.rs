//! Walks a TOML file with line numbers at hand.
//!
//! A getter that returns `None` for a value that is present has recorded a problem, so a reader may
//! carry on with a default: its result is thrown away.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::Serialize;
use strum::VariantNames;

use super::problem::{Place, Problem, Problems};
use super::toml_tree::{Data, Tree};
use super::vars::{self, Vars};
use crate::secret::SecretName;
use crate::text::{excerpt, suggestion};

struct File<'a> {
    root: &'a Tree,
    /// With none, `${var:NAME}` in a selector or a regex is plain text.
    vars: Option<&'a Vars>,
    problems: RefCell<Vec<Problem>>,
    secrets: RefCell<BTreeMap<SecretName, Place>>,
}

/// Decodes and parses a file that has no template and no vars, and hands its root to `reader`.
pub(super) fn read<T>(path: &str, bytes: &[u8], reader: impl FnOnce(&Node) -> Option<T>) -> Result<T, Problems> {
    walk(&Tree::parse(path, bytes)?, None, reader)
}

pub(super) fn walk<T>(
    root: &Tree,
    vars: Option<&Vars>,
    reader: impl FnOnce(&Node) -> Option<T>,
) -> Result<T, Problems> {
    let file = File { root, vars, problems: RefCell::default(), secrets: RefCell::default() };
    let value = reader(&Node { file: &file, key: String::new(), tree: root });
    Problems(file.problems.take()).or(value)?.ok_or_else(|| Problems::of_file(&root.file, "cannot be read"))
}

/// A value written in a source file for a column: a rule's bound, or what `map` gives.
#[derive(Debug, Clone, Serialize)]
pub struct Literal {
    /// As written, so that no digit passes through a float.
    pub text: String,
    pub kind: LiteralKind,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum LiteralKind {
    Text,
    Number,
    Boolean,
}

#[derive(Clone)]
pub(super) struct Node<'a> {
    file: &'a File<'a>,
    key: String,
    tree: &'a Tree,
}

impl<'a> Node<'a> {
    pub fn fail<T>(&self, message: impl Display) -> Option<T> {
        self.report(message);
        None
    }

    pub fn report(&self, message: impl Display) {
        self.report_at(&self.place(), message);
    }

    pub fn report_at(&self, place: &Place, message: impl Display) {
        self.file.problems.borrow_mut().push(place.problem(message));
    }

    /// Whether anything in the file has been refused so far.
    pub fn has_problems(&self) -> bool {
        !self.file.problems.borrow().is_empty()
    }

    pub fn place(&self) -> Place {
        Place { key: self.key.clone(), ..Place::at(&self.tree.file, self.tree.line) }.when_reading(&self.file.root.file)
    }

    pub fn uses_secret(&self, name: &SecretName) {
        self.file.secrets.borrow_mut().entry(name.clone()).or_insert_with(|| self.place());
    }

    /// Every secret that the file's templates have named so far, with its first place.
    pub fn secrets_of_file(&self) -> BTreeMap<SecretName, Place> {
        self.file.secrets.borrow().clone()
    }

    /// Text that is one var and nothing else is a number or a boolean, if the var is.
    fn data(&self) -> &'a Data {
        let var = || self.file.root.get("vars")?.get(vars::sole_name(self.tree.written()?)?);
        &var().filter(|var| self.file.vars.is_some() && var.written().is_none()).unwrap_or(self.tree).data
    }

    fn expected<T>(&self, what: &str) -> Option<T> {
        if self.tree.written().is_some() {
            // An unknown var is the better explanation.
            self.text()?;
        }
        self.fail(format!("expected {what}, found {}", self.data().kind()))
    }

    /// With its vars filled in.
    pub fn text(&self) -> Option<&'a str> {
        self.text_or("text in quotes")
    }

    fn text_or(&self, expected: &str) -> Option<&'a str> {
        match &self.tree.data {
            Data::Text { written, .. } if self.file.vars.is_none() || !written.contains(vars::OPENING) => Some(written),
            Data::Text { written, filled } => filled.get_or_init(|| self.fill_vars(written)).as_deref(),
            _ => self.expected(expected),
        }
    }

    /// The text as it is written, with each `${var:NAME}` still in it.
    pub fn raw_text(&self) -> Option<&'a str> {
        self.tree.written().or_else(|| self.expected("text in quotes"))
    }

    /// Fills the vars in a part of [`Self::raw_text`].
    pub fn fill_vars(&self, text: &str) -> Option<String> {
        vars::fill(text, self, |name| Some(self.require_var(name)?.text))
    }

    /// The value that the source's `[vars]` gives this name.
    pub fn var(&self, name: &str) -> Option<Literal> {
        self.file.vars?.get(name).cloned()
    }

    pub fn require_var(&self, name: &str) -> Option<Literal> {
        self.var(name).or_else(|| self.fail(vars::unknown(name, self.var_names())))
    }

    pub fn var_names(&self) -> Vec<&str> {
        self.file.vars.into_iter().flat_map(Vars::keys).map(String::as_str).collect()
    }

    pub fn boolean(&self) -> Option<bool> {
        if let Data::Boolean(truth) = self.data() {
            Some(*truth)
        } else {
            self.expected("true or false, without quotes")
        }
    }

    pub fn integer<T: TryFrom<i64> + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Option<T> {
        let Data::Integer { digits, radix } = self.data() else {
            return self.expected("a whole number, without quotes");
        };
        let number = i64::from_str_radix(digits, *radix).ok().and_then(|n| T::try_from(n).ok());
        number
            .filter(|number| range.contains(number))
            .or_else(|| self.fail(format!("must be from {} to {}", range.start(), range.end())))
    }

    /// Text in a small language of its own, of which `example` is a sample.
    pub fn written<T>(&self, example: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = self.text_or(&format!("text such as {example}"))?;
        parse(text.trim()).or_else(|| self.fail(format!("cannot read {}; write it like {example}", excerpt(text))))
    }

    pub fn choice<T: FromStr + VariantNames>(&self) -> Option<T> {
        let text = self.text()?;
        let unknown = || format!("{} is not one of {}", excerpt(text), T::VARIANTS.join(", "));
        text.parse().ok().or_else(|| self.fail(unknown()))
    }

    /// The place of the named one among `names`.
    pub fn one_of(&self, what: &str, names: &[&str]) -> Option<usize> {
        let name = self.text()?;
        let unknown = || format!("no {what} is called {}; {}", excerpt(name), suggestion(name, names.iter().copied()));
        names.iter().position(|known| *known == name).or_else(|| self.fail(unknown()))
    }

    pub fn literal(&self) -> Option<Literal> {
        let (text, kind) = match self.data() {
            Data::Text { .. } => (self.text()?.to_owned(), LiteralKind::Text),
            Data::Time(time) => (time.to_string(), LiteralKind::Text),
            Data::Boolean(truth) => (truth.to_string(), LiteralKind::Boolean),
            Data::Float(digits) | Data::Integer { digits, radix: 10 } => {
                (digits.trim_start_matches('+').to_owned(), LiteralKind::Number)
            }
            _ => return self.expected("text, a decimal number, a date, true or false"),
        };
        Some(Literal { text, kind, place: self.place() })
    }

    /// The items of a list that is not empty. Any other value is a list of one.
    pub fn list(&self) -> Vec<Node<'a>> {
        let Some(items) = self.items() else { return vec![self.clone()] };
        if items.is_empty() {
            self.report("this list is empty");
        }
        items
    }

    /// The items, if this is a list.
    pub fn items(&self) -> Option<Vec<Node<'a>>> {
        let Data::List(items) = &self.tree.data else { return None };
        Some(items.iter().map(|tree| Node { tree, ..self.clone() }).collect())
    }

    /// The entries of a table whose keys the user chooses, in the file's order.
    pub fn entries(&self) -> Option<Vec<(&'a str, Node<'a>)>> {
        let table = self.tree.entries().or_else(|| self.expected("a table"))?;
        Some(table.iter().map(|(name, tree)| (&**name, self.child(name, tree))).collect())
    }

    pub fn entry(&self, name: &str) -> Option<Node<'a>> {
        Some(self.child(name, self.tree.get(name)?))
    }

    fn child(&self, name: &str, tree: &'a Tree) -> Node<'a> {
        let key = if self.key.is_empty() { name.to_owned() } else { format!("{}.{name}", self.key) };
        Node { file: self.file, key, tree }
    }

    /// A table that may hold only the `known` keys.
    pub fn section(&self, known: &[&str]) -> Option<Section<'a>> {
        let (entries, unknown): (Vec<_>, _) = self.entries()?.into_iter().partition(|(name, _)| known.contains(name));
        for (name, node) in &unknown {
            let hint = match *name {
                // They are often added last, at the end of the file, where TOML gives them to the section above.
                "schedule" | "holidays" if !self.key.is_empty() => {
                    "this belongs at the top of a source's file, above its first [section]".to_owned()
                }
                _ => suggestion(name, known.iter().copied()),
            };
            node.report(format!("unknown key; {hint}"));
        }
        Some(Section { node: self.clone(), entries, has_unknown_keys: !unknown.is_empty() })
    }

    pub fn is_text(&self) -> bool {
        matches!(self.data(), Data::Text { .. })
    }

    pub fn is_table(&self) -> bool {
        self.tree.entries().is_some()
    }

    /// As it is written.
    pub fn to_toml(&self) -> Option<toml::Value> {
        self.tree.to_toml()
    }
}

pub(super) struct Section<'a> {
    node: Node<'a>,
    entries: Vec<(&'a str, Node<'a>)>,
    has_unknown_keys: bool,
}

impl<'a> Section<'a> {
    pub fn node(&self, key: &str) -> Option<&Node<'a>> {
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, node)| node)
    }

    pub fn get<T>(&self, key: &str, read: impl FnOnce(&Node<'a>) -> Option<T>) -> Option<T> {
        self.node(key).and_then(read)
    }

    /// Reads each item of the key's list. An absent key is an empty list.
    pub fn each<T>(&self, key: &str, read: impl FnMut(&Node<'a>) -> Option<T>) -> Vec<T> {
        self.node(key).map(Node::list).unwrap_or_default().iter().filter_map(read).collect()
    }

    pub fn require(&self, key: &str, hint: &str) -> Option<&Node<'a>> {
        self.node(key).or_else(|| self.lacks(format!("`{key}` is missing; {hint}")))
    }

    /// Reports that something is missing, unless a misspelt key has been reported that probably explains it.
    pub fn lacks<T>(&self, message: impl Display) -> Option<T> {
        if self.has_unknown_keys { None } else { self.node.fail(message) }
    }

    /// Refuses keys that would have no effect here.
    pub fn forbid(&self, keys: &[&str], why: &str) {
        keys.iter().filter_map(|key| self.node(key)).for_each(|node| node.report(why));
    }
}
