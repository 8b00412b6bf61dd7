//! One command: its sources side by side, then what follows the last of them.

use std::pin::pin;

use futures::future::{Either, select, select_all};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ContinueAsNewOptions, WorkflowContext, WorkflowResult};

use super::{SourceWorkflow, activity, child};
use crate::protocol::{Advance, JobEnd, JobOrder, Lane, REFUSED, Ticket};
use crate::worker::Activities;

/// Temporal hands a task to the worker that has waited longest, so this many different ones are asked.
const ADMISSIONS: u32 = 8;
const SOURCES_AT_ONCE: usize = 32;
const SOURCES_IN_A_HISTORY: usize = 256;

#[workflow]
#[derive(Default)]
pub struct JobWorkflow;

#[workflow_methods]
impl JobWorkflow {
    #[run(name = "creel-job-1")]
    pub async fn run(context: &mut WorkflowContext<Self>, order: JobOrder) -> WorkflowResult<JobEnd> {
        let (context, JobOrder { ticket, mut sources, is_admitted }) = (&*context, order);
        if !is_admitted {
            let options = activity(context, Lane::Main, ADMISSIONS);
            let admitted = context.execute_activity(Activities::admit, ticket.clone(), options).await;
            let cause = admitted.as_ref().err().and_then(|error| error.failure()?.cause.as_ref());
            if let Some(refusal) = cause.filter(|cause| cause.message.contains(REFUSED)) {
                return Ok(JobEnd::Refused(refusal.message.clone()));
            }
            admitted?;
        }
        let later = sources.split_off(sources.len().min(SOURCES_IN_A_HISTORY));
        let alive = context.execute_activity(Activities::keep_alive, ticket.clone(), activity(context, Lane::Main, 0));
        let work = async {
            each_source(context, &ticket, sources).await?;
            if !later.is_empty() {
                let rest = JobOrder { ticket: ticket.clone(), sources: later, is_admitted: true };
                context.continue_as_new(rest, ContinueAsNewOptions::default())?;
            }
            let options = activity(context, Lane::Load, 0);
            Ok(JobEnd::Exit(context.execute_activity(Activities::conclude, ticket.clone(), options).await?))
        };
        match select(pin!(alive), pin!(work)).await {
            Either::Left((alive, work)) => {
                alive?;
                work.await
            }
            Either::Right((end, _)) => end,
        }
    }
}

async fn each_source(
    context: &WorkflowContext<JobWorkflow>,
    ticket: &Ticket,
    sources: Vec<String>,
) -> WorkflowResult<()> {
    let start = async |source: String| -> WorkflowResult<()> {
        let options = child(context, &source);
        let first = Advance { ticket: ticket.clone(), source, step: 0, course: None, fetched: Vec::new() };
        Ok(context.start_child_workflow(SourceWorkflow::run, first, options).await?.result().await?)
    };
    let (mut waiting, mut running) = (sources.into_iter(), Vec::new());
    loop {
        running.extend(waiting.by_ref().take(SOURCES_AT_ONCE - running.len()).map(|source| Box::pin(start(source))));
        if running.is_empty() {
            return Ok(());
        }
        let ended;
        (ended, _, running) = select_all(running).await;
        ended?;
    }
}
