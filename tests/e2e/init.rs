//! `creel init`: a new project, and drafts that load with no edit.

use serde_json::json;

use crate::editors::SCHEMA;
use crate::support::{Answer, Outcome, Project, Recorder, Site};

fn text_of(project: &Project, path: &str) -> String {
    std::fs::read_to_string(project.path(path)).unwrap()
}

/// Drafts the source `shop` and runs it.
#[track_caller]
fn loaded(url: &str) -> Project {
    let project = Project::new();
    project.creel(&format!("init {url} --name shop"), 0);
    project.creel("run", 0);
    project
}

fn listing(products: &[(&str, &str)], next: &str) -> String {
    let card = |(name, price): &(&str, &str)| {
        format!("<li class=product><h2><a href='/p/{name}'>The {name}</a></h2><span class=price>{price}</span></li>")
    };
    let menu =
        ["Home", "Sale", "About", "Contact"].map(|name| format!("<li><a href='/{name}'>{name}</a></li>")).concat();
    format!(
        "<title>Shop</title><nav><ul>{menu}</ul></nav><ul>{}</ul>{next}",
        String::from_iter(products.iter().map(card))
    )
}

#[test]
fn a_new_project_is_valid_and_a_second_init_changes_nothing() {
    let project = Project::new();
    project.creel("-C new/shop init", 0).prints("creel.toml").prints("creel -C new/shop init URL");
    assert_eq!(text_of(&project, "new/shop/.gitignore"), ".creel/\ncreel-report.html\n");
    project.creel("-C new/shop validate", 0).prints("no sources yet");
    project.creel("-C new/shop run", 2).complains("has no sources");

    let example = text_of(&project, "new/shop/sources/shop.toml.example");
    let (first_line, plain) = example.split_once('\n').unwrap();
    let schema = first_line.strip_prefix("#:schema ").unwrap();
    assert_eq!(text_of(&project, &format!("new/shop/sources/{schema}")), SCHEMA);
    project.write("new/shop/sources/shop.toml", &example);
    let with_the_line = project.creel("-C new/shop validate", 0);
    with_the_line.prints("sources/shop.toml: ok").prints(", parser ");
    project.write("new/shop/sources/shop.toml", plain);
    assert_eq!(project.creel("-C new/shop validate", 0).stdout, with_the_line.stdout);

    project.write("new/shop/creel.toml", "store = 'raw'\n");
    project.write("new/shop/.gitignore", "target/\n");
    project.creel("-C new/shop init", 0).prints("nothing was changed").complains(".gitignore does not name .creel/");
    assert_eq!(text_of(&project, "new/shop/creel.toml"), "store = 'raw'\n");
    assert_eq!(text_of(&project, "new/shop/.gitignore"), "target/\n");
}

#[test]
fn cards_load_from_every_page_though_a_later_one_lacks_a_price() {
    let (site, project) = (Site::new(), Project::new());
    let first = [("lamp", "$19.90"), ("desk", "$1,250.00"), ("rug", "$75.00")];
    site.html("/", &listing(&first, "<a class=next href='/?page=2'>Next</a>"));
    site.html("/?page=2", &listing(&[("stool", ""), ("vase", "$8.00"), ("clock", "")], ""));
    let init = format!("init {}", site.url("/"));
    project.creel(&init, 0).prints("The desk").prints("1250.00").prints("creel run site_127_0_0_1");
    assert_eq!(site.requests(), ["/"]);
    assert!(!project.path(".creel").exists());
    assert!(text_of(&project, "sources/site_127_0_0_1.toml").starts_with("#:schema ../source.schema.json\n"));
    assert_eq!(text_of(&project, "source.schema.json"), SCHEMA);

    project.creel("run", 0);
    assert_eq!(
        project.rows("SELECT title, price, url LIKE 'http://%/p/%' FROM site_127_0_0_1.products ORDER BY 1"),
        [
            "The clock|NULL|t",
            "The desk|1250.00|t",
            "The lamp|19.90|t",
            "The rug|75.00|t",
            "The stool|NULL|t",
            "The vase|8.00|t"
        ]
    );

    project.write("sources/site_127_0_0_1.toml", "# mine");
    project.creel(&init, 2).complains("--name");
    assert_eq!(text_of(&project, "sources/site_127_0_0_1.toml"), "# mine");
}

#[test]
fn an_api_is_paged_by_the_counter_in_its_envelope() {
    let api = Recorder::new(|seen| {
        let page = seen.field("page").parse().unwrap_or(1);
        let items = match page {
            1 => json!([{ "id": 1, "size": { "kg": 2 } }, { "id": 2, "size": { "kg": 3 } }]),
            2 => json!([{ "id": 3, "size": { "kg": 0.5 } }, { "id": 4 }]),
            _ => json!([]),
        };
        Answer::json(json!({ "meta": { "page": page, "total_pages": 2 }, "data": { "parcels": items } }))
    });
    let project = loaded(&api.url("/parcels"));
    assert_eq!(project.rows("SELECT id, size_kg FROM shop.parcels ORDER BY 1"), ["1|2", "2|3", "3|0.5", "4|NULL"]);
}

#[test]
fn files_and_tables_load_whatever_the_server_calls_them() {
    let site = Site::new();
    site.reply("/a", 200, "text/plain", "Code;Unit Price\r\n007;1,50\r\n008;1.200,00\r\n");
    site.reply(
        "/b",
        200,
        "text/html",
        "{\"code\":\"007\",\"unit_price\":1.50}\n{\"code\":\"008\",\"unit_price\":1200.00}\n",
    );
    site.html("/c", "<table><tr><th>Code<th>Unit price<tr><td>007<td>$1.50<tr><td>008<td>$1,200.00</table>");
    for path in ["/a", "/b", "/c"] {
        let rows = loaded(&site.url(path)).rows("SELECT code, unit_price FROM shop.records ORDER BY 1");
        assert_eq!(rows, ["007|1.50", "008|1200.00"], "{path}");
    }
}

#[test]
fn a_file_that_is_not_utf_8_needs_its_encoding_named() {
    let (site, project) = (Site::new(), Project::new());
    site.reply("/towns.csv", 200, "text/csv", b"id,town\n1,K\xf6ln\n2,Bonn\n".as_slice());
    let init = format!("init {} --name shop", site.url("/towns.csv"));
    project.creel(&init, 1).complains("--encoding");
    project.creel(&format!("{init} --encoding klingon"), 2).complains("--encoding");
    project.creel(&format!("{init} --encoding latin1"), 0).prints("Köln");
    project.creel("run", 0);
    assert_eq!(project.value("SELECT town FROM shop.records WHERE id = 1"), "Köln");
}

#[test]
fn secrets_in_the_url_are_sent_but_never_written_or_printed() {
    let api = Recorder::new(|seen| match (&*seen.field("api_key"), seen.header("authorization"), &*seen.field("q")) {
        ("k3y/0123456789", "Basic YW5uOnBAc3N3b3JkMQ==", "${x}") => {
            Answer::json(json!([{ "id": 1, "echo": "k3y/0123456789", "k3y/0123456789": true }, { "id": 2 }]))
        }
        _ => Answer::status(401),
    });
    let project = Project::new();
    let url = format!("http://ann:p%40ssword1@{}/items?q=${{x}}&api_key=k3y%2F0123456789", api.address);
    let drafted = project.creel(&format!("-vv init {url} --name shop"), 0);
    drafted.prints("export SHOP_API_KEY=").prints("export SHOP_PASSWORD=");
    let refused = project.creel(&format!("-vv init {url}x --name other"), 1);
    refused.complains("HTTP 401");
    for text in [text_of(&project, "sources/shop.toml"), drafted.stdout, drafted.stderr, refused.stderr] {
        assert!(!text.contains("0123456789") && !text.contains("ssword1"), "{text}");
    }

    let secrets = [("SHOP_API_KEY", "k3y/0123456789"), ("SHOP_USER", "ann"), ("SHOP_PASSWORD", "p@ssword1")];
    Outcome::of(project.command(&["run"]).envs(secrets), 0);
    assert_eq!(project.value("SELECT count(*) FROM shop.items"), "2");
}

#[test]
fn a_redirect_to_another_host_is_followed_and_listed() {
    let site = Site::new();
    site.json("/items", r#"[{"id": 1}, {"id": 2}]"#);
    let target = site.url("/items");
    let old = Recorder::new(move |_| Answer::redirect(301, &target));
    let project = loaded(&format!("http://localhost:{}/", old.address.port()));
    assert_eq!(project.value("SELECT count(*) FROM shop.items"), "2");
}

#[test]
fn a_page_that_cannot_be_had_gives_its_reason_and_no_file() {
    let (site, project) = (Site::new(), Project::new());
    site.wall("/wall");
    site.reply("/down", 503, "text/plain", "later");
    site.json("/none", r#"{"items": []}"#);
    site.reply("/robots.txt", 200, "text/plain", "User-agent: *\nDisallow: /private");
    let reasons =
        [("/wall", "blocked"), ("/down", "503"), ("/lost", "404"), ("/none", "no records"), ("/private", "robots.txt")];
    for (path, reason) in reasons {
        project.creel(&format!("init {}", site.url(path)), 1).complains(reason).complains(path);
    }
    assert_eq!(site.requests(), ["/wall", "/down", "/lost", "/none"]);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    project.creel(&format!("init http://{closed}/"), 1).complains("refused");
    project.creel("init shop.html", 2).complains("http://");
    for name in ["public", "../up"] {
        project.creel(&format!("init {} --name {name}", site.url("/")), 2).complains("--name");
    }
    assert_eq!(project.path("").read_dir().unwrap().count(), 0);
}
