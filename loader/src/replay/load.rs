//! `load`: finding the first run that the tables do not yet reflect, and replaying from there.

use creel_shared::archive::Action;
use creel_shared::run_id::RunId;
use serde::Deserialize;

use super::rebuild::{Purpose, Refusal};
use super::runs::{End, Runs};
use super::survey::{KnownRun, survey};
use crate::db::Result;
use crate::error::LoadError;
use crate::layout::Layout;
use crate::ledger::{Ledger, Status};
use crate::loader::Loader;
use crate::publish::Closed;
use crate::report::RunReport;
use crate::schema;
use crate::sql::literal;
use crate::target::Target;

/// When a run that was held is judged again. It is only ever one that no published run follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rejudge {
    /// If the parser, the gates or the exemptions have changed since.
    IfChanged,
    /// The last run too, so that the user sees again why it is held.
    Last,
}

#[derive(Debug, Default)]
pub struct Loaded {
    /// The runs that were loaded or judged again, and any other whose status changed.
    pub reports: Vec<RunReport>,
    pub losses: Vec<String>,
    /// If this stands, nothing was loaded.
    pub refusal: Refusal,
}

impl Loader {
    /// Stores the decision to publish a run whatever the gates say. The next [`Loader::load`] applies it.
    pub async fn accept(&mut self, id: RunId, note: Option<String>) -> Result<()> {
        let runs = survey(&mut self.db, &self.context).await?;
        let refused = |why: String| Err(LoadError::NotHeld { run: id, why });
        let context = &mut self.context;
        match runs.iter().find(|run| run.id == id) {
            None => refused(format!("{} has no such run; `creel raw ls {0}` shows them", context.source.name)),
            Some(_) if context.decisions.accepted.contains(&id) => Ok(()),
            Some(run) => match run.status().filter(|_| run.judged_with().is_some()) {
                None | Some(Status::Held) => {
                    context.decisions.take(&context.archive, Action::Accept { runs: vec![id] }, note).await
                }
                Some(status) => refused(format!("its status is {status}, not held")),
            },
        }
    }

    /// Loads whatever is waiting, in fetch order. [`Loader::prepare_tables`] comes first.
    pub async fn load(&mut self, rejudge: Rejudge) -> Result<Loaded> {
        self.mark_abandoned_runs().await?;
        let runs = survey(&mut self.db, &self.context).await?;
        let unpublished_from = runs.iter().rposition(KnownRun::is_published).map_or(0, |last| last + 1);
        let fingerprint = self.context.fingerprint();
        let is_due = |(place, run): &(usize, &KnownRun)| {
            let is_held = run.status() == Some(Status::Held);
            let is_asked_for = is_held && rejudge == Rejudge::Last && place + 1 == runs.len();
            run.judged_with().is_none_or(|judged_with| *place >= unpublished_from && judged_with != fingerprint)
                || (is_held && self.context.decisions.accepted.contains(&run.id))
                || is_asked_for
        };
        let first_due = runs.iter().enumerate().find(is_due).map(|(place, _)| place);
        let keeps_past = Layout::all(&self.context.source).iter().all(Layout::keeps_past);
        let first_exempted = self.first_touched_by_exemptions(&runs, keeps_past).await?;

        let loaded = match first_due.into_iter().chain(first_exempted).min() {
            None => Loaded::default(),
            Some(first) if first >= unpublished_from => self.load_on_top(&runs[first..]).await?,
            Some(first) => {
                let rebuilt = self.rebuild(&runs, if keeps_past { first } else { 0 }, Purpose::Load).await?;
                let reports = if rebuilt.is_committed { rebuilt.reports } else { Vec::new() };
                Loaded { reports, losses: rebuilt.losses, refusal: rebuilt.refusal }
            }
        };
        self.context.decisions.mirror(&mut self.db, &self.context.source.name).await?;
        Ok(loaded)
    }

    async fn load_on_top(&mut self, runs: &[KnownRun]) -> Result<Loaded> {
        let Some(first) = runs.first() else { return Ok(Loaded::default()) };
        self.on_top = None;
        let source = self.context.source.clone();
        let tables = schema::inspect(&mut self.db, &source, false).await?;
        let mut target = Target::new(&mut self.db, Ledger::LIVE, &source.name, &tables, first.id).await?;
        let to_read = runs.iter().map(|run| (run.id, End::Stored { close: true })).collect();
        let mut staged = Runs::start(&self.context, to_read, target.have_rows(&mut self.db).await?);
        let mut reports = Vec::new();
        for run in runs {
            let Self { db, context, .. } = self;
            let settled = async {
                let (stage, end) = staged.stage_next(db, context).await?;
                Closed::new(db, stage, &end).await?.settle(db, context, &mut target, &|_| false).await
            };
            match settled.await {
                Ok(report) => reports.push(report),
                Err(error) => {
                    self.record_failure(Some(run.id), "publish", &error.to_string()).await;
                    return Err(error);
                }
            }
        }
        Ok(Loaded { reports, losses: staged.losses.messages(), refusal: Refusal::default() })
    }

    /// The first run that an exemption not yet applied can change: one with a row that will now load, or
    /// one that the reject helped to hold. Runs that another parser published are left for `reparse`.
    async fn first_touched_by_exemptions(&mut self, runs: &[KnownRun], keeps_past: bool) -> Result<Option<usize>> {
        #[derive(Deserialize)]
        struct Span {
            first: RunId,
            last: RunId,
            will_load: bool,
        }
        let context = &self.context;
        let reachable_from = runs.iter().rposition(|run| run.is_outdated(context)).map_or(0, |last| last + 1);
        if context.decisions.exempted.is_empty() || (reachable_from > 0 && !keeps_past) {
            return Ok(None);
        }
        let sql = format!(
            "SELECT min(run_id) AS first, max(last_run_id) AS last, reason = 'RULE' AS will_load FROM creel.rejects
             WHERE status <> 'exempted' AND id IN (SELECT jsonb_object_keys({}::jsonb)) GROUP BY 3",
            literal(serde_json::to_string(&context.decisions.exempted)?),
        );
        let spans: Vec<Span> = self.db.records(&sql).await?;
        let is_touched = |run: &KnownRun| {
            let is_held = run.status() == Some(Status::Held);
            spans.iter().any(|span| (span.first..=span.last).contains(&run.id) && (span.will_load || is_held))
        };
        Ok(runs.iter().enumerate().skip(reachable_from).find(|(_, run)| is_touched(run)).map(|(place, _)| place))
    }
}
