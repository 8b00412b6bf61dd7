//! Reads bytes as each page kind of a target's source in `sources/`, and as `creel init` and `creel try` would.

use std::ops::ControlFlow::Continue;
use std::sync::Arc;

use creel_parser::Parser;
use creel_parser::draft::{Subject, draft};
use creel_shared::archive::{ContentHash, Format};
use creel_shared::payload::Payload;
use creel_shared::project::Source;
use creel_shared::reading::{Inherited, Reader, Reading};
use creel_shared::records::Records;
use creel_shared::response::{Fetch, Outcome, Request, Response, Via};

const URL: &str = "https://shop.example/list/1";

pub struct Readers {
    pub source: Arc<Source>,
    pub parser: Parser,
}

impl Readers {
    pub fn of(target: &str) -> Self {
        let text = std::fs::read(format!("{}/sources/{target}.toml", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let source = Arc::new(Source::read(target, target, &text).unwrap_or_else(|why| panic!("{why}")));
        Self { parser: Parser::new(source.clone()).unwrap_or_else(|why| panic!("{why}")), source }
    }

    pub fn read(&self, content_type: &str, bytes: &[u8]) {
        let (payload, mut fetch, inherited) = (Payload::from(bytes), fetch(content_type, bytes), Inherited::default());
        // These are slow, so most inputs are spared them.
        let is_explained = bytes.len().is_multiple_of(8);
        if is_explained {
            let (fetch, payload, is_secret) = (&fetch, &payload, &|_: &str| false);
            let _ =
                draft(&Subject { name: "odd", start: URL, settings: &[], encoding: None, is_secret, fetch, payload });
        }
        for page in &self.source.pages {
            fetch.page = Some(page.name.clone());
            fetch.via = if page.name == "sitemap" { Via::Sitemap } else { Via::Start };
            if let Reading::Ok(content) = self.parser.read(&fetch, &payload, &inherited) {
                for table in content.tables {
                    if let Records::Streamed { reread, .. } = table.records {
                        reread(&mut |_| Continue(())).unwrap();
                    }
                }
            }
            if is_explained {
                self.parser.misses(&fetch, &payload, &inherited);
            }
        }
    }
}

fn fetch(content_type: &str, body: &[u8]) -> Fetch {
    let hash = ContentHash::of(body);
    Fetch {
        format: Format::CURRENT,
        request: Request::get(URL.parse().unwrap()),
        page: None,
        via: Via::Start,
        parent: None,
        fetched_at: "2026-06-18T00:15:00Z".parse().unwrap(),
        attempt: 1,
        retried: false,
        redirects: Vec::new(),
        notes: Default::default(),
        outcome: Outcome::Response(Response {
            status: 200,
            headers: [("content-type", content_type.as_bytes())].into_iter().collect(),
            hash,
            size: body.len() as u64,
            raw_key: format!("odd/2026/06/18/001500-{hash}.zst").parse().unwrap(),
        }),
    }
}
