//! Where the work on each body of a fetch is done.
//!
//! It belongs on a core, where it cannot hold up timers and sockets. But at thousands of small pages a second, passing
//! each to another thread and back takes a tenth of the whole. So while jobs prove short and come close together, the
//! caller's thread does them. One that turns out long sends the next ones back to the cores.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{ArchiveError, on_a_core};

const LARGEST_BODY: u64 = 256 << 10;
/// The longest job, and the longest pause between two.
const SHORT: Duration = Duration::from_millis(3);

/// Watches one kind of job.
#[derive(Debug, Default)]
pub struct Rush {
    /// When the last job ended, if it was short.
    last_end: Mutex<Option<Instant>>,
}

impl Rush {
    /// Does `work` on a body of this size, and tells it whether it is part of a rush.
    pub async fn run<T: Send + 'static>(
        &self,
        size: u64,
        work: impl FnOnce(bool) -> T + Send + 'static,
    ) -> Result<T, ArchiveError> {
        let is_rushed = self.is_on(size, Instant::now());
        let timed = move || (Instant::now(), work(is_rushed), Instant::now());
        let (start, result, end) = if is_rushed { timed() } else { on_a_core(timed).await? };
        self.note(start, end);
        Ok(result)
    }

    fn is_on(&self, size: u64, now: Instant) -> bool {
        size <= LARGEST_BODY && self.last_end().is_some_and(|end| now.duration_since(end) < SHORT)
    }

    fn note(&self, start: Instant, end: Instant) {
        *self.last_end() = Some(end).filter(|end| end.duration_since(start) < SHORT);
    }

    fn last_end(&self) -> MutexGuard<'_, Option<Instant>> {
        self.last_end.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn only_a_small_body_soon_after_a_short_job_is_rushed() {
        let (rush, start) = (Rush::default(), Instant::now());
        assert!(!rush.is_on(1, start));
        rush.note(start, start);
        assert!(rush.is_on(LARGEST_BODY, start + SHORT / 2));
        assert!(!rush.is_on(LARGEST_BODY + 1, start) && !rush.is_on(1, start + SHORT));
        rush.note(start, start + SHORT);
        assert!(!rush.is_on(1, start + SHORT));
    }

    #[tokio::test]
    async fn a_long_job_sends_the_next_to_a_core() {
        let (rush, here) = (Rush::default(), thread::current().id());
        let long = move |is_rushed| {
            thread::sleep(SHORT);
            (is_rushed, thread::current().id() == here)
        };
        let never_late = Instant::now() + Duration::from_secs(3600);
        rush.note(never_late, never_late);
        assert_eq!(rush.run(1, long).await.unwrap(), (true, true));
        assert_eq!(rush.run(1, long).await.unwrap(), (false, false));
    }
}
