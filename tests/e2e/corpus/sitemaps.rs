//! Published sitemaps. They go to the parser directly, because their entries are on hosts that no test may request.

use std::sync::Arc;

use creel_parser::Parser;
use creel_shared::project::Source;
use creel_shared::reading::Reader;
use creel_shared::response::{Fetch, Via};

use super::offline::answered;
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
        let fetch = Fetch { via: Via::Sitemap, ..answered(source.starts().next().unwrap().request, "", &body) };
        let reading = parser.read(&fetch, &body.into(), &Default::default());
        let (links, via) = (reading.links(), if case["root"] == "urlset" { Via::Follow } else { Via::Sitemap });
        assert_eq!(case["entries"], links.len(), "{file}: {:?}", reading.reason());
        assert_eq!(case["first"], links[0].request.url.as_str(), "{file}");
        assert!(links.iter().all(|link| link.via == via), "{file}");
    }
    println!("sitemaps: all {} give their entries", cases.len());
}
