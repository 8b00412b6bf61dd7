//! What each hop of a redirect is sent: its method, body, cookies and credentials.

use super::*;
use crate::support::Recorder;

const HEADERS: &str = "headers = { X-Secret = '${env:KEY}', Cookie = 'id=declared', Accept-Language = 'de' }\n";

#[test]
fn after_a_redirect_to_another_origin_no_hop_sees_a_credential() {
    for auth in
        ["kind = 'bearer', token", "kind = 'api_key', param = 'key', value", "kind = 'api_key', header = 'K', value"]
    {
        let other = Recorder::new(|seen| match &*seen.path {
            "/first" => Answer::redirect(302, &format!("/second?{}", seen.query)),
            _ => item("1"),
        });
        let to = other.url("/first");
        let api = Recorder::new(move |seen| Answer::redirect(302, &format!("{to}?{}", seen.query)));
        run(&project(&format!("{HEADERS}auth = {{ {auth} = '${{env:KEY}}' }}"), &start(api.url("/?t=${env:KEY}"))), 0);
        assert!(api.has_seen(MARK) && api.has_seen("id=declared"));
        assert!(!other.has_seen(MARK) && !other.has_seen("id=declared"));
        assert_eq!(other.seen().iter().map(|seen| seen.header("accept-language")).collect::<Vec<_>>(), ["de", "de"]);
    }
}

#[test]
fn an_origin_in_auth_hosts_is_given_credentials() {
    let other = Recorder::new(|_| item("1"));
    let to = other.url("/");
    let api = Recorder::new(move |_| Answer::redirect(302, &to));
    let auth = format!("auth = {{ kind = 'bearer', token = '${{env:KEY}}', hosts = ['{}'] }}", other.address);
    run(&project(&auth, &start(api.url("/"))), 0);
    assert_eq!(other.seen()[0].header("authorization"), format!("Bearer {KEY}"));
}

#[test]
fn a_redirect_changes_the_method_as_it_would_in_a_browser() {
    for (method, status, expected) in [
        ("POST", 301, "GET  "),
        ("POST", 302, "GET  "),
        ("PUT", 303, "GET  "),
        ("PUT", 302, "PUT application/x-www-form-urlencoded a=1"),
        ("POST", 307, "POST application/x-www-form-urlencoded a=1"),
        ("POST", 308, "POST application/x-www-form-urlencoded a=1"),
    ] {
        let api =
            Recorder::new(move |seen| if seen.path == "/" { Answer::redirect(status, "/end") } else { item("1") });
        project("", &format!("{}method = '{method}'\nbody = 'a=1'", start(api.url("/")))).creel("run", 0);
        let end = &api.seen()[1];
        assert_eq!(format!("{} {} {}", end.method, end.header("content-type"), end.body), expected);
    }
}

#[test]
fn a_body_with_a_secret_is_not_redirected_to_another_origin() {
    let other = Recorder::new(|_| item("1"));
    let to = other.url("/");
    let api = Recorder::new(move |_| Answer::redirect(307, &to));
    let project = project("", &(start(api.url("/")) + "method = 'POST'\nbody = 'key=${env:KEY}'"));
    run(&project, 1);
    assert!(project.value("SELECT reason FROM creel.fetches").contains("its body holds a secret"));
    assert!(other.seen().is_empty());
}

#[test]
fn a_cookie_set_on_a_hop_lets_a_redirect_come_back_and_lasts_for_one_run() {
    let api = Recorder::new(|seen| match (&*seen.path, seen.header("cookie")) {
        ("/gate", _) => Answer::redirect(302, "/").with("set-cookie", "pass=crumb123; Path=/"),
        (_, "pass=crumb123") => item("1"),
        _ => Answer::redirect(302, "/gate"),
    });
    let project = project("", &start(api.url("/")));
    for runs in 1..=2 {
        run_hiding(&project, &[], &["crumb123"], 0);
        assert_eq!(api.hits("/gate"), runs);
    }
}

#[test]
fn a_cookie_reaches_another_port_only_if_the_source_has_no_credential() {
    for (fetch, path, expected) in [
        ("headers = { Cookie = 'sid=old' }", "/", ""),
        ("auth = { kind = 'bearer', token = 'written-out' }", "/", ""),
        ("", "/?key=${env:KEY}", ""),
        ("", "/", "sid=new"),
    ] {
        let other = Recorder::new(|_| item("1"));
        let to = other.url("/");
        let api = Recorder::new(move |_| Answer::redirect(302, &to).with("set-cookie", "sid=new"));
        run(&project(fetch, &start(api.url(path))), 0);
        assert_eq!(other.seen()[0].header("cookie"), expected, "{fetch} {path}");
    }
}
