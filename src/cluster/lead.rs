//! What a worker does for a job in the warehouse: the local command's own code, with its output sent to that command.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use creel_cluster::{Advance, Advanced, Again, Command, Course, Lead, Line, Parts, Stages, Wish};
use creel_derived::Layers;
use creel_loader::LoadError;
use creel_shared::archive::Command as Fetching;
use futures::future::LocalBoxFuture;
use tokio_util::sync::CancellationToken;

use super::step::Step;
use crate::alerting::{self, Pulse};
use crate::commands::reparse;
use crate::commands::run::{self, Run};
use crate::console::Console;
use crate::exit::Exit;
use crate::project::{Project, Ready};
use crate::stop::Stop;

pub struct Job {
    pub command: Command,
    /// All of the project's.
    pub sources: Vec<Ready>,
    pub layers: Layers,
    /// Of the command's sources, in order.
    pub parts: Vec<Parts>,
}

impl Stages for Job {
    fn parts(&self, source: &str) -> Option<&Parts> {
        self.parts.iter().find(|parts| parts.source.name == source)
    }

    fn advance<'a>(&'a self, order: Advance, lead: &'a Lead) -> LocalBoxFuture<'a, Result<Advanced, Again>> {
        Box::pin(async move {
            let (console, stop, project) = &self.surroundings(lead);
            let ready = project.source(&order.source).map_err(|why| Again(why.to_string()))?;
            let loader = match project.loader(ready).await {
                Err(error) if lead.is_held && will_pass(&error) => return Err(Again(Exit::message(&error))),
                loader => loader.map(|mut loader| {
                    loader.parse_on(lead.remote.clone());
                    loader
                }),
            };
            let done = |exit: Exit| Advanced::Done { exit: exit.code() };
            let backfill = match &self.command.wish {
                Wish::Run(sources) => {
                    sources.iter().find(|(name, _)| *name == order.source).map(|(_, backfill)| *backfill)
                }
                Wish::Reparse(_, options) => {
                    let reparsed = async {
                        let loader = loader?;
                        lead.pages_replayed.get_or_init(|| loader.pages_replayed());
                        reparse::with(console, project, ready, loader, *options).await
                    };
                    return Ok(done(reparsed.await.unwrap_or_else(|error| Exit::report(&error))));
                }
            };
            let pulse = Pulse::new(&project.settings, stop, Fetching::Run);
            if order.step == 0 && !lead.is_held {
                pulse
                    .begin(&ready.source, self.parts.first().is_some_and(|first| first.source.name == order.source))
                    .await;
            }
            let run = Run { console, stop, project, ready, command: Fetching::Run };
            let before = order.course.as_ref().map_or(Exit::Success, |course| Exit::of_code(course.exit));
            let (step, mut next) = (Step { run, lead, backfill: backfill.unwrap_or_default() }, None);
            let taken = async {
                let exit;
                (exit, next) = step.take(loader?, order).await?;
                if next.is_some() || before != Exit::Success {
                    alerting::note_no_recovery();
                }
                Ok(exit)
            };
            let exit = pulse.watch_of(&ready.source).over(stop, taken).await;
            let exit = exit.unwrap_or_else(|error| Exit::report(&error)).max(before);
            Ok(next.map_or(done(exit), |(course, runs)| Advanced::Fetch {
                course: Course { exit: exit.code(), ..course },
                runs,
            }))
        })
    }

    fn conclude<'a>(&'a self, exits: BTreeMap<String, u8>, lead: &'a Lead) -> LocalBoxFuture<'a, u8> {
        Box::pin(async move {
            let (console, stop, project) = &self.surroundings(lead);
            let with_exit = |ready: &'a Ready| Some((&*ready.source, Exit::of_code(*exits.get(&ready.source.name)?)));
            let ran = Vec::from_iter(self.sources.iter().filter_map(with_exit));
            let exit = ran.iter().map(|(_, exit)| *exit).max().unwrap_or(Exit::Failure);
            if matches!(self.command.wish, Wish::Reparse(..)) {
                return exit.code();
            }
            let mut pulse = Pulse::new(&project.settings, stop, Fetching::Run);
            for (source, exit) in &ran {
                pulse.note(source, *exit).await;
            }
            pulse.end(exit.max(run::follow_up(console, stop, project, &self.layers, &ran).await)).await.code()
        })
    }
}

/// Whether a job that holds a source should wait for its lock, and not leave its runs unpublished.
fn will_pass(error: &anyhow::Error) -> bool {
    matches!(
        error.downcast_ref(),
        Some(LoadError::Busy { .. } | LoadError::Connect { .. } | LoadError::Database { .. })
    )
}

impl Job {
    /// Its `Stop` is never asked: a step that is stopped is dropped, and leaves no trace for its successor to undo.
    fn surroundings(&self, lead: &Lead) -> (Console, Stop, Project) {
        let transcript = lead.transcript.clone();
        let relay = Arc::new(move |lines, records| transcript.add(Line::Report { lines, records }));
        let console = Console { json: self.command.json, program: self.command.program.clone(), relay: Some(relay) };
        let project = Project { settings: lead.settings.clone(), sources: self.sources.clone() };
        (console, Stop(CancellationToken::new()), project)
    }
}
