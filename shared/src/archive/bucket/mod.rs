//! A prefix in an S3, Google or Azure bucket.
//!
//! Nothing is read until the bucket has been seen to exist, and nothing is archived until it has been seen to
//! refuse a second write of one name. An object is durable when its write returns.

mod client;
mod inbox;
mod large;
mod refusal;
#[cfg(test)]
mod tests;
mod variables;

use std::fmt;
use std::time::Duration;

use bytes::Bytes;
use object_store::path::Path;
use object_store::{ListResult, ObjectStore, ObjectStoreExt, PutMode};
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::{Instant, sleep, timeout};

use self::client::Plan;
pub use self::inbox::{Inbox, InboxObject};
use self::refusal::Refusal;
use self::variables::Variables;
use super::ArchiveError;
use crate::project::BucketAddress;
use crate::text::root_cause;

/// At the start a failure is most likely a mistake, and the user is waiting to hear of it.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const FIRST_DEADLINE: Duration = Duration::from_secs(10);
/// Once the bucket has answered, a failure is most likely a hiccup, and giving up would end a run.
const PATIENCE: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// No source can have this name.
const PROBE: &str = ".create-only";
const PROBE_TEXT: &[u8] = b"creel writes this again to see that the store refuses to overwrite an object.\n";

pub(super) struct Bucket {
    client: Box<dyn ObjectStore>,
    shown: String,
    variables: Variables,
    /// A failure is kept too, so that the requests that waited for it do not each try again in turn.
    reached: OnceCell<Result<(), Refusal>>,
    refuses_overwrites: OnceCell<Result<(), Refusal>>,
    transfers: Semaphore,
}

impl Bucket {
    /// Sends no request.
    pub fn open(
        address: &BucketAddress,
        variables: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, ArchiveError> {
        let variables = Variables::of(address.cloud, variables);
        let unfit = |cause| ArchiveError::Setup { store: address.shown.clone(), cause };
        let plan = Plan::new(address, &variables).map_err(unfit)?;
        let client = plan.build(address).map_err(|error| {
            // The outer text names the file or setting, and the innermost says what is wrong with it.
            let (outer, inner) = (error.to_string(), root_cause(&error));
            unfit(variables.hide(&if outer.contains(&inner) { outer } else { format!("{outer}: {inner}") }))
        })?;
        Ok(Self::over(client, &address.shown, variables))
    }

    fn over(client: Box<dyn ObjectStore>, shown: &str, variables: Variables) -> Self {
        let (reached, refuses_overwrites) = Default::default();
        Self {
            client,
            shown: shown.to_owned(),
            variables,
            reached,
            refuses_overwrites,
            transfers: Semaphore::new(large::AT_ONCE),
        }
    }

    pub async fn get(&self, path: &Path) -> Result<Bytes, ArchiveError> {
        self.check_reached().await?;
        persist(PATIENCE, || self.read(path)).await.map_err(|refusal| self.read_failure(path, refusal))
    }

    pub async fn list(&self, path: &Path) -> Result<ListResult, ArchiveError> {
        self.check_reached().await?;
        persist(PATIENCE, || self.list_once(path)).await.map_err(|refusal| self.failure("list", path, &refusal))
    }

    pub async fn create(&self, path: &Path, bytes: Bytes) -> Result<(), ArchiveError> {
        self.check_writable().await?;
        persist(PATIENCE, || self.put_or_match(path, &bytes)).await.map_err(|refusal| self.write_failure(path, refusal))
    }

    /// Some servers ignore the condition on a write, and would let two writers replace each other's manifests.
    pub async fn check_writable(&self) -> Result<(), ArchiveError> {
        self.check_reached().await?;
        let probe = || async {
            let (path, text) = (Path::from(PROBE), Bytes::from_static(PROBE_TEXT));
            for _ in 0..2 {
                match persist(PATIENCE, || self.put(&path, &text)).await {
                    Err(Refusal::Taken) => return Ok(()),
                    created => created?,
                }
            }
            Err(Refusal::Final(
                "it overwrites an object when asked only to create it, so no archive is safe in it".into(),
            ))
        };
        self.usable(self.refuses_overwrites.get_or_init(probe).await)
    }

    /// A list, because a read's 404 need not say whether the object or the bucket is missing.
    async fn check_reached(&self) -> Result<(), ArchiveError> {
        let probe = || async {
            let path = Path::from(PROBE);
            let listed = timeout(FIRST_DEADLINE, persist(FIRST_PATIENCE, || self.list_once(&path))).await;
            let silent = |_| Refusal::Final(format!("it did not answer in {} s", FIRST_DEADLINE.as_secs()));
            listed.map_err(silent)?.map(drop)
        };
        self.usable(self.reached.get_or_init(probe).await)
    }

    /// A write whose answer was lost is tried again, and then finds its own bytes under the name.
    async fn put_or_match(&self, path: &Path, bytes: &Bytes) -> Result<(), Refusal> {
        match self.put(path, bytes).await {
            Err(Refusal::Taken) => match self.read(path).await {
                Ok(found) if found == bytes => Ok(()),
                Ok(_) => Err(Refusal::Taken),
                Err(Refusal::NoObject) => Err(Refusal::Passing("another write of that name is under way".into())),
                Err(refusal) => Err(refusal),
            },
            created => created,
        }
    }

    async fn put(&self, path: &Path, bytes: &Bytes) -> Result<(), Refusal> {
        Ok(self.client.put_opts(path, bytes.clone().into(), PutMode::Create.into()).await.map(drop)?)
    }

    async fn read(&self, path: &Path) -> Result<Bytes, Refusal> {
        Ok(self.client.get(path).await?.bytes().await?)
    }

    async fn list_once(&self, path: &Path) -> Result<ListResult, Refusal> {
        Ok(self.client.list_with_delimiter(Some(path)).await?)
    }

    fn usable(&self, probed: &Result<(), Refusal>) -> Result<(), ArchiveError> {
        let cause = |refusal: Refusal| self.variables.hide(refusal.cause());
        probed.clone().map_err(|refusal| ArchiveError::Unusable { store: self.shown.clone(), cause: cause(refusal) })
    }

    fn read_failure(&self, path: &Path, refusal: Refusal) -> ArchiveError {
        match refusal {
            Refusal::NoObject => ArchiveError::Missing { key: path.to_string() },
            refusal => self.failure("read", path, &refusal),
        }
    }

    fn write_failure(&self, path: &Path, refusal: Refusal) -> ArchiveError {
        match refusal {
            Refusal::Taken => ArchiveError::Exists { key: path.to_string() },
            refusal => self.failure("write", path, &refusal),
        }
    }

    fn failure(&self, action: &'static str, path: &Path, refusal: &Refusal) -> ArchiveError {
        ArchiveError::Store { action, key: path.to_string(), cause: self.variables.hide(refusal.cause()) }
    }
}

/// The client's own `Debug` would show its keys.
impl fmt::Debug for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Bucket").field(&self.shown).finish()
    }
}

/// Tries again after a passing failure, for as long as `patience`.
async fn persist<T, F>(patience: Duration, attempt: impl Fn() -> F) -> Result<T, Refusal>
where
    F: Future<Output = Result<T, Refusal>>,
{
    // Counted from the first failure, so that a request that timed out still gets another try.
    let (mut failing_since, mut pause) = (None, FIRST_PAUSE);
    loop {
        match attempt().await {
            Err(Refusal::Passing(_)) if failing_since.get_or_insert_with(Instant::now).elapsed() + pause < patience => {
                tracing::debug!(?pause, "retrying a request to the store");
            }
            outcome => return outcome,
        }
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
