//! The pages that are being parsed while earlier ones go to Postgres. They come out in the order that they went in.

use std::collections::VecDeque;
use std::sync::Arc;

use creel_shared::archive::{Archive, ArchiveError, PackedBody, on_a_core};
use creel_shared::reading::{Inherited, Reader, Reading};
use creel_shared::response::Fetch;
use tokio::task::JoinHandle;

use super::memo::Key;
use crate::loader::Context;
use crate::weight;

/// To wake a thread costs a good part of what it costs to parse a page, so pages travel in batches.
const BATCH_BYTES: u64 = 512 << 10;
const BATCH_LINES: usize = 128;
/// Enough for the cores to go on for as long as a COPY takes. Of large bodies or readings there are only the least.
const BATCHES: std::ops::RangeInclusive<usize> = 4..=20;
const MOST_BYTES: u64 = 12 << 20;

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
    async fn read(self, archive: Archive, reader: Arc<dyn Reader>) -> Pages {
        let unread = self.lines.iter().filter(|(_, _, task)| matches!(task, Task::Read(_)));
        let keys: Vec<_> = unread.filter_map(|(fetch, ..)| Some(&fetch.response()?.raw_key)).collect();
        let mut bodies = archive.packed_bodies(keys).await?.into_iter();
        let read = move || {
            let mut weight = 0;
            let page = |(fetch, key, task): (Fetch, _, _)| {
                let inherited = match task {
                    Task::Known(reading) => return Page { fetch, key, reading: Ok(reading) },
                    Task::Read(inherited) => inherited,
                };
                let body = fetch.response().and_then(|_| bodies.next()).map(PackedBody::unpack).transpose();
                let reading = body.map(|body| reader.read(&fetch, &body.unwrap_or_default(), &inherited));
                if let Ok(Reading::Ok(content)) = &reading {
                    weight += weight::of_content(content).unwrap_or(0) as u64;
                }
                Page { fetch, key, reading }
            };
            (self.lines.into_iter().map(page).collect(), weight)
        };
        on_a_core(read).await
    }
}

#[derive(Default)]
pub(super) struct Window {
    open: Batch,
    /// Each with the size of its bodies.
    sent: VecDeque<(JoinHandle<Pages>, u64)>,
    /// The memory that the readings of a recent batch took. Narrow rows take many times their bytes.
    weight: Option<u64>,
}

impl Window {
    pub fn push(&mut self, context: &Context, fetch: Fetch, key: Option<Key>, task: Task) {
        let open = &mut self.open;
        if let (Task::Read(_), Some(response)) = (&task, fetch.response()) {
            (open.reads, open.bytes) = (open.reads + 1, open.bytes + response.size);
        }
        open.lines.push((fetch, key, task));
        let has_its_reads = open.reads >= context.archive.reads_in_a_batch();
        if has_its_reads || open.bytes >= BATCH_BYTES || open.lines.len() >= BATCH_LINES {
            self.send(context);
        }
    }

    /// Starts on the pages that wait for their batch to fill.
    pub fn send(&mut self, Context { archive, reader, .. }: &Context) {
        let (bytes, batch) = (self.open.bytes, std::mem::take(&mut self.open));
        self.sent.push_back((tokio::spawn(batch.read(archive.clone(), reader.clone())), bytes));
    }

    pub fn is_full(&self) -> bool {
        let bytes = || self.sent.iter().map(|(_, bytes)| self.weight.unwrap_or(MOST_BYTES).max(*bytes)).sum::<u64>();
        self.sent.len() >= *BATCHES.end() || (self.sent.len() >= *BATCHES.start() && bytes() >= MOST_BYTES)
    }

    /// The oldest batch, if any was sent.
    pub async fn pop(&mut self) -> Result<Option<Vec<Page>>, ArchiveError> {
        let Some((task, _)) = self.sent.pop_front() else { return Ok(None) };
        let (pages, weight) = task.await??;
        self.weight = Some(weight.max(self.weight.unwrap_or(0) / 2));
        Ok(Some(pages))
    }
}
