//! A revisit is read as its original was, or fails.

use super::*;

const HEX: &str = "WARC-Payload-Digest: sha1:da39a3ee5e6b4b0d3255bfef95601890afd80709";
const BASE32: &str = "WARC-Payload-Digest: SHA-1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ";
const NOT_MODIFIED: &str = "WARC-Profile: http://netpreserve.org/warc/1.1/revisit/server-not-modified";

fn original() -> Vec<u8> {
    let block = http(200, &["Content-Type: text/html", "ETag: \"1\"", "Content-Encoding: gzip"], &gzip(b"old"));
    record("response", "item", 0, &["WARC-Record-ID: <urn:x:1>", HEX], &block)
}

fn is_unresolved(outcome: &str) -> bool {
    outcome.starts_with("failed: the original of this revisit")
}

#[tokio::test]
async fn each_way_to_name_an_original_finds_it_in_any_file_or_an_earlier_import() {
    let by_time = ["WARC-Refers-To-Target-URI: http://shop.example/item", "WARC-Refers-To-Date: 2024-01-01T00:00:00Z"];
    for fields in [&[BASE32, "WARC-Truncated: length"][..], &["WARC-Refers-To: <urn:x:1>"], &by_time] {
        let revisit = record("revisit", "item/copy", 5, fields, b"");
        let (together, later) = (Scene::new(), Scene::with(&[original()]).await);
        together.import(&[&revisit, &original()]).await.unwrap();
        later.import(&[&revisit]).await.unwrap();
        for scene in [together, later] {
            assert_eq!(scene.outcomes().await, ["200 old", "200 old"], "{fields:?}");
            let lines = scene.lines().await;
            let [first, second] = [0, 1].map(|line| lines[line].response().unwrap());
            assert_eq!((&first.raw_key, second.headers.get("content-type")), (&second.raw_key, Some("text/html")));
        }
    }
}

#[tokio::test]
async fn an_identical_payload_keeps_its_own_status() {
    let revisit = record("revisit", "item/gone", 5, &[BASE32], &http(404, &["Content-Length: 3"], b""));
    assert_eq!(Scene::with(&[original(), revisit]).await.outcomes().await, ["200 old", "404 old"]);
}

#[tokio::test]
async fn not_modified_means_the_latest_page_before_it() {
    let revisit = |second| record("revisit", "item", second, &[NOT_MODIFIED, BASE32], &http(304, &[], b""));
    let scene = Scene::with(&[original(), revisit(1), page("item", 2, "new"), revisit(3)]).await;
    assert_eq!(scene.outcomes().await, ["200 old", "200 old", "200 new", "200 new"]);
}

#[tokio::test]
async fn an_older_page_never_stands_in_for_the_original() {
    let revisit = |field, header| record("revisit", "item", 5, &[NOT_MODIFIED, field], &http(304, &[header], b""));
    let cut = record("response", "item", 2, &["WARC-Truncated: time"], &http(200, &[], b"ne"));
    for later in [
        revisit("WARC-Refers-To: <urn:x:2>", "X: y"),
        revisit("X: y", "ETag: \"2\""),
        [cut, revisit("X: y", "X: y")].concat(),
    ] {
        assert!(is_unresolved(Scene::with(&[original(), later]).await.outcomes().await.last().unwrap()));
    }
}

#[tokio::test]
async fn a_revisit_that_failed_can_be_imported_again_with_its_original() {
    let (scene, revisit) = (Scene::new(), record("revisit", "item", 5, &[BASE32], b""));
    scene.import(&[&revisit]).await.unwrap();
    for _ in 0..2 {
        scene.import(&[&original(), &revisit]).await.unwrap();
    }
    let outcomes = scene.outcomes().await;
    assert!(matches!(&outcomes[..], [_, failed, found] if is_unresolved(failed) && found == "200 old"), "{outcomes:?}");
}
