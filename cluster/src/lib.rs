//! A command's work spread over machines. Temporal queues it, retries it, and notices dead workers.
//!
//! Any attempt at any task may die, or be paused and run beside its successor. The manifest's create-only names keep
//! two fetchers from recording one request, and [turns](creel_shared::turn) keep two publishers out of Postgres.
//!
//! This crate is internal to the `creel` binary. Its items may change in any release.
#![cfg(feature = "temporal")]
#![doc(hidden)]

mod client;
mod error;
mod jobs;
mod likeness;
mod protocol;
mod server;
mod transcript;
mod worker;
mod workflows;

pub use client::{Following, Request};
pub use error::ClusterError;
pub use likeness::Likeness;
pub use protocol::{Advance, Advanced, Command, Course, Fetched, RunOrder, Steps, Wish};
pub use transcript::{Line, Log, Transcript, is_transcribed, transcribing};
pub use worker::{Again, Lead, Parts, Project, Stages, Worker};
