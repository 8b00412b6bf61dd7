use super::{GOOD, events, feed, listener, webhook};
use crate::schedule::Service;
use crate::support::{Api, Recorder, eventually};

pub(super) fn pings(server: &Recorder) -> Vec<String> {
    server.seen().into_iter().filter(|seen| seen.method == "GET").map(|seen| seen.path).collect()
}

#[test]
fn no_success_hides_a_failed_run_or_check() {
    let (feed, server) = (feed(), listener());
    let source = |path| Api::source(&feed.site.url(path), "id = { json = '$.id' }");
    feed.project.write("sources/broken.toml", source("/missing"));
    feed.project
        .write("sources/thin.toml", source("/") + "[[checks]]\nkind = 'sql'\nseverity = 'P2'\nquery = 'SELECT 1'");
    feed.project.write("creel.toml", format!("heartbeat = '{}'", server.url("/${source}?create=1")));
    feed.run(GOOD, 1);
    assert_eq!(pings(&server), ["/broken/start", "/broken/fail", "/shop/start", "/thin/start", "/shop", "/thin/fail"]);
    assert!(server.seen().iter().all(|seen| seen.query == "create=1"));
    feed.project.write("creel.toml", format!("heartbeat = '{}'", server.url("/all/")));
    feed.project.creel("run broken shop", 1);
    feed.project.creel("run shop", 0);
    assert_eq!(pings(&server)[6..], ["/all/start", "/all/fail", "/all/start", "/all/"]);
    feed.project.write("creel.toml", "heartbeat = 'http://127.0.0.1:1/SECRET'");
    assert!(!feed.project.creel("run shop", 0).complains("the heartbeat could not be sent").stderr.contains("SECRET"));
}

#[test]
fn a_scheduler_pings_only_for_runs_and_escalates_by_its_own_clock() {
    let (feed, server) = (feed(), listener());
    feed.project.edit("[fetch]", "schedule = '@yearly'\n[fetch]");
    feed.run(GOOD, 0);
    for (name, path) in [("broken", "/missing"), ("sound", "/")] {
        let source = Api::source(&feed.site.url(path), "id = { json = '$.id' }");
        feed.project.write(&format!("sources/{name}.toml"), format!("schedule = '@yearly'\n{source}"));
    }
    let second = webhook(&server, "/second", "escalate_after = '1s'");
    feed.project.write("creel.toml", format!("heartbeat = '{}'\n{second}", server.url("/${source}")));
    let mut service = Service::start(feed.project.command(&["schedule"]));
    service.await_text("up to date");
    let has_escalated = || events(&server, "/second").contains(&"escalated P1 failed".to_owned());
    eventually("it pings and escalates", || pings(&server).len() >= 4 && has_escalated());
    service.stop();
    let mut pings = pings(&server);
    pings.sort();
    assert_eq!(pings, ["/broken/fail", "/broken/start", "/sound", "/sound/start"]);
}
