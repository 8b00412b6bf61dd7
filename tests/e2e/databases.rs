//! A Postgres query as a page. Each source reads schema `src` of its project's own database.

use crate::support::{Outcome, Project, eventually};

const ITEMS: &str = "CREATE TABLE src.items (id bigint PRIMARY KEY, name text);
    INSERT INTO src.items SELECT n * n * 1000, 'item ' || n FROM generate_series(1, 25) n";
const SLICED: &str = "query = 'SELECT * FROM src.items'\nslice_by = 'id'\nslice_size = 10";
const SNAPSHOT: &str = "key = ['id']\nload = 'snapshot'\n[tables.items.columns]
    id = { field = 'id', type = 'integer' }\nname = { field = 'name' }";
const COUNT: &str = "SELECT count(*) FROM shop.items";

fn shop(setup: &str, top: &str, page: &str, table: &str) -> Project {
    let project = Project::new();
    project.rows(&format!("CREATE SCHEMA src; {setup}"));
    project.write("db.url", &project.database);
    let pages = format!("[pages.rows]\ndatabase = '${{file:db.url}}'\n{page}");
    project.write("sources/shop.toml", format!("{top}\n{pages}\n[tables.items]\npage = 'rows'\n{table}"));
    project
}

#[test]
fn values_are_archived_as_the_server_writes_them_and_narrowed_by_the_parser() {
    let setup = r#"CREATE TYPE src.mood AS ENUM ('glad'); CREATE TABLE src.items AS SELECT 1 AS id,
        1234567890123456789012345678.0123456789::numeric(38,10) AS exact, 1.299 AS lone, 0.1::float8 + 0.2 AS sum,
        1234.5::money AS cash, timestamptz '2024-10-27 02:30:00.000001+01' AS instant, timestamp '2024-07-01 12:00' AS clock,
        date '2024-03-04' AS "Sold On", true AS yes, '{"a": [1.10, "x"]}'::jsonb AS doc, ARRAY['a,"b', NULL, 'NULL'] AS tags,
        ARRAY[1.500, 2] AS sizes, '\x00ff'::bytea AS bytes, 'glad'::src.mood AS mood, B'101' AS bits, '' AS empty, NULL::text AS nothing"#;
    let columns = "key = ['id']\n[tables.items.columns]\nid = { field = 'ID', type = 'integer' }
        exact = { field = 'exact', type = 'decimal' }\nlone = { field = 'lone', type = 'money' }
        sum = { field = 'sum', type = 'decimal' }\ncash = { field = 'cash', type = 'money' }
        instant = { field = 'instant', type = 'timestamp' }\nclock = { field = 'clock', type = 'timestamp' }
        day = { field = 'sold_on', type = 'date', format = '%d/%m/%Y' }\nyes = { field = 'yes', type = 'boolean' }
        doc = { field = 'doc', type = 'json' }\nfirst = { field = 'doc', json = '$.a[0]', type = 'decimal' }
        tags = { field = 'tags', list = true }\nsizes = { field = 'sizes', list = true, type = 'decimal' }
        bytes = { field = 'bytes' }\nmood = { field = 'mood' }\nbits = { field = 'bits' }";
    let project = shop(setup, "timezone = 'Europe/Berlin'\ndecimal_mark = ','", "query = 'TABLE src.items'", columns);
    project.creel("run", 0);
    assert_eq!(
        project.value("SELECT exact, lone, sum, cash, instant, clock, day, yes FROM shop.items"),
        "1234567890123456789012345678.0123456789|1.299|0.30000000000000004|1234.50|2024-10-27 01:30:00.000001+00|\
         2024-07-01 10:00:00+00|2024-03-04|t"
    );
    assert_eq!(
        project.value("SELECT doc, first, tags, sizes, bytes, mood, bits, _url FROM shop.items"),
        r#"{"a": [1.10, "x"]}|1.10|{"a,\"b","NULL"}|{1.500,2}|\x00ff|glad|101|query:rows"#
    );
    let key = project.value("SELECT _raw_key FROM shop.items");
    let body = project.creel(&format!("raw cat shop {key}"), 0);
    body.prints(r#"{"name":"exact","type":"numeric"}"#).prints("\"101\",\"\",null]\n{\"rows\":1}\n");

    project.creel("try shop query:rows", 0).prints("query:rows: ok").prints("1.299");
    project.creel(&format!("test shop --add {key}"), 0);
    project.creel("test", 0);
}

#[test]
fn what_is_no_number_or_date_is_rejected() {
    let setup = "CREATE TABLE src.items (id int, amount numeric, ratio float8, at timestamptz, day date);
        INSERT INTO src.items VALUES (1, 'NaN', 1, now(), now()), (2, 1, '-Infinity', now(), now()), (3, 1, 1, 'infinity', now()),
        (4, 1, 1, now(), '0044-03-15 BC'), (5, 1, 1, '2020-03-15 BC', now()), (6, 1, 1, now(), '12024-01-01'), (7, 1, 1e30, now(), now()),
        (8, 1, 1, '9999-12-31 12:00', now())";
    let columns = "key = ['id']\n[tables.items.columns]\nid = { field = 'id', type = 'integer' }
        amount = { field = 'amount', type = 'money' }\nratio = { field = 'ratio', type = 'decimal' }
        at = { field = 'at', type = 'timestamp' }\nday = { field = 'day', type = 'date' }";
    let project = shop(setup, "[gates]\nmax_rejected = '100%'", "query = 'TABLE src.items'", columns);
    project.creel("run", 0);
    assert_eq!(project.value("SELECT id, ratio FROM shop.items"), format!("7|1{}", "0".repeat(30)));
    let reasons = project.rows("SELECT reason, count(*) FROM creel.rejects GROUP BY 1 ORDER BY 1");
    assert_eq!(reasons, ["BAD_DATE|5", "BAD_NUMBER|2"]);
    let detail = project.value("SELECT detail FROM creel.rejects WHERE raw_value LIKE '9999%'");
    assert!(detail.contains("9999-12-30") && detail.contains("null_if"), "{detail}");
}

#[test]
fn slices_lose_no_row_whatever_their_key() {
    let setup = "CREATE TABLE src.items AS SELECT n AS id, 'item ' || n AS name, nullif(n / 12, 1) AS shared, NULL::int AS unset,
        md5(n::text)::uuid AS code, ('''é' || n % 7)::char(5) AS word, now() + n * interval '1.5 ms' AS at FROM generate_series(1, 40) n";
    let project = shop(setup, "", SLICED, SNAPSHOT);
    let mut before = "'id'";
    for key in ["'id'", "'shared'", "'unset'", "'code'", "'word'", "'At'", "['word', 'shared', 'id']"] {
        project.edit(&format!("slice_by = {before}"), &format!("slice_by = {key}"));
        project.creel("run", 0);
        assert_eq!(
            project.last_run("rows_read, rows_duplicate, pages_ok > 1"),
            format!("40|0|{}", if key == "'unset'" { "f" } else { "t" }),
            "{key}"
        );
        before = key;
    }
    project.rows("DELETE FROM src.items WHERE id < 3");
    project.creel("run", 0);
    assert_eq!(project.last_run("rows_deleted, rows_unchanged"), "2|38");
    project.edit(before, "'idd'");
    project.creel("run", 1);
    assert!(project.value("SELECT reason FROM creel.fetches WHERE verdict = 'failed'").contains("did you mean `id`"));
}

#[test]
fn a_failed_slice_is_where_the_next_run_goes_on() {
    let setup =
        format!("{ITEMS}; ALTER TABLE src.items ADD n int DEFAULT 1; UPDATE src.items SET n = 0 WHERE id = 225000");
    let project = shop(&setup, "", &SLICED.replace('*', "id, name, 1 / n AS share"), SNAPSHOT);
    project.creel("run", 1).complains("slice 2 of query:rows failed: division by zero");
    let id = project.last_run("id");
    project.rows("UPDATE src.items SET n = 1, name = 'mended'");
    project.creel("run", 0);
    assert_eq!(project.value("SELECT id, status, pages_ok FROM creel.runs"), format!("{id}|succeeded|3"));
    assert_eq!(project.value("SELECT count(*), count(*) FILTER (WHERE name = 'mended') FROM shop.items"), "25|15");

    // One that is never taken up removes nothing.
    project.rows("UPDATE src.items SET n = 0 WHERE id = 625000");
    project.creel("run", 1);
    project.creel("reparse shop", 0);
    assert_eq!(project.value(COUNT), "25");
}

#[test]
fn a_killed_run_keeps_its_slices_and_a_lost_connection_is_made_again() {
    let setup = format!(
        "{ITEMS}; CREATE FUNCTION src.wait(id bigint) RETURNS int STABLE LANGUAGE sql
         AS 'SELECT 1 FROM pg_advisory_xact_lock_shared(id::int, 0)'"
    );
    let project = shop(&setup, "[fetch]\ntimeout = '5m'", &SLICED.replace('*', "*, src.wait(id)"), SNAPSHOT);
    let mut lock = project.session();
    lock.rows("SELECT pg_advisory_lock(625000, 0)").unwrap();
    let waiting = "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'";
    let mut run = project.spawn("run");
    eventually("two slices are archived", || project.creel("raw ls shop", 0).stdout.matches("query:rows").count() == 2);
    run.kill().and(run.wait()).unwrap();
    project.rows(&format!("UPDATE src.items SET name = 'later'; SELECT pg_terminate_backend(pid, 60000) {waiting}"));

    let run = project.spawn("run");
    eventually("the third is ended", || {
        !project.rows(&format!("SELECT pg_terminate_backend(pid) {waiting}")).is_empty()
    });
    drop(lock);
    Outcome::of_child(run, 0);
    assert_eq!(project.value("SELECT count(*) FROM creel.runs"), "1");
    assert_eq!(project.value("SELECT count(*), count(*) FILTER (WHERE name = 'later') FROM shop.items"), "25|5");
}

#[test]
fn a_lost_slice_removes_no_row() {
    let project = shop(ITEMS, "", SLICED, SNAPSHOT);
    project.creel("run", 0);
    project.rows("UPDATE src.items SET name = 'new' WHERE id = 625000");
    project.creel("fetch shop", 0);
    let key = project.value("SELECT raw_key FROM creel.fetches ORDER BY fetched_at DESC LIMIT 1");
    std::fs::remove_file(project.path(&format!(".creel/raw/{key}"))).unwrap();
    project.creel("load shop", 1);
    assert_eq!(project.value(COUNT), "25");
}

#[test]
fn a_query_that_fails_gives_the_database_s_message_and_writes_nothing() {
    let setup = format!("{ITEMS}; CREATE SEQUENCE src.numbers");
    let (mut before, project) = (
        "TABLE src.items",
        shop(&setup, "[fetch]\ntimeout = '1s'\nretries = 0", "query = \"TABLE src.items\"", SNAPSHOT),
    );
    for (query, message) in [
        ("TABLE src.goods", r#"relation "src.goods" does not exist"#),
        ("DELETE FROM src.items RETURNING *", "read-only"),
        ("WITH d AS (DELETE FROM src.items RETURNING *) TABLE d", "data-modifying"),
        ("SELECT *, nextval('src.numbers') FROM src.items", "read-only transaction"),
        ("SELECT *, pg_sleep(600) FROM src.items", "statement timeout; raise `timeout`"),
        ("SELECT id, name AS names FROM src.items", "lacks `name` (did you mean `names`"),
    ] {
        project.edit(before, query);
        let run = project.creel("run", 1);
        assert!((run.stdout.clone() + &run.stderr).contains(message), "{query}: {}{}", run.stdout, run.stderr);
        assert_eq!(project.last_run("status"), "failed");
        before = query;
    }
    assert_eq!(project.value("SELECT count(*) FROM src.items"), "25");
}

#[test]
fn rows_that_differ_from_the_count_are_not_archived() {
    // Each row that is looked at moves a setting on, so only the first statement finds any.
    let query = "query = '''SELECT * FROM src.items WHERE
        length(set_config('a.b', coalesce(current_setting('a.b', true), '') || 'x', true)) < 30'''";
    let project = shop(ITEMS, "[fetch]\nretries = 0", query, SNAPSHOT);
    project.creel("run", 1);
    assert!(project.value("SELECT reason FROM creel.fetches").starts_with("the database counted 25 rows and gave 4"));
}

#[test]
fn a_window_is_bound_and_fits_each_type_of_time() {
    let setup = "CREATE TABLE src.items AS SELECT at, at AT TIME ZONE 'Asia/Tokyo' AS clock, (at AT TIME ZONE 'Asia/Tokyo')::date AS day
        FROM generate_series(timestamptz '2024-01-01 00:00+09', '2024-01-04 00:00+09', '1 hour') at";
    let query = r#"query = '''
        SELECT 'same' AS name, $$;'$$ AS a, '{}'::jsonb ? 'k;' AS b, 7 % 2 AS c /* ; /* ${end} */ ' */ FROM src.items -- it's ${start}
        WHERE at >= ${start} AND at < '${end}' AND clock BETWEEN ${start} AND ${last} AND day >= ${start} AND day < DATE '${end}'
          AND day = ${start:%Y-%m-%d} AND clock >= '${start:%Y-%m-%d} 00:00' AND day::text LIKE '${start:%Y-%m}%'; -- done
        '''
        slice_by = 'name'"#;
    let top = "timezone = 'Asia/Tokyo'\n[incremental]\nstart = 2024-01-01\nstep = '1d'";
    let project = shop(setup, top, query, "load = 'append'\n[tables.items.columns]\nname = { field = 'name' }");
    for flags in ["", "--refetch"] {
        project.creel(&format!("run --end 2024-01-03 {flags}"), 0);
        assert_eq!(project.value(COUNT), "48");
    }
}

#[test]
fn facts_that_shift_between_slices_are_not_added_again() {
    let project = shop(ITEMS, "", SLICED, "load = 'append'\n[tables.items.columns]\nname = { field = 'name' }");
    project.creel("run", 0);
    project.rows("INSERT INTO src.items VALUES (1, 'item 25'), (2, 'new')");
    project.creel("run", 0);
    assert_eq!(project.last_run("rows_inserted, rows_unchanged"), "2|25");
}

#[test]
fn a_password_reaches_no_output_or_file() {
    let project = shop(ITEMS, "[fetch]\nretries = 0", SLICED, SNAPSHOT);
    let mut url: url::Url = project.database.parse().unwrap();
    url.query_pairs_mut().append_pair("password", "open-sesame");
    project.edit("${file:db.url}", url.as_str());
    let run = project.creel("run -vv", 0);
    let kept = project.rows("SELECT v::text FROM creel.parser_versions v").concat();
    assert!(kept.contains("tables.items") && !(kept + &run.stdout + &run.stderr).contains("sesame"));
    let found = std::process::Command::new("grep").args(["-r", "sesame"]).arg(project.path(".creel")).status();
    assert_eq!(found.unwrap().code(), Some(1));
}

#[test]
fn what_cannot_work_is_refused_by_validate() {
    for (page, table, message) in [
        ("query = 'SELECT 1; DROP TABLE t'", SNAPSHOT, "several statements"),
        ("query = 'SELECT * FROM t_${start:%Y}'", SNAPSHOT, "not within a name"),
        ("query = 'SELECT ${start}'", SNAPSHOT, "need an [incremental] section"),
        ("query = \"SELECT 'a\"", SNAPSHOT, "not closed"),
        ("slice_by = 'id'", SNAPSHOT, "`query` is missing"),
        ("query = 'SELECT 1'\nallow_gone = true", SNAPSHOT, "this page is a query"),
        (SLICED, "load = 'by_page'\n[tables.items.columns]\nid = { field = 'id' }", "only part of its rows"),
    ] {
        shop("", "", page, table).creel("validate", 2).complains(message);
    }
}
