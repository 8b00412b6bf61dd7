//! A source in the making, and its TOML. Whatever came from a page is written as text, never as syntax.

use creel_shared::project::PageFormat;
use creel_shared::text::printable;
use creel_shared::value::Type;

use super::Subject;
use super::names;

const PAGE_URL: &str = r#"meta = "url""#;

/// One way to read a page.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// How likely it is to be what the user came for, from 0 to about 100.
    pub rank: f64,
    /// Where the rows come from, in words.
    pub found: String,
    pub page: &'static str,
    pub table: String,
    /// Selectors are held as their keys, without the braces.
    pub rows: Option<String>,
    pub expect: Option<String>,
    pub later: Option<Later>,
    pub sheet: Option<String>,
    /// A comment on the page kind.
    pub note: Option<&'static str>,
    pub columns: Vec<Column>,
    /// A place in `columns`. With none, the table is loaded by page.
    pub key: Option<usize>,
    /// The page declares its fields, so one that is empty today is still a column.
    pub keeps_empty: bool,
}

/// The way to later pages, as the keys of `next` or `paginate`.
#[derive(Debug, Clone)]
pub enum Later {
    Next(String),
    Paginate(String),
}

#[derive(Debug, Clone, Default)]
pub struct Column {
    pub name: String,
    pub selector: String,
    /// What the markup says of the type. With none, the values decide.
    pub hint: Option<Type>,
    pub kind: Type,
    pub is_list: bool,
    pub is_required: bool,
    /// The keys that its type needs, which go if the type does.
    pub conventions: Vec<String>,
    pub note: Option<String>,
}

impl Column {
    pub fn new(name: &str, selector: impl Into<String>) -> Self {
        Self { name: name.to_owned(), selector: selector.into(), ..Self::default() }
    }

    pub fn hinted(self, hint: impl Into<Option<Type>>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn listed(self, is_list: bool) -> Self {
        Self { is_list, ..self }
    }

    pub fn of_page_url() -> Self {
        Self::new("url", PAGE_URL).hinted(Type::Url)
    }

    pub fn is_of_page_url(&self) -> bool {
        self.selector == PAGE_URL
    }

    fn line(&self) -> String {
        let mut keys = vec![self.selector.clone()];
        keys.extend((self.kind != Type::Text).then(|| format!("type = \"{}\"", self.kind)));
        keys.extend(self.conventions.iter().cloned());
        keys.extend(self.is_list.then(|| "list = true".to_owned()));
        keys.extend((!self.is_required).then(|| "optional = true".to_owned()));
        format!("{} = {{ {} }}", bare(&self.name), keys.join(", "))
    }
}

impl Plan {
    /// The whole page as one row.
    pub fn of_page(rank: f64, found: &str, table: &str, columns: Vec<Column>) -> Self {
        let (found, table) = (found.to_owned(), names::table(table));
        let note = Some("For more pages like this one, add their URLs to `start`, or use a `sitemap`.");
        Self { rank, found, page: "page", table, note, columns, ..Self::default() }
    }

    pub fn of_rows(rank: f64, found: &str, table: &str, rows: String, columns: Vec<Column>) -> Self {
        Self { page: "listing", rows: Some(rows), note: None, ..Self::of_page(rank, found, table, columns) }
    }

    /// A file whose records are its rows. It declares its fields.
    pub fn of_file(found: &str, columns: Vec<Column>) -> Self {
        Self { page: "file", note: None, keeps_empty: true, ..Self::of_page(80.0, found, "record", columns) }
    }

    /// Drops the columns that would spell a secret. Gives false if some other part would.
    pub fn leaves_out(&mut self, is_secret: &dyn Fn(&str) -> bool) -> bool {
        self.columns.retain(|column| !is_secret(&column.name) && !is_secret(&column.selector));
        let later = self.later.iter().map(|(Later::Next(keys) | Later::Paginate(keys))| keys);
        !later.chain(&self.rows).chain(&self.expect).chain([&self.found]).any(|text| is_secret(text))
    }

    /// `format` is written where the server states none, or another.
    pub fn toml(&self, subject: &Subject, format: Option<PageFormat>) -> String {
        let (page, table) = (self.page, bare(&self.table));
        let mut lines = vec![
            comment(&format!("Drafted by `creel init` from {}.", self.found)),
            comment(&format!("After an edit, `creel try {} URL` shows the rows that a page gives.", subject.name)),
            "\n[fetch]\nrate = \"1/s\"".to_owned(),
        ];
        lines.extend_from_slice(subject.settings);
        lines.push(format!("\n[pages.{page}]"));
        lines.extend(self.note.map(comment));
        lines.push(format!("start = [{}]", quoted(subject.start)));
        lines.extend(format.map(|format| format!("# The server does not say so.\nformat = \"{format}\"")));
        lines.extend(subject.encoding.map(|label| step("encoding", label)));
        lines.extend(self.sheet.iter().map(|sheet| format!("# The workbook has others.\n{}", step("sheet", sheet))));
        if let Some(expect) = &self.expect {
            lines.push(format!("# A page without this is reported, and loads nothing.\nexpect = {{ {expect} }}"));
        }
        if let Some(later) = &self.later {
            let (key, keys, end) = match later {
                Later::Next(keys) => ("next", keys, "one has no such link"),
                Later::Paginate(keys) => ("paginate", keys, "there are no more records"),
            };
            lines.push(format!("# Later pages are read until {end}, or one answers 404."));
            lines.push(format!("{key} = {{ {keys} }}\nend = \"gone\""));
        }
        lines.push(format!("\n[tables.{table}]\npage = \"{page}\""));
        lines.extend(self.rows.iter().map(|rows| format!("rows = {{ {rows} }}")));
        lines.push(match self.key.and_then(|place| self.columns.get(place)) {
            Some(key) => {
                format!("# A row with a known key is updated, and its past is kept.\nkey = [{}]", quoted(&key.name))
            }
            None => "# No column is sure to identify a row, so a page's new rows replace its old ones.\n\
                     load = \"by_page\""
                .to_owned(),
        });
        lines.push(format!("\n[tables.{table}.columns]"));
        for column in &self.columns {
            lines.extend(column.note.as_deref().map(comment));
            lines.push(column.line());
        }
        lines.join("\n") + "\n"
    }
}

/// One key of a selector.
pub fn step(key: &str, value: &str) -> String {
    format!("{key} = {}", quoted(value))
}

/// The same with fallbacks.
pub fn steps(key: &str, values: &[impl AsRef<str>]) -> String {
    match values {
        [only] => step(key, only.as_ref()),
        _ => format!("{key} = [{}]", values.iter().map(|value| quoted(value.as_ref())).collect::<Vec<_>>().join(", ")),
    }
}

/// Where a price is on sale, only the new one is wanted of the two in its element.
pub fn text_of(css: &str, is_on_sale: bool) -> String {
    if is_on_sale { steps("css", &[&format!("{css} ins"), css]) } else { step("css", css) }
}

pub fn attr_of(css: &str, attr: &str) -> String {
    format!("{}, {}", step("css", css), step("attr", attr))
}

pub fn quoted(text: &str) -> String {
    if text.contains(['"', '\\']) && !text.contains('\'') && printable(text) == text {
        return format!("'{text}'");
    }
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if printable(c.encode_utf8(&mut [0; 4])).len() != c.len_utf8() => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

fn bare(name: &str) -> String {
    if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') { name.to_owned() } else { quoted(name) }
}

fn comment(text: &str) -> String {
    format!("# {}", printable(text))
}
