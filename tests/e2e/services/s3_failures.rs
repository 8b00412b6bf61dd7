//! A bucket that is missing, locked, down, unsafe, or behind a connection that drops.

use std::collections::HashSet;
use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use axum::http::StatusCode;
use axum::routing::{get, put};

use super::minio::{Bucket, SECRET_KEY, listener};
use crate::support::{Outcome, Shop};

/// Checks that a run and a read both fail with one short line, and that the site hears of neither.
#[track_caller]
fn is_refused(bucket: &Bucket, variables: &[(&str, &str)], exit: i32, why: &str) {
    let Shop { project, site } = &Shop::new(&[("a", "1")]);
    for words in ["run -vv", "raw verify shop"] {
        let outcome = Outcome::of(bucket.command(project, words).envs(variables.iter().copied()), exit);
        outcome.complains(&format!("cannot use the store at s3://{}/team/raw", bucket.name)).complains(why);
        assert!(outcome.stderr.lines().last().unwrap().len() < 200, "{}", outcome.stderr);
        assert!(!outcome.stderr.contains(SECRET_KEY) && !outcome.stderr.contains("hunter2"), "{}", outcome.stderr);
    }
    assert_eq!(site.requests(), [""; 0]);
}

#[test]
fn a_missing_bucket_is_not_an_empty_archive_or_a_missing_object() {
    let bucket = Bucket { name: "never-made".into(), ..Bucket::new() };
    is_refused(&bucket, &[], 1, "no such bucket");
    let run = creel_shared::run_id::RunId::first_at(jiff::Timestamp::now());
    let end = tokio::runtime::Runtime::new().unwrap().block_on(bucket.archive().end(run));
    assert!(end.is_err_and(|error| !error.is_loss()));
}

#[test]
fn wrong_variables_are_named_and_their_values_are_not() {
    let bucket = Bucket::new();
    is_refused(&bucket, &[("AWS_SECRET_ACCESS_KEY", "hunter2")], 1, "the secret key is wrong");
    is_refused(&bucket, &[("AWS_ACCESS_KEY_ID", "hunter2")], 1, "does not know the access key");
    is_refused(&bucket, &[("AWS_SESSION_TOKEN", "hunter2")], 1, "the session token is wrong");
    is_refused(&bucket, &[("AWS_ALLOW_HTTP", "")], 2, "set AWS_ALLOW_HTTP=true");
}

#[test]
fn a_store_that_hangs_up_or_stays_silent_is_given_up() {
    let (rude, silent) = (listener(), listener());
    let at = |endpoint| Bucket { name: "lake".into(), endpoint };
    let endpoint = rude.local_addr().unwrap();
    thread::spawn(move || rude.incoming().for_each(drop));
    is_refused(&at(endpoint), &[], 1, "it cannot be reached");
    is_refused(&at(silent.local_addr().unwrap()), &[], 1, "did not answer in 10 s");
}

#[test]
fn a_store_that_overwrites_is_refused_before_any_page_is_requested() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let port = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let bucket = Bucket { name: "lake".into(), endpoint: port.local_addr().unwrap() };
    let careless = axum::Router::new()
        .route("/lake", get(async || "<ListBucketResult></ListBucketResult>"))
        .route("/lake/{*key}", put(async |_: bytes::Bytes| [("etag", "\"1\"")]).get(async || StatusCode::NOT_FOUND));
    runtime.spawn(axum::serve(port, careless).into_future());
    let Shop { project, site } = &Shop::new(&[("a", "1")]);
    bucket.creel(project, "run", 1).complains("it overwrites an object");
    assert_eq!(site.requests(), [""; 0]);
}

#[test]
fn a_write_whose_answer_is_lost_is_not_a_conflict() {
    let (shop, direct, lost) = (Shop::new(&[("a", "1"), ("b", "2")]), Bucket::new(), Arc::default());
    let lossy = Bucket { name: direct.name.clone(), endpoint: lose_first_answers(direct.endpoint, Arc::clone(&lost)) };
    lossy.creel(&shop.project, "run", 0).prints("2 inserted");
    for ending in ["000001.jsonl.zst", "end.json"] {
        assert!(lost.lock().unwrap().iter().any(|path| path.ends_with(ending)), "{lost:?}");
    }
    direct.creel(&shop.project, "raw verify shop", 0).prints("intact: 1 run,");
}

/// A proxy that passes on the first write of each path, and hangs up in place of its answer.
fn lose_first_answers(server: SocketAddr, lost: Arc<Mutex<HashSet<String>>>) -> SocketAddr {
    let port = listener();
    let address = port.local_addr().unwrap();
    thread::spawn(move || {
        for client in port.incoming().map(Result::unwrap) {
            let (server, lost) = (TcpStream::connect(server).unwrap(), lost.clone());
            thread::spawn(move || {
                let is_doomed = AtomicBool::new(false);
                thread::scope(|scope| {
                    scope.spawn(|| relay(&server, &client, |_| !is_doomed.load(Ordering::SeqCst)));
                    relay(&client, &server, |sent| {
                        let sent = String::from_utf8_lossy(sent);
                        if let Some(path) = sent.strip_prefix("PUT ").and_then(|rest| rest.split(' ').next()) {
                            is_doomed.store(lost.lock().unwrap().insert(path.to_owned()), Ordering::SeqCst);
                        }
                        true
                    });
                });
            });
        }
    });
    address
}

fn relay(mut from: &TcpStream, mut to: &TcpStream, passes: impl Fn(&[u8]) -> bool) {
    let mut buffer = [0; 16384];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        if !passes(&buffer[..count]) || to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Both);
}
