//! Workers that die, pause or stop in the middle of their work.

use nix::sys::signal::Signal;

use super::web::Web;
use super::{Cluster, Process, assert_rebuilds, contents};
use crate::support::{Project, Session, eventually};

/// A project that one process has run, at full speed.
fn alone(web: &Web) -> Project {
    let project = Project::with_source(&web.source("unlimited"));
    project.creel("run", 0);
    web.forget_requests();
    project
}

/// Starts a command, and gives it once its work on the tables waits for the session, with the worker that does it.
fn stuck<'a>(cluster: &Cluster, workers: &'a [Process], words: &str) -> (Process, Session, &'a Process) {
    let (mut session, before) = (cluster.project.session(), Vec::from_iter(workers.iter().map(|it| it.log().len())));
    session.rows("BEGIN; LOCK shop.items IN EXCLUSIVE MODE").unwrap();
    let command = cluster.start(words);
    let waiting =
        "SELECT application_name FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'";
    eventually("a worker waits to write", || !cluster.project.rows(waiting).is_empty());
    // A log line begins with its time.
    let last_advance = |(worker, before): &(&Process, usize)| {
        worker.log()[*before..].lines().rfind(|line| line.contains("taking advance,")).map(str::to_owned)
    };
    (command, session, workers.iter().zip(before).max_by_key(last_advance).unwrap().0)
}

fn busiest(workers: &[Process]) -> &Process {
    workers.iter().max_by_key(|worker| worker.took("fetch")).unwrap()
}

#[test]
fn with_one_worker_killed_in_a_crawl_and_another_in_a_reparse_the_tables_are_one_processs() {
    let web = Web::new(6, 80);
    let (alone, mut cluster) = (alone(&web), Cluster::new(&web.source("10/s")));
    let workers = cluster.workers::<3>();
    let run = cluster.start("run --cluster");
    eventually("half of the site is fetched", || web.requests() > 300);
    busiest(&workers).signal(Signal::SIGKILL);
    run.ends(0).prints("414 inserted");
    assert_eq!(contents(&cluster.project), contents(&alone));
    web.assert_rate(10);
    assert!(workers.iter().any(|worker| worker.log().contains("taking fetch, attempt 2")));

    web.forget_requests();
    for project in [&alone, &cluster.project] {
        project.edit("css = '.name'", "css = 'h1'");
    }
    alone.creel("reparse shop", 0);
    let (reparse, session, publisher) = stuck(&cluster, &workers, "reparse shop --cluster");
    publisher.signal(Signal::SIGKILL);
    drop(session);
    reparse.ends(0);
    assert_eq!(cluster.project.value("SELECT count(*) FROM shop.items WHERE name LIKE 'Basket %'"), "414");
    assert_eq!((contents(&cluster.project), web.requests()), (contents(&alone), 0));
    assert_rebuilds(&mut cluster);
}

#[test]
fn a_fetcher_that_wakes_beside_its_successor_records_nothing_twice_and_keeps_the_rate() {
    let web = Web::new(2, 100);
    let (alone, mut cluster) = (alone(&web), Cluster::new(&web.source("10/s")));
    let [sleeper] = cluster.workers();
    let run = cluster.start("run --cluster");
    eventually("the crawl is under way", || web.requests() > 45);
    sleeper.signal(Signal::SIGSTOP);
    let (successor, before) = (cluster.start("-v worker --name successor"), web.requests());
    eventually("its successor has got further", || web.requests() > before + 60);
    sleeper.signal(Signal::SIGCONT);
    run.ends(0);
    assert!(successor.took("fetch") >= 2);
    assert_eq!(contents(&cluster.project), contents(&alone));
    web.assert_rate(10);
    assert_rebuilds(&mut cluster);
}

#[test]
fn a_publisher_that_wakes_after_its_successor_leaves_no_trace() {
    let web = Web::new(2, 20);
    let cluster = Cluster::new(&web.source("unlimited"));
    let workers = cluster.workers::<2>();
    cluster.creel("load shop", 0);
    let (run, session, sleeper) = stuck(&cluster, &workers, "run --cluster");
    sleeper.signal(Signal::SIGSTOP);
    drop(session);
    assert!(!run.ends(0).prints("34 inserted").stderr.contains("error"));

    sleeper.signal(Signal::SIGCONT);
    // It ends only when all of its tasks have.
    workers.iter().for_each(|worker| worker.signal(Signal::SIGTERM));
    workers.into_iter().for_each(|worker| _ = worker.ends(0));
    assert_eq!(cluster.project.rows("SELECT status, rows_inserted FROM creel.runs"), ["succeeded|34"]);
    let traces = "SELECT error FROM creel.steps WHERE error IS NOT NULL UNION ALL SELECT subject FROM creel.incidents
                  UNION ALL SELECT line FROM creel._job_output WHERE line LIKE '{\"Error%'";
    assert_eq!(cluster.project.rows(traces), [""; 0]);
}

#[test]
fn a_worker_that_is_asked_to_stop_hands_back_its_shares_with_all_that_they_fetched() {
    let web = Web::new(1, 40);
    let cluster = Cluster::new(&web.source("10/s"));
    let ([first], run) = (cluster.workers(), cluster.start("run --cluster"));
    eventually("the crawl is under way", || web.requests() > 12);
    first.signal(Signal::SIGTERM);
    first.ends(0);
    let _second = cluster.workers::<1>();
    run.ends(0).prints("34 inserted");
    // The pages, their redirects, robots.txt for each worker, and at most those that were on their way.
    assert!(web.requests() <= 45 + 8 + 2 + 8, "{}", web.requests());
}

#[test]
fn a_cancelled_job_lets_go_of_its_source_and_one_process_takes_up_its_run() {
    let web = Web::new(3, 60);
    let (alone, cluster) = (alone(&web), Cluster::new(&web.source("10/s")));
    let (_workers, run) = (cluster.workers::<2>(), cluster.start("run --cluster"));
    eventually("the crawl is under way", || web.requests() > 60);
    cluster.cancel(run);
    cluster.creel("run", 0).complains("resuming");
    assert_eq!(contents(&cluster.project), contents(&alone));
}
