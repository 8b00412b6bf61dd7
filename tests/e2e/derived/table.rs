//! The derived table itself: what a refresh writes to it, what it keeps of it, and what happens when one fails.

use crate::support::{Outcome, Project};

const TABLES: &str = "CREATE TABLE t (id int, k int, n int); INSERT INTO t VALUES (1, 1, 1), (2, 1, 2), (3, 2, 5)";

#[test]
fn refresh_writes_only_rows_that_differ() {
    let project = Project::with_tables(&format!("{TABLES}; INSERT INTO t VALUES (4, 3, 1), (5, 3, 1), (6, 3, 1)"));
    project.define("copies", "SELECT k, n FROM t");
    project.refresh();
    let versions = || project.rows("SELECT xmin, ctid, * FROM derived.copies");
    let written = || project.last_refresh("copies", "mode, rows_deleted, rows_inserted");
    let first = versions();
    project.follows("UPDATE t SET id = -id; UPDATE t SET n = 3 - n WHERE k = 1");
    assert_eq!((written(), versions()), ("incremental|0|0".to_owned(), first.clone()));
    project.creel("refresh --full", 0);
    assert_eq!((written(), versions()), ("full|0|0".to_owned(), first.clone()));

    let kept = || versions().iter().filter(|row| first.contains(row)).count();
    project.follows("UPDATE t SET n = 8 WHERE id = -4");
    assert_eq!((written(), kept()), ("incremental|1|1".to_owned(), 5));
    project.rows("UPDATE t SET n = 9 WHERE id = -5");
    project.creel("refresh --full", 0);
    assert_eq!((written(), kept()), ("full|1|1".to_owned(), 4));
    project.follows("DELETE FROM t WHERE k = 3");
}

#[test]
fn views_grants_and_indexes_outlive_a_full_refresh_and_new_columns() {
    let project = Project::with_tables(TABLES);
    project.define("sums", "SELECT k, sum(n) AS total, min(n) AS low FROM t GROUP BY k");
    project.refresh();
    project.rows(
        "CREATE VIEW report AS SELECT k, total FROM derived.sums; CREATE VIEW summary AS SELECT sum(total) FROM report;
         CREATE UNIQUE INDEX mine ON derived.sums (k); GRANT SELECT ON derived.sums, report TO PUBLIC",
    );
    let assert_kept = || {
        project.assert_columns();
        project.follows("UPDATE t SET n = n + 1");
        assert_eq!(project.value("TABLE summary"), project.value("SELECT sum(n) FROM t"));
        let kept = "SELECT has_table_privilege('public', 'derived.sums', 'SELECT'),
                           has_table_privilege('public', 'report', 'SELECT'), pg_get_indexdef('derived.mine'::regclass)";
        assert_eq!(project.value(kept), "t|t|CREATE UNIQUE INDEX mine ON derived.sums USING btree (k)");
    };
    project.creel("refresh --full", 0);
    assert_kept();
    for columns in [
        "k, sum(n) AS total, min(n) AS low, count(*) AS n",
        "k, sum(n) AS total, count(*)::text AS n",
        "max(id) AS last, count(*)::text AS n, k, sum(n) AS total",
    ] {
        project.define("sums", &format!("SELECT {columns} FROM t GROUP BY k"));
        project.refresh();
        assert_kept();
    }

    let rows = project.rows("TABLE report");
    project.define("sums", "SELECT k FROM t GROUP BY k");
    let refused = project.command(&["refresh"]).output().unwrap();
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("report"), "{refused:?}");
    assert_eq!(project.rows("TABLE report"), rows);
}

#[test]
fn failing_query_leaves_the_old_rows_and_catches_up_later() {
    let project = Project::with_tables(TABLES);
    project.define("shares", "SELECT k, sum(10 / n) AS share FROM t GROUP BY k");
    project.define("sound", "SELECT id, n FROM t");
    project.refresh();
    project.rows("INSERT INTO t VALUES (4, 2, 0), (5, 3, 1)");
    project.creel("refresh", 1).complains("shares").complains("division by zero");
    assert_eq!(project.rows("SELECT * FROM derived.shares ORDER BY k"), ["1|15", "2|2"]);
    assert_eq!(project.last_refresh("shares", "mode, error"), "incremental|division by zero");
    assert_eq!(project.value("SELECT count(*) FROM derived.sound"), "5");

    project.follows("UPDATE t SET n = 10 WHERE id = 4");
    assert_eq!(project.last_refresh("shares", "error"), "NULL");
}

#[test]
fn table_that_creel_did_not_make_is_left_alone() {
    let project =
        Project::with_tables(&format!("{TABLES}; CREATE SCHEMA derived; CREATE TABLE derived.mine AS SELECT 7 id"));
    project.define("mine", "SELECT id FROM t");
    project.creel("refresh", 2).complains("derived.mine");
    assert_eq!(project.rows("TABLE derived.mine"), ["7"]);
}

#[test]
fn verify_finds_an_edit_by_hand_and_a_plain_refresh_mends_it() {
    let project = Project::with_tables(TABLES);
    project.define("sums", "SELECT k, sum(n) AS total FROM t GROUP BY k");
    project.define("top", "SELECT max(total) FROM derived.sums");
    project.refresh();
    project.rows("INSERT INTO t VALUES (4, 4, 4)");
    project.creel("refresh --verify", 0);

    project.rows("UPDATE derived.sums SET total = 99 WHERE k = 1");
    project.creel("refresh --verify", 1).complains("sums");
    project.refresh();
    project.creel("refresh --verify", 0);

    for edit in ["TRUNCATE derived.sums", "DROP TABLE derived.sums", "ALTER TABLE derived.sums DROP total"] {
        project.rows(edit);
        project.refresh();
    }
    project.follows("DELETE FROM t WHERE id = 3");
}

#[test]
fn two_refreshes_at_once_apply_a_change_once() {
    let project = Project::with_tables(TABLES);
    project.define("copies", "SELECT id, n FROM t");
    project.refresh();
    project.rows("UPDATE t SET n = 7 WHERE id = 1; INSERT INTO t VALUES (4, 4, 4)");
    let mut obstacle = project.session();
    obstacle.rows("BEGIN; SELECT FROM derived.copies FOR UPDATE").unwrap();
    let refreshes = [project.spawn("refresh"), project.spawn("refresh")];
    project.wait_until_blocked();
    drop(obstacle);
    for refresh in refreshes {
        Outcome::of_child(refresh, 0);
    }
    project.assert_current();
    let written = "SELECT sum(rows_deleted), sum(rows_inserted) FROM creel.refreshes WHERE mode = 'incremental'";
    assert_eq!(project.value(written), "1|2");
}
