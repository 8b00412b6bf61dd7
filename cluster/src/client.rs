//! A `--cluster` command's own side: it starts its job or finds it at work, and follows it to its end.

use std::cell::Cell;
use std::pin::pin;
use std::time::{Duration, Instant};

use creel_loader::LoadError;
use creel_shared::archive::ContentHash;
use creel_shared::project::{DatabaseUrl, StoreAddress, TemporalServer};
use creel_shared::text::root_cause;
use creel_shared::turn::JobId;
use futures::TryStreamExt;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::{
    Client, WorkflowDescribeOptions, WorkflowFetchHistoryOptions, WorkflowGetResultOptions, WorkflowHandle,
    WorkflowStartOptions,
};
use temporalio_common::protos::temporal::api::enums::v1::{PendingActivityState, PendingWorkflowTaskState};
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;

use crate::jobs::Jobs;
use crate::likeness::token_of;
use crate::protocol::{JobEnd, JobOrder, Ticket};
use crate::worker::engine_with_protocol;
use crate::workflows::{JobWorkflow, WORKFLOW_TASK_TIMEOUT};
use crate::{ClusterError, Command, Likeness, Line, Wish, server};

const OUTPUT_EVERY: Duration = Duration::from_millis(250);
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// How long a job's tasks may go untaken before that is worth a word.
const SILENCE: Duration = Duration::from_secs(3);
/// How long Temporal or Postgres may be out of reach before the command gives up on following.
const OUTAGE: Duration = Duration::from_secs(60);

pub struct Request<'a> {
    pub server: &'a TemporalServer,
    pub store: &'a StoreAddress,
    pub engine: &'a str,
    pub command: Command,
    pub likeness: Likeness,
}

type Handle = WorkflowHandle<Client, JobWorkflow>;

pub struct Following<'a> {
    request: Request<'a>,
    pub workflow: String,
    handle: Handle,
    jobs: Jobs,
    job: JobId,
    lines_seen: Cell<usize>,
    /// The pages that are done, and those found.
    pub pages: Cell<(u64, u64)>,
}

impl<'a> Request<'a> {
    /// Temporal is reached first, so that no private Postgres is started for a command that cannot work.
    pub async fn submit<E: From<ClusterError>>(
        self,
        database: impl Future<Output = Result<DatabaseUrl, E>>,
    ) -> Result<Following<'a>, E> {
        let client = server::connect(self.server, "creel").await?;
        Ok(self.start(client, &database.await?).await?)
    }

    async fn start(self, client: Client, database: &DatabaseUrl) -> Result<Following<'a>, ClusterError> {
        let jobs = Jobs::open(database).await?;
        let workflow = self.workflow_id(&jobs.warehouse_id().await?)?;
        let new = jobs.create(&self.command, &self.likeness).await?;
        self.leave_token(new)?;
        let ticket = Ticket { job: new, engine: engine_with_protocol(self.engine) };
        let order = JobOrder { ticket, sources: self.command.wish.sources(), is_admitted: false };
        let options = WorkflowStartOptions::new(self.server.task_queue.clone(), workflow.clone());
        let started =
            client.start_workflow(JobWorkflow::run, order, options.task_timeout(WORKFLOW_TASK_TIMEOUT).build());
        let handle: Handle = client.get_workflow_handle(workflow.clone());
        let job = match started.await {
            Ok(_) => new,
            Err(WorkflowStartError::AlreadyStarted { .. }) => job_of(&handle, &workflow).await?,
            Err(WorkflowStartError::Rpc(status)) => {
                return Err(server::declined(self.server, "start the job", &status));
            }
            Err(error) => return Err(ClusterError::LostTouch { workflow, cause: root_cause(&error) }),
        };
        jobs.forget(Some(new).filter(|new| *new != job)).await?.into_iter().for_each(|old| self.remove_token(old));
        if job == new {
            tracing::info!("started workflow {workflow}");
        } else {
            // To attach would tell of other files' results as if they were of these.
            if let Some(differences) = jobs.read(job).await?.and_then(|(_, jobs)| self.likeness.differences(&jobs)) {
                return Err(ClusterError::Outdated { workflow, differences });
            }
            tracing::info!("attached to workflow {workflow}, which is at work on the same command");
        }
        Ok(Following { request: self, workflow, handle, jobs, job, lines_seen: Cell::new(0), pages: Cell::default() })
    }

    fn workflow_id(&self, warehouse: &str) -> Result<String, LoadError> {
        let name = if matches!(self.command.wish, Wish::Run(_)) { "run" } else { "reparse" };
        let hash = ContentHash::of(&serde_json::to_vec(&(warehouse, &self.server.task_queue, &self.command.wish))?);
        Ok(format!("creel-{name}-{}", &hash.to_string()[..12]))
    }

    fn leave_token(&self, job: JobId) -> Result<(), ClusterError> {
        let (StoreAddress::Folder { path, shown }, Some(token)) = (self.store, token_of(self.store, job)) else {
            return Ok(());
        };
        let left = std::fs::create_dir_all(path).and_then(|()| std::fs::write(token, ""));
        left.map_err(|cause| ClusterError::Store { store: shown.clone(), cause })
    }

    /// Another command that followed the job may have been first.
    fn remove_token(&self, job: JobId) {
        token_of(self.store, job).map(std::fs::remove_file);
    }
}

async fn job_of(handle: &Handle, workflow: &str) -> Result<JobId, ClusterError> {
    let lost = |cause| ClusterError::LostTouch { workflow: workflow.to_owned(), cause };
    let first = pin!(handle.fetch_history(WorkflowFetchHistoryOptions::default())).try_next().await;
    let input = match first.map_err(|error| lost(root_cause(&error)))?.and_then(|event| event.attributes) {
        Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) => started.input,
        _ => None,
    };
    let input = input.and_then(|input| input.payloads.into_iter().next()).unwrap_or_default();
    let order: JobOrder =
        serde_json::from_slice(&input.data).map_err(|_| lost("it is another release's".to_owned()))?;
    Ok(order.ticket.job)
}

impl Following<'_> {
    /// Shows the job's output from its first line on, and gives its exit.
    pub async fn to_its_end(&self, show: impl Fn(Line)) -> Result<u8, ClusterError> {
        let workflow = self.workflow.clone();
        let end = tokio::select! {
            end = self.result() => end,
            cause = self.keep_showing(&show) => return Err(ClusterError::LostTouch { workflow, cause }),
            cause = self.watch_workers() => return Err(ClusterError::LostTouch { workflow, cause }),
        };
        while self.show_news(&show).await? {}
        let end = match end {
            Ok(JobEnd::Exit(exit)) => Ok(exit),
            Ok(JobEnd::Refused(why)) => Err(ClusterError::Refused { why }),
            Err(WorkflowGetResultError::Cancelled { .. }) => Err(self.ended("was cancelled".to_owned())),
            Err(WorkflowGetResultError::Terminated { .. }) => Err(self.ended("was terminated".to_owned())),
            Err(error @ WorkflowGetResultError::Failed(_)) => {
                Err(self.ended(format!("failed: {}", root_cause(&error))))
            }
            Err(WorkflowGetResultError::Rpc(status) | WorkflowGetResultError::NotFound(status)) => {
                return Err(ClusterError::LostTouch {
                    workflow,
                    cause: server::words_of(self.request.server, &status),
                });
            }
            Err(error) => return Err(ClusterError::LostTouch { workflow, cause: root_cause(&error) }),
        };
        self.request.remove_token(self.job);
        end
    }

    /// The call that waits for it breaks with its connection. `watch_workers` says when an outage is too long.
    async fn result(&self) -> Result<JobEnd, WorkflowGetResultError> {
        loop {
            match self.handle.get_result(WorkflowGetResultOptions::default()).await {
                Err(WorkflowGetResultError::Rpc(status)) if server::may_pass(&status) => {
                    tokio::time::sleep(LOOK_EVERY).await;
                }
                end => return end,
            }
        }
    }

    fn ended(&self, how: String) -> ClusterError {
        ClusterError::Ended { workflow: self.workflow.clone(), how }
    }

    /// Gives whether there was any.
    async fn show_news(&self, show: &impl Fn(Line)) -> sqlx::Result<bool> {
        let lines = self.jobs.lines(self.job, self.lines_seen.get()).await?;
        self.lines_seen.update(|seen| seen + lines.len());
        Ok(lines.into_iter().map(show).count() > 0)
    }

    /// Returns only after a long outage, with its cause.
    async fn keep_showing(&self, show: &impl Fn(Line)) -> String {
        let mut reached = Instant::now();
        loop {
            tokio::time::sleep(OUTPUT_EVERY).await;
            match self.show_news(show).await.and(self.jobs.progress(self.job).await) {
                Ok(pages) => {
                    self.pages.update(|before| before.max(pages));
                    reached = Instant::now();
                }
                Err(error) if reached.elapsed() > OUTAGE => return LoadError::from(error).to_string(),
                Err(_) => {}
            }
        }
    }

    /// Says when no worker takes the job's own tasks, for which every worker has room. Returns as `keep_showing` does.
    async fn watch_workers(&self) -> String {
        let (mut reached, mut attended, mut told) = (Instant::now(), Instant::now(), None);
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let state = match self.handle.describe(WorkflowDescribeOptions::default()).await {
                Ok(description) => description.into_raw(),
                Err(error) if reached.elapsed() > OUTAGE => {
                    return format!("Temporal is out of reach: {}", root_cause(&error));
                }
                Err(_) => continue,
            };
            reached = Instant::now();
            let (activities, task) = (&state.pending_activities, state.pending_workflow_task.as_ref());
            if activities.iter().any(|activity| activity.state() == PendingActivityState::Started)
                || task.is_some_and(|task| task.state() == PendingWorkflowTaskState::Started)
            {
                (attended, told) = (reached, None);
            } else if attended.elapsed() > SILENCE {
                let failure = activities.iter().find_map(|activity| activity.last_failure.as_ref());
                let message = self.why_waiting(failure.map(|failure| &*failure.message));
                if told.as_ref() != Some(&message) {
                    tracing::warn!("{}", creel_shared::text::printable(&message));
                    told = Some(message);
                }
            }
        }
    }

    fn why_waiting(&self, last_failure: Option<&str>) -> String {
        let TemporalServer { task_queue, host, .. } = self.request.server;
        match (last_failure.filter(|message| message.starts_with("worker ")), self.request.store) {
            (Some(failure), _) => format!("waiting, since no worker will take the job; {failure}"),
            (None, store) => {
                let wanted = match store {
                    StoreAddress::Folder { shown, .. } => format!(", on a machine that shares the folder {shown}"),
                    StoreAddress::Bucket(_) => String::new(),
                };
                format!(
                    "no worker is listening to task queue {task_queue} at {host}; waiting for a `creel worker`{wanted}"
                )
            }
        }
    }
}
