//! The workflows: a job has one for each source, and a source one for each run. Each continues as a new one long
//! before its history nears Temporal's limits.
//!
//! Temporal replays a workflow's history through this code, on any worker. A change to what one does, or to a payload,
//! needs a new number in all of their names and in [`PROTOCOL`].

mod crawl;
mod job;
mod source;

use std::time::Duration;

use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ActivityOptions, ChildWorkflowOptions, WorkflowContext, WorkflowResult};

pub(crate) use self::crawl::CrawlWorkflow;
pub(crate) use self::job::JobWorkflow;
pub(crate) use self::source::SourceWorkflow;
use crate::protocol::{Lane, ParseOrder};
use crate::worker::Activities;

pub(crate) const PROTOCOL: u32 = 1;

/// A paused worker's open poll can swallow the retry too, so two of these and two pauses must fit in 15 s.
pub(crate) const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(6);
const RETRY_PAUSE: Duration = Duration::from_millis(500);
pub(crate) const WORKFLOW_TASK_TIMEOUT: Duration = Duration::from_secs(5);
/// Temporal wants some limit. Heartbeats tell whether the work goes on.
const LONGEST_ACTIVITY: Duration = Duration::from_secs(365 * 24 * 3600);

/// It is tried until it ends, or `most_attempts` times if that is not zero.
fn activity<W>(context: &WorkflowContext<W>, lane: Lane, most_attempts: u32) -> ActivityOptions {
    let retries =
        RetryPolicy::builder().initial_interval(RETRY_PAUSE).backoff_coefficient(1.0).maximum_attempts(most_attempts);
    ActivityOptions::with_start_to_close_timeout(LONGEST_ACTIVITY)
        .task_queue(lane.queue(context.task_queue()))
        .heartbeat_timeout(HEARTBEAT_TIMEOUT)
        .retry_policy(retries.build())
        .build()
}

fn child<W>(context: &WorkflowContext<W>, name: impl std::fmt::Display) -> ChildWorkflowOptions {
    let id = format!("{}/{name}", context.workflow_id());
    ChildWorkflowOptions::builder().workflow_id(id).task_timeout(WORKFLOW_TASK_TIMEOUT).build()
}

/// One for each parcel, started by the replay that waits for it, so that no history grows with the archive.
#[workflow]
#[derive(Default)]
pub struct ParseWorkflow;

#[workflow_methods]
impl ParseWorkflow {
    #[run(name = "creel-parse-1")]
    pub async fn run(context: &mut WorkflowContext<Self>, order: ParseOrder) -> WorkflowResult<()> {
        Ok(context.execute_activity(Activities::parse, order, activity(context, Lane::Parse, 0)).await?)
    }
}
