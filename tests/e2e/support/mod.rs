//! What the tests share: a site on loopback, a project in a scratch folder, and a database for each test.

mod feed;
mod json_api;
mod postgres;
mod project;
mod recorder;
mod relay;
mod shop;
mod site;
mod standalone;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use feed::Feed;
pub use json_api::Api;
pub use postgres::{Session, postgres_program, postgres_programs};
#[cfg(feature = "service-tests")]
pub use project::forget_callers_bucket;
pub use project::{Outcome, Project, under_ulimits};
pub use recorder::{Answer, Recorder, Seen};
pub use relay::{Line, Relay};
pub use shop::Shop;
pub use site::Site;
pub use standalone::Standalone;

/// The tests are plain functions; sites and queries run here.
static RUNTIME: LazyLock<tokio::runtime::Runtime> = LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());

/// Waits for something that another process will bring about. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut has_happened: impl FnMut() -> bool) {
    let began = Instant::now();
    while !has_happened() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
