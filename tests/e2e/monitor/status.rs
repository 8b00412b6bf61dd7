//! `creel status`: each trouble shows while it lasts, and the command that it offers ends it.

use serde_json::{Value, json};

use crate::support::{Api, Outcome, Project, Standalone, eventually};

const COLUMNS: &str = "id = { json = '$.id', type = 'integer' }\nprice = { json = '$.price', type = 'decimal' }";
const TWO: &str = r#"[{"id": 1, "price": 5}, {"id": 2, "price": 7}]"#;

fn status(project: &Project) -> Vec<Value> {
    project.creel("status --json", 0).json()
}

/// `SUBJECT KIND: FIRST COMMAND` for each trouble but the incidents, which follow from the others.
fn troubles(records: &[Value]) -> Vec<String> {
    let mut all = Vec::new();
    for record in records {
        let subject = record["source"].as_str().or(record["derived"].as_str()).unwrap();
        for trouble in record["troubles"].as_array().unwrap().iter().filter(|trouble| trouble["kind"] != "incident") {
            let (kind, next) = (trouble["kind"].as_str().unwrap(), trouble["next"][0].as_str().unwrap_or("-"));
            all.push(format!("{subject} {kind}: {next}"));
        }
    }
    all
}

#[track_caller]
fn assert_fits(screen: &Outcome) {
    let is_fit = |line: &str| line.chars().count() <= 100 && !line.contains(char::is_control);
    assert!(screen.stdout.lines().all(is_fit), "{}", screen.stdout);
}

#[test]
fn looking_makes_nothing_and_fifty_sources_share_one_trouble() {
    let project = Standalone::new("shop");
    project.creel("status", 0).prints("the database has no run of it yet").prints("Next: creel run shop");
    for nth in 1..50 {
        let copy = project.folder.join(format!("sources/gazette_{nth:02}.toml"));
        std::fs::copy(project.folder.join("sources/shop.toml"), copy).unwrap();
    }
    let screen = project.creel("status", 0);
    screen.prints("Needs attention: 50 of 50 sources.").prints("50 sources have never run");
    assert_eq!(screen.stdout.matches("Next: creel run\n").count(), 1);
    assert!(screen.stdout.lines().count() < 62, "{}", screen.stdout);
    assert_fits(&screen);
    assert_eq!(troubles(&project.creel("status shop --json", 0).json()), ["shop never_run: creel run shop"]);
    project.creel("status shpo", 2).complains("did you mean `shop`?");
    assert!(!project.folder.join(".creel").exists());

    let Api { project, .. } = Api::new(COLUMNS, TWO);
    project.write("derived/total.sql", "SELECT sum(price) FROM shop.items");
    let never = ["shop never_run: creel run shop", "total never_built: creel refresh total"];
    assert_eq!(troubles(&status(&project)), never);
    assert_eq!(project.value("SELECT to_regnamespace('creel')"), "NULL");
}

#[test]
fn each_trouble_of_a_source_lasts_until_its_command_is_typed() {
    let api = Api::new(COLUMNS, TWO);
    let project = &api.project;
    project.creel("fetch shop", 0);
    assert_eq!(troubles(&status(project)), ["shop waiting: creel load shop"]);
    project.creel("load shop", 0);
    let calm = project.creel("status", 0);
    calm.prints("No trouble found, but no schedule or arrival check watches 1 source.");
    assert_eq!((calm.stdout.lines().count(), &*calm.stderr), (4, ""));

    api.serve(r#"[{"id": 1, "price": "n/a"}, {"id": 2, "price": "n/a"}, {"id": 3, "price": 1}]"#);
    project.creel("run", 3);
    let (held, seen) = (project.last_run("id"), status(project));
    assert_eq!(troubles(&seen), ["shop held: creel reparse shop", "shop rejects: creel rejects list shop"]);
    assert_eq!((&seen[0]["held_runs"], &seen[0]["pending_rejects"]), (&json!([held]), &json!(2)));
    let (screen, accept) = (project.creel("status", 0), format!("load shop --accept {held}"));
    screen.prints("HELD").prints(&accept).prints("2 rejects pending: BAD_NUMBER in items.price");
    assert_fits(&screen);
    project.creel(&accept, 0);

    api.site.reply("/items", 500, "text/plain", "down");
    project.creel("run", 1);
    assert_eq!(troubles(&status(project)), ["shop failed: creel run shop", "shop rejects: creel rejects list shop"]);

    project.edit("type = 'decimal'", "type = 'decimal', optional = true, null_if = ['n/a']");
    api.serve(r#"[{"id": 1, "price": 5}, {"id": 2, "price": 7}, {"id": 4, "price": 9}]"#);
    project.creel("run", 0);
    let seen = status(project);
    assert_eq!(troubles(&seen), ["shop old_parser: creel reparse shop"]);
    assert_eq!(seen[0]["tables"], json!([{ "name": "items", "rows": 4, "old_rows": 3 }]));

    project.edit("type = 'decimal'", "type = 'integer'");
    project.creel("status", 0).prints("UNFIT").prints("shop.items no longer fits sources/shop.toml: column price was");
    project.creel("reparse shop", 0);
    assert_eq!(troubles(&status(project)), [""; 0]);
}

#[test]
fn a_run_under_way_is_no_trouble_and_a_killed_one_is() {
    let Api { site, project } = Api::new(COLUMNS, TWO);
    project.creel("run", 0);
    let _held = site.hold("/items");
    let mut run = project.spawn("run");
    eventually("the page is requested again", || site.requests().len() == 2);
    let seen = status(&project);
    assert_eq!(troubles(&seen), [""; 0]);
    assert_eq!((&seen[0]["last_run"]["status"], &seen[0]["tables"][0]["rows"]), (&json!("running"), &json!(2)));

    run.kill().unwrap();
    run.wait().unwrap();
    eventually("the lock is let go", || status(&project)[0]["is_busy"] == false);
    assert_eq!(troubles(&status(&project)), ["shop killed: creel run shop"]);
    assert_eq!(project.last_run("status"), "running");
}

#[test]
fn a_source_that_stopped_is_stale_though_its_last_checks_passed_even_to_a_role_that_only_reads() {
    let Api { site: _site, mut project } = Api::new(COLUMNS, TWO);
    project.edit("[fetch]", "schedule = '@hourly'\n[fetch]");
    project.write("derived/total.sql", "SELECT sum(price) FROM shop.items");
    project.creel("run", 0);
    let seen = status(&project);
    assert_eq!((&seen[0]["freshness"], troubles(&seen)), (&json!("fresh"), vec![]));
    project.creel("status", 0).prints("All is well.");

    project.rows(
        "UPDATE creel.runs SET started_at = started_at - interval '52 h', finished_at = finished_at - interval '52 h';
         UPDATE creel.fetches SET fetched_at = fetched_at - interval '52 h';
         CREATE ROLE status_reader LOGIN IN ROLE pg_read_all_data; CREATE ROLE status_clerk LOGIN;
         ALTER ROLE status_reader SET default_transaction_read_only = on;
         GRANT USAGE ON SCHEMA creel TO status_clerk; GRANT SELECT ON ALL TABLES IN SCHEMA creel TO status_clerk",
    );
    assert_eq!(project.value("SELECT count(*) FROM creel.check_results WHERE status = 'fail'"), "0");
    let mut address: url::Url = project.database.parse().unwrap();
    let mut log_in = |project: &mut Project, role| {
        address.set_username(role).unwrap();
        project.database = address.to_string();
    };
    log_in(&mut project, "status_reader");
    let seen = status(&project);
    assert_eq!(troubles(&seen), ["shop stale: creel run shop"]);
    assert_eq!((&seen[0]["freshness"], &seen[1]["changes_waiting"]), (&json!("stale"), &json!(0)));
    project.creel("status", 0).prints("STALE").prints("52 h ago").prints("or: creel schedule");

    log_in(&mut project, "status_clerk");
    let seen = status(&project);
    assert_eq!(troubles(&seen), ["shop stale: creel run shop", "shop unreadable: -", "total unreadable: -"]);
    assert_eq!(seen[0]["tables"][0]["rows"], Value::Null);
}

#[test]
fn a_failing_check_shows_with_its_incident_and_the_alert_that_did_not_go() {
    let Api { site, project } = Api::new(COLUMNS, TWO);
    let check = "[[checks]]\nkind = 'sql'\nname = 'cheap'\nseverity = 'P1'\nquery = 'SELECT id FROM shop.items WHERE price > 6'";
    project.edit("[pages.list]", &format!("{check}\n[pages.list]"));
    project.write("creel.toml", format!("[[alerts]]\nkind = 'webhook'\nurl = '{}'", site.url("/hook")));
    site.reply("/hook", 503, "text/plain", "busy");
    project.creel("run", 5);
    let seen = status(&project);
    assert_eq!(troubles(&seen), ["shop check: creel check shop"]);
    assert_eq!((&seen[0]["checks"]["fail"], &seen[0]["undelivered_alerts"]), (&json!(1), &json!(1)));
    let ack = format!("ack {}", project.value("SELECT id FROM creel.incidents"));
    project.creel("status", 0).prints("P1 cheap failed").prints(&ack).prints("1 alert not delivered yet").prints("503");
    assert_eq!(seen[0]["troubles"].as_array().unwrap().len(), 1);
    assert_eq!(seen[0]["troubles"][0]["next"], json!(["creel check shop", format!("creel {ack}")]));
    project.creel(&ack, 0);
    assert!(!project.creel("status", 0).prints("acknowledged").stdout.contains(&ack));
}

#[test]
fn all_is_not_well_while_a_check_has_yet_to_see_the_rows() {
    let Api { site: _site, project } = Api::new(COLUMNS, TWO);
    let checks = "[[checks]]\nkind = 'arrival'\nwithin = '1d'\n[[checks]]\nkind = 'sql'\nquery = 'SELECT WHERE false'";
    project.edit("[pages.list]", &format!("{checks}\n[pages.list]"));
    assert_eq!(status(&project)[0]["troubles"][0]["level"], "failing");
    project.creel("fetch shop", 0);
    project.creel("load shop", 0);
    assert_eq!(troubles(&status(&project)), ["shop check: creel check shop"]);
    project.creel("check shop", 0);
    project.creel("status", 0).prints("All is well.");
    project.rows("UPDATE creel.check_results SET checked_at = checked_at - interval '1 day'");
    project.creel("status", 0).prints("the latest rows have not been judged by sql.");
}

#[test]
fn a_derived_table_lags_by_its_changes_its_file_or_a_layer_beneath() {
    let api = Api::new(COLUMNS, TWO);
    let project = &api.project;
    project.write("derived/base.sql", "SELECT id, 35 / price AS share FROM shop.items");
    project.write("derived/calm.sql", "-- every: 1d\nSELECT count(*) FROM shop.items");
    project.write("derived/dearest.sql", "SELECT id FROM shop.items ORDER BY price DESC LIMIT 1");
    project.write("derived/top.sql", "SELECT sum(share) FROM derived.base");
    project.creel("run", 0);
    assert_eq!(troubles(&status(project)), [""; 0]);

    api.serve(r#"[{"id": 1, "price": 5}, {"id": 2, "price": 8}, {"id": 3, "price": 0}]"#);
    project.creel("fetch shop", 0);
    project.creel("load shop", 0);
    let seen = status(project);
    assert_eq!(troubles(&seen), ["base", "dearest", "top"].map(|name| format!("{name} behind: creel refresh {name}")));
    let lag = |table: &Value| format!("{} {} {}", table["derived"], table["changes_waiting"], table["waits_for"]);
    let lags = Vec::from_iter(seen[1..].iter().map(lag));
    assert_eq!(lags, [r#""base" 3 null"#, r#""dearest" 3 null"#, r#""top" 0 "base""#, r#""calm" 3 null"#]);

    project.creel("refresh", 1);
    project.write("derived/dearest.sql", "SELECT id FROM shop.items ORDER BY price DESC LIMIT 2");
    project.write("derived/new one.sql", "SELECT 1 AS one");
    let expected = [
        "base failed: creel refresh base",
        "top behind: creel refresh top",
        "dearest edited: creel refresh dearest",
        "new one never_built: creel refresh",
    ];
    assert_eq!(troubles(&status(project)), expected);
    project.creel("status", 0).prints("division by zero").prints("it depends on derived.base");

    project.write("derived/base.sql", "SELECT id, price AS share FROM shop.items");
    project.creel("refresh", 0);
    project.creel("status", 0).prints("No trouble found");
}

#[test]
fn scraped_text_in_a_reason_is_printable_and_cut_to_the_screen() {
    let title = format!("\u{1b}[2J\r\n{} {}", "x".repeat(500), "word ".repeat(200));
    let Api { site: _site, project } = Api::new("id = { json = '$.id' }", &json!([{ "id": title }]).to_string());
    project.write("derived/numbers.sql", "SELECT id::int FROM shop.items");
    project.creel("run", 1);
    let screen = project.creel("status", 0);
    assert_fits(screen.prints(r"\u{1b}[2J"));
    assert!(screen.stdout.lines().count() < 20, "{}", screen.stdout);
    assert!(status(&project)[1]["troubles"][0]["text"].as_str().unwrap().contains(title.trim_end()[6..].trim()));
}
