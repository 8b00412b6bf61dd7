//! `creel try`, which answers from a file or one request and leaves nothing behind.

use serde_json::json;

use crate::support::{Answer, Outcome, Project, Recorder};

pub const SHOP: &str = r#"
[pages.listing]
start = ["https://shop.example/"]
next = { css = "a.next" }
follow = [{ css = "li a", page = "book" }]

[pages.book]
expect = { css = "article" }

[tables.books]
page = "book"
key = ["sku"]

[tables.books.columns]
sku = { css = "article", attr = "id" }
title = { css = "h1" }
price = { css = ".price", type = "money" }
"#;
pub const LISTING: &str =
    r#"<ul><li><a href="b/1">One</a><li><a href="/b/2">Two</a></ul><a class=next href="?p=2">2</a>"#;

pub fn book(title: &str, price: &str) -> String {
    format!(r#"<article id="a8"><h1>{title}</h1><p class="price">{price}</p></article>"#)
}

fn api(more: &str, columns: &str) -> String {
    let table = "[tables.items]\npage = 'api'\nload = 'append'\nrows = { json = '$.items[*]' }";
    format!("{more}\n{table}\n[tables.items.columns]\n{columns}")
}

#[test]
fn json_has_the_documented_shape_whatever_the_verdict_and_nothing_is_stored() {
    let project = Project::with_source(&format!("[fetch]\nheaders = {{ x-key = '${{env:NOT_SET}}' }}\n{SHOP}"));
    project.write("sources/broken.toml", "[pages");
    project.write("creel.toml", "database = '${env:NOT_SET}'");
    project.write("a.html", book("Dune", "£51.70"));
    project.write("b.html", book("Emma", "n/a"));
    project.write("c.html", LISTING);
    let mut results = project.creel("try shop a.html b.html c.html --page book --json", 0).json();
    let rows = json!({ "books": [{ "sku": "a8", "title": "Dune", "price": "51.70" }] });
    assert_eq!(
        results[0],
        json!({ "input": "a.html", "verdict": "ok", "reason": null, "links": [], "rows": rows, "rejects": [] })
    );
    results[1]["rejects"][0].as_object_mut().unwrap().remove("detail").unwrap();
    let reject = json!({ "table": "books", "column": "price", "reason": "BAD_NUMBER", "raw_value": "n/a" });
    assert_eq!((&results[1]["rows"], &results[1]["rejects"]), (&json!({ "books": [] }), &json!([reject])));
    assert_eq!((&results[2]["verdict"], &results[2]["rows"]), (&json!("unexpected"), &json!({})));
    assert!(!project.path(".creel").exists());
}

#[test]
fn a_file_is_read_as_the_kind_that_it_fits_and_its_links_resolve() {
    let project = Project::with_source(SHOP);
    project.write("x.html", LISTING);
    project.write("y.html", book("Dune", "5") + r#"<ul><li><a href="/b/3">Related</a></ul>"#);
    project.write("z.html", "<p>Neither of them.</p>");
    project.creel("try shop x.html y.html", 0).prints("read as page listing").prints("read as page book");
    project
        .creel("try shop z.html y.html", 2)
        .complains("which are book, listing; name one with --page")
        .prints("Dune");

    let links = |words| project.creel(words, 0).json()[0]["links"].clone();
    let beside = url::Url::from_file_path(project.path("").canonicalize().unwrap().join("b/1")).unwrap();
    assert_eq!(links("try shop x.html --json")[1], json!({ "url": beside.as_str(), "page": "book" }));
    assert_eq!(
        links("try shop x.html --json --url https://shop.example/all/"),
        json!([
            { "url": "https://shop.example/all/?p=2", "page": "listing" },
            { "url": "https://shop.example/all/b/1", "page": "book" },
            { "url": "https://shop.example/b/2", "page": "book" },
        ])
    );
    project.creel("try shop x.html --url https://other.example/", 0).prints("add other.example to `hosts`");
    project.write("x.html", r#"<base href="file:///srv/"><li><a href="a">1</a><li><a href="file:///srv/b">2</a>"#);
    assert_eq!(links("try shop x.html --json --page listing --url https://shop.example/"), json!([]));
}

#[test]
fn wrong_arguments_say_what_to_give() {
    let project = Project::with_source(SHOP);
    project.creel("try shop missing.html", 2).complains("cannot read missing.html: No such file");
    project.creel("try shop sources", 2).complains("name the files in it");
    project.write("a.html.gz", b"\x1f\x8b\x08");
    project.creel("try shop a.html.gz --page listing", 0).prints("unexpected").prints("application/gzip");
    project.creel("try shops a.html", 2).complains("did you mean `shop`?");
    project.creel("try shop a.html --page books", 2).complains("did you mean `book`?");
    project.creel("try shop a.html --url shop.example", 2).complains("must start with http:// or https://");
}

#[test]
fn a_url_is_requested_once_as_a_run_would_request_it() {
    let site = Recorder::with_robots(Some("User-agent: *\nDisallow: /private"), |seen| match &*seen.path {
        "/old" => Answer::redirect(307, "/items"),
        "/down" => Answer::status(503),
        _ => Answer::json(json!({ "items": [{ "id": 1 }], "next": "/more?t=open-sesame-77", "who": "open-sesame-77" })),
    });
    let head = format!(
        "[fetch]\nrate = 'unlimited'\nauth = {{ kind = 'bearer', token = '${{file:token}}' }}\n[pages.api]\n\
         start = ['{}']\nmethod = 'POST'\njson_body = {{ q = 'lamps' }}\nnext = {{ json = '$.next' }}",
        site.url("/items")
    );
    let columns = "id = { json = '$.id', type = 'integer' }\nwho = { json = '$.who', optional = true }";
    let project = Project::with_source(&api(&head, columns));
    project.creel(&format!("try shop {}", site.url("/items")), 2).complains("token");
    project.write("token", "open-sesame-77");

    let urls = ["/old", "/down", "/private"].map(|path| site.url(path)).join(" ");
    let results = project.creel(&format!("try shop {urls} --json"), 0).json();
    assert_eq!(Vec::from_iter(results.iter().map(|result| &result["verdict"])), ["ok", "failed", "disallowed"]);
    assert_eq!(results[0]["rows"], json!({ "items": [{ "id": 1, "who": null }] }));
    assert_eq!(["/items", "/down", "/private"].map(|path| site.hits(path)), [1, 1, 0]);
    let seen = &site.seen()[1];
    assert_eq!((&*seen.method, &*seen.body), ("POST", r#"{"q":"lamps"}"#));
    assert_eq!(seen.header("authorization"), "Bearer open-sesame-77");

    let told = project.creel(&format!("try shop {}", site.url("/items?t=open-sesame-77")), 0);
    told.prints("/more?t=${file:token}").prints(r#"with from = "page""#);
    assert!(!told.stdout.contains("sesame"), "{}", told.stdout);
    assert!(!project.path(".creel").exists());

    let stranger = Recorder::new(|_| Answer::json(json!({ "items": [] })));
    project.creel(&format!("try shop {}", stranger.url("/items")), 0).prints("items: 0 rows");
    assert!(!stranger.has_seen("sesame"));
}

#[test]
fn a_table_fits_the_terminal_and_cannot_steer_it() {
    let columns = "name = { json = '$.name', optional = true }\nn = { json = '$.n', type = 'integer' }";
    let project = Project::with_source(&api("[pages.api]", columns));
    let names = [json!("日本語".repeat(9)), json!("a\u{1b}[2Jb"), json!(null), json!("NULL")];
    let items = (0..30).map(|n| json!({ "name": names[n % 4], "n": if n == 29 { json!("many") } else { json!(n) } }));
    project.write("a.json", json!({ "items": Vec::from_iter(items) }).to_string());
    let told = Outcome::of(project.command(&["try", "shop", "a.json"]).env("COLUMNS", "24"), 0);
    told.prints(
        "items: 29 rows, 1 rejected\n\
         name                |  n\n\
         --------------------+---\n\
         日本語日本語日本語… |  0\n\
         a\\u{1b}[2Jb         |  1\n\
         NULL                |  2\n\
         \"NULL\"              |  3\n",
    );
    told.prints("… and 9 more; --all shows them").prints("rejected: n, BAD_NUMBER, 1 row\n  \"many\"");
    project.creel("try shop a.json --all", 0).prints("| 28\n");
}

#[test]
fn one_row_stands_upright_and_a_miss_is_explained() {
    let project = Project::with_source(&SHOP.replace(".price", ".prize"));
    project.write("a.html", book("Dune", "£5"));
    let told = project.creel("try shop a.html", 0);
    told.prints("sku   | a8\ntitle | Dune\nprice | (MISSING)\n");
    told.prints("books.price: { css = \".prize\" } found nothing\n  `.price` matches 1 element: \"£5\"");
}

#[test]
fn masks_hold_with_or_without_their_key() {
    let columns = "mail = { json = '$.mail', mask = 'hash' }\ncard = { json = '$.card', type = 'integer', mask = 'last4' }\n\
                   typo = { json = '$.mails', optional = true }";
    let project = Project::with_source(&api("mask_key = '${env:NOT_SET}'\n[pages.api]", columns));
    let items =
        json!([{ "mail": "ann@x.example", "card": 41111111 }, { "mail": "bo@x.example", "card": "5500 x 0004" }]);
    project.write("a.json", json!({ "items": items }).to_string());
    for words in ["try shop a.json", "try shop a.json --json"] {
        let told = project.creel(words, 0);
        told.prints("[redacted]").prints("****1111").prints("BAD_NUMBER").complains("NOT_SET");
        assert!(!["x.example", "4111", "5500"].iter().any(|value| told.stdout.contains(value)), "{}", told.stdout);
    }
}

#[test]
fn a_file_too_large_to_hold_gives_every_row_and_reject() {
    let source =
        "[pages.file]\n[tables.t]\npage = 'file'\nload = 'append'\ncolumns.n = { field = 'n', type = 'integer' }";
    let project = Project::with_source(source);
    project.write("a.csv", format!("n,m\n{}x,1\n", String::from_iter((0..12_000).map(|n| format!("{n},1\n")))));
    let result = &project.creel("try shop a.csv --json --url https://shop.example/export.html", 0).json()[0];
    assert_eq!(result["rows"]["t"].as_array().unwrap().len(), 12_000);
    assert_eq!((&result["rows"]["t"][11_999]["n"], &result["rejects"][0]["raw_value"]), (&json!(11_999), &json!("x")));
    project.creel("try shop a.csv", 0).prints("t: 12000 rows, 1 rejected");
}

#[test]
fn a_file_has_its_own_hash_for_a_column_and_for_an_expression() {
    let body = r#"{"items": [1]}"#;
    for column in ["hash = { meta = 'content_hash' }", "hash = { expr = 'meta.content_hash' }"] {
        let project = Project::with_source(&api("[pages.api]\nstart = 'https://shop.example/'", column));
        project.write("a.json", body);
        let tried = project.creel("try shop a.json --json", 0).json();
        assert_eq!(tried[0]["rows"]["items"][0]["hash"], blake3::hash(body.as_bytes()).to_string());
    }
}
