//! A worker: it listens on each lane's task queue, and does the tasks with the stage code that the binary gives it.
//!
//! Temporal's client has a runtime to itself, so that no amount of parsing can delay a heartbeat.

mod activities;
mod admission;
mod attempt;
mod lead;
mod parsing;
mod share;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use creel_shared::archive::Archive;
use creel_shared::project::{DatabaseUrl, Settings, Source, TemporalServer};
use creel_shared::reading::Reader;
use futures::future::{LocalBoxFuture, try_join_all};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::IntoRequest;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeNamespaceRequest;
use temporalio_common::worker::WorkerDeploymentOptions;
use temporalio_sdk::runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder};
use temporalio_sdk::runtime::{PollerBehavior, RuntimeOptions};
use temporalio_sdk::{Runtime, WorkerOptions};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

pub(crate) use self::activities::Activities;
use self::admission::Admissions;
pub use self::attempt::Again;
pub use self::lead::Lead;
use crate::jobs::Jobs;
use crate::protocol::Lane;
use crate::workflows::{CrawlWorkflow, JobWorkflow, PROTOCOL, ParseWorkflow, SourceWorkflow};
use crate::{Advance, Advanced, ClusterError, Command, Likeness, server};

/// For work that only waits. A job keeps one for as long as it lasts.
const CHEAP_SLOTS: usize = 1000;
/// How long a workflow's task waits for the worker that has it in memory, which may be dead.
const STICKY_TIMEOUT: Duration = Duration::from_secs(1);

/// The project in the working folder, as its files stand now, for the sources of one command.
pub trait Project: Send + Sync {
    /// The error says what is wrong with the files, or which secret is missing.
    fn read(&self, command: &Command) -> Result<(Likeness, Arc<dyn Stages>), String>;
}

/// The binary's wiring of the stages, for one job.
pub trait Stages: Send + Sync {
    fn parts(&self, source: &str) -> Option<&Parts>;

    fn advance<'a>(&'a self, order: Advance, lead: &'a Lead) -> LocalBoxFuture<'a, Result<Advanced, Again>>;

    /// Is given each source's exit, and gives the command's.
    fn conclude<'a>(&'a self, exits: BTreeMap<String, u8>, lead: &'a Lead) -> LocalBoxFuture<'a, u8>;
}

pub struct Parts {
    pub source: Arc<Source>,
    pub archive: Archive,
    pub reader: Arc<dyn Reader>,
}

pub struct Worker {
    pub name: String,
    /// The release, and all else that must match and is in no file.
    pub engine: String,
    /// How many shares it fetches at once, and how many sources it loads.
    pub slots: NonZeroUsize,
    pub server: TemporalServer,
    pub settings: Arc<Settings>,
    pub database: DatabaseUrl,
    pub project: Box<dyn Project>,
}

/// What all of a worker's tasks share.
pub(crate) struct Shop {
    worker: Worker,
    jobs: Jobs,
    admissions: Admissions,
    /// Where the stages run.
    runtime: Handle,
}

pub(crate) fn engine_with_protocol(engine: &str) -> String {
    format!("{engine}, protocol {PROTOCOL}")
}

impl Worker {
    /// Works until `stop`. Its tasks are then handed back, with all that they fetched in the archive.
    pub async fn run(self, stop: CancellationToken) -> Result<(), ClusterError> {
        let jobs = Jobs::open(&self.database).await?;
        let shop = Arc::new(Shop { worker: self, jobs, admissions: Admissions::default(), runtime: Handle::current() });
        let (sender, ended) = oneshot::channel();
        let listen = move || {
            let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
            let _ = sender.send(runtime.map_err(stopped).and_then(|runtime| runtime.block_on(listen(shop, stop))));
        };
        std::thread::Builder::new().stack_size(attempt::STACK).spawn(listen).map_err(stopped)?;
        ended.await.map_err(stopped)?
    }
}

async fn listen(shop: Arc<Shop>, stop: CancellationToken) -> Result<(), ClusterError> {
    let Worker { name, server, slots, .. } = &shop.worker;
    let client = server::connect(server, name).await?;
    let namespace = DescribeNamespaceRequest { namespace: server.namespace.clone(), ..Default::default() };
    let described = client.clone().describe_namespace(namespace.into_request()).await;
    described.map_err(|status| server::declined(server, "open the namespace", &status))?;

    // Temporal's own reports of a worker would tell it of the machine, which nothing here needs.
    let options = RuntimeOptions::builder().heartbeat_interval(None).build().map_err(stopped)?;
    let runtime = Runtime::from_current_tokio(options).map_err(stopped)?;
    let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let lanes = [
        (Lane::Main, CHEAP_SLOTS),
        (Lane::Load, slots.get()),
        (Lane::Fetch, slots.get()),
        (Lane::Parse, cores.min(*slots).get()),
    ];
    let mut workers = Vec::new();
    for (lane, slots) in lanes {
        let options = options_for(&shop, lane, slots)?;
        workers.push(temporalio_sdk::Worker::new(&runtime, client.clone(), options).map_err(stopped)?);
    }
    let shut_downs = Vec::from_iter(workers.iter().map(temporalio_sdk::Worker::shutdown_handle));
    let shut_down = async {
        stop.cancelled().await;
        tracing::info!("stopping; other workers take over its tasks");
        shut_downs.iter().for_each(|shut_down| shut_down());
        std::future::pending().await
    };
    tracing::info!("worker {name} is listening to task queue {} at {}", server.task_queue, server.host);
    tokio::select! {
        ended = try_join_all(workers.iter_mut().map(temporalio_sdk::Worker::run)) => ended.map(drop).map_err(|error| {
            stopped(creel_shared::text::root_cause(&error))
        }),
        never = shut_down => never,
    }
}

fn options_for(shop: &Arc<Shop>, lane: Lane, slots: usize) -> Result<WorkerOptions, ClusterError> {
    let tuner = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(slots))
        .workflow_task_slot_supplier(FixedSizeSlotSupplier::new(CHEAP_SLOTS))
        .local_activity_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .nexus_task_slot_supplier(FixedSizeSlotSupplier::new(1))
        .build();
    let mut options = WorkerOptions::new(lane.queue(&shop.worker.server.task_queue))
        .deployment_options(WorkerDeploymentOptions::from_build_id(shop.worker.engine.clone()))
        .tuner(tuner)
        // Each open poll of a paused worker swallows a task until that times out. One also deals tasks out evenly.
        .activity_task_poller_behavior(PollerBehavior::SimpleMaximum(1))
        .workflow_task_poller_behavior(PollerBehavior::SimpleMaximum(2))
        .max_eager_activity_reservations_per_workflow_task(0)
        .sticky_queue_schedule_to_start_timeout(STICKY_TIMEOUT)
        .max_heartbeat_throttle_interval(attempt::HEARTBEAT)
        .graceful_shutdown_period(Duration::ZERO)
        .register_activities(Activities(shop.clone()));
    if matches!(lane, Lane::Main) {
        options = options.register_workflow::<JobWorkflow>().map_err(stopped)?;
        options = options.register_workflow::<SourceWorkflow>().map_err(stopped)?;
        options = options.register_workflow::<CrawlWorkflow>().map_err(stopped)?;
        options = options.register_workflow::<ParseWorkflow>().map_err(stopped)?;
    }
    Ok(options.build())
}

fn stopped(cause: impl ToString) -> ClusterError {
    ClusterError::Worker { cause: cause.to_string() }
}
