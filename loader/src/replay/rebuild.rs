//! Replaying runs in a draft, and deciding whether it may replace the live tables.

use std::collections::BTreeMap;
use std::time::Instant;

use creel_shared::archive::{Action, Command};
use creel_shared::run_id::RunId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::difference::Difference;
use super::draft::{self, Origin};
use super::last_gate;
use super::read::Losses;
use super::runs::{End, Runs};
use super::survey::{KnownRun, end_of, survey};
use crate::db::{Db, Result};
use crate::gates::Trip;
use crate::ledger::{self, Judged, Ledger, RunRow, Status, Step};
use crate::loader::{Context, Loader};
use crate::publish::Closed;
use crate::report::RunReport;
use crate::schema::{self, Fitted};
use crate::sql::literal;
use crate::target::Target;

/// How many rows a draft may see replaced or removed between two vacuums.
const DEAD_ROWS: u64 = 200_000;

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub struct Reparse {
    /// Runs that had ended before this time are left as they are.
    pub start: Option<Timestamp>,
    pub dry_run: bool,
    pub accept: bool,
}

#[derive(Debug, Default)]
pub struct Rebuilt {
    /// The runs that were replayed, with their status by today's parser.
    pub runs: Vec<(RunId, Status)>,
    /// For `load`, the runs whose status is news. For `reparse`, the last run, whatever its status.
    pub reports: Vec<RunReport>,
    pub difference: Difference,
    /// By table, the new fields of the runs that had not been published before.
    pub new_fields: BTreeMap<String, Vec<String>>,
    /// What the archive has lost.
    pub losses: Vec<String>,
    /// Why the draft may not replace the live tables unless it is accepted.
    pub refusal: Refusal,
    pub is_committed: bool,
}

#[derive(Debug, Default)]
pub struct Refusal {
    /// The older run whose load called for the replay.
    pub waiting: Option<RunId>,
    /// Runs that are published, and that today's parser and gates would hold.
    pub held_now: Vec<RunId>,
    /// Why the first of them would be held.
    pub first_reason: Option<String>,
    /// When the run after the last of them began: a replay from then on would meet none.
    pub sound_from: Option<Timestamp>,
    /// The gates that the result as a whole trips against the live tables.
    pub trips: Vec<Trip>,
    /// Stored rows came from responses that the archive has lost.
    pub would_lose_rows: bool,
}

impl Refusal {
    pub fn is_gated(&self) -> bool {
        !self.held_now.is_empty() || !self.trips.is_empty()
    }

    pub fn stands(&self) -> bool {
        self.is_gated() || self.would_lose_rows
    }
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// To put an older run, or a decision about one, in its place.
    Load,
    Reparse(Reparse),
}

impl Loader {
    pub async fn reparse(&mut self, options: Reparse) -> Result<Rebuilt> {
        if !options.dry_run {
            self.mark_abandoned_runs().await?;
        }
        let runs = survey(&mut self.db, &self.context).await?;
        let mut first = 0;
        if let Some(start) = options.start {
            first = runs.len();
            for run in runs.iter().rev() {
                let has_ended_before = run.id.start() < start
                    && (!run.is_archived || end_of(&self.context, run.id, false).await?.finished_at < start);
                if has_ended_before {
                    break;
                }
                first -= 1;
            }
        }
        if first == runs.len() {
            return Ok(Rebuilt::default());
        }
        self.rebuild(&runs, first, Purpose::Reparse(options)).await
    }

    /// Replays `runs[first..]`, which is not empty, on top of what the earlier ones left.
    pub(super) async fn rebuild(&mut self, runs: &[KnownRun], first: usize, purpose: Purpose) -> Result<Rebuilt> {
        let began = Instant::now();
        self.on_top = None;
        let Self { db, context, .. } = self;
        let source = context.source.clone();
        let runs = &runs[first..];
        let from = runs.first().filter(|_| first > 0).map_or(Origin::Scratch, |run| Origin::Run(run.id));
        let tables = schema::inspect(db, &source, from == Origin::Scratch).await?;
        for table in &tables {
            if from != Origin::Scratch {
                table.require_fit()?;
            }
            table.check_views(db).await?;
        }

        let mut target = draft::create(db, context, &tables, from).await?;
        let mut rebuilt = Rebuilt::default();
        let (rows_read, losses) = replay(db, context, &mut target, runs, purpose, &mut rebuilt).await?;
        let options = match purpose {
            Purpose::Load => Reparse::default(),
            Purpose::Reparse(options) => options,
        };
        // With one parser throughout, a late run can only lead where loading in order would have.
        if matches!(purpose, Purpose::Reparse(_)) || runs.iter().any(|run| run.is_outdated(context)) {
            rebuilt.difference = Difference::find(db, &tables, from, options.dry_run).await?;
            rebuilt.refusal.trips = last_gate::judge(db, &source, &target, &rebuilt.difference).await?;
        }
        rebuilt.refusal.would_lose_rows =
            runs.iter().any(|run| run.is_published() && losses.runs.contains_key(&run.id))
                || has_rows_from_lost_bodies(db, &tables, &losses).await?;
        if matches!(purpose, Purpose::Load) {
            rebuilt.refusal.waiting = runs.iter().find(|run| run.judged_with().is_none()).map(|run| run.id);
        }
        rebuilt.losses = losses.messages();
        if options.dry_run || (rebuilt.refusal.stands() && !options.accept) {
            return Ok(rebuilt);
        }

        if rebuilt.refusal.stands() {
            let (action, note) = (Action::Accept { runs: rebuilt.refusal.held_now.clone() }, "reparse --accept");
            context.decisions.take(&context.archive, action, Some(note.to_owned())).await?;
        }
        db.begin().await?;
        let committed = async {
            draft::commit(db, context, &tables, from).await?;
            let rows = rebuilt.difference.tables.iter().map(|table| table.rows_after).sum();
            match purpose {
                Purpose::Load => Ok(()),
                Purpose::Reparse(_) => {
                    let step = Step::done("reparse", rows_read, rows, began.elapsed());
                    Ledger::LIVE.write_step(db, &source.name, None, step).await
                }
            }
        }
        .await;
        db.finish(committed).await?;
        rebuilt.is_committed = true;
        Ok(rebuilt)
    }
}

/// Settles each run in the draft, and gives the number of rows read and what was lost. A published run that
/// would now be held is published there all the same, so that the draft is what `--accept` would give.
async fn replay(
    db: &mut Db,
    context: &Context,
    target: &mut Target,
    runs: &[KnownRun],
    purpose: Purpose,
    rebuilt: &mut Rebuilt,
) -> Result<(u64, Losses)> {
    let is_dry = matches!(purpose, Purpose::Reparse(Reparse { dry_run: true, .. }));
    let archived = runs.iter().filter(|run| run.is_archived);
    let to_read = archived.map(|run| (run.id, End::Stored { close: !is_dry && run.judged_with().is_none() })).collect();
    let mut staged = Runs::start(context, to_read, target.have_rows(db).await?);
    let (mut rows_read, mut dead_rows) = (0, 0);
    for run in runs {
        if !run.is_archived {
            let error = format!("run {} is missing from the store", run.id);
            let row = RunRow::new(&context.source.name, run.id, Command::Run, run.id.start(), Status::Failed);
            target.ledger.write_run(db, row.with("error", &*error)).await?;
            staged.losses.runs.insert(run.id, error);
            continue;
        }
        // A run is closed before it is judged, so one that was judged and has no end has lost it.
        if run.judged_with().is_some() && context.archive.end(run.id).await?.is_none() {
            staged.losses.runs.insert(run.id, format!("the end.json of run {} is missing from the store", run.id));
        }
        let (stage, end) = staged.stage_next(db, context).await?;
        // A late run may give a later one a different past. That one is then held, as it would have been in order.
        let is_only_reordered = |report: &RunReport| {
            matches!(purpose, Purpose::Load)
                && !run.is_outdated(context)
                && report.trips.iter().all(|trip| trip.gate.looks_back())
        };
        let waiver = |report: &RunReport| run.is_published() && !is_only_reordered(report);
        let report = Closed::new(db, stage, &end).await?.settle(db, context, target, &waiver).await?;

        let was_waived = report.status.is_published() && !report.trips.is_empty();
        let is_accepted = context.decisions.accepted.contains(&run.id)
            && !(was_waived && run.is_outdated(context) && is_worse_than_accepted(db, context, &report).await?);
        let is_held_now = (was_waived && !is_accepted) || (run.is_published() && report.status == Status::Failed);
        let refusal = &mut rebuilt.refusal;
        if is_held_now {
            refusal.held_now.push(run.id);
            refusal.sound_from = None;
            let reason = || report.trips.last().map(Trip::to_string).or_else(|| report.error());
            refusal.first_reason = refusal.first_reason.take().or_else(reason);
        } else if !refusal.held_now.is_empty() {
            refusal.sound_from.get_or_insert(end.started_at);
        }

        let rows = report.rows();
        rows_read += rows.read;
        dead_rows += rows.updated + rows.deleted + rows.rejected;
        if dead_rows > DEAD_ROWS {
            draft::vacuum(db, target).await?;
            dead_rows = 0;
        }
        for (table, fields) in report.new_fields().filter(|_| !run.is_published()) {
            rebuilt.new_fields.entry(table.to_owned()).or_default().extend_from_slice(fields);
        }
        rebuilt.runs.push((run.id, report.status));
        match purpose {
            Purpose::Reparse(_) => rebuilt.reports = vec![report],
            Purpose::Load if run.judged_with().is_some() && run.status() == Some(report.status) => {}
            Purpose::Load => rebuilt.reports.push(report),
        }
    }
    Ok((rows_read, staged.losses))
}

/// An acceptance is for what its giver saw. Another parser may trip other gates, or read far fewer rows.
async fn is_worse_than_accepted(db: &mut Db, Context { source, .. }: &Context, report: &RunReport) -> Result<bool> {
    let is_worse = |before: &Judged| {
        let is_new = |trip: &Trip| trip.table == before.name && !before.tripped.contains(&trip.gate);
        let good_rows = report.tables.iter().find(|table| table.name == before.name).map(|table| table.fill.rows);
        let lost = before.good_rows.saturating_sub(good_rows.unwrap_or(before.good_rows));
        report.trips.iter().any(is_new) || source.gates.max_rejected.is_exceeded_by(lost, before.good_rows)
    };
    Ok(ledger::judged_tables(db, &source.name, report.id).await?.iter().any(is_worse))
}

/// Whether any stored version came from a body that can no longer be read.
async fn has_rows_from_lost_bodies(db: &mut Db, tables: &[Fitted<'_>], losses: &Losses) -> Result<bool> {
    if losses.bodies.is_empty() {
        return Ok(false);
    }
    let lost = format!("SELECT jsonb_object_keys({}::jsonb)", literal(serde_json::to_string(&losses.bodies)?));
    for table in tables {
        let live = table.layout.live();
        for (relation, name) in [(&table.current, &live.current), (&table.past, &live.past)] {
            if relation.as_ref().is_some_and(|relation| relation.type_of("_raw_key") == Some("text"))
                && db.exists(&format!("SELECT FROM {name} WHERE _raw_key IN ({lost})")).await?
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
