//! How a turn of any kind ends. Each has a thread of its own, so that even a panic is only that turn's outcome.

use anyhow::anyhow;
use creel_fetcher::FetchError;
use creel_loader::LoadError;
use creel_loader::cluster::ClusterError;
use creel_shared::archive::ArchiveError;
use tokio::sync::oneshot;

use crate::exit::Exit;

/// As much as `creel run` has, on the main thread.
const STACK: usize = 8 << 20;

pub enum Outcome {
    /// Whatever became of the run, it has been told.
    Done,
    /// Another command holds the source of this name.
    Busy(String),
    /// The database or the store failed, and may soon be back.
    Outage(anyhow::Error),
    /// Trying again before the next time would only trouble the site.
    Failed(anyhow::Error),
}

impl Outcome {
    pub fn of(error: anyhow::Error, name: &str) -> Self {
        let of_store = match (error.downcast_ref(), error.downcast_ref()) {
            (Some(LoadError::Busy { .. }), _) => return Self::Busy(name.to_owned()),
            (Some(LoadError::Archive(error)), _) | (_, Some(FetchError::Archive(error))) => Some(error),
            _ => error.downcast_ref(),
        };
        let is_outage = error.is::<ClusterError>()
            || matches!(of_store, Some(ArchiveError::Unusable { .. } | ArchiveError::Store { .. }))
            || matches!(
                error.downcast_ref(),
                Some(
                    LoadError::Connect { .. }
                        | LoadError::Unsuitable { .. }
                        | LoadError::Database { .. }
                        | LoadError::Table { .. }
                )
            );
        match is_outage {
            true => Self::Outage(error.context(format!("{name} will be tried again"))),
            false => Self::Failed(error.context(format!("{name} waits for its next time"))),
        }
    }

    pub fn tell(self, is_news: bool) {
        match self {
            Self::Failed(error) => drop(Exit::report(&error)),
            Self::Outage(error) if is_news => drop(Exit::report(&error)),
            Self::Busy(name) if is_news => tracing::warn!("{name} is held by another command, and waits for it"),
            Self::Done | Self::Outage(_) | Self::Busy(_) => {}
        }
    }
}

pub fn on_its_own_thread(
    name: String,
    work: impl FnOnce() -> Outcome + Send + 'static,
) -> impl Future<Output = Outcome> {
    let (send, outcome) = oneshot::channel();
    let thread = std::thread::Builder::new().name(name.clone()).stack_size(STACK).spawn(|| drop(send.send(work())));
    async move {
        match (thread, outcome.await) {
            (_, Ok(outcome)) => outcome,
            (Ok(_), Err(_)) => Outcome::Failed(anyhow!("{name} waits for its next time: its run met a bug in creel")),
            (Err(error), _) => Outcome::Outage(anyhow!("{name} will be tried again: cannot start a thread: {error}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_its_turn_alone() {
        let outcome = on_its_own_thread("shop".to_owned(), || unreachable!("a bug")).await;
        assert!(matches!(outcome, Outcome::Failed(error) if error.to_string().starts_with("shop waits")));
    }
}
