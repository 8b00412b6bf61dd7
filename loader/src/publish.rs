//! Settling one staged run: one transaction that plans, judges, merges, and writes the ledger.
//!
//! Readers see all of a run or none of it.

use std::time::Instant;

use creel_shared::archive::{Command, Ending, RunEnd};
use creel_shared::project::Load;
use creel_shared::window::Pass;

use crate::coverage::Covered;
use crate::db::{Db, Result};
use crate::gates::{self, Evidence};
use crate::layout::Layout;
use crate::ledger::{Ledger, RunRow, Status, Step};
use crate::loader::Context;
use crate::merge::{Merge, Plan};
use crate::report::{Counts, RunReport, TableReport};
use crate::stage::Stage;
use crate::target::{Target, TargetTable};
use crate::{rejects, watermark};

/// Whether a run is published although gates have tripped, beyond the acceptances in the archive.
pub(crate) type Waiver<'a> = &'a (dyn Fn(&RunReport) -> bool + Sync);

/// A run whose staging is over.
pub(crate) struct Closed<'a> {
    pub stage: Stage,
    pub end: &'a RunEnd,
    covered: Covered,
}

impl<'a> Closed<'a> {
    pub async fn new(db: &mut Db, mut stage: Stage, end: &'a RunEnd) -> Result<Self> {
        let covered = stage.finish(db, end.ending).await?;
        Ok(Self { stage, end, covered })
    }

    /// What is known before any gate is judged, with `status` unless there is nothing to publish.
    pub fn report(&self, status: Status) -> RunReport {
        let report = RunReport {
            id: self.stage.run,
            status,
            window: self.end.window.clone(),
            watermark: None,
            pages: self.covered.counts,
            missed: self.covered.missed.clone(),
            cut_short: self.end.ending == Ending::CutShort,
            reached_max_pages: matches!(self.end.ending, Ending::MaxPages { .. }),
            links_outside: self.covered.links_outside,
            ignored: self.stage.ignored,
            has_no_new_file: self.covered.has_no_new_file,
            tables: Vec::new(),
            trips: Vec::new(),
        };
        match self.covered.has_read_nothing() || report.is_set_aside() {
            true => RunReport { status: Status::Failed, ..report },
            false => report,
        }
    }

    pub async fn settle(
        self,
        db: &mut Db,
        context: &Context,
        target: &mut Target,
        waiver: Waiver<'_>,
    ) -> Result<RunReport> {
        db.begin().await?;
        let settled = self.settle_in_transaction(db, context, target, waiver).await;
        let report = db.finish(settled).await?;
        target.remember(&report, self.end);
        Ok(report)
    }

    async fn settle_in_transaction(
        &self,
        db: &mut Db,
        context: &Context,
        target: &mut Target,
        waiver: Waiver<'_>,
    ) -> Result<RunReport> {
        let (source, run, ledger) = (&*context.source.name, self.stage.run, target.ledger);
        let is_whole = self.covered.counts.unread() == 0 && self.end.ending != Ending::CutShort;
        let mut report = self.report(if is_whole { Status::Succeeded } else { Status::Partial });
        let read = self.stage.tallies.iter().map(|tally| tally.read + tally.passed_over).sum();
        let mut steps = vec![Step::done("parse", report.pages.ok, read, self.stage.elapsed)];
        // Before the merge, which takes rows out of staging.
        let reached = match &self.end.window {
            Some(window) => watermark::reached(db, &context.source, window).await?,
            None => None,
        };
        if report.status != Status::Failed {
            steps.extend(self.judge_and_merge(db, context, target, waiver, &mut report).await?);
        }
        ledger.write_fetches(db, source, run).await?;
        for step in steps {
            ledger.write_step(db, source, Some(run), step).await?;
        }
        let row = RunRow::of(source, self.end, &report)
            .with("parser_version", context.reader.version().as_str())
            .with("reached", reached.map(String::from))
            .with("judged_with", context.fingerprint());
        ledger.write_run(db, row).await?;
        if ledger == Ledger::LIVE {
            context.decisions.mirror(db, source).await?;
            if self.end.window.is_some() {
                report.watermark = target.succeeded.write_watermark(db, source).await?;
            }
        }
        Ok(report)
    }

    async fn judge_and_merge(
        &self,
        db: &mut Db,
        context: &Context,
        target: &Target,
        waiver: Waiver<'_>,
        report: &mut RunReport,
    ) -> Result<Vec<Step>> {
        let began = Instant::now();
        let mut planned = Vec::new();
        let is_a_step = self.end.window.is_some() && self.end.command != Command::Import;
        let overtaken = match target.ends.may_overtake(self.stage.run, is_a_step) {
            true => target.ledger.overtaken_pages(db, &context.source.name, self.stage.run, is_a_step).await?,
            false => Vec::new(),
        };
        for (layout, table) in Layout::all(&context.source).into_iter().zip(&target.tables) {
            let merge = Merge {
                layout,
                into: &table.relations,
                scope: table.scope.iter().map(String::as_str).collect(),
                run: self.stage.run,
                version: context.reader.version(),
                seen_at: self.stage.last_fetched_at,
                is_complete: self.covered.is_complete_for(&context.source, layout.table.page)
                    && (knows_homes(&layout) || self.covered.has_read_every(layout.table.page)),
                overtaken: &overtaken,
                is_in_step_order: is_a_step,
                window: self.end.window.as_ref(),
                ledger: target.ledger,
                tally: &self.stage.tallies[layout.place],
            };
            let plan = self.judge(db, &merge, table, report).await.map_err(|error| error.in_table(&layout.name()))?;
            planned.push((merge, plan));
        }
        let rows = report.rows();
        let good = rows.read - rows.rejected - rows.filtered;
        let is_held = !(report.trips.is_empty() || context.decisions.accepted.contains(&report.id) || waiver(report));
        let mut steps = vec![Step::done("gates", rows.read, if is_held { 0 } else { good }, began.elapsed())];

        let began = Instant::now();
        rejects::record(db, target.ledger, &context.source.name, self.stage.run).await?;
        if is_held {
            report.status = Status::Held;
            report.tables.iter_mut().for_each(|table| table.counts = table.counts.unpublished());
            steps[0].error = report.error();
            return Ok(steps);
        }
        for (merge, plan) in &planned {
            merge.apply(db, plan).await.map_err(|error| error.in_table(&merge.layout.name()))?;
            rejects::close_fixed(db, target.ledger, &merge.layout, self.stage.run).await?;
        }
        steps.push(Step::done("publish", good, rows.inserted + rows.updated, began.elapsed()));
        Ok(steps)
    }

    /// Plans one table's merge, and adds its counts and tripped gates to the report.
    async fn judge(
        &self,
        db: &mut Db,
        merge: &Merge<'_>,
        target: &TargetTable,
        report: &mut RunReport,
    ) -> Result<Plan> {
        let Layout { source, table, place } = merge.layout;
        let (tally, current) = (&self.stage.tallies[place], &target.relations.current);
        if merge.removes() && !merge.layout.is_keyed() {
            // Rows with no key are found again by their place on disk, which another writer could move.
            db.run(format!("LOCK TABLE {current} IN SHARE ROW EXCLUSIVE MODE")).await?;
        }
        let plan = merge.plan(db).await?;
        let (updated, duplicate) = (plan.changed + plan.touched, plan.losers + plan.stale + plan.deferred);
        let counts = Counts {
            read: tally.read + tally.passed_over,
            inserted: plan.new,
            updated,
            unchanged: tally.good - plan.new - updated - duplicate,
            duplicate: duplicate + tally.passed_over,
            filtered: tally.filtered,
            rejected: tally.rejected(),
            deleted: plan.gone,
        };
        // With no key, a corrected row is one gone and one new, and only the difference is a loss.
        let removed = if merge.layout.is_keyed() { plan.gone } else { plan.gone.saturating_sub(plan.new) };
        let [rows_before] = if removed > 1 { db.counts(format!("SELECT count(*) FROM {current}")).await? } else { [0] };
        let (fill, rejects) = (tally.fill(table), tally.reject_groups());
        let is_declared_empty = tally.is_declared_empty(&self.covered);
        let is_owed_rows = self.was_asked_for(&merge.layout) && !is_declared_empty && self.covered.counts.ok > 0;
        let is_idle = tally.read == 0 && (tally.passed_over > 0 || self.covered.is_idle_for(source, table.page));
        let is_owed_rows = is_owed_rows && !is_idle;
        let evidence = Evidence {
            read: tally.read - tally.filtered,
            filtered: tally.filtered,
            rows: is_owed_rows.then_some(tally.good - plan.losers),
            rejected: tally.rejected() - tally.exempted,
            commonest_reject: rejects.first(),
            conflicting: plan.conflicting,
            removed,
            rows_before,
            fills: target.fill.as_ref().map(|before| (before, &fill)),
            fields: Some((&target.fields, &tally.fields)),
            is_of_a_step: merge.is_a_step(),
        };
        report.trips.extend(gates::judge(&table.name, &source.gates, &evidence));
        let incomplete = merge.could_remove() && !merge.is_complete && !is_idle;
        let is_a_full_pass = merge.window.is_some_and(|window| window.pass == Pass::Full) && merge.is_complete;
        let lacking = if is_a_full_pass && table.load == Load::Upsert { merge.count_absent(db).await? } else { 0 };
        report.tables.push(TableReport {
            name: table.name.clone(),
            counts,
            fields: target.fields.after(&tally.fields, fill.is_telling()),
            fill,
            is_declared_empty,
            rejects,
            incomplete,
            kept: plan.kept,
            lacking,
            deferred: plan.deferred,
            skipped: tally.skipped,
        });
        Ok(plan)
    }

    /// A run from before a page kind was added owes its tables no rows. But a run with a kind that the
    /// source no longer has may hold those pages under an old name, and must not pass as empty.
    fn was_asked_for(&self, Layout { source, table, .. }: &Layout) -> bool {
        let is_known = |name: &String| source.pages.iter().any(|page| page.answers_to(name));
        matches!(self.end.ending, Ending::Imported { .. })
            || self.end.pages.iter().any(|name| source.pages[table.page].answers_to(name) || !is_known(name))
    }
}

/// Whether it is known which rows a page that was not read may hold. Rows with no key are not followed from page to
/// page, and a row's last page is no guide where each window has its own.
fn knows_homes(layout: &Layout) -> bool {
    layout.is_keyed() && !layout.source.pages[layout.table.page].names_window()
}
