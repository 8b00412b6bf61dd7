//! Parsing for a replay on another worker. Manifest lines go out and readings come back, both by Postgres, and the
//! bodies come from the store. Whatever goes wrong, the replay reads those pages itself, and meets any real fault there.

use std::error::Error;
use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use creel_loader::RemoteReader;
use creel_shared::archive::on_a_core;
use creel_shared::reading::{Inherited, Reading};
use creel_shared::response::Fetch;
use futures::future::BoxFuture;
use futures::{StreamExt, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};
use temporalio_client::{Client, WorkflowGetResultOptions, WorkflowStartOptions};

use super::Parts;
use super::attempt::{Again, Attempt};
use crate::jobs::Jobs;
use crate::protocol::{ParseOrder, Ticket};
use crate::workflows::{ParseWorkflow, WORKFLOW_TASK_TIMEOUT};

/// It also ends the parcels of a replay that has died.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// Of readings in one parcel, as text. Pages beyond it go back unread.
const MOST_BYTES: usize = 64 << 20;

type Failure = Box<dyn Error + Send + Sync>;

pub(super) struct Dispatcher {
    client: Client,
    queue: String,
    jobs: Jobs,
    ticket: Ticket,
    source: String,
    has_warned: AtomicBool,
}

impl Dispatcher {
    pub fn new(Attempt { shop, ticket, client, .. }: &Attempt, source: &str) -> Self {
        Self {
            client: client.clone(),
            queue: shop.worker.server.task_queue.clone(),
            jobs: shop.jobs.clone(),
            ticket: ticket.clone(),
            source: source.to_owned(),
            has_warned: AtomicBool::new(false),
        }
    }

    async fn dispatch(&self, pages: Vec<u8>) -> Result<Vec<Option<Reading>>, Failure> {
        let job = self.ticket.job;
        let parcel = self.jobs.send_parcel(job, pages).await?;
        let options = WorkflowStartOptions::new(self.queue.clone(), format!("creel-parse-{job}-{parcel}"))
            .execution_timeout(LONGEST_WAIT)
            .task_timeout(WORKFLOW_TASK_TIMEOUT);
        let order = ParseOrder { ticket: self.ticket.clone(), source: self.source.clone(), parcel };
        let started = self.client.start_workflow(ParseWorkflow::run, order, options.build()).await?;
        started.get_result(WorkflowGetResultOptions::default()).await?;
        let readings = self.jobs.collect_parcel(job, parcel).await?.ok_or("their readings are not in Postgres")?;
        on_a_core(move || unpack(&readings)).await?
    }
}

impl RemoteReader for Dispatcher {
    fn read<'a>(&'a self, pages: Vec<(&'a Fetch, &'a Inherited)>) -> BoxFuture<'a, Vec<Option<Reading>>> {
        Box::pin(async move {
            let read = async { self.dispatch(pack(&pages)?).await };
            read.await.unwrap_or_else(|error| {
                if !self.has_warned.swap(true, Ordering::Relaxed) {
                    tracing::warn!("{}: parsing some pages here, since no other worker did: {error}", self.source);
                }
                Vec::new()
            })
        })
    }
}

pub(super) async fn answer(attempt: Attempt, ParseOrder { ticket, source, parcel }: ParseOrder) -> Result<(), Again> {
    let jobs = &attempt.shop.jobs;
    let Some(pages) = jobs.parcel(ticket.job, parcel).await? else { return Ok(()) };
    let read = attempt.stop.run_until_cancelled(read_all(attempt.parts(&source)?, &pages)).await;
    match read.ok_or_else(Again::stopped)? {
        Ok(readings) => jobs.answer_parcel(ticket.job, parcel, readings).await?,
        Err(error) => tracing::warn!("{source}: a parcel of pages goes back unread: {error}"),
    }
    Ok(())
}

async fn read_all(Parts { archive, reader, .. }: &Parts, pages: &[u8]) -> Result<Vec<u8>, Failure> {
    let pages: Vec<(Fetch, Inherited)> = unpack(pages)?;
    let read = async |(fetch, inherited): (Fetch, Inherited)| {
        // A reading of more records than it holds cannot be serialized.
        to_raw_value(&archive.read_page(reader, &fetch, inherited).await.ok()?).ok()
    };
    let mut read = stream::iter(pages).map(read).buffered(archive.reads_in_flight());
    let (mut readings, mut bytes) = (Vec::<Option<Box<RawValue>>>::new(), 0);
    while let Some(reading) = read.next().await.filter(|_| bytes < MOST_BYTES) {
        bytes += reading.as_ref().map_or(0, |reading| reading.get().len());
        readings.push(reading);
    }
    tracing::debug!("parsed {} pages", readings.iter().flatten().count());
    pack(&readings)
}

fn pack(value: &impl Serialize) -> Result<Vec<u8>, Failure> {
    Ok(zstd::bulk::compress(&serde_json::to_vec(value)?, 1)?)
}

fn unpack<T: DeserializeOwned>(packed: &[u8]) -> Result<T, Failure> {
    let mut json = Vec::new();
    zstd::Decoder::with_buffer(packed)?.read_to_end(&mut json)?;
    Ok(serde_json::from_slice(&json)?)
}
