//! The loader, given readings that are hard to provoke from outside: filtered rows, and a file that fails to be reread.

use std::sync::Arc;

use creel_loader::{LoadError, Loader, Rejudge, RunReport, Status};
use creel_parser::Parser;
use creel_shared::archive::Archive;
use creel_shared::payload::Payload;
use creel_shared::project::{DatabaseUrl, Source};
use creel_shared::reading::{Inherited, ParserVersion, Reader, Reading, Record, Row};
use creel_shared::records::{Records, TableReading, Visit};
use creel_shared::response::Fetch;
use creel_shared::value::Value;

use crate::support::Api;

const ID: &str = "id = { json = '$.id', type = 'integer' }";

struct Amended(Parser, fn(&mut TableReading));

impl Reader for Amended {
    fn version(&self) -> &ParserVersion {
        self.0.version()
    }

    fn read(&self, fetch: &Fetch, body: &Payload, inherited: &Inherited) -> Reading {
        let mut reading = self.0.read(fetch, body, inherited);
        if let Reading::Ok(content) = &mut reading {
            content.tables.iter_mut().for_each(self.1);
        }
        reading
    }
}

/// Fetches `items`, and loads them with each reading amended.
fn load(api: &Api, items: &str, amend: fn(&mut TableReading)) -> Result<RunReport, LoadError> {
    let project = &api.project;
    api.serve(items);
    project.creel("fetch shop", 0);
    let text = std::fs::read(project.path("sources/shop.toml")).unwrap();
    let source = Arc::new(Source::read("shop", "sources/shop.toml", &text).unwrap());
    let reader = Arc::new(Amended(Parser::new(source.clone()).unwrap(), amend));
    let archive = Archive::open(&project.path(".creel/raw"), "shop").unwrap();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut loader = Loader::lock(&DatabaseUrl::parse(&project.database).unwrap(), source, archive, reader).await?;
        loader.prepare_tables().await?;
        Ok(loader.load(Rejudge::IfChanged).await?.reports.pop().unwrap())
    })
}

#[test]
fn filtered_rows_are_counted_and_dilute_no_share() {
    let api = Api::new(ID, "[]");
    let filtering = |items| load(&api, items, |reading| reading.filtered = 100).unwrap();
    assert_eq!(filtering(r#"[{"id": 1}, {"id": 2}, {"id": "x"}]"#).status, Status::Succeeded);
    assert_eq!(api.project.last_run("rows_read, rows_inserted, rows_filtered, rows_rejected"), "103|2|100|1");
    let held = filtering(r#"[{"id": 1}, {"id": "x"}, {"id": "y"}]"#).error().unwrap();
    assert!(held.starts_with("items: 2 of 3 rows rejected"), "{held}");
    assert_eq!(filtering("[]").error().unwrap(), "items: 0 good rows, under min_rows = 1, after `where` left out 100");
}

#[test]
fn a_file_that_cannot_be_read_again_fails_the_load_and_publishes_nothing() {
    let api = Api::new(ID, "[]");
    let failed = load(&api, r#"[{"id": 1}, {"id": 2}]"#, |reading| {
        let reread = |visit: Visit| {
            let _ = visit(Record::Row(Row { cells: vec![Some(Value::Integer(1))], flags: Vec::new() }));
            Err("the disk failed".to_owned())
        };
        reading.records = Records::Streamed { count: 2, reread: Arc::new(reread) };
    });
    assert!(failed.unwrap_err().to_string().ends_with("/items a second time: the disk failed"));
    assert_eq!(api.project.last_run("status, (SELECT count(*) FROM shop.items)"), "failed|0");
    api.project.creel("load shop", 0).prints("2 inserted");
}
