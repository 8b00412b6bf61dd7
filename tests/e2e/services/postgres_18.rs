//! What only a newer Postgres has.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{Outcome, Standalone};

pub fn newer_programs() -> &'static str {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/target/postgres18/bin");
    assert!(Path::new(folder).exists(), "no Postgres 18; run `just test-services`");
    folder
}

fn on_newer(mut project: Standalone) -> Standalone {
    project.variables.push(("CREEL_POSTGRES_BIN", newer_programs().into()));
    project
}

fn write(project: &Standalone, statements: &str) {
    let url = project.creel("db url", 0).stdout;
    Outcome::of(Command::new(format!("{}/psql", newer_programs())).args(["-X", url.trim(), "-c", statements]), 0);
}

#[test]
fn a_virtual_column_which_triggers_see_as_null_is_derived_rightly() {
    let project = on_newer(Standalone::empty("shop"));
    fs::create_dir(project.folder.join("derived")).unwrap();
    fs::write(project.folder.join("derived/sums.sql"), "SELECT twice, count(*) AS n FROM t GROUP BY twice").unwrap();
    write(&project, "CREATE TABLE t (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) VIRTUAL)");
    write(&project, "INSERT INTO t VALUES (1)");
    project.creel("refresh", 0);
    write(&project, "UPDATE t SET id = 4");
    project.creel("refresh", 0);
    assert_eq!(project.value("select string_agg(twice || 'x' || n, ' ') from derived.sums"), "8x1");
}

#[test]
fn a_roles_timeouts_do_not_end_a_slow_load() {
    let project = on_newer(Standalone::new("shop"));
    project.creel("run", 0);
    write(
        &project,
        "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3); RETURN NEW; END';
         CREATE TRIGGER slow BEFORE INSERT ON shop.items FOR EACH ROW EXECUTE FUNCTION slow();
         ALTER ROLE CURRENT_USER SET transaction_timeout = '2s'; ALTER ROLE CURRENT_USER SET statement_timeout = '2s'",
    );
    project.site.json("/items", r#"[{"id": 1}, {"id": 2}, {"id": 3}]"#);
    project.creel("run", 0).prints("1 inserted");
}
