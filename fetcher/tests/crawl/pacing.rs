//! Rate and concurrency, as the server sees them.

use std::time::{Duration, Instant};

use crate::harness::{BOTH_HOSTS, Harness, crawl, numbered};
use crate::site::{Reply, Site};

const GAP: Duration = Duration::from_millis(200);
const RATE: &str = "rate = '5/s'";

/// A busy machine can only make an arrival late, so the nth must come n gaps after a moment before the first.
fn assert_paced(site: &Site, skipped: usize, since: Instant) {
    for (n, arrival) in (0..).zip(&site.arrivals()[skipped..]) {
        assert!(arrival.at - since >= GAP * n, "{} came as number {n} after {:?}", arrival.path, arrival.at - since);
    }
}

#[tokio::test]
async fn retries_and_redirects_spend_the_same_rate() {
    let site = Site::serve(|path, earlier| match (path, earlier) {
        ("/", _) => Reply::page("/flaky /moved /0 /1 /2 /3 /4 /5"),
        ("/flaky", 0) => Reply::status(503),
        ("/moved", _) => Reply::redirect(302, "/again"),
        ("/again", _) => Reply::redirect(302, "/here"),
        _ => Reply::page(""),
    })
    .await;
    let began = Instant::now();
    crawl(site.url("/"), RATE).await;
    assert_eq!(site.arrivals().len(), 12);
    assert_paced(&site, 0, began);
}

#[tokio::test]
async fn idle_time_earns_no_burst() {
    let site =
        Site::serve(|path, _| if path == "/" { Reply::page(&numbered(4)).after(1000) } else { Reply::page("") }).await;
    crawl(site.url("/"), RATE).await;
    assert_paced(&site, 1, site.arrivals()[0].at + Duration::from_secs(1));
}

#[tokio::test]
async fn waiting_for_the_pace_does_not_count_toward_the_timeout() {
    let site = Site::serve(|_, _| Reply::page(&numbered(15))).await;
    let lines = crawl(site.url("/"), &format!("{RATE}\nconcurrency = 16\ntimeout = '2s'\nretries = 0")).await;
    assert_eq!(lines.iter().filter_map(|line| line.response()).count(), 16);
}

#[tokio::test]
async fn concurrency_is_reached_and_never_passed() {
    let site = Site::serve(|_, _| Reply::page(&numbered(9)).after(400)).await;
    crawl(site.url("/"), "concurrency = 3").await;
    assert_eq!(site.peak(), 3);
}

#[tokio::test]
async fn hops_from_another_host_count_toward_concurrency() {
    let target = Site::serve(|_, _| Reply::page("").after(200)).await;
    let to = target.url("/hop");
    let other = Site::serve(move |_, _| Reply::redirect(302, &to)).await;
    let start = ["/a", "/b", "/c"].map(|path| [target.url(path), other.url_by_name(path)]).concat();
    Harness::new(&start, &format!("{BOTH_HOSTS}\nconcurrency = 2")).crawl().await;
    assert_eq!(target.arrivals().len(), 6);
    assert!(target.peak() <= 2);
}

#[tokio::test]
async fn waiting_work_gets_within_a_tenth_of_the_rate() {
    let site = Site::serve(|path, _| Reply::page(&numbered(if path == "/" { 60 } else { 0 })).after(50)).await;
    crawl(site.url("/"), "rate = '25/s'").await;
    // The median, over spans of four gaps, is not moved by the few stalls of a busy machine.
    let mut spans: Vec<_> = site.arrivals()[1..].windows(5).map(|five| five[4].at - five[0].at).collect();
    spans.sort();
    let gap = spans[spans.len() / 2] / 4;
    assert!((Duration::from_millis(39)..Duration::from_millis(44)).contains(&gap), "{gap:?}");
}
