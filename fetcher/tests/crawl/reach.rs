//! What a public site can lead to. Names are made up and resolved here, and 127.0.0.2 plays the internet.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use creel_fetcher::Network;
use creel_shared::response::Fetch;

use crate::harness::{Harness, reason};
use crate::site::{Reply, Site};

const PUBLIC: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 0, 0, 2));
const PRIVATE: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const HOSTS: &str = "hosts = ['shop.test', 'wiki.test', 'files.test', 'both.test', '127.0.0.1']";

pub fn network(addresses: impl Fn(&str) -> Vec<IpAddr> + Send + Sync + 'static) -> Network {
    Network {
        look_up: Arc::new(move |name| Box::pin(std::future::ready(Ok(addresses(name))))),
        is_public: |address| address == PUBLIC,
    }
}

async fn crawl(start: &[String], fetch: &str) -> Vec<Fetch> {
    let mut harness = Harness::new(start, &format!("{HOSTS}\n{fetch}"));
    harness.network = network(|name| match name {
        "shop.test" => vec![PUBLIC],
        "both.test" => vec![PRIVATE, PUBLIC],
        _ => vec![PRIVATE],
    });
    harness.crawl().await
}

fn url(host: &str, site: &Site, path: &str) -> String {
    format!("http://{host}:{}{path}", site.port)
}

fn refusals(lines: &[Fetch]) -> usize {
    let failed = lines.iter().filter(|line| line.response().is_none());
    failed.inspect(|line| assert!(reason(line).contains("from the public site shop.test"), "{line:?}")).count()
}

#[tokio::test]
async fn a_public_page_cannot_link_or_redirect_to_a_private_host_even_a_start_host() {
    let inner = Site::serve(|_, _| Reply::page("")).await;
    let targets = [url("wiki.test", &inner, "/by-name"), inner.url("/by-number")];
    let shop = Site::serve_at(PUBLIC, move |path, _| match path[1..].parse::<usize>() {
        Ok(n) => Reply::redirect(302, &targets[n]),
        Err(_) => Reply::page(&format!("/0 /1 {}", targets.join(" "))),
    })
    .await;
    let lines = crawl(&[url("shop.test", &shop, "/"), url("wiki.test", &inner, "/start")], "").await;
    assert_eq!(refusals(&lines), 4);
    assert_eq!(inner.paths(), ["/start"]);
}

#[tokio::test]
async fn a_private_site_may_link_to_another_but_not_by_way_of_a_public_page() {
    let files = Site::serve(|_, _| Reply::page("")).await;
    let (wanted, planted) = (url("files.test", &files, "/wanted"), url("files.test", &files, "/planted"));
    let shop = Site::serve_at(PUBLIC, move |_, _| Reply::page(&planted)).await;
    let out = url("shop.test", &shop, "/");
    let wiki = Site::serve(move |path, _| match path {
        "/" => Reply::page(&format!("/out {wanted}")),
        _ => Reply::redirect(302, &out),
    })
    .await;
    assert_eq!(refusals(&crawl(&[url("wiki.test", &wiki, "/")], "").await), 1);
    assert_eq!(files.paths(), ["/wanted"]);
}

#[tokio::test]
async fn a_public_robots_file_cannot_redirect_to_a_private_host() {
    let inner = Site::serve(|_, _| Reply::page("")).await;
    let to = inner.url("/robots.txt");
    let shop = Site::serve_at(PUBLIC, move |_, _| Reply::redirect(302, &to)).await;
    assert_eq!(refusals(&crawl(&[url("shop.test", &shop, "/")], "robots = true").await), 1);
    assert!(inner.paths().is_empty());
}

#[tokio::test]
async fn a_name_with_both_kinds_of_address_is_connected_to_only_by_the_public_one() {
    let inner = Site::serve(|_, _| Reply::page("")).await;
    let lines = crawl(&[url("both.test", &inner, "/")], "retries = 0").await;
    assert!(reason(&lines[0]).contains("Connection refused") && inner.paths().is_empty(), "{lines:?}");
}

#[tokio::test]
async fn a_start_host_that_was_public_cannot_turn_private() {
    let inner = Site::serve(|_, _| Reply::page("")).await;
    let (link, has_turned) = (url("shop.test", &inner, "/inner"), Arc::new(AtomicBool::new(false)));
    let turn = has_turned.clone();
    let shop = Site::serve_at(PUBLIC, move |_, _| {
        turn.store(true, Ordering::SeqCst);
        Reply::page(&link)
    })
    .await;
    let mut harness = Harness::new(&[url("shop.test", &shop, "/")], "");
    harness.network = network(move |_| vec![if has_turned.load(Ordering::SeqCst) { PRIVATE } else { PUBLIC }]);
    let lines = harness.crawl().await;
    assert!(lines.len() == 2 && reason(&lines[1]).starts_with("shop.test had a public address earlier"), "{lines:?}");
    assert!(inner.paths().is_empty());
}
