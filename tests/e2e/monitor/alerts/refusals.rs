//! Commands that end before any run of their own, and would otherwise leave an outage untold.

use super::heartbeat::pings;
use super::{GOOD, bodies, events, feed, listener, webhook};
use crate::support::{Outcome, eventually};

#[test]
fn a_wrong_file_is_one_p1_until_every_file_is_good() {
    let (feed, server) = (feed(), listener());
    let project = &feed.project;
    let channels = webhook(&server, "/", "") + &webhook(&server, "/second", "escalate_after = '0s'");
    project.write("creel.toml", format!("heartbeat = '{}'\n{channels}", server.url("/${source}")));
    project.edit("[fetch]", "[fecth]");
    project.creel("validate", 2);
    project.creel("check --at 2024-01-01", 2);
    assert!(server.seen().is_empty());
    for command in ["run", "check", "schedule", "fetch shop", "load shop"] {
        project.creel(command, 2);
    }
    assert_eq!(pings(&server), ["/shop/fail", "/shop/fail"]);
    assert!(bodies(&server, "/")[0]["reason"].as_str().unwrap().starts_with("sources/shop.toml:"));

    project.edit("[fecth]", "[fetch]");
    project.write("derived/wrong.sql", "DELETE FROM shop.items");
    project.creel("check", 0);
    assert_eq!(events(&server, "/"), ["opened P1 files"]);
    std::fs::remove_file(project.path("derived/wrong.sql")).unwrap();
    project.creel("check", 0);
    assert_eq!(events(&server, "/"), ["opened P1 files", "recovered P1 files"]);
    assert_eq!(events(&server, "/second"), ["escalated P1 files", "recovered P1 files"]);
}

#[test]
fn a_missing_secret_is_a_failed_run() {
    let (feed, server) = (feed(), listener());
    feed.project.write("creel.toml", format!("heartbeat = '{}'\n{}", server.url("/all"), webhook(&server, "/", "")));
    feed.project.edit("[fetch]", "[fetch]\nheaders = { x-key = '${file:key}' }");
    feed.run(GOOD, 2);
    feed.run(GOOD, 2).complains("${file:key}");
    feed.project.write("key", "a-long-secret");
    feed.run(GOOD, 0);
    assert_eq!(events(&server, "/"), ["opened P1 failed", "recovered P1 failed"]);
    assert_eq!(pings(&server), ["/all/fail", "/all/fail", "/all/start", "/all"]);
}

#[test]
fn a_run_that_hangs_is_told_of_by_the_next_but_a_first_run_has_its_time() {
    let (feed, server) = (feed(), listener());
    let project = &feed.project;
    project.write("creel.toml", webhook(&server, "/", ""));
    project.edit("[fetch]", "[[checks]]\nkind = 'arrival'\nwithin = '1h'\n[fetch]");
    feed.site.json("/", GOOD);
    let (held, hanging) = (feed.site.hold("/"), project.spawn("run"));
    eventually("the source is held", || !feed.site.requests().is_empty());
    project.creel("run", 4).prints("1 no_data");
    project.rows("UPDATE creel.runs SET started_at = started_at - interval '1h'");
    project.creel("run", 4).prints("no row has ever come");
    drop(held);
    Outcome::of_child(hanging, 0);
    assert_eq!(events(&server, "/"), ["opened P1 check", "recovered P1 check"]);
}
