//! What cannot be kept incrementally is refreshed in full, with the reason, or refused if no refresh could be right.

use crate::support::Project;

const TABLES: &str = "
CREATE TABLE t (id int, k int, s text);
INSERT INTO t VALUES (1, 1, 'a'), (2, 1, 'b'), (3, 2, 'c'), (4, NULL, 'd');
CREATE TABLE u (k int);
INSERT INTO u VALUES (1), (5)";

/// A name, words of the reason, and the query.
const OTHERS: &[(&str, &str, &str)] = &[
    ("full_join", "FULL JOIN", "SELECT id, u.k FROM t FULL JOIN u USING (k)"),
    ("excepted", "EXCEPT", "SELECT k FROM t EXCEPT SELECT k FROM u"),
    ("intersected", "INTERSECT", "SELECT k FROM t INTERSECT ALL SELECT k FROM u"),
    ("limited", "LIMIT", "SELECT * FROM (SELECT id FROM t ORDER BY id DESC LIMIT 2) top"),
    ("skipped", "OFFSET", "SELECT id FROM t ORDER BY id OFFSET 1"),
    ("running", "window", "SELECT id, sum(id) OVER (ORDER BY id) FROM t"),
    ("numbered", "row_number", "SELECT id, row_number() OVER (PARTITION BY k ORDER BY id) FROM t"),
    (
        "second",
        "row_number",
        "SELECT * FROM (SELECT id, row_number() OVER (ORDER BY id) n FROM t) r WHERE n = 1 OR n = 3",
    ),
    ("listed", "string_agg", "SELECT k, string_agg(s, ',' ORDER BY id) FROM t GROUP BY k"),
    ("median", "percentile_cont", "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY id) FROM t"),
    ("among", "subquery", "SELECT id FROM t WHERE k IN (SELECT k FROM u)"),
    ("counted", "subquery", "SELECT id, (SELECT count(*) FROM u) FROM t"),
    ("beside", "LATERAL", "SELECT id, n FROM t, LATERAL (SELECT count(*) n FROM u WHERE u.k = t.k) c"),
    ("climbed", "RECURSIVE", "WITH RECURSIVE r AS (SELECT k FROM u UNION ALL SELECT k + 1 FROM r WHERE k < 4) TABLE r"),
    ("rolled_up", "grouping sets", "SELECT k, count(*) FROM t GROUP BY ROLLUP (k)"),
    ("sets", "grouping sets", "SELECT k, s, count(*) FROM t GROUP BY GROUPING SETS (k, s)"),
    ("spread", "generate_series", "SELECT generate_series(1, id) FROM t"),
    ("spread_from", "generate_series", "SELECT id, n FROM t, generate_series(1, 2) n"),
    ("key_with_no_hash", "money", "SELECT ARRAY[k::money], count(*) FROM t GROUP BY 1"),
    ("overloaded", "domain", "SELECT kind(n) FROM small"),
    ("looked_up", "known", "SELECT id, known(k) FROM t"),
    ("stored", "materialized view", "SELECT k FROM frozen"),
    ("secured", "row security", "SELECT k FROM guarded"),
];

#[track_caller]
fn assert_full(project: &Project, name: &str, words: &str) {
    let refresh = project.last_refresh(name, "mode, reason");
    assert!(refresh.starts_with("full|") && refresh.contains(words), "{name}: {words:?} is not in {refresh:?}");
}

#[test]
fn any_other_select_is_refreshed_in_full_and_says_why() {
    let project = Project::with_tables(&format!(
        "{TABLES}; CREATE MATERIALIZED VIEW frozen AS TABLE u;
         CREATE TABLE guarded AS TABLE u; ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
         CREATE DOMAIN digit AS int; CREATE TABLE small AS SELECT 1::digit n;
         CREATE FUNCTION kind(int) RETURNS text IMMUTABLE RETURN 'any';
         CREATE FUNCTION kind(digit) RETURNS text IMMUTABLE RETURN 'digit';
         CREATE FUNCTION known(int) RETURNS boolean STABLE LANGUAGE sql AS 'SELECT $1 IN (SELECT k FROM public.u)'"
    ));
    OTHERS.iter().for_each(|(name, _, query)| project.define(name, query));
    // These have no promised mode, but a mode that is full has a reason.
    project.define("right_join", "SELECT id, u.k FROM t RIGHT JOIN u USING (k)");
    project.define("united", "SELECT k FROM t UNION SELECT k FROM u");
    project.define("whole_rows", "SELECT to_jsonb(t) FROM t");
    project.define("places", "SELECT ctid::text AS place, tableoid::regclass::text AS home FROM t");
    project.define("no_table", "VALUES (1, 'a')");
    project.define("above", "SELECT count(k) FROM derived.full_join");
    project.refresh();
    project.assert_columns();
    project.rows(
        "DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (5, 5, 'e'), (6, 5, 'f'); UPDATE u SET k = 2 WHERE k = 1;
         REFRESH MATERIALIZED VIEW frozen; INSERT INTO guarded VALUES (9)",
    );
    project.refresh();
    OTHERS.iter().for_each(|(name, words, _)| assert_full(&project, name, words));
    assert_eq!(project.rows("SELECT name FROM creel.refreshes WHERE (mode = 'full') = (reason IS NULL)"), [""; 0]);
    assert_eq!(project.last_refresh("above", "mode"), "incremental");
}

#[test]
fn first_build_new_definition_truncate_and_huge_change_are_full_once() {
    let project = Project::with_tables(TABLES);
    project.define("sums", "SELECT k, sum(id) FROM t GROUP BY k");
    project.refresh();
    assert_full(&project, "sums", "first");

    project.define("sums", "-- By kind.\nselect k,\n       sum(id) /* of all */\nfrom t group by k;\n");
    project.follows("UPDATE t SET id = id + 1, k = k + 1");

    project.define("sums", "SELECT k, sum(id) FROM t WHERE id > 2 GROUP BY k");
    project.refresh();
    assert_full(&project, "sums", "definition");
    project.follows("BEGIN; TRUNCATE t; ROLLBACK; DELETE FROM t WHERE id = 3");

    project.rows("INSERT INTO t VALUES (7, 7); TRUNCATE t; INSERT INTO t VALUES (8, 8)");
    project.refresh();
    assert_full(&project, "sums", "TRUNCATE");

    project.rows("INSERT INTO t SELECT n, n % 10 FROM generate_series(1, 30000) n; ANALYZE t");
    project.refresh();
    assert_full(&project, "sums", "change");
    project.follows("DELETE FROM t WHERE id <= 5500");
}

#[test]
fn view_or_function_that_is_replaced_is_a_new_definition() {
    let project = Project::with_tables(&format!(
        "{TABLES}; CREATE VIEW some_rows AS SELECT id FROM t WHERE k = 1;
         CREATE FUNCTION rate(int) RETURNS int IMMUTABLE RETURN $1 * 2"
    ));
    project.define("viewed", "SELECT id FROM some_rows");
    project.define("rated", "SELECT rate(id) FROM t");
    project.refresh();
    project.rows(
        "CREATE OR REPLACE VIEW some_rows AS SELECT k AS id FROM u;
         CREATE OR REPLACE FUNCTION rate(int) RETURNS int IMMUTABLE RETURN $1 * 3",
    );
    project.refresh();
    project.follows("INSERT INTO u VALUES (6); DELETE FROM t WHERE id = 1");
}

#[test]
fn function_of_the_clock_or_of_chance_is_refused_by_name_wherever_it_is() {
    let project = Project::with_tables(&format!(
        "{TABLES}; CREATE FUNCTION dice() RETURNS float8 VOLATILE LANGUAGE sql AS 'SELECT random()';
         CREATE VIEW stamped AS SELECT id, now() AS at FROM t; CREATE VIEW outer_view AS TABLE stamped;
         CREATE VIEW dated AS SELECT id FROM t WHERE current_date > '2020-01-01'"
    ));
    for (function, query) in [
        ("dice", "SELECT id, dice() FROM t"),
        ("now", "SELECT * FROM outer_view"),
        ("current_date", "SELECT id FROM dated LIMIT 1"),
        ("random", "SELECT id FROM t WHERE id IN (SELECT k FROM u ORDER BY random())"),
        ("age", "SELECT age(timestamp '2020-01-01') FROM t"),
    ] {
        project.define("unsteady", query);
        let complaint = project.creel("refresh", 2).stderr.to_lowercase();
        assert!(complaint.contains(function) && complaint.contains("unsteady"), "{query}: {complaint}");
    }
    assert_eq!(project.value("SELECT to_regclass('derived.unsteady')"), "NULL");

    project.define("unsteady", "SELECT 'now()' AS now, id AS random FROM t");
    project.refresh();
}
