//! Requests in, responses out: the frontier, each host's pace, redirects and retries.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![doc(hidden)]

mod address;
mod backlog;
mod client;
mod cookies;
mod crawl;
mod database;
mod discovery;
mod drops;
mod error;
mod exchange;
mod failure;
mod frontier;
mod host;
mod hosts;
mod intake;
mod login;
mod manifest;
mod outgoing;
mod pace;
mod progress;
mod reach;
mod redirect;
mod resume;
mod retry;
mod reuse;
mod robots;
mod session;
mod share;
mod single;
mod trust;
mod visit;

pub use crawl::{Crawl, Crawled};
pub use drops::Drops;
pub use error::FetchError;
pub use progress::Progress;
#[doc(hidden)]
pub use reach::Network;
#[doc(hidden)]
pub use robots::RobotsRules;
pub use share::{Share, SharedPace, SharedTurn};
pub use single::Single;
