//! Redirects that are followed, and those that end a request.

use crate::harness::{crawl, reason};
use crate::site::{Reply, Site};

#[tokio::test]
async fn each_hop_is_recorded_and_none_sends_a_referer() {
    let site = Site::serve(|path, _| match path {
        "/?key=1" => Reply::redirect(301, "/shop/old"),
        "/shop/old" => Reply::redirect(307, "new#top"),
        _ => Reply::page(""),
    })
    .await;
    let lines = crawl(site.url("/?key=1"), "user_agent = 'shop-watch/1'").await;
    let hops: Vec<_> = lines[0].redirects.iter().map(|hop| (hop.status, hop.to.to_string())).collect();
    assert_eq!(hops, [(301, site.url("/shop/old")), (307, site.url("/shop/new"))]);
    assert_eq!(lines[0].request.url.as_str(), site.url("/?key=1"));
    for arrival in site.arrivals() {
        assert!(!arrival.head.contains("referer") && arrival.head.contains("user-agent: shop-watch/1\r\n"));
    }
}

#[tokio::test]
async fn a_hop_outside_hosts_is_not_followed() {
    let outside = Site::serve(|_, _| Reply::page("")).await;
    let to = outside.url_by_name("/");
    let site = Site::serve(move |_, _| Reply::redirect(302, &to)).await;
    let lines = crawl(site.url("/"), "").await;
    assert_eq!(reason(&lines[0]), "redirected to another host; add localhost to `hosts` to follow it");
    assert_eq!((lines.len(), outside.arrivals().len()), (1, 0));
}

#[tokio::test]
async fn a_loop_or_a_bad_location_ends_the_request_without_a_retry() {
    for (location, expected) in [("/", "in a loop"), ("http://[", "not a URL"), ("data:,x", "only http and https")] {
        let site = Site::serve(move |path, _| Reply::redirect(302, if path == "/" { "/next" } else { location })).await;
        let lines = crawl(site.url("/"), "").await;
        assert!(reason(&lines[0]).contains(expected), "{lines:?}");
        // A loop is followed to the limit of hops, since each round may set a cookie.
        let requests = if location == "/" { 21 } else { 2 };
        assert_eq!(site.paths(), ["/", "/next"].into_iter().cycle().take(requests).collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn twenty_hops_are_followed_and_no_more() {
    let site = Site::serve(|path, _| match path[1..].parse::<u32>().unwrap() {
        0 => Reply::page(""),
        left => Reply::redirect(302, &format!("/{}", left - 1)),
    })
    .await;
    assert!(crawl(site.url("/20"), "").await[0].response().is_some());
    assert!(reason(&crawl(site.url("/21"), "").await[0]).contains("more than 20"));
    assert_eq!(site.hits("/0"), 1);
}

#[tokio::test]
async fn a_redirect_status_with_no_location_is_kept_as_a_response() {
    let site = Site::serve(|_, _| Reply::status(302)).await;
    assert_eq!(crawl(site.url("/"), "").await[0].response().unwrap().status, 302);
}
