use super::*;

#[track_caller]
fn read(text: &str) -> Definition {
    Definition::read("derived/t.sql", text.as_bytes()).unwrap()
}

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, start: &str) {
    let said = Definition::read("derived/t.sql", text.as_ref()).unwrap_err().to_string();
    assert!(said.starts_with(&format!("derived/t.sql{start}")), "{said}");
}

#[test]
fn a_file_gives_the_same_query_however_it_is_saved() {
    let query = "-- every: 5m\nSELECT 'é;\n' AS \"a;\" /* ; */, $x$;$x$";
    for ending in ["", "\n", ";", " ;;\n\n", "; -- done; really\n/* ; */", " -- done"] {
        let clean = format!("{query}{ending}");
        for saved in [format!("\u{feff}{clean}"), clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), clean] {
            let Definition { query: found, every, doubts, .. } = read(&saved);
            assert_eq!((found.as_str(), every, doubts), (query, Some(Duration::from_secs(300)), vec![]));
        }
    }
}

#[test]
fn what_is_certainly_wrong_is_refused_at_its_line() {
    for (text, start) in [
        ("", ": there is no query"),
        ("-- soon\n;", ": there is no query"),
        ("\nCREATE TABLE t AS SELECT 1", ":2: \"CREATE\" starts no query"),
        ("SELECT 1;\n\nDROP TABLE t", ":3: a second statement"),
        ("SELECT E'\\xc3\\xa9'; DROP TABLE t", ":1: "),
        ("SELECT 1,\n'a\n\n", ":2: the string that opens here"),
        ("SELECT 1\n/* a\n\n", ":2: the comment that opens here"),
        ("SELECT\n\"a\n", ":2: the quoted name"),
        ("SELECT\n$$a\n", ":2: the dollar-quoted string"),
        ("SELECT\n(1 + (2)\n+ 3", ":2: the `(`"),
        ("SELECT\n1)", ":2: this `)`"),
        ("SELECT a\nFROM t WHERE;", ":2: the query ends early, after `WHERE`"),
        ("SELECT a FROM", ":1: the query ends early"),
        ("SELECT a INTO b FROM t", ":1: take out INTO"),
        ("WITH gone AS (\nDELETE FROM t RETURNING a) SELECT a FROM gone", ":2: this changes rows"),
        ("S\0E\0L\0", ": this file is not UTF-8"),
    ] {
        assert_refused(text, start);
    }
    assert_refused(b"SELECT\n'caf\xe9'", ":2: this file is not UTF-8");
    let long = Definition::read(&format!("derived/{}.sql", "é".repeat(32)), b"SELECT 1").unwrap_err();
    assert!(long.to_string().contains("it has 64 bytes"));
}

#[test]
fn what_only_postgres_can_judge_is_let_through() {
    let long = format!("SELECT 1{}", " + 1".repeat(9_990));
    let deep = format!("SELECT {}1{}", "(".repeat(500), ")".repeat(500));
    for text in
        ["VALUES (1)", "TABLE t", "(SELECT 1)", "SELECT", "SELECT 1 AS from", "SELECT E'\\xc3\\xa9'", &deep, &long]
    {
        assert_eq!(read(&format!("{text};")).query, text);
    }
    assert_eq!(read(&format!("{long}{}", " + 1".repeat(100_000))).doubts, []);
    assert_eq!(read("SELECT a\nFROM t WHER a = 1").doubts[0].place.line, Some(2));
    assert!(read("SELECT a FROM t WHERE a > 'today'").doubts[0].message.starts_with("if 'today' is read as a date"));
}

#[test]
fn an_every_line_is_obeyed_or_refused() {
    for line in ["--every:90s", "  -- EVERY : 90S ", "-- Every: 1m 30s", "-- every: \"90 seconds\""] {
        assert_eq!(read(&format!("{line}\nSELECT 1")).every, Some(Duration::from_secs(90)), "{line}");
    }
    assert_eq!(read("-- every order: one row\nSELECT '\n-- every: 5m' -- everything").every, None);
    for (text, start) in [
        ("-- every: often\nSELECT 1", ":1: every: cannot read \"often\""),
        ("-- every: 5\nSELECT 1", ":1: every: cannot read"),
        ("-- every: -5m\nSELECT 1", ":1: every: cannot read"),
        ("-- every: 0s\nSELECT 1", ":1: every: must be more than zero"),
        ("-- every 5m\nSELECT 1", ":1: this line lacks its colon"),
        ("-- Sales\n-- every: 5m\nSELECT 1", ":2: `-- every: …` must be the file's first line"),
        ("-- every: 5m\n-- every: 1h\nSELECT 1", ":2: `-- every"),
        ("SELECT 1 -- every: 5m", ":1: `-- every"),
        ("/* every: 5m */ SELECT 1", ":1: `-- every"),
    ] {
        assert_refused(text, start);
    }
}

#[test]
fn the_clock_and_chance_are_refused_by_name() {
    for (call, name) in [
        ("NOW ()", "`now`"),
        ("pg_catalog.now()", "`now`"),
        ("CURRENT_DATE - 1", "`current_date`"),
        ("localtimestamp(0)", "`localtimestamp`"),
        ("age(born)", "`age`"),
        ("a FROM t ORDER BY random()", "`random`"),
        ("* FROM gen_random_uuid()", "`gen_random_uuid`"),
        ("(SELECT nextval('s'))", "`nextval`"),
        ("'Today'::date", "'today'"),
        ("'now'::text::pg_catalog.timestamptz", "'now'"),
        ("CAST('tomorrow 10:00' AS timestamp)", "'tomorrow'"),
        ("timestamp(0) with time zone 'yesterday'", "'yesterday'"),
        ("date('now')", "'now'"),
    ] {
        assert_refused(format!("SELECT\n{call}"), &format!(":2: {name}"));
    }
    let namesakes = "WITH random(now) AS (SELECT 1) -- now()
        SELECT now, t.random, \"current_date\", t.current_date, 1 AS localtime, 'now()', 'today' AS date, 'now'::text,
            age(a, b), mine.now(), date = 'today' FROM random, t AS age(a)";
    assert_eq!(read(namesakes).doubts, []);
}

#[test]
fn only_tables_of_schema_derived_are_dependencies() {
    let reads = |text: &str| Vec::from_iter(read(text).reads);
    assert_eq!(reads("SELECT 'derived.x' FROM DERIVED.A, \"derived\" . \"B\", other.c -- derived.y"), ["B", "a"]);
    assert_eq!(reads("SELECT derived.x, extract(day FROM derived.y) FROM derived.a AS derived, derived.f(1)"), ["a"]);
    assert_eq!(reads("SELECT * FROM derived.a UNION ALL TABLE derived.b"), ["a", "b"]);
    assert_eq!(reads("SELECT 1 FROM derived.a, derived.b WITH NEW SYNTAX"), ["a", "b"]);
    assert_eq!(reads("SELECT derived.x FROM derived.a derived WITH NEW SYNTAX"), ["a"]);
}
