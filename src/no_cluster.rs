//! What stands for `cluster/` in a build without that feature.

use std::num::NonZeroUsize;

use anyhow::Result;
use creel_derived::Layers;
use creel_loader::Reparse;
use creel_shared::steps::Backfill;

use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::{Project, Ready};
use crate::stop::Stop;

pub fn require() -> Result<()> {
    lacking().map(drop)
}

fn lacking() -> Result<Exit> {
    let how = "in creel's source folder, run `cargo install --locked --path . --features cluster`";
    Err(Usage(format!("this creel was built without the `cluster` feature, which works with Temporal; {how}")).into())
}

pub async fn run(_: &Console, _: &Stop, _: &Project, _: &Layers, _: Vec<(&Ready, Backfill)>) -> Result<Exit> {
    lacking()
}

pub async fn reparse(_: &Console, _: &Stop, _: &Project, _: &Ready, _: Reparse) -> Result<Exit> {
    lacking()
}

pub async fn work(_: &Stop, _: NonZeroUsize, _: Option<String>) -> Result<Exit> {
    lacking()
}

pub fn exit_of(_: &anyhow::Error) -> Option<Exit> {
    None
}
