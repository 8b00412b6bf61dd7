//! What programs and terminals get from creel: JSON results, JSON logs, `sql`, and closed pipes.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Outcome, Project, Shop};

#[track_caller]
fn sql(project: &Project, arguments: &[&str], exit: i32) -> Outcome {
    Outcome::of(project.command(&["sql"]).args(arguments), exit)
}

#[test]
fn json_prints_the_runs_row_of_the_ledger_and_nothing_else() {
    let Shop { site, project } = &Shop::new(&[("a", "1"), ("b", "2")]);
    site.wall("/p/b");
    for (command, exit, status) in [("run", 1, "partial"), ("fetch shop", 0, "fetched"), ("load shop", 1, "partial")] {
        let printed = project.creel(&format!("{command} --json"), exit).json();
        assert_eq!(printed, [serde_json::from_str::<Value>(&project.last_run("to_json(runs)")).unwrap()]);
        assert_eq!((&printed[0]["status"], &printed[0]["pages_blocked"]), (&status.into(), &1.into()));
    }
    assert_eq!(project.creel("load shop --json", 0).stdout, "");
    assert_eq!(project.creel("--json validate", 0).json()[0]["tables"], json!(["products"]));
    assert_eq!(project.creel("db url --json", 0).json(), [json!({ "url": project.database })]);
}

#[test]
fn with_json_logs_every_line_of_stderr_is_json() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let logs = |command: &str, exit, expected: &str| {
        let stderr = shop.project.creel(&format!("--log-format json {command}"), exit).stderr;
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        let events: Vec<Value> = stderr.lines().map(parse).collect();
        assert!(events.iter().all(|event| event["timestamp"].is_string() && event["level"].is_string()), "{stderr}");
        assert!(events.iter().any(|event| event["message"].to_string().contains(expected)), "{stderr}");
    };
    logs("run -vv", 0, "fetching");
    shop.redesign(&[("a", "1"), ("b", "2")]);
    logs("run", 3, "max_rejected");
    logs("sql nonsense", 1, "syntax error");
    logs("-C nowhere run", 2, "cannot work in");
    logs("run --no-such-flag", 2, "--no-such-flag");
    logs("fetch", 2, "<SOURCE>");
    shop.project.creel("--log-format=json run --help", 0).prints("Usage:");
    shop.project.edit("retries", "retrys");
    logs("validate", 2, "unknown key");
}

#[test]
fn a_quiet_success_leaves_stderr_empty() {
    let Shop { project, .. } = &Shop::new(&[("a", "1")]);
    assert_eq!(project.creel("run -q", 0).stderr, "");
}

#[test]
fn scraped_text_cannot_steer_the_terminal() {
    let Shop { project, .. } = &Shop::new(&[("a", "1"), ("b", "\x1b[Hfree\u{202e}")]);
    let Outcome { stdout, stderr } = project.creel("run -v", 0);
    assert!(stdout.contains(r"\u{1b}[Hfree"), "{stdout}");
    assert!(!format!("{stdout}{stderr}").contains(['\x1b', '\u{202e}']));
    sql(project, &["select raw_value from creel.rejects"], 0).prints(r"\u{1b}[Hfree\u{202e}");
    sql(project, &[r#"select E'a\nb' as U&"\001b""#], 0).prints(r"a\nb").prints(r"\u{1b}");
    sql(project, &["select raw_value::int from creel.rejects"], 1).complains(r"\u{1b}[Hfree");
}

#[test]
fn sql_prints_a_table_for_each_statement_from_an_argument_or_stdin() {
    let project = Project::new();
    let query = "-- two rows\nselect * from (values ('rod', 1.50), (null, 120)) as t (name, price); select where false";
    let table = " name | price\n------+-------\n rod  |  1.50\n      |   120\n(2 rows)\n(0 rows)\n";
    assert_eq!(sql(&project, &[query], 0).stdout, table);
    project.write("query.sql", format!("\u{feff}{query};\r\n"));
    let piped = File::open(project.path("query.sql")).unwrap();
    assert_eq!(Outcome::of(project.command(&["sql"]).stdin(piped), 0).stdout, table);
}

#[test]
fn sql_as_json_keeps_types_and_every_digit() {
    let query = r#"select 9007199254740993 as big, 1.50 as exact, 0.5::float8 as rough, 'NaN'::float8 as nan,
        true as yes, null::int as none, '007' as text, date '1969-12-31' as day,
        timestamptz '2024-01-02 03:04:05.5+01' as at, '{"n": 1.10}'::jsonb as doc,
        array['a,b', 'c"d', null, 'NULL'] as list, '{}'::text[] as empty, 1 as twice, 2 as twice"#;
    let expected = r#"{"big":9007199254740993,"exact":"1.50","rough":0.5,"nan":"NaN","yes":true,"none":null,
        "text":"007","day":"1969-12-31","at":"2024-01-02T02:04:05.5Z","doc":{"n":1.10},
        "list":["a,b","c\"d",null,"NULL"],"empty":[],"twice":1,"twice_2":2}"#;
    let expected = expected.split_whitespace().collect::<String>() + "\n";
    assert_eq!(sql(&Project::new(), &["--json", query], 0).stdout, expected);
}

#[test]
fn bad_sql_gives_the_servers_words_and_undoes_the_statements_before_it() {
    let project = Project::with_source("");
    let outcome = sql(&project, &["create table made (n int); select * from absent"], 1);
    assert_eq!(outcome.stderr, "error: Postgres: relation \"absent\" does not exist\n");
    assert_eq!(project.value("SELECT to_regclass('made')"), "NULL");
}

#[test]
fn a_closed_pipe_changes_neither_the_work_nor_the_exit() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let into_closed_pipe = |arguments: &[&str], exit| {
        let (_, closed) = std::io::pipe().unwrap();
        let stderr = Outcome::of(shop.project.command(arguments).stdout(closed), exit).stderr;
        assert!(!stderr.contains("pipe") && !stderr.contains("panicked"), "{stderr}");
    };
    into_closed_pipe(&["run"], 0);
    assert_eq!(shop.prices(), ["a|1", "b|2"]);
    into_closed_pipe(&["sql", "select generate_series(1, 50000)"], 0);
    into_closed_pipe(&["sql", "--json", "select generate_series(1, 50000)"], 0);
    into_closed_pipe(&["validate"], 0);
    shop.redesign(&[("a", "1"), ("b", "2")]);
    into_closed_pipe(&["run"], 3);

    let (_, closed) = std::io::pipe().unwrap();
    Outcome::of(shop.project.command(&["run"]).stdout(closed.try_clone().unwrap()).stderr(closed), 3);
}
