//! What a host gets when it asks for a pause, answers 429 or serves walls.

use std::time::Duration;

use creel_shared::response::Outcome;

use crate::harness::{BOTH_HOSTS, Harness, crawl, numbered, reason};
use crate::site::{Reply, Site};

fn busy(status: u16, retry_after: &str) -> Reply {
    Reply::new(status, &format!("date: Sun, 06 Nov 1994 08:49:37 GMT\r\nretry-after: {retry_after}\r\n"), b"")
}

/// From the busy answer to the next arrival of any page, and to the retry.
async fn waits(status: u16, retry_after: &'static str) -> [Duration; 2] {
    let site = Site::serve(move |path, earlier| match (path, earlier) {
        ("/", _) => Reply::page("/busy /0 /1"),
        ("/busy", 0) => busy(status, retry_after),
        _ => Reply::page(""),
    })
    .await;
    crawl(site.url("/"), "rate = '4/s'").await;
    let arrivals = site.arrivals();
    let tries: Vec<_> = (0..arrivals.len()).filter(|&n| arrivals[n].path == "/busy").collect();
    assert_eq!((arrivals.len(), tries.len()), (5, 2));
    [tries[0] + 1, tries[1]].map(|n| arrivals[n].at - arrivals[tries[0]].at)
}

#[tokio::test]
async fn retry_after_in_each_form_pauses_the_requests_that_already_wait() {
    let date = "Sun, 06 Nov 1994 08:49:39 GMT";
    let (seconds, fraction, date) = tokio::join!(waits(429, "2"), waits(503, "0.5"), waits(503, date));
    assert!(seconds[0] >= Duration::from_secs(2) && date[0] >= Duration::from_secs(2), "{seconds:?} {date:?}");
    assert!(fraction[0] >= Duration::from_millis(500), "{fraction:?}");
}

#[tokio::test]
async fn a_retry_after_that_makes_no_sense_means_ordinary_backoff() {
    assert!(waits(503, "soon").await[1] >= Duration::from_millis(500));
}

#[tokio::test]
async fn a_pause_past_the_limit_gives_the_host_up() {
    let site = Site::serve(|path, _| if path == "/" { Reply::page(&numbered(20)) } else { busy(503, "61") }).await;
    let lines = crawl(site.url("/"), "concurrency = 1\nmax_retry_after = '1m'").await;
    assert_eq!(site.paths(), ["/", "/0"]);
    let expected = "gave up on 127.0.0.1: it asks for a pause of 61s (Retry-After)";
    assert_eq!(lines[2..].iter().map(reason).collect::<Vec<_>>(), [expected; 20]);
}

#[tokio::test]
async fn a_paused_host_holds_up_no_other() {
    let paused = Site::serve(|_, _| busy(429, "280")).await;
    let other = Site::serve(|path, _| Reply::page(&numbered(20)).after(if path == "/" { 300 } else { 0 })).await;
    let harness = Harness::new(&[paused.url("/"), other.url_by_name("/")], BOTH_HOSTS);
    let (running, pages) = harness.start();
    drop(pages);
    crate::harness::until(async || harness.progress.done() == 21).await;
    harness.stop.cancel();
    running.end().await.unwrap();
    assert_eq!(paused.arrivals().len(), 1);
}

async fn is_slowed_and_given_up(status: u16, last: &str) {
    let site = Site::serve(move |path, _| if path == "/" { Reply::page(&numbered(50)) } else { Reply::status(status) });
    let site = site.await;
    let lines = crawl(site.url("/"), "concurrency = 1\nretries = 0").await;
    let arrivals = site.arrivals();
    assert_eq!(arrivals.len(), 11);
    assert!(arrivals[10].at - arrivals[1].at > Duration::from_secs(5));
    let expected = format!("gave up on 127.0.0.1: it refused 10 requests in a row, the last with {last}");
    assert_eq!(lines[11..].iter().map(reason).collect::<Vec<_>>(), [&expected; 40]);
}

#[tokio::test]
async fn a_host_that_keeps_refusing_is_slowed_and_then_given_up() {
    tokio::join!(is_slowed_and_given_up(429, "status 429"), is_slowed_and_given_up(403, "a wall"));
}

#[tokio::test]
async fn scattered_walls_never_add_up() {
    let site = Site::serve(|path, _| match path {
        "/" => Reply::page(&numbered(200)),
        _ if path.ends_with('7') => Reply::status(403),
        _ => Reply::page(""),
    })
    .await;
    let lines = crawl(site.url("/"), "").await;
    assert_eq!(lines.iter().filter(|line| matches!(line.outcome, Outcome::Response(_))).count(), 201);
}
