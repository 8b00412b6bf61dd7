//! One step of a cluster's run of a source: it publishes the runs that were fetched, in order, and begins the next.
//!
//! It may be tried again after any part of it, so it asks the ledger and the archive what is left to do.

use anyhow::{Result, anyhow};
use creel_cluster::{Advance, Course, Fetched, Lead, RunOrder, Steps};
use creel_fetcher::Share;
use creel_loader::{Loader, OpenRun, Settled, Status};
use creel_shared::archive::{Ending, RunEnd};
use creel_shared::response::now;
use creel_shared::steps::{Backfill, Planner};
use creel_shared::window::Window;
use jiff::Timestamp;

use crate::alerting;
use crate::commands::run::{Hold, Run};
use crate::exit::Exit;

pub struct Step<'a> {
    pub run: Run<'a>,
    pub lead: &'a Lead,
    pub backfill: Backfill,
}

/// The runs to fetch, and what to know when they are.
type Next = Option<(Course, Vec<RunOrder>)>;

impl Step<'_> {
    pub async fn take(&self, mut loader: Loader, Advance { course, fetched, .. }: Advance) -> Result<(Exit, Next)> {
        let (mut hold, mut course, exit, resumed) = match course {
            Some(course) => (Hold { loader, may_publish: course.may_publish }, course, Exit::Success, None),
            None => {
                if self.lead.is_a_retry && self.lead.is_held {
                    loader.forget_unfetched_runs().await?;
                }
                let (hold, resumed, exit) = self.run.prepare(loader).await?;
                let course =
                    Course { exit: 0, may_publish: hold.may_publish, has_run: false, steps: None, is_last: false };
                (hold, course, exit, resumed)
            }
        };
        let more_follow = course.steps.as_ref().is_some_and(|steps| steps.has_more);
        let settled = self.settle_all(&mut hold, fetched, more_follow).await?;
        if settled != Exit::Success || course.is_last {
            return Ok((settled, None));
        }
        let Some(planner) = Planner::of(&self.run.ready.source) else {
            let runs = self.begin(&mut hold.loader, vec![None]).await?;
            return Ok((exit, Some((Course { is_last: true, ..course }, runs))));
        };
        let windows = match resumed {
            Some(window) => vec![window],
            None => self.next_windows(&mut hold.loader, &planner, &mut course).await?,
        };
        if windows.is_empty() {
            if !course.has_run {
                self.run.say_nothing_is_due(self.backfill)?;
            }
            return Ok((exit, None));
        }
        let planned = windows.len();
        let runs = self.begin(&mut hold.loader, windows.into_iter().map(Some).collect()).await?;
        if let Some(steps) = &mut course.steps {
            (steps.taken, steps.has_more) = (steps.taken + runs.len(), steps.has_more || runs.len() < planned);
        }
        Ok((exit, Some((Course { has_run: true, ..course }, runs))))
    }

    async fn next_windows(
        &self,
        loader: &mut Loader,
        planner: &Planner<'_>,
        course: &mut Course,
    ) -> Result<Vec<Window>> {
        let steps = match &mut course.steps {
            Some(steps) => steps,
            none => none.insert(Steps { standing: loader.standing().await?, up_to: now(), taken: 0, has_more: false }),
        };
        let mut due = planner.steps(&steps.standing, self.backfill, steps.up_to).skip(steps.taken);
        let mut windows = Vec::from_iter(due.by_ref().take(Share::most_runs_at_once(&self.run.ready.source)));
        steps.has_more = due.next().is_some();
        if windows.is_empty() && !self.backfill.is_asked_for() {
            windows.extend(planner.full_pass(&steps.standing, now()));
            course.is_last = true;
        }
        Ok(windows)
    }

    /// Begins a run for the first window, and for as many of the others as can be fetched beside it.
    async fn begin(&self, loader: &mut Loader, windows: Vec<Option<Window>>) -> Result<Vec<RunOrder>> {
        let Run { project, ready, command, .. } = self.run;
        if self.lead.is_a_retry && self.lead.is_held {
            loader.forget_unfetched_runs().await?;
        }
        let mut runs: Vec<OpenRun> = Vec::new();
        for window in windows {
            let run = match runs.last() {
                None => loader.begin_run(command, window).await?,
                // It is replayed into its place, and a replay closes every open run.
                Some(last) if !last.is_newest => break,
                Some(_) => loader.begin_another_run(command, window).await?,
            };
            self.run.announce(&run);
            runs.push(run);
        }
        let (shares, runs_at_once, mut orders) = (Share::count(&ready.source), runs.len(), Vec::new());
        for run in runs {
            let inherited_segments = if run.is_resumed { project.archive(ready)?.segments(run.id).await? } else { 0 };
            orders.push(RunOrder { run, shares, runs_at_once, inherited_segments });
        }
        Ok(orders)
    }

    async fn settle_all(&self, hold: &mut Hold, fetched: Vec<(OpenRun, Fetched)>, more_follow: bool) -> Result<Exit> {
        let (finished_at, mut fetched) = (now(), fetched.into_iter());
        while let Some((run, how)) = fetched.next() {
            let settled = self.settle(hold, run, how, finished_at, more_follow || fetched.len() > 0).await;
            if matches!(settled, Ok(Exit::Success)) {
                continue;
            }
            for (run, _) in fetched {
                self.set_aside(hold, &run, finished_at).await.unwrap_or_else(|error| _ = Exit::report(&error));
            }
            return settled;
        }
        Ok(Exit::Success)
    }

    /// A local command would not have fetched the steps after one that went badly. Cut short, they give no rows and
    /// cover no time, and so are fetched again after it.
    async fn set_aside(&self, Hold { loader, may_publish }: &mut Hold, run: &OpenRun, at: Timestamp) -> Result<()> {
        let mut end = self.close(run, Fetched::Ended { ending: Ending::CutShort, segments: 0 }, at).await?;
        let staged = loader.restage(run, &mut end).await?;
        match may_publish {
            true => loader.publish(staged, &end).await?,
            false => loader.leave_waiting(staged, &end).await?,
        };
        let source = &self.run.ready.source.name;
        tracing::warn!(source, run = %run.id, "this step will be fetched again, since one before it did not succeed");
        Ok(())
    }

    async fn settle(
        &self,
        hold: &mut Hold,
        mut run: OpenRun,
        how: Fetched,
        at: Timestamp,
        more_follow: bool,
    ) -> Result<Exit> {
        if let Some(settled) = hold.loader.settled(run.id).await? {
            return self.tell_again(&mut hold.loader, &run, settled).await;
        }
        let end = match self.close(&run, how, at).await {
            Ok(end) => end,
            Err(error) => return Err(self.run.fetch_failed(&mut hold.loader, &run, error).await),
        };
        // If the job's hold lapsed, a command outside the cluster may have come between.
        run.is_newest &= !hold.loader.has_published_since(run.id).await?;
        self.run.settle(hold, &run, end, None, more_follow).await
    }

    async fn close(&self, run: &OpenRun, how: Fetched, at: Timestamp) -> Result<RunEnd> {
        let archive = self.run.project.archive(self.run.ready)?;
        match (archive.end(run.id).await?, how) {
            (Some(end), _) => Ok(end),
            (None, Fetched::Failed { why }) => Err(anyhow!(why)),
            (None, Fetched::Ended { ending, segments: written }) => {
                let segments = archive.segments(run.id).await?;
                anyhow::ensure!(
                    segments >= written,
                    "part of run {} is not in the store; have all workers one store?",
                    run.id
                );
                let end = run.end(&self.run.ready.source, ending, segments, at);
                // The worker that this one replaced may yet be first.
                let written = archive.write_end(run.id, &end).await;
                Ok(if written.is_ok() {
                    end
                } else {
                    archive.end(run.id).await?.map_or_else(|| written.map(|()| end), Ok)?
                })
            }
        }
    }

    /// For a run whose publisher died after its commit. The ledger has less to say than its report had.
    async fn tell_again(&self, loader: &mut Loader, run: &OpenRun, settled: Settled) -> Result<Exit> {
        let (Run { console, ready, .. }, Settled { status, error, pages, unread_pages }) = (&self.run, settled);
        let exit = match status {
            Status::Partial if !ready.source.gates.max_failed_pages.is_exceeded_by(unread_pages, pages) => {
                Exit::Success
            }
            _ => Exit::of_status(status),
        };
        let why = error.as_ref().map_or(String::new(), |why| format!(": {why}"));
        let line = format!("{}: run {} {status}{why}", ready.source.name, run.id);
        console.report(&[line], &loader.runs_as_json(&[run.id]).await?)?;
        if let Some(why) = error.filter(|_| exit != Exit::Success) {
            alerting::note_error(Some(run.id), "publish", why);
        }
        Ok(exit)
    }
}
