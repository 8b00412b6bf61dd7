//! `creel report`: the right numbers, scraped text that stays text, and nothing from outside.

use std::os::unix::fs::PermissionsExt;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::json;

use super::settlements::{self, Settlements};
use crate::support::{Feed, Outcome, Project, Standalone};

const ELEMENTS: &str = "!DOCTYPE html head meta title style body header main footer section details summary div p \
                        ul li h1 h2 h3 h4 a b i span small code svg g path rect line text tspan";

/// A report that has only the elements that it should, and that refers to nothing but through a link.
struct Page(String);

impl Page {
    #[track_caller]
    fn new(html: String) -> Self {
        assert!(html.contains(r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; "#));
        let style = between(&html, "<style>", "</style>");
        assert!(!style.contains("url(") && !style.contains("@import") && style.contains("prefers-color-scheme: dark"));
        for tag in html.split('<').skip(1).map(|rest| rest.split_once('>').unwrap().0) {
            let name = tag.trim_start_matches('/').split(' ').next().unwrap();
            assert!(ELEMENTS.split(' ').any(|known| known == name), "<{tag}>");
            let attributes = String::from_iter(tag.split('"').step_by(2));
            assert!(![" on", " src", " style"].iter().any(|name| attributes.contains(name)), "<{tag}>");
            if attributes.contains("href") {
                let is_web = tag.contains(" href=\"http://127.0.0.1:") && tag.ends_with(" rel=\"noreferrer\"");
                assert!(name == "a" && (is_web || tag.contains(" href=\"#")), "<{tag}>");
            }
        }
        Self(html)
    }

    #[track_caller]
    fn of(project: &Project, flags: &str) -> Self {
        Self::new(project.creel(&format!("report -o - {flags}"), 0).stdout)
    }

    /// Its words, tooltips too, with a space for each tag.
    fn text(&self) -> String {
        let body = self.0.split_once("<body>").unwrap().1;
        let texts = body.split('<').filter_map(|rest| Some(rest.split_once('>')?.1));
        Vec::from_iter(texts.flat_map(str::split_whitespace)).join(" ")
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "{words:?} is not in:\n{}", self.text());
        self
    }
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn six_weeks_show_their_thin_empty_and_holiday_days_against_the_band() {
    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    let ago = |days: i32| today - days.days();
    let named = |day: Date| day.strftime("%a %-d %b").to_string();
    let mut days = Settlements::until(ago(1));
    days.days.values_mut().for_each(|day| (day.rows, day.merchants, day.hour) = (60, 10, 0));
    days.day(ago(10)).rows = 80;
    days.day(ago(3)).rows = 29;
    days.day(ago(5)).rows = 4;
    days.day(ago(1)).rows = 7;
    days.days.remove(&ago(4));
    let checks = settlements::CHECKS.replace("26h", "72h");
    let project = days.project(&format!("holidays = ['{}']", ago(5)), &checks);
    project.value("CREATE TABLE public.regions (merchant text, region text); SELECT 1");
    project.write(
        "derived/sales.sql",
        "SELECT region, amount FROM shop.settlements LEFT JOIN public.regions USING (merchant)",
    );
    project.write("derived/total.sql", "SELECT sum(amount) FROM derived.sales");
    project.creel("refresh", 0);

    // A day's rows come before it ends, so yesterday is whole though no check has been recorded.
    Page::of(&project, "").says(&format!("{}: 7 rows, thin; usually 60", named(ago(1))));
    project.creel("check", 5);
    let page = Page::of(&project, "");
    page.says(&format!("{}: 7 rows, thin; usually 60", named(ago(1))))
        .says(&format!("{}: 60 rows; usually 60", named(ago(2))))
        .says(&format!("{}: 29 rows, thin; usually 60 to 74", named(ago(3))))
        .says(&format!("{}: 0 rows, empty; usually 60", named(ago(4))))
        .says(&format!("{}, a holiday: 4 rows", named(ago(5))))
        .says("▼ thin ✕ empty H holiday")
        .says(&format!("{}: 2 ok", named(ago(2))))
        .says("derived.sales reads public.regions, shop.settlements")
        .says("derived.total reads derived.sales")
        .says("shop.settlements ✕ source: check · 2,340 rows")
        .says("✕ fail P2 baseline")
        .says("✓ pass amounts");
    assert_eq!(page.0.matches("<g class=\"warn\"><title>").count(), 2);
    let top = between(&page.0, "id=\"attention\"", "</section>");
    assert!(top.contains("has 7 rows; a usual") && top.contains("<code>creel check shop</code>"), "{top}");
    assert_eq!(top.matches("baseline.settlements").count(), 1, "{top}");
    assert!(top.contains("is not acknowledged") && top.contains("<code>creel ack "), "{top}");

    let week = Page::of(&project, "--days 7");
    week.says(&format!("{}: 60 rows; usually 60", named(ago(6))));
    assert!(!week.text().contains(&format!("{}: ", named(ago(7)))));

    // A year of hourly runs adds bars for the shown days alone.
    project.value(
        "INSERT INTO creel.runs SELECT (jsonb_populate_record(r, jsonb_build_object(
             'id', to_char(t AT TIME ZONE 'UTC', 'YYYYMMDD-HH24MISS-02'), 'started_at', t, 'finished_at', t + '90 s',
             'status', CASE WHEN hour = 60 THEN 'failed' ELSE 'succeeded' END, 'tables', '{}'::jsonb))).*
         FROM creel.runs r, generate_series(1, 8760) hour,
             LATERAL (SELECT date_trunc('day', now(), 'UTC') - hour * interval '1 h') h (t); SELECT 1",
    );
    let year = Page::of(&project, "");
    year.says(&format!("{}: 23 succeeded, 1 failed; median 90 s, longest 90 s", named(ago(3))));
    assert!(year.0.len() < page.0.len() + 15_000, "{} bytes", year.0.len());
}

#[test]
fn a_day_whose_rows_are_not_due_yet_is_not_called_empty() {
    let yesterday = TimeZone::UTC.to_datetime(Timestamp::now()).date() - 1.day();
    let mut days = Settlements::until(yesterday - 3.days());
    days.days.values_mut().for_each(|day| (day.rows, day.merchants, day.hour) = (60, 10, 72));
    let project = days.project("", "[[checks]]\nkind = 'baseline'\ntable = 'settlements'\ndate = 'day'");
    Page::of(&project, "").says(&format!("{}: 0 rows so far; usually 60", yesterday.strftime("%a %-d %b")));
}

#[test]
fn scraped_text_stays_text_and_no_secret_is_shown() {
    const SECRET: &str = "Zq7hunter2Zq7";
    let columns = "id = { json = '$.id' }\ntitle = { json = '$.title' }\n\
                   price = { json = '$.price', type = 'decimal' }\n\
                   note = { json = '$.note', optional = true }\n[gates]\nmax_rejected = '90%'\n\
                   [[checks]]\nkind = 'sql'\nname = 'titles'\nquery = \"SELECT title FROM shop.items WHERE id < '3'\"\n\
                   [[checks]]\nkind = 'sql'\nquery = \"SELECT title::int FROM shop.items WHERE id = '2'\"";
    let Feed { site, project } = Feed::new("key = ['id']", columns);
    project.edit("retries = 0", "retries = 0\nheaders = { X-Key = '${env:KEY}' }");
    let creel = |words: &[&str], exit| Outcome::of(project.command(words).env("KEY", SECRET), exit);
    let items = json!([
        { "id": "1", "title": "<script>alert(1)</script>", "price": 1, "note": "new" },
        { "id": "2", "title": SECRET, "price": 2 },
        { "id": "3", "title": "t", "price": 3 },
        { "id": "4", "title": "t", "price": "</title><img src=x onerror=alert(1)>\u{202e}" },
        { "id": "5", "title": "t", "price": format!("key {SECRET}") },
        { "id": "6", "price": 6 },
    ]);
    site.json("/", &items.to_string());
    creel(&["run"], 0);
    assert!(!project.rows("SELECT r::text FROM creel.check_results r").concat().contains(SECRET));
    site.reply("/", 500, "text/plain", "");
    creel(&["run"], 1);
    project.value("UPDATE creel.rejects SET url = 'javascript:alert(\"1\")' WHERE reason = 'MISSING' RETURNING 1");

    let page = Page::new(creel(&["report", "-o", "-"], 0).stdout);
    page.says("&lt;script&gt;alert(1)&lt;/script&gt;")
        .says("&lt;/title&gt;&lt;img src=x onerror=alert(1)&gt;\\u{202e}")
        .says("javascript:alert(&quot;1&quot;)")
        .says("Rejects 3 rows pending 2 BAD_NUMBER in items.price")
        .says("1 MISSING in items.title")
        .says("1 of 3 rows 33.3%")
        .says("100% id, title, price")
        .says("✓ 1 succeeded ✕ 1 failed")
        .says("6 rows, 3 new, 3 rejected")
        .says(&format!("failed : HTTP 500 {}", site.url("/")))
        .says(": 1 failed 1 ")
        .says("▼ fail P3 titles")
        .says("the check cannot run: ")
        .says("creel rejects list shop");
    assert!(page.0.contains(&format!("href=\"{}\" rel=\"noreferrer\"", site.url("/"))));
    assert!(!page.0.contains(SECRET) && !page.0.contains(&project.database) && !page.0.contains('\u{202e}'));

    project.value(
        "INSERT INTO creel.runs SELECT copy.* FROM creel.runs r, (VALUES (0, 29), (2, 90)) v (ago, filled),
             LATERAL (SELECT started_at - ago * interval '1 day') s (t),
             jsonb_populate_record(r, jsonb_build_object(
                 'id', to_char(t AT TIME ZONE 'UTC', 'YYYYMMDD-HH24MISS-09'), 'started_at', t, 'finished_at', t,
                 'tables', jsonb_set(tables, '{items,fill}',
                     jsonb_build_object('rows', 97, 'filled', jsonb_build_object('note', filled))))) copy
         WHERE r.status = 'succeeded'; SELECT 1",
    );
    Page::new(creel(&["report", "-o", "-"], 0).stdout).says("30 of 100 rows 30% ▼ down from 92.8%");
}

#[test]
fn a_project_with_no_run_has_a_report_and_a_wrong_path_is_refused() {
    let project = Standalone::new("shop");
    let file = project.folder.join("creel-report.html");
    project.creel("report", 0).prints("wrote ").prints("creel-report.html");
    Page::new(std::fs::read_to_string(&file).unwrap()).says("1 thing needs attention").says("creel run shop");

    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    assert_eq!(project.creel("report --json", 0).json()[0]["troubles"], 1);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    project.creel("report -o nowhere/r.html", 2).complains("cannot write nowhere/r.html: there is no folder");
    project.creel("report -o sources", 2).complains("it is a folder; name a file, such as sources/creel-report.html");
    project.creel("report --days 0", 2).complains("1..=366");
    assert_eq!(project.folder.read_dir().unwrap().count(), 2);
}
