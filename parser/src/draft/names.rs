//! Names for columns and tables, which are valid whatever the page called them.

use std::collections::HashSet;

use super::plan::Column;

/// Leaves room for a number or a plural within Postgres's limit.
const MOST_BYTES: usize = 48;

/// Postgres's own columns, and the reserved words that a query would have to quote.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "tableoid", "xmin", "cmin", "xmax", "cmax", "ctid", "all", "and", "any", "array", "as", "asc", "both", "case",
    "cast", "check", "column", "create", "default", "desc", "distinct", "do", "else", "end", "false", "for", "foreign",
    "from", "full", "grant", "group", "in", "into", "is", "left", "like", "limit", "not", "null", "offset", "on",
    "only", "or", "order", "primary", "references", "right", "select", "table", "then", "to", "true", "union", "unique",
    "user", "using", "when", "where", "window", "with",
];

/// In lower case, parted at punctuation and at the humps of camel case.
pub fn words(text: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    // The marks of Indic scripts and Thai, and loose accents, are not alphanumeric.
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{e7f}');
    for c in text.chars().filter(|c| !matches!(c, '\'' | '’' | '\u{ad}')) {
        if is_part(c) {
            match words.last_mut() {
                Some(word) if is_part(previous) && !(previous.is_lowercase() && c.is_uppercase()) => {
                    word.extend(c.to_lowercase())
                }
                _ => words.push(c.to_lowercase().collect()),
            }
        }
        previous = c;
    }
    words
}

pub fn has_word(text: &str, among: &[&str]) -> bool {
    words(text).iter().any(|word| among.contains(&word.as_str()))
}

pub fn snake(text: &str) -> String {
    let text = text.replace('%', " percent ").replace('#', " number ").replace('²', "2").replace('³', "3");
    let mut words = words(&text);
    words.dedup();
    let mut name = words.join("_");
    if name.len() > MOST_BYTES {
        name.truncate(name.floor_char_boundary(MOST_BYTES));
        name.truncate(name.rfind('_').unwrap_or(name.len()));
    }
    name
}

pub fn table(thing: &str) -> String {
    match snake(thing) {
        name if !name.starts_with(char::is_alphabetic) => "items".to_owned(),
        name if name.ends_with('s') || name == "data" => name,
        name if name.ends_with("ch") || name.ends_with("sh") || name.ends_with('x') => name + "es",
        name => match name.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
            Some(stem) => format!("{stem}ies"),
            None => name + "s",
        },
    }
}

/// No name begins with `_`, so none is one of creel's own.
pub fn settle(columns: &mut [Column]) {
    let mut taken = HashSet::new();
    for (column, place) in columns.iter_mut().zip(1..) {
        let name = match snake(&column.name) {
            name if name.is_empty() => format!("column_{place}"),
            name if name.starts_with(char::is_numeric) => format!("n_{name}"),
            name if AWKWARD.contains(&name.as_str()) => name + "_value",
            name => name,
        };
        let mut choices = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
        column.name = choices.find(|choice| taken.insert(choice.clone())).unwrap_or_default();
    }
}
