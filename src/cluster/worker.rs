//! `creel worker`. creel.toml is read once, and the other files for each job.

use std::num::NonZeroUsize;
use std::sync::Arc;

use anyhow::Result;
use creel_cluster::{Command, Likeness, Parts, Stages, Worker};
use creel_derived::Layers;
use creel_shared::archive::Archive;
use creel_shared::project::Settings;
use creel_shared::secret::Vault;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::lead::Job;
use super::{engine, is_a_run, likeness};
use crate::exit::Exit;
use crate::progress;
use crate::project::{self, Project};
use crate::stop::Stop;

pub async fn work(stop: &Stop, slots: NonZeroUsize, name: Option<String>) -> Result<Exit> {
    let settings = Project::open()?.settings;
    let server = settings.temporal.resolve()?;
    progress::disable();
    // Each share may hold 512 connections. If the limit cannot be raised, a request that finds none is retried.
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most));
    // Or it would take tasks only to fail them.
    stop.or(Archive::at(&settings.store, "")?.check_writable()).await?;
    let host = || nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned();
    let worker = Worker {
        name: name.unwrap_or_else(|| format!("{}@{}", std::process::id(), host())),
        engine: engine(),
        slots,
        server,
        database: stop.or(project::database(&settings)).await?,
        project: Box::new(Folder(settings.clone())),
        settings,
    };
    worker.run(stop.0.clone()).await?;
    Ok(Exit::Success)
}

struct Folder(Arc<Settings>);

impl creel_cluster::Project for Folder {
    fn read(&self, command: &Command) -> Result<(Likeness, Arc<dyn Stages>), String> {
        self.job(command).map_err(|error| Exit::message(&error))
    }
}

impl Folder {
    fn job(&self, command: &Command) -> Result<(Likeness, Arc<dyn Stages>)> {
        let is_a_run = is_a_run(&command.wish);
        let (project, layers) = if is_a_run { Project::with_layers()? } else { (Project::open()?, Layers::default()) };
        let project = Project { settings: self.0.clone(), ..project };
        let chosen = command.wish.sources().into_iter().map(|name| project.source(&name));
        let chosen = chosen.collect::<Result<Vec<_>, _>>()?;
        let mut parts = Vec::new();
        for ready in &chosen {
            if is_a_run {
                Vault::open(&ready.source)?;
            }
            parts.push(Parts {
                source: ready.source.clone(),
                archive: project.archive(ready)?,
                reader: ready.reader()?,
            });
        }
        let likeness = likeness(&self.0, chosen.into_iter(), &layers)?;
        Ok((likeness, Arc::new(Job { command: command.clone(), sources: project.sources, layers, parts })))
    }
}
