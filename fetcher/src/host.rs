//! One object for each host name, whatever the port. Nothing is sent to a host without a turn from it, so
//! retries and redirects spend the same rate and concurrency as first attempts, and obey the same pauses.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use creel_shared::project::FetchSettings;
use creel_shared::retry_after;
use reqwest::Client;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::client::Clients;
use crate::failure::Failure;
use crate::pace::{MOST_REFUSALS, Pace};
use crate::{SharedPace, SharedTurn};

const LONGEST_CRAWL_DELAY: Duration = Duration::from_secs(5 * 60);
/// How far ahead of its turn a request is made ready, so that a late timer costs no rate.
const LEAD: Duration = Duration::from_millis(20);

pub(crate) struct Host {
    name: String,
    clients: Arc<Clients>,
    permits: Semaphore,
    /// The lock is fair, so it serves waiters in order and only the first of them sleeps.
    queue: tokio::sync::Mutex<()>,
    /// Where requests wait that take a token at the last moment. The token's own request passes them.
    approach: tokio::sync::Mutex<()>,
    pace: Mutex<Pace>,
    shared_pace: Option<Arc<dyn SharedPace>>,
    /// Wakes that sleeper when it may be due sooner.
    hastened: Notify,
    max_retry_after: Duration,
    why_given_up: OnceLock<String>,
    given_up: CancellationToken,
}

/// The right to send one request now. It counts toward the host's concurrency until it is dropped.
pub(crate) struct Turn<'a> {
    pub client: &'a Client,
    host: &'a Host,
    is_first: bool,
    _permit: Option<SemaphorePermit<'a>>,
}

impl Host {
    pub fn new(
        name: &str,
        settings: &FetchSettings,
        clients: Arc<Clients>,
        shared_pace: Option<Arc<dyn SharedPace>>,
    ) -> Self {
        Self {
            name: name.to_owned(),
            clients,
            permits: Semaphore::new(settings.concurrency),
            queue: tokio::sync::Mutex::default(),
            approach: tokio::sync::Mutex::default(),
            pace: Mutex::new(Pace::new(settings.rate)),
            shared_pace,
            hastened: Notify::new(),
            max_retry_after: settings.max_retry_after,
            why_given_up: OnceLock::new(),
            given_up: CancellationToken::new(),
        }
    }

    /// Waits until `url` may be sent. Fails at once when the host is given up.
    pub async fn turn(&self, url: &Url) -> Result<Turn<'_>, Failure> {
        let turn = self.given_up.run_until_cancelled(self.wait_for_turn(url)).await;
        turn.ok_or_else(|| self.abandoned())
    }

    /// Waits until a turn is at hand, and keeps other callers back until the guard is dropped. It holds neither
    /// a permit nor the queue, so the caller may first send another request to this host.
    pub async fn approach(&self) -> Result<tokio::sync::MutexGuard<'_, ()>, Failure> {
        let wait = async {
            let next_in_line = self.approach.lock().await;
            drop(self.permits.acquire().await);
            loop {
                let now = Instant::now();
                let due = locked(&self.pace).due(now);
                if due <= now + LEAD {
                    return next_in_line;
                }
                let _ = tokio::time::timeout_at(due - LEAD, self.hastened.notified()).await;
            }
        };
        self.given_up.run_until_cancelled(wait).await.ok_or_else(|| self.abandoned())
    }

    fn abandoned(&self) -> Failure {
        Failure::lasting(self.why_given_up.get().cloned().unwrap_or_default())
    }

    async fn wait_for_turn(&self, url: &Url) -> Turn<'_> {
        // The permit comes first: requests that were paced and then waited for permits would leave in a burst.
        // Acquiring fails only on a closed semaphore, and this one is never closed.
        let permit = self.permits.acquire().await.ok();
        let asked = Instant::now();
        let _first_in_line = self.queue.lock().await;
        // The time is worked out afresh after each sleep, since the host may have asked for a pause meanwhile.
        loop {
            let shared = self.take_shared_turn(asked).await;
            let due = {
                let mut pace = locked(&self.pace);
                let (due, now) = (pace.due(asked), Instant::now());
                if due <= now && shared.is_ok() {
                    let (client, is_first) = (self.clients.route(url).0, pace.leave(due, now));
                    return Turn { client, host: self, is_first, _permit: permit };
                }
                due.max(now + shared.err().unwrap_or_default())
            };
            let _ = tokio::time::timeout_at(due, self.hastened.notified()).await;
        }
    }

    /// Other workers are asked only once the request is due here, so that no turn is taken and then not used.
    async fn take_shared_turn(&self, asked: Instant) -> Result<(), Duration> {
        let Some(shared_pace) = &self.shared_pace else { return Ok(()) };
        let gap = Some(locked(&self.pace)).filter(|pace| pace.due(asked) <= Instant::now()).map(|pace| pace.gap());
        match shared_pace.take(&self.name, gap.ok_or(Duration::ZERO)?).await {
            SharedTurn::Taken => Ok(()),
            SharedTurn::DueIn(wait) => Err(wait),
            SharedTurn::GivenUp(why) => {
                self.why_given_up.get_or_init(|| why);
                self.given_up.cancel();
                // That ends every wait for a turn, and so this one.
                std::future::pending().await
            }
        }
    }

    /// The pause before a retry, cut short if the host is given up.
    pub async fn rest(&self, pause: Duration) {
        let _ = tokio::time::timeout(pause, self.given_up.cancelled()).await;
    }

    pub fn obey_crawl_delay(&self, delay: Duration) {
        let mut pace = locked(&self.pace);
        if delay > LONGEST_CRAWL_DELAY.max(pace.least_gap()) {
            let why = format!("its robots.txt asks for {delay:.0?} between requests (Crawl-delay)");
            self.give_up(&why, "set `rate` at least that slow to go on");
        } else if delay > pace.least_gap() {
            tracing::info!("{}: robots.txt asks for {delay:?} between requests (Crawl-delay)", self.name);
            pace.slow_to(delay);
        }
    }

    pub fn served(&self) {
        if locked(&self.pace).served() {
            self.hastened.notify_one();
        }
    }

    pub fn blocked(&self) {
        self.refused("a wall");
    }

    fn refused(&self, with: &str) {
        if locked(&self.pace).refused() {
            let why = format!("it refused {MOST_REFUSALS} requests in a row, the last with {with}");
            self.give_up(&why, "lower `rate` and run again later, or ask the site for access");
        }
    }

    fn pause(&self, pause: Duration) {
        if pause > self.max_retry_after {
            let why = format!("it asks for a pause of {pause:.0?} (Retry-After)");
            let advice = format!("run again later, or raise `max_retry_after` from {:?}", self.max_retry_after);
            return self.give_up(&why, &advice);
        }
        tracing::debug!("{}: pausing for {pause:?} (Retry-After)", self.name);
        locked(&self.pace).pause_until(Instant::now() + pause);
        self.shared_pace.iter().for_each(|shared_pace| shared_pace.pause(&self.name, pause));
    }

    fn give_up(&self, why: &str, advice: &str) {
        let reason = format!("gave up on {}: {why}", self.name);
        if self.why_given_up.set(reason.clone()).is_ok() {
            tracing::warn!("{reason}; {advice}");
            self.shared_pace.iter().for_each(|shared_pace| shared_pace.give_up(&self.name, &reason));
            self.given_up.cancel();
        }
    }
}

impl Turn<'_> {
    /// Tells the host of an answer as soon as its head is in, so that no further request slips out.
    pub fn answered(&self, response: &reqwest::Response) {
        let status = response.status().as_u16();
        if let (429 | 503, Some(pause)) = (status, retry_after::asked(response.headers(), SystemTime::now())) {
            self.host.pause(pause);
        }
        if status == 429 {
            self.host.refused("status 429");
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.is_first {
            locked(&self.host.pace).first_request_ended(Instant::now());
            self.host.hastened.notify_one();
        }
    }
}

/// Nothing that is guarded here can be left half changed, so a panic elsewhere need not spread.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
