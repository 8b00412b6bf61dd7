//! One source's turn: the run that it is owed, or else the loading of any that waits.
//!
//! Each has a thread and connections of its own, so that neither its work nor its panic reaches another.

use std::cell::Cell;
use std::sync::Arc;

use anyhow::Result;
use creel_loader::{Answer, LoadError, Rejudge, Warehouse};
use creel_shared::archive::{Archive, Command};
use creel_shared::project::{Schedule, Settings};
use creel_shared::response::now;
use creel_shared::secret::Vault;
use creel_shared::steps::{Backfill, Planner};
use tokio::runtime::Handle;

use super::outcome::{Outcome, on_its_own_thread};
use super::owed::is_owed;
use crate::alerting::{self, Pulse, Watch};
use crate::commands::load;
use crate::commands::run::Run;
use crate::console::Console;
use crate::exit::Exit;
use crate::project::{self, Project, Ready};
use crate::stop::Stop;

pub struct Turn {
    pub console: Console,
    pub stop: Stop,
    pub settings: Arc<Settings>,
    pub ready: Ready,
    pub schedule: Schedule,
}

impl Turn {
    pub fn start(self) -> impl Future<Output = Outcome> {
        let (name, runtime) = (self.ready.source.name.clone(), Handle::current());
        on_its_own_thread(name, move || match runtime.block_on(self.watched()) {
            Err(error) if !self.stop.is_asked() => Outcome::of(error, &self.ready.source.name),
            _ => Outcome::Done,
        })
    }

    async fn watched(&self) -> Result<Exit> {
        let (settings, source, has_started) = (&*self.settings, &*self.ready.source, Cell::new(false));
        let result = Watch { settings, source, command: "run" }.over(&self.stop, self.take(&has_started)).await;
        let has_failed_early = result.is_err() && !self.stop.is_asked() && settings.heartbeat.is_some();
        if has_started.get() || has_failed_early && self.is_owed().await.unwrap_or(true) {
            alerting::after_turn(settings, source, &result).await;
        }
        result
    }

    async fn is_owed(&self) -> Result<bool> {
        let source = &self.ready.source;
        let archive = Archive::at(&self.settings.store, &source.name)?;
        self.stop.or(is_owed(&archive, &self.schedule, Planner::of(source), now())).await
    }

    async fn take(&self, has_started: &Cell<bool>) -> Result<Exit> {
        let name = &self.ready.source.name;
        Vault::open(&self.ready.source)?;
        let url = self.stop.or(project::database(&self.settings)).await?;
        let mut warehouse = self.stop.or(Warehouse::connect(&url)).await?;
        // It spans both the look at the archive and the run, so that two schedulers never serve one time. A source's
        // name has no quote in it.
        let key = format!("hashtextextended('creel schedule {name}', 0)");
        if !self
            .ask(&mut warehouse, &format!("SET idle_session_timeout = 0; SELECT pg_try_advisory_lock({key})"))
            .await?
        {
            return Err(LoadError::Busy { name: name.clone(), holder: "another scheduler".to_owned() }.into());
        }
        let served = self.serve(has_started).await;
        // Closing the connection frees it as well, but perhaps only after the next turn has asked.
        let _ = self.ask(&mut warehouse, &format!("SELECT pg_advisory_unlock({key})")).await;
        served
    }

    async fn ask(&self, warehouse: &mut Warehouse, sql: &str) -> Result<bool> {
        let mut is_true = false;
        let note = |answer| {
            is_true |= matches!(answer, Answer::Row(cells) if cells.iter().all(|cell| cell.json == true));
            Ok::<_, LoadError>(())
        };
        self.stop.or(warehouse.query(sql, note)).await?;
        Ok(is_true)
    }

    async fn serve(&self, has_started: &Cell<bool>) -> Result<Exit> {
        let Self { console, stop, settings, ready, .. } = self;
        let project = &Project { settings: settings.clone(), sources: vec![ready.clone()] };
        if !self.is_owed().await? {
            return stop.or(self.load_waiting(project)).await;
        }
        has_started.set(true);
        Pulse::start(settings, &ready.source).await;
        Run { console, stop, project, ready, command: Command::Run }.source(Backfill::default()).await
    }

    /// A stop or an outage can come between a run's fetch and its load.
    async fn load_waiting(&self, project: &Project) -> Result<Exit> {
        let Self { console, ready, .. } = self;
        let mut loader = project.loader(ready).await?;
        loader.prepare_tables().await?;
        let loaded = loader.load(Rejudge::IfChanged).await?;
        let exit = load::conclude(console, ready, &mut loader, &loaded.reports).await?;
        let exit = exit.max(load::complain(console, &ready.source, &loaded.losses, &loaded.refusal));
        if loaded.reports.is_empty() {
            tracing::info!(source = ready.source.name, "up to date");
        }
        Ok(exit)
    }
}
