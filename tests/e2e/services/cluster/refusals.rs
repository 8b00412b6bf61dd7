//! Workers that must not work for a job.

use std::process::Command;

use super::web::Web;
use super::{Cluster, Process};
use crate::support::Project;

/// Another machine's copy of the project, with the same database.
fn copy_of(cluster: &Cluster, source: &str) -> Project {
    let mut copy = Project::with_source(source);
    copy.write("creel.toml", cluster.settings());
    copy.database.clone_from(&cluster.project.database);
    copy
}

fn listening(worker: Command) -> Process {
    let worker = Process::start(worker);
    worker.wait_until_it_logs("is listening");
    worker
}

#[test]
fn a_worker_with_other_files_is_named_and_does_none_of_the_work() {
    let web = Web::new(4, 10);
    let (source, cluster) = (web.source("unlimited"), Cluster::new(&web.source("unlimited")));
    let stale = copy_of(&cluster, &source.replace("css = '.name'", "css = 'h1'"));
    let _stale = listening(cluster.bucket.command(&stale, "worker --name stale"));
    let refusal = "worker stale: refused, since its project is not the command's: sources/shop.toml differs";
    cluster.creel("run --cluster", 2).complains(&format!("error: no worker would take the job: {refusal}"));
    assert_eq!((web.requests(), cluster.project.value("SELECT count(*) FROM creel.runs")), (0, "0".to_owned()));

    let _workers = cluster.workers::<1>();
    cluster.creel("run --cluster", 0).complains(refusal);
    assert_eq!(cluster.project.rows("SELECT DISTINCT left(name, 6) FROM shop.items"), ["Wicker"]);
}

#[test]
fn a_worker_with_another_engine_database_or_no_secret_is_named() {
    let web = Web::new(1, 1);
    let source =
        web.source("unlimited").replace("[pages.directory]", "headers.x-key = '${env:SHOP_KEY}'\n[pages.directory]");
    let cluster = Cluster::new(&source);
    let [keyless] = cluster.workers();
    cluster.creel("run --cluster", 2).complains("worker w0: refused").complains("SHOP_KEY is not set");

    let input = r#"{"ticket": {"job": 1, "engine": "creel 9.0.0"}, "sources": [], "is_admitted": false}"#;
    let execute =
        ["workflow", "execute", "--type", "creel-job-1", "--task-queue", &cluster.bucket.name, "--input", input];
    let told = crate::services::temporal::temporal(&execute);
    assert!(
        told.contains("worker w0: refused, since it runs creel 0.") && told.contains("the command creel 9.0.0"),
        "{told}"
    );

    drop(keyless);
    let mut elsewhere = copy_of(&cluster, &source);
    elsewhere.lose_database();
    let _elsewhere = listening(cluster.bucket.command(&elsewhere, "worker --name elsewhere"));
    cluster.creel("run --cluster", 2).complains("worker elsewhere: refused, since its database is not the command's");
}

#[test]
fn a_folder_is_a_store_only_for_workers_that_share_it() {
    let web = Web::new(2, 10);
    let cluster = Cluster::new(&web.source("unlimited"));
    let (project, copy) = (&cluster.project, copy_of(&cluster, &web.source("unlimited")));
    let apart = listening(copy.command(&["worker", "--name", "apart"]));
    project.creel("run --cluster", 2).complains("worker apart: refused, since its store is the folder .creel/raw");

    drop(apart);
    let mut mounted = copy.command(&["worker"]);
    mounted.env("CREEL_STORE_URL", project.path(".creel/raw"));
    let _mounted = listening(mounted);
    project.creel("run --cluster", 0).prints("18 inserted");
    assert_eq!(project.path(".creel/raw").read_dir().unwrap().count(), 1);
}
