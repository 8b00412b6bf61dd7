//! One run's fetching. Each share goes on until it has no request left, and again after another has linked to its hosts.

use std::collections::BTreeSet;

use creel_shared::archive::Ending;
use futures::FutureExt;
use futures::future::select_all;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{ContinueAsNewOptions, WorkflowContext, WorkflowResult};

use super::activity;
use crate::protocol::{CrawlOrder, Fetched, Lane, ShareEnd, ShareOrder};
use crate::worker::Activities;

/// Each adds six events.
const SHARES_IN_A_HISTORY: usize = 500;

#[workflow]
#[derive(Default)]
pub struct CrawlWorkflow;

#[workflow_methods]
impl CrawlWorkflow {
    #[run(name = "creel-crawl-1")]
    pub async fn run(context: &mut WorkflowContext<Self>, order: CrawlOrder) -> WorkflowResult<Fetched> {
        let (context, mut crawl) = (&*context, order);
        let (mut running, mut busy, mut begun) = (Vec::new(), BTreeSet::new(), 0);
        let (mut ending, mut failure) = (Ending::Finished, None);
        loop {
            let may_begin = failure.is_none() && begun < SHARES_IN_A_HISTORY;
            for number in Vec::from_iter(crawl.due.difference(&busy).copied().filter(|_| may_begin)) {
                let options = activity(context, Lane::Fetch, 0);
                let share = context.execute_activity(Activities::fetch, share_of(&crawl, number), options);
                running.push(Box::pin(share.map(move |end| (number, end))));
                crawl.due.remove(&number);
                busy.insert(number);
                begun += 1;
            }
            if running.is_empty() {
                break;
            }
            let (number, end);
            ((number, end), _, running) = select_all(running).await;
            let ShareEnd { fetched, leads_to } = end?;
            busy.remove(&number);
            crawl.due.extend(leads_to);
            match (fetched, crawl.told_segments.get_mut(usize::from(number))) {
                // Only a run of one share can reach `max_pages`.
                (Fetched::Ended { ending: how, segments }, Some(told)) => (ending, *told) = (how, segments),
                (failed, _) => failure = failure.or(Some(failed)),
            }
        }
        if let Some(failure) = failure {
            return Ok(failure);
        }
        let segments = crawl.told_segments.iter().copied().max().unwrap_or_default();
        if !crawl.due.is_empty() {
            context.continue_as_new(crawl, ContinueAsNewOptions::default())?;
        }
        Ok(Fetched::Ended { ending, segments })
    }
}

fn share_of(CrawlOrder { ticket, source, order, told_segments, .. }: &CrawlOrder, number: u8) -> ShareOrder {
    ShareOrder {
        ticket: ticket.clone(),
        source: source.clone(),
        run: order.run.id,
        window: order.run.window.clone(),
        number,
        runs_at_once: order.runs_at_once,
        inherited_segments: order.inherited_segments,
        told_segments: told_segments.get(usize::from(number)).copied().unwrap_or_default(),
    }
}
