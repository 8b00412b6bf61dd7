use serde_json::json;

use super::smtp::Smtp;
use super::{GOOD, bodies, events, feed, listener, webhook};
use crate::support::{Feed, Shop};

#[test]
fn a_held_run_is_told_once_as_text_in_every_channel_and_accepting_it_recovers() {
    let columns = "id = { json = '$.id' }\nprice = { json = '$.price', type = 'integer' }\n\
                   card = { json = '$.card', pattern = '^4', mask = 'redact' }";
    let (feed, server, smtp) = (Feed::new("key = 'id'", columns), listener(), Smtp::new());
    let others = format!(
        "[[alerts]]\nkind = 'slack'\nurl = '${{file:slack}}'\n[[alerts]]\nkind = 'email'\n\
         url = 'smtp://ada:${{file:password}}@{}'\nfrom = 'Creel <creel@a.example>'\nto = ['b@a.example', 'c@a.example']",
        smtp.address
    );
    let keys = "severities = ['P1', 'P2']\nheaders = { Authorization = 'Bearer ${file:password}' }";
    feed.project.write("creel.toml", webhook(&server, "/hook", keys) + &others);
    feed.project.write("slack", server.url("/slack\n"));
    feed.project.write("password", "p/w#1\n");
    let price = "<script>&<!channel> @here\u{0}\u{1b}[2J\r\n.\r\nBcc: x@a.example";
    let row = |id, price: &str, card| json!({ "id": id, "price": price, "card": card });
    let page = json!([row(1, price, "41"), row(2, price, "42"), row(3, "1", "5500123"), row(4, "1", "44")]);
    feed.run(&page.to_string(), 3);
    let (run, told) = (feed.project.last_run("id"), bodies(&server, "/hook").remove(0));
    let facts = ["incident", "source", "run_id", "step", "rows_affected", "command", "accept_command"];
    let accept = format!("creel load shop --accept {run}");
    assert_eq!(json!(facts.map(|key| &told[key])), json!([1, "shop", run, "gates", 4, "creel reparse shop", accept]));
    assert!(told["samples"][0].as_str().unwrap().contains("<script>&<!channel> @here"), "{told}");
    let hook = server.seen().into_iter().find(|seen| seen.path == "/hook").unwrap();
    assert_eq!(
        (hook.header("authorization"), hook.header("idempotency-key")),
        ("Bearer p/w#1", told["idempotency_key"].as_str().unwrap())
    );

    let slack = bodies(&server, "/slack").remove(0);
    assert_eq!((&slack["blocks"][0]["text"]["type"], &slack["mrkdwn"]), (&json!("plain_text"), &json!(false)));
    assert!(
        slack["blocks"].to_string().contains("&lt;script&gt;&amp;&lt;!channel&gt;") && !slack.to_string().contains('<')
    );
    let mail = smtp.mails().remove(0);
    // The login is "\0ada\0p/w#1".
    for line in [
        "AUTH PLAIN AGFkYQBwL3cjMQ==",
        "RCPT TO:<c@a.example>",
        "Subject: [P2] shop: run is held",
        "Content-Type: text/plain",
        "<script>&<!channel>",
        "Next: creel reparse shop",
    ] {
        assert!(mail.contains(line), "{line} is not in {mail}");
    }
    assert!(
        !mail.contains("\nBcc")
            && !mail.contains(['\0', '\x1b'])
            && !mail.contains("5500123")
            && !server.has_seen("5500123")
    );

    feed.run(&page.to_string(), 3);
    feed.project.creel("load shop --accept 20200101-000000-01", 2);
    feed.project.creel(&format!("load shop --accept {}", feed.project.last_run("id")), 0);
    assert_eq!(events(&server, "/hook"), ["opened P2 held", "recovered P2 held"]);
    assert_eq!((server.hits("/slack"), smtp.mails().len()), (2, 2));
}

#[test]
fn a_run_is_told_again_only_when_it_is_worse_and_a_reparse_recovers() {
    let (shop, server) = (Shop::new(&[("a", "1"), ("b", "2"), ("c", "3")]), listener());
    shop.site.wall("/p/c");
    shop.project.creel("run", 1);
    assert_eq!(shop.project.value("SELECT kind, severity, closed_at FROM creel.incidents"), "partial|P2|NULL");
    shop.project.write("creel.toml", webhook(&server, "/", ""));
    shop.project.creel("run", 1);
    shop.project.creel("ack 1", 0);
    shop.site.wall("/");
    shop.project.creel("fetch shop", 1);
    assert_eq!(shop.project.value("SELECT severity, acked_at FROM creel.incidents"), "P1|NULL");
    shop.redesign(&[("a", "1"), ("b", "2"), ("c", "3")]);
    shop.project.creel("run", 3);
    shop.project.edit("css = \".price\"", "css = ['.price', '.amount']");
    shop.project.creel("reparse shop", 0);
    shop.site.wall("/p/c");
    shop.project.edit("[fetch]", "[gates]\nmax_failed_pages = '50%'\n[fetch]");
    shop.project.creel("run", 0);
    assert_eq!(events(&server, "/"), ["opened P2 partial", "worsened P1 failed", "recovered P2 held"]);
    assert_eq!(shop.project.value("SELECT subject, severity FROM creel.incidents WHERE closed_at IS NULL"), "pages|P3");
}

#[test]
fn a_failed_refresh_and_missed_rows_are_incidents_until_their_files_go() {
    let (feed, server) = (feed(), listener());
    feed.project.write("creel.toml", webhook(&server, "/", ""));
    feed.project.write("derived/ratios.sql", "SELECT id, 10 / (price - 5) AS ratio FROM shop.items");
    feed.run(GOOD, 1);
    feed.project.creel("refresh", 1);
    feed.run(r#"[{"id": 1, "price": 7}]"#, 0);
    assert_eq!(events(&server, "/"), ["opened P2 refresh", "recovered P2 refresh"]);
    assert_eq!(bodies(&server, "/")[0]["command"], "creel refresh ratios");

    // Only the full pass asks from the start on.
    let steps = format!(
        "[fetch]\nrate = 'unlimited'\n[incremental]\nstart = 2020-01-01\n[pages.p]\nstart = '{}'\n\
         [tables.t]\npage = 'p'\nrows.json = '$[*]'\nkey = 'id'\ncolumns.id.json = '$.id'",
        feed.site.url("/${start:%Y}")
    );
    feed.project.write("sources/steps.toml", &steps);
    feed.site.json("/2020", r#"[{"id": 1}]"#);
    feed.site.json(&jiff::Timestamp::now().strftime("/%Y").to_string(), "[]");
    feed.project.creel("run steps", 0);
    feed.site.json("/2020", GOOD);
    feed.project.write("sources/steps.toml", steps.replace("[pages.p]", "full_every = '1ms'\n[pages.p]"));
    feed.project.creel("run steps", 0);
    std::fs::remove_file(feed.project.path("sources/steps.toml")).unwrap();
    feed.project.creel("check", 0);
    assert_eq!(events(&server, "/")[2..], ["opened P2 missed_rows", "recovered P2 missed_rows"]);
    assert_eq!(bodies(&server, "/")[2]["rows_affected"], 1);
}
