//! The fields that selectors ask for, held against a header, and what to say when they do not fit it.

use std::collections::HashSet;

use creel_shared::project::FieldName;
use creel_shared::text::{excerpt, printable, suggestion};

use super::header::{self, Header, Labels};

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

    /// Whether a row below the header is a header too, as where files were joined. One with its fields in another
    /// order takes over. `first` is the row's first text, which spares nearly every record a closer look.
    pub(super) fn is_header_again(
        &self,
        header: &mut Header,
        first: &str,
        labels: impl FnOnce() -> Labels,
    ) -> Result<bool, String> {
        // In a single column, a value may just be spelt like its header.
        if header.extent.len() < 2 || !header.has_word(first) {
            return Ok(false);
        }
        let labels = labels();
        if header.has_row(&labels) {
            return Ok(true);
        }
        let other = Header::of(&[&labels]);
        let is_reordered = header::filled(&labels) > 1
            && labels.iter().flatten().all(|label| header.has_word(label))
            && other.names.iter().all(|name| name.is_empty() || header.has_word(name));
        let is_header = self.missing(&other).is_empty() && (is_reordered || self.matches(&other) > 1);
        if is_header {
            self.check_twins(&other, "a later header")?;
            *header = other;
        }
        Ok(is_header)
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
