//! Pages that are queries. Each slice is archived whole or not at all, and a run ends only with every slice in it,
//! or with a failed line in place of those that it lacks.

mod connection;
mod fault;
mod mysql;
mod postgres;
mod reader;
mod sql;

use std::borrow::Cow;

use creel_shared::payload::Payload;
use creel_shared::project::{Query, Source};
use creel_shared::query_rows::CONTENT_TYPE;
use creel_shared::response::{Fetch, Headers, Request, Via};
use creel_shared::secret::Vault;
use creel_shared::window::{Edge, Pass, Window};

use self::reader::{Place, Reader, Slice};
use crate::exchange::Received;
use crate::intake::{Delivery, Intake};
use crate::{FetchError, retry};

type Answer = Result<Received, String>;

/// Reads each query from the slice at which the run stands.
pub(crate) async fn take(intake: &Intake) -> Result<(), FetchError> {
    for (kind, page) in intake.visitor.source.pages.iter().enumerate() {
        if let Some(query) = &page.query {
            take_query(intake, kind, query).await?;
        }
    }
    Ok(())
}

async fn take_query(intake: &Intake, kind: usize, query: &Query) -> Result<(), FetchError> {
    let (visitor, source) = (&intake.visitor, &*intake.visitor.source);
    let mut reader = Reader::new(source, kind, query, &visitor.session.vault(), visitor.window.as_ref());
    let done: Vec<&Fetch> = intake.done.iter().filter(|fetch| source.kind_of(fetch) == Some(kind)).collect();
    let delivery = |reader: &Reader, number, result| {
        let via = if number == 1 { Via::Start } else { Via::Next };
        Delivery { page: kind, request: request(query, reader, number), via, result }
    };
    let mut number = done.len() + 1;
    let mut place = match done.last().map(|fetch| fetch.response()) {
        None => Some(reader.start()),
        Some(None) => None,
        // A key may be a masked value, so it is kept in the body and not in the manifest.
        Some(Some(response)) => match visitor.archive.payload(&response.raw_key).await {
            Ok(body) => Place::after(&body).map_err(FetchError::Body)?,
            Err(error) if error.is_loss() => {
                let lost = Err("the slice before it is lost, so its start is not known".to_owned());
                return intake.deliver(delivery(&reader, number, lost)).await.map(drop);
            }
            Err(error) => return Err(error.into()),
        },
    };
    let mut pauses = retry::pauses(source.fetch.retries);
    while let Some(at) = &place {
        let fault = match reader.slice(at, None).await {
            Ok(Slice { body, next }) => {
                // Even one that the parser refuses is followed by the rest, so that a mended parser has them all.
                intake.deliver(delivery(&reader, number, answer(body))).await?;
                (place, number, pauses) = (next, number + 1, retry::pauses(source.fetch.retries));
                continue;
            }
            Err(fault) => fault,
        };
        let (failed, pause) = (delivery(&reader, number, Err(fault.reason.clone())), pauses.next());
        match pause.filter(|_| fault.may_pass) {
            None if number == 1 => return intake.deliver(failed).await.map(drop),
            None => {
                intake.keep(failed).await?;
                return Err(FetchError::Slice { url: query.url.to_string(), number, reason: fault.reason });
            }
            Some(pause) => {
                tracing::debug!(url = %query.url, ?pause, "retrying: {}", fault.reason);
                intake.keep(failed).await?;
                tokio::time::sleep(pause).await;
            }
        }
    }
    reader.close().await;
    Ok(())
}

/// A query's first rows, in one attempt, with no end to its window.
pub(crate) async fn preview(
    source: &Source,
    kind: usize,
    query: &Query,
    vault: &Vault,
    rows: u64,
) -> (Request, Answer) {
    let window = source.sample_span().map(|span| Window {
        origin: span.edge(Edge::Start),
        span,
        pass: Pass::Full,
        is_early: false,
    });
    let mut reader = Reader::new(source, kind, query, vault, window.as_ref());
    let slice = reader.slice(&reader.start(), Some(rows)).await;
    reader.close().await;
    (request(query, &reader, 1), slice.map_err(|fault| fault.reason).and_then(|slice| answer(slice.body)))
}

fn request(query: &Query, reader: &Reader, slice: usize) -> Request {
    let (text, parameters) = reader.asked();
    let mut body = serde_json::json!({ "query": text, "parameters": parameters });
    if !query.slice_by.is_empty() {
        (body["slice_by"], body["slice"]) = (serde_json::json!(query.slice_by), slice.into());
    }
    Request { method: Cow::Borrowed("QUERY"), url: query.url.clone(), body: Some(body.to_string()) }
}

fn answer(body: Payload) -> Answer {
    Ok(Received { status: 200, headers: Headers::from_iter([("content-type", CONTENT_TYPE.as_bytes())]), body })
}
