//! Reading runs in a task of their own, so that one is parsed while Postgres settles the one before.

use std::time::Instant;

use creel_shared::archive::RunEnd;
use creel_shared::run_id::RunId;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::memo::Memo;
use super::read::{Losses, Staging};
use super::survey::end_of;
use crate::LoadError;
use crate::copy::{Batch, Sink};
use crate::db::{Db, Result};
use crate::loader::Context;
use crate::stage::{self, Stage};

/// How far a run may get before its turn, in batches of 1 MiB.
const MOST_WAITING: usize = 5;

pub(crate) enum End {
    Known(Box<RunEnd>),
    /// As the archive has it. A run that was left open is cut short, and with `close` that is stored.
    Stored {
        close: bool,
    },
}

/// A run that has been begun: its batches, and after the last of them the rest.
type Begun = (mpsc::Receiver<Batch>, oneshot::Receiver<Result<(Stage, RunEnd, Losses)>>);

/// Dropping it stops the reading.
pub(crate) struct Runs {
    pub losses: Losses,
    begun: mpsc::Receiver<Begun>,
    _task: StopsOnDrop,
}

struct StopsOnDrop(JoinHandle<()>);

impl Drop for StopsOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Runs {
    /// `have_rows` tells of the tables before the first run.
    pub fn start(context: &Context, runs: Vec<(RunId, End)>, have_rows: Vec<bool>) -> Self {
        // Only one run is begun before its turn.
        let (sender, begun) = mpsc::channel(1);
        let task = tokio::spawn(read_all(context.clone(), runs, have_rows, sender));
        Self { losses: Losses::default(), begun, _task: StopsOnDrop(task) }
    }

    /// Fills the staging tables with the next run. Its end is that of a run cut short if some of its manifest is lost.
    pub async fn stage_next(&mut self, db: &mut Db, context: &Context) -> Result<(Stage, RunEnd)> {
        let (began, stopped) = (Instant::now(), || LoadError::Reread {
            url: "the archive".to_owned(),
            cause: "its reader stopped".to_owned(),
        });
        let (mut batches, rest) = self.begun.recv().await.ok_or_else(stopped)?;
        stage::clear(db, &context.source).await?;
        while let Some(batch) = batches.recv().await {
            batch.send(db).await?;
        }
        let (mut stage, end, losses) = rest.await.map_err(|_| stopped())??;
        stage.began = began;
        self.losses.add(losses);
        Ok((stage, end))
    }
}

async fn read_all(context: Context, runs: Vec<(RunId, End)>, mut have_rows: Vec<bool>, begun: mpsc::Sender<Begun>) {
    let (mut memo, mut runs) = (Memo::default(), runs.into_iter());
    while let Some((run, end)) = runs.next() {
        let ((queue, batches), (sender, rest)) = (mpsc::channel(MOST_WAITING), oneshot::channel());
        if begun.send((batches, rest)).await.is_err() {
            return;
        }
        let read = async {
            let mut end = match end {
                End::Known(end) => *end,
                End::Stored { close } => end_of(&context, run, close).await?,
            };
            let mut staging = Staging {
                out: Sink::Queue(queue),
                context: &context,
                stage: Stage::new(&context.source, run, &end.hosts, &have_rows),
                memo: &mut memo,
                is_last: runs.len() == 0,
                losses: Losses::default(),
                repeats: Default::default(),
            };
            staging.read(&mut end).await?;
            Ok((staging.stage, end, staging.losses))
        };
        let read = read.await;
        if read.is_err() | sender.send(read).is_err() {
            return;
        }
        have_rows.fill(true);
    }
}
