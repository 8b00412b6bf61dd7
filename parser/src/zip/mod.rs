//! The files in a zip, each read as a body of its own.
//!
//! A member's name is only ever text, and nothing is written to disk. A member is given only once it is known to
//! be whole, and to fit in what is left of `max_body`.

mod directory;
pub mod tables;

use creel_shared::payload::Payload;
use creel_shared::project::{Find, Meta, Table};
use creel_shared::text::excerpt;

use crate::body::{Body, Loaded};
use crate::format::Needs;
use crate::select::Selection;
pub use directory::Directory;

pub struct Member {
    name: String,
    payload: Payload,
}

/// A table that only has `meta` columns about the response gives a row for the zip itself.
pub fn reads_members(table: &Table) -> bool {
    let mut leaves = table.columns.iter().flat_map(|column| column.selector.leaves());
    !table.member.is_empty()
        || table.rows.is_given()
        || leaves.any(|leaf| leaf.reads_body() || matches!(leaf.find, Find::Meta(Meta::Member)))
}

impl Member {
    /// Parses it for `look`, in the format that its name or the table's selectors call for.
    pub fn select<T>(
        &self,
        table: &Table,
        zip: &Selection,
        look: impl FnOnce(&Selection) -> Result<T, String>,
    ) -> Result<T, String> {
        let (page, needs) = (zip.body.page, Needs::of(zip.body.page, [table].into_iter()));
        let within = |body: &Body| {
            let mut selection = zip.of_body(body);
            selection.member = Some(&self.name);
            look(&selection)
        };
        if !needs.text {
            return within(zip.body);
        }
        let loaded = Loaded::of_member(page, needs, &self.name, &self.payload).map_err(|why| why.to_string());
        let read = loaded.and_then(|loaded| match Body::parse(page, zip.fetch.final_url(), &loaded) {
            body if body.is_zip() => Err("a zip within a zip is not read".to_owned()),
            // The advice to set `format` is for pages.
            body => match body.misfit(needs) {
                Some(why) => Err(why.split("; set format").next().unwrap_or_default().to_owned()),
                None => within(&body),
            },
        });
        read.map_err(|why| about(&self.name, &why))
    }
}

fn about(name: &str, what: &str) -> String {
    format!("in the member {}, {what}", excerpt(name))
}
