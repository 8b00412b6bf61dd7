//! The command that waits for a job.

use std::time::Duration;

use nix::sys::signal::Signal;

use super::{Cluster, Process, temporal};
use crate::support::{Answer, Line, Recorder, Relay, Shop, eventually};

fn cluster_for(shop: &Shop) -> Cluster {
    Cluster::new(&std::fs::read_to_string(shop.project.path("sources/shop.toml")).unwrap())
}

#[test]
fn with_no_worker_it_says_so_and_waits_for_one() {
    let shop = Shop::new(&[("a", "1")]);
    let cluster = cluster_for(&shop);
    let run = cluster.start("run --cluster");
    run.wait_until_it_logs("no worker is listening");
    let _workers = cluster.workers::<1>();
    run.ends(0).prints("1 inserted");
}

#[test]
fn the_same_command_attaches_while_any_other_finds_the_source_held() {
    let shop = Shop::new(&[("a", "1"), ("b", "2")]);
    let (cluster, held) = (cluster_for(&shop), shop.site.hold("/p/b"));
    let (_workers, first) = (cluster.workers::<1>(), cluster.start("run --cluster"));
    eventually("the crawl is under way", || shop.site.requests().contains(&"/p/b".to_owned()));
    first.signal(Signal::SIGINT);
    first.ends(1).complains("the cluster goes on");

    cluster.creel("run", 4).complains("on the cluster");
    cluster.creel("reparse shop --cluster", 4).complains("on the cluster");
    assert_eq!(cluster.project.rows("SELECT status FROM creel.runs"), ["running"]);
    let status = cluster.command("status").output().unwrap();
    assert!(String::from_utf8_lossy(&status.stdout).contains("running"), "{status:?}");
    cluster.project.edit("[fetch]", "# edited\n[fetch]");
    cluster.creel("run --cluster", 4).complains("sources/shop.toml differs");
    cluster.project.edit("# edited\n", "");

    let [as_text, as_json] = ["run --cluster", "run shop --cluster --json"].map(|words| cluster.start(words));
    [&as_text, &as_json].iter().for_each(|command| command.wait_until_it_logs("attached to workflow"));
    drop(held);
    as_text.ends(0).prints("2 inserted").complains("fetching");
    assert_eq!(as_json.ends(0).json()[0]["rows_inserted"], 2);
    assert_eq!(shop.site.requests().len(), 3);
    cluster.creel("run", 0).prints("2 unchanged");
}

#[test]
fn it_outlasts_a_restart_of_temporal() {
    let shop = Shop::new(&[("a", "1")]);
    let (cluster, held, relay) = (cluster_for(&shop), shop.site.hold("/p/a"), Relay::to(temporal::address()));
    let (_workers, mut run) = (cluster.workers::<1>(), cluster.command("run --cluster"));
    run.env("CREEL_TEMPORAL_ADDRESS", relay.address.to_string());
    let run = Process::start(run);
    eventually("the crawl is under way", || shop.site.requests().contains(&"/p/a".to_owned()));
    relay.set(Line::Cut);
    // Longer than the client's own retries.
    std::thread::sleep(Duration::from_secs(12));
    drop(held);
    relay.set(Line::Sound);
    run.ends(0).prints("1 inserted");
}

#[test]
fn a_failed_check_is_logged_with_its_fields() {
    let shop = Shop::new(&[("a", "1")]);
    let source = std::fs::read_to_string(shop.project.path("sources/shop.toml")).unwrap();
    let check = "[[checks]]\nkind = 'sql'\nname = 'odd'\nseverity = 'P2'\nquery = 'SELECT 1'";
    let cluster = Cluster::new(&(source + check));
    let _workers = cluster.workers::<1>();
    cluster.creel("--log-format json run --cluster", 5).complains(r#""source":"shop","check":"odd","severity":"P2""#);
}

#[test]
fn a_job_that_cannot_begin_sends_an_alert_and_fails_its_heartbeat() {
    let (cluster, server) = (cluster_for(&Shop::new(&[])), Recorder::new(|_| Answer::status(200)));
    let (beat, hook) = (server.url("/beat"), server.url("/hook"));
    let settings =
        format!("heartbeat = '{beat}'\n{}[[alerts]]\nkind = 'webhook'\nurl = '{hook}'\n", cluster.settings());
    cluster.project.write("creel.toml", settings);
    cluster.project.edit("retries = 0", "headers.x-key = '${env:SHOP_KEY}'");
    let _keyless = cluster.workers::<1>();
    cluster.creel("run --cluster", 2);
    assert_eq!((server.hits("/beat/fail"), server.hits("/hook")), (1, 1));
    assert!(server.has_seen("no worker would take the job"));
}
