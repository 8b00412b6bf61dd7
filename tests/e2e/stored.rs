//! The archives and databases that earlier releases stored, in `fixtures/stored/`, open whole.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::{Outcome, Project, Site, postgres_program};

const SOURCES: [&str; 4] = ["shop", "orders", "till", "depot"];

fn restored(release: &str) -> Project {
    let (project, stored) = (Project::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/stored"));
    Outcome::of(Command::new("cp").arg("-R").arg(stored.join(release).join(".")).arg(project.path("")), 0);
    let mut psql = postgres_program("psql");
    Outcome::of(
        psql.args(["-X", "-v", "ON_ERROR_STOP=1", &project.database, "-f"]).arg(project.path("warehouse.sql")),
        0,
    );
    project
}

/// All that a rebuild promises to give again. A later engine has another parser version.
fn contents(project: &Project) -> Vec<Vec<String>> {
    let tables = ["shop.products_history", "orders.orders_history", "till.sales", "depot.stock_history"];
    let tables =
        tables.map(|table| format!("SELECT (to_jsonb(t) - '_parser_version')::text FROM {table} t ORDER BY 1"));
    let ledger = [
        "SELECT source, id, status, started_at, window_end, pages_ok, rows_read, rows_deleted FROM creel.runs ORDER BY 1, 2",
        "SELECT source, run_id, url, fetched_at, status, verdict, raw_key FROM creel.fetches ORDER BY 1, 2, 3",
        "SELECT id, reason, raw_value, status FROM creel.rejects ORDER BY 1",
        "SELECT decided_at, action, subject, note FROM creel.audit_log ORDER BY 1",
        "SELECT source, value, run_id FROM creel.watermarks",
    ];
    let all = Vec::from_iter(tables.iter().map(String::as_str).chain(ledger).map(|sql| project.rows(sql)));
    assert!(all.iter().all(|rows| !rows.is_empty()));
    all
}

#[test]
fn the_first_format_is_rebuilt_over_its_database_and_without_it() {
    let mut project = restored("1");
    let stored = contents(&project);
    for source in SOURCES {
        project.creel(&format!("raw verify {source}"), 0);
        project.creel(&format!("reparse {source}"), 0);
    }
    assert_eq!(contents(&project), stored);
    project.lose_database();
    SOURCES.iter().for_each(|source| drop(project.creel(&format!("reparse {source}"), 0)));
    assert_eq!(contents(&project), stored);
}

#[test]
fn the_first_format_is_run_on_from_where_it_stood() {
    let (project, site) = (restored("1"), Site::new());
    for path in ["sources/shop.toml", "sources/orders.toml"] {
        let source = std::fs::read_to_string(project.path(path)).unwrap();
        project.write(path, source.replace("http://127.0.0.1:8471", &site.url("")));
    }
    let products = [("a", "£1.95", "top"), ("b", "£2", "top"), ("c", "£3", "low"), ("g", "£50", "low")];
    let listed = products.map(|(sku, _, shelf)| format!("<li><a href='/p/{sku}'>{sku}</a> <b>{shelf}</b>"));
    site.html("/", &listed.concat());
    for (sku, price, _) in products {
        site.html(&format!("/p/{sku}"), &format!("<h1>Basket “{sku}”</h1><p class=sku>{sku}<p class=price>{price}"));
    }
    site.json("/orders?from=2026-01-04", &json!([{ "id": 4, "sku": "a", "at": "2026-01-04T10:00:00Z" }]).to_string());
    project.write("drop/third.csv", "sku,amount\nc,3\n");

    project.creel("run orders --end 2026-01-05", 0);
    project.creel("run shop till", 0);
    let prices = project.rows("SELECT price FROM shop.products_history WHERE sku = 'a' ORDER BY _valid_from");
    assert_eq!(prices, ["1.50", "1.75", "1.95"]);
    assert_eq!(project.value("SELECT value FROM creel.watermarks"), "2026-01-05T00:00:00Z");
    assert_eq!(project.value("SELECT count(*), sum(amount) FROM till.sales"), "4|8.00");
    assert_eq!(project.rows("SELECT * FROM derived.shelves ORDER BY 1"), ["low|2|53", "top|2|3.95"]);
    assert_eq!(project.rows("SELECT * FROM derived.last_orders ORDER BY 1"), ["a|4", "b|3"]);
    project.creel("report", 0);
}
