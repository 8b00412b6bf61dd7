//! A user's project: `creel.toml` and `sources/*.toml`.
//!
//! Each file is read once into validated types, with its selectors compiled, so later code cannot meet
//! a bad one. Reading goes on past a mistake, so that one pass reports them all.

mod alerts;
mod alerts_text;
mod auth;
mod checks;
mod checks_file;
mod checks_sql;
mod column;
mod css;
mod database;
mod database_sql;
mod drop_glob;
mod drop_pattern;
mod expression;
mod extends;
mod fetch;
mod field_name;
mod file_layout;
mod follow;
mod gates;
mod headers;
mod incremental;
mod language;
mod mask_key;
mod member;
mod meta;
mod names;
mod origins;
mod overriding;
mod page;
mod page_format;
mod page_graph;
mod paging;
mod parser_text;
mod pattern;
mod pointer;
mod problem;
mod quantity;
mod query;
mod request_body;
mod rows;
mod rule;
mod schedule;
mod selector;
mod settings;
mod slot;
mod source;
mod start;
mod store_address;
mod submission;
mod table;
mod template;
mod temporal;
mod toml_file;
mod toml_tree;
mod trailer;
mod var_encoding;
mod vars;
mod window_edges;
mod xpath;

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;

pub use alerts::{Audience, Channel, Medium};
pub use alerts_text::{LateText, LateUrl, is_loopback};
pub use auth::{Auth, AuthHost, AuthKind, OAuth2};
pub use checks::{Arrival, Check, CheckKind, CheckTest, DailyRows, Severity};
pub use checks_sql::CheckSql;
pub use column::{Column, DecimalMark, Mask, OnViolation, Rules, TimeFormat};
pub use css::CssSelector;
pub use database::Query;
pub use database_sql::{Piece, Statement};
pub use drop_glob::Glob;
pub use drop_pattern::{DropFolder, DropPattern, Search};
pub use expression::{Expression, FILTERS, Input, TESTS};
pub use fetch::FetchSettings;
pub use field_name::FieldName;
pub use file_layout::{FileLayout, Sheet};
pub use follow::Follow;
pub use gates::Gates;
pub use headers::Header;
pub use incremental::{Axis, Cursor, Incremental, read_time};
pub use language::{Language, Meaning};
pub use member::MemberPattern;
pub use meta::Meta;
pub use names::check_derived_name;
pub use page::{End, Page};
pub use page_format::{PageFormat, media_type};
pub use paging::{Next, Paginate, Paging};
pub use pattern::Compiled;
pub use problem::{Place, Problem, Problems};
pub use quantity::{Rate, Share, read_duration};
pub use query::percent_encode;
pub use request_body::{BodyKind, RequestBody};
pub use rows::{Level, Rows};
pub use rule::{Rule, Ruling};
pub use schedule::Schedule;
pub use selector::{Find, Outside, Selector, TextKind, js_path, schema_name};
pub use settings::{DatabaseUrl, Settings, names_a_root};
pub use slot::Slot;
pub use source::Source;
pub use start::{Start, StartFile};
pub use store_address::{BucketAddress, Cloud, StoreAddress, StoreCredentials};
pub use submission::{Enctype, Entry, FieldValue, Submission};
pub use table::{Load, Table};
pub use template::{Given, Part, Template};
pub use temporal::{Temporal, TemporalServer, Tls};
pub use toml_file::{Literal, LiteralKind};
pub use xpath::XPath;

const SOURCES: &str = "sources";

/// Reads every source of the project in `dir`, in name order. Each gives itself or its problems.
pub fn read_sources(dir: &Path) -> Vec<Result<Source, Problems>> {
    let mut sources = match source_paths(dir) {
        Ok(paths) => Vec::from_iter(paths.iter().map(|path| read_source(dir, path))),
        Err(problems) => vec![Err(problems)],
    };
    point_out_templates(&mut sources);
    sources
}

/// The source files of the project in `dir`, relative to it and in name order.
pub fn source_paths(dir: &Path) -> Result<Vec<String>, Problems> {
    let listed = std::fs::read_dir(dir.join(SOURCES)).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect::<Result<Vec<_>, _>>()
    });
    let mut files = match listed {
        Ok(files) => files,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return Err(Problems::of_file(SOURCES, error)),
    };
    files.sort();
    let is_toml = |file: &str| file.rsplit_once('.').is_some_and(|(_, ending)| ending.eq_ignore_ascii_case("toml"));
    // Editors and macOS leave hidden files beside the real ones.
    let visible = files.iter().filter(|file| !file.starts_with('.') && is_toml(file));
    Ok(visible.map(|file| format!("{SOURCES}/{file}")).collect())
}

/// Reads one of [`source_paths`].
pub fn read_source(dir: &Path, path: &str) -> Result<Source, Problems> {
    let name = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    let bytes = std::fs::read(dir.join(path)).map_err(|error| Problems::of_file(path, error))?;
    Source::read_in(dir, &name, path, &bytes)
}

/// A file that fails by itself and works beneath another is probably a template in the wrong folder.
fn point_out_templates(sources: &mut [Result<Source, Problems>]) {
    let extended = sources.iter().flatten().flat_map(|source| source.templates.iter().map(move |file| (file, source)));
    let extended: HashMap<_, _> = extended.map(|(file, source)| (file.clone(), source.path.clone())).collect();
    for Problems(problems) in sources.iter_mut().filter_map(|source| source.as_mut().err()) {
        let own = problems.first().map(|first| first.place.read_for.first().unwrap_or(&first.place.file));
        if let Some((file, user)) = own.and_then(|file| extended.get_key_value(file)) {
            problems.push(Place::at(file, None).problem(format!(
                "every file in {SOURCES}/ is run as a source; if this one is only a template, as for {user}, \
                 move it to templates/"
            )));
        }
    }
}
