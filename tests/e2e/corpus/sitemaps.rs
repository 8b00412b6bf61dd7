//! Published sitemaps. They go to the parser directly, because their entries are on hosts that no test may request.

use std::sync::Arc;

use creel_parser::Parser;
use creel_shared::archive::{ContentHash, Format};
use creel_shared::project::Source;
use creel_shared::reading::Reader;
use creel_shared::response::{Fetch, Outcome, Response, Via};

use super::{read, records};

const SOURCE: &str = "[pages.page]\nsitemap = 'https://shop.example/sitemap.xml'\n\
                      [tables.pages]\npage = 'page'\nkey = 'url'\ncolumns.url.meta = 'url'";

#[test]
fn every_sitemap_gives_all_of_its_entries() {
    let source = Arc::new(Source::read("shop", "sources/shop.toml", SOURCE.as_bytes()).unwrap());
    let parser = Parser::new(source.clone()).unwrap();
    let cases = records("feeds-and-tables/sitemaps/computed.jsonl");
    assert!(!cases.is_empty());
    for case in &cases {
        let file = case["file"].as_str().unwrap();
        let body = read(&format!("feeds-and-tables/sitemaps/{file}"));
        let hash = ContentHash::of(&body);
        let raw_key = format!("shop/2026/06/18/001500-{hash}.zst").parse().unwrap();
        let response = Response { status: 200, headers: Default::default(), hash, size: body.len() as u64, raw_key };
        let fetch = Fetch {
            format: Format::CURRENT,
            request: source.starts().next().unwrap().request,
            page: Some("page".to_owned()),
            via: Via::Sitemap,
            parent: None,
            fetched_at: "2026-06-18T00:15:00Z".parse().unwrap(),
            attempt: 1,
            retried: false,
            redirects: Vec::new(),
            notes: Default::default(),
            outcome: Outcome::Response(response),
        };
        let reading = parser.read(&fetch, &body.into(), &Default::default());
        let (links, via) = (reading.links(), if case["root"] == "urlset" { Via::Follow } else { Via::Sitemap });
        assert_eq!(case["entries"], links.len(), "{file}: {:?}", reading.reason());
        assert_eq!(case["first"], links[0].request.url.as_str(), "{file}");
        assert!(links.iter().all(|link| link.via == via), "{file}");
    }
    println!("sitemaps: all {} give their entries", cases.len());
}
