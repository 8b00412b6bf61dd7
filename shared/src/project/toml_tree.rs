//! A TOML file as a tree in which every value knows its file and line, so that trees can be merged.

use std::cell::OnceCell;
use std::rc::Rc;

use indexmap::IndexMap;
use toml::de::{DeTable, DeValue};

use super::problem::{Place, Problems};

pub(super) struct Tree {
    pub file: Rc<str>,
    /// That of its key, if it has one. The root has none.
    pub line: Option<usize>,
    pub data: Data,
}

pub(super) type Entries = IndexMap<String, Tree>;

/// Numbers are kept as they were written, so that no digit passes through a float.
pub(super) enum Data {
    /// `filled` has its vars filled in, or nothing if that failed and was reported.
    Text {
        written: String,
        filled: OnceCell<Option<String>>,
    },
    Integer {
        digits: String,
        radix: u32,
    },
    Float(String),
    Boolean(bool),
    Time(toml::value::Datetime),
    List(Vec<Tree>),
    Table(Entries),
}

struct Lines {
    file: Rc<str>,
    starts: Vec<usize>,
}

impl Tree {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self, Problems> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1)).collect();
        let lines = Lines { file: path.into(), starts };
        let refuse = |offset, message: &str| Problems(vec![Place::at(path, lines.of(offset)).problem(message)]);
        // UTF-16 with no BOM decodes without error, as text full of NULs.
        if malformed || text.contains('\0') {
            let offset = text.find([char::REPLACEMENT_CHARACTER, '\0']);
            return Err(refuse(offset, "this is not UTF-8 text; save the file as UTF-8"));
        }
        let root = DeTable::parse(&text).map_err(|error| {
            let offset = error.span().map(|span| span.start);
            let line = lines.of(offset).and_then(|line| text.lines().nth(line - 1));
            refuse(offset, &format!("not valid TOML: {}{}", error.message(), syntax_hint(line.unwrap_or_default())))
        })?;
        Ok(lines.tree(None, &DeValue::Table(root.into_inner())))
    }

    pub fn entries(&self) -> Option<&Entries> {
        if let Data::Table(entries) = &self.data { Some(entries) } else { None }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Entries> {
        if let Data::Table(entries) = &mut self.data { Some(entries) } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.get(key)
    }

    pub fn written(&self) -> Option<&str> {
        if let Data::Text { written, .. } = &self.data { Some(written) } else { None }
    }

    /// Nothing, if it holds a number that is too large for the library.
    pub fn to_toml(&self) -> Option<toml::Value> {
        Some(match &self.data {
            Data::Text { written, .. } => written.as_str().into(),
            Data::Integer { digits, radix } => i64::from_str_radix(digits, *radix).ok()?.into(),
            Data::Float(digits) => digits.parse::<f64>().ok()?.into(),
            Data::Boolean(truth) => (*truth).into(),
            Data::Time(time) => toml::Value::Datetime(*time),
            Data::List(items) => toml::Value::Array(items.iter().map(Self::to_toml).collect::<Option<_>>()?),
            Data::Table(entries) => {
                let entries = entries.iter().map(|(key, value)| Some((key.clone(), value.to_toml()?)));
                toml::Value::Table(entries.collect::<Option<_>>()?)
            }
        })
    }
}

impl Data {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Text { .. } => "a string",
            Self::Integer { .. } => "an integer",
            Self::Float(_) => "a float",
            Self::Boolean(_) => "a boolean",
            Self::Time(_) => "a datetime",
            Self::List(_) => "an array",
            Self::Table(_) => "a table",
        }
    }
}

impl Lines {
    fn of(&self, offset: Option<usize>) -> Option<usize> {
        offset.map(|offset| self.starts.partition_point(|&start| start <= offset))
    }

    /// The parser has bounded the depth.
    fn tree(&self, offset: Option<usize>, value: &DeValue) -> Tree {
        let data =
            match value {
                DeValue::String(text) => Data::Text { written: text.to_string(), filled: OnceCell::new() },
                DeValue::Integer(number) => Data::Integer { digits: number.as_str().to_owned(), radix: number.radix() },
                DeValue::Float(number) => Data::Float(number.as_str().to_owned()),
                DeValue::Boolean(truth) => Data::Boolean(*truth),
                DeValue::Datetime(time) => Data::Time(*time),
                DeValue::Array(items) => {
                    Data::List(items.iter().map(|item| self.tree(Some(item.span().start), item.get_ref())).collect())
                }
                DeValue::Table(table) => Data::Table(Entries::from_iter(table.iter().map(|(key, value)| {
                    (key.get_ref().to_string(), self.tree(Some(key.span().start), value.get_ref()))
                }))),
            };
        Tree { file: self.file.clone(), line: self.of(offset), data }
    }
}

/// Names the characters that word processors and web pages slip into pasted text, which look right and are not.
fn syntax_hint(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "; this line has curly quotes, and TOML needs straight ones"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{3000}']) {
        "; this line has a no-break, zero-width or wide space"
    } else if line.starts_with("```") {
        "; leave out the ``` lines that Markdown puts around code"
    } else if line.trim_end().contains('\r') {
        "; lines must end with LF or CRLF, not CR alone"
    } else if line.contains('\\') && line.contains('"') {
        "; text with a backslash goes in 'single quotes'"
    } else {
        ""
    }
}
