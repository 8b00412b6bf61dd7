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
use toml::de::{DeTable, DeValue};

use super::problem::{Place, Problem, Problems};
use crate::secret::SecretName;
use crate::text::{excerpt, suggestion};

struct File<'a> {
    path: &'a str,
    line_starts: Vec<usize>,
    problems: RefCell<Vec<Problem>>,
    secrets: RefCell<BTreeMap<SecretName, Place>>,
}

impl File<'_> {
    fn place(&self, offset: Option<usize>, key: &str) -> Place {
        let line = offset.map(|offset| self.line_starts.partition_point(|&start| start <= offset));
        Place { file: self.path.to_owned(), line, key: key.to_owned() }
    }
}

/// Decodes and parses a file, and hands its text and root to `reader`.
pub(super) fn read<T>(path: &str, bytes: &[u8], reader: impl FnOnce(&str, &Node) -> Option<T>) -> Result<T, Problems> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect();
    let file = File { path, line_starts, problems: RefCell::default(), secrets: RefCell::default() };
    let refuse = |offset, message: &str| Problems(vec![file.place(offset, "").problem(message)]);
    // UTF-16 with no BOM decodes without error, as text full of NULs.
    if malformed || text.contains('\0') {
        let offset = text.find([char::REPLACEMENT_CHARACTER, '\0']);
        return Err(refuse(offset, "this is not UTF-8 text; save the file as UTF-8"));
    }
    let root = DeTable::parse(&text).map_err(|error| {
        let offset = error.span().map(|span| span.start);
        let line = file.place(offset, "").line.and_then(|line| text.lines().nth(line - 1));
        refuse(offset, &format!("not valid TOML: {}{}", error.message(), syntax_hint(line.unwrap_or_default())))
    })?;
    let root = DeValue::Table(root.into_inner());
    let value = reader(&text, &Node { file: &file, key: String::new(), offset: None, value: &root });
    Problems(file.problems.take()).or(value)?.ok_or_else(|| refuse(None, "cannot be read"))
}

/// Names the characters that word processors and web pages slip into pasted text, which look right and are not.
fn syntax_hint(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "; this line has curly quotes, and TOML needs straight ones"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{3000}']) {
        "; this line has a no-break, zero-width or wide space"
    } else if line.trim_end().contains('\r') {
        "; lines must end with LF or CRLF, not CR alone"
    } else if line.contains('\\') && line.contains('"') {
        "; text with a backslash goes in 'single quotes'"
    } else {
        ""
    }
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
    offset: Option<usize>,
    value: &'a DeValue<'a>,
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
        self.file.place(self.offset, &self.key)
    }

    pub fn uses_secret(&self, name: &SecretName) {
        self.file.secrets.borrow_mut().entry(name.clone()).or_insert_with(|| self.place());
    }

    /// Every secret that the file's templates have named so far, with its first place.
    pub fn secrets_of_file(&self) -> BTreeMap<SecretName, Place> {
        self.file.secrets.borrow().clone()
    }

    fn expected<T>(&self, what: &str) -> Option<T> {
        let found = self.value.type_str();
        let article = if found.starts_with(['a', 'i']) { "an" } else { "a" };
        self.fail(format!("expected {what}, found {article} {found}"))
    }

    pub fn text(&self) -> Option<&'a str> {
        self.value.as_str().or_else(|| self.expected("text in quotes"))
    }

    pub fn boolean(&self) -> Option<bool> {
        self.value.as_bool().or_else(|| self.expected("true or false, without quotes"))
    }

    pub fn integer<T: TryFrom<i64> + PartialOrd + Display>(&self, range: RangeInclusive<T>) -> Option<T> {
        let integer = self.value.as_integer().or_else(|| self.expected("a whole number, without quotes"))?;
        let number = i64::from_str_radix(integer.as_str(), integer.radix()).ok().and_then(|n| T::try_from(n).ok());
        number
            .filter(|number| range.contains(number))
            .or_else(|| self.fail(format!("must be from {} to {}", range.start(), range.end())))
    }

    /// Text in a small language of its own, of which `example` is a sample.
    pub fn written<T>(&self, example: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let text = self.value.as_str().or_else(|| self.expected(&format!("text such as {example}")))?;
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
        let (text, kind) = match self.value {
            DeValue::String(text) => (text.to_string(), LiteralKind::Text),
            DeValue::Datetime(time) => (time.to_string(), LiteralKind::Text),
            DeValue::Boolean(truth) => (truth.to_string(), LiteralKind::Boolean),
            DeValue::Float(number) => (number.as_str().trim_start_matches('+').to_owned(), LiteralKind::Number),
            DeValue::Integer(number) if number.radix() == 10 => {
                (number.as_str().trim_start_matches('+').to_owned(), LiteralKind::Number)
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
        let item = |item: &'a toml::Spanned<DeValue>| Node {
            offset: Some(item.span().start),
            value: item.get_ref(),
            ..self.clone()
        };
        Some(self.value.as_array()?.iter().map(item).collect())
    }

    /// The entries of a table whose keys the user chooses, in the file's order.
    pub fn entries(&self) -> Option<Vec<(&'a str, Node<'a>)>> {
        let table = self.value.as_table().or_else(|| self.expected("a table"))?;
        let entries = table.iter().map(|(name, value)| {
            let offset = Some(name.span().start);
            let name: &str = name.get_ref();
            let key = if self.key.is_empty() { name.to_owned() } else { format!("{}.{name}", self.key) };
            (name, Node { file: self.file, key, offset, value: value.get_ref() })
        });
        Some(entries.collect())
    }

    /// A table that may hold only the `known` keys.
    pub fn section(&self, known: &[&str]) -> Option<Section<'a>> {
        let (entries, unknown): (Vec<_>, _) = self.entries()?.into_iter().partition(|(name, _)| known.contains(name));
        for (name, node) in &unknown {
            node.report(format!("unknown key; {}", suggestion(name, known.iter().copied())));
        }
        Some(Section { node: self.clone(), entries, has_unknown_keys: !unknown.is_empty() })
    }

    pub fn is_text(&self) -> bool {
        self.value.is_str()
    }

    pub fn is_table(&self) -> bool {
        self.value.is_table()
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
