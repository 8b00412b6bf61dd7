//! However a source's runs reach the database, the tables, history and lineage are those of a plain model.
//!
//! `CREEL_SEEDS=100` tries more histories than CI has time for.

mod history;
mod model;

use std::path::Path;

use self::history::{Day, Shape};
use self::model::Model;
use crate::support::Project;

const SEEDS: u64 = 3;

#[test]
fn upsert_tables_follow_the_model() {
    check("upsert", true);
}

#[test]
fn snapshot_tables_follow_the_model() {
    check("snapshot", true);
}

#[test]
fn partition_tables_follow_the_model() {
    check("partition", true);
}

#[test]
fn partition_tables_with_no_key_follow_the_model() {
    check("partition", false);
}

#[test]
fn append_tables_follow_the_model() {
    check("append", false);
}

#[test]
fn by_page_tables_follow_the_model() {
    check("by_page", false);
}

fn check(load: &'static str, is_keyed: bool) {
    let mut runs = Vec::new();
    for seed in 0..std::env::var("CREEL_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap()) {
        // The first seeds meet each option, and later ones their combinations.
        let (has_order, has_untracked) = (is_keyed && seed % 2 == 1, is_keyed && seed % 3 == 2);
        let shape = Shape { load, is_keyed, has_order, has_untracked, has_history: seed % 5 != 4 };
        let mut random = fastrand::Rng::with_seed(seed * 100 + load.len() as u64 + u64::from(is_keyed) * 50);
        runs.extend(check_history(&format!("seed {seed}, {shape:?}"), shape, &history::make(&mut random), &mut random));
    }
    // Histories in which nothing happens would pass too.
    for status in ["succeeded", "partial", "held"] {
        assert!(runs.iter().any(|run| run.contains(status)), "no run is {status}: {runs:?}");
    }
    let removes = !matches!(load, "upsert" | "append");
    assert_eq!(runs.iter().any(|run| !run.ends_with("|0")), removes, "removals: {runs:?}");
}

/// Gives each run's status and counts, as loaded in order.
fn check_history(case: &str, shape: Shape, days: &[Day], random: &mut fastrand::Rng) -> Vec<String> {
    // Each day is crawled into a store of its own, so that it can be delivered without the others.
    let crawled = tempfile::tempdir().unwrap();
    let store = |day: &Day| crawled.path().join(day.id.to_string());
    days.iter().for_each(|day| day.archive(&store(day)));
    let deliver = |project: &Project, day: &Day| {
        copy(&store(day), &project.path(".creel/raw"));
        load(project, &[]);
    };

    let mut in_order = Project::with_source(&shape.source());
    let mut model = Model::new(shape);
    for day in days {
        deliver(&in_order, day);
        model.load(day, false);
        assert_matches(&format!("{case}, in order up to {}", day.id), &in_order, &model);
    }
    let expected = everything(&in_order, shape);
    load(&in_order, &[]);
    assert_eq!(everything(&in_order, shape), expected, "{case}, loaded twice");

    let shuffled = Project::with_source(&shape.source());
    let mut order: Vec<&Day> = days.iter().collect();
    random.shuffle(&mut order);
    order.iter().for_each(|day| deliver(&shuffled, day));
    assert_eq!(everything(&shuffled, shape), expected, "{case}, shuffled");

    let writes = "SELECT ctid, xmin FROM shop.items ORDER BY 1";
    let written = in_order.rows(writes);
    in_order.creel("reparse shop", 0);
    assert_eq!((everything(&in_order, shape), in_order.rows(writes)), (expected.clone(), written), "{case}, reparsed");
    if shape.has_history && !shape.has_untracked {
        let start = days[random.usize(1..days.len())].id.start();
        in_order.command(&["reparse", "shop", "--start", &start.to_string()]).output().unwrap();
        assert_eq!(everything(&in_order, shape), expected, "{case}, reparsed from {start}");
    }

    let runs = model.runs();
    let accepted = model.held().first().copied();
    if let Some(run) = accepted {
        load(&in_order, &["--accept", &run.to_string()]);
        model = Model::new(shape);
        days.iter().for_each(|day| model.load(day, day.id == run));
        assert_matches(&format!("{case}, with {run} accepted"), &in_order, &model);
    }
    let expected = everything(&in_order, shape);
    in_order.lose_database();
    in_order.creel("reparse shop", 0);
    assert_eq!(everything(&in_order, shape), expected, "{case}, rebuilt with {accepted:?} accepted");
    runs
}

/// Partial and held runs give their exits, which the statuses in the ledger stand for here.
fn load(project: &Project, flags: &[&str]) {
    let output = project.command(&[&["load", "shop"], flags].concat()).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0 | 1 | 3)) && !stderr.contains("error: "), "{stderr}");
}

fn assert_matches(case: &str, project: &Project, model: &Model) {
    let second = |column: &str| format!("extract(epoch FROM {column})::bigint");
    let row = format!("id, shelf, price, stamp, note, _url, _run_id, {}", second("_fetched_at"));
    let sorted = |sql: String| {
        let mut rows = project.rows(&sql);
        rows.sort();
        rows
    };
    assert_eq!(sorted(format!("SELECT {row} FROM shop.items")), model.current(), "{case}: rows");
    if model.shape.has_history {
        let history =
            format!("SELECT {row}, {}, {} FROM shop.items_history", second("_valid_from"), second("_valid_to"));
        assert_eq!(sorted(history), model.history(), "{case}: history");
    }
    let counts = "rows_read, rows_inserted, rows_updated, rows_unchanged, rows_duplicate, rows_rejected, rows_deleted";
    assert_eq!(sorted(format!("SELECT id, status, {counts} FROM creel.runs")), model.runs(), "{case}: runs");
    let unbalanced = "SELECT id FROM creel.runs WHERE status IN ('succeeded', 'partial') AND rows_read <>
        rows_inserted + rows_updated + rows_unchanged + rows_duplicate + rows_filtered + rows_rejected";
    assert_eq!(project.rows(unbalanced), [""; 0], "{case}: counts");
}

/// Every column of every table that is a function of the archive.
fn everything(project: &Project, shape: Shape) -> Vec<Vec<String>> {
    let history = shape.has_history.then_some("shop.items_history");
    let tables = ["shop.items", "creel.runs", "creel.fetches", "creel.rejects", "creel.audit_log"].into_iter();
    tables.chain(history).map(|table| project.rows(&format!("SELECT t::text FROM {table} t ORDER BY 1"))).collect()
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        std::fs::copy(from, to).unwrap();
        return;
    }
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap() {
        let name = entry.unwrap().file_name();
        copy(&from.join(&name), &to.join(&name));
    }
}
