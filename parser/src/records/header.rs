//! The names of a table's fields, and the columns that each stands for.
//!
//! Every field has a name that is its alone. A shorter name that fits several fields is known to be ambiguous.

use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use creel_shared::project::FieldName;
use foldhash::{HashMap, HashSet};
use regex::Regex;

use crate::text::Collapser;

/// As many as a spreadsheet has.
pub const MAX_COLUMNS: usize = 16_384;
/// How many rows one header may have.
pub const MAX_HEIGHT: usize = 8;
/// A longer text is cut, since any cell near the top is tried as a header.
pub const MAX_LABEL_BYTES: usize = 1000;

/// So many are compared with a text sooner than that is folded.
const FEW_WORDS: usize = 32;

/// Footnotes are renumbered whenever a page is edited.
static FOOTNOTE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\[(?:[a-z]|(?:[a-z]+ )?\d+)\]").ok());

/// A row's text in each column. The columns and rows that one cell spans share one `Rc`.
pub type Labels = Vec<Option<Rc<str>>>;

pub fn label(text: &str) -> Option<Rc<str>> {
    let text = Collapser::of(&text[..text.floor_char_boundary(MAX_LABEL_BYTES)]);
    (!text.as_str().is_empty()).then(|| text.as_str().into())
}

pub fn is_one_cell(a: &Option<Rc<str>>, b: &Option<Rc<str>>) -> bool {
    matches!((a, b), (Some(a), Some(b)) if Rc::ptr_eq(a, b))
}

/// How many cells have text.
pub fn filled(labels: &Labels) -> usize {
    labels.chunk_by(is_one_cell).filter(|cell| cell[0].is_some()).count()
}

/// From the first column with text to the last.
pub fn extent(labels: &Labels) -> Range<usize> {
    let first = labels.iter().position(Option::is_some).unwrap_or(0);
    first..labels.iter().rposition(Option::is_some).map_or(0, |last| last + 1)
}

/// `#3` is the third column.
pub fn numbered_column(folded: &str) -> Option<usize> {
    folded.strip_prefix('#')?.parse::<u16>().ok()?.checked_sub(1).map(usize::from)
}

/// How well a name fits a field, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Whole,
    LowerRows,
    OtherRows,
}

#[derive(Debug, Default, Clone)]
pub struct Header {
    pub names: Vec<String>,
    /// For each name. A cell that spans columns, with no row below to tell them apart, is one field.
    pub columns: Vec<Range<usize>>,
    /// The columns from the first that has a name to the last.
    pub extent: Range<usize>,
    fields: HashMap<String, (Fit, Vec<usize>)>,
    /// The folded text of each of its rows, and of each of its cells.
    rows: Vec<Vec<String>>,
    words: HashSet<String>,
    /// How those words start and end. Every cell of a file is held against them, and this spares nearly all a fold.
    ends: HashSet<(char, char)>,
    /// The [`bit`] of each first and each last of those.
    end_bits: (u64, u64),
}

impl Header {
    pub fn of(rows: &[&Labels]) -> Self {
        let rows = &rows[rows.len().saturating_sub(MAX_HEIGHT)..];
        let extents = || rows.iter().map(|row| extent(row)).filter(|extent| !extent.is_empty());
        let named = extents().map(|e| e.start).min().unwrap_or(0)..extents().map(|e| e.end).max().unwrap_or(0);
        let is_title = |row: &Labels| filled(row) == 1 && extent(row) == named;
        let titles: Vec<bool> = rows.iter().map(|row| is_title(row)).collect();
        let has_other_rows = titles.contains(&false);
        let all = || rows.iter().copied();
        let naming: Vec<_> = all().zip(titles).filter(|(_, is_title)| !(*is_title && has_other_rows)).collect();
        let naming = || naming.iter().map(|(row, _)| *row);

        let mut header = Self { extent: named.clone(), rows: all().map(folded).collect(), ..Self::default() };
        header.words = header.rows.iter().flatten().filter(|word| !word.is_empty()).cloned().collect();
        header.ends = all().flatten().flatten().map(|word| ends(word)).collect();
        header.end_bits =
            header.ends.iter().fold((0, 0), |all, (first, last)| (all.0 | bit(*first), all.1 | bit(*last)));
        for column in 0..naming().map(Vec::len).max().unwrap_or(0) {
            let goes_on = |row: &Labels| match (row.get(column.wrapping_sub(1)), row.get(column)) {
                (Some(left @ Some(_)), Some(own)) => is_one_cell(left, own),
                (left, own) => left.is_none_or(Option::is_none) && own.is_none_or(Option::is_none),
            };
            let is_named = header.names.last().is_some_and(|name| !name.is_empty());
            match header.columns.last_mut() {
                Some(last) if is_named && naming().all(goes_on) => last.end += 1,
                _ => header.add(path(naming(), column).join(" "), column, &path(all(), column)),
            }
        }
        header.number_twins();
        header
    }

    fn add(&mut self, name: String, column: usize, path: &[&str]) {
        let field = self.names.len();
        if !name.is_empty() {
            self.know(&name, Fit::Whole, field);
            for (top, bottom) in (0..path.len()).flat_map(|top| (top..path.len()).map(move |bottom| (top, bottom))) {
                let fit = if bottom + 1 == path.len() { Fit::LowerRows } else { Fit::OtherRows };
                let part = path[top..=bottom].join(" ");
                self.know(&part, fit, field);
                if let Some(footnote) = part.contains('[').then(|| FOOTNOTE.as_ref()).flatten() {
                    self.know(&footnote.replace_all(&part, ""), fit, field);
                }
            }
        }
        self.names.push(name);
        self.columns.push(column..column + 1);
    }

    fn know(&mut self, name: &str, fit: Fit, field: usize) {
        let known = self.fields.entry(FieldName::fold(name)).or_insert((fit, Vec::new()));
        if fit < known.0 {
            *known = (fit, Vec::new());
        }
        if fit == known.0 && known.1.last() != Some(&field) {
            known.1.push(field);
        }
    }

    /// Two fields called `Price` become `Price #1` and `Price #2`.
    fn number_twins(&mut self) {
        let twins = self.fields.values().filter(|(fit, fields)| *fit == Fit::Whole && fields.len() > 1);
        let mut twins: Vec<(usize, usize)> = twins.flat_map(|(_, fields)| fields.iter().copied().zip(1..)).collect();
        twins.sort_unstable();
        for (field, number) in twins {
            let name = format!("{} #{number}", self.names[field]);
            self.know(&name, Fit::Whole, field);
            self.names[field] = name;
        }
    }

    /// The places of the fields that go by this name.
    pub fn fields_named(&self, folded: &str) -> &[usize] {
        self.fields.get(folded).map_or(&[], |(_, fields)| fields)
    }

    pub fn columns_of(&self, folded: &str) -> Option<Range<usize>> {
        match self.fields_named(folded) {
            [field] => self.columns.get(*field).cloned(),
            [] => numbered_column(folded).map(|column| column..column + 1),
            _ => None,
        }
    }

    /// How many columns it has, with or without a name.
    pub fn width(&self) -> usize {
        self.columns.last().map_or(0, |last| last.end)
    }

    pub fn has_word(&self, text: &str) -> bool {
        let is_word = || match text.bytes().all(|byte| byte.is_ascii_alphanumeric()) && self.words.len() <= FEW_WORDS {
            true => self.words.iter().any(|word| word.eq_ignore_ascii_case(text)),
            false => self.words.contains(&FieldName::fold(text)),
        };
        let has_ends = |(first, last)| {
            self.end_bits.0 & bit(first) != 0 && self.end_bits.1 & bit(last) != 0 && self.ends.contains(&(first, last))
        };
        text.len() <= MAX_LABEL_BYTES && has_ends(ends(text)) && is_word()
    }

    pub fn is_one_row(&self) -> bool {
        self.rows.len() == 1
    }

    pub fn has_row(&self, labels: &Labels) -> bool {
        self.rows.contains(&folded(labels))
    }
}

fn bit(letter: char) -> u64 {
    1 << (letter as u32 % 61)
}

/// The first and the last letter or digit, in lower case.
fn ends(text: &str) -> (char, char) {
    if let [first, .., last] = text.as_bytes()
        && first.is_ascii_alphanumeric()
        && last.is_ascii_alphanumeric()
    {
        return (first.to_ascii_lowercase().into(), last.to_ascii_lowercase().into());
    }
    let plain = || text.chars().filter(|c| c.is_alphanumeric());
    let lower = |end: Option<char>| end.and_then(|c| c.to_lowercase().next()).unwrap_or_default();
    (lower(plain().next()), lower(plain().next_back()))
}

fn folded(labels: &Labels) -> Vec<String> {
    labels[..extent(labels).end].iter().map(|label| FieldName::fold(label.as_deref().unwrap_or_default())).collect()
}

/// The texts above a column, from the top down, each once.
fn path<'l>(rows: impl Iterator<Item = &'l Labels>, column: usize) -> Vec<&'l str> {
    let mut path: Vec<&str> = rows.filter_map(|row| row.get(column)?.as_deref()).collect();
    path.dedup();
    path
}
