//! APIs, pagination and discovery, from the source file to the table.

use std::io::Write;

use crate::support::{Project, Site};

const IDS: &str = "SELECT string_agg(id, ' ' ORDER BY id) FROM shop.items";

/// `pages` follows `[pages.list]`, with `SITE` for the site's address. The table reads the kind `kind`.
fn project(site: &Site, pages: &str, kind: &str) -> Project {
    Project::with_source(&format!(
        "[fetch]\nrate = 'unlimited'\nretries = 0\n[pages.list]\n{}\n\
         [tables.items]\npage = '{kind}'\nrows.json = '$.items[*]'\nkey = 'id'\n[tables.items.columns]\nid.json = '$'\n",
        pages.replace("SITE", &site.url(""))
    ))
}

fn site(pages: &[(&str, &str)]) -> Site {
    let site = Site::new();
    for (path, members) in pages {
        site.json(path, &format!("{{\"items\": {members}}}"));
    }
    site
}

#[test]
fn numbered_pages_of_3_2_3_and_0_items_give_8_rows() {
    let site = site(&[("/?p=1", "[1,2,3]"), ("/?p=2", "[4,5]"), ("/?p=3", "[6,7,8]"), ("/?p=4", "[]")]);
    let project = project(&site, "start = 'SITE/'\npaginate = { kind = 'page', param = 'p' }", "list");
    project.creel("run", 0);
    assert_eq!(project.value(IDS), "1 2 3 4 5 6 7 8");
    assert_eq!(site.requests().len(), 4);
}

#[test]
fn offsets_and_cursors_reach_every_record() {
    let offsets = [("/?n=3&at=0", "[1,2]"), ("/?n=3&at=2", "[3]"), ("/?n=3&at=3", "[]")];
    let cursors = [("/?n=3", r#"[1,2], "c": "a+b=""#), ("/?n=3&at=a%2Bb%3D", r#"[3], "c": null"#)];
    for (pages, kind) in [(&offsets[..], "'offset'"), (&cursors, "'cursor', cursor.json = '$.c'")] {
        let site = site(pages);
        let keys = format!("start = 'SITE/?n=3'\npaginate = {{ param = 'at', kind = {kind} }}");
        let project = project(&site, &keys, "list");
        project.creel("run", 0);
        assert_eq!(project.value(IDS), "1 2 3");
        assert_eq!(site.requests(), pages.iter().map(|(path, _)| *path).collect::<Vec<_>>());
    }
}

#[test]
fn a_link_back_to_page_1_is_partial_unless_that_is_the_sites_ending() {
    for next in ["next.json = '$.next'", "next.header = 'Link'"] {
        for (end, exit, status) in [("", 1, "partial"), ("end = 'repeat'", 0, "succeeded")] {
            let site = site(&[("/a/", r#"[1], "next": "/b/""#), ("/b/", r#"[2], "next": "/a/""#)]);
            site.add_header_at("/a/", "link", "</b/>; rel=next");
            site.add_header_at("/b/", "link", r#"</a/>; rel="first next""#);
            let project = project(&site, &format!("start = 'SITE/a/'\n{next}\n{end}"), "list");
            project.creel("run", exit);
            assert_eq!((project.last_run("status"), project.value(IDS)), (status.into(), "1 2".into()));
            assert_eq!(site.requests(), ["/a/", "/b/"]);
        }
    }
}

#[test]
fn an_api_that_ignores_the_page_number_stops_and_is_partial() {
    let site = site(&[("/?p=1", "[1,2]"), ("/?p=2", "[1,2]"), ("/?p=3", "[1,2]")]);
    let project = project(&site, "start = 'SITE/'\npaginate = { kind = 'page', param = 'p' }", "list");
    project.creel("run", 1);
    assert_eq!(site.requests(), ["/?p=1", "/?p=2"]);
}

#[test]
fn posts_to_one_url_with_different_bodies_are_different_pages() {
    let site = site(&[("/", r#"["a\"b", "c"]"#)]);
    site.echo("/api");
    let pages = "start = 'SITE/'\nfollow = { json = '$.items[*]', url = '/api', page = 'item' }\n\
                 [pages.item]\njson_body = { items = ['${value}'] }";
    let project = project(&site, pages, "item");
    project.creel("run", 0);
    assert_eq!(project.value(IDS), "a\"b c");
    assert_eq!(project.value("SELECT count(DISTINCT raw_key) FROM creel.fetches WHERE url LIKE '%/api'"), "2");
}

#[test]
fn carried_values_reach_later_pages_and_a_rebuild() {
    let site = site(&[
        ("/", r#"[{"id": "x", "price": 1.299}, {"id": "y", "price": 5}]"#),
        ("/x?p=1", "[1]"),
        ("/x?p=2", "[2]"),
        ("/x?p=3", "[]"),
        ("/y?p=1", "[3]"),
        ("/y?p=2", "[]"),
    ]);
    let pages = "start = 'SITE/'\n[[pages.list.follow]]\npage = 'item'\nrows.json = '$.items[*]'\njson = '$.id'\n\
                 url = '/${value}'\ncarry.price.json = '$.price'\n[pages.item]\npaginate = { kind = 'page', param = 'p' }";
    let mut project = project(&site, pages, "item");
    project.edit("id.json = '$'\n", "id.json = '$'\nprice = { meta = 'carry:price', type = 'money' }\n");
    let (prices, expected) = ("SELECT id, price FROM shop.items ORDER BY id", ["1|1.299", "2|1.299", "3|5"]);
    project.creel("run", 0);
    assert_eq!(project.rows(prices), expected);
    project.lose_database();
    project.creel("reparse shop", 0);
    assert_eq!(project.rows(prices), expected);
    assert_eq!(site.requests().len(), 6);
}

#[test]
fn a_start_file_is_fetched_and_its_bad_line_stops_the_run() {
    let site = site(&[("/1", "[1]"), ("/2", "[2]")]);
    let project = project(&site, "start_file = 'urls.txt'", "list");
    project.write("urls.txt", format!("{}\r\n/2\r\n", site.url("/1")));
    project.creel("run", 2).complains("urls.txt:2: ");
    project.write("urls.txt", format!("\u{feff}# Items\r\n{0}\r\n{1} \r\n{0}", site.url("/1"), site.url("/2")));
    project.creel("run", 0);
    assert_eq!(project.value(IDS), "1 2");
    assert_eq!(site.requests().len(), 2);
}

#[test]
fn a_gzipped_index_is_crawled_and_a_sitemap_cut_short_removes_nothing() {
    let site = site(&[("/p/1", "[1]"), ("/p/2", "[2]")]);
    let list = |root: &str, entry: &str, paths: &[&str]| {
        let entries = paths.iter().map(|path| format!("<{entry}><loc>{}</loc></{entry}>", site.url(path)));
        format!("<{root}>{}</{root}>", entries.collect::<String>())
    };
    let mut index = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    index.write_all(list("sitemapindex", "sitemap", &["/1.xml", "/2.xml"]).as_bytes()).unwrap();
    site.reply("/index.xml.gz", 200, "application/gzip", index.finish().unwrap());
    site.reply("/1.xml", 200, "text/xml", list("urlset", "url", &["/p/1", "/about", "/p/gone"]));
    site.reply("/2.xml", 200, "text/xml", list("urlset", "url", &["/p/2"]));
    let project = project(&site, "sitemap = 'SITE/index.xml.gz'\nmatch = '/p/'", "list");
    project.edit("key = 'id'", "key = 'id'\nload = 'snapshot'");
    project.creel("run", 0);
    assert_eq!(project.value(IDS), "1 2");
    assert!(!site.requests().contains(&"/about".to_owned()));

    site.reply("/2.xml", 200, "text/xml", "<urlset><url>");
    project.creel("run", 1);
    assert_eq!(project.value(IDS), "1 2");
}
