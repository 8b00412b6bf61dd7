//! How long one request may take: `timeout`, which starts again whenever its body has made real progress.
//! A large download so goes on, and a trickle ends.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::failure::Failure;

const PROGRESS: u64 = 256 << 10;
/// Text may pack to a sixteenth.
const PACKED_PROGRESS: u64 = PROGRESS / 16;

pub(super) struct Patience {
    timeout: Duration,
    since: Instant,
    /// How much of the body had come by then.
    size: u64,
}

impl Patience {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, since: Instant::now(), size: 0 }
    }

    pub fn note(&mut self, size: u64, is_packed: bool) {
        if size >= self.size + if is_packed { PACKED_PROGRESS } else { PROGRESS } {
            (self.since, self.size) = (Instant::now(), size);
        }
    }

    pub async fn wait<T>(&self, work: impl Future<Output = T>, has_answered: bool) -> Result<T, Failure> {
        timeout(self.timeout.saturating_sub(self.since.elapsed()), work).await.map_err(|_| match self.size {
            0 => Failure::timed_out(self.timeout, has_answered),
            size => Failure::stalled(self.timeout, size),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::time::sleep;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(30);

    #[tokio::test]
    async fn progress_renews_the_timeout_and_a_trickle_does_not() {
        let mut patience = Patience::new(TIMEOUT);
        patience.since -= TIMEOUT;
        patience.note(PROGRESS - 1, false);
        patience.note(PACKED_PROGRESS - 1, true);
        let failure = patience.wait(pending::<()>(), true).await.unwrap_err();
        assert_eq!(failure.reason, "the body did not finish within 30s (timeout)");

        patience.note(PACKED_PROGRESS, true);
        patience.wait(sleep(Duration::from_millis(5)), true).await.unwrap();

        patience.since -= TIMEOUT;
        patience.note(PACKED_PROGRESS + PROGRESS - 1, false);
        let failure = patience.wait(pending::<()>(), true).await.unwrap_err();
        assert_eq!(failure.reason, "the body stalled after 16 KiB: too little more came within 30s (timeout)");
    }
}
