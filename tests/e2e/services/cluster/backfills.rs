//! An incremental source's steps are fetched some at a time, and published in order.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::json;

use super::web::assert_rate;
use super::{Cluster, assert_rebuilds, contents};
use crate::services::temporal::histories;
use crate::support::{Answer, Project, Recorder, eventually};

const DAYS_BY_RUN: &str =
    "SELECT string_agg(extract(day FROM day)::text, ' ' ORDER BY _run_id) FROM shop.items_history";

/// Each day's list links to the same page, whose row takes its day from that link.
struct Days {
    server: Recorder,
    arrivals: Arc<Mutex<Vec<Instant>>>,
    fails_on_the_third: Arc<AtomicBool>,
}

impl Days {
    fn new() -> Self {
        let (arrivals, fails_on_the_third) = <(Arc<Mutex<Vec<_>>>, Arc<AtomicBool>)>::default();
        let (noted, fails) = (arrivals.clone(), fails_on_the_third.clone());
        let server = Recorder::new(move |seen| {
            noted.lock().unwrap().push(Instant::now());
            match seen.field("from").get(..10) {
                Some("2026-01-03") if fails.load(Ordering::Relaxed) => Answer::status(500),
                Some(day) => Answer::json(json!([{ "day": day, "link": "/best" }])),
                None => Answer::json(json!({ "name": "basket" })),
            }
        });
        Self { server, arrivals, fails_on_the_third }
    }

    fn source(&self, fetch: &str) -> String {
        format!(
            "[fetch]\nretries = 0\nrobots = false\n{fetch}\n[incremental]\nstart = '2026-01-01'\nstep = '1d'\n\
             [pages.list]\nstart = '{}'\n\
             follow = [{{ rows.json = '$[*]', json = '$.link', page = 'best', carry.day = {{ json = '$.day' }} }}]\n\
             [pages.best]\n[tables.items]\npage = 'best'\nkey = 'day'\n\
             columns = {{ day = {{ meta = 'carry:day', type = 'date' }}, name = {{ json = '$.name' }} }}\n",
            self.server.url("/?from=${start}&to=${end}")
        )
    }
}

#[test]
fn steps_spread_over_workers_share_their_hosts_rate_and_keep_their_own_rows() {
    let days = Days::new();
    let (alone, mut cluster) =
        (Project::with_source(&days.source("rate = 'unlimited'")), Cluster::new(&days.source("rate = '8/s'")));
    alone.creel("run --end 2026-01-21", 0);
    days.arrivals.lock().unwrap().clear();
    let workers = cluster.workers::<2>();
    cluster.creel("run --cluster --end 2026-01-21", 0);
    assert_eq!(contents(&cluster.project), contents(&alone));
    assert_eq!(
        cluster.project.value("SELECT count(*), max(value) FROM shop.items, creel.watermarks"),
        "20|2026-01-21T00:00:00Z"
    );
    assert_rate(&days.arrivals.lock().unwrap(), 8);
    assert!(workers.iter().all(|worker| worker.took("fetch") > 0));
    let overlapping =
        "SELECT count(*) FROM creel.runs a, creel.runs b WHERE a.id < b.id AND b.started_at < a.finished_at";
    assert_eq!(cluster.project.value(overlapping), (28 + 28 + 6).to_string());
    cluster.creel("run --cluster --end 2026-01-21", 0).prints("every step of that time has been fetched");
    assert_rebuilds(&mut cluster);
}

/// One row, which each day's list has with that day.
fn latest_day(days: &Days) -> String {
    days.source("rate = 'unlimited'\nconcurrency = 4").replace("key = 'day'", "key = 'name'")
}

#[test]
fn the_later_steps_row_wins_whichever_was_fetched_first() {
    let days = Days::new();
    let mut cluster = Cluster::new(&latest_day(&days).replace("concurrency = 4", "concurrency = 8"));
    let (_workers, project) = (cluster.workers::<2>(), &cluster.project);
    cluster.creel("run --cluster --end 2026-01-25", 0);
    assert_eq!(project.value("SELECT day FROM shop.items"), "2026-01-24");
    let versions = "SELECT *, lead(_valid_from) OVER w AS next, lead(_fetched_at) OVER w < _fetched_at AS is_overtaken
                    FROM shop.items_history WINDOW w AS (ORDER BY day)";
    let facts = "count(*), bool_or(is_overtaken), bool_and(_valid_to IS NOT DISTINCT FROM next)";
    assert_eq!(project.value(&format!("SELECT {facts} FROM ({versions}) v")), "24|t|t");
    assert_rebuilds(&mut cluster);
}

#[test]
fn the_steps_beside_one_that_fails_are_fetched_again_after_it() {
    let days = Days::new();
    let mut cluster = Cluster::new(&latest_day(&days));
    let (_workers, project) = (cluster.workers::<1>(), &cluster.project);
    let reached = "SELECT day, value FROM shop.items, creel.watermarks";
    days.fails_on_the_third.store(true, Ordering::Relaxed);
    cluster.creel("run --cluster --end 2026-01-05", 1).complains("will be fetched again").prints("run shop --cluster`");
    assert_eq!(
        project.rows("SELECT status FROM creel.runs ORDER BY id"),
        ["succeeded", "succeeded", "failed", "failed"]
    );
    assert_eq!(project.value(reached), "2026-01-02|2026-01-03T00:00:00Z");

    days.fails_on_the_third.store(false, Ordering::Relaxed);
    cluster.creel("run --cluster --end 2026-01-05", 0);
    assert_eq!(project.value(reached), "2026-01-04|2026-01-05T00:00:00Z");
    assert_eq!(days.server.hits("/"), 6);
    assert_eq!(project.value(DAYS_BY_RUN), "1 2 3 4");
    assert_rebuilds(&mut cluster);
}

#[test]
fn the_steps_of_a_cancelled_job_are_fetched_again_in_order() {
    let days = Days::new();
    let cluster = Cluster::new(&latest_day(&days).replace("'unlimited'", "'1/s'"));
    let (_workers, run) = (cluster.workers::<1>(), cluster.start("run --cluster --end 2026-01-05"));
    eventually("every step has begun", || days.server.hits("/") == 4);
    cluster.cancel(run);
    cluster.project.edit("'1/s'", "'unlimited'");
    assert!(!cluster.creel("run --end 2026-01-05", 0).stderr.contains("resuming"));
    assert_eq!(cluster.project.value("SELECT day FROM shop.items"), "2026-01-04");
    assert_eq!(cluster.project.value(DAYS_BY_RUN), "1 2 3 4");
}

#[test]
fn a_long_backfill_goes_on_in_new_histories() {
    let days = Days::new();
    let cluster = Cluster::new(&days.source("rate = 'unlimited'\nconcurrency = 1"));
    let _workers = cluster.workers::<1>();
    cluster.creel("run --cluster --end 2026-01-23", 0);
    assert_eq!(cluster.project.value("SELECT count(*) FROM shop.items"), "22");
    // One job, 22 crawls, and the source's two.
    let histories = histories(&cluster.bucket.name, 25);
    assert_eq!(
        histories.iter().filter(|history| history.contains("EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW")).count(),
        1
    );
}
