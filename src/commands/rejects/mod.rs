//! `creel rejects`: the queue of rows that could not be loaded.

mod export;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use creel_loader::{QueuedReject, RejectFilter, RejectStatus, Rejudge, Warehouse};
use creel_shared::reading::Reason;
use creel_shared::text::{counted, excerpt, suggestion};
use strum::VariantNames;

use super::load;
use crate::console::Console;
use crate::exit::{Exit, Usage};
use crate::project::{self, Project};

/// How many rejects the table shows. `--json` and `export` give them all.
const LISTED: usize = 200;

#[derive(Debug, Subcommand)]
pub enum RejectsCommand {
    /// Show rejects: the pending ones, unless told otherwise
    List(Selection),
    /// Write rejects as CSV, one file for each reason
    Export {
        #[command(flatten)]
        selection: Selection,
        /// The folder to write to
        #[arg(short, long, value_name = "DIR", default_value = "rejects", visible_alias = "dir")]
        output: PathBuf,
    },
    /// Give rejects an owner
    Assign {
        #[command(flatten)]
        subjects: Subjects,
        #[arg(long, visible_alias = "to", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        owner: String,
    },
    /// Let rejects count toward no gate; a row that only breaks a rule loads, flagged
    Exempt(Subjects),
}

#[derive(Debug, Args)]
pub struct Selection {
    /// Only these sources, or these rejects
    #[arg(value_name = "SOURCE_OR_ID")]
    names: Vec<String>,
    #[arg(long, value_parser = PossibleValuesParser::new(RejectStatus::VARIANTS).try_map(|name| name.parse::<RejectStatus>()))]
    status: Option<RejectStatus>,
    /// Rejects of every status
    #[arg(long, conflicts_with = "status")]
    all: bool,
    #[arg(long)]
    table: Option<String>,
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(Reason::VARIANTS).try_map(|name| name.parse::<Reason>()))]
    reason: Option<Reason>,
    #[arg(long)]
    owner: Option<String>,
}

#[derive(Debug, Args)]
pub struct Subjects {
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
    /// Why, for the audit log
    #[arg(long)]
    note: Option<String>,
}

pub async fn run(console: &Console, command: RejectsCommand) -> Result<Exit> {
    let project = Project::open()?;
    let warehouse = || project::warehouse(&project.settings);
    match command {
        RejectsCommand::List(selection) => {
            let filter = selection.filter(&project)?;
            list(console, &mut warehouse().await?, &filter).await
        }
        RejectsCommand::Export { selection, output } => {
            let filter = selection.filter(&project)?;
            export::run(console, &mut warehouse().await?, &filter, &output).await
        }
        RejectsCommand::Assign { subjects, owner } => {
            decide(console, &project, &mut warehouse().await?, subjects, Some(owner)).await
        }
        RejectsCommand::Exempt(subjects) => decide(console, &project, &mut warehouse().await?, subjects, None).await,
    }
}

impl Selection {
    fn filter(self, project: &Project) -> Result<RejectFilter> {
        let Self { names, status, all, table, reason, owner } = self;
        let is_id = |name: &String| {
            name.strip_prefix('r')
                .is_some_and(|hex| hex.len() == 16 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        };
        let (ids, sources): (Vec<_>, Vec<_>) = names.into_iter().partition(is_id);
        for name in &sources {
            project.source(name)?;
        }
        let tables = || project.sources.iter().flat_map(|ready| &ready.source.tables).map(|table| &*table.name);
        if let Some(table) = table.as_ref().filter(|table| tables().all(|name| name != *table)) {
            return Err(Usage(format!("no table is called {}; {}", excerpt(table), suggestion(table, tables()))).into());
        }
        let status = status.or((!all && ids.is_empty()).then_some(RejectStatus::Pending));
        Ok(RejectFilter { ids, sources, status, table, reason, owner })
    }
}

async fn list(console: &Console, warehouse: &mut Warehouse, filter: &RejectFilter) -> Result<Exit> {
    let (mut rows, mut count) = (Vec::new(), 0_u64);
    let take = |reject: QueuedReject| {
        count += 1;
        if console.json {
            console.json_line(&reject)?;
        } else if rows.len() < LISTED {
            let QueuedReject { id, source, table_name, column_name, reason, raw_value, detail, url, .. } = reject;
            let (column, value) = (format!("{source}.{table_name}.{column_name}"), raw_value.as_deref().map(excerpt));
            let (status, owner) = (reject.status.to_string(), reject.owner.unwrap_or_default());
            rows.push(vec![id, column, reason, value.unwrap_or_default(), status, owner, url, detail]);
        }
        anyhow::Ok(())
    };
    warehouse.rejects(filter, take).await?;
    if !rows.is_empty() {
        let columns = ["id", "column", "reason", "value", "status", "owner", "url", "detail"];
        console.table(&columns.map(|name| (name.to_owned(), false)), &rows)?;
    }
    let noun = filter.status.map_or("reject".to_owned(), |status| format!("{status} reject"));
    let rest = if count > LISTED as u64 {
        format!("; the first {LISTED} are shown, and --json or `export` gives all")
    } else {
        String::new()
    };
    console.summary(&[format!("({}{rest})", counted(count, &noun))])?;
    Ok(Exit::Success)
}

/// Assigns rejects to an owner or, with none, exempts them.
async fn decide(
    console: &Console,
    project: &Project,
    warehouse: &mut Warehouse,
    Subjects { ids, note }: Subjects,
    owner: Option<String>,
) -> Result<Exit> {
    let mut by_source: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for reject in warehouse.rejects_by_id(&ids).await? {
        by_source.entry(reject.source).or_default().push(reject.id);
    }
    // Every lock is taken first, so that a busy source leaves nothing half decided.
    let mut locked = Vec::new();
    for (name, ids) in by_source {
        let ready = project.source(&name)?;
        locked.push((ready, project.loader(ready).await?, ids));
    }
    let mut exit = Exit::Success;
    for (ready, mut loader, ids) in locked {
        let (source, rejects) = (&ready.source, counted(ids.len(), "reject"));
        if let Some(owner) = &owner {
            loader.assign(ids, owner.clone(), note.clone()).await?;
            console.summary(&[format!("{}: {rejects} assigned to {owner}", source.name)])?;
            continue;
        }
        loader.prepare_tables().await?;
        loader.exempt(ids, note.clone()).await?;
        let loaded = load::with_progress(source, &mut loader, Rejudge::IfChanged).await?;
        crate::alerting::Watch::mended(&project.settings, source, &loaded.reports).await;
        let mut lines = vec![format!("{}: {rejects} exempted", source.name)];
        lines.extend(loaded.reports.iter().flat_map(|report| crate::summary::run::lines(source, report)));
        lines.extend(load::refresh_step(console));
        console.summary(&lines)?;
        load::warn_of_old_rows(console, source, &mut loader).await?;
        exit = exit.max(load::complain(console, source, &loaded.losses, &loaded.refusal));
    }
    console.report(&[], &warehouse.rejects_by_id(&ids).await?)?;
    Ok(exit)
}
