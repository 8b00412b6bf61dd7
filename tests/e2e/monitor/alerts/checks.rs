use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::{GOOD, bodies, events, feed, listener, webhook};
use crate::monitor::settlements::{self, CHECKS, Settlements};
use crate::support::Outcome;

#[test]
fn ordinary_days_are_silent_and_a_stopped_feed_is_one_p1_that_escalates_once() {
    let (server, today) = (listener(), TimeZone::UTC.to_datetime(Timestamp::now()).date());
    let project = Settlements::until(today - 1.day()).small().project("", &CHECKS.replace("26h", "50h"));
    let second = webhook(&server, "/second", "escalation = true");
    project.write("creel.toml", webhook(&server, "/first", "severities = ['P1', 'P2']") + &second);
    project.creel("check", 0);
    project.edit("50h", "50m");
    project.creel(&format!("check --at {}", Timestamp::now()), 5);
    assert!(server.seen().is_empty());

    for child in [project.spawn("check"), project.spawn("check"), project.spawn("check")] {
        Outcome::of_child(child, 5);
    }
    assert_eq!((events(&server, "/first"), server.hits("/second")), (vec!["opened P1 check".to_owned()], 0));
    project.rows("UPDATE creel.incidents SET p1_since = p1_since - interval '15 minutes'");
    project.creel("check", 5);
    project.creel("check", 5);
    let row = format!("day,merchant,amount\n{today},m001,10\n");
    settlements::load(&project, &settlements::response("/day/today", Timestamp::now() - 1.second(), &row));
    project.creel("check", 0);
    assert_eq!(events(&server, "/first"), ["opened P1 check", "recovered P1 check"]);
    assert_eq!(events(&server, "/second"), ["escalated P1 check", "recovered P1 check"]);
}

#[test]
fn an_acknowledged_p1_does_not_escalate_and_a_deleted_check_closes() {
    let (feed, server) = (feed(), listener());
    let check = "[[checks]]\nkind = 'sql'\nname = 'cheap'\nseverity = 'P1'\nquery = 'SELECT id FROM shop.items WHERE price < 6'\n";
    feed.project.edit("[fetch]", &format!("{check}[fetch]"));
    feed.project.write("creel.toml", webhook(&server, "/", "") + &webhook(&server, "/second", "escalate_after = '1h'"));
    feed.run(GOOD, 5);
    assert!(bodies(&server, "/")[0]["text"].as_str().unwrap().contains("creel ack 1"));
    feed.project.creel("ack 1 --note looking", 0).prints("will not escalate");
    feed.project.creel("ack 1", 0).prints("already acknowledged");
    feed.project.creel("ack 2", 2).complains("no incident has the number");
    let logged = "SELECT action, note, who = acked_by AND decided_at = acked_at FROM creel.audit_log, creel.incidents";
    assert_eq!(feed.project.value(logged), "ack|looking|t");
    feed.project.rows("UPDATE creel.incidents SET p1_since = p1_since - interval '2 hours'");
    feed.project.creel("check", 5);
    feed.project.edit(check, "");
    feed.project.creel("check", 0);
    assert_eq!(events(&server, "/"), ["opened P1 check", "recovered P1 check"]);
    assert_eq!(server.hits("/second"), 0);
}

#[test]
fn no_data_ends_the_incident_of_a_check_that_could_not_run_and_no_other() {
    let (feed, server) = (feed(), listener());
    let check = "[[checks]]\nkind = 'conservation'\nleft = 'SELECT sum(n) FROM ledger'\nright = 'SELECT 0'\n";
    feed.project.edit("[fetch]", &format!("{check}[fetch]"));
    feed.project.write("creel.toml", webhook(&server, "/", ""));
    feed.project.creel("check", 5);
    for (sql, exit) in
        [("CREATE TABLE ledger (n int)", 0), ("INSERT INTO ledger VALUES (1)", 5), ("TRUNCATE ledger", 0)]
    {
        feed.project.rows(sql);
        feed.project.creel("check", exit);
    }
    assert_eq!(events(&server, "/"), ["opened P1 check", "recovered P1 check", "opened P1 check"]);

    feed.project.edit("[fetch]", "holidays = [2026-12-25]\n[fetch]");
    feed.project.creel("validate", 2).complains("checks.holidays: unknown key; this belongs at the top");
}

#[test]
fn p3s_come_in_one_digest_a_week() {
    let (feed, server) = (feed(), listener());
    feed.project.edit("[fetch]", "[[checks]]\nkind = 'sql'\nquery = 'SELECT id FROM shop.items'\n[fetch]");
    feed.project.write("creel.toml", webhook(&server, "/", "") + &webhook(&server, "/urgent", "severities = 'P1'"));
    feed.run(GOOD, 0);
    feed.run(&GOOD.replace("\"id\"", "\"colour\": 1, \"id\""), 0);
    assert!(server.seen().is_empty());
    for _week in 0..2 {
        feed.project.rows(
            "UPDATE creel.incidents SET opened_at = opened_at - interval '7 days';
             UPDATE creel._outbox SET created_at = created_at - interval '7 days', key = key || 'old'",
        );
        feed.project.creel("check", 0);
        feed.project.creel("check", 0);
    }
    let kinds = |digest: &serde_json::Value| {
        Vec::from_iter(digest["incidents"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap())).join(" ")
    };
    assert_eq!(Vec::from_iter(bodies(&server, "/").iter().map(kinds)), ["check new_fields", "check"]);
    assert_eq!(server.hits("/urgent"), 0);
}
