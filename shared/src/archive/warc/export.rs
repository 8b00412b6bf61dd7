//! The archive as WARC 1.1. Every manifest line leaves a record, and importing the file gives the same
//! responses in the same runs.

use std::io::{self, Write};
use std::pin::pin;

use futures::{TryStreamExt, future};
use jiff::Timestamp;
use url::Position::{AfterPort, AfterQuery, BeforeHost, BeforePath};

use super::WarcError;
use super::message::describes_wrapping;
use super::provenance::{FETCH_FIELD, HOP_FIELD, Provenance};
use super::writer::{Block, NewRecord, record_id};
use crate::archive::{Archive, on_a_core};
use crate::payload::Payload;
use crate::response::{Fetch, Outcome, Request, now};
use crate::run_id::RunId;

const SPECIFICATION: &str = "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/";

/// What to export, and how.
#[derive(Debug, Default)]
pub struct Export {
    pub runs: Vec<RunId>,
    /// A half-open window on the fetch time.
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub gzip: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Exported {
    pub runs: u64,
    pub responses: u64,
    /// Fetches with no response, which become `metadata` records.
    pub failures: u64,
}

impl Export {
    pub async fn write(&self, archive: &Archive, out: &mut impl Write) -> Result<Exported, WarcError> {
        self.warcinfo(&archive.source).and_then(|record| out.write_all(&record)).map_err(WarcError::Write)?;
        let is_within = |time| self.start.is_none_or(|start| start <= time) && self.end.is_none_or(|end| time < end);
        let lines =
            archive.lines(self.runs.clone()).try_filter(|(_, fetch)| future::ready(is_within(fetch.fetched_at)));
        let gzip = self.gzip;
        let packed = lines.map_ok(|(run, fetch)| async move {
            let key = fetch.response().map(|response| response.raw_key.clone());
            let line = Line { source: archive.source.to_string(), run, fetch, gzip };
            let records = match &key {
                Some(key) => archive.with_body(key, move |body| line.records(body)).await?,
                None => on_a_core(move || line.records(Payload::default())).await?,
            };
            Ok((run, key.is_some(), records))
        });
        // Half, since each waits as a whole unpacked record.
        let mut packed = pin!(packed.try_buffered(archive.reads_in_flight() / 2));
        let (mut exported, mut last_run) = (Exported::default(), None);
        while let Some((run, is_response, records)) = packed.try_next().await? {
            let written = records.and_then(|records| match records {
                Records::Made(bytes) => out.write_all(&bytes),
                Records::Large(line, body) => line.write(out, &body),
            });
            written.map_err(WarcError::Write)?;
            exported.runs += u64::from(last_run.replace(run) != Some(run));
            *(if is_response { &mut exported.responses } else { &mut exported.failures }) += 1;
        }
        out.flush().map_err(WarcError::Write)?;
        Ok(exported)
    }

    fn warcinfo(&self, source: &str) -> io::Result<Vec<u8>> {
        let (time, mut out) = (now(), Vec::new());
        let block = Block::Fields(&[
            ("software", concat!("creel/", env!("CARGO_PKG_VERSION"))),
            ("format", "WARC File Format 1.1"),
            ("conformsTo", SPECIFICATION),
            ("isPartOf", source),
            ("description", "Bodies are without their codings. Requests and redirects are rebuilt from a manifest."),
        ]);
        let id = record_id(&format!("{source} {time}"));
        NewRecord { kind: "warcinfo", id: &id, time, fields: &[], block }.write(&mut out, self.gzip)?;
        Ok(out)
    }
}

struct Line {
    source: String,
    run: RunId,
    fetch: Fetch,
    gzip: bool,
}

enum Records {
    Made(Vec<u8>),
    /// Too large to make ahead, so they are written as the body is read.
    Large(Box<Line>, Payload),
}

/// One request and its answer: a pair of records.
struct Exchange<'a> {
    id: &'a str,
    request: &'a Request,
    status: u16,
    headers: Vec<(&'a str, &'a str)>,
    body: &'a Payload,
    /// A field for the response record.
    mark: (&'a str, &'a str),
}

impl Line {
    fn records(self, body: Payload) -> io::Result<Records> {
        if body.held().is_none() {
            return Ok(Records::Large(Box::new(self), body));
        }
        let mut out = Vec::new();
        self.write(&mut out, &body).map(|()| Records::Made(out))
    }

    fn write(&self, out: &mut dyn Write, body: &Payload) -> io::Result<()> {
        let Self { source, run, fetch, .. } = self;
        let id = record_id(&format!("{source} {run} {}", serde_json::to_string(fetch)?));
        let mut request = fetch.request.clone();
        for (number, hop) in fetch.redirects.iter().enumerate() {
            let (hop_id, headers) = (record_id(&format!("{id} {number}")), vec![("location", hop.to.as_str())]);
            let (status, mark) = (hop.status, (HOP_FIELD, &*id));
            self.exchange(
                out,
                Exchange { id: &hop_id, request: &request, status, headers, body: &Payload::default(), mark },
            )?;
            request = match status {
                307 | 308 => Request { url: hop.to.clone(), ..request },
                _ => Request::get(hop.to.clone()),
            };
        }
        let provenance = Provenance::field(*run, fetch)?;
        let mark = (FETCH_FIELD, &*provenance);
        match &fetch.outcome {
            Outcome::Response(response) => {
                let headers = response.headers.iter().filter(|(name, _)| !describes_wrapping(name)).collect();
                let status = response.status;
                self.exchange(out, Exchange { id: &id, request: &request, status, headers, body, mark })?;
            }
            Outcome::Error(reason) | Outcome::Disallowed { reason, .. } => {
                let fields = &[("WARC-Target-URI", request.url.as_str()), mark];
                let block = Block::Fields(&[("fetchError", reason)]);
                NewRecord { kind: "metadata", id: &id, time: fetch.fetched_at, fields, block }.write(out, self.gzip)?;
            }
        }
        Ok(())
    }

    fn exchange(&self, out: &mut dyn Write, exchange: Exchange) -> io::Result<()> {
        let Exchange { id, request: Request { method, url, body: sent }, status, headers, body, mark } = exchange;
        let (time, target) = (self.fetch.fetched_at, ("WARC-Target-URI", url.as_str()));

        let length = sent.as_ref().map(|sent| sent.len().to_string());
        let mut sent_headers = vec![("host", &url[BeforeHost..AfterPort])];
        sent_headers.extend(length.as_deref().map(|length| ("content-length", length)));
        let mut fields = vec![target, ("WARC-Concurrent-To", id)];
        fields.extend(Some(mark).filter(|(name, _)| *name == HOP_FIELD));
        let first_line = &format!("{method} {} HTTP/1.1", &url[BeforePath..AfterQuery]);
        let block =
            Block::Http { first_line, headers: &sent_headers, payload: &sent.clone().unwrap_or_default().into() };
        let request_id = record_id(&format!("{id} request"));
        NewRecord { kind: "request", id: &request_id, time, fields: &fields, block }.write(out, self.gzip)?;

        let reason = http::StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
        let (first_line, length) = (&format!("HTTP/1.1 {status} {}", reason.unwrap_or("")), body.size().to_string());
        let headers = &[&headers[..], &[("content-length", &*length)]].concat();
        let block = Block::Http { first_line, headers, payload: body };
        NewRecord { kind: "response", id, time, fields: &[target, mark], block }.write(out, self.gzip)
    }
}
