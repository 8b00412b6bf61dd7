//! The manual's steps for moving a private cluster, typed as they are written.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::postgres_18::newer_programs;
use crate::support::{Outcome, Project, Standalone, postgres_programs};

/// Two rows are loaded and summed, and a third is on the site.
fn in_use() -> Standalone {
    let project = Standalone::new("shop");
    fs::create_dir(project.folder.join("derived")).unwrap();
    fs::write(project.folder.join("derived/odd.sql"), "SELECT id FROM shop.items WHERE id::int % 2 = 1").unwrap();
    project.creel("run", 0);
    project.site.json("/items", r#"[{"id": 1}, {"id": 2}, {"id": 3}]"#);
    project
}

/// Runs the manual's block that has `example` in it, with `actual` in its place.
fn follow(project: &Standalone, example: &str, actual: &str) {
    let manual = include_str!("../../../docs/operations.md");
    let block = manual.split("```").find_map(|part| part.strip_prefix("sh").filter(|sh| sh.contains(example))).unwrap();
    let creel = Path::new(env!("CARGO_BIN_EXE_creel")).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.args(["-ec", &block.replace(example, actual)]).current_dir(&project.folder).envs(project.variables.clone());
    shell.env("PATH", format!("{creel}:{}:{}", postgres_programs(), std::env::var("PATH").unwrap()));
    Outcome::of(shell.env_remove("CREEL_DATABASE_URL").env_remove("CREEL_STORE_URL"), 0);
}

fn goes_on(project: &Standalone) {
    assert_eq!(project.value("select count(*) from shop.items_history"), "2");
    project.creel("run", 0).prints("1 inserted");
    assert_eq!(project.value("select string_agg(id, ' ' order by id) from derived.odd"), "1 3");
    project.creel("reparse shop", 0);
    assert_eq!(project.value("select count(*) from shop.items_history"), "3");
}

#[test]
fn to_a_newer_postgres() {
    let mut project = in_use();
    follow(&project, "/usr/lib/postgresql/18/bin", newer_programs());
    project.variables.push(("CREEL_POSTGRES_BIN", newer_programs().into()));
    assert!(project.value("current_setting('server_version')").starts_with("18"));
    goes_on(&project);
}

#[test]
fn to_a_server() {
    let (mut project, server) = (in_use(), Project::new());
    follow(&project, "postgres://creel@db.example/warehouse", &format!("'{}'", server.database));
    project.variables.push(("CREEL_DATABASE_URL", server.database.clone().into()));
    goes_on(&project);
    assert_eq!(server.value("SELECT count(*) FROM shop.items"), "3");
}
