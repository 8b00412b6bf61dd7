//! An export, imported again, gives the same responses in the same runs.

use jiff::{SignedDuration, Timestamp};
use url::Url;

use super::*;
use crate::archive::Format;
use crate::archive::warc::{Export, Exported};
use crate::response::{Redirect, Request, Via};
use crate::run_id::RunId;

fn url(path: &str) -> Url {
    format!("http://shop.example/{path}").parse().unwrap()
}

fn time(second: i64) -> Timestamp {
    "2024-01-01T00:00:00.123456Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(second)
}

async fn fetch(scene: &Scene, path: &str, second: i64, status: u16) -> Fetch {
    let headers = [("content-type", &b"text/html"[..]), ("transfer-encoding", b"chunked")].into_iter().collect();
    let bodies = scene.archive.body_writer().await.unwrap();
    let response = bodies.store(time(second), status, headers, format!("{path}\r\n\r\n").into()).await.unwrap();
    Fetch {
        format: Format::CURRENT,
        request: Request::get(url(path)),
        page: Some("item".to_owned()),
        via: Via::Follow,
        parent: Some(url("")),
        fetched_at: time(second),
        attempt: 1,
        retried: false,
        redirects: Vec::new(),
        outcome: Outcome::Response(response),
        notes: Default::default(),
    }
}

/// Two runs that share no request. The first has a retry, a failure, and two redirects to a page that it also has.
async fn crawled() -> Scene {
    let scene = Scene::new();
    let hops = || vec![Redirect { status: 301, to: url("hop") }, Redirect { status: 307, to: url("item/1") }];
    let search = Request { method: "POST".into(), url: url("item/search"), body: Some("q=é\r\n\x7f".to_owned()) };
    let first = vec![
        Fetch { retried: true, ..fetch(&scene, "item/1", 0, 503).await },
        Fetch { attempt: 2, ..fetch(&scene, "item/1", 1, 200).await },
        Fetch { redirects: hops(), ..fetch(&scene, "item/old", 2, 200).await },
        Fetch { redirects: hops(), request: search.clone(), ..fetch(&scene, "", 3, 200).await },
        Fetch { redirects: hops(), outcome: Outcome::Error("a\nb".into()), ..fetch(&scene, "item/2", 4, 200).await },
    ];
    let search = Request { url: url("item/find"), ..search };
    let second = vec![Fetch { request: search, ..fetch(&scene, "", 10, 200).await }];
    for fetches in [first, second] {
        let mut manifest = scene.archive.manifest_writer(RunId::first_at(fetches[0].fetched_at));
        for fetch in &fetches {
            manifest.push(fetch).await.unwrap();
        }
        manifest.close_segment().await.unwrap();
    }
    scene
}

async fn export(scene: &Scene, export: Export) -> (Vec<u8>, Exported) {
    let (mut file, runs) = (Vec::new(), scene.archive.runs().await.unwrap());
    let exported = Export { runs, ..export }.write(&scene.archive, &mut file).await.unwrap();
    (file, exported)
}

#[tokio::test]
async fn retries_redirects_and_failures_neither_split_nor_join_runs() {
    let essence = |lines: Vec<Fetch>| -> Vec<_> {
        let of = |line: Fetch| {
            let answer = line.response().map(|response| (response.status, response.hash))?;
            Some((line.request, line.parent, line.fetched_at, line.attempt, line.retried, line.redirects, answer))
        };
        lines.into_iter().filter_map(of).collect()
    };
    let scene = crawled().await;
    for gzip in [false, true] {
        let (file, exported) = export(&scene, Export { gzip, ..Export::default() }).await;
        assert_eq!(exported, Exported { runs: 2, responses: 5, failures: 1 });
        let copy = Scene::with(&[file]).await;
        assert_eq!(copy.archive.runs().await.unwrap(), scene.archive.runs().await.unwrap());
        assert_eq!(essence(copy.lines().await), essence(scene.lines().await));
    }
}

#[tokio::test]
async fn other_tools_see_each_hop_and_the_body_under_its_final_url() {
    let window = Export { start: Some(time(2)), end: Some(time(3)), ..Export::default() };
    let file = String::from_utf8(export(&crawled().await, window).await.0).unwrap();
    assert!(file.contains("WARC-Date: 2024-01-01T00:00:02.123456Z\r\n"));
    let foreign = Scene::with(&[file.replace("Creel-", "Other-").into_bytes()]).await;
    assert_eq!(foreign.outcomes().await, ["301 ", "307 ", "200 item/old\r\n\r\n"]);
    let urls: Vec<_> = foreign.lines().await.into_iter().map(|line| line.request.url).collect();
    assert_eq!(urls, [url("item/old"), url("hop"), url("item/1")]);
}
