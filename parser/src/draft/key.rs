//! Which column identifies a row. A wrong key loses rows and no key loses none, so a column that is unique here by
//! chance, such as a title or a rank, is never taken: its name must say that it identifies.

use creel_shared::value::Type;

use super::names::has_word;
use super::plan::{Column, Plan};
use super::profile::Profile;

/// In order of trust.
const IDENTIFIERS: &[&str] = &["id", "uuid", "guid", "sku", "url", "permalink", "upc", "isbn", "gtin", "slug"];
/// These also name a row's owner or category, so they need more to speak for them.
const REFERENCES: &[&str] = &["id", "uuid", "sku", "code", "cert", "symbol", "ticker", "isin"];
const ENOUGH_TO_TRUST: usize = 20;
/// Well within what an index can hold.
const MOST_BYTES: usize = 1000;

/// `count` is the number of rows.
pub fn choose(plan: &Plan, profiles: &[Profile], count: usize) -> Option<usize> {
    let is_fit = |column: &Column, profile: &Profile| {
        let is_scalar = !column.is_list && matches!(column.kind, Type::Text | Type::Integer | Type::Url);
        let is_whole = profile.filled == count && !profile.has_placeholders();
        is_scalar && is_whole && profile.is_unique() && profile.longest <= MOST_BYTES
    };
    let find = |test: &dyn Fn(usize, &Column) -> bool| {
        let mut columns = plan.columns.iter().zip(profiles).enumerate();
        columns.position(|(place, (column, profile))| is_fit(column, profile) && test(place, column))
    };
    // One day's prices have each product once, and the next day's have it again.
    let is_dated = plan.columns.first().is_some_and(|first| first.kind.is_time());
    let has_dates = plan.columns.iter().any(|column| column.kind.is_time());
    let is_trusted = |place: usize, column: &Column| match place {
        0 if !has_dates || has_word(&column.name, &["id", "uuid"]) => true,
        _ => count >= ENOUGH_TO_TRUST && plan.later.is_none() && !is_dated,
    };
    let is_own = |column: &Column, name: &str| column.name == name && (!is_dated || name.ends_with("id"));
    find(&|_, column| column.is_of_page_url())
        .or_else(|| IDENTIFIERS.iter().find_map(|name| find(&|_, column| is_own(column, name))))
        .or_else(|| find(&|place, column| has_word(&column.name, REFERENCES) && is_trusted(place, column)))
}
