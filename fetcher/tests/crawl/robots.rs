//! When robots.txt is fetched, and what each answer to it means for the pages.

use std::time::Duration;

use creel_shared::response::{Fetch, Outcome, Via};
use tokio::net::TcpSocket;

use crate::harness::{BOTH_HOSTS, Harness, crawl, numbered, reason};
use crate::site::{Reply, Site};

const ON: &str = "robots = true";
const NO_SECRETS: &str = "User-agent: *\nDisallow: /secret";

/// `Some(is_unreachable)` if the path was disallowed.
fn ban(lines: &[Fetch], path: &str) -> Option<bool> {
    match lines.iter().find(|line| line.request.url.path() == path).unwrap().outcome {
        Outcome::Disallowed { is_unreachable, .. } => Some(is_unreachable),
        _ => None,
    }
}

#[tokio::test]
async fn the_file_is_fetched_first_and_once_and_binds_links_and_redirects() {
    let site = Site::serve(|path, _| match path {
        "/robots.txt" => Reply::page("User-agent: *\nDisallow: /\nUser-agent: shop-watch\nDisallow: /secret"),
        "/moved" => Reply::redirect(302, "/secret/2"),
        _ => Reply::page("/secret/1 /moved"),
    })
    .await;
    let lines =
        Harness::new(&[site.url("/a"), site.url("/b")], "robots = true\nuser_agent = 'Shop-Watch/1'").crawl().await;
    assert_eq!((&*site.paths()[0], site.paths().len()), ("/robots.txt", 4));
    assert_eq!(["/a", "/secret/1", "/moved"].map(|path| ban(&lines, path)), [None, Some(false), Some(false)]);
    let kept: Vec<_> = lines.iter().filter(|line| line.via == Via::Robots).collect();
    assert_eq!((kept.len(), &kept[0].page, kept[0].response().unwrap().status), (1, &None, 200));
}

#[tokio::test]
async fn each_port_of_a_host_has_its_own_file() {
    let open = Site::serve(|_, _| Reply::page("")).await;
    let closed = Site::serve(|_, _| Reply::page(NO_SECRETS)).await;
    Harness::new(&[open.url("/secret"), closed.url("/secret")], ON).crawl().await;
    assert_eq!([open.hits("/secret"), closed.hits("/secret")], [1, 0]);
}

#[tokio::test]
async fn a_4xx_allows_everything_whatever_its_body() {
    for status in [401, 403, 404] {
        let site = Site::serve(move |_, _| Reply::new(status, "", NO_SECRETS.as_bytes())).await;
        crawl(site.url("/secret"), ON).await;
        assert_eq!(site.paths(), ["/robots.txt", "/secret"]);
    }
}

#[tokio::test]
async fn a_5xx_or_429_is_retried_and_then_disallows_everything() {
    for status in [429, 503] {
        let site = Site::serve(move |_, _| Reply::status(status)).await;
        let lines = Harness::new(&[site.url("/a"), site.url("/b")], "robots = true\nretries = 1").crawl().await;
        assert_eq!(site.paths(), ["/robots.txt"; 2]);
        assert_eq!([ban(&lines, "/a"), ban(&lines, "/b")], [Some(true); 2]);
        let reason = reason(lines.iter().find(|line| line.via == Via::Start).unwrap());
        assert!(reason.contains(&format!("answered {status}")) && reason.contains("`robots = false`"), "{reason}");
    }
}

#[tokio::test]
async fn a_server_that_is_down_is_named_after_one_round_of_retries() {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap();
    let lines = crawl(format!("http://{address}/"), "robots = true\nretries = 1").await;
    let outcomes: Vec<_> = lines.into_iter().map(|line| line.outcome).collect();
    assert_eq!(outcomes, [Outcome::Error(format!("cannot connect to {address}: Connection refused"))]);
}

#[tokio::test]
async fn five_redirects_are_followed_to_any_host_and_a_sixth_means_no_file() {
    let other = Site::serve(|path, _| match path[1..].parse::<u32>().unwrap() {
        1 => Reply::page(NO_SECRETS),
        left => Reply::redirect(302, &format!("/{}", left - 1)),
    })
    .await;
    for (hops, expected) in [(5, Some(false)), (6, None)] {
        let to = other.url_by_name(&format!("/{hops}"));
        let answer =
            move |path: &str, _| if path == "/robots.txt" { Reply::redirect(301, &to) } else { Reply::page("") };
        assert_eq!(ban(&crawl(Site::serve(answer).await.url("/secret"), ON).await, "/secret"), expected);
    }
}

#[tokio::test]
async fn only_the_start_of_an_endless_file_is_read() {
    let file = format!("HTTP/1.1 200 OK\r\n\r\n{NO_SECRETS}\n{}", "# and so on\n".repeat(50_000));
    let site = Site::serve(move |_, _| Reply::raw(file.clone()).then_silence()).await;
    assert_eq!(ban(&crawl(site.url("/secret"), "robots = true\nmax_body = '1KiB'").await, "/secret"), Some(false));
}

#[tokio::test]
async fn the_slower_of_crawl_delay_and_rate_sets_the_pace() {
    for (delay, rate) in [("0.2", "100/s"), ("0.01", "5/s")] {
        let file = format!("User-agent: *\nCrawl-delay: {delay}");
        let site =
            Site::serve(move |path, _| Reply::page(&if path == "/robots.txt" { file.clone() } else { numbered(3) }));
        let site = site.await;
        crawl(site.url("/"), &format!("{ON}\nrate = '{rate}'")).await;
        let arrivals = site.arrivals();
        assert_eq!(arrivals.len(), 5);
        assert!((0..).zip(&arrivals).all(|(n, arrival)| arrival.at - arrivals[0].at >= Duration::from_millis(200) * n));
    }
}

#[tokio::test]
async fn a_crawl_delay_past_the_limit_gives_up_only_that_host() {
    let slow = Site::serve(|_, _| Reply::page("User-agent: *\nCrawl-delay: 301")).await;
    let other = Site::serve(|_, _| Reply::page("")).await;
    let lines = Harness::new(&[slow.url("/a"), other.url_by_name("/b")], &format!("{ON}\n{BOTH_HOSTS}")).crawl().await;
    let expected = "gave up on 127.0.0.1: its robots.txt asks for 301s between requests (Crawl-delay)";
    assert_eq!(reason(lines.iter().find(|line| line.request.url.path() == "/a").unwrap()), expected);
    assert_eq!([slow.hits("/a"), other.hits("/b")], [0, 1]);
}
