//! Which records become lines, which request each answers, and where runs divide.

use super::*;

fn post(fields: &[&str], body: &str) -> Vec<u8> {
    record("request", "item", 0, fields, format!("POST /item HTTP/1.1\r\nHost: shop.example\r\n\r\n{body}").as_bytes())
}

async fn requests(records: &[Vec<u8>]) -> Vec<String> {
    let scene = Scene::with(records).await;
    assert_eq!(scene.archive.runs().await.unwrap().len(), 1);
    let text = |line: Fetch| format!("{} {}", line.request.method, line.request.body.unwrap_or_default());
    scene.lines().await.into_iter().map(text).collect()
}

#[tokio::test]
async fn a_request_is_found_before_or_after_its_response() {
    let (a, b, answer) = (|| post(&[], "a"), || post(&[], "b"), || page("item", 0, "x"));
    assert_eq!(requests(&[a(), answer(), b(), answer()]).await, ["POST a", "POST b"]);
    assert_eq!(requests(&[answer(), a(), answer(), b()]).await, ["POST a", "POST b"]);
    assert_eq!(requests(&[a(), page("other", 0, "x")]).await, ["GET "]);
}

#[tokio::test]
async fn a_named_request_outranks_a_neighbour() {
    let answer = |field| record("response", "item", 0, &[field], &http(200, &[], b"x"));
    let records = [
        post(&["WARC-Record-ID: <urn:x:b>"], "b"),
        answer("WARC-Record-ID: <urn:x:1>"),
        answer("WARC-Concurrent-To: <urn:x:b>"),
        post(&["WARC-Concurrent-To: <urn:x:1>"], "a"),
    ];
    assert_eq!(requests(&records).await, ["POST a", "POST b"]);
}

#[tokio::test]
async fn runs_start_at_each_file_and_each_repeated_request() {
    let scene = Scene::new();
    let first = [page("item/1", 7, "a"), page("item/2", 5, "b"), page("item/1", 9, "c")].concat();
    let runs = scene.import(&[&first, &page("item/3", 5, "d")]).await.unwrap();
    let ids: Vec<_> = runs.iter().map(|run| run.id.to_string()).collect();
    assert_eq!(ids, ["20240101-000005-01", "20240101-000009-01", "20240101-000005-02"]);
    assert_eq!(runs[0].end.finished_at.duration_since(runs[0].end.started_at).as_secs(), 2);
}

#[tokio::test]
async fn only_the_new_runs_of_a_file_that_grew_are_written() {
    let old = [page("item", 0, "a"), page("item", 0, "b")].concat();
    let scene = Scene::with(std::slice::from_ref(&old)).await;
    let grown = [&old[..], &page("item", 0, "c")].concat();
    let runs = scene.import(&[&grown, &gzip(&grown)]).await.unwrap();
    let written: Vec<_> = runs.iter().map(|run| run.written.is_some()).collect();
    assert_eq!(written, [false, false, true, false, false, false]);
    assert_eq!(scene.outcomes().await, ["200 a", "200 b", "200 c"]);
}

#[tokio::test]
async fn an_import_that_lost_its_end_is_unseen_and_can_be_repeated() {
    let file = page("item", 0, "a");
    let scene = Scene::with(std::slice::from_ref(&file)).await;
    std::fs::remove_file(scene.folder.path().join("raw/shop/runs/20240101-000000-01/end.json")).unwrap();
    assert_eq!(scene.lines().await, []);
    scene.import(&[&file]).await.unwrap();
    assert_eq!(scene.outcomes().await, ["200 a"]);
}

#[tokio::test]
async fn other_records_and_unmatched_responses_are_counted() {
    let records = [
        record("warcinfo", "", 0, &[], b"software: x\r\n"),
        record("response", "", 0, &["WARC-Target-URI: dns:shop.example"], b"20240101\n"),
        record("resource", "item/file", 0, &[], b"WARC/1.0\r\n\r\n"),
        record("response", "moved", 0, &[], &http(301, &[], b"")),
        page("style.css", 0, "b {}"),
        page("item", 0, "a"),
    ];
    let scene = Scene::new();
    let survey = scene.survey(&[&records.concat()]).await.unwrap();
    assert_eq!(survey.left_out, [("not for an http URL", 1), ("resource", 1), ("warcinfo", 1)].into());
    let tally = scene.write(&survey).await.unwrap().remove(0).written.unwrap();
    assert_eq!((tally.responses, tally.unmatched, tally.failed), (3, 1, 0));
}
