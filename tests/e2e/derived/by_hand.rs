//! What people do to a derived table and to the database around it is never missed, and loses them nothing.

use crate::support::{Outcome, Project};

const TABLES: &str = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2)";

fn copied() -> Project {
    let project = Project::with_tables(TABLES);
    project.define("copy", "SELECT id, n FROM t");
    project.refresh();
    project
}

#[test]
fn edit_that_fires_no_ordinary_trigger_is_put_right() {
    let project = copied();
    for edit in [
        "SET session_replication_role = replica; DELETE FROM derived.copy",
        "ALTER TABLE derived.copy DISABLE TRIGGER ALL; UPDATE derived.copy SET n = 0",
        "ALTER TABLE derived.copy ALTER n TYPE int USING n * 2",
        "ALTER TABLE derived.copy DROP n, ADD n int",
    ] {
        project.rows(edit);
        project.refresh();
    }
    project.follows("UPDATE t SET n = 7");
}

#[test]
fn renamed_table_is_let_go_and_another_in_its_place_is_left_alone() {
    let project = copied();
    project.rows("ALTER TABLE derived.copy RENAME TO old; DELETE FROM derived.old");
    project.refresh();
    let equipped = "SELECT indrelid::regclass FROM pg_index WHERE indrelid::regclass::text LIKE 'derived.%'
                    UNION ALL SELECT tgrelid::regclass FROM pg_trigger WHERE tgname = '_creel_edits'";
    assert_eq!(project.rows(equipped), ["derived.copy"; 2]);
    assert_eq!(project.value("SELECT count(*) FROM creel._marks"), "0");

    project.rows("DROP TABLE derived.copy; CREATE TABLE derived.copy AS SELECT 7 id, 7 n");
    project.creel("refresh --full", 2).complains("creel did not make it");
    assert_eq!(project.rows("TABLE derived.copy"), ["7|7"]);
}

#[test]
fn foreign_key_never_cascades_into_a_table_of_the_users() {
    let project = copied();
    project.rows(
        "ALTER TABLE derived.copy ADD UNIQUE (id); UPDATE t SET n = 7;
         CREATE TABLE notes (id int CONSTRAINT about REFERENCES derived.copy (id) ON DELETE CASCADE);
         INSERT INTO notes VALUES (1)",
    );
    project.creel("refresh", 2).complains("about of notes");
    project.follows(
        "ALTER TABLE notes DROP CONSTRAINT about,
             ADD FOREIGN KEY (id) REFERENCES derived.copy (id) DEFERRABLE INITIALLY DEFERRED",
    );
    assert_eq!(project.rows("TABLE notes"), ["1"]);
}

#[test]
fn column_that_moves_keeps_not_null_and_statistics() {
    let project = copied();
    project.rows("ALTER TABLE derived.copy ALTER id SET NOT NULL; CREATE STATISTICS pair ON id, n FROM derived.copy");
    project.define("copy", "SELECT n, id FROM t");
    project.refresh();
    let kept =
        "SELECT attname FROM pg_attribute WHERE attrelid = 'derived.copy'::regclass AND attnum > 0 AND attnotnull
                UNION ALL SELECT stxname FROM pg_statistic_ext";
    assert_eq!(project.rows(kept), ["id", "pair"]);
}

#[test]
fn publication_of_all_tables_stops_no_refresh() {
    let project = Project::with_tables(&format!("{TABLES}; CREATE PUBLICATION everything FOR ALL TABLES"));
    project.define("counts", "SELECT n, count(*) FROM t GROUP BY n");
    project.refresh();
    project.follows("UPDATE t SET n = 2");
}

#[test]
fn change_to_a_type_function_or_setting_beneath_a_query_is_noticed() {
    let project = Project::with_tables(
        "CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN feeling AS mood; CREATE TYPE pair AS (first int);
         CREATE TABLE a AS SELECT ARRAY['sad'::feeling] moods; CREATE TABLE b AS SELECT ROW(1)::pair pair;
         CREATE TABLE c AS SELECT 1 n, interval '1 day' wait;
         CREATE FUNCTION rate() RETURNS int IMMUTABLE RETURN 2;
         CREATE FUNCTION rated(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * Rate()';
         CREATE FUNCTION billed(int) RETURNS int IMMUTABLE RETURN rated($1)",
    );
    project.define_all(
        "-- moods\nSELECT moods::text FROM a\n-- pairs\nSELECT pair::text FROM b\
         \n-- bills\nSELECT billed(n), wait::text FROM c",
    );
    project.refresh();
    project.rows(
        "ALTER TYPE mood RENAME VALUE 'sad' TO 'glad'; ALTER TYPE pair ADD ATTRIBUTE second int;
         CREATE OR REPLACE FUNCTION rate() RETURNS int IMMUTABLE RETURN 3",
    );
    project.refresh();
    let database = project.value("SELECT current_database()");
    project.rows(&format!("ALTER DATABASE {database} SET IntervalStyle = iso_8601"));
    project.refresh();
}

#[test]
fn writer_that_empties_one_table_after_another_is_not_deadlocked() {
    let project = Project::with_tables(&format!("{TABLES}; CREATE TABLE u AS TABLE t"));
    project.define("joined", "SELECT id FROM t JOIN u USING (id)");
    project.refresh();
    let mut writer = project.session();
    writer.rows("BEGIN; TRUNCATE u").unwrap();
    let refresh = project.spawn("refresh");
    project.wait_until_blocked();
    // By then a refresh that held on would have made its one check for a deadlock, and the writer would be the victim.
    writer.rows("SELECT pg_sleep(1.1); TRUNCATE t; COMMIT").unwrap();
    Outcome::of_child(refresh, 0);
    project.assert_current();
}
