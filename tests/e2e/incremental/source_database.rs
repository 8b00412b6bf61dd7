//! A real database changes at random while runs are killed at random. A full pass then makes the warehouse equal it.
//!
//! `CREEL_SEEDS=100` tries more histories than CI has time for.

use std::time::{Duration, Instant};

use fastrand::Rng;
use jiff::Timestamp;

use crate::support::{Project, Session, eventually};

const SEEDS: u64 = 2;
const ROUNDS: i64 = 14;
const ORDERS: &str = "SELECT id, amount, note, updated_at FROM";

const SOURCE: &str = r#"
[incremental]
start = 2020-01-01
lookback = "1s"

[gates]
max_removed = "100%"

[pages.orders]
database = "${file:address}"
query = "SELECT * FROM orders WHERE updated_at >= ${start} AND updated_at < ${end}"
slice_by = "id"
slice_size = 25

[tables.orders]
page = "orders"
key = "id"
load = "snapshot"

[tables.orders.columns]
id = { field = "id", type = "integer" }
amount = { field = "amount", type = "decimal" }
note = { field = "note", optional = true }
updated_at = { field = "updated_at", type = "timestamp" }
"#;

#[test]
fn after_late_commits_silent_changes_and_kills_a_full_pass_equals_the_source() {
    let seeds = 0..std::env::var("CREEL_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let mended: Vec<String> = seeds.map(check).collect();
    // A history in which the steps missed nothing would pass too.
    assert!(mended.iter().any(|kinds| kinds == "t|t"), "{mended:?}");
}

/// Gives whether the full passes changed rows, and whether they removed any.
fn check(seed: u64) -> String {
    let (mut random, source, mut project) = (Rng::with_seed(seed), Project::new(), Project::with_source(SOURCE));
    project.write("address", &source.database);
    source.rows(
        "CREATE TABLE orders (id bigserial PRIMARY KEY, amount numeric(38, 10), note text, updated_at timestamptz DEFAULT now());
         INSERT INTO orders (amount) SELECT n / 7.0 FROM generate_series(1, 200) n",
    );
    let (mut open, mut watermarks, mut a_run_takes) = (Vec::new(), Vec::new(), Duration::from_millis(300));
    for round in 0..ROUNDS {
        (0..random.usize(1..6)).for_each(|_| change(&source, &mut open, &mut random));
        if round == ROUNDS / 2 {
            project.edit("[incremental]", "[incremental]\nfull_every = '1s'");
        }
        if random.bool() {
            let mut run = project.spawn("run");
            // Any moment is a fair one, so this sleep decides no result.
            std::thread::sleep(a_run_takes.mul_f64(random.f64()));
            run.kill().unwrap();
            run.wait().unwrap();
        } else {
            let began = Instant::now();
            run(&project);
            a_run_takes = began.elapsed();
            let mark = project.value("SELECT value FROM creel.watermarks");
            watermarks.push(mark.parse::<Timestamp>().unwrap());
        }
    }
    assert!(watermarks.is_sorted(), "seed {seed}: {watermarks:?}");
    open.into_iter().for_each(commit);
    project.edit("full_every = '1s'", "full_every = '1ms'");
    // The first may only finish a pass that began before the last changes.
    (0..2).for_each(|_| run(&project));

    let history = "SELECT h::text FROM shop.orders_history h ORDER BY 1";
    let loaded = (project.rows(&format!("{ORDERS} shop.orders ORDER BY id")), project.rows(history));
    assert_eq!(loaded.0, source.rows(&format!("{ORDERS} orders ORDER BY id")), "seed {seed}");
    assert_eq!(project.value("SELECT count(*) FROM creel.runs WHERE status = 'running'"), "0", "seed {seed}");
    let watermark = project.value("SELECT value, run_id FROM creel.watermarks");
    project.lose_database();
    project.creel("reparse shop", 0);
    assert_eq!(project.rows(history), loaded.1, "seed {seed}");
    assert_eq!(project.value("SELECT value, run_id FROM creel.watermarks"), watermark, "seed {seed}");
    project.value("SELECT sum(rows_updated) > 0, sum(rows_deleted) > 0 FROM creel.runs WHERE pass = 'full'")
}

/// `open` holds the transactions that have written a row and are yet to commit.
fn change(source: &Project, open: &mut Vec<Session>, random: &mut Rng) {
    let (some, amount) = (format!("id % 23 = {}", random.u8(0..23)), random.u64(..));
    let insert = format!(
        "INSERT INTO orders (amount, note) SELECT {amount}.0123456789, 'é\"' || n FROM generate_series(1, 9) n"
    );
    match random.u8(0..6) {
        0 => drop(source.rows(&insert)),
        1 => drop(source.rows(&format!("UPDATE orders SET amount = {amount}, updated_at = now() WHERE {some}"))),
        2 => drop(source.rows(&format!("UPDATE orders SET note = 'silent {amount}' WHERE {some}"))),
        3 => drop(source.rows(&format!("DELETE FROM orders WHERE {some}"))),
        4 => {
            let mut late = source.session();
            late.rows(&format!("BEGIN; {insert}")).unwrap();
            open.push(late);
        }
        _ => open.pop().into_iter().for_each(commit),
    }
}

fn commit(mut session: Session) {
    session.rows("COMMIT").unwrap();
}

/// A killed run holds the source until Postgres has noticed.
fn run(project: &Project) {
    eventually("the source is free", || {
        let output = project.command(&["run"]).output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 4)), "{output:?}");
        output.status.success()
    });
}
