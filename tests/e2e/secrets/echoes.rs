//! A server that writes the secret into its links.

use serde_json::json;

use super::*;
use crate::support::Recorder;

/// Rebuilds with no secret in the environment, which must find the links that the run fetched.
#[track_caller]
fn assert_rebuilds(mut project: Project) {
    let lineage = "SELECT id, _url, _raw_key FROM shop.items ORDER BY id";
    let before = project.rows(lineage);
    project.lose_database();
    let rebuilt = Outcome::of(project.command(&["-vv", "reparse", "shop"]).env_remove("KEY"), 0);
    assert_eq!((project.rows(lineage), &*project.last_run("status")), (before, "succeeded"));
    assert!(!format!("{}{}{:?}", rebuilt.stdout, rebuilt.stderr, outputs(&project)).contains(MARK));
}

#[test]
fn an_echoed_link_works_and_a_rebuild_without_the_secret_finds_it() {
    let auth = "auth = { kind = 'api_key', param = 'key', value = '${env:KEY}' }";
    for (fetch, query) in [("", "&key=${env:KEY}"), (auth, "")] {
        let api = Recorder::new(|seen| match &*seen.field("p") {
            _ if seen.field("key") != KEY => Answer::status(401),
            "1" => Answer::json(json!({ "items": [{ "id": "1" }], "next": format!("/?p=2&key={KEY_IN_URL}") })),
            "2" => Answer::json(r#"{"items":[{"id":"2"}],"next":"\/?p=3\u0026key=Zq7hunter2\/%2b%26\"\u003dx"}"#),
            "3" => Answer::redirect(302, &format!("/?p=4&key={KEY_IN_URL}")),
            _ => item("4"),
        });
        let project = project(fetch, &(start(api.url(&format!("/?p=1{query}"))) + "next = { json = '$.next' }"));
        run(&project, 0);
        let urls: Vec<_> = (1..=3).map(|page| api.url(&format!("/?p={page}{query}"))).collect();
        assert_eq!(project.rows("SELECT _url FROM shop.items ORDER BY id"), urls);
        assert_rebuilds(project);
    }
}

#[test]
fn a_link_header_that_echoes_the_secret_is_followed() {
    let api = Recorder::new(|seen| match &*seen.field("p") {
        _ if seen.field("key") != KEY => Answer::status(401),
        "" => item("1").with("link", &format!("</?p=2&key={KEY_IN_URL}>; rel=\"next\"")),
        page => item(page),
    });
    let project = project("", &(start(api.url("/?key=${env:KEY}")) + "next = { header = 'Link' }"));
    run(&project, 0);
    assert_eq!(ids(&project), ["1", "2"]);
    assert_rebuilds(project);
}

#[test]
fn a_page_that_is_answered_304_keeps_its_echo_out_of_its_links() {
    let api = Recorder::new(|seen| match &*seen.path {
        "/" if seen.header("if-none-match") == "\"1\"" => Answer::status(304),
        "/" => {
            let page = format!("<h1>Items</h1><a href='/item?a=1&amp;key={MARK}&#x2F;%2B%26&quot;=x'>one</a>");
            Answer::new(200, "text/html", page).with("etag", "\"1\"")
        }
        _ if seen.field("key") == KEY => item("1"),
        _ => Answer::status(401),
    });
    let home = format!("[pages.home]\n{}follow = [{{ css = 'a', page = 'list' }}]", start(api.url("/?key=${env:KEY}")));
    let project = project("", &home);
    run(&project, 0);
    run(&project, 0);
    assert_eq!((api.seen()[2].header("if-none-match"), api.hits("/item")), ("\"1\"", 2));
    assert_rebuilds(project);
}

#[test]
fn an_exported_run_keeps_its_echoes_when_it_is_imported() {
    let api = Recorder::new(|seen| match &*seen.path {
        "/" => Answer::json(json!({ "items": [{ "id": "1" }], "next": format!("/2?key={KEY_IN_URL}") })),
        _ => item("2"),
    });
    let page = start(api.url("/?key=${env:KEY}")) + "next = { json = '$.next' }";
    let (first, second) = (project("", &page), project("", &page));
    run(&first, 0);
    first.creel(&format!("raw export shop -o {}", second.path("run.warc").display()), 0);
    second.creel("raw import shop run.warc", 0);
    second.creel("load shop", 0);
    assert_eq!(ids(&second), ["1", "2"]);
    let outputs = format!("{:?}", outputs(&second));
    assert!(outputs.contains("echoes") && !outputs.contains(MARK));
}

#[test]
fn the_link_of_a_304_replaces_the_earlier_one_and_is_scrubbed() {
    let api = crate::support::Recorder::new(|seen| match (&*seen.path, seen.header("if-none-match")) {
        ("/1", "") => item("1").with("etag", "\"a\"").with("link", "</old>; rel=next"),
        ("/1", _) => Answer::status(304).with("link", &format!("</new?key={KEY_IN_URL}>; rel=next")),
        (path, _) => item(path),
    });
    let project = project("", &format!("{}next = {{ header = 'Link' }}", start(api.url("/1?key=${env:KEY}"))));
    run(&project, 0);
    run(&project, 0);
    assert_eq!((api.hits("/old"), api.hits("/new")), (1, 1));
    assert_eq!(ids(&project).len(), 3);
}
