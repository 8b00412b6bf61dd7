//! Checks after runs and under the scheduler, what counts as an arrival, and users' SQL.

use jiff::Timestamp;

use super::checks::{assert_at, troubles};
use super::settlements::{load, response};
use crate::schedule::Service;
use crate::support::{Feed, Outcome, Project, Shop, eventually};

const ID: &str = "id = { json = '$.id', type = 'integer' }";

fn last_arrival(project: &Project) -> Timestamp {
    troubles(project, "", 0).1[0]["observed"].as_str().unwrap().parse().unwrap()
}

#[test]
fn only_published_rows_that_were_asked_for_are_arrivals() {
    let feed = Feed::new("key = 'id'\nwhere = 'row.id != 10'", &format!("{ID}\n[gates]\nmin_rows = 0"));
    let Feed { site, project } = &feed;
    project.edit("[fetch]", "schedule = '@weekly'\n[fetch]");
    feed.run("[]", 5).prints("shop: 1 check: 1 fail").complains("allow_empty = true");
    let runs = project.creel("run --json", 5).json();
    assert_eq!((runs.len(), &runs[0]["status"]), (1, &"succeeded".into()));
    feed.run(r#"[{"id": 1}, {"id": "x"}, {"id": "y"}]"#, 3).prints("no row has ever come");
    site.remove("/");
    project.creel("run", 1).prints("no row has ever come");
    feed.run(r#"[{"id": 10}, {"id": "x"}]"#, 5);
    project.edit("[gates]", "[[checks]]\nkind = 'arrival'\nallow_empty = true\n[gates]");
    project.creel("check", 0).prints("the last row or successful run came");
    project.edit("allow_empty = true", "");

    site.use_etags();
    feed.run(r#"[{"id": 1}]"#, 0).prints("shop: 1 check: 1 pass");
    let first = last_arrival(project);
    project.creel("run", 0);
    assert_eq!(project.value("SELECT status FROM creel.fetches ORDER BY fetched_at DESC LIMIT 1"), "304");
    assert!(last_arrival(project) > first);

    let held = site.hold("/");
    let (asked, other) = (site.requests().len(), project.spawn("run"));
    eventually("the source is held", || site.requests().len() > asked);
    project.creel("check", 0);
    drop(held);
    Outcome::of_child(other, 0);
}

#[test]
fn skipped_pages_old_files_and_empty_responses_are_no_arrivals() {
    let check = "[[checks]]\nkind = 'arrival'\nwithin = '1d'\n";
    let shop = Shop::new(&[("a", "1")]);
    shop.project.edit("[pages.product]", &format!("{check}[pages.product]\nrevisit = '30d'"));
    let table =
        "[gates]\nmin_rows = 0\n[tables.items]\npage = 'file'\nkey = 'id'\ncolumns = { id = { field = 'id' } }\n";
    let drops = Project::with_source(&format!("{check}{table}[pages.file]\nstart = 'file:drop/*.csv'"));
    drops.write("drop/a.csv", "id\n1\n");
    for project in [&shop.project, &drops] {
        project.creel("run", 0);
        let first = last_arrival(project);
        project.creel("run", 0);
        assert_eq!(last_arrival(project), first);
    }

    let file = |day, csv| response(&format!("/{day}"), format!("2024-01-0{day}T00:00:00Z").parse().unwrap(), csv);
    load(&drops, &[file(1, "id\n2\n"), file(2, "id\n"), file(3, "id\n"), file(4, "id\n3\n")].concat());
    assert_eq!(assert_at(&drops, "2024-01-04", &["arrival:fail"])[0]["observed"], "2024-01-01T00:00:00Z");
    assert_at(&drops, "2024-01-04T00:00:01Z", &[]);
}

#[test]
fn a_source_that_has_not_started_owes_no_row() {
    let Feed { project, site } = Feed::new("key = 'id'", &format!("{ID}\n[incremental]\nstart = 2999-01-01"));
    project.edit(&site.url("/"), &site.url("/?from=${start}"));
    project.edit("[fetch]", "schedule = '@weekly'\n[fetch]");
    project.creel("run", 0).prints("1 check: 1 no_data");
    for time in ["0001-01-01", "9999-12-30"] {
        project.creel(&format!("check --at {time}"), 2).complains("cannot be judged");
    }
}

#[test]
fn users_sql_only_reads_and_whatever_goes_wrong_fails_its_check_alone() {
    let sql = |query: &str| format!("kind = 'sql'\nquery = '''{query}'''");
    let totals = |left: &str, right: &str| format!("kind = 'conservation'\nleft = '''{left}'''\nright = '''{right}'''");
    let cases = [
        (
            sql("SELECT 1 WHERE ${at} > now() OR '${at}' < now() - interval '1h'; -- none"),
            "pass: the query gives 0 rows",
        ),
        (
            sql("SELECT n AS q, E'\\u001b' AS q FROM generate_series(1, 100000) n"),
            r#"gives 100000 rows, such as {"q":1,"q":"\u001b"}"#,
        ),
        (sql("DELETE FROM shop.items RETURNING id"), "must be one SELECT"),
        (sql("SELECT 1; COMMIT; DELETE FROM shop.items"), "several statements"),
        (sql("SELECT wipe()"), "read-only transaction"),
        (sql("SELECT set_config('transaction_read_only', 'off', true), wipe()"), "must be set before any query"),
        (
            sql("SELECT set_config('statement_timeout', '0', false), pg_sleep(600)") + "\ntimeout = '200ms'",
            "`timeout` of 200ms",
        ),
        (sql("SELECT pg_terminate_backend(pg_backend_pid())"), "fail: the check cannot run"),
        (sql("TABLE missing"), r#"fail: the check cannot run: relation "missing" does not exist"#),
        (totals("SELECT 99", "SELECT 100.00"), "pass: left is 99 and right is 100.00: 1.00 apart, within 1%"),
        (totals("SELECT 98.99", "SELECT 100"), "fail: left is 98.99"),
        (totals("SELECT 1e20 + 1", "SELECT 1e20") + "\ntolerance = '0%'", "1 apart, over 0%"),
        (totals("SELECT sum(id) FROM shop.items WHERE false", "SELECT 5"), "fail: left is 0 and right is 5"),
        (totals("SELECT 1 WHERE false", "SELECT 0"), "no_data"),
        (totals("SELECT 0", "SELECT 0"), "pass"),
        (totals("VALUES (1), (2)", "SELECT 1"), "`left` gives more than one row"),
        (totals("SELECT 1", "SELECT 1, 1"), "`right` gives 2 columns"),
        (totals("SELECT 'NaN'::numeric", "SELECT 1"), r#"`left` gives "NaN", and must give one number"#),
    ];
    let feed = Feed::new("key = 'id'", ID);
    feed.run(r#"[{"id": 1}]"#, 0);
    let project = &feed.project;
    project.creel("check", 0).prints("shop: no checks");
    project.rows("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM shop.items'");
    let checks = String::from_iter(cases.iter().map(|(keys, _)| format!("[[checks]]\nseverity = 'P3'\n{keys}\n")));
    project.edit("[fetch]", &format!("{checks}[fetch]"));
    project.creel("validate", 0).complains("will fail: the query must be one SELECT");
    let printed = project.creel("check", 0).stdout;
    assert_eq!(printed.lines().count(), cases.len());
    for (line, (keys, expected)) in printed.lines().zip(&cases) {
        assert!(line.contains(expected), "{keys}\ngave {line}");
    }
    assert_eq!(feed.items("id"), ["1"]);
}

#[test]
fn the_scheduler_catches_a_run_that_hangs_and_a_source_that_it_does_not_run() {
    let arrival = "[[checks]]\nkind = 'arrival'\nwithin = '3s'\n";
    let derived = "[[checks]]\nkind = 'sql'\nname = 'fresh'\nquery = 'TABLE shop.items EXCEPT TABLE derived.copy'\n";
    let feed = Feed::new("key = 'id'", &format!("{ID}\n{arrival}{derived}"));
    let Feed { site, project } = &feed;
    let source = std::fs::read_to_string(project.path("sources/shop.toml")).unwrap();
    project.write("sources/cron.toml", source.replace(derived, ""));
    site.json("/", r#"[{"id": 1}]"#);
    project.creel("run cron", 0);
    project.write("derived/copy.sql", "TABLE shop.items");
    project.edit("[fetch]", "schedule = '* * * * * *'\n[fetch]");
    let results = |source: &str, name: &str| {
        let of = format!("source = '{source}' AND name = '{name}'");
        project.rows(&format!("SELECT status FROM creel.check_results WHERE {of} ORDER BY checked_at"))
    };

    let mut service = Service::start(project.command(&["schedule"]));
    eventually("it has run for a while", || site.requests().len() > 3 && !results("shop", "fresh").is_empty());
    let held = site.hold("/");
    service.await_text("shop: arrival (P1): fail: no row has come for");
    service.await_text("cron: arrival (P1): fail");
    drop(held);
    service.await_text("shop: arrival (P1): pass");
    service.stop();
    let arrivals = results("shop", "arrival");
    assert!(arrivals.ends_with(&["fail", "pass"].map(String::from)) && arrivals.len() < 8, "{arrivals:?}");
    assert_eq!(results("cron", "arrival"), ["pass", "fail"]);
    assert_eq!(results("shop", "fresh")[0], "pass");

    std::fs::remove_file(project.path("sources/shop.toml")).unwrap();
    project.creel("run cron", 0);
    Service::start(project.command(&["schedule"])).await_text("cron: arrival (P1): fail");
}
