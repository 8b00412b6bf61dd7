//! One source of a job. Its runs are fetched some at a time, and between those one worker publishes them in order.

use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::join_all;
use temporalio_sdk::{ContinueAsNewOptions, WorkflowContext, WorkflowResult};

use super::{CrawlWorkflow, activity, child};
use crate::protocol::{Advance, Advanced, CrawlOrder, Lane, RunOrder};
use crate::worker::Activities;

/// A step adds up to 80 events.
const STEPS_IN_A_HISTORY: u32 = 20;

#[workflow]
#[derive(Default)]
pub struct SourceWorkflow;

#[workflow_methods]
impl SourceWorkflow {
    #[run(name = "creel-source-1")]
    pub async fn run(context: &mut WorkflowContext<Self>, first: Advance) -> WorkflowResult<()> {
        let (context, mut next) = (&*context, first);
        loop {
            let advanced =
                context.execute_activity(Activities::advance, next.clone(), activity(context, Lane::Load, 0));
            let Advanced::Fetch { course, runs } = advanced.await? else { return Ok(()) };
            let crawl = async |order: RunOrder| -> WorkflowResult<_> {
                let (run, due, told_segments) =
                    (order.run.clone(), (0..order.shares).collect(), vec![0; order.shares.into()]);
                let order =
                    CrawlOrder { ticket: next.ticket.clone(), source: next.source.clone(), order, due, told_segments };
                let started = context.start_child_workflow(CrawlWorkflow::run, order, child(context, run.id)).await?;
                Ok((run, started.result().await?))
            };
            let fetched = join_all(runs.into_iter().map(crawl)).await.into_iter().collect::<WorkflowResult<_>>()?;
            next = Advance { step: next.step + 1, course: Some(course), fetched, ..next };
            if next.step.is_multiple_of(STEPS_IN_A_HISTORY) {
                context.continue_as_new(next.clone(), ContinueAsNewOptions::default())?;
            }
        }
    }
}
