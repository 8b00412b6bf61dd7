//! Pieces of SQL text. A name or value enters a statement through [`Ident`] or [`quoted`], or what is built on them.

use std::fmt;

/// A name, displayed in quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Ident<'a>(pub &'a str);

impl fmt::Display for Ident<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.0.replace('"', "\"\""))
    }
}

/// A value of type text.
pub fn literal(text: impl ToString) -> String {
    format!("{}::text", quoted(text))
}

pub fn time(time: jiff::Timestamp) -> String {
    format!("{}::timestamptz", literal(time))
}

pub fn array(texts: impl IntoIterator<Item = impl ToString>) -> String {
    format!("ARRAY[{}]::text[]", Vec::from_iter(texts.into_iter().map(literal)).join(", "))
}

/// Analyses `tables` on 3,000 rows each. That tells the planner their sizes at a tenth of the usual cost.
pub(crate) fn sample(tables: &str) -> String {
    let target = "SET LOCAL default_statistics_target";
    format!("{target} = 10; ANALYZE {tables}; {target} TO DEFAULT;")
}

/// A string constant. The `E` form reads the same whatever `standard_conforming_strings` is.
pub fn quoted(text: impl ToString) -> String {
    format!("E'{}'", text.to_string().replace('\\', "\\\\").replace('\'', "''"))
}

/// A list of column names.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Columns<'a>(pub Vec<Ident<'a>>);

impl<'a> Columns<'a> {
    pub fn and(mut self, names: &[&'a str]) -> Self {
        self.0.extend(names.iter().copied().map(Ident));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn map(&self, separator: &str, piece: impl Fn(Ident) -> String) -> String {
        self.0.iter().copied().map(piece).collect::<Vec<_>>().join(separator)
    }

    /// `a."x", a."y"`
    pub fn of(&self, alias: &str) -> String {
        self.map(", ", |column| format!("{alias}.{column}"))
    }

    /// A join condition, for columns that are never NULL.
    pub fn equal(&self, a: &str, b: &str) -> String {
        self.map(" AND ", |column| format!("{a}.{column} = {b}.{column}"))
    }

    /// Compares by value, with NULL equal to NULL.
    pub fn differ(&self, a: &str, b: &str) -> String {
        format!("ROW({}) IS DISTINCT FROM ROW({})", self.of(a), self.of(b))
    }

    /// The values as one text, in which `19.5` and `19.50` differ.
    pub fn spelling(&self, alias: &str) -> String {
        format!("ROW({})::text", self.of(alias))
    }

    /// A hash that equal values share, of any length and with NULLs, and that an index can hold.
    pub fn hash(&self, alias: &str) -> String {
        format!("hash_record_extended(ROW({}), 0)", self.of(alias))
    }

    /// `"x" = a."x", "y" = a."y"`
    pub fn assign_from(&self, alias: &str) -> String {
        self.map(", ", |column| format!("{column} = {alias}.{column}"))
    }
}

impl<'a> FromIterator<&'a str> for Columns<'a> {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Self(names.into_iter().map(Ident).collect())
    }
}

impl fmt::Display for Columns<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.map(", ", |column| column.to_string()).fmt(f)
    }
}
