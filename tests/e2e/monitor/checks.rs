//! Baseline, coverage and conservation, replayed over weeks of settlements.

use jiff::civil::{Weekday, date};
use serde_json::{Value, json};

use super::settlements::{CHECKS, LAST_DAY, Settlements, load, response};
use crate::support::Project;

/// Each check's `kind:status`, where that is no pass.
#[track_caller]
pub(super) fn troubles(project: &Project, words: &str, exit: i32) -> (Vec<String>, Vec<Value>) {
    let results = project.creel(&format!("check --json {words}"), exit).json();
    let text = |result: &Value, key| result[key].as_str().unwrap().to_owned();
    let bad = results.iter().filter(|result| result["status"] != "pass");
    (bad.map(|result| format!("{}:{}", text(result, "kind"), text(result, "status"))).collect(), results)
}

#[track_caller]
pub(super) fn assert_at(project: &Project, time: &str, expected: &[&str]) -> Vec<Value> {
    let exit = if expected.iter().any(|it| it.ends_with(":fail")) { 5 } else { 0 };
    let (troubles, results) = troubles(project, &format!("--at {time}"), exit);
    assert_eq!(troubles, expected, "at {time}: {results:#?}");
    results
}

#[test]
fn six_weeks_of_settlements_fail_only_where_something_is_wrong() {
    let (mut feed, june) = (Settlements::until(LAST_DAY), |day| date(2024, 6, day));
    feed.days.retain(|day, _| !(june(11)..=june(13)).contains(day) && *day != LAST_DAY);
    feed.day(june(18)).rows = 1399;
    feed.day(june(20)).merchants = 200;
    feed.day(june(21)).amount = 0;
    feed.day(june(22)).merchants = 200;
    feed.day(june(27)).rows = 100;
    let project = &feed.project("holidays = [2024-06-27, '2024-07-01']", CHECKS);

    assert_at(project, "2024-05-20", &["arrival:fail", "baseline:no_data", "coverage:no_data", "conservation:no_data"]);
    // The first Saturday has nothing to be compared with.
    assert_at(project, "2024-05-26", &["baseline:no_data", "coverage:no_data"]);
    for after_a_weekend_day_or_monday in ["2024-06-09", "2024-06-10", "2024-06-11T22:00:00Z"] {
        assert_at(project, after_a_weekend_day_or_monday, &[]);
    }
    let outage = assert_at(project, "2024-06-12", &["baseline:fail", "coverage:fail", "conservation:no_data"]);
    assert_eq!((&outage[1]["observed"], &outage[1]["rows_affected"]), (&json!("0"), &json!(2800)));
    // Of the week before, only two weekdays and the weekend remain.
    assert_eq!(assert_at(project, "2024-06-15", &[])[2]["expected"], "680");
    let thin = assert_at(project, "2024-06-19", &["baseline:fail"]);
    assert_eq!((&thin[1]["observed"], &thin[1]["expected"]), (&json!("1399"), &json!("1400")));

    let few = &assert_at(project, "2024-06-21", &["coverage:fail"])[2];
    assert_eq!((&few["severity"], &few["observed"], &few["expected"]), (&json!("P2"), &json!("200"), &json!("680")));
    assert_eq!(few["samples"], json!(["m200", "m201", "m202", "m203", "m204"]));
    let zeros = &assert_at(project, "2024-06-22", &["conservation:fail"])[3];
    assert_eq!(
        (&zeros["severity"], &zeros["observed"], &zeros["expected"]),
        (&json!("P1"), &json!("0"), &json!("28000"))
    );
    assert_eq!(assert_at(project, "2024-06-23", &["coverage:fail"])[2]["expected"], "480");
    assert_at(project, "2024-06-28", &[]);

    // The last file came on Saturday at 23:00, and Monday is a holiday.
    let sunday = ["baseline:fail", "coverage:fail", "conservation:no_data"];
    assert_at(project, "2024-07-01T01:00:00Z", &sunday);
    assert_at(project, "2024-07-01T01:00:01Z", &[&["arrival:fail"], &sunday[..]].concat());
    let holiday = project.creel("check shop --at 2024-07-02", 5);
    holiday.prints("shop: arrival (P1): fail: no row has come for 49h, since 2024-06-29 23:00:00 UTC");
    holiday.prints("baseline.settlements (P2): fail: 2024-07-01 is a holiday, so arrival is judged: no row has come");
    assert_eq!(holiday.stdout.lines().count(), 4);

    let again = assert_at(project, "2024-06-19", &["baseline:fail"]);
    let recorded =
        "SELECT row_to_json(r) FROM creel.check_results r WHERE checked_at = '2024-06-19 00:00Z' AND kind = 'baseline'";
    let mut recorded: Value = serde_json::from_str(&project.value(recorded)).unwrap();
    recorded["checked_at"] = json!("2024-06-19T00:00:00Z");
    assert_eq!(recorded, again[1]);
    assert_eq!(project.value("SELECT count(*) FROM creel.check_results WHERE NOT is_replay"), "0");
}

#[test]
fn a_day_is_judged_once_its_rows_are_due_and_random_weekends_pass() {
    let (mut feed, june) = (Settlements::until(LAST_DAY).small(), |day| date(2024, 6, day));
    feed.days.values_mut().for_each(|day| (day.is_random, day.hour) = (true, 24 + 6));
    feed.day(june(25)).rows = 50;
    feed.days.remove(&june(27));
    let dated = "[[checks]]\nkind = 'baseline'\ntable = 'settlements'\ndate = 'day'\n\
                 [[checks]]\nkind = 'coverage'\ntable = 'settlements'\ncolumn = 'merchant'\ndate = 'day'\n";
    let project = &feed.project("holidays = 2024-07-02", dated);
    let reason = |results: Vec<Value>| results[0]["reason"].as_str().unwrap().to_owned();
    assert!(reason(assert_at(project, "2024-06-23T00:05:00Z", &[])).starts_with("Friday 2024-06-21 has 280 rows"));
    assert!(reason(assert_at(project, "2024-06-23T06:01:00Z", &[])).starts_with("Saturday 2024-06-22 has 60 rows"));
    assert_at(project, "2024-06-24T06:01:00Z", &[]);
    assert_at(project, "2024-06-26T06:01:00Z", &["baseline:fail", "coverage:fail"]);
    assert_at(project, "2024-06-28T06:59:00Z", &[]);
    assert_at(project, "2024-06-28T07:00:00Z", &["baseline:fail", "coverage:fail"]);
    // The source has no arrival check, and a holiday still needs something to come.
    assert!(
        reason(assert_at(project, "2024-07-03T12:00:00Z", &["baseline:fail", "coverage:fail"])).contains("holiday")
    );

    // By fetch time, with days that end at 07:00 in UTC, every file is of its own day again.
    project.edit("date = 'day'\n", "");
    project.edit("holidays = 2024-07-02", "timezone = 'America/Los_Angeles'");
    project.edit("[gates]", "[[checks]]\nkind = 'baseline'\ntable = 'totals'\n[gates]");
    let results = assert_at(project, "2024-06-26", &["baseline:no_data", "baseline:fail", "coverage:fail"]);
    assert_eq!(results[1]["reason"], "Tuesday 2024-06-25 has 50 rows; a usual Tuesday has 280, and under 140 fails");
    assert_at(project, "2024-06-23", &["baseline:no_data"]);
}

#[test]
fn a_thin_friday_that_comes_on_monday_fails_whatever_trickled_in_before_and_a_narrow_weekend_passes() {
    let (mut feed, june) = (Settlements::until(LAST_DAY).small(), |day| date(2024, 6, day));
    for (day, its) in &mut feed.days {
        its.hour = 6 + 24 * (8 - i64::from(day.weekday().to_monday_one_offset()));
        match day.weekday() {
            Weekday::Friday => {}
            Weekday::Saturday | Weekday::Sunday => (its.rows, its.merchants) = (280, 40),
            _ => its.hour = 30,
        }
    }
    feed.day(june(14)).rows = 4;
    feed.day(june(28)).rows = 100;
    let dated = "[[checks]]\nkind = 'baseline'\ntable = 'settlements'\ndate = 'day'\n\
                 [[checks]]\nkind = 'coverage'\ntable = 'settlements'\ncolumn = 'merchant'\ndate = 'day'\n";
    let project = &feed.project("", dated);
    for time in ["2024-06-23T12:00:00Z", "2024-06-24T12:00:00Z", "2024-07-01T05:00:00Z"] {
        assert_at(project, time, &[]);
    }
    let thin = assert_at(project, "2024-07-01T06:01:00Z", &["baseline:fail"]);
    assert_eq!(thin[0]["reason"], "Friday 2024-06-28 has 100 rows; a usual Friday has 280, and under 140 fails");
}

#[test]
fn a_catalogue_that_rarely_changes_arrives_all_the_same() {
    let table = |name, load| {
        format!(
            "[tables.{name}]\npage = 'list'\nkey = 'id'\nload = '{load}'\ncolumns = {{ id = {{ field = 'id' }} }}\n\
             [[checks]]\nkind = 'coverage'\ntable = '{name}'\ncolumn = 'id'\n"
        )
    };
    let source = "schedule = '0 6 * * *'\n[pages.list]\nstart = 'http://127.0.0.1:1/list'\n";
    let mut project =
        Project::with_source(&format!("{source}{}{}", table("kept", "upsert"), table("seen", "snapshot")));
    let fetch = |day: i8| {
        let rows = String::from_iter((0..if day == 17 { 10 } else { 30 }).map(|id| format!("{id}\n")));
        response("/list", format!("2024-06-{day:02}T06:00:00Z").parse().unwrap(), &format!("id\n{rows}"))
    };
    load(&project, &[1, 2, 3, 9, 10, 14, 15, 16, 17].map(fetch).concat());
    let assert_both = |project: &Project| {
        let results = assert_at(project, "2024-06-17", &["coverage:no_data"]);
        let names = ["arrival", "baseline.kept", "baseline.seen", "coverage.kept.id", "coverage.seen.id"];
        assert_eq!(Vec::from_iter(results.iter().map(|result| &result["name"])), names);
        assert_eq!((&results[1]["observed"], &results[4]["observed"]), (&json!("30"), &json!("30")));
        assert_eq!(results[0]["expected"], "2024-06-15T22:00:00Z");
        // An import removes nothing, so the snapshot still has every id.
        assert_at(project, "2024-06-18", &["baseline:fail", "baseline:fail", "coverage:no_data"]);
    };
    assert_both(&project);
    project.rows("UPDATE creel.fetches SET table_rows = NULL");
    assert_both(&project);
    project.lose_database();
    let empty = project.creel("check", 5);
    empty.prints("arrival (P1): fail: no row has ever come").prints("baseline.kept (P2): no_data");
    project.creel("reparse shop", 0);
    assert_eq!(project.value("SELECT sum((table_rows ->> 'kept')::int) FROM creel.fetches"), "250");
}

#[test]
fn a_replay_sees_rows_as_they_stood_then() {
    let project = &Project::with_source(
        "[pages.list]\nstart = 'http://127.0.0.1:1/list'\n\
         [tables.items]\npage = 'list'\nkey = 'id'\nload = 'snapshot'\n[tables.items.columns]\n\
         id = { field = 'id' }\nshelf = { field = 'shelf' }\nsold = { field = 'sold', type = 'timestamp' }\n\
         [[checks]]\nkind = 'baseline'\ndate = 'sold'\n[[checks]]\nkind = 'coverage'\ncolumn = 'shelf'\n",
    );
    // On the 16th, every row moves to one shelf, and those sold on the 15th are dated anew.
    let fetch = |day: i8| {
        let row = |id: usize| {
            let (shelf, sold) = if day == 16 { (0, [1, 8, 2][id % 3]) } else { (id, [1, 8, 15][id % 3]) };
            format!("{id},{shelf},2024-06-{sold:02}T12:00:00Z\n")
        };
        let csv = format!("id,shelf,sold\n{}", String::from_iter((0..90).map(row)));
        response("/list", format!("2024-06-{day}T23:00:00Z").parse().unwrap(), &csv)
    };
    load(project, &[13, 14, 15, 16].map(fetch).concat());
    let before = assert_at(project, "2024-06-16", &[]);
    assert_eq!((&before[0]["observed"], &before[1]["observed"]), (&json!("30"), &json!("90")));
    assert_eq!(assert_at(project, "2024-06-17", &["baseline:no_data", "coverage:fail"])[1]["observed"], "1");
}
