//! Where placeholders are filled, and where they are not.

use serde_json::json;

use super::*;
use crate::support::Recorder;

#[test]
fn a_missing_secret_stops_a_run_before_any_request_and_only_warns_in_validate() {
    let api = Recorder::new(|_| item("1"));
    let project = project("headers = { X-Key = '${env:CREEL_TEST_UNSET}' }", &start(api.url("/")));
    for (words, exit) in [("run", 2), ("fetch shop", 2), ("validate", 0)] {
        project.creel(words, exit).complains("sources/shop.toml:4").complains("CREEL_TEST_UNSET is not set");
    }
    Outcome::of(project.command(&["run"]).env("CREEL_TEST_UNSET", "two\nlines"), 2).complains("one line of text");
    assert!(!api.has_seen("GET"));
}

#[test]
fn a_secret_is_encoded_for_the_path_form_or_json_that_it_stands_in() {
    let api = Recorder::new(|_| item("1"));
    let url = start(api.url("/${env:KEY}/items"));
    let json_header = "headers = { Content-Type = 'application/vnd.api+json' }";
    for (fetch, body) in [
        ("", "body = 'key=${env:KEY}'"),
        ("", "json_body = { key = '${env:KEY}' }"),
        (json_header, r#"body = '{"key":"${env:KEY}"}'"#),
    ] {
        let project = project(fetch, &format!("{url}method = 'POST'\n{body}"));
        run(&project, 0);
        assert_eq!(project.value("SELECT _url FROM shop.items"), api.url("/${env:KEY}/items"));
    }
    assert!(api.seen().iter().all(|seen| seen.method == "POST" && seen.path == format!("/{KEY_IN_URL}/items")));
    let sent: Vec<_> = api.seen().iter().map(|seen| format!("{} {}", seen.header("content-type"), seen.body)).collect();
    let json = json!({ "key": KEY });
    let form = format!("application/x-www-form-urlencoded key={KEY_IN_URL}");
    assert_eq!(sent, [form, format!("application/json {json}"), format!("application/vnd.api+json {json}")]);
}

#[test]
fn two_posts_to_one_url_are_two_requests_and_both_are_archived() {
    let api = Recorder::new(|seen| {
        item(serde_json::from_str::<serde_json::Value>(&seen.body).unwrap()["q"].as_str().unwrap())
    });
    let post =
        |q| format!("{}method = 'POST'\njson_body = {{ q = '{q}', key = '${{env:KEY}}' }}\n", start(api.url("/")));
    let project = project("", &format!("{}[pages.other]\n{}", post("a"), post("b")));
    run(&project, 0);
    assert_eq!(api.seen().len(), 2);
    assert_eq!(project.value("SELECT count(DISTINCT raw_key) FROM creel.fetches WHERE status = 200"), "2");
}

#[test]
fn a_link_cannot_ask_for_another_secret_or_take_one_elsewhere() {
    let other = Recorder::new(|_| item("other"));
    let links = json!([other.url("/?k=${env:KEY}"), "/own?k=${env:PRIVATE}"]);
    let api = Recorder::new(move |_| Answer::json(json!({ "items": [{ "id": "1" }], "links": links })));
    let page = start(api.url("/?k=${env:KEY}")) + "follow = [{ json = '$.links[*]', page = 'list' }]";
    run_hiding(&project("", &page), &[("PRIVATE", "not-for-the-web")], &[], 0);
    assert_eq!((other.hits("/"), api.hits("/own")), (1, 1));
    assert!(!other.has_seen(MARK) && !api.has_seen("not-for-the-web"));
}

#[test]
fn a_link_that_the_source_builds_gives_its_origin_only_the_secret_that_it_names() {
    let (other, api) = (Recorder::new(|_| item("other")), Recorder::new(|_| item("1")));
    let follow = format!(
        "follow = [{{ json = '$.items[*].id', page = 'more', url = '{}' }}]",
        other.url("/${value}?k=${env:KEY}")
    );
    let page = format!("{}{follow}\n[pages.more]", start(api.url("/")));
    run(&project("auth = { kind = 'bearer', token = 'for-the-start' }", &page), 0);
    assert_eq!(other.seen()[0].field("k"), KEY);
    assert!(!other.has_seen("for-the-start"));
}

#[test]
fn a_secret_may_open_a_url_and_links_still_resolve() {
    let api = Recorder::new(|seen| {
        let page = |id, next: String| Answer::json(json!({ "items": [{ "id": id }], "next": next }));
        match seen.path.strip_prefix("/Zq7hunter2/") {
            Some("1") => page("1", "2".to_owned()),
            Some("2") => page("2", format!("http://{}/{MARK}/3", seen.header("host"))),
            Some("3") => page("3", format!("/{MARK}/old")),
            Some("old") => Answer::redirect(302, &format!("/{MARK}/4")),
            Some("4") => item("4"),
            _ => Answer::status(404),
        }
    });
    let mut project = project("hosts = ['shop.example']", "start = ['${env:BASE}/1']\nnext = { json = '$.next' }");
    let (base, address) = (api.url(&format!("/{MARK}/")), api.address.to_string());
    run_hiding(&project, &[("BASE", &base)], &[&address], 0);
    let urls = ["${env:BASE}/1", "${env:BASE}/2", "${env:BASE}/3", "${env:BASE}/old"];
    assert_eq!(project.rows("SELECT _url FROM shop.items ORDER BY id"), urls);

    project.lose_database();
    project.creel("reparse shop", 0);
    assert_eq!(project.rows("SELECT _url FROM shop.items ORDER BY id"), urls);
    assert_eq!(project.last_run("status"), "succeeded");
    Outcome::of(project.command(&["run"]).env("BASE", "shop.example"), 2).complains("the start of a URL");
}

#[test]
fn a_connection_that_fails_does_not_quote_the_filled_url() {
    let closing = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = closing.local_addr().unwrap().to_string();
    let server = std::thread::spawn(move || drop(closing.accept()));
    let project = project("robots = false", "start = ['http://${env:HOST}/?key=${env:KEY}']");
    run_hiding(&project, &[("HOST", &address)], &[&address], 1);
    assert!(project.value("SELECT reason FROM creel.fetches").contains("${env:HOST}"));
    server.join().unwrap();
}
