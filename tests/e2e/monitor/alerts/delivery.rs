use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::smtp::Smtp;
use super::{GOOD, bodies, events, feed, listener, webhook};
use crate::support::{Answer, Outcome, Recorder};

#[test]
fn what_could_not_be_sent_comes_later_in_order_and_under_the_same_key() {
    let (feed, is_up) = (feed(), Arc::new(AtomicBool::new(false)));
    let state = is_up.clone();
    let server = Recorder::new(move |seen| match &*seen.path {
        _ if state.load(Ordering::SeqCst) => Answer::status(204),
        "/down-SECRET" => Answer::status(503),
        "/busy-SECRET" => Answer::status(429).with("retry-after", "600"),
        _ => Answer::redirect(307, "/elsewhere"),
    });
    let paths = ["/down-SECRET", "/busy-SECRET", "/moved-SECRET"];
    let unset = "[[alerts]]\nkind = 'webhook'\nurl = '${file:hook}'";
    feed.project.write("creel.toml", paths.map(|path| webhook(&server, path, "")).concat() + unset);
    feed.project.creel("validate", 0).complains("creel.toml:15: alerts.url: ${file:hook}");
    let failed = feed.project.creel("run -v", 1);
    failed.complains("503").complains("a redirect is not followed").complains("${file:hook}");
    assert_eq!(paths.map(|path| server.hits(path)), [3, 1, 1]);
    feed.run(GOOD, 0);
    assert_eq!((paths.map(|path| server.hits(path)), server.hits("/elsewhere")), ([6, 1, 2], 0));
    let kept = feed.project.rows("SELECT o::text FROM creel._outbox o").concat();
    assert!(!(kept + &failed.stderr + &failed.stdout).contains("SECRET"));

    is_up.store(true, Ordering::SeqCst);
    feed.project.write("hook", server.url("/late"));
    feed.project.rows("UPDATE creel._outbox SET not_before = now()");
    feed.project.creel("check", 0);
    for (path, tries) in paths.into_iter().chain(["/late"]).zip([7, 2, 3, 1]) {
        let mut told = bodies(&server, path);
        assert_eq!(told.len(), tries + 1);
        told.dedup();
        assert_eq!(Vec::from_iter(told.iter().map(|body| &body["event"])), ["opened", "recovered"]);
        assert_ne!(told[0]["idempotency_key"], told[1]["idempotency_key"]);
    }
}

#[test]
fn an_outage_of_the_database_is_told_once_without_it_and_so_is_its_end() {
    let (feed, server) = (feed(), listener());
    let channels = webhook(&server, "/", "") + &webhook(&server, "/second", "escalate_after = '0s'");
    feed.project.write("creel.toml", format!("heartbeat = '{}'\n{channels}", server.url("/beat")));
    let missing = feed.project.database.replace("/test_", "/missing_");
    for _ in 0..2 {
        Outcome::of(feed.project.command(&["run"]).env("CREEL_DATABASE_URL", &missing), 1);
    }
    assert_eq!((events(&server, "/"), server.hits("/beat/fail")), (vec!["opened P1 database".to_owned()], 2));
    feed.run(GOOD, 0);
    assert_eq!(events(&server, "/"), ["opened P1 database", "recovered P1 database"]);
    assert_eq!(events(&server, "/second"), ["escalated P1 database", "recovered P1 database"]);
    assert_eq!(feed.project.value("SELECT source, resolution FROM creel.incidents"), "shop|the database answers again");
    assert!(!feed.project.path(".creel/outage.json").exists());
}

#[test]
fn a_reader_who_is_refused_does_not_cost_the_others_their_mail() {
    let (project, smtp) = (feed().project, Smtp::new());
    let channel =
        |to| format!("[[alerts]]\nkind = 'email'\nurl = 'smtp://{}'\nfrom = 'a@a.example'\nto = {to}\n", smtp.address);
    project.write(
        "creel.toml",
        channel("['gone@a.example', 'b@a.example']") + &channel("['gone@a.example', 'gone@b.example']"),
    );
    project.creel("run", 1).complains("creel.toml:5: alerts.to: the mail server refused a reader");
    assert!(matches!(smtp.mails().as_slice(), [mail] if mail.contains("RCPT TO:<b@a.example>")));
    assert_eq!(project.rows("SELECT channel FROM creel._outbox WHERE sent_at IS NULL"), ["email 2"]);
}

#[test]
fn a_wrong_channel_is_named_by_its_line_and_never_by_its_address() {
    let project = feed().project;
    let mail = "kind = 'email'\nfrom = 'a@a.example'\nto = 'b@a.example'";
    let slack = "kind = 'slack'\nurl = 'https://a.example/SECRET'";
    for (keys, problem) in [
        ("kind = 'slack'\nurl = 'a.example/SECRET'".to_owned(), ":3: alerts.url: not a web address"),
        (format!("{mail}\nurl = 'smtp://a:SECRET@a.example'"), "could be sent unencrypted"),
        (format!("{mail}\nurl = 'smtp://a:${{env:UNSET}}@a.example?tls=opportunistic'"), "could be sent unencrypted"),
        (format!("{mail}\nurl = 'smtps://a:SECRET/1@a.example'"), "percent-encoded"),
        (format!("{}\nurl = 'smtps://a.example'", mail.replace("b@", "b at ")), ":4: alerts.to: not one mail address"),
        (format!("{slack}\nseverities = ['P4']"), "write it like \"P1\""),
        (format!("{slack}\nseverity = 'P1'"), "did you mean `severities`?"),
        (format!("{slack}\nheartbeat = 'https://a.example/SECRET'"), "belongs at the top"),
        (format!("{slack}\nescalation = true\nseverities = ['P2']"), "only a P1 escalates"),
    ] {
        project.write("creel.toml", format!("[[alerts]]\n{keys}"));
        assert!(!project.creel("validate", 2).complains(problem).stderr.contains("SECRET"));
    }
}
