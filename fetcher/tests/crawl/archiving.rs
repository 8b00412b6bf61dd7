//! What reaches the archive, and when: on a stop, a lost loader and a broken store too.

use creel_fetcher::{Crawled, FetchError};
use creel_shared::archive::Ending;
use creel_shared::response::{self, Via};

use crate::harness::{Harness, numbered, until};
use crate::site::{Reply, Site};

async fn site_with_a_silent_page() -> (Site, Harness) {
    let site = Site::serve(|path, _| if path == "/" { Reply::page("/silent /queued") } else { Reply::never() }).await;
    let harness = Harness::new(&[site.url("/")], "concurrency = 1\ntimeout = '1h'");
    (site, harness)
}

#[tokio::test]
async fn every_attempt_is_archived_without_its_cookies() {
    let site = Site::serve(|path, earlier| match (path, earlier) {
        ("/", _) => Reply::new(200, "Set-Cookie: session=secret\r\nETag: \"7\"\r\n", b"/wall"),
        (_, 0) => Reply::status(503),
        _ => Reply::status(403),
    })
    .await;
    let (harness, began) = (Harness::new(&[site.url("/")], ""), response::now());
    let lines = harness.crawl().await;

    assert_eq!(lines.len(), 3);
    for (line, body) in lines.iter().zip(["/wall", "status 503", "status 403"]) {
        assert_eq!(harness.archive.body(&line.response().unwrap().raw_key).await.unwrap(), body.as_bytes());
        assert!((began..=response::now()).contains(&line.fetched_at));
        assert_eq!(line.page.as_deref(), Some("list"));
    }
    let headers = &lines[0].response().unwrap().headers;
    assert_eq!((headers.get("etag"), headers.get("set-cookie")), (Some("\"7\""), None));
    assert_eq!((lines[0].via, &lines[0].parent), (Via::Start, &None));
    assert_eq!((lines[2].via, lines[2].parent.as_ref()), (Via::Follow, Some(&lines[0].request.url)));
    assert_eq!(harness.archive.end(harness.run).await.unwrap(), None);
}

#[tokio::test]
async fn the_crawl_goes_on_when_nobody_takes_its_pages() {
    let site = Site::serve(|_, _| Reply::page(&numbered(100))).await;
    let harness = Harness::new(&[site.url("/")], "");
    let (running, _) = harness.start();
    assert_eq!(running.end().await.unwrap().ending, Ending::Finished);
    assert_eq!(harness.lines().await.len(), 101);
}

#[tokio::test]
async fn lines_become_durable_while_the_crawl_still_runs() {
    let (_site, harness) = site_with_a_silent_page().await;
    let _running = harness.start();
    until(async || harness.lines().await.len() == 1).await;
}

#[tokio::test]
async fn a_stop_abandons_requests_in_flight_and_keeps_the_rest() {
    let (site, harness) = site_with_a_silent_page().await;
    let (running, _pages) = harness.start();
    until(async || site.hits("/silent") == 1).await;
    harness.stop.cancel();
    assert_eq!(running.end().await.unwrap(), Crawled { segments: 1, ending: Ending::CutShort, leads_to: [].into() });
    assert_eq!((harness.lines().await.len(), site.hits("/queued")), (1, 0));
}

#[tokio::test]
async fn a_stop_is_not_held_up_by_a_stalled_loader() {
    let site = Site::serve(|_, _| Reply::page(&numbered(100))).await;
    let harness = Harness::new(&[site.url("/")], "");
    let (running, _never_read) = harness.start();
    until(async || harness.progress.done() == 2).await;
    harness.stop.cancel();
    assert_eq!(running.end().await.unwrap().ending, Ending::CutShort);
    assert!(site.arrivals().len() < 20);
}

#[tokio::test]
async fn a_stop_before_the_start_sends_nothing() {
    let (site, harness) = site_with_a_silent_page().await;
    harness.stop.cancel();
    assert_eq!(
        harness.start().0.end().await.unwrap(),
        Crawled { segments: 0, ending: Ending::CutShort, leads_to: [].into() }
    );
    assert!(site.arrivals().is_empty());
}

#[tokio::test]
async fn a_body_or_a_segment_that_cannot_be_written_ends_the_crawl() {
    for is_body in [true, false] {
        let (_site, harness) = site_with_a_silent_page().await;
        let folder = if is_body { response::now().strftime("%Y").to_string() } else { format!("runs/{}", harness.run) };
        // A file where a folder belongs stops root too, which permissions would not.
        let obstacle = harness.folder.path().join("shop").join(folder);
        std::fs::create_dir_all(obstacle.parent().unwrap()).unwrap();
        std::fs::write(obstacle, "").unwrap();
        assert!(matches!(harness.start().0.end().await, Err(FetchError::Archive(_))));
    }
}
