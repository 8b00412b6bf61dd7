//! `creel ack`.

use anyhow::Result;
use creel_monitor::alerts::{self, Acknowledged};
use creel_shared::archive::Decision;
use creel_shared::text::excerpt;

use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project;

#[derive(Debug, clap::Args)]
pub struct Ack {
    /// Its number, as the alert and `status` give it
    incident: String,
    /// What is being done, for the audit log
    #[arg(long)]
    note: Option<String>,
}

pub async fn run(console: &Console, Ack { incident, note }: Ack) -> Result<Exit> {
    let status = console.command("status");
    let unknown =
        || Usage(format!("no incident has the number {}; `{status}` shows the open ones", excerpt(&incident)));
    let id = incident.trim().trim_start_matches('#').parse().map_err(|_| unknown())?;
    let mut warehouse = project::warehouse(&project::settings()?).await?;
    let found = alerts::acknowledge(&mut warehouse.db, id, &Decision::user(), note.as_deref()).await?;
    let Acknowledged { record, is_news } = found.ok_or_else(unknown)?;
    let text = |column: &str| record[column].as_str().unwrap_or_default();
    let state = match (is_news, text("closed_at")) {
        (true, _) => "is acknowledged, and will not escalate".to_owned(),
        (false, "") => format!("was already acknowledged by {}", text("acked_by")),
        (false, _) => format!("is closed: {}", text("resolution")),
    };
    console.report(&[format!("incident {id} ({}: {}) {state}", text("source"), text("subject"))], &[&record])?;
    Ok(Exit::Success)
}
