//! One round of sending to one channel. It is bounded in time, and an incident's letters never pass each other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use creel_shared::project::{Channel, Medium, Problem, Problems, Settings};
use creel_shared::response::now;
use tokio::time::{Instant, sleep, timeout_at};

use super::finding::one_line;
use super::message::Letter;
use super::{mail, slack, web};

const BUDGET: Duration = Duration::from_secs(10);
/// An attempt that is cut off may yet arrive, and would then come twice. So none begins later than this.
const LAST_START: Duration = Duration::from_secs(6);
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);
/// After a round that fails, a channel is left alone for this many times as long, or a run of many sources would wait
/// for it at each.
const REST: u32 = 9;
const REST_AFTER_A_REFUSAL: Duration = Duration::from_secs(60);

/// Until when this process leaves a channel or a letter alone, by its name or key.
fn resting() -> MutexGuard<'static, BTreeMap<String, Instant>> {
    static RESTING: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());
    RESTING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn rests(name: &str) -> bool {
    resting().get(name).is_some_and(|until| Instant::now() < *until)
}

/// Why a letter was not sent. No text in it has a secret, or any part of an address but its host.
pub(crate) enum Failure {
    /// The channel would take no other letter now either.
    Passing { why: String, retry_after: Option<Duration> },
    /// Asking again at once is of no use, though another letter may fare better.
    Refused(String),
}

impl Failure {
    pub fn passing(why: String) -> Self {
        Self::Passing { why, retry_after: None }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem.to_string())
    }
}

pub(super) struct Round<'a> {
    pub channel: &'a Channel,
    began: Instant,
    is_over: bool,
    /// The incidents that have a letter which could not be sent.
    blocked: BTreeSet<Option<i64>>,
}

impl<'a> Round<'a> {
    /// Nothing, while the channel rests.
    pub fn begin(channel: &'a Channel) -> Option<Self> {
        (!rests(&channel.name)).then(|| Self {
            channel,
            began: Instant::now(),
            is_over: false,
            blocked: BTreeSet::new(),
        })
    }

    pub async fn in_time<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        timeout_at(self.began + LAST_START, work).await.ok()
    }

    /// Takes the waiting letters in order. Gives whether this one was tried, and so has changed.
    pub async fn send(&mut self, letter: &mut Letter) -> bool {
        self.is_over |= self.began.elapsed() > LAST_START || letter.not_before.is_some_and(|time| now() < time);
        if self.is_over || self.blocked.contains(&letter.incident) || rests(&letter.key) {
            self.blocked.insert(letter.incident);
            return false;
        }
        let (why, rest) = match self.persist(letter).await {
            Ok(()) => {
                tracing::info!(channel = self.channel.name, "sent: {}", letter.field("title"));
                (letter.sent_at, letter.error) = (Some(now()), None);
                resting().remove(&letter.key);
                return true;
            }
            Err(Failure::Refused(why)) => (why, REST_AFTER_A_REFUSAL),
            Err(Failure::Passing { why, retry_after }) => {
                letter.not_before = retry_after.and_then(|wait| now().checked_add(wait.min(LONGEST_RETRY_AFTER)).ok());
                resting().insert(self.channel.name.clone(), Instant::now() + self.began.elapsed() * REST);
                self.is_over = true;
                (why, Duration::ZERO)
            }
        };
        let why = one_line(&why, 300);
        let is_first = resting().insert(letter.key.clone(), Instant::now() + rest).is_none();
        if self.blocked.is_empty() && is_first || letter.error.as_ref() != Some(&why) {
            tracing::warn!(channel = self.channel.name, "an alert could not be sent, and will be tried again: {why}");
        }
        self.blocked.insert(letter.incident);
        letter.error = Some(why);
        true
    }

    async fn persist(&self, letter: &Letter) -> Result<(), Failure> {
        let mut pauses = PAUSES.into_iter();
        loop {
            // Of a mail's exchange, lettre's own timeout covers only the connecting.
            let sent = timeout_at(self.began + BUDGET, attempt(self.channel, letter)).await;
            let sent = sent.unwrap_or_else(|_| Err(Failure::passing(format!("no answer within {BUDGET:?}"))));
            let (Err(Failure::Passing { retry_after, .. }), Some(pause)) = (&sent, pauses.next()) else { return sent };
            let pause = pause.max(retry_after.unwrap_or_default());
            if self.began.elapsed().saturating_add(pause) > LAST_START {
                return sent;
            }
            sleep(pause).await;
        }
    }
}

async fn attempt(channel: &Channel, letter: &Letter) -> Result<(), Failure> {
    let url = channel.url.reveal("")?;
    match &channel.medium {
        Medium::Webhook { headers } => web::post(url, web::headers(headers)?, &letter.key, &letter.message).await,
        Medium::Slack => web::post(url, Default::default(), &letter.key, &slack::body(letter.field("text"))).await,
        Medium::Email { from, to } => mail::send(&url, from, to, letter).await,
    }
}

/// Refuses the mail addresses that can never work, and gives what would stop a message on this machine.
pub fn vet(settings: &Settings) -> Result<Vec<Problem>, Problems> {
    let mut doubts = Vec::from_iter(settings.heartbeat.iter().filter_map(|url| url.reveal("source").err()));
    let mut mistakes = Vec::new();
    for channel in &settings.channels {
        doubts.extend(channel.url.reveal("").err());
        match &channel.medium {
            Medium::Webhook { headers } => doubts.extend(web::headers(headers).err()),
            Medium::Slack => {}
            Medium::Email { from, to } => {
                for text in to.iter().chain([from]) {
                    (if text.has_secrets() { &mut doubts } else { &mut mistakes }).extend(mail::mailbox(text).err());
                }
            }
        }
    }
    Problems(mistakes).or(doubts)
}
