//! `creel test`: saved pages, and what is expected of them.

use std::fs::read_to_string;

use serde_json::{Value, json};

use crate::support::{Answer, Project, Recorder};
use crate::trying::{LISTING, SHOP, book};

fn expected(project: &Project, page: &str) -> Value {
    serde_json::from_str(&read_to_string(project.path(&format!("fixtures/shop/{page}.expected.json"))).unwrap())
        .unwrap()
}

#[test]
fn a_dropped_page_is_blessed_and_a_changed_selector_then_shows_as_a_diff() {
    let project = Project::with_source(SHOP);
    project.creel("test", 0).prints("there are no fixtures");
    project.write("fixtures/shop/a.html", book("Dune", "£5.50"));
    project.write("fixtures/shop/b.html", LISTING);
    project.write("fixtures/shop/README.md", "Saved in May.");
    project.creel("test", 1).prints("run `creel test shop --bless`").prints("2 fixtures: 2 failed");
    project.creel("test --bless", 0).prints("a.html: blessed, page book gives 1 row").prints("2 blessed");
    assert_eq!(
        expected(&project, "a.html")["rows"],
        json!({ "books": [{ "sku": "a8", "title": "Dune", "price": "5.50" }] })
    );
    project.creel("test shop", 0).prints("2 fixtures: 2 passed");

    project.edit(r#"css = "h1""#, r#"css = "p""#);
    project.creel("test", 1).prints("-        \"title\": \"Dune\",\n+        \"title\": \"£5.50\",").prints("1 failed");
    let results = project.creel("test --json", 1).json();
    assert_eq!(Vec::from_iter(results.iter().map(|result| &result["status"])), ["failed", "passed"]);
    assert!(results[0]["diff"].as_str().unwrap().contains("Dune"));

    project.edit(r#"expect = { css = "article" }"#, r#"expect = { css = "main" }"#);
    project.creel("test", 1).prints("page book is unexpected: `expect` found nothing");
    assert!(!project.path(".creel").exists());
}

#[test]
fn a_fixture_reads_the_same_in_another_folder_on_another_day_with_no_secret() {
    let more =
        "at = { meta = 'fetched_at', type = 'timestamp' }\nurl = { meta = 'url' }\nwho = { css = 'h1', mask = 'hash' }";
    let source = format!("mask_key = '${{file:key}}'\n{SHOP}{more}");
    let [here, there] = [(); 2].map(|()| Project::with_source(&source));
    here.write("key", "only here");
    for project in [&here, &there] {
        project.write("fixtures/shop/a.html", book("Dune", "5"));
        project.write("fixtures/shop/b.html", LISTING);
    }
    here.creel("test --bless", 0);
    for file in ["fixtures/shop/a.html.expected.json", "fixtures/shop/b.html.expected.json"] {
        there.write(file, format!("\u{feff}{}", read_to_string(here.path(file)).unwrap().replace('\n', "\r\n")));
    }
    there.creel("test", 0).prints("2 passed");

    there.write("fixtures/shop/a.html.fetch.json", r#"{"url": "https://shop.example/b/1"}"#);
    there.creel("test", 1).prints(r#"+        "url": "https://shop.example/b/1""#);
}

#[test]
fn a_fixture_whose_files_are_wrong_fails_alone_and_says_why() {
    let project = Project::with_source(SHOP);
    project.write("fixtures/shop/good.html", book("Dune", "5"));
    project.write("fixtures/shop/book/changed.html", "<p>Another layout.</p>");
    project.creel("test --bless", 0).prints("changed.html: blessed, page book is unexpected");
    project.write("fixtures/shop/lost.html.expected.json", "{}");
    project.write("fixtures/shop/unclear.html", "<p>Neither of them.</p>");
    project.write("fixtures/shop/typo.html", LISTING);
    project.write("fixtures/shop/typo.html.fetch.json", r#"{"ulr": "https://shop.example/"}"#);
    project.write("fixtures/old_name/a.html", LISTING);
    let told = project.creel("test", 1);
    told.prints("lost.html: failed, the page is missing").prints("move it into fixtures/shop/KIND/");
    told.prints("unknown field `ulr`").prints("2 passed, 3 failed").complains("fixtures/old_name is not tested");
}

#[test]
fn an_archived_page_becomes_a_fixture_with_its_carried_values_and_without_secrets() {
    let site = Recorder::new(|seen| match &*seen.path {
        "/" => Answer::json(json!({ "items": [{ "id": 7, "shelf": "B2" }] })),
        _ => Answer::json(json!({ "name": "Lamp", "card": "41111111", "you": seen.field("key") }))
            .with("x-edition", "2nd")
            .with("set-cookie", "session=crumbs"),
    });
    let project = Project::with_source(&format!(
        r#"[fetch]
        rate = "unlimited"
        auth = {{ kind = "api_key", param = "key", value = "${{file:key}}" }}
        [pages.list]
        start = ["{}"]
        follow = [{{ rows.json = "$.items[*]", json = "$.id", url = "/item/${{value}}", carry.shelf.json = "$.shelf", page = "item" }}]
        [pages.item]
        [tables.items]
        page = "item"
        key = ["name"]
        [tables.items.columns]
        name = {{ json = "$.name" }}
        card = {{ json = "$.card", mask = "last4" }}
        shelf = {{ meta = "carry:shelf" }}
        edition = {{ meta = "header:x-edition" }}
        at = {{ meta = "fetched_at", type = "timestamp" }}"#,
        site.url("/")
    ));
    project.write("key", "open-sesame-77");
    project.creel("run", 0);
    std::fs::remove_file(project.path("key")).unwrap();

    let add = format!("test shop --add {}", site.url("/item/7"));
    project.creel(&add, 0).prints("fixtures/shop/item-item-7.json: blessed").complains("masked values in the clear");
    let row = expected(&project, "item-item-7.json")["rows"]["items"][0].clone();
    let same_time =
        format!("SELECT name, card, shelf, edition, at = '{}' FROM shop.items", row["at"].as_str().unwrap());
    assert_eq!(project.value(&same_time), "Lamp|****1111|B2|2nd|t");
    assert_eq!([&row["card"], &row["shelf"], &row["edition"]], ["****1111", "B2", "2nd"]);
    for file in project.path("fixtures/shop").read_dir().unwrap() {
        let text = read_to_string(file.unwrap().path()).unwrap();
        assert!(!text.contains("sesame") && !text.contains("crumbs"), "{text}");
    }

    project.creel(&add, 2).complains("add --bless to replace it");
    let key = project.value("SELECT _raw_key FROM shop.items");
    project.creel(&format!("test shop --add {key} --name lamp"), 0).prints("fixtures/shop/lamp.json");
    project.creel(&format!("test shop --add {key} --name ../lamp"), 2).complains("--name");
    project.creel(&format!("test shop --add {}", site.url("/item/8")), 1).complains("has no such response");
    std::fs::remove_dir_all(project.path(".creel")).unwrap();
    project.creel("test", 0).prints("2 passed");
    assert_eq!(site.seen().len(), 2);
}
