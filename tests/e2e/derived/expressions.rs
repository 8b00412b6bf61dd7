//! Scalar expressions, types and names pass through an incremental refresh with their meaning whole.

use crate::support::Project;

const TABLES: &str = r#"
CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE DOMAIN feeling AS mood;
CREATE TYPE span AS (low int, high text);
CREATE FUNCTION scaled(amount numeric, factor int DEFAULT 2) RETURNS numeric IMMUTABLE RETURN amount * factor;
CREATE TABLE t (
    id int, s text, n numeric(10, 2), f float8, r real, ok boolean, day date, at timestamptz, local timestamp,
    wait interval, tags text[], j json, jb jsonb, mood mood, size positive, u uuid, bytes bytea, code char(3),
    name varchar(20), span span, during daterange, address inet, place point, cash money, feeling feeling
);
CREATE SCHEMA "Odd Schema";
CREATE TABLE "Odd Schema"."Order" ("select" int, "Mixed Case" text, "a""b" text, "é.$1" int, _xid int, weight int);
CREATE TABLE long (id int, body text);
CREATE PROCEDURE add(first int, last int) LANGUAGE sql AS $$
    INSERT INTO t SELECT
        i, (ARRAY[' it''s ', 'a\b_%', 'Éa,"b"', NULL])[i % 4 + 1], i * 1.25, i / 4.0, i / 2.0, nullif(i % 3, 2) = 1,
        date '2024-02-27' + i, timestamptz '2024-03-30 22:30+00' + i * interval '7 hours',
        timestamp '2024-12-31 20:00:00.123456' + i * interval '1 hour', make_interval(0, i % 2, 0, i, i),
        (ARRAY['x', NULL, 'y z'])[1:i % 4], format('{"a":  %s, "a": [1, 2]}', i)::json,
        jsonb_build_object('a', i % 3, 'b', jsonb_build_array(i, 'x'), 'k' || i % 2, 1.50),
        (enum_range(NULL::mood))[i % 4], i, md5((i % 3)::text)::uuid, int4send(i % 3), 'c' || i % 2, 'N' || i % 3,
        CASE WHEN i % 3 > 0 THEN ROW(nullif(i % 3, 1), NULL)::span END, daterange('2024-01-01', date '2024-02-25' + 2 * i),
        inet '10.0.0.0' + i % 2, point(i, 0.1), i::money, (enum_range(NULL::mood))[i % 3]
    FROM generate_series(first, last) i;
    INSERT INTO "Odd Schema"."Order" SELECT i % 3, 'm' || i % 2, '"', i, i, i FROM generate_series(first, last) i;
    INSERT INTO long SELECT i, (SELECT string_agg(md5((n * (i % 3 + 1))::text), '') FROM generate_series(1, 400) n)
    FROM generate_series(first, last) i
$$;
CALL add(1, 6)"#;

#[test]
fn expressions_types_and_odd_names_stay_incremental() {
    let project = Project::with_tables(TABLES);
    project.define_all(include_str!("expressions.sql"));
    project.refresh();
    project.assert_columns();
    project.follows(
        r#"CALL add(5, 11); DELETE FROM t WHERE id = 2; DELETE FROM long WHERE id % 3 = 0;
           UPDATE "Odd Schema"."Order" SET "select" = NULL WHERE weight < 3"#,
    );
    // A writer's own settings must not colour what is captured.
    project.follows(
        r#"SET timezone = 'Asia/Kathmandu'; SET datestyle = 'German, DMY'; SET intervalstyle = 'sql_standard';
           SET extra_float_digits = -10; SET bytea_output = 'escape';
           UPDATE t SET j = '{"a": 1}', place = point(1.0 / 3, 2), s = s || '!', mood = 'sad', wait = -wait WHERE id < 6;
           DELETE FROM t WHERE id > 8; UPDATE long SET body = body || 'x' WHERE id < 5;
           DELETE FROM "Odd Schema"."Order" WHERE weight = 5"#,
    );
}

#[test]
fn float_sum_forgets_a_huge_or_infinite_value_that_is_deleted() {
    let project = Project::with_tables("CREATE TABLE t (k int, f float8); INSERT INTO t VALUES (1, 0.5), (2, 0.25)");
    project.define("sums", "SELECT k, sum(f) AS total, avg(f) AS mean, sum(f::real) AS rough FROM t GROUP BY k");
    project.refresh();
    project.follows("INSERT INTO t VALUES (1, 1e30), (2, 'Infinity'), (3, 'NaN'), (3, 1)");
    project.follows("DELETE FROM t WHERE f > 1");
    assert_eq!(project.rows("SELECT total FROM derived.sums ORDER BY k"), ["0.5", "0.25", "1"]);
}

#[test]
fn key_is_spelt_as_one_of_the_rows_that_remain() {
    let project =
        Project::with_tables("CREATE TABLE t (id int, n numeric); INSERT INTO t VALUES (1, 1.5), (2, 1.50), (3, 2)");
    project.define("counts", "SELECT n, count(*) FROM t GROUP BY n");
    project.define("kinds", "SELECT DISTINCT n FROM t");
    project.define("total", "SELECT sum(DISTINCT n) FROM t");
    // While a group has two spellings, either is right.
    project.creel("refresh", 0);
    project.rows("INSERT INTO t VALUES (4, 2.000)");
    project.creel("refresh", 0);
    project.follows("DELETE FROM t WHERE id IN (1, 3)");
    project.follows("UPDATE t SET n = round(n, 1)");
}

#[test]
fn row_that_a_query_never_sees_cannot_make_its_refresh_fail() {
    let project = Project::with_tables(
        "CREATE TABLE t (id int, n int, s text); INSERT INTO t VALUES (1, 1, '1'), (2, 0, 'x');
         CREATE TABLE u (id int, n int); INSERT INTO u VALUES (1, 2)",
    );
    project.define_all(
        "-- guarded\nSELECT 10 / n AS share, sum(s::int) AS total FROM t WHERE n <> 0 GROUP BY 1\
         \n-- filtered\nSELECT sum(10 / n) FILTER (WHERE n <> 0) AS share FROM t\
         \n-- joined\nSELECT t.id, 10 / (t.n - u.n) AS share FROM t JOIN u USING (id)",
    );
    project.refresh();
    project.follows("INSERT INTO t VALUES (3, 0, 'y'), (4, 2, 'typo'); UPDATE t SET s = '4' WHERE id = 4");
    // The old row of one side and the new row of the other would divide by zero, but never stood together.
    project.follows("UPDATE t SET n = 2 WHERE id = 1; UPDATE u SET n = 1");
}
