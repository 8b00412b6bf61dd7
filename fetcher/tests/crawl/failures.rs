//! What is retried, what is not, and the reason that is kept.

use std::io::Write;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use tokio::net::TcpSocket;

use crate::harness::{crawl, reason};
use crate::site::{Reply, Site};

const GZIP: &str = "content-encoding: gzip\r\n";
const HALF_A_BODY: &str = "HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\n/trap ";

fn gzip(body: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(body).unwrap();
    encoder.finish().unwrap()
}

/// A port that is taken, so that no other server can get it, but does not listen yet.
fn bound() -> TcpSocket {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    socket
}

#[tokio::test]
async fn only_429_and_5xx_are_retried() {
    let site = Site::serve(|path, _| match path[1..].parse() {
        Ok(status) => Reply::status(status),
        Err(_) => Reply::page("/400 /401 /403 /404 /408 /410 /429 /500 /503"),
    })
    .await;
    let lines = crawl(site.url("/"), "retries = 2").await;
    assert_eq!(["/400", "/401", "/403", "/404", "/408", "/410"].map(|path| site.hits(path)), [1; 6]);
    assert_eq!(["/429", "/500", "/503"].map(|path| site.hits(path)), [3; 3]);
    let attempts =
        lines.iter().filter(|line| line.request.url.path() == "/503").map(|line| (line.attempt, line.retried));
    assert_eq!(attempts.collect::<Vec<_>>(), [(1, true), (2, true), (3, false)]);
}

#[tokio::test]
async fn retries_back_off_and_end_at_the_first_success() {
    let site = Site::serve(|_, earlier| if earlier < 2 { Reply::status(502) } else { Reply::page("") }).await;
    assert_eq!(crawl(site.url("/"), "retries = 9").await.len(), 3);
    let at: Vec<_> = site.arrivals().iter().map(|arrival| arrival.at).collect();
    assert!(at[1] - at[0] >= Duration::from_millis(500) && at[2] - at[1] >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_server_that_is_down_is_named() {
    let socket = bound();
    let address = socket.local_addr().unwrap();
    let lines = crawl(format!("http://{address}/"), "retries = 1").await;
    let expected = format!("cannot connect to {address}: Connection refused");
    assert_eq!(lines.iter().map(reason).collect::<Vec<_>>(), [&expected; 2]);
}

#[tokio::test]
async fn a_handshake_that_stalls_meets_the_connect_timeout() {
    // The kernel accepts the connection, but nothing ever answers the TLS greeting.
    let listener = bound().listen(8).unwrap();
    let address = listener.local_addr().unwrap();
    let lines = crawl(format!("https://{address}/"), "connect_timeout = '200ms'\nretries = 1").await;
    let expected = format!("cannot connect to {address} within 200ms (connect_timeout)");
    assert_eq!(lines.iter().map(reason).collect::<Vec<_>>(), [&expected; 2]);
}

#[tokio::test]
async fn the_timeout_covers_both_the_answer_and_its_body() {
    let site =
        Site::serve(|_, earlier| if earlier == 0 { Reply::never() } else { Reply::raw(HALF_A_BODY).then_silence() })
            .await;
    let lines = crawl(site.url("/"), "timeout = '1s'\nretries = 1").await;
    let expected = ["no answer within 1s (timeout)", "the body did not finish within 1s (timeout)"];
    assert_eq!(lines.iter().map(reason).collect::<Vec<_>>(), expected);
}

#[tokio::test]
async fn a_cut_body_is_retried_and_never_read() {
    let site = Site::serve(|path, _| match path {
        "/" => Reply::page("/length /chunked /gzip"),
        "/length" => Reply::raw(HALF_A_BODY),
        "/chunked" => Reply::raw("HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n6\r\n/trap \r\n"),
        _ => Reply::new(200, GZIP, gzip(b"/trap ").split_last_chunk::<4>().unwrap().0),
    })
    .await;
    let lines = crawl(site.url("/"), "retries = 1").await;
    assert_eq!(["/length", "/chunked", "/gzip", "/trap"].map(|path| site.hits(path)), [2, 2, 2, 0]);
    assert!(lines[1..].iter().all(|line| reason(line).starts_with("the body was cut short")));
}

#[tokio::test]
async fn a_connection_closed_without_an_answer_is_retried() {
    let site = Site::serve(|_, earlier| if earlier == 0 { Reply::raw("") } else { Reply::page("") }).await;
    let lines = crawl(site.url("/"), "").await;
    assert!(reason(&lines[0]).starts_with("no answer from 127.0.0.1:"));
    assert!(lines[1].response().is_some());
}

#[tokio::test]
async fn max_body_counts_decompressed_bytes_and_is_final() {
    const LIMIT: usize = 64 << 10;
    let site = Site::serve(|path, _| match path {
        "/" => Reply::page("/fits /inflates /plain"),
        "/fits" => Reply::new(200, GZIP, &gzip(&[b' '; LIMIT])),
        "/inflates" => Reply::new(200, GZIP, &gzip(&[b' '; LIMIT + 1])),
        _ => Reply::new(200, "", &[b' '; LIMIT + 1]),
    })
    .await;
    let lines = crawl(site.url("/"), "max_body = '64KiB'\nconcurrency = 1").await;
    assert_eq!(lines[1].response().unwrap().size, LIMIT as u64);
    let expected = "the body is larger than 64KiB; raise `max_body` to keep it";
    assert_eq!(lines[2..].iter().map(reason).collect::<Vec<_>>(), [expected; 2]);
}

#[tokio::test]
async fn an_empty_body_labelled_gzip_keeps_its_status() {
    let site = Site::serve(|_, _| Reply::new(404, GZIP, b"")).await;
    let lines = crawl(site.url("/"), "retries = 0").await;
    assert_eq!(lines[0].response().map(|response| response.status), Some(404), "{lines:?}");
}
