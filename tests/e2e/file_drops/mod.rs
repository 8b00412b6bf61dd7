//! Files that are dropped in a folder.

mod arrivals;
mod copies;
mod half_written;
mod names;

use std::io::Write;

use flate2::write::GzEncoder;

use crate::support::Project;

pub const ITEMS: &str = "SELECT id, amount FROM shop.items ORDER BY 1, 2";

/// One kind of file and one table, each with these further keys.
pub fn dropping(pattern: &str, page: &str, table: &str) -> Project {
    Project::with_source(&format!(
        "[pages.file]\nstart = ['{pattern}']\n{page}\n[tables.items]\npage = 'file'\n{table}\n[tables.items.columns]\n\
         id = {{ field = 'id' }}\namount = {{ field = 'amount', type = 'integer' }}\n"
    ))
}

fn in_drop(table: &str) -> Project {
    dropping("file:drop/*", "", table)
}

/// Records are parted by spaces.
pub fn csv(records: &str) -> String {
    ["id,amount"].into_iter().chain(records.split_whitespace()).map(|line| format!("{line}\n")).collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(bytes.as_ref()).unwrap();
    packed.finish().unwrap()
}

#[track_caller]
fn deliver(project: &Project, name: &str, records: &str) {
    project.write(&format!("drop/{name}"), csv(records));
    project.creel("run", 0);
}

/// With the files out of reach, an empty database comes back with the same runs, rows and history.
#[track_caller]
fn assert_rebuilds(project: &mut Project) {
    let state = |project: &Project| {
        let runs =
            "(SELECT id, status, pages_ok, pages_failed, rows_read, rows_inserted, rows_duplicate FROM creel.runs)";
        ["shop.items_history", runs].map(|table| project.rows(&format!("SELECT t::text FROM {table} t ORDER BY 1")))
    };
    let (before, drop, away) = (state(project), project.path("drop"), project.path("away"));
    std::fs::rename(&drop, &away).unwrap();
    project.lose_database();
    project.creel("reparse shop", 0);
    assert_eq!(state(project), before);
    std::fs::rename(away, drop).unwrap();
}
