//! Which runs are made, and which are not.

use nix::sys::signal::Signal;
use serde_json::Value;

use super::{EVERY_SECOND, Scene, Service, yearly};
use crate::support::{Outcome, Shop, eventually};

#[test]
fn a_wrong_schedule_is_refused_with_its_line_and_a_good_one_leaves_the_parser_version() {
    let scene = Scene::new(&[]);
    let (project, source) = (&scene.project, scene.source("shop"));
    project.write("sources/shop.toml", &source);
    let unscheduled = project.creel("validate", 0).stdout;
    project.creel("schedule", 2).complains("no source has both a `schedule`");
    for (schedule, why) in [("0 25 * * *", "is not a cron expression"), ("0 6 30 FEB *", "never fires")] {
        project.write("sources/shop.toml", format!("\nschedule = '{schedule}'\n{source}"));
        for command in ["validate", "schedule"] {
            project.creel(command, 2).complains(&format!("sources/shop.toml:2: schedule: \"{schedule}\" {why}"));
        }
    }
    scene.add("shop", "@daily");
    assert_eq!(project.creel("validate", 0).stdout, unscheduled);
}

#[test]
fn at_the_start_a_source_that_missed_times_or_never_ran_runs_once_and_one_that_missed_none_waits() {
    let scene = Scene::new(&[("clock", EVERY_SECOND)]);
    ["missed", "manual", "fetched", "fresh"].iter().for_each(|name| scene.add(name, &yearly()));
    let (page, url) =
        ("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n[{\"id\": 1}]", scene.site.url("/missed"));
    let head = format!("WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2015-01-01T00:00:00Z\r\nWARC-Target-URI: {url}");
    let kind = "Content-Type: application/http; msgtype=response";
    scene
        .project
        .write("old.warc", format!("{head}\r\n{kind}\r\nContent-Length: {}\r\n\r\n{page}\r\n\r\n", page.len()));
    for command in ["raw import missed old.warc", "load missed", "run manual", "fetch fetched"] {
        scene.project.creel(command, 0);
    }
    for (reports, up_to_date) in [(1, 1), (0, 4)] {
        let mut service = scene.start("schedule");
        let has_told = |name| service.count(&format!("{name}: run ")) >= reports;
        eventually("each has had its turn", || {
            ["missed", "fetched", "fresh"].into_iter().all(has_told) && service.count("up to date") >= up_to_date
        });
        scene.await_more("clock", 2);
        service.stop();
        assert_eq!(["missed", "manual", "fetched", "fresh"].map(|name| scene.requests(name)), [1; 4]);
        assert_eq!(scene.statuses("missed"), ["succeeded"; 2]);
        assert_eq!(scene.statuses("fetched"), ["succeeded"]);
    }
}

#[test]
fn the_next_time_is_told_in_the_source_s_zone() {
    let scene = Scene::new(&[]);
    let keys = "schedule = '30 6 * * *'\ntimezone = 'Asia/Kathmandu'";
    scene.project.write("sources/shop.toml", format!("{keys}\n{}", scene.source("shop")));
    let service = scene.start("schedule");
    service.await_text("succeeded");
    let first = service.stdout().lines().next().unwrap().to_owned();
    assert!(first.starts_with("shop: \"30 6 * * *\" in Asia/Kathmandu, next at 20"), "{first}");
    assert!(first.ends_with("T06:30:00+05:45"), "{first}");
}

#[test]
fn a_slow_source_is_not_started_twice_and_delays_no_other() {
    let scene = Scene::new(&[("slow", EVERY_SECOND), ("quick", EVERY_SECOND)]);
    let held = scene.site.hold("/slow");
    let mut service = scene.start("schedule");
    eventually("the slow one begins", || scene.requests("slow") > 0);
    scene.await_more("quick", 4);
    assert_eq!((scene.requests("slow"), scene.statuses("slow")), (1, vec!["running".to_owned()]));
    drop(held);
    scene.await_more("slow", 3);
    service.stop();
    // Runs for the missed times would follow each other within a second, and so be numbered on.
    assert_eq!(scene.project.rows("SELECT id FROM creel.runs WHERE id NOT LIKE '%-01'"), [""; 0]);
    assert_eq!(service.count("held by another"), 0);
}

#[test]
fn with_one_job_the_sources_take_turns() {
    let scene = Scene::new(&[("a", EVERY_SECOND), ("b", EVERY_SECOND), ("c", EVERY_SECOND)]);
    let mut service = scene.start("schedule --jobs 1");
    ["a", "b", "c"].iter().for_each(|name| scene.await_more(name, 1));
    service.stop();
    let overlaps = "SELECT a.id FROM creel.runs a JOIN creel.runs b
                    ON a.source <> b.source AND a.started_at BETWEEN b.started_at AND b.finished_at";
    assert_eq!(scene.project.rows(overlaps), [""; 0]);
}

#[test]
fn a_time_at_which_another_command_holds_the_source_is_not_lost() {
    let scene = Scene::new(&[("shop", &yearly())]);
    let held = scene.site.hold("/shop");
    let mut other = scene.project.spawn("run");
    eventually("the other command fetches", || scene.requests("shop") == 1);
    let mut service = scene.start("schedule");
    service.await_text("shop is held by another command");
    other.kill().unwrap();
    other.wait().unwrap();
    drop(held);
    service.await_text("succeeded");
    service.stop();
    assert_eq!(service.count("held by another"), 1);
}

#[test]
fn two_schedulers_make_one_run_for_each_time() {
    let scene = Scene::new(&[("once", &yearly()), ("often", "*/2 * * * * *")]);
    let mut services = [scene.start("schedule"), scene.start("schedule")];
    scene.await_more("often", 4);
    eventually("both have had their turn", || services.iter().any(|it| it.count("up to date source=\"once\"") > 0));
    services.iter_mut().for_each(Service::stop);
    assert_eq!(scene.statuses("once"), ["succeeded"]);
    let doubled = "SELECT min(id) FROM creel.runs WHERE source = 'often'
                   GROUP BY floor(extract(epoch FROM started_at) / 2) HAVING count(*) > 1";
    assert_eq!(scene.project.rows(doubled), [""; 0]);
}

#[test]
fn a_signal_stops_a_run_and_the_next_start_resumes_it() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let shop = Shop::new(&[("a", "1")]);
        let Shop { site, project } = &shop;
        project.edit("[fetch]", &format!("schedule = '{}'\n[fetch]", yearly()));
        let held = site.hold("/p/a");
        let mut service = Service::start(project.command(&["schedule"]));
        eventually("the last page is requested", || site.requests().len() == 2);
        service.stop_by(signal);
        assert_eq!(project.rows("SELECT status FROM creel.runs"), ["interrupted"]);
        drop(held);
        let mut service = Service::start(project.command(&["schedule"]));
        service.await_text("succeeded");
        service.stop();
        assert_eq!(project.rows("SELECT status FROM creel.runs"), ["succeeded"]);
        assert_eq!(shop.prices(), ["a|1"]);
        assert_eq!(site.requests(), ["/", "/p/a", "/p/a"]);
    }
}

#[test]
fn results_and_logs_can_be_json() {
    let scene = Scene::new(&[("a", EVERY_SECOND), ("b", EVERY_SECOND)]);
    let mut service = scene.start("schedule --json --log-format json");
    scene.await_more("a", 3);
    service.stop();
    let runs = Outcome { stdout: service.stdout(), stderr: String::new() }.json();
    assert!(runs.iter().all(|run| run["id"].is_string()));
    assert!(runs.iter().filter(|run| run["source"] == "a" && run["status"] == "succeeded").count() >= 2);
    let logs: Vec<Value> = service.stderr().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(logs.iter().any(|log| log["source"] == "b" && log["next"].is_string()));
}
