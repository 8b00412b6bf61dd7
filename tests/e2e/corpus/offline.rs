//! Hands saved bodies straight to the parser, where a server and a database would add nothing but time.

use std::io::Read;
use std::sync::Arc;

use creel_parser::Parser;
use creel_shared::archive::{ContentHash, Format};
use creel_shared::project::Source;
use creel_shared::reading::{Reader, Reading, Record};
use creel_shared::records::Records;
use creel_shared::response::{Fetch, Outcome, Request, Response, Via};
use creel_shared::value::Value;
use serde_json::Value as Json;

pub struct Offline {
    source: Arc<Source>,
    parser: Parser,
}

/// A saved page, unpacked if it was stored compressed.
pub fn page(file: &str) -> Vec<u8> {
    let mut body = super::read(file);
    if file.ends_with(".gz") {
        flate2::read::GzDecoder::new(&std::mem::take(&mut body)[..]).read_to_end(&mut body).unwrap();
    }
    body
}

/// A start page of the kind `page`, with status 200.
pub fn answered(request: Request, content_type: &str, body: &[u8]) -> Fetch {
    let hash = ContentHash::of(body);
    let raw_key = format!("shop/2026/06/18/001500-{hash}.zst").parse().unwrap();
    let headers = [("content-type", content_type.as_bytes())].into_iter().collect();
    Fetch {
        format: Format::CURRENT,
        request,
        page: Some("page".to_owned()),
        via: Via::Start,
        parent: None,
        fetched_at: "2026-06-18T00:15:00Z".parse().unwrap(),
        attempt: 1,
        retried: false,
        redirects: Vec::new(),
        notes: Default::default(),
        outcome: Outcome::Response(Response { status: 200, headers, hash, size: body.len() as u64, raw_key }),
    }
}

impl Offline {
    /// A source with one page kind and one table, given the keys of each.
    pub fn new(page: &str, table: &str, columns: &str) -> Self {
        let text = format!(
            "[pages.page]\nstart = ['https://shop.example/']\n{page}\n\
             [tables.items]\npage = 'page'\nload = 'append'\n{table}\n[tables.items.columns]\n{columns}"
        );
        let source = Arc::new(Source::read("shop", "sources/shop.toml", text.as_bytes()).unwrap());
        Self { parser: Parser::new(source.clone()).unwrap(), source }
    }

    pub fn read(&self, content_type: &str, body: Vec<u8>) -> Reading {
        let fetch = answered(self.source.starts().next().unwrap().request, content_type, &body);
        self.parser.read(&fetch, &body.into(), &Default::default())
    }

    /// Each row's cells. The first reject, or a verdict other than `ok`, is the error.
    pub fn rows(&self, content_type: &str, body: Vec<u8>) -> Result<Vec<Vec<Json>>, String> {
        let mut content = match self.read(content_type, body) {
            Reading::Ok(content) => content,
            Reading::NotOk { verdict, reason } => return Err(format!("{verdict}: {reason}")),
        };
        let Records::Held(records) = content.tables.remove(0).records else { panic!("too many records") };
        let cells = |record| match record {
            Record::Row(row) => {
                Ok(row.cells.iter().map(|cell| cell.as_ref().map_or(Json::Null, Value::to_json)).collect())
            }
            Record::Rejected(reject) => Err(format!("{}: {}", reject.fault.reason, reject.fault.detail)),
        };
        records.into_iter().map(cells).collect()
    }
}
