//! CPU-bound work, off the async threads, on one thread for each core.
//!
//! tokio's blocking pool would spread it over every thread that file I/O has started, and each of those
//! would then keep the memory of a parsed page.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use super::ArchiveError;

static CORES: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| Builder::new_multi_thread().thread_name("creel-core").build());

pub async fn on_a_core<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, ArchiveError> {
    let cores = CORES.as_ref().map_err(|error| ArchiveError::NoThreads { cause: error.to_string() })?;
    Ok(cores.spawn(async { work() }).await?)
}
