//! A MySQL query as a page.

use super::mysql_server::{Database, PASSWORD};
use crate::support::Project;

const BY_ID: &str = "key = ['id']\n[tables.items.columns]\nid = { field = 'id', type = 'integer' }";

fn shop(setup: &str, top: &str, page: &str, table: &str) -> (Project, Database) {
    let (project, database) = (Project::new(), Database::new());
    database.run(setup);
    project.write("password", PASSWORD);
    let pages = format!("[pages.rows]\ndatabase = '{}'\n{page}", database.url("${file:password}"));
    project.write("sources/shop.toml", format!("{top}\n{pages}\n[tables.items]\npage = 'rows'\n{table}"));
    (project, database)
}

#[test]
fn values_come_without_loss_and_invalid_dates_are_rejected() {
    let setup = r#"CREATE TABLE items (id int(4) ZEROFILL, exact decimal(38,10), big bigint unsigned, single float, yes boolean,
            bits bit(10), bytes blob, word varchar(9) COLLATE utf8mb4_bin, mood enum('glad'), doc json, instant timestamp(6),
            clock datetime, day date);
        INSERT INTO items VALUES (1, 1234567890123456789012345678.0123456789, 18446744073709551615, 1.2345678, true, 513,
            x'00ff', 'é😀', 'glad', '{"a": [7]}', '2024-10-27 00:30:00.000001', '2024-07-01 12:00', '2024-03-04');
        INSERT INTO items (id, day, instant, clock) VALUES (2, '0000-00-00', NULL, NULL), (3, '2024-00-00', NULL, NULL),
            (4, NULL, '0000-00-00', NULL), (5, NULL, NULL, '2024-05-00 10:00')"#;
    let types = "exact:decimal big:decimal single:decimal yes:boolean bits:integer bytes:text word:text mood:text doc:json \
                 instant:timestamp clock:timestamp day:date";
    let columns = types.split(' ').filter_map(|column| column.split_once(':'));
    let declare = |(name, kind)| format!("\n{name} = {{ field = '{name}', type = '{kind}', optional = true }}");
    let table = BY_ID.to_owned() + &columns.clone().map(declare).collect::<String>();
    let top = "timezone = 'Europe/Berlin'\ndecimal_mark = ','\n[gates]\nmax_rejected = '100%'";
    let (project, _database) = shop(setup, top, "query = 'SELECT * FROM items'", &table);
    project.creel("run", 0);
    assert_eq!(
        project.value(&format!("SELECT id, {} FROM shop.items", Vec::from_iter(columns.map(|it| it.0)).join(", "))),
        "1|1234567890123456789012345678.0123456789|18446744073709551615|1.2345678|t|513|\\x00ff|é😀|glad|{\"a\": [7]}|\
         2024-10-27 00:30:00.000001+00|2024-07-01 10:00:00+00|2024-03-04"
    );
    assert_eq!(project.value("SELECT reason, count(*) FROM creel.rejects GROUP BY 1"), "BAD_DATE|4");
}

/// The numbers from 1 to 100, as `n`.
const NUMBERS: &str = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100)";

#[test]
fn slices_lose_no_row_whatever_their_key() {
    let setup = format!(
        "CREATE TABLE items (id int, big bigint unsigned, exact decimal(30,2), shared int, code binary(16),
             word varchar(9) CHARACTER SET latin1, at timestamp(3), single float);
         INSERT INTO items {NUMBERS} SELECT n, 18446744073709551000 + n, 1000000000000000000000 + n / 100, nullif(n DIV 12, 1),
             unhex(left(sha2(n, 256), 32)), concat(IF(n % 2, 'é''', 'E'''), n % 7), now() + INTERVAL n * 1000 MICROSECOND, n / 10 FROM numbers"
    );
    let page = "query = 'SELECT * FROM items'\nslice_size = 10\nslice_by = 'id'";
    let ((project, _database), mut before) = (shop(&setup, "timezone = 'Asia/Kolkata'", page, BY_ID), "'id'");
    for key in
        ["'id'", "'big'", "'exact'", "'shared'", "'code'", "'word'", "'at'", "'single'", "['word', 'shared', 'id']"]
    {
        project.edit(&format!("slice_by = {before}"), &format!("slice_by = {key}"));
        project.creel("run", 0);
        assert_eq!(project.last_run("rows_read, rows_duplicate, pages_ok > 5"), "100|0|t", "{key}");
        before = key;
    }
}

#[test]
fn a_window_fits_each_type_of_time_when_the_clocks_change() {
    let setup = format!(
        "CREATE TABLE items (id int, at timestamp, clock datetime);
         INSERT INTO items {NUMBERS} SELECT n, '2024-10-25 21:00' + INTERVAL n HOUR, '2024-10-25 23:00' + INTERVAL n HOUR FROM numbers"
    );
    let top = "timezone = 'Europe/Berlin'\n[incremental]\nstart = 2024-10-26\nstep = '1d'";
    for (condition, days) in [
        ("items.`at` >= ${start} AND at < '${end}'", ["24", "25", "24"]),
        ("clock BETWEEN ${start} AND ${last}", ["24"; 3]),
        ("date(clock) = \"${start:%Y-%m-%d}\"", ["24"; 3]),
    ] {
        let query = format!("query = '''SELECT *, 'it\\'s?;' FROM items # why?\nWHERE {condition}; -- ${{end}}'''");
        let (project, _database) = shop(&setup, top, &query, BY_ID);
        project.creel("run --end 2024-10-29", 0);
        assert_eq!(project.rows("SELECT rows_inserted FROM creel.runs ORDER BY id"), days, "{condition}");
        assert_eq!(
            project.value(
                "SELECT min(id), max(id) - count(*), (SELECT sum(rows_unchanged) FROM creel.runs) FROM shop.items"
            ),
            "1|0|0"
        );
    }
}

#[test]
fn a_row_of_the_repeated_hour_is_not_left_behind_the_watermark() {
    let top = "timezone = 'Europe/Berlin'\n[incremental]\nstart = 2024-10-27";
    let query = "query = 'SELECT * FROM items WHERE clock >= ${start} AND clock < ${end}'";
    let (project, database) = shop("CREATE TABLE items (id int, clock datetime)", top, query, BY_ID);
    database.run("INSERT INTO items VALUES (1, '2024-10-27 02:40')");
    project.creel("run --end 2024-10-27T02:50:00+02:00", 0);
    database.run("INSERT INTO items VALUES (2, '2024-10-27 02:05')");
    project.creel("run", 0);
    assert_eq!(project.rows("SELECT id FROM shop.items ORDER BY id"), ["1", "2"]);
}

#[test]
fn a_query_that_fails_gives_the_database_s_message_and_writes_nothing() {
    let setup = "CREATE TABLE items (id int); INSERT INTO items VALUES (1), (2);
        CREATE FUNCTION wipe() RETURNS int DETERMINISTIC BEGIN DELETE FROM items; RETURN 1; END";
    let (project, _database) = shop(setup, "[fetch]\ntimeout = '1s'", "query = 'TABLE items'", BY_ID);
    let mut before = "TABLE items";
    for (query, message) in [
        ("SELECT * FROM goods", "goods' doesn't exist"),
        ("SELECT wipe() AS id", "READ ONLY"),
        ("SELECT id, sleep(600) FROM items", "execution time exceeded; raise `timeout`"),
    ] {
        project.edit(before, query);
        let run = project.creel("run", 1);
        assert!((run.stdout.clone() + &run.stderr).contains(message), "{query}: {}{}", run.stdout, run.stderr);
        assert_eq!(project.last_run("status"), "failed");
        before = query;
    }
    project.edit(before, "SELECT * FROM items");
    project.creel("run", 0);
    assert_eq!(project.value("SELECT count(*) FROM shop.items"), "2");
    project.edit("${file:password}", "not-the-word");
    let run = project.creel("run", 1);
    let said = run.stdout + &run.stderr;
    assert!(said.contains("Access denied") && !said.contains("not-the-word"), "{said}");
}
