//! `on`: rules that set a verdict.

use creel_shared::project::Ruling;
use creel_shared::reading::Reader;

use crate::harness::{HTML, JSON, Site, fetch, lines};

fn api(page: &str) -> Site {
    Site::new(page, "rows.json = '$.items[*]'", "id.json = '$'")
}

#[test]
fn the_first_rule_that_matches_decides_and_is_named() {
    let site = api("on = [{ status = 400, when = { json = '$.error', regex = 'not enabled' }, verdict = 'gone' },
               { status = [400, 401], verdict = 'blocked' }, { when.json = '$.error', verdict = 'failed' }]");
    assert_eq!(
        site.verdict(400, JSON, r#"{"error": "it is not enabled"}"#),
        r#"gone: `on` rule 1 matched: HTTP 400, { json = "$.error", regex = "not enabled" }"#
    );
    assert_eq!(site.verdict(400, JSON, r#"{"error": "bad"}"#), "blocked: `on` rule 2 matched: HTTP 400");
    for status in [200, 204, 404, 503] {
        assert!(site.verdict(status, JSON, r#"{"error": "bad"}"#).starts_with("failed: `on` rule 3"), "{status}");
    }
    for (status, verdict) in [(200, "ok"), (204, "ok"), (404, "gone: HTTP 404"), (503, "failed: HTTP 503")] {
        assert_eq!(site.verdict(status, JSON, r#"{"error": null, "items": []}"#), verdict);
    }
}

#[test]
fn an_ok_rule_reads_the_body_of_any_status_but_never_calls_an_unreadable_one_empty() {
    let site = api("on = { status = [404, 422], verdict = 'ok' }\ngone_if.json = '$.items'\nempty_if.regex = '^None'");
    assert_eq!(lines(site.read(422, JSON, r#"{"items": [7]}"#)), ["7"]);
    assert!(lines(site.read(404, JSON, "")).is_empty());
    assert!(lines(site.read(404, "text/plain", "None found")).is_empty());
    assert_eq!(
        site.verdict(404, HTML, "<h1>Not found</h1>"),
        "unexpected: `on` rule 1 matched: HTTP 404; but the selectors need JSON, and the body is HTML"
    );
}

#[test]
fn an_ok_rule_outranks_a_wall() {
    let (page, columns) = ("<title>Access denied</title><h1>Access denied</h1>", "title.css = 'h1'");
    assert!(Site::new("", "", columns).verdict(200, HTML, page).starts_with("blocked"));
    assert_eq!(
        Site::new("on = { when.css = 'h1', verdict = 'ok' }", "", columns).records(HTML, page),
        ["Access denied"]
    );
}

#[test]
fn a_refusal_in_json_is_read_where_a_file_was_declared() {
    for format in ["csv", "xlsx", "jsonl"] {
        let page = format!("format = '{format}'\non = {{ status = 400, when.json = '$.error', verdict = 'gone' }}");
        let site = Site::new(&page, "", "id.field = 'id'");
        assert!(site.verdict(400, JSON, "{\n  \"error\": \"off\"\n}").starts_with("gone"), "{format}");
    }
}

#[test]
fn only_a_rules_own_verdict_is_a_ruling() {
    let site = api("on = { when.json = '$.busy', verdict = 'failed' }");
    let ruling = |status, body: &str| {
        site.parser.ruling(&fetch(status, JSON, body.as_bytes()), &body.as_bytes().into(), &Default::default())
    };
    assert_eq!(ruling(200, r#"{"busy": true}"#), Some(Ruling::Failed));
    assert_eq!(ruling(400, r#"{"busy": false}"#), None);
}
