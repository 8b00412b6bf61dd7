//! Several crawls at one run's manifest, as a cluster's workers are.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use creel_fetcher::{FetchError, Share, SharedPace, SharedTurn};
use creel_shared::archive::ArchiveError;
use futures::future::BoxFuture;

use crate::harness::{BOTH_HOSTS, Harness, Running, numbered};
use crate::site::{Reply, Site};

/// The pace in Postgres is tested with the cluster.
struct Unpaced;

impl SharedPace for Unpaced {
    fn take<'a>(&'a self, _: &'a str, _: Duration) -> BoxFuture<'a, SharedTurn> {
        Box::pin(async { SharedTurn::Taken })
    }

    fn pause(&self, _: &str, _: Duration) {}

    fn give_up(&self, _: &str, _: &str) {}
}

/// The first has 127.0.0.1, and the second localhost. As on a worker, nothing receives its pages.
fn start(harness: &Harness, number: u8, told_segments: u32) -> Running {
    let share = Share { number, runs_at_once: 1, inherited_segments: 0, told_segments, pace: Arc::new(Unpaced) };
    harness.start_share(Some(share)).0
}

async fn recorded(harness: &Harness) -> Vec<String> {
    harness.lines().await.iter().map(|line| line.request.url.to_string()).collect()
}

#[tokio::test]
async fn a_link_to_another_shares_host_is_left_in_the_manifest_for_it() {
    let far = Site::serve(|path, _| Reply::page(if path == "/" { "/more" } else { "" })).await;
    let link = far.url_by_name("/");
    let near = Site::serve(move |_, _| Reply::page(&link)).await;
    let harness = Harness::new(&[near.url("/")], BOTH_HOSTS);
    let leads = async |number, told| start(&harness, number, told).end().await.unwrap().leads_to;
    assert_eq!((leads(1, 0).await, leads(0, 0).await), (BTreeSet::new(), BTreeSet::from([1])));
    assert_eq!(far.paths(), [""; 0]);
    // A retry tells again what a dead worker could not, and a later turn does not.
    assert_eq!((leads(0, 0).await, leads(0, 1).await), (BTreeSet::from([1]), BTreeSet::new()));
    leads(1, 0).await;
    assert_eq!(recorded(&harness).await, [near.url("/"), far.url_by_name("/"), far.url_by_name("/more")]);
    assert_eq!(near.paths(), ["/"]);
}

#[tokio::test]
async fn of_two_crawls_of_one_share_the_first_to_write_goes_on_while_other_shares_are_undisturbed() {
    let site = Site::serve(|path, _| Reply::page(&numbered(if path == "/" { 20 } else { 0 })).after(100)).await;
    let harness = Harness::new(&[site.url("/"), site.url_by_name("/")], BOTH_HOSTS);
    let [first, second, other] = [0, 0, 1].map(|number| start(&harness, number, 0));
    let (rivals, other) = ([first.end().await, second.end().await], other.end().await);
    let is_taken_over = |end: &&_| matches!(end, Err(FetchError::Archive(ArchiveError::TakenOver { .. })));
    assert!(rivals.iter().filter(is_taken_over).count() == 1 && rivals.iter().any(Result::is_ok) && other.is_ok());
    let urls = recorded(&harness).await;
    assert_eq!([urls.len(), BTreeSet::from_iter(&urls).len()], [42, 42]);
}
