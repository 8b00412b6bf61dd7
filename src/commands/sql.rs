//! `creel sql`.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use creel_loader::{Answer, Cell, Warehouse};
use creel_shared::text::counted;

use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project;

/// Rows that are aligned together. A longer result comes in several tables, so that memory stays bounded.
const ROWS_IN_A_TABLE: usize = 10_000;

pub async fn run(console: &Console, query: Option<String>) -> Result<Exit> {
    let settings = project::settings()?;
    let query = match query {
        Some(query) => query,
        None if std::io::stdin().is_terminal() => {
            let psql = format!("psql \"$({})\"", console.command("db url"));
            return Err(Usage(format!("give a query, or pipe one in; for a prompt, run {psql}")).into());
        }
        None => tokio::task::spawn_blocking(|| std::io::read_to_string(std::io::stdin()))
            .await?
            .context("cannot read the query")?,
    };
    if settings.database.is_none() && !project::is_here() {
        tracing::warn!("this folder has no sources, so its database is a new one; -C DIR points at a project");
    }
    let mut warehouse = Warehouse::connect(&project::database(&settings).await?).await?;
    let mut table = Pending::default();
    let print = |answer| {
        match answer {
            Answer::Row(cells) if console.json => console.json_line(&object(cells))?,
            Answer::Row(cells) => table.push(console, cells)?,
            Answer::Done { .. } if console.json => {}
            Answer::Done { rows } => {
                let printed = table.flush(console)?;
                console.line(&format!("({})", counted(rows.max(printed), "row")))?;
            }
        }
        anyhow::Ok(())
    };
    warehouse.query(query.trim_start_matches('\u{feff}'), print).await?;
    Ok(Exit::Success)
}

/// Columns may share a name, as two `count`s do, and an object's keys may not.
fn object(cells: Vec<Cell>) -> serde_json::Map<String, serde_json::Value> {
    let mut object = serde_json::Map::new();
    for Cell { column, json, .. } in cells {
        let mut names = std::iter::once(column.clone()).chain((2..).map(|nth| format!("{column}_{nth}")));
        let name = names.find(|name| !object.contains_key(name)).unwrap_or_default();
        object.insert(name, json);
    }
    object
}

#[derive(Default)]
struct Pending {
    columns: Vec<(String, bool)>,
    rows: Vec<Vec<String>>,
}

impl Pending {
    fn push(&mut self, console: &Console, cells: Vec<Cell>) -> Result<()> {
        if self.rows.is_empty() {
            self.columns = cells.iter().map(|cell| (cell.column.clone(), cell.is_number)).collect();
        }
        self.rows.push(cells.into_iter().map(|cell| cell.text.unwrap_or_default()).collect());
        if self.rows.len() == ROWS_IN_A_TABLE {
            self.flush(console)?;
        }
        Ok(())
    }

    fn flush(&mut self, console: &Console) -> Result<u64> {
        let rows = std::mem::take(&mut self.rows);
        if !rows.is_empty() {
            console.table(&self.columns, &rows)?;
        }
        Ok(rows.len() as u64)
    }
}
