//! The kinds of `auth` that log in: when they do, and how seldom.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use serde_json::json;

use super::*;
use crate::support::{Recorder, Seen};

const TOKEN: &str = "minted-token-";
const SESSION: &str = "session-of-ann-";

fn pages(api: &Recorder, count: u32) -> String {
    format!("start = {:?}", (0..count).map(|page| api.url(&format!("/{page}"))).collect::<Vec<_>>())
}

fn oauth2(token_url: &str, more: &str) -> String {
    format!(
        "auth = {{ kind = 'oauth2', token_url = '{token_url}', client_id = 'app', client_secret = '${{env:KEY}}'{more} }}"
    )
}

fn form(site: &Recorder) -> String {
    let url = site.url("/login");
    format!("auth = {{ kind = 'form', url = '{url}', fields = {{ user = 'ann', password = '${{env:KEY}}' }} }}")
}

fn has_client_secret(seen: &Seen) -> bool {
    seen.header("authorization")
        == format!("Basic {}", data_encoding::BASE64.encode(format!("app:{KEY_IN_URL}").as_bytes()))
}

#[test]
fn many_requests_share_one_token_and_one_refresh_after_a_401() {
    let minted = Arc::new(AtomicU32::new(0));
    let count = minted.clone();
    let issuer = Recorder::new(move |seen| {
        assert!(has_client_secret(seen) && seen.body == "grant_type=client_credentials&scope=read+all");
        Answer::json(json!({ "access_token": format!("{TOKEN}{}", count.fetch_add(1, SeqCst) + 1) }))
    });
    let mut served = 0;
    let api = Recorder::new(move |seen| {
        let valid = if served < 5 { 1 } else { 2 };
        if seen.header("authorization") != format!("Bearer {TOKEN}{valid}") {
            return Answer::status(401);
        }
        served += 1;
        item(&seen.path).with("x-you-sent", seen.header("authorization"))
    });
    // The issuer's host is not among `hosts`.
    let token_url = issuer.url("/token").replace("127.0.0.1", "localhost");
    let project = project(&oauth2(&token_url, ", scope = 'read all'"), &pages(&api, 20));
    run_hiding(&project, &[], &[TOKEN], 0);
    assert_eq!((ids(&project).len(), minted.load(SeqCst)), (20, 2));
    assert!(!files(&project.path(".creel/raw")).contains(TOKEN) && !api.has_seen(MARK));
}

#[test]
fn a_token_is_renewed_before_it_expires_with_the_newest_refresh_token() {
    let mut round = 0;
    let api = Recorder::new(move |seen| match &*seen.path {
        "/token" if seen.field("refresh_token") != format!("rotating-{round}") => Answer::status(400),
        "/token" => {
            round += 1;
            let (access, refresh) = (format!("{TOKEN}{round}"), format!("rotating-{round}"));
            Answer::json(json!({ "access_token": access, "refresh_token": refresh, "expires_in": "0.001" }))
        }
        path => item(path),
    });
    let project = project(
        &format!("concurrency = 1\n{}", oauth2(&api.url("/token"), ", refresh_token = 'rotating-0'")),
        &pages(&api, 3),
    );
    project.edit("'unlimited'", "'20/s'");
    run_hiding(&project, &[], &[TOKEN, "rotating-"], 0);
    assert!(api.has_seen("grant_type=refresh_token&refresh_token=rotating-1") && api.has_seen(&format!("{TOKEN}2")));
}

#[test]
fn a_server_that_wants_the_client_secret_in_the_body_gets_it_there() {
    let api = Recorder::new(|seen| match &*seen.path {
        "/token" if seen.field("client_secret") == KEY => Answer::json(json!({ "access_token": TOKEN })),
        "/token" => Answer::new(401, "application/json", json!({ "error": "invalid_client" })),
        path => item(path),
    });
    run(&project(&oauth2(&api.url("/token"), ""), &pages(&api, 1)), 0);
}

#[test]
fn a_refused_login_fails_every_page_with_one_reason_and_is_not_repeated() {
    let api = Recorder::new(|_| Answer::new(400, "application/json", json!({ "error": "invalid_scope" })));
    let project = project(&oauth2(&api.url("/token"), ""), &pages(&api, 12));
    project.edit("retries = 0", "retries = 3");
    run(&project, 1);
    let reason =
        format!("cannot log in at {}: it answered 400 with \"invalid_scope\"; check `auth`", api.url("/token"));
    assert_eq!(project.value("SELECT reason, count(*) FROM creel.fetches GROUP BY 1"), format!("{reason}|12"));
    assert_eq!(api.seen().len(), 1);
}

#[test]
fn a_site_that_refuses_every_token_costs_two_logins() {
    let api = Recorder::new(|seen| match &*seen.path {
        "/token" => Answer::json(json!({ "access_token": TOKEN })),
        _ => Answer::status(401),
    });
    run(&project(&oauth2(&api.url("/token"), ""), &pages(&api, 12)), 1);
    assert_eq!(api.hits("/token"), 2);
}

/// A site whose sessions are good for three pages, after which it answers with `logged_out`.
fn members_site(password: &'static str, logged_out: fn() -> Answer) -> Recorder {
    members_site_with(None, password, logged_out)
}

fn members_site_with(robots: Option<&'static str>, password: &'static str, logged_out: fn() -> Answer) -> Recorder {
    let (mut session, mut pages_left) = (0, 0);
    Recorder::with_robots(robots, move |seen| {
        let blank = "<form action=/search><input name=q></form><form method=post action=/session>\
                     <input type=hidden name=csrf value=c1><input name=user><input type=password name=password></form>";
        let is_proper = seen.field("csrf") == "c1" && seen.header("cookie").contains("visit=1");
        match &*seen.path {
            "/session" if is_proper && seen.field("user") == "ann" && seen.field("password") == password => {
                (session, pages_left) = (session + 1, 3);
                Answer::redirect(303, "/welcome").with("set-cookie", &format!("sid={SESSION}{session}"))
            }
            "/login" | "/session" => Answer::new(200, "text/html", blank).with("set-cookie", "visit=1"),
            "/welcome" => Answer::new(200, "text/html", "<h1>Welcome</h1>"),
            path if pages_left > 0 && seen.header("cookie").contains(&format!("sid={SESSION}{session}")) => {
                pages_left -= 1;
                item(path)
            }
            _ => logged_out(),
        }
    })
}

#[test]
fn a_form_is_posted_with_its_hidden_fields_and_again_when_the_session_ends() {
    for logged_out in [|| Answer::status(401), || Answer::redirect(302, "/login?next=here")] {
        let site = members_site(KEY, logged_out);
        let project = project(&form(&site), &pages(&site, 5));
        run_hiding(&project, &[], &[SESSION], 0);
        assert_eq!((ids(&project).len(), site.hits("/session")), (5, 2));
        assert!(!files(&project.path(".creel/raw")).contains("Welcome"));
    }
}

#[test]
fn a_wrong_password_is_tried_once() {
    let site = members_site("another", || Answer::status(401));
    let project = project(&form(&site), &pages(&site, 5));
    run(&project, 1);
    assert!(project.value("SELECT DISTINCT reason FROM creel.fetches").contains("it asked for the password again"));
    assert_eq!(site.seen().len(), 2);
}

#[test]
fn neither_the_password_nor_the_session_goes_to_another_origin() {
    let other = Recorder::new(|_| item("1"));
    let to = other.url("/");
    let site = Recorder::new(move |seen| match (&*seen.method, &*seen.path) {
        ("GET", "/login") => Answer::new(200, "text/html", format!("<form action={to}><input name=password></form>")),
        ("POST", "/login") => Answer::status(204).with("set-cookie", &format!("sid={SESSION}")),
        _ => Answer::redirect(302, &to),
    });
    run(&project(&form(&site), &pages(&site, 1)), 0);
    assert!(site.has_seen(SESSION) && !other.has_seen(SESSION) && !other.has_seen(MARK));
}

const BOX: &str = "<form method=post action=/login><input name=user><input TYPE = 'Password' name=password></form>";

#[test]
fn a_redirect_to_a_form_that_robots_txt_disallows_leads_to_a_new_login() {
    let site =
        members_site_with(Some("User-agent: *\nDisallow: /login\n"), KEY, || Answer::redirect(302, "/login?a=b"));
    let project = project(&form(&site), &pages(&site, 5));
    run(&project, 0);
    assert_eq!((ids(&project).len(), site.hits("/session"), site.hits("/login")), (5, 2, 2));
}

#[test]
fn a_form_in_place_of_a_page_leads_to_a_new_login() {
    let site = members_site(KEY, || Answer::new(200, "text/html", format!("<p>Your session has ended</p>{BOX}")));
    let project = project(&form(&site), &pages(&site, 5));
    run(&project, 0);
    assert_eq!((ids(&project).len(), site.hits("/session")), (5, 2));
}

/// Runs six HTML pages, each with the login form and `content`, and gives the verdicts and the number of logins.
fn run_with_form_on_every_page(content: &'static str, exit: i32) -> (Vec<String>, usize) {
    let site = Recorder::new(move |seen| match (&*seen.method, &*seen.path) {
        ("POST", _) => Answer::status(204),
        (_, "/login") => Answer::new(200, "text/html", format!("{BOX}<h1>Log in</h1>")),
        (_, path) => Answer::new(200, "text/html", format!("{BOX}{}", content.replace("PATH", path))),
    });
    let project = project(&form(&site), &pages(&site, 6));
    project.edit("json = '$.items[*]'", "css = 'li'");
    project.edit("json = '$.id'", "css = ':scope'");
    run(&project, exit);
    let logins = site.seen().iter().filter(|seen| seen.method == "POST").count();
    (project.rows("SELECT verdict = 'ok', count(*) FROM creel.fetches GROUP BY 1"), logins)
}

#[test]
fn a_login_box_is_believed_after_one_new_login_and_the_login_page_never() {
    let (verdicts, logins) = run_with_form_on_every_page("<li>PATH</li>", 0);
    assert!(verdicts.len() == 1 && verdicts[0].starts_with('t') && verdicts[0].ends_with("|6"), "{verdicts:?}");
    assert_eq!(logins, 2);
    let (verdicts, logins) = run_with_form_on_every_page("<h1>Log in</h1><input type=hidden value='PATH'>", 1);
    assert!(verdicts.len() == 1 && verdicts[0].starts_with('f') && verdicts[0].ends_with("|6"), "{verdicts:?}");
    assert_eq!(logins, 2);
}

#[test]
fn a_token_does_not_expire_while_its_request_waits_for_a_slow_host() {
    let mut minted = Vec::new();
    let api = Recorder::new(move |seen| {
        if seen.path == "/token" {
            minted.push(Instant::now());
            return Answer::json(json!({ "access_token": format!("{TOKEN}{}", minted.len() - 1), "expires_in": 2 }));
        }
        let number: usize = seen.header("authorization").rsplit('-').next().unwrap().parse().unwrap();
        if minted[number].elapsed() > Duration::from_secs(2) { Answer::status(401) } else { item(&seen.path) }
    });
    let project = project(&format!("concurrency = 1\n{}", oauth2(&api.url("/token"), "")), &pages(&api, 8));
    project.edit("'unlimited'", "'2/s'");
    run(&project, 0);
    assert_eq!((ids(&project).len(), api.seen().len() - api.hits("/token")), (8, 8));
}
