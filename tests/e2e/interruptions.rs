//! A crawl that meets a second command, a signal, or the end of its database connection.

use std::process::Child;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio_util::sync::DropGuard;

use crate::support::{Outcome, Shop, eventually};

const OTHER_SESSIONS: &str = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'creel'";

/// Starts a run that reads `a` and then waits for `b` until the guard is dropped.
fn stalled_run() -> (Shop, Child, DropGuard) {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let Shop { site, project } = &shop;
    project.edit("[pages.product]", "[pages.product]\nfollow = [{ css = 'a', page = 'product' }]");
    site.html("/", &Shop::links(&["a"]));
    site.html("/p/a", r#"<h1>A</h1><p class="sku">a</p><p class="price">1</p><a href="/p/b">b</a>"#);
    let held = site.hold("/p/b");
    let run = project.spawn("run");
    eventually("the last page is requested", || site.requests().contains(&"/p/b".to_owned()));
    (shop, run, held)
}

fn statuses(shop: &Shop) -> Vec<String> {
    shop.project.rows("SELECT status FROM creel.runs ORDER BY id")
}

#[track_caller]
fn assert_resumes(shop: &Shop) {
    shop.project.creel("run", 0).complains("resuming");
    assert_eq!(statuses(shop), ["succeeded"]);
    assert_eq!(shop.prices(), ["a|1", "b|2"]);
    assert_eq!(shop.site.requests(), ["/", "/p/a", "/p/b", "/p/b"]);
}

#[test]
fn a_source_that_is_running_turns_other_commands_away_and_shows_readers_nothing() {
    let (shop, run, held) = stalled_run();
    let id = shop.project.last_run("id");
    let others = ["run", "fetch shop", "load shop", "reparse shop"].map(|command| shop.project.spawn(command));
    for other in others {
        Outcome::of_child(other, 4).complains(&format!("shop is busy: run {id} holds it"));
    }
    assert_eq!(statuses(&shop), ["running"]);
    assert_eq!(shop.prices(), [""; 0]);
    drop(held);
    Outcome::of_child(run, 0);
    assert_eq!(statuses(&shop), ["succeeded"]);
    assert_eq!(shop.site.requests(), ["/", "/p/a", "/p/b"]);
}

#[test]
fn a_signal_publishes_nothing_and_the_next_run_goes_on() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let (shop, run, held) = stalled_run();
        kill(Pid::from_raw(run.id().try_into().unwrap()), signal).unwrap();
        Outcome::of_child(run, 1).prints("was interrupted").prints("creel load shop");
        assert_eq!(statuses(&shop), ["interrupted"]);
        assert_eq!(shop.prices(), [""; 0]);

        drop(held);
        assert_resumes(&shop);
    }
}

#[test]
fn a_kill_frees_the_source_and_loses_nothing_that_reached_a_manifest() {
    let (shop, mut run, held) = stalled_run();
    let folder = shop.project.path(&format!(".creel/raw/shop/runs/{}", shop.project.last_run("id")));
    eventually("the first product is in a manifest", || {
        let segments = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
        let mut lines = segments
            .filter(|path| path.extension().is_some_and(|ending| ending == "zst"))
            .filter_map(|path| zstd::decode_all(&std::fs::read(path).ok()?[..]).ok());
        lines.any(|lines| String::from_utf8_lossy(&lines).contains(r#""page":"product""#))
    });
    run.kill().unwrap();
    run.wait().unwrap();
    drop(held);
    assert_resumes(&shop);
}

#[test]
fn a_kill_before_any_response_leaves_no_run_running_after_the_next() {
    let shop = Shop::new(&[("a", "1")]);
    let held = shop.site.hold("/");
    let mut run = shop.project.spawn("run");
    eventually("the start page is requested", || !shop.site.requests().is_empty());
    run.kill().unwrap();
    run.wait().unwrap();
    drop(held);
    shop.project.creel("run", 0);
    assert_eq!(statuses(&shop), ["interrupted", "succeeded"]);
    assert_eq!(shop.prices(), ["a|1"]);
}

#[test]
fn a_lost_database_connection_does_not_end_the_crawl_and_load_publishes_it() {
    let (shop, run, held) = stalled_run();
    let project = &shop.project;
    assert_eq!(project.value(&format!("SELECT pg_terminate_backend(pid) {OTHER_SESSIONS}")), "t");
    eventually("the session is over", || project.value(&format!("SELECT count(*) {OTHER_SESSIONS}")) == "0");
    // This row is large enough to be sent at once, so staging fails while many pages are still to be fetched.
    let later: Vec<String> = (0..100).map(|n| format!("later{n}")).collect();
    let later: Vec<&str> = later.iter().map(String::as_str).collect();
    let name = "long ".repeat(250_000);
    shop.stock(&later.iter().map(|sku| (*sku, "3")).collect::<Vec<_>>());
    shop.site
        .html("/p/b", &format!(r#"<h1>{name}</h1><p class="sku">b</p><p class="price">2</p>{}"#, Shop::links(&later)));
    drop(held);
    Outcome::of_child(run, 1).complains("is archived, and `creel load shop` will load it");
    assert_eq!(project.last_run("status, error IS NOT NULL"), "failed|t");
    assert_eq!(shop.prices(), [""; 0]);

    project.creel("load shop", 0);
    assert_eq!(project.last_run("status, error"), "succeeded|NULL");
    assert_eq!(project.value("SELECT count(*), sum(price) FROM shop.products"), "102|303");
    assert_eq!(shop.site.requests().len(), 103);
}
