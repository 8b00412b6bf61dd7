//! The fields that selectors ask for, held against a header, and what to say when they do not fit it.

use std::collections::HashSet;

use creel_shared::project::FieldName;
use creel_shared::text::{excerpt, printable, suggestion};

use super::header::{self, Header};
use super::search::Line;

/// How many names a message lists.
const MOST_LISTED: usize = 30;

/// The fields that selectors ask for, by which the header is known.
#[derive(Default)]
pub struct Wanted<'a> {
    /// The header must have one name of each list.
    pub required: Vec<Vec<&'a FieldName>>,
    pub optional: Vec<&'a FieldName>,
    /// The source masks a column, so no message may quote a record.
    pub is_private: bool,
    /// A record with too few fields is given, with its [`shortfall`](super::Fields::shortfall), and is no reject yet.
    pub takes_short: bool,
}

impl Wanted<'_> {
    fn names(&self) -> impl Iterator<Item = &FieldName> {
        self.required.iter().flatten().chain(&self.optional).copied()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.names().next().is_none()
    }

    /// Whether every field is asked for by its number, which says that there is no header.
    pub(super) fn is_by_number(&self) -> bool {
        !self.is_empty() && self.names().all(|name| header::numbered_column(&name.folded).is_some())
    }

    /// How many of the header's fields are asked for by name.
    pub(super) fn matches(&self, header: &Header) -> usize {
        self.names().filter_map(|name| header.fields_named(&name.folded).first()).collect::<HashSet<_>>().len()
    }

    /// The first name of each required list that the header has none of.
    pub(super) fn missing(&self, header: &Header) -> Vec<&FieldName> {
        let is_there = |name: &&FieldName| {
            !header.fields_named(&name.folded).is_empty() || header::numbered_column(&name.folded).is_some()
        };
        self.required.iter().filter(|names| !names.iter().any(is_there)).filter_map(|n| n.first().copied()).collect()
    }

    /// `place` names the header for a message, and `advice` says how to point to another one.
    pub(super) fn check(&self, header: &Header, place: &str, advice: &str) -> Result<(), String> {
        let missing = self.missing(header);
        if missing.is_empty() {
            return self.check_twins(header, place);
        }
        // A row with none of the wanted names may well be a record.
        let is_hidden = self.is_private && self.matches(header) == 0;
        let taken: HashSet<_> = self.names().flat_map(|name| header.fields_named(&name.folded)).collect();
        let free = header.names.iter().enumerate().filter(|(field, name)| !name.is_empty() && !taken.contains(field));
        let free: Vec<&str> = free.map(|(_, name)| name.as_str()).filter(|_| !is_hidden).collect();
        let lack = |name: &&FieldName| match suggestion(&name.written, free.iter().copied()) {
            nearest if nearest.starts_with("did you") => format!("`{}` ({})", name.written, printable(&nearest)),
            _ => format!("`{}`", name.written),
        };
        let lacks = missing.iter().map(lack).collect::<Vec<_>>().join(", ");
        let has = match listed(header.names.iter().filter(|name| !name.is_empty())) {
            _ if is_hidden => "what it has is not shown because of a `mask`".to_owned(),
            names if names.is_empty() => "it has no names".to_owned(),
            names => format!("it has {names}"),
        };
        Err(format!("{place} lacks {lacks}; {has}; mend `field`, or {advice}"))
    }

    fn check_twins(&self, header: &Header, place: &str) -> Result<(), String> {
        let mut found = self.names().map(|name| (&name.written, header.fields_named(&name.folded)));
        let Some((name, fields)) = found.find(|(_, fields)| fields.len() > 1) else { return Ok(()) };
        let choices = listed(fields.iter().map(|field| &header.names[*field]));
        Err(format!("{place} has `{name}` {} times; set `field` to one of {choices}", fields.len()))
    }

    /// Whether a row below the header is a header too, as where files were joined. One with other fields, or another
    /// order, takes over. Only a row with one of the header's words need be asked about.
    pub(super) fn is_header_again(&self, header: &mut Header, line: &Line) -> Result<bool, String> {
        let labels = &line.labels;
        // In a single column, a value may just be spelt like its header.
        if header.extent.len() < 2 {
            return Ok(false);
        }
        if header.has_row(labels) {
            return Ok(true);
        }
        let texts = || labels.iter().enumerate().filter_map(|(column, label)| Some((column, label.as_deref()?)));
        let known = || texts().filter(|(_, text)| header.has_word(text));
        let count = known().map(|(_, text)| FieldName::fold(text)).collect::<HashSet<_>>().len();
        if count < 2 {
            return Ok(false);
        }
        // A survey writes a ticked option under its own name, and a number may equal any year in a header.
        let has_moved = known().any(|(column, text)| {
            let own = header.columns_of(&FieldName::fold(text));
            text.contains(char::is_alphabetic) && own.is_some_and(|own| !own.contains(&column))
        });
        if !has_moved && !texts().next().is_some_and(|(_, first)| header.has_word(first)) {
            return Ok(false);
        }
        let other = Header::of(&[labels]);
        let is_reordered =
            known().count() == texts().count() && other.names.iter().all(|it| it.is_empty() || header.has_word(it));
        // The first column names the records, so its own name is no value, as the other names are in a matrix.
        let first = header.names.iter().find(|name| name.contains(char::is_alphabetic)).filter(|_| header.is_one_row());
        let is_revised = 2 * count >= header::filled(labels)
            && first.is_some_and(|first| !other.fields_named(&FieldName::fold(first)).is_empty());
        match self.missing(&other).first() {
            None if is_reordered || is_revised || self.matches(&other) > 1 => {
                self.check_twins(&other, "a later header")?;
                *header = other;
                Ok(true)
            }
            Some(FieldName { written, .. }) if is_revised => Err(format!(
                "row {} is another header, and lacks `{written}`; list both of its names in `field`, or make it optional",
                line.number
            )),
            _ => Ok(false),
        }
    }
}

pub fn listed(names: impl Iterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.map(|name| excerpt(name.as_ref()));
    let first = names.by_ref().take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
