//! A run's manifest, decoded on another thread while earlier lines are staged.

use creel_shared::archive::{Archive, ArchiveError};
use creel_shared::response::Fetch;
use creel_shared::run_id::RunId;
use futures::{StreamExt, stream};
use tokio::sync::mpsc;

/// Each is up to a thousand lines.
const MOST_WAITING: usize = 3;

/// Dropping it stops the reading.
pub(super) struct Segments {
    left: u32,
    decoded: mpsc::Receiver<Result<Vec<Fetch>, ArchiveError>>,
}

impl Segments {
    pub fn start(archive: &Archive, run: RunId, count: u32) -> Self {
        let ((sender, decoded), archive) = (mpsc::channel(MOST_WAITING), archive.clone());
        tokio::spawn(async move {
            let numbers = stream::iter(1..=count);
            let mut segments =
                numbers.map(|number| archive.segment(run, number)).buffered(archive.segments_in_flight());
            while let Some(segment) = segments.next().await {
                if sender.send(segment).await.is_err() {
                    break;
                }
            }
        });
        Self { left: count, decoded }
    }

    pub async fn next(&mut self) -> Option<Result<Vec<Fetch>, ArchiveError>> {
        self.left = self.left.checked_sub(1)?;
        let stopped = || Err(ArchiveError::NoThreads { cause: "the reading of a manifest stopped".to_owned() });
        Some(self.decoded.recv().await.unwrap_or_else(stopped))
    }
}
