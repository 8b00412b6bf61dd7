//! Values on their way from a listing to the pages that it links to. Each reads there as it would have here.
//!
//! What a text alone would lose is kept beside it, under a name that no source can use.

use std::borrow::Cow;
use std::collections::BTreeMap;

use creel_shared::project::Selector;
use creel_shared::reading::Carry;

use crate::item::Item;
use crate::select::{Scope, Selection};
use crate::text::Text;

/// The value was JSON, and no string: `1.299` is a number with a decimal point.
const JSON: &str = ":json";
/// It was a sheet's date.
const TIME: &str = ":time";
/// Where its digits ran across elements.
const SEAMS: &str = ":seams";

/// An absent value is left out.
pub fn read(selection: &Selection, row: &Scope, selectors: &BTreeMap<String, Selector>) -> Result<Carry, String> {
    let mut carry = Carry::new();
    for (name, selector) in selectors {
        let Some(found) = selection.mapped_value(row, selector) else { continue };
        let item =
            found.map_err(|unreadable| format!("`carry.{name}` cannot be read: {}", unreadable.refusal.detail))?;
        let text = item.text();
        let text = text.part(0..text.as_str().len());
        if text.as_str().is_empty() {
            continue;
        }
        if matches!(&item, Item::Json(value) if !value.is_string()) {
            carry.insert(format!("{name}{JSON}"), String::new());
        } else if let Item::Time(_) = item {
            carry.insert(format!("{name}{TIME}"), String::new());
        } else if text.has_seam() {
            let seams: Vec<String> = text.seams().iter().map(usize::to_string).collect();
            carry.insert(format!("{name}{SEAMS}"), seams.join(" "));
        }
        carry.insert(name.clone(), text.as_str().to_owned());
    }
    Ok(carry)
}

pub fn item<'a>(carry: &'a Carry, name: &str) -> Option<Item<'a>> {
    let text = carry.get(name)?;
    if carry.contains_key(&format!("{name}{JSON}"))
        && let Ok(value) = serde_json::from_str(text)
    {
        return Some(Item::Json(Cow::Owned(value)));
    }
    if carry.contains_key(&format!("{name}{TIME}")) {
        return Some(Item::Time(text.clone()));
    }
    let seams = carry.get(&format!("{name}{SEAMS}")).into_iter().flat_map(|seams| seams.split(' '));
    Some(Item::Text(Text::new(text.as_str()).with_seams(seams.filter_map(|seam| seam.parse().ok()).collect())))
}
