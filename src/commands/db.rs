//! `creel db url` and `creel db stop`.

use anyhow::Result;
use creel_loader::cluster::Cluster;
use serde_json::json;

use crate::console::Console;
use crate::exit::Exit;
use crate::project;

pub async fn url(console: &Console) -> Result<Exit> {
    let url = project::database(&project::settings()?).await?;
    if url.has_password() {
        tracing::info!("the password is left out; give it to psql in PGPASSWORD or ~/.pgpass");
    }
    console.report(&[url.to_string()], &[json!({ "url": url.to_string() })])?;
    Ok(Exit::Success)
}

/// Stops the private Postgres even if an address is now given: a server of the user's own is never touched.
pub async fn stop(console: &Console) -> Result<Exit> {
    let stopped = Cluster::at(&project::settings()?.state_dir).stop().await?;
    let line = if stopped { "The private Postgres has stopped." } else { "No private Postgres is running here." };
    console.report(&[line.to_owned()], &[json!({ "stopped": stopped })])?;
    Ok(Exit::Success)
}
