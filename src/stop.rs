//! Ctrl-C and SIGTERM. The first asks for a clean stop; a second ends the process at once.

use anyhow::{Context, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::exit::Exit;

#[derive(Clone)]
pub struct Stop(pub CancellationToken);

impl Stop {
    pub fn on_signals() -> Result<Self> {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let stop = CancellationToken::new();
        let token = stop.clone();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    _ = interrupt.recv() => {}
                    _ = terminate.recv() => {}
                }
                if token.is_cancelled() {
                    std::process::exit(Exit::Failure.code().into());
                }
                token.cancel();
            }
        });
        Ok(Self(stop))
    }

    pub fn is_asked(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Ends the process on a signal. It is for work that leaves nothing to close, and may parse for long unpaused.
    pub async fn at_once<T>(&self, work: impl Future<Output = T>) -> T {
        let token = self.0.clone();
        tokio::spawn(async move {
            token.cancelled().await;
            std::process::exit(Exit::Failure.code().into());
        });
        work.await
    }

    /// Abandons `work` on a signal. Its connection must not be used again: closing it rolls the work back.
    pub async fn or<T, E: Into<anyhow::Error>>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T> {
        self.0.run_until_cancelled(work).await.context("interrupted")?.map_err(Into::into)
    }
}
