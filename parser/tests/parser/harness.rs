//! Makes parsers and responses, and shows a reading as JSON that a test can compare.

use std::sync::Arc;

use creel_parser::Parser;
use creel_shared::archive::{ContentHash, Format};
use creel_shared::project::Source;
use creel_shared::reading::{Reader, Reading, Record};
use creel_shared::records::Records;
use creel_shared::response::{Fetch, Outcome, Request, Response, Via};
use creel_shared::value::Value;
use serde_json::{Map, Value as Json, json};

pub const HTML: &str = "text/html";
pub const JSON: &str = "application/json";

pub struct Site {
    pub source: Arc<Source>,
    pub parser: Parser,
}

pub fn source(text: &str) -> Arc<Source> {
    Arc::new(Source::read("shop", "sources/shop.toml", text.as_bytes()).unwrap_or_else(|why| panic!("{why}")))
}

/// A source with the page kind `page` and the table `items`, given the keys of each.
pub fn source_text(page: &str, table: &str, columns: &str) -> String {
    let load = if table.contains("key =") { "" } else { "load = 'append'" };
    format!(
        "[pages.page]\nstart = ['https://shop.example/']\n{page}\n\
         [tables.items]\npage = 'page'\n{load}\n{table}\n[tables.items.columns]\n{columns}\n"
    )
}

pub fn fetch(status: u16, content_type: &str, body: &[u8]) -> Fetch {
    let hash = ContentHash::of(body);
    Fetch {
        format: Format::CURRENT,
        request: Request::get("https://shop.example/list/1".parse().unwrap()),
        page: Some("page".to_owned()),
        via: Via::Start,
        parent: None,
        fetched_at: "2026-06-18T00:15:00Z".parse().unwrap(),
        attempt: 1,
        retried: false,
        redirects: Vec::new(),
        notes: Default::default(),
        outcome: Outcome::Response(Response {
            status,
            headers: [("content-type", content_type.as_bytes())].into_iter().collect(),
            hash,
            size: body.len() as u64,
            raw_key: format!("shop/2026/06/18/001500-{hash}.zst").parse().unwrap(),
        }),
    }
}

impl Site {
    pub fn new(page: &str, table: &str, columns: &str) -> Self {
        Self::of(&source_text(page, table, columns))
    }

    pub fn of(text: &str) -> Self {
        let source = source(text);
        Self { parser: Parser::new(Arc::clone(&source)).unwrap_or_else(|why| panic!("{why}")), source }
    }

    pub fn read(&self, status: u16, content_type: &str, body: impl AsRef<[u8]>) -> Reading {
        self.parser.read(&fetch(status, content_type, body.as_ref()), &body.as_ref().into(), &Default::default())
    }

    /// The verdict, and after a colon its reason.
    pub fn verdict(&self, status: u16, content_type: &str, body: impl AsRef<[u8]>) -> String {
        let reading = self.read(status, content_type, body);
        reading.reason().map_or("ok".to_owned(), |reason| format!("{}: {reason}", reading.verdict_name()))
    }

    /// Each record as its cells between bars, or as the reason that it was rejected for.
    pub fn records(&self, content_type: &str, body: impl AsRef<[u8]>) -> Vec<String> {
        lines(self.read(200, content_type, body))
    }

    pub fn show(&self, reading: &Reading) -> Json {
        let (mut rows, mut rejects) = (Map::new(), Vec::new());
        let tables = if let Reading::Ok(content) = reading { content.tables.as_slice() } else { &[] };
        for read in tables {
            let Records::Held(records) = &read.records else { panic!("too many records to show") };
            let table = &self.source.tables[read.table];
            let mut shown = Vec::new();
            for record in records {
                match record {
                    Record::Row(row) => {
                        let cells = table.columns.iter().zip(&row.cells);
                        let mut cells: Map<_, _> = cells.map(|(c, value)| (c.name.clone(), cell(value))).collect();
                        if !row.flags.is_empty() {
                            cells.insert("_flags".to_owned(), json!(row.flags));
                        }
                        shown.push(cells);
                    }
                    Record::Rejected(reject) => rejects.extend(reject.faults().map(|fault| {
                        json!({
                            "table": table.name,
                            "column": table.columns[fault.column].name,
                            "reason": fault.reason.to_string(),
                            "raw_value": reject.found[fault.column],
                            "detail": fault.detail,
                        })
                    })),
                }
            }
            rows.insert(table.name.clone(), json!(shown));
        }
        let links = reading.links().iter();
        let links = links.map(|link| json!({ "url": link.request.url, "page": self.source.pages[link.page].name }));
        json!({
            "verdict": reading.verdict_name(),
            "reason": reading.reason(),
            "links": links.collect::<Vec<_>>(),
            "rows": rows,
            "rejects": rejects,
        })
    }
}

pub fn records_of(reading: Reading) -> Vec<Record> {
    match reading {
        Reading::Ok(mut content) => match content.tables.remove(0).records {
            Records::Held(records) => records,
            Records::Streamed { reread, .. } => {
                let mut records = Vec::new();
                reread(&mut |record| {
                    records.push(record);
                    std::ops::ControlFlow::Continue(())
                })
                .unwrap();
                records
            }
        },
        Reading::NotOk { verdict, reason } => panic!("{verdict}: {reason}"),
    }
}

pub fn lines(reading: Reading) -> Vec<String> {
    let text = |cell: &Option<Value>| cell.as_ref().map_or("NULL".to_owned(), Value::to_string);
    let line = |record: &Record| match record {
        Record::Row(row) => row.cells.iter().map(text).collect::<Vec<_>>().join("|"),
        Record::Rejected(reject) => reject.fault.reason.to_string(),
    };
    records_of(reading).iter().map(line).collect()
}

fn cell(value: &Option<Value>) -> Json {
    value.as_ref().map_or(Json::Null, Value::to_json)
}
