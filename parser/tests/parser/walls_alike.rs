//! Walls and real pages that share their words, and differ in what stands around them.

use crate::walls::{PASSWORD, SHELL, assert_all, menu};

const EMAIL: &str = "<form><input type=email name=email><button>Go on</button></form>";

fn in_site(content: &str) -> String {
    format!("{}<main>{content}</main>", menu())
}

#[test]
fn a_login_needs_no_password_field() {
    let walls = [
        &format!("<h1>Sign in to Ledger</h1><p>Use the address that your firm gave you.{EMAIL}"),
        &in_site(&format!("<h1>Bei Ledger anmelden</h1>{EMAIL}")),
        "<h1>Hello again</h1><form><input name=who autocomplete=username><button>Next</button></form>",
        "<h1>Ledger</h1><a href=/oauth>Log in with your university</a>",
        "<title>Sign in ・ Ledger</title><h1>Reports</h1><a href=/a>Staff</a> <a href=/b>Students</a>",
    ];
    assert_all("blocked", "login", &walls);
    let pages = [
        &in_site(&format!("<h1>Anmeldung zum Lauf</h1><p>Der Start ist am alten Hafen.{EMAIL}")),
        &format!("<h1>Mug</h1>{EMAIL}"),
        "<h1>Ann Lee</h1><p>Potter in Leeds.<p><a href=/oauth>Log in with your university</a>",
    ];
    assert_all("ok", "", &pages);
}

#[test]
fn a_login_headline_is_a_whole_word_or_ends_a_compound() {
    let under = |heading: &str| in_site(&format!("<h1>{heading}</h1><p>Eins zwei.<p>Drei vier.{PASSWORD}"));
    assert_all("blocked", "login", &[&under("Händlerlogin"), &under("Вход в кабинет"), &under("会员登录")]);
    assert_all("ok", "", &[&under("Входной билет"), &under("Cataloging rules")]);
}

#[test]
fn a_sentence_under_a_pages_own_heading_is_about_its_subject() {
    let pages = [
        "<h1>North lift</h1><p>The lift is down for maintenance this week.",
        "<h1>Ring road</h1><p>Expect unusual traffic during the fair.",
        "<h1>Teapot</h1><p>This model is not available in your country.",
        "<h1>Teapot</h1><p>Glazed stoneware.<p>Log in to view this offer.",
        "<h1>Quotas</h1><p>After too many requests, wait and try again.<pre><code>sleep 5</code></pre>",
        &format!("<h1>Входной билет</h1><p>На один день.{PASSWORD}"),
        &format!("<h1>Vacancies</h1><p>None at the moment.{PASSWORD}"),
    ];
    assert_all("ok", "", &pages.map(in_site).each_ref().map(String::as_str));
    let walls = [
        "<h1>Easy there</h1><p>You sent too many requests. Try again soon.",
        "<h1>Hold on</h1><p>We see unusual traffic from your network.",
        "<h1>One more step</h1><p>Verify you are human.<div class=h-captcha></div>",
        "<h1>Trade prices</h1><p>You must be logged in to view this page.",
    ];
    assert_all("blocked", "", &walls.map(in_site).each_ref().map(String::as_str));
    assert_all("failed", "error page", &[&in_site("<h1>Offline</h1><p>We are down for maintenance.")]);
}

#[test]
fn a_refusal_may_give_its_cause() {
    let walls = [
        "<h1>Access restricted: unknown network</h1><p>Quote this ID to support.",
        "<p>Ağınızdan şüpheli istekler geliyor.",
        "<p>Aus Ihrem Netzwerk kommen automatisierte Abrufe.",
    ];
    assert_all("blocked", "access-denied", &walls);
    assert_all("ok", "", &["<h1>Access Denied: a memoir</h1><p>Forty years at the door of a night club."]);
}

#[test]
fn a_missing_route_or_an_exclaimed_absence_is_gone() {
    let missing = [
        "<title>Error</title><pre>Cannot GET /mugs/7</pre>",
        "Cannot POST /search",
        &in_site("<h1>Ojej! Strona, której szukasz, nie istnieje</h1><p>Wybierz coś z menu."),
    ];
    assert_all("gone", "not found", &missing);
    assert_all("ok", "", &["<h1>Cannot GET /mugs</h1><p>Add the route before you listen."]);
}

#[test]
fn a_logo_is_no_content() {
    let with = |image: &str| format!("<div id=gate><img src={image}></div><script src=/a.js></script>");
    assert_all("blocked", "shell", &[&with("/logo.png")]);
    assert_all("ok", "", &[&with("/harbour-camera.jpg")]);
}

#[test]
fn json_ld_for_a_place_clears_a_shell_and_no_other_wall() {
    let block = |kind: &str| {
        let item = format!(r#"{{"@type": "{kind}", "name": "Rye", "address": "1 Mill Lane"}}"#);
        format!(r#"<script type=application/ld+json>{{"@graph": [{item}]}}</script>"#)
    };
    let shell = |kind: &str| format!("{SHELL}{}", block(kind));
    assert_all("ok", "", &[&shell("Bakery"), &shell("LocalBusiness")]);
    assert_all("blocked", "shell", &[&shell("NewsMediaOrganization"), &shell("OnlineStore")]);
    assert_all("gone", "not found", &[&format!("<h1>Page not found</h1>{}", block("Bakery"))]);
}
