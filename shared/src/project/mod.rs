//! A user's project: `creel.toml` and `sources/*.toml`.
//!
//! Each file is read once into validated types, with its selectors compiled, so later code cannot meet
//! a bad one. Reading goes on past a mistake, so that one pass reports them all.

mod auth;
mod column;
mod fetch;
mod field_name;
mod file_layout;
mod follow;
mod gates;
mod headers;
mod language;
mod mask_key;
mod names;
mod origins;
mod page;
mod page_format;
mod paging;
mod pattern;
mod problem;
mod quantity;
mod query;
mod request_body;
mod rows;
mod selector;
mod settings;
mod source;
mod start;
mod store_address;
mod table;
mod template;
mod toml_file;
mod xpath;

use std::io::ErrorKind;
use std::path::Path;

pub use auth::{Auth, AuthHost, AuthKind, OAuth2};
pub use column::{Column, DecimalMark, Mask, OnViolation, Rules, TimeFormat};
pub use fetch::FetchSettings;
pub use field_name::FieldName;
pub use file_layout::{FileLayout, Sheet};
pub use follow::Follow;
pub use gates::Gates;
pub use headers::Header;
pub use language::{Language, Meaning};
pub use page::{End, Page};
pub use page_format::{PageFormat, media_type};
pub use paging::{Next, Paginate, Paging};
pub use pattern::Compiled;
pub use problem::{Place, Problem, Problems};
pub use quantity::{Rate, Share};
pub use query::percent_encode;
pub use request_body::RequestBody;
pub use rows::{Level, Rows};
pub use selector::{Find, Meta, Outside, Selector, TextKind, schema_name};
pub use settings::{DatabaseUrl, Settings};
pub use source::Source;
pub use start::StartFile;
pub use store_address::{BucketAddress, Cloud, StoreAddress, StoreCredentials};
pub use table::{Load, Table};
pub use template::{Part, Template};
pub use toml_file::{Literal, LiteralKind};
pub use xpath::XPath;

const SOURCES: &str = "sources";

/// Reads every source of the project in `dir`, in name order. Each gives itself or its problems.
pub fn read_sources(dir: &Path) -> Vec<Result<Source, Problems>> {
    let listed = std::fs::read_dir(dir.join(SOURCES)).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect::<Result<Vec<_>, _>>()
    });
    let mut files = match listed {
        Ok(files) => files,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return vec![Err(Problems::of_file(SOURCES, error))],
    };
    files.sort();
    // Editors and macOS leave hidden files beside the real ones.
    let visible = files.iter().filter(|file| !file.starts_with('.'));
    visible
        .filter_map(|file| {
            let (name, _) = file.rsplit_once('.').filter(|(_, ending)| ending.eq_ignore_ascii_case("toml"))?;
            let path = format!("{SOURCES}/{file}");
            let bytes = std::fs::read(dir.join(&path)).map_err(|error| Problems::of_file(&path, error));
            Some(bytes.and_then(|bytes| Source::read_in(dir, name, &path, &bytes)))
        })
        .collect()
}
