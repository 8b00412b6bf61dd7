//! Failures, which end nothing but their own run.

use std::process::Stdio;

use super::{EVERY_SECOND, Scene, Service, yearly};
use crate::support::{Standalone, eventually};

const SESSIONS: &str = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'creel'";

#[test]
fn sources_that_fail_stop_no_other_and_recover_by_themselves() {
    let scene = Scene::new(&["good", "down", "empty"].map(|name| (name, EVERY_SECOND)));
    let Scene { site, project } = &scene;
    site.reply("/down", 500, "text/plain", "no");
    site.json("/empty", "[]");
    let source = scene.source("keyed").replace("retries = 0", "auth = { kind = 'bearer', token = '${file:token}' }");
    project.write("sources/keyed.toml", format!("schedule = '{EVERY_SECOND}'\n{source}"));
    let mut service = scene.start("schedule");
    service.await_text("error: sources/keyed.toml:4");
    ["down", "empty", "good"].iter().for_each(|page| scene.await_more(page, 2));
    assert_eq!(["good", "down", "empty"].map(|name| scene.statuses(name).remove(0)), ["succeeded", "failed", "held"]);
    project.write("token", "a-long-enough-token");
    scene.await_more("keyed", 1);
    service.stop();
}

#[test]
fn a_store_that_is_down_at_a_source_s_time_only_delays_its_run() {
    let scene = Scene::new(&[("shop", &yearly())]);
    scene.project.write("creel.toml", "store = 'mount/raw'");
    scene.project.write("mount", "a file where a folder should be");
    let mut service = scene.start("schedule");
    service.await_text("shop will be tried again: cannot use the store");
    std::fs::remove_file(scene.project.path("mount")).unwrap();
    service.await_text("succeeded");
    service.stop();
}

#[test]
fn a_run_that_loses_the_database_is_loaded_without_a_second_fetch() {
    let scene = Scene::new(&[("shop", &yearly())]);
    let held = scene.site.hold("/shop");
    let mut service = scene.start("schedule");
    eventually("the page is requested", || scene.requests("shop") == 1);
    scene.project.rows(&format!("SELECT pg_terminate_backend(pid, 60000) {SESSIONS}"));
    drop(held);
    service.await_text("succeeded");
    assert_eq!((scene.project.rows("SELECT id FROM shop.items"), scene.requests("shop")), (vec!["1".to_owned()], 1));
    eventually("no connection is left open", || scene.project.value(&format!("SELECT count(*) {SESSIONS}")) == "0");
    service.stop();
}

#[test]
fn a_private_postgres_that_was_stopped_is_started_again() {
    let project = Standalone::new("shop");
    let file = project.folder.join("sources/shop.toml");
    std::fs::write(&file, format!("schedule = '{EVERY_SECOND}'\n{}", std::fs::read_to_string(&file).unwrap())).unwrap();
    let mut service = Service::start(project.command(&["schedule"]));
    service.await_text("succeeded");
    project.creel("db stop", 0);
    let before = service.count("succeeded");
    eventually("it runs again", || service.count("succeeded") > before + 1);
    service.stop();
}

#[test]
fn it_goes_on_when_nobody_reads_its_output() {
    let scene = Scene::new(&[("shop", EVERY_SECOND)]);
    let mut child = scene.project.command(&["schedule"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop((child.stdout.take(), child.stderr.take()));
    let mut service = Service { child, output: tempfile::tempdir().unwrap() };
    scene.await_more("shop", 3);
    service.stop();
    assert_eq!(scene.statuses("shop")[..2], ["succeeded"; 2]);
}
