//! WARC bytes built here, imported into a scratch archive.

mod bodies;
mod damage;
mod revisits;
mod round_trip;
mod runs;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use futures::TryStreamExt;
use tempfile::TempDir;

use super::{Import, ImportedRun, Survey, WarcError};
use crate::archive::Archive;
use crate::project::Source;
use crate::response::{Fetch, Outcome};

const SOURCE: &str = r#"
[fetch]
max_body = "4KiB"
[pages.item]
start = ["http://shop.example/"]
match = "/item"
[tables.items]
page = "item"
key = ["name"]
[tables.items.columns]
name = { css = "h1" }
"#;

struct Scene {
    folder: TempDir,
    archive: Archive,
    source: Source,
}

impl Scene {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let archive = Archive::open(&folder.path().join("raw"), "shop").unwrap();
        Self { folder, archive, source: Source::read("shop", "sources/shop.toml", SOURCE.as_bytes()).unwrap() }
    }

    async fn with(records: &[Vec<u8>]) -> Self {
        let scene = Self::new();
        scene.import(&[&records.concat()]).await.unwrap();
        scene
    }

    /// The files are called `0.warc`, `1.warc` and so on.
    async fn survey(&self, files: &[&[u8]]) -> Result<Survey, WarcError> {
        let write = |(number, bytes)| {
            let path = self.folder.path().join(format!("{number}.warc"));
            std::fs::write(&path, bytes).unwrap();
            path
        };
        Survey::of(files.iter().enumerate().map(write).collect(), self.source.fetch.max_body).await
    }

    async fn write(&self, survey: &Survey) -> Result<Vec<ImportedRun>, WarcError> {
        let taken = self.archive.runs().await?.into_iter().collect();
        let (mut import, mut runs) = (Import::start(&self.archive, &self.source, survey, taken).await?, Vec::new());
        while let Some(run) = import.next_run().await? {
            runs.push(run);
        }
        Ok(runs)
    }

    async fn import(&self, files: &[&[u8]]) -> Result<Vec<ImportedRun>, WarcError> {
        self.write(&self.survey(files).await?).await
    }

    async fn lines(&self) -> Vec<Fetch> {
        let lines = self.archive.lines(self.archive.runs().await.unwrap());
        lines.map_ok(|(_, fetch)| fetch).try_collect().await.unwrap()
    }

    /// For each line, `STATUS BODY`, or `failed: REASON`.
    async fn outcomes(&self) -> Vec<String> {
        let mut outcomes = Vec::new();
        for fetch in self.lines().await {
            outcomes.push(match fetch.outcome {
                Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => format!("failed: {reason}"),
                Outcome::Response(response) => {
                    let body = self.archive.body(&response.raw_key).await.unwrap();
                    format!("{} {}", response.status, String::from_utf8_lossy(&body))
                }
            });
        }
        outcomes
    }
}

/// A record for `http://shop.example/PATH` at a second of 2024's first minute. Each of `fields` is a line.
fn record(kind: &str, path: &str, second: u32, fields: &[&str], block: &[u8]) -> Vec<u8> {
    let fields: String = fields.iter().map(|field| format!("{field}\r\n")).collect();
    let header = format!(
        "WARC/1.0\r\nWARC-Type: {kind}\r\n{fields}WARC-Target-URI: <http://shop.example/{path}>\r\n\
         WARC-Date: 2024-01-01T00:00:{second:02}Z\r\nContent-Length: {}\r\n\r\n",
        block.len()
    );
    [header.as_bytes(), block, b"\r\n\r\n"].concat()
}

fn http(status: u16, headers: &[&str], payload: &[u8]) -> Vec<u8> {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    [format!("HTTP/1.1 {status} X\r\n{headers}\r\n").as_bytes(), payload].concat()
}

fn page(path: &str, second: u32, body: &str) -> Vec<u8> {
    record("response", path, second, &[], &http(200, &[], body.as_bytes()))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
