//! Derived tables under a running scheduler.

use super::{EVERY_SECOND, Scene};
use crate::support::eventually;

#[test]
fn every_alone_can_be_scheduled_and_brings_the_tables_around_it() {
    let scene = Scene::new(&[]);
    let project = &scene.project;
    project.rows("CREATE TABLE t AS SELECT 1 AS n");
    project.write("derived/below.sql", "TABLE t");
    project.creel("schedule", 2).complains("`-- every: 5m`");
    project.write("derived/often.sql", "-- every: 200ms\nTABLE derived.below");
    project.write("derived/above.sql", "TABLE derived.often");
    project.write("derived/hourly.sql", "-- every: 1h\nTABLE derived.often");
    project.write("derived/failing.sql", "-- every: 200ms\nSELECT n / 0 FROM t");
    let mut service = scene.start("schedule");
    service.await_text("derived.hourly: full");
    project.write("derived/above.sql", "SELECT now()");
    service.await_text("derived/above.sql:1: `now`");
    project.rows("INSERT INTO t VALUES (2)");
    eventually("the row reaches the top", || project.value("SELECT sum(n) FROM derived.above") == "3");
    assert_eq!(project.value("SELECT sum(n) FROM derived.hourly"), "1");
    assert!(service.count("cannot refresh derived.failing") < service.count("derived.often: "));

    std::fs::remove_file(project.path("derived/above.sql")).unwrap();
    project.write("derived/added.sql", "SELECT 1");
    service.await_text("derived.added: full");
    service.await_text("derived.above has no file any more");
    service.stop();
}

#[test]
fn runs_are_followed_by_refreshes_and_never_wait_for_one() {
    let scene = Scene::new(&[("shop", EVERY_SECOND)]);
    let project = &scene.project;
    project.write("derived/ids.sql", "SELECT id FROM shop.items");
    let mut service = scene.start("schedule --json");
    service.await_text("derived.ids: full");
    let mut session = project.session();
    session.rows("BEGIN; LOCK derived.ids IN SHARE MODE").unwrap();
    scene.site.json("/shop", r#"[{"id": 2}]"#);
    scene.await_more("shop", 3);
    drop(session);
    eventually("the new row is derived", || project.value("SELECT count(*) FROM derived.ids") == "2");
    service.stop();
    assert!(!service.stdout().contains("ids"));
}
