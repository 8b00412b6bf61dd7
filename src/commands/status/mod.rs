//! `creel status`. It exits 0 whenever it could look, whatever it saw.

mod screen;

use anyhow::Result;
use creel_derived::Layers;
use creel_loader::Warehouse;
use creel_loader::cluster::Cluster;
use creel_monitor::status::{Declared, Health};
use creel_shared::project::Settings;
use jiff::Timestamp;
use serde_json::Value;

use crate::console::Console;
use crate::exit::Exit;
use crate::project::{self, Project};

pub async fn run(console: &Console, names: &[String]) -> Result<Exit> {
    let (mut project, mut layers) = Project::with_layers()?;
    if !names.is_empty() {
        names.iter().try_for_each(|name| project.source(name).map(drop))?;
        project.sources.retain(|ready| names.contains(&ready.source.name));
        layers = Layers::default();
    }
    let health = health(warehouse(&project.settings).await?.as_mut(), &project, &layers).await?;
    console.report(&screen::lines(console, &health, names.is_empty()), &records(console, &health)?)?;
    Ok(Exit::Success)
}

/// The warehouse, to be read, if creel has made one. No private Postgres is made for the sake of looking.
pub(super) async fn warehouse(settings: &Settings) -> Result<Option<Warehouse>> {
    if settings.database.is_none() && !Cluster::at(&settings.state_dir).exists() {
        return Ok(None);
    }
    Ok(Warehouse::look(&project::database(settings).await?).await?)
}

pub(super) async fn health(warehouse: Option<&mut Warehouse>, project: &Project, layers: &Layers) -> Result<Health> {
    let readers = Vec::from_iter(project.sources.iter().map(|ready| ready.reader().ok()));
    let mut sources = Vec::new();
    for (ready, reader) in project.sources.iter().zip(&readers) {
        if reader.is_none() {
            tracing::warn!("without its `mask_key`, {} is not compared with its tables", ready.source.path);
        }
        sources.push(Declared { source: &ready.source, version: reader.as_ref().map(|reader| reader.version()) });
    }
    Ok(Health::of(warehouse.map(|warehouse| &mut warehouse.db), &sources, layers, Timestamp::now()).await?)
}

/// One for each source, then one for each derived table, with whole commands in `next`.
fn records(console: &Console, health: &Health) -> Result<Vec<Value>> {
    let mut records = Vec::new();
    for source in &health.sources {
        let mut record = serde_json::to_value(source)?;
        record["undelivered_alerts"] = health.undelivered_alerts.into();
        records.push(record);
    }
    for table in &health.derived {
        records.push(serde_json::to_value(table)?);
    }
    let troubles = records.iter_mut().filter_map(|record| record["troubles"].as_array_mut()).flatten();
    for next in troubles.filter_map(|trouble| trouble["next"].as_array_mut()).flatten() {
        *next = console.command(next.as_str().unwrap_or_default()).into();
    }
    Ok(records)
}
