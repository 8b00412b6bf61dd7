//! Sitemaps and their indexes.

use std::io::Write;

use creel_shared::reading::{Link, Reader, Reading};
use creel_shared::response::Via;

use crate::harness::{Site, fetch};

fn site(page: &str) -> Site {
    let page = format!("sitemap = 'https://shop.example/s.xml'\nexpect.css = 'h1'\n{page}");
    Site::new(&page, "", "url.meta = 'url'")
}

/// Each link, or the verdict.
fn read(site: &Site, body: impl AsRef<[u8]>) -> Vec<String> {
    let mut fetch = fetch(200, "text/html", body.as_ref());
    fetch.via = Via::Sitemap;
    let show = |Link { request, page, via, lastmod, .. }: &Link| {
        let (kind, lastmod) = (&site.source.pages[*page].name, lastmod.as_deref().unwrap_or("-"));
        format!(
            "{via:?} {kind} {} {} {lastmod}",
            request.method,
            request.url.as_str().replace("https://shop.example", "")
        )
    };
    match site.parser.read(&fetch, &body.as_ref().into(), &Default::default()) {
        Reading::Ok(content) => {
            assert!(content.tables.is_empty());
            content.links.iter().map(show).collect()
        }
        Reading::NotOk { verdict, reason } => vec![format!("{verdict}: {reason}")],
    }
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn only_an_entrys_own_loc_and_lastmod_are_read_however_they_are_written() {
    let text = "\u{feff}\n <?xml version='1.0'?><!DOCTYPE x [<!ENTITY e 'no'>]><s:urlset xmlns:s='x'>\
        <s:url><i:image><i:loc>/1.png</i:loc></i:image><i:loc>/2.png</i:loc><s:loc>\n/a?x=1&amp;y=&#50;&z=&e; </s:loc></s:url>\
        <s:url><s:lastmod> 2026-01-02 </s:lastmod><s:loc><![CDATA[https://shop.example/b?x&amp;]]></s:loc></s:url>\
        <s:url><s:loc/></s:url></s:urlset><!-- cached -->";
    let expected = ["Follow page GET /a?x=1&y=2&z=&e; -", "Follow page GET /b?x&amp; 2026-01-02"];
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for body in [text.into(), gzip(text), [gzip(text), b"\r\n".into()].concat(), utf16] {
        assert_eq!(read(&site(""), body), expected);
    }
    assert!(read(&site(""), "<urlset/>").is_empty());
}

#[test]
fn an_index_gives_plain_gets_and_entries_are_requested_as_their_kind_says() {
    let site = site("body = 'a=1'\nmatch = '/p/'\n[pages.blog]\nmatch = '/blog/'");
    let index = "<sitemapindex><sitemap><loc>/1.xml</loc></sitemap></sitemapindex>";
    assert_eq!(read(&site, index), ["Sitemap page GET /1.xml -"]);
    let list = "https://shop.example/p/1\r\n\r\nhttps://shop.example/about\r\nhttps://shop.example/blog/1";
    assert_eq!(read(&site, list), ["Follow page POST /p/1 -", "Follow blog GET /blog/1 -"]);
    assert!(site.source.sitemap_leads_to(0) && site.source.sitemap_leads_to(1));
}

#[test]
fn what_is_not_a_whole_sitemap_gives_no_links() {
    let whole = "<urlset><url><loc>/a</loc></url><url><loc>/b</loc></url></urlset>";
    let (site, zipped) = (site("[fetch]\nmax_body = '1KiB'"), gzip(whole));
    let cut = (0..whole.len()).map(|end| &whole.as_bytes()[..end]).chain((1..zipped.len()).map(|end| &zipped[..end]));
    let others = ["<html><h1>Shop</h1></html>", "Not found", "{}", "<urlset><url><link>/a</link></url></urlset>"];
    for body in cut.chain(others.map(str::as_bytes)) {
        assert!(read(&site, body)[0].starts_with("unexpected: "), "{}", String::from_utf8_lossy(body));
    }
    assert!(read(&site, gzip(&format!("{whole}{}", " ".repeat(2000))))[0].contains("inflates past `max_body`"));
    let wall = r#"<title>Just a moment...</title><h1>Checking your browser</h1><form id="challenge-form"></form>"#;
    assert!(read(&site, wall)[0].starts_with("blocked: "));
}
