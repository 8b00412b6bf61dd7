//! Requests in, responses out: the frontier, each host's pace, redirects and retries.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![doc(hidden)]

mod crawl;
mod error;
mod exchange;
mod failure;
mod frontier;
mod host;
mod manifest;
mod progress;
mod redirect;
mod retry;
mod visit;

pub use crawl::{Crawl, Crawled};
pub use error::FetchError;
pub use progress::Progress;
