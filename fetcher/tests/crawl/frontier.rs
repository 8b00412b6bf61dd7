//! Which requests are made, and in what order.

use crate::harness::{BOTH_HOSTS, Harness, crawl, numbered, until};
use crate::site::{Reply, Site};
use creel_shared::archive::Ending;

#[tokio::test]
async fn each_request_is_made_once_in_the_order_found() {
    let site = Site::serve(|path, _| match path {
        "/" => Reply::page("/a /b /a#reviews /"),
        _ => Reply::page("/ /a /b /a?page=2"),
    })
    .await;
    Harness::new(&[site.url("/"), site.url("/#top")], "concurrency = 1").crawl().await;
    assert_eq!(site.paths(), ["/", "/a", "/b", "/a?page=2"]);
}

#[tokio::test]
async fn links_outside_hosts_are_skipped_but_any_port_is_inside() {
    let other = Site::serve(|_, _| Reply::page("")).await;
    let links = format!("{} {} ftp://127.0.0.1:{}/", other.url("/port"), other.url_by_name("/name"), other.port);
    let site = Site::serve(move |_, _| Reply::page(&links)).await;
    assert_eq!(crawl(site.url("/"), "").await.len(), 2);
    assert_eq!(other.paths(), ["/port"]);
}

#[tokio::test]
async fn a_silent_host_does_not_hold_up_another() {
    let silent = Site::serve(|path, _| if path == "/" { Reply::page(&numbered(50)) } else { Reply::never() }).await;
    let quick = Site::serve(|_, _| Reply::page(&numbered(30))).await;
    let settings = format!("{BOTH_HOSTS}\nconcurrency = 2\ntimeout = '1h'");
    let harness = Harness::new(&[silent.url("/"), quick.url_by_name("/")], &settings);
    let (running, _) = harness.start();
    until(async || harness.progress.done() == 32 && silent.arrivals().len() == 3).await;
    harness.stop.cancel();
    assert_eq!(running.end().await.unwrap().ending, Ending::CutShort);
}
