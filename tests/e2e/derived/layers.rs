//! Which derived tables a command refreshes, and in what order.

use crate::support::{Api, Outcome, Project, Site};

fn define(project: &Project, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, text)| project.define(name, text));
}

/// The tables that it says it refreshed, in order.
fn told(outcome: &Outcome) -> String {
    let names = outcome.stdout.lines().filter_map(|line| Some(line.strip_prefix("derived.")?.split_once(": ")?.0));
    Vec::from_iter(names).join(" ")
}

#[test]
fn names_bring_what_they_read_even_behind_a_view() {
    let project = Project::with_tables("CREATE TABLE t AS SELECT 1 AS n");
    define(&project, &[("base", "-- every: 1h\nTABLE t"), ("mid", "TABLE derived.base"), ("top", "TABLE derived.mid")]);
    project.creel("refresh mdi", 2).complains("did you mean `mid`?");
    assert_eq!(told(&project.creel("refresh derived.mid", 0)), "base mid");

    project.rows("CREATE VIEW v AS TABLE derived.mid; INSERT INTO t VALUES (2)");
    project.define("a", "TABLE v");
    assert_eq!(told(&project.creel("refresh", 0)), "base mid a top");
    assert_eq!(project.value("SELECT sum(n) FROM derived.a"), "3");
    let records = project.creel("refresh mid --full --json", 0).json();
    assert_eq!(Vec::from_iter(records.iter().map(|record| record["mode"].clone())), ["incremental", "full"]);
    assert_eq!(project.creel("refresh mid --verify", 0).stdout.matches("it equals its query").count(), 1);

    project.define("base", "TABLE v");
    project.creel("refresh", 2).complains("mid -> base -> mid");

    std::fs::remove_dir_all(project.path("derived")).unwrap();
    project.creel("refresh", 0).prints("derived.top has no file any more");
    assert_eq!(project.value("SELECT sum(n) FROM derived.top"), "3");
}

#[test]
fn a_failure_stops_only_its_dependants() {
    let project = Project::with_tables("CREATE TABLE t AS SELECT 1 AS n");
    let files =
        [("a", "SELECT 1 / n AS n FROM t"), ("b", "TABLE derived.a"), ("c", "TABLE derived.b"), ("d", "TABLE t")];
    define(&project, &files);
    project.creel("refresh", 0);
    project.rows("INSERT INTO t VALUES (0)");
    project.define("e", "SELECT * FROM d");
    let outcome = project.creel("refresh", 1);
    outcome.complains("division by zero").complains("derived.c is skipped: it depends on derived.a");
    outcome.complains("derived/e.sql:1: relation \"d\" does not exist; did you mean `derived.d`?");
    assert_eq!(told(&outcome), "d");
    assert_eq!(project.value("SELECT (SELECT count(*) FROM derived.c), (SELECT count(*) FROM derived.d)"), "1|2");
}

#[test]
fn verify_tells_of_a_difference_and_the_next_refresh_mends_it() {
    let project = Project::new();
    // The function is not what it declares, so its table's changes are not seen.
    project.rows(
        "CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE rates AS SELECT 2 AS rate;
         CREATE FUNCTION g(n int) RETURNS int IMMUTABLE RETURN n * (TABLE rates)",
    );
    project.define("a", "SELECT g(n) FROM t");
    project.creel("refresh", 0);
    project.rows("UPDATE rates SET rate = 3");
    project.creel("refresh --verify", 1).complains("derived.a differs from its query: 1 row missing, 1 extra");
    project.creel("refresh --verify", 0).prints("derived.a: full").prints("it equals its query");
    assert_eq!(project.value("TABLE derived.a"), "3");
}

#[test]
fn a_run_refreshes_what_is_due_and_may_have_changed() {
    let (site, project) = (Site::new(), Project::new());
    site.json("/items", r#"[{"id": 1}]"#);
    for name in ["shop", "other"] {
        project.write(&format!("sources/{name}.toml"), Api::source(&site.url("/items"), "id = { json = '$.id' }"));
    }
    define(
        &project,
        &[
            ("cheap", "SELECT id FROM shop.items"),
            ("dear", "SELECT id FROM other.items ORDER BY id LIMIT 5"),
            ("dearer", "SELECT id FROM derived.dear ORDER BY id LIMIT 3"),
            ("hourly", "-- every: 1h\nSELECT id FROM shop.items"),
        ],
    );
    assert_eq!(told(&project.creel("run", 0)), "cheap dear dearer hourly");
    assert_eq!(told(&project.creel("run shop", 0)), "cheap");
    project.rows("UPDATE creel._derived SET refreshed_at = refreshed_at - interval '61 minutes'");
    assert_eq!(told(&project.creel("run shop", 0)), "cheap hourly");
    project.creel("refresh dear", 0);
    project.define("hourly", "-- every: 1h\nSELECT id, 1 AS n FROM shop.items");
    assert_eq!(told(&project.creel("run shop", 0)), "cheap dearer hourly");

    site.json("/items", r#"[{"id": 2}]"#);
    project.define("wrong", "SELECT nothing FROM shop.items");
    let outcome = project.creel("run shop --json", 1);
    outcome.complains("derived.cheap: incremental, 1 row inserted, 0 deleted").complains("nothing");
    assert_eq!(Vec::from_iter(outcome.json().iter().map(|run| run["status"].clone())), ["succeeded"]);

    std::fs::remove_dir_all(project.path("derived")).unwrap();
    site.remove("/items");
    project.creel("run shop", 1).prints("derived.cheap has no file any more");
}

#[test]
fn a_signal_abandons_a_refresh_and_leaves_the_old_rows() {
    let project = Project::with_tables("CREATE TABLE t AS SELECT 1 AS n");
    project.define("a", "TABLE t");
    project.creel("refresh", 0);
    let mut session = project.session();
    project.rows("INSERT INTO t VALUES (2)");
    session.rows("BEGIN; LOCK derived.a IN SHARE MODE").unwrap();
    let child = project.spawn("refresh");
    project.wait_until_blocked();
    let pid = nix::unistd::Pid::from_raw(child.id().try_into().unwrap());
    nix::sys::signal::kill(pid, nix::sys::signal::Signal::SIGINT).unwrap();
    Outcome::of_child(child, 1).complains("interrupted");
    drop(session);
    assert_eq!(project.rows("TABLE derived.a"), ["1"]);
    project.creel("refresh --verify", 0).prints("1 row inserted");
}
