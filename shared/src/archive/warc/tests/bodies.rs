//! A body is archived as a browser would have had it, or not at all.

use std::io::Read;

use flate2::read::{DeflateEncoder, ZlibEncoder};

use super::*;

const TEXT: &str = "<h1>Kettle</h1><p>Holds 1.7 litres, and boils them in three minutes.</p>";

async fn outcome(fields: &[&str], block: &[u8]) -> String {
    Scene::with(&[record("response", "item", 0, fields, block)]).await.outcomes().await.remove(0)
}

fn codings(plain: &[u8]) -> [(&'static str, Vec<u8>); 6] {
    let all = |encoder: &mut dyn Read| {
        let mut coded = Vec::new();
        encoder.read_to_end(&mut coded).unwrap();
        coded
    };
    [
        ("Content-Encoding: GZIP", gzip(plain)),
        ("Content-Encoding: deflate", all(&mut ZlibEncoder::new(plain, Compression::fast()))),
        ("Content-Encoding: deflate", all(&mut DeflateEncoder::new(plain, Compression::fast()))),
        ("Content-Encoding: br", all(&mut brotli::CompressorReader::new(plain, 4096, 3, 20))),
        ("Content-Encoding: zstd", zstd::encode_all(plain, 1).unwrap()),
        ("Transfer-Encoding: chunked", chunked(plain)),
    ]
}

fn chunked(bytes: &[u8]) -> Vec<u8> {
    let chunk = |chunk: &[u8]| [format!("{:04x};x=y\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat();
    bytes.chunks(30).flat_map(chunk).chain(*b"0\r\n").collect()
}

#[tokio::test]
async fn every_coding_is_removed() {
    for (header, coded) in codings(TEXT.as_bytes()) {
        assert_eq!(outcome(&[], &http(200, &[header], &coded)).await, format!("200 {TEXT}"), "{header}");
    }
}

#[tokio::test]
async fn a_coded_body_cut_anywhere_is_a_failure() {
    for (header, coded) in codings(TEXT.as_bytes()) {
        let cut =
            |length: usize| record("response", &length.to_string(), 0, &[], &http(200, &[header], &coded[..length]));
        for outcome in Scene::with(&(1..coded.len()).map(cut).collect::<Vec<_>>()).await.outcomes().await {
            assert!(outcome.starts_with("failed: "), "{header}: {outcome}");
        }
    }
}

#[tokio::test]
async fn no_body_passes_max_body() {
    let plain = [4097, 2 << 20].map(|size| ("X: y", vec![b'a'; size]));
    for (header, coded) in codings(&[b'a'; 4097]).into_iter().chain(plain) {
        assert!(outcome(&[], &http(200, &[header], &coded)).await.contains("`max_body`"), "{header}");
    }
    assert!(outcome(&[], &http(200, &["Content-Encoding: gzip"], &gzip(&[b'a'; 4096]))).await.starts_with("200 a"));
}

#[tokio::test]
async fn stacked_codings_go_with_their_headers() {
    let headers = ["Content-Encoding: gzip", "Transfer-Encoding: chunked", "Content-Length: 9999", "ETag: a,\r\n b"];
    let block = http(200, &headers, &chunked(&[gzip(b"one "), gzip(b"two"), b"\n".to_vec()].concat()));
    let scene = Scene::with(&[record("response", "item", 0, &[], &block)]).await;
    assert_eq!(scene.outcomes().await, ["200 one two"]);
    assert_eq!(scene.lines().await[0].response().unwrap().headers.iter().collect::<Vec<_>>(), [("etag", "a, b")]);
}

#[tokio::test]
async fn common_crawl_bodies_are_not_decoded_twice() {
    let headers = [
        "X-Crawler-Content-Encoding: gzip",
        "X-Crawler-Transfer-Encoding: chunked",
        "X-Crawler-Content-Length: 99",
        "Content-Length: 5",
    ];
    assert_eq!(outcome(&[], &http(200, &headers, b"plain")).await, "200 plain");
    assert!(outcome(&[], &http(200, &headers, b"pla")).await.starts_with("failed"));
}

#[tokio::test]
async fn a_response_that_is_not_whole_says_why() {
    let whole = http(200, &[], b"half");
    assert!(outcome(&["WARC-Truncated: length"], &whole).await.contains("WARC-Truncated: \"length\""));
    assert!(outcome(&["WARC-Segment-Number: 1"], &whole).await.contains("split over several"));
    assert!(outcome(&[], &http(200, &["Content-Length: 8"], b"half")).await.contains("4 of the 8 bytes"));
    assert!(outcome(&[], &http(200, &["Content-Encoding: compress"], b"x")).await.contains("unknown coding"));
    assert!(outcome(&[], b"<html>\n\n</html>").await.contains("not hold an HTTP response"));
}

#[tokio::test]
async fn what_browsers_forgive_is_forgiven() {
    assert_eq!(outcome(&[], b"HTTP/2 200\nno colon\nServer : x\n\nbody").await, "200 body");
    assert_eq!(outcome(&[], &[http(100, &[], b""), http(201, &[], b"made")].concat()).await, "201 made");
    assert_eq!(outcome(&[], &http(200, &["Content-Encoding: UTF-8"], b"text")).await, "200 text");
    assert_eq!(outcome(&[], &http(304, &["Content-Length: 80"], b"")).await, "304 ");
}

#[tokio::test]
async fn credentials_are_not_stored() {
    let block = http(302, &["Set-Cookie: id=secret", "Location: https://ann:secret@shop.example/a@b"], b"");
    let target = ["WARC-Target-URI: http://ann:secret@shop.example/item#top"];
    let request = record("request", "", 0, &target, b"GET /item HTTP/1.1\r\nAuthorization: secret\r\n\r\n");
    let line = Scene::with(&[request, record("response", "", 0, &target, &block)]).await.lines().await.remove(0);
    assert_eq!(line.request.url.as_str(), "http://shop.example/item");
    assert_eq!(line.response().unwrap().headers.get("location"), Some("https://shop.example/a@b"));
    assert!(!serde_json::to_string(&line).unwrap().contains("secret"));
}
