//! The fields that a table's records have, from run to run: which are new, and which are gone.
//!
//! Each run's entry in the ledger carries all that is remembered, so a replay finds what the first load did.

use std::collections::BTreeSet;

use creel_shared::text::{printable, suggestion};
use serde::{Deserialize, Serialize};

/// Records that are keyed by ids have no end of fields.
const MOST_NAMES: usize = 500;
const LONGEST_NAME: usize = 200;
const NAMES_SHOWN: usize = 8;

/// Of too many names the shallowest are kept, whatever order they came in. One that is let go never returns,
/// so no name is new twice.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub(crate) struct Names(BTreeSet<(usize, String)>);

impl Names {
    pub fn extend<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        for name in names {
            // Postgres cannot store a NUL.
            let name: String = name.chars().filter(|&c| c != '\0').take(LONGEST_NAME).collect();
            self.0.insert((name.matches('.').count(), name));
            if self.0.len() > MOST_NAMES {
                self.0.pop_last();
            }
        }
    }

    fn iter(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(_, name)| name)
    }

    fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.extend(other.iter());
        both
    }

    fn without(&self, other: &Self) -> Self {
        Self(&self.0 - &other.0)
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<Vec<String>> for Names {
    fn from(list: Vec<String>) -> Self {
        let mut names = Self::default();
        names.extend(&list);
        names
    }
}

impl From<Names> for Vec<String> {
    fn from(names: Names) -> Self {
        names.0.into_iter().map(|(_, name)| name).collect()
    }
}

/// What is known of a table's fields after a run. It is stored, so its own fields may be added but not changed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// Those of the last run that had enough rows to tell, and of any since.
    usual: Names,
    /// Those that only earlier runs had.
    #[serde(skip_serializing_if = "Names::is_empty")]
    former: Names,
    /// Those that this run is the first to have. The table's first run has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub new: Vec<String>,
}

impl Fields {
    /// What is known once a run has had the fields `seen`.
    pub(crate) fn after(&self, seen: &Names, is_telling: bool) -> Self {
        let before = self.usual.and(&self.former);
        let known = before.and(seen);
        let usual = if is_telling && !seen.is_empty() { seen.clone() } else { self.usual.and(seen) };
        let new = if before.is_empty() { Vec::new() } else { known.without(&before).into() };
        Self { former: known.without(&usual), usual, new }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.usual.is_empty()
    }

    /// Whether a run lacks a usual field, and whether it has another. Nothing, if records have no fields to tell by.
    pub(crate) fn has_lost_and_gained(&self, seen: &Names) -> Option<(bool, bool)> {
        let has_more = |one: &Names, other: &Names| !one.0.is_subset(&other.0);
        (!self.is_empty() && !seen.is_empty()).then(|| (has_more(&self.usual, seen), has_more(seen, &self.usual)))
    }

    /// How a run's fields differ from the usual ones, for the message of a gate that this may have tripped.
    pub(crate) fn difference(&self, seen: &Names) -> Option<String> {
        if self.is_empty() || seen.is_empty() {
            return None;
        }
        let (mut gone, new) = (self.usual.without(seen), seen.without(&self.usual));
        if let Some(last) = seen.0.last().filter(|_| seen.0.len() == MOST_NAMES) {
            // The run may have had these too.
            gone.0.retain(|name| name < last);
        }
        let nearest = |name: &str| {
            Some(suggestion(name, new.iter().map(String::as_str))).filter(|hint| hint.starts_with("did you mean"))
        };
        let mut gone: Vec<_> = gone.iter().map(|name| (name, nearest(name))).collect();
        gone.sort_by_key(|(_, nearest)| nearest.is_none());
        let gone = gone.into_iter().map(|(name, nearest)| match nearest {
            Some(nearest) => format!("`{name}` ({nearest})"),
            None => format!("`{name}`"),
        });
        let parts = [("fields gone", listed(gone)), ("new fields", field_list(new.iter()))];
        let parts: Vec<_> =
            parts.iter().filter(|(_, list)| !list.is_empty()).map(|(what, list)| format!("{what}: {list}")).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}

/// The first few of some fields, fit for a terminal.
pub fn field_list<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    listed(names.into_iter().map(|name| format!("`{name}`")))
}

fn listed(mut items: impl Iterator<Item = String>) -> String {
    let first = items.by_ref().take(NAMES_SHOWN).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => printable(&first).into_owned(),
        more => format!("{}, and {more} more", printable(&first)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(list: &str) -> Names {
        list.split_whitespace().map(str::to_owned).collect::<Vec<_>>().into()
    }

    #[test]
    fn a_field_that_comes_and_goes_is_new_once() {
        let mut known = Fields::default();
        let news = ["", "id", "id tag", "id", "", "id tag size"].map(|seen| {
            known = known.after(&names(seen), true);
            known.new.join(" ")
        });
        assert_eq!(news, ["", "", "tag", "", "", "size"]);
    }

    #[test]
    fn endless_nested_names_are_bounded_and_hide_no_new_field_at_the_top() {
        let keyed = |first: usize| (first..first + 900).map(|id| format!("by_id.{id} ")).collect::<String>();
        let known = Fields::default().after(&names(&keyed(1000)), true).after(&names(&(keyed(5000) + "zone")), true);
        assert_eq!(known.new, ["zone"]);
        assert_eq!(known.usual.0.len(), MOST_NAMES);
        assert!(known.former.0.len() <= MOST_NAMES);
    }

    #[test]
    fn a_difference_puts_the_likely_rename_first() {
        let known = Fields::default().after(&names("id author price"), true).after(&names("id"), false);
        assert_eq!(
            known.difference(&names("id prices zone")).unwrap(),
            "fields gone: `price` (did you mean `prices`?), `author`; new fields: `prices`, `zone`"
        );
        assert_eq!(known.difference(&names("id author price")), None);
    }
}
