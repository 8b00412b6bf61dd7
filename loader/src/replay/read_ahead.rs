//! The pages that are being parsed while earlier ones go to Postgres. They come out in the order that they went in.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;

use creel_shared::archive::{Archive, ArchiveError, PackedBody, on_a_core};
use creel_shared::reading::{Inherited, Reader, Reading};
use creel_shared::response::Fetch;
use tokio::task::JoinHandle;

use super::memo::Key;
use super::remote::{self, RemoteReader};
use crate::loader::Context;
use crate::weight;

/// When a batch is sent, and how many are under way.
struct Limits {
    reads: usize,
    bytes: u64,
    lines: usize,
    /// Of large bodies or readings there are only the least.
    batches: RangeInclusive<usize>,
    memory: u64,
}

impl Limits {
    fn of(context: &Context) -> Self {
        match context.remote {
            // To wake a thread costs a good part of what it costs to parse a page, so pages travel in batches.
            // There are enough for the cores to go on for as long as a COPY takes.
            None => {
                let reads = context.archive.reads_in_a_batch();
                Self { reads, bytes: 512 << 10, lines: 128, batches: 4..=20, memory: 12 << 20 }
            }
            // To hand a batch to another machine takes about as long as to parse a hundred pages.
            Some(_) => Self { reads: 256, bytes: 16 << 20, lines: 4096, batches: 4..=32, memory: 128 << 20 },
        }
    }
}

/// Fewer are parsed here in the time that it takes to hand them over.
const FEWEST_SENT: usize = 16;

pub(super) struct Page {
    pub fetch: Fetch,
    pub key: Option<Key>,
    pub reading: Result<Reading, ArchiveError>,
}

/// With the weight of their new readings.
type Pages = Result<(Vec<Page>, u64), ArchiveError>;

pub(super) enum Task {
    Known(Reading),
    Read(Inherited),
}

#[derive(Default)]
struct Batch {
    lines: Vec<(Fetch, Option<Key>, Task)>,
    /// The number and size of the bodies to read.
    reads: usize,
    bytes: u64,
}

impl Batch {
    /// Gives the weight of the readings that came back.
    async fn read_on(&mut self, remote: &dyn RemoteReader) -> u64 {
        let to_send = self.lines.iter().enumerate().filter_map(|(place, (fetch, _, task))| match task {
            Task::Read(inherited) if remote::is_worth_sending(fetch) => Some((place, (fetch, inherited))),
            _ => None,
        });
        let (places, pages): (Vec<_>, Vec<_>) = to_send.unzip();
        let readings = if pages.len() < FEWEST_SENT { Vec::new() } else { remote.read(pages).await };
        let mut weight = 0;
        for (place, reading) in places.into_iter().zip(readings).filter_map(|(place, read)| Some((place, read?))) {
            weight += weight_of(&reading);
            self.lines[place].2 = Task::Known(reading);
        }
        weight
    }

    async fn read(mut self, archive: Archive, reader: Arc<dyn Reader>, remote: Option<Arc<dyn RemoteReader>>) -> Pages {
        let mut weight = match remote {
            Some(remote) => self.read_on(&*remote).await,
            None => 0,
        };
        let unread = self.lines.iter().filter(|(_, _, task)| matches!(task, Task::Read(_)));
        let keys: Vec<_> = unread.filter_map(|(fetch, ..)| Some(&fetch.response()?.raw_key)).collect();
        let mut bodies = archive.packed_bodies(keys).await?.into_iter();
        let read = move || {
            let page = |(fetch, key, task): (Fetch, _, _)| {
                let inherited = match task {
                    Task::Known(reading) => return Page { fetch, key, reading: Ok(reading) },
                    Task::Read(inherited) => inherited,
                };
                let body = fetch.response().and_then(|_| bodies.next()).map(PackedBody::unpack).transpose();
                let reading = body.map(|body| reader.read(&fetch, &body.unwrap_or_default(), &inherited));
                weight += reading.as_ref().map_or(0, weight_of);
                Page { fetch, key, reading }
            };
            (self.lines.into_iter().map(page).collect(), weight)
        };
        on_a_core(read).await
    }
}

fn weight_of(reading: &Reading) -> u64 {
    let Reading::Ok(content) = reading else { return 0 };
    weight::of_content(content).unwrap_or(0) as u64
}

pub(super) struct ReadAhead {
    limits: Limits,
    open: Batch,
    /// Each with the size of the bodies that it holds here.
    sent: VecDeque<(JoinHandle<Pages>, u64)>,
    /// The memory that the readings of a recent batch took. Narrow rows take many times their bytes.
    weight: Option<u64>,
}

impl ReadAhead {
    pub fn new(context: &Context) -> Self {
        Self { limits: Limits::of(context), open: Batch::default(), sent: VecDeque::new(), weight: None }
    }

    pub fn push(&mut self, context: &Context, fetch: Fetch, key: Option<Key>, task: Task) {
        let Self { open, limits, .. } = self;
        if let (Task::Read(_), Some(response)) = (&task, fetch.response()) {
            (open.reads, open.bytes) = (open.reads + 1, open.bytes + response.size);
        }
        open.lines.push((fetch, key, task));
        if open.reads >= limits.reads || open.bytes >= limits.bytes || open.lines.len() >= limits.lines {
            self.send(context);
        }
    }

    /// Starts on the pages that wait for their batch to fill.
    pub fn send(&mut self, Context { archive, reader, remote, .. }: &Context) {
        let batch = std::mem::take(&mut self.open);
        let bytes = if remote.is_some() && batch.reads >= FEWEST_SENT { 0 } else { batch.bytes };
        self.sent.push_back((tokio::spawn(batch.read(archive.clone(), reader.clone(), remote.clone())), bytes));
    }

    pub fn is_full(&self) -> bool {
        let Limits { batches, memory, .. } = &self.limits;
        let bytes = || self.sent.iter().map(|(_, bytes)| self.weight.unwrap_or(*memory).max(*bytes)).sum::<u64>();
        self.sent.len() >= *batches.end() || (self.sent.len() >= *batches.start() && bytes() >= *memory)
    }

    /// The oldest batch, if any was sent.
    pub async fn pop(&mut self) -> Result<Option<Vec<Page>>, ArchiveError> {
        let Some((task, _)) = self.sent.pop_front() else { return Ok(None) };
        let (pages, weight) = task.await??;
        self.weight = Some(weight.max(self.weight.unwrap_or(0) / 2));
        Ok(Some(pages))
    }
}
