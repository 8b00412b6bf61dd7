//! The pipeline with its archive in an S3 bucket.

use std::process::Stdio;

use creel_shared::archive::{ArchiveError, RunEnd};

use super::minio::Bucket;
use crate::support::{Feed, Shop, eventually};

#[test]
fn runs_are_archived_under_the_prefix_and_an_unchanged_body_is_stored_once() {
    let (shop, bucket) = (Shop::new(&[("a", "1"), ("b", "2")]), Bucket::new());
    let Shop { project, site } = &shop;
    bucket.creel(project, "run", 0).prints("2 inserted");
    let first = bucket.bodies();
    bucket.creel(project, "run", 0);
    assert!(first >= 3 && bucket.bodies() == first);

    shop.stock(&[("a", "1"), ("b", "3")]);
    bucket.creel(project, "fetch shop", 0);
    assert_eq!((shop.prices(), bucket.bodies()), (vec!["a|1".into(), "b|2".into()], first + 1));
    bucket.creel(project, "load shop", 0);
    assert_eq!(shop.prices(), ["a|1", "b|3"]);

    assert_eq!(bucket.creel(project, "raw ls shop --url /p/ --json", 0).json().len(), 6);
    bucket.creel(project, &format!("raw cat shop {}", site.url("/p/b")), 0).prints(r#""price">3<"#);
    bucket.creel(project, "raw verify shop", 0).prints("intact: 3 runs");
    assert!(!project.path(".creel").exists());
}

#[test]
fn an_empty_database_is_rebuilt_from_the_bucket_with_its_decisions() {
    let columns = "id = { json = '$.id' }\nprice = { json = '$.price', type = 'decimal', min = 0 }";
    let (mut feed, bucket) = (Feed::new("key = 'id'", columns), Bucket::new());
    feed.project.edit("[fetch]", "gates.max_rejected = '100%'\n[fetch]");
    for price in [1, 2] {
        feed.site.json("/", &format!(r#"[{{"id": "a", "price": {price}}}, {{"id": "b", "price": -1}}]"#));
        bucket.creel(&feed.project, "run", 0);
    }
    let reject = feed.project.value("SELECT id FROM creel.rejects");
    bucket.creel(&feed.project, &format!("rejects exempt {reject} --note refund"), 0);
    bucket.creel(&feed.project, "reparse shop", 0);
    let state = |feed: &Feed| {
        let tables = ["shop.items", "shop.items_history", "(SELECT action, subject, raw_key FROM creel.audit_log)"];
        tables.map(|table| feed.project.rows(&format!("SELECT t::text FROM {table} t ORDER BY 1")))
    };
    let before = state(&feed);
    assert_eq!(before.each_ref().map(Vec::len), [2, 3, 1]);

    feed.project.lose_database();
    bucket.creel(&feed.project, "reparse shop", 0);
    assert_eq!(state(&feed), before);
    bucket.creel(&feed.project, "raw verify shop", 0).prints("1 decision");
}

#[test]
fn a_killed_run_is_resumed_without_fetching_its_archived_pages_again() {
    let (shop, bucket) = (Shop::new(&[("a", "1"), ("b", "2")]), Bucket::new());
    let Shop { project, site } = &shop;
    let held = site.hold("/p/b");
    let mut run = bucket.command(project, "run").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the first product is in a manifest", || {
        bucket.creel(project, "raw ls shop", 0).stdout.contains("/p/a")
    });
    run.kill().unwrap();
    run.wait().unwrap();
    let locks =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'creel'";
    eventually("the killed run's session ends", || project.value(locks) == "0");
    let (id, before) = (project.last_run("id"), site.requests().len());

    drop(held);
    bucket.creel(project, "run", 0);
    assert_eq!(project.rows("SELECT id, status FROM creel.runs"), [format!("{id}|succeeded")]);
    assert_eq!(site.requests()[before..], ["/p/b"]);
    assert_eq!(shop.prices(), ["a|1", "b|2"]);
    bucket.creel(project, "raw verify shop", 0).prints("intact: 1 run,");
}

#[test]
fn an_object_is_never_replaced_and_writing_the_same_bytes_again_succeeds() {
    let (shop, bucket) = (Shop::new(&[("a", "1")]), Bucket::new());
    bucket.creel(&shop.project, "run", 0);
    let archive = bucket.archive();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let run = archive.runs().await.unwrap()[0];
        let end = archive.end(run).await.unwrap().unwrap();
        archive.write_end(run, &end).await.unwrap();
        let refused = archive.write_end(run, &RunEnd { segments: 99, ..end.clone() }).await;
        assert!(matches!(refused, Err(ArchiveError::Exists { .. })), "{refused:?}");
        assert_eq!(archive.end(run).await.unwrap(), Some(end));
    });
}
