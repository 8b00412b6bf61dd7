//! Which responses are real pages.

use creel_shared::reading::Reader;
use creel_shared::response::Outcome;

use crate::harness::{HTML, JSON, Site, fetch, lines};

const CHALLENGE: &str = "<h1>shop.example</h1><p>Wait</p><script>window._cf_chl_opt = {}</script>";

fn listing(page: &str) -> Site {
    Site::new(page, "rows.css = 'li'", "name.css = 'b'")
}

fn api(page: &str) -> Site {
    Site::new(page, "rows.json = '$[*]'", "name.json = '$.name'")
}

#[test]
fn the_status_decides_unless_the_body_is_a_wall() {
    let site = listing("expect.css = 'ul'");
    assert_eq!(site.verdict(404, HTML, CHALLENGE), "gone: HTTP 404");
    assert_eq!(site.verdict(410, HTML, ""), "gone: HTTP 410");
    assert_eq!(site.verdict(403, HTML, "<h1>Forbidden</h1>"), "blocked: HTTP 403");
    assert_eq!(site.verdict(503, HTML, CHALLENGE), "blocked: HTTP 503: a captcha or challenge page from Cloudflare");
    for status in [206, 302, 401, 429, 500] {
        assert_eq!(site.verdict(status, HTML, "<ul>Too many requests"), format!("failed: HTTP {status}"));
    }
    assert!(lines(site.read(204, "", "")).is_empty());
}

#[test]
fn a_failed_fetch_and_an_unknown_kind_say_why() {
    let (site, mut fetch) = (listing(""), fetch(200, HTML, b""));
    fetch.page = Some("old".to_owned());
    assert_eq!(site.parser.read(&fetch, &Default::default(), &Default::default()).verdict_name(), "unexpected");
    fetch.outcome = Outcome::Error("timed out".to_owned());
    let reading = site.parser.read(&fetch, &Default::default(), &Default::default());
    assert_eq!((reading.verdict_name(), reading.reason()), ("failed", Some("timed out")));
}

#[test]
fn blocked_if_outranks_expect_which_outranks_a_built_in_wall() {
    let site = listing("expect.css = 'ul'\nblocked_if.css = '#wall'");
    assert_eq!(site.verdict(200, HTML, "<ul id=wall>"), r##"blocked: `blocked_if` matched: { css = "#wall" }"##);
    assert_eq!(site.verdict(200, HTML, format!("<ul></ul>{CHALLENGE}")), "ok");
    assert_eq!(site.verdict(200, HTML, CHALLENGE), "blocked: a captcha or challenge page from Cloudflare");
    assert_eq!(site.verdict(200, HTML, "<p>Hi"), r#"unexpected: `expect` found nothing: { css = "ul" }"#);
}

#[test]
fn json_null_and_false_are_not_a_match() {
    let site = Site::new("blocked_if.json = '$.captcha'", "rows.json = '$.items[*]'", "name.json = '$'");
    for (value, verdict) in [("null", "ok"), ("false", "ok"), ("true", "blocked"), ("{}", "blocked")] {
        assert_eq!(site.read(200, JSON, format!(r#"{{"captcha": {value}}}"#)).verdict_name(), verdict);
    }
}

#[test]
fn an_empty_page_is_ok_with_no_rows() {
    assert!(listing("").records(HTML, "").is_empty());
    assert!(listing("").records(HTML, "<p>No results").is_empty());
    assert!(api("").records(JSON, "[]").is_empty());
    assert!(Site::new("", "", "url.meta = 'url'\nname = { css = 'h1', optional = true }").records(HTML, "").is_empty());
}

#[test]
fn walls_are_known_by_what_they_ask() {
    for wall in [
        "<title>Just a moment...</title>",
        "<title>Shop | Access Denied</title>",
        "<p>Please verify <b>you</b> are human.",
        "<p>Bitte bestätigen Sie, dass Sie ein Mensch sind.",
        "<form><div class=g-recaptcha></div><button>Go on</button></form>",
        "<script src='https://ct.captcha-delivery.com/c.js'></script>",
    ] {
        assert_eq!(listing("").read(200, HTML, wall).verdict_name(), "blocked", "{wall}");
        assert_eq!(api("").read(200, JSON, wall).verdict_name(), "blocked", "{wall}");
    }
}

#[test]
fn real_pages_may_carry_captchas_and_speak_of_robots() {
    for page in [
        "<h1>Contact</h1><form><textarea></textarea>Verify you are human<div class=h-captcha></div></form>",
        "<h1>Mug</h1><form><input type=email><div class=cf-turnstile></div></form>",
        "<h1>Mug</h1><div class=g-recaptcha data-size=invisible></div>",
        "<h1>Mug</h1><script src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'></script>",
        "<h1>Mug</h1><script src='/_Incapsula_Resource?x'></script>",
        "<h1>Just a moment of calm</h1>",
        &format!("<h1>Are you a robot?</h1>{}", "<a href=/x>x</a>".repeat(20)),
        &format!("{}{CHALLENGE}", "<p>Words of an article.".repeat(200)),
    ] {
        assert_eq!(listing("").verdict(200, HTML, page), "ok", "{page}");
    }
}

#[test]
fn a_whole_row_clears_a_suspicion_but_not_a_challenge() {
    let page = "<h1>Are You a Robot?</h1><p>10</p>";
    let verdict = |columns, page| Site::new("", "", columns).read(200, HTML, page).verdict_name();
    assert_eq!(verdict("title.css = 'h1'\nprice = { css = 'p', type = 'money' }", page), "ok");
    assert_eq!(verdict("title.css = 'h1'\nurl.meta = 'url'", page), "blocked");
    assert_eq!(verdict("title.css = 'h1'\ntext.css = 'p'\nsku.css = '.sku'", page), "blocked");
    assert_eq!(verdict("title.css = 'h1'\ntext.css = 'p'", CHALLENGE), "blocked");
    assert_eq!(listing("").records(HTML, "<li><b>Unusual traffic</b>"), ["Unusual traffic"]);
}

#[test]
fn the_wrong_format_is_unexpected_and_names_its_cause() {
    for (verdict, cause) in [
        (api("").verdict(200, HTML, "[]"), r#"format = "json""#),
        (api("").verdict(200, HTML, "<p>Hi"), "the body is HTML"),
        (api("").verdict(200, JSON, "[{"), "not JSON: EOF"),
        (api("").verdict(200, JSON, ""), "empty"),
        (api("").verdict(200, JSON, b"[\"\xe9\"]"), "`encoding`"),
        (listing("").verdict(200, JSON, "[]"), "the body is JSON"),
        (listing("").verdict(200, JSON, "<li>"), r#"format = "html""#),
        (listing("").verdict(200, "application/pdf", "%PDF"), "application/pdf"),
    ] {
        assert!(verdict.starts_with("unexpected: ") && verdict.contains(cause), "{verdict}");
    }
    assert_eq!(api("format = 'json'").records(HTML, r#"[{"name": "a"}]"#), ["a"]);
    assert_eq!(api("").records("text/plain", r#"[{"name": "a"}]"#), ["a"]);
}

#[test]
fn deep_nesting_is_read_or_refused_without_overflow() {
    let site = Site::new("", "", "text.css = 'body:has(b)'\nall.regex = 'x'");
    assert_eq!(site.records(HTML, format!("{}<b>x", "<span>".repeat(4900))), ["x|x"]);
    assert!(site.verdict(200, HTML, "<span>".repeat(200_000)).contains("nest more than"));
    assert!(api("").verdict(200, JSON, "[".repeat(200_000)).starts_with("unexpected"));
}
