//! Writes the run's manifest from a task of its own, so that the crawl goes on during a sync.
//! Lines keep the order in which they are pushed, and none waits long to become durable.

use std::time::Duration;

use creel_shared::archive::{ArchiveError, ManifestWriter};
use creel_shared::response::Fetch;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::share::Division;
use crate::{Crawl, FetchError, Share};

/// About as much work as a kill can lose.
const SEGMENT_TIME: Duration = Duration::from_secs(2);
/// All shares of a run take turns at one sequence of names, so where they are many, each writes less often.
const MANY_SHARES: (u8, Duration) = (8, Duration::from_secs(5));
/// Enough to ride out a slow sync at thousands of pages a second, in a few megabytes.
const WAITING_LINES: usize = 4096;

pub(crate) struct Manifest {
    lines: mpsc::Sender<Fetch>,
    writer: JoinHandle<Result<u32, ArchiveError>>,
}

impl Manifest {
    /// Goes on after the `segments` that the crawl has restored.
    pub fn start(crawl: &Crawl, segments: u32, division: &Division) -> Self {
        let (mut writer, mut every) = (crawl.archive.manifest_writer_after(crawl.run, segments), SEGMENT_TIME);
        if crawl.share.is_some() {
            let division = division.clone();
            writer = writer.among_others(move |fetch| division.owns(fetch));
            every = if Share::count(&crawl.source) > MANY_SHARES.0 { MANY_SHARES.1 } else { every };
        }
        let (lines, waiting) = mpsc::channel(WAITING_LINES);
        Self { lines, writer: tokio::spawn(write(writer, waiting, every)) }
    }

    /// If the writer has failed, [`Manifest::close`] says why.
    pub async fn push(&mut self, fetch: Fetch) {
        let _ = self.lines.send(fetch).await;
    }

    pub async fn failed(&self) {
        self.lines.closed().await;
    }

    /// Makes every line durable, and gives the number of segments.
    pub async fn close(self) -> Result<u32, FetchError> {
        drop(self.lines);
        Ok(self.writer.await??)
    }
}

async fn write(
    mut writer: ManifestWriter,
    mut lines: mpsc::Receiver<Fetch>,
    every: Duration,
) -> Result<u32, ArchiveError> {
    let mut timer = tokio::time::interval(every);
    timer.reset();
    loop {
        tokio::select! {
            biased;
            _ = timer.tick() => {
                writer.close_segment().await?;
                // Counted from the end of the sync, or a slow disk would get a segment for every line.
                timer.reset();
            }
            line = lines.recv() => match line {
                Some(fetch) => writer.push(&fetch).await?,
                None => return writer.close_segment().await,
            },
        }
    }
}
