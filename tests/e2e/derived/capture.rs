//! No change is lost, however it is made, and capture is no burden to those who write.

use std::io::Write;
use std::process::Stdio;

use crate::support::{Feed, Outcome, Project, Session, postgres_program};

const TABLES: &str =
    "CREATE TABLE t (id int PRIMARY KEY, k int, n int); INSERT INTO t VALUES (1, 1, 1), (2, 1, 2), (3, 2, 5)";
const SUMS: &str = "SELECT k, sum(n) AS total FROM t GROUP BY k";

fn summed() -> Project {
    let project = Project::with_tables(TABLES);
    project.define("sums", SUMS);
    project.refresh();
    project
}

fn logged_rows(project: &Project) -> usize {
    let logs =
        project.rows(r"SELECT tablename FROM pg_tables WHERE schemaname = 'creel' AND tablename LIKE '\_changes\_%'");
    assert!(!logs.is_empty());
    logs.iter().map(|log| project.rows(&format!("SELECT FROM creel.{log}")).len()).sum()
}

/// Makes a role with no rights, and gives its name and its address.
fn new_role(project: &Project) -> (String, String) {
    let name = project.value("SELECT current_database()");
    project.rows(&format!("CREATE ROLE {name} LOGIN"));
    let url = project.database.replace("creel@", &format!("{name}@"));
    (name, url)
}

#[test]
fn commit_during_a_refresh_is_in_the_next_one() {
    let project = summed();
    for words in ["refresh", "refresh --full"] {
        let (mut obstacle, mut early) = (project.session(), project.session());
        early.rows("BEGIN; UPDATE t SET n = n + 10 WHERE id = 2").unwrap();
        project.rows("UPDATE t SET n = n + 1 WHERE id = 1");
        obstacle.rows("BEGIN; SELECT FROM derived.sums FOR UPDATE").unwrap();
        let refresh = project.spawn(words);
        project.wait_until_blocked();
        early.rows("COMMIT; UPDATE t SET n = n + 100 WHERE id = 3").unwrap();
        drop(obstacle);
        Outcome::of_child(refresh, 0);
        project.follows("SELECT");
    }
}

#[test]
fn writer_that_is_open_during_the_first_build_neither_hangs_it_nor_is_lost() {
    let project = Project::with_tables(TABLES);
    project.define("sums", SUMS);
    let (mut writer, mut old_snapshot) = (project.session(), project.session());
    writer.rows("BEGIN; INSERT INTO t VALUES (4, 4, 4)").unwrap();
    old_snapshot.rows("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").unwrap();
    project.refresh();
    writer.rows("COMMIT").unwrap();
    project.refresh();
    old_snapshot.rows("UPDATE t SET n = 50 WHERE id = 1; COMMIT").unwrap();
    project.follows("DELETE FROM t WHERE id = 4");
}

#[test]
fn runs_and_reparses_reach_the_tables_over_them() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }\nprice = { json = '$.net', type = 'integer' }");
    let project = &feed.project;
    project.define("prices", "SELECT id, price FROM shop.items");
    project.define("versions", "SELECT id, count(*), sum(price), max(_valid_to) FROM shop.items_history GROUP BY id");
    feed.run(r#"[{"id": "a", "net": 1, "gross": 2}, {"id": "b", "net": 5, "gross": 6}]"#, 0);
    project.assert_current();
    feed.run(r#"[{"id": "a", "net": 3, "gross": 4}, {"id": "b", "net": 5, "gross": 6}]"#, 0);
    project.assert_current();
    assert_eq!(project.refreshed_in_full(), [""; 0]);
    assert_eq!(project.last_refresh("prices", "rows_deleted, rows_inserted"), "1|1");

    for (old, new) in [("$.net", "$.gross"), ("'integer'", "'decimal'")] {
        project.edit(old, new);
        project.creel("reparse shop", 0);
        project.refresh();
        project.assert_columns();
        assert_eq!(project.rows("SELECT * FROM derived.prices ORDER BY id"), ["a|4", "b|6"]);
    }
    feed.run(r#"[{"id": "a", "gross": 4.5}, {"id": "b", "gross": 6}]"#, 0);
    project.assert_current();
    assert_eq!(project.refreshed_in_full(), [""; 0]);
}

#[test]
fn exempted_row_waits_for_the_refresh_that_is_suggested() {
    let feed = Feed::new("key = 'id'", "id = { json = '$.id' }\nprice = { json = '$.net', type = 'integer', min = 0 }");
    let project = &feed.project;
    project.edit("[fetch]", "gates.max_rejected = '100%'\n[fetch]");
    project.define("prices", "SELECT price FROM shop.items");
    feed.run(r#"[{"id": "a", "net": 1}, {"id": "b", "net": -5}]"#, 0);
    let reject = project.value("SELECT id FROM creel.rejects");
    project.creel(&format!("rejects exempt {reject}"), 0).prints("creel refresh");
    project.follows("SELECT");
    assert_eq!(project.rows("TABLE derived.prices ORDER BY 1"), ["-5", "1"]);
}

#[test]
fn changes_are_kept_until_every_reader_has_them_and_capture_goes_with_the_last() {
    let project = summed();
    // This reader needs a column that the first does not, which has changes waiting.
    project.rows("UPDATE t SET n = 3 WHERE id = 1");
    project.define("ids", "SELECT id FROM t WHERE n > 1");
    project.creel("refresh ids", 0);
    project.rows("INSERT INTO t VALUES (4, 4, 4)");
    project.creel("refresh ids", 0);
    assert_ne!(logged_rows(&project), 0);
    project.creel("refresh sums", 0);
    project.assert_current();
    assert_eq!(logged_rows(&project), 0);

    project.undefine("sums");
    project.rows("DELETE FROM t WHERE id = 4");
    project.refresh();
    assert_eq!((project.last_refresh("ids", "mode"), logged_rows(&project)), ("incremental".to_owned(), 0));

    project.undefine("ids");
    project.creel("refresh", 0);
    let left = "SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass
                UNION ALL SELECT relname FROM pg_class WHERE relnamespace = 'creel'::regnamespace AND relname ~ '^_.*[0-9]'
                UNION ALL SELECT proname FROM pg_proc WHERE pronamespace = 'creel'::regnamespace AND proname ~ '[0-9]'";
    assert_eq!(project.rows(left), [""; 0]);
    assert_eq!(project.rows("SELECT id FROM derived.ids ORDER BY id"), ["1", "2", "3"]);

    project.rows("DELETE FROM t WHERE id = 1");
    project.define("sums", SUMS);
    project.refresh();
}

#[test]
fn owner_with_no_rights_on_creel_can_write_to_a_table_and_alter_it() {
    let project = summed();
    let (role, url) = new_role(&project);
    project.rows(&format!("ALTER TABLE t OWNER TO {role}"));
    project.refresh();
    let mut owner = Session::open(&url);
    assert!(owner.rows("TABLE creel.refreshes").is_err());
    let mut write = |first: &str, column: &str| {
        let writes =
            format!("INSERT INTO t (id, k) VALUES (9, 1); UPDATE t SET {column} = id + 1; DELETE FROM t WHERE id = 9");
        owner.rows(&format!("{first}; {writes}")).unwrap();
    };
    write("SELECT", "n");
    project.follows("SELECT");
    for change in [
        "ALTER TABLE t ADD note text DEFAULT 'x'",
        "ALTER TABLE t DROP note",
        "ALTER TABLE t ALTER n TYPE numeric(5, 1) USING n * 1.5, ALTER k TYPE text",
        "ALTER TABLE t DROP n, ADD n int",
        "ALTER TABLE t RENAME n TO m; UPDATE t SET m = 0; ALTER TABLE t ADD n int; TRUNCATE t; INSERT INTO t VALUES (1)",
    ] {
        write(change, "n");
        project.refresh();
        project.assert_columns();
    }
    write("ALTER TABLE t RENAME n TO amount", "amount");
    project.rows("ALTER TABLE t RENAME amount TO n; UPDATE t SET n = n + 1");
    project.refresh();
    project.follows("INSERT INTO t (id, k, n) VALUES (5, 'new', 5)");
}

#[test]
fn copy_cascade_merge_and_other_triggers_are_captured() {
    let project = Project::with_tables(&format!(
        "{TABLES}; CREATE TABLE lines (id int REFERENCES t ON DELETE CASCADE ON UPDATE CASCADE, n int,
                                      twice int GENERATED ALWAYS AS (n * 2) STORED);
         CREATE FUNCTION cap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n = least(NEW.n, 9); RETURN NEW; END';
         CREATE TRIGGER cap BEFORE INSERT ON lines FOR EACH ROW EXECUTE FUNCTION cap()"
    ));
    project.define("joined", "SELECT id, t.n, twice FROM lines LEFT JOIN t USING (id)");
    project.refresh();
    let mut psql = postgres_program("psql");
    let mut copy =
        psql.args(["-Xqc", "COPY lines FROM STDIN", &project.database]).stdin(Stdio::piped()).spawn().unwrap();
    copy.stdin.take().unwrap().write_all(b"1\t1\n2\t20\n3\t3\n").unwrap();
    assert!(copy.wait().unwrap().success());
    project.follows("DELETE FROM t WHERE id = 1; UPDATE t SET id = 7 WHERE id = 2");
    assert_eq!(project.rows("SELECT * FROM derived.joined ORDER BY id"), ["3|5|6", "7|2|18"]);
    // Postgres 14 has no MERGE, and does all three in one statement only by WITH.
    project.follows(if project.value("SHOW server_version_num").starts_with("14") {
        "WITH gone AS (DELETE FROM lines WHERE id = 3), changed AS (UPDATE lines SET n = 4 WHERE id = 7)
         INSERT INTO lines VALUES (NULL, 1)"
    } else {
        "MERGE INTO lines USING (VALUES (3), (7), (NULL)) s (id) ON lines.id = s.id
         WHEN MATCHED AND s.id = 3 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 4 WHEN NOT MATCHED THEN INSERT VALUES (NULL, 1)"
    });
    project.rows("SET session_replication_role = replica; INSERT INTO lines VALUES (3, 3)");
    project.refresh();
}

#[test]
fn partitions_and_children_are_followed_whichever_is_written() {
    let project = Project::with_tables(
        "CREATE TABLE t (k int, n int) PARTITION BY LIST (k); CREATE TABLE one PARTITION OF t FOR VALUES IN (1);
         CREATE TABLE two (n int, k int); ALTER TABLE t ATTACH PARTITION two FOR VALUES IN (2);
         CREATE TABLE three AS SELECT 3 AS k, 30 AS n; INSERT INTO t VALUES (1, 1), (2, 2);
         CREATE TABLE parent (n int); INSERT INTO parent VALUES (1)",
    );
    project.define("sums", SUMS);
    project.define("one_part", "SELECT n FROM one");
    project.define("family", "SELECT n FROM parent");
    project.define("only_parent", "SELECT n FROM ONLY parent");
    project.refresh();
    for change in [
        "INSERT INTO t VALUES (1, 5); INSERT INTO two VALUES (6, 2); UPDATE t SET k = 1 WHERE n = 2",
        "ALTER TABLE t ATTACH PARTITION three FOR VALUES IN (3);
         CREATE TABLE child () INHERITS (parent); INSERT INTO child VALUES (2)",
        "UPDATE three SET n = 31; DELETE FROM t WHERE n = 1; UPDATE parent SET n = n + 10; INSERT INTO child VALUES (3)",
        "TRUNCATE one; ALTER TABLE t DETACH PARTITION two; DROP TABLE child",
    ] {
        project.rows(change);
        project.refresh();
    }
}

#[test]
fn gap_in_capture_is_noticed() {
    let project = summed();
    let drop_triggers = "DO $$ DECLARE name text; BEGIN
        FOR name IN SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass LOOP
            EXECUTE format('DROP TRIGGER %I ON t', name);
        END LOOP; END $$";
    for gap in [
        "ALTER TABLE t DISABLE TRIGGER USER; UPDATE t SET n = n + 1; ALTER TABLE t ENABLE TRIGGER USER",
        "ALTER TABLE t ALTER n TYPE int USING n * 2",
        &format!("{drop_triggers}; UPDATE t SET n = n + 1"),
        &format!("DROP TABLE t; {TABLES}"),
        &format!("ALTER TABLE t RENAME TO old; {TABLES}; UPDATE old SET n = 0"),
    ] {
        project.rows(gap);
        project.refresh();
        assert_eq!(project.last_refresh("sums", "mode"), "full", "{gap}");
        project.follows("UPDATE t SET n = n + 1 WHERE id = 1");
    }
    project.follows("VACUUM FULL t");
}

#[test]
fn role_that_may_only_read_a_table_gets_full_refreshes_and_the_reason() {
    let mut project = Project::with_tables(TABLES);
    let (mut admin, (role, url)) = (project.session(), new_role(&project));
    admin.rows(&format!("GRANT CREATE ON DATABASE {role} TO {role}; GRANT SELECT ON t TO {role}")).unwrap();
    project.database = url;
    project.define("sums", SUMS);
    let mut change_and_refresh = |first: &str| {
        admin.rows(&format!("{first}; UPDATE t SET n = n + 1 WHERE id = 1")).unwrap();
        project.refresh();
        project.last_refresh("sums", "mode, reason")
    };
    change_and_refresh("SELECT");
    let refresh = change_and_refresh("SELECT");
    assert!(refresh.starts_with("full|") && refresh.contains("TRIGGER"), "{refresh}");

    change_and_refresh(&format!("GRANT TRIGGER ON t TO {role}"));
    assert_eq!(change_and_refresh("SELECT"), "incremental|NULL");
    project.undefine("sums");
    project.creel("refresh", 0);
    assert_eq!(
        admin.rows("DELETE FROM t; SELECT tgname FROM pg_trigger WHERE tgrelid = 't'::regclass").unwrap(),
        [""; 0]
    );
}

#[test]
fn restored_dump_goes_on_where_the_database_stood() {
    let mut project = summed();
    project.rows("UPDATE t SET n = 7 WHERE id = 1");
    let dump = project.path("dump");
    Outcome::of(postgres_program("pg_dump").args(["-Fc", &project.database, "-f"]).arg(&dump), 0);
    project.lose_database();
    Outcome::of(postgres_program("pg_restore").args(["-d", &project.database]).arg(&dump), 0);
    project.rows("INSERT INTO t VALUES (4, 4, 4)");
    project.refresh();
    project.follows("DELETE FROM t WHERE id = 2");
    assert_eq!(logged_rows(&project), 0);
}
