//! A page past a limit fails with its reason, and the run goes on. The caps on processor time and memory are several
//! times what the refusals need, and a small part of what reading those pages would.

use std::io::{Cursor, Write};

use crate::support::{Outcome, Project, Site, under_ulimits};

const CAPS: &[&str] = &["-t 60", "-v 4000000"];
const LINKS: &str = "follow = [{ css = 'a', page = 'odd' }]";
const ELEMENTS: &str = "rows.css = 'i'\ncolumns.a = { css = 'p', from = 'page' }";

fn numbered(count: usize, write: impl Fn(usize) -> String) -> String {
    (0..count).map(write).collect()
}

/// Runs a source that has a sound page, and then these: each with its name, its body and a part of its reason.
#[track_caller]
fn assert_refused(site: &Site, (page, table): (&str, &str), pages: &[(&str, Vec<u8>, &str)]) {
    site.json("/sound", r#"{"id": 1}"#);
    let starts = Vec::from_iter(pages.iter().map(|(name, ..)| site.url(&format!("/{name}"))));
    for (name, body, _) in pages.iter().filter(|(_, body, _)| !body.is_empty()) {
        site.reply(&format!("/{name}"), 200, "application/octet-stream", body.clone());
    }
    let project = Project::with_source(&format!(
        "gates.min_rows = 0\n[fetch]\nrate = 'unlimited'\nretries = 0\n\
         [pages.sound]\nstart = '{}'\n[tables.sound]\npage = 'sound'\nkey = 'id'\ncolumns.id.json = '$.id'\n\
         [pages.odd]\nstart = {starts:?}\n{page}\n[tables.odd]\npage = 'odd'\nload = 'by_page'\n{table}",
        site.url("/sound")
    ));
    Outcome::of(&mut under_ulimits(CAPS, &project.command(&["run"])), 1);
    assert_eq!(project.last_run("status, pages_ok, pages_failed"), format!("partial|1|{}", pages.len()));
    assert_eq!(project.rows("SELECT id FROM shop.sound"), ["1"]);
    for (name, _, expected) in pages {
        let reason = project.value(&format!("SELECT reason FROM creel.fetches WHERE url LIKE '%/{name}'"));
        assert!(reason.contains(expected), "{name}: {reason}");
    }
}

#[test]
fn markup_that_would_take_quadratic_time_or_memory_is_refused() {
    let open_tags = numbered(1000, |n| format!("<b id={n}>"));
    let pages = [
        ("deep.html", "<div>".repeat(300_000), "nest more than 5000 deep"),
        (
            "wide.html",
            format!("<p{}{}>", " a".repeat(20_000), numbered(500_000, |n| format!(" a{n}"))),
            "20000 attributes",
        ),
        ("late.html", numbered(300_000, |n| format!("<body a{n}>")), "20000 attributes"),
        ("open.html", format!("<p>{open_tags}{}", "<p>a".repeat(300_000)), "formatting tags open"),
    ];
    assert_refused(&Site::new(), ("", ELEMENTS), &pages.map(|(name, body, why)| (name, body.into(), why)));
}

#[test]
fn a_page_that_would_give_far_more_than_it_holds_is_refused() {
    let base = format!("<base href='http://shop.example/{}/'>", "a".repeat(100_000));
    let pages = [
        ("base.html", base + &"<a href=a></a>".repeat(100_000), "256 MiB"),
        ("rows.html", format!("<p>{}</p>{}", "a".repeat(1 << 20), "<i></i>".repeat(100_000)), "512 MiB of text"),
    ];
    assert_refused(&Site::new(), (LINKS, ELEMENTS), &pages.map(|(name, body, why)| (name, body.into(), why)));
    let spans = format!("<table><tr><th>a<tr>{}{}", "<td rowspan=0>1".repeat(4000), "<tr>".repeat(60_000));
    let table = ("", "rows.table = 'table'\ncolumns.a.field = 'a'");
    assert_refused(&Site::new(), table, &[("spans.html", spans.into(), "10000000 places")]);
}

#[test]
fn json_and_xml_that_nest_or_expand_without_end_are_refused() {
    let (site, json) = (Site::new(), ("follow = [{ json = '$[*]', page = 'odd' }]", "columns.a.json = '$.a'"));
    let links = format!("[{}1]", "1,".repeat(1_000_000));
    let pages = [
        ("deep.json", "[".repeat(300_000).into(), "nests more than 127 deep"),
        ("links.json", links.into(), "1000000 links"),
    ];
    assert_refused(&site, json, &pages);
    let entities = numbered(9, |n| format!("<!ENTITY e{} '{}'>", n + 1, format!("&e{n};").repeat(10)));
    let pages = [
        ("deep.xml", "<r>".repeat(300_000).into(), "nest more than 5000 deep"),
        ("laughs.xml", format!("<!DOCTYPE r [<!ENTITY e0 'ha'>{entities}]><r>&e9;</r>").into(), "entities"),
    ];
    assert_refused(&site, ("", "columns.a.xpath = '/r'"), &pages);
}

#[test]
fn files_that_swell_and_redirects_that_never_end_are_refused() {
    let mut workbook = zip::ZipWriter::new(Cursor::new(Vec::new()));
    workbook.start_file("_rels/.rels", zip::write::SimpleFileOptions::default()).unwrap();
    workbook.write_all(&vec![b' '; 33 << 20]).unwrap();
    let site = Site::new();
    site.add_header_at("/swollen.html", "content-encoding", "zstd");
    site.reply("/loop.html", 302, "text/html", "");
    site.add_header_at("/loop.html", "location", "/loop.html");
    let pages = [
        ("record.csv", format!("a,b\n1,\"{}", "b".repeat(17 << 20)).into(), "16 MiB"),
        ("swollen.xlsx", workbook.finish().unwrap().into_inner(), "unpacks to more than 32 MiB"),
        ("swollen.html", zstd::encode_all(&vec![0; 1 << 20][..], 1).unwrap().repeat(10_000), "`max_body`"),
        ("loop.html", Vec::new(), "in a loop"),
    ];
    assert_refused(&site, ("", "columns.a.field = 'a'"), &pages);
}

#[test]
fn what_each_row_asks_of_its_whole_page_is_worked_out_once() {
    let site = Site::new();
    site.reply("/a.csv", 200, "text/csv", format!("a,b\n{}END,1\n", "1,a row of a long file\n".repeat(20_000)));
    site.html("/b", &(" ".repeat(2_000_000) + &"<li>1".repeat(5000)));
    site.html("/c", &format!("<script>s = {{{}z: 1}}</script>", numbered(10_000, |n| format!("a{n}: 1, ...x,"))));
    let source = |name: &str, path: &str, keys: &str| {
        format!(
            "[pages.{name}]\nstart = '{}'\n[tables.{name}]\npage = '{name}'\nload = 'by_page'\n{keys}\n",
            site.url(path)
        )
    };
    let project = Project::with_source(
        &("fetch.rate = 'unlimited'\n".to_owned()
            + &source("a", "/a.csv", "columns = { a.field = 'a', n.regex = 'END,(\\d)' }")
            + &source("b", "/b", "rows.css = 'li'\ncolumns.n.regex = '\\d'")
            + &source("c", "/c", "columns.n = { js = 's', json = '$.z' }")),
    );
    Outcome::of(&mut under_ulimits(CAPS, &project.command(&["run"])), 0);
    let sums = ["a", "b", "c"].map(|table| project.value(&format!("SELECT sum(n::int) FROM shop.{table}")));
    assert_eq!(sums, ["20001", "5000", "1"]);
}

#[test]
fn a_regex_that_misses_in_the_start_of_a_longer_file_gives_a_reject_and_no_null() {
    let project = Project::with_source(
        "[pages.file]\n[tables.rows]\npage = 'file'\nload = 'by_page'\n\
         columns = { a.field = 'a', n = { regex = 'END(\\d)', optional = true } }",
    );
    project.write("long.csv", format!("a,b\n{}1,END1\n", format!("1,{}\n", "b".repeat(13 << 20)).repeat(5)));
    project.creel("try shop long.csv", 0).prints("only the first 64 MiB");
}

#[test]
fn the_deepest_page_is_refused_within_a_few_seconds_of_an_unoptimised_build() {
    let project =
        Project::with_source(&format!("[pages.odd]\n[tables.odd]\npage = 'odd'\nload = 'by_page'\n{ELEMENTS}"));
    project.write("deep.html", "<div>".repeat(300_000));
    let tried = project.command(&["try", "shop", "deep.html"]);
    Outcome::of(&mut under_ulimits(&["-t 8", "-v 4000000"], &tried), 0).prints("nest more than 5000 deep");
}
