//! `headers`, and the kinds of `auth` that need no login.

use super::*;
use crate::support::Recorder;

#[test]
fn each_fixed_credential_is_sent_and_is_scrubbed_where_a_header_echoes_it() {
    let basic = data_encoding::BASE64.encode(format!("ann:{KEY}").as_bytes());
    let literal = format!("auth = {{ kind = 'bearer', token = '{KEY}' }}");
    for (fetch, header, expected) in [
        ("auth = { kind = 'bearer', token = '${env:KEY}' }", "authorization", format!("Bearer {KEY}")),
        (&literal, "authorization", format!("Bearer {KEY}")),
        ("auth = { kind = 'basic', user = 'ann', password = '${env:KEY}' }", "authorization", format!("Basic {basic}")),
        ("auth = { kind = 'api_key', header = 'X-Key', value = '${file:key.txt}' }", "x-key", KEY.to_owned()),
        ("headers = { X-Token = 'v1 ${env:KEY}' }", "x-token", format!("v1 {KEY}")),
    ] {
        let api = Recorder::new(move |seen| item("1").with("x-you-sent", seen.header(header)));
        let project = project(fetch, &start(api.url("/")));
        project.write("key.txt", format!("{KEY}\r\n"));
        run_hiding(&project, &[], &[&basic], 0);
        assert_eq!(api.seen()[0].header(header), expected);
    }
}

#[test]
fn a_key_in_the_query_that_is_answered_401_is_in_no_output() {
    let api = Recorder::new(|seen| {
        Answer::new(401, "application/json", serde_json::json!({ "error": format!("bad key {}", seen.field("key")) }))
            .with("www-authenticate", &format!("Key rejected={}", seen.query))
    });
    let by_auth = project("auth = { kind = 'api_key', param = 'key', value = '${env:KEY}' }", &start(api.url("/?a=1")));
    run(&by_auth, 1);
    assert_eq!(by_auth.value("SELECT url, status FROM creel.fetches"), api.url("/?a=1|401"));
    let by_url = project("", &start(api.url("/?a=1&key=${env:KEY}")));
    run(&by_url, 1);
    assert_eq!(by_url.value("SELECT url FROM creel.fetches"), api.url("/?a=1&key=${env:KEY}"));
    assert!(api.seen().iter().all(|seen| seen.query == format!("a=1&key={KEY_IN_URL}")));
}

#[test]
fn a_mistake_in_auth_or_headers_is_named_and_no_value_is_quoted() {
    for (fetch, complaint) in [
        ("auth = { token = 'Zq7hunter2' }", "`kind` is missing"),
        ("auth = { kind = 'digest' }", "not one of bearer, basic, api_key, oauth2, form"),
        ("auth = { kind = 'bearer', password = 'Zq7hunter2' }", "auth.password: unknown key"),
        ("auth = { kind = 'bearer', token = \"Zq7hunter2\\n\" }", "one line"),
        ("auth = { kind = 'api_key', value = 'Zq7hunter2' }", "give one of the two"),
        ("auth = { kind = 'oauth2', token_url = 'http://localhost/', client_id = 'a' }", "`client_secret` is missing"),
        ("auth = { kind = 'form', url = 'login', fields = { a = 'b' } }", "not an http or https URL"),
        ("auth = { kind = 'bearer', token = 'a', hosts = ['*.shop.example'] }", "auth.hosts: cannot read"),
        ("headers = { 'X Key' = 'Zq7hunter2' }", "a header's name"),
        ("headers = { Content-Length = '1' }", "creel sets this header itself"),
        ("headers = { A = '1', a = '2' }", "given twice"),
    ] {
        let outcome = project(fetch, "start = ['http://localhost/']").creel("validate", 2);
        assert!(!outcome.complains("sources/shop.toml:4").complains(complaint).stderr.contains(MARK));
    }
}
