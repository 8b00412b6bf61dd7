//! One pass over the derived tables, under their lock. Each is settled once, after all that it reads, and one that
//! fails stops only its dependants.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use creel_derived::{Definition, DerivedError, Layers, Refresher, Standing};
use creel_shared::project::Settings;
use jiff::Timestamp;

use super::scope::{Choice, Scope, defined};
use super::telling::Teller;
use crate::console::Console;
use crate::exit::Exit;
use crate::{alerting, project};

pub struct Passed {
    pub exit: Exit,
    /// When each table with an `every` is next due. One that is due still, as after a failure, is not here.
    pub next_times: BTreeMap<String, Timestamp>,
}

pub async fn pass(console: &Console, settings: &Settings, layers: &Layers, scope: &Scope) -> Result<Passed> {
    let is_asked = matches!(scope, Scope::Asked { .. });
    // With no definition, a database that cannot be reached is the runs' to report.
    if !is_asked && layers.is_empty() && !has_work(settings).await.unwrap_or(false) {
        return Ok(Passed { exit: Exit::Success, next_times: BTreeMap::new() });
    }
    let (url, folder) = (project::database(settings).await?, std::fs::canonicalize(".")?);
    let refresher = Refresher::lock(&url, &folder.to_string_lossy()).await.map_err(fatal)?;
    // Under the lock, so that two schedulers never serve one time.
    let standings = if is_asked { BTreeMap::new() } else { standings(settings).await? };
    let choice = Choice { scope, layers, standings, now: Timestamp::now() };
    let roots = choice.roots();
    let mut pass = Pass {
        teller: Teller { console, layers, is_asked },
        refresher,
        roots: roots.iter().map(|root| root.name.as_str()).collect(),
        choice,
        fates: BTreeMap::new(),
        tried: Vec::new(),
        exit: Exit::Success,
    };
    for root in roots {
        pass.settle(root).await?;
    }
    alerting::of_refreshes(settings, &pass.tried).await;
    // A command typed in the wrong folder must not retire the tables of the right one.
    for name in pass.refresher.tidy(&layers.names(), is_asked && project::is_here()).await.map_err(fatal)? {
        pass.teller.retired(&name)?;
    }
    let next_times = layers.all().iter().filter_map(|table| Some((table.name.clone(), pass.next_time(table)?)));
    Ok(Passed { exit: pass.exit, next_times: next_times.collect() })
}

async fn has_work(settings: &Settings) -> Result<bool> {
    Ok(Refresher::has_work(&mut project::warehouse(settings).await?).await?)
}

async fn standings(settings: &Settings) -> Result<BTreeMap<String, Standing>> {
    let mut warehouse = project::warehouse(settings).await?;
    let all = Standing::all(&mut warehouse).await.map_err(fatal)?;
    Ok(all.into_iter().map(|standing| (standing.name.clone(), standing)).collect())
}

/// Exits and outages are told apart by the loader's own error.
fn fatal(error: DerivedError) -> anyhow::Error {
    match error {
        DerivedError::Warehouse(error) => error.into(),
        other => other.into(),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fate<'a> {
    Refreshed(Timestamp),
    Left,
    /// By its own failure, or by that of a table beneath it.
    StoppedBy(&'a str),
}

enum Step<'a> {
    Settled(Fate<'a>),
    After(&'a Definition),
}

struct Pass<'a> {
    teller: Teller<'a>,
    refresher: Refresher,
    choice: Choice<'a>,
    roots: BTreeSet<&'a str>,
    fates: BTreeMap<&'a str, Fate<'a>>,
    /// With the error of each that failed.
    tried: Vec<(&'a str, Option<String>)>,
    exit: Exit,
}

impl<'a> Pass<'a> {
    async fn settle(&mut self, root: &'a Definition) -> Result<()> {
        let mut path = Vec::from_iter(Some(root).filter(|root| self.fate(&root.name).is_none()));
        while let Some(&definition) = path.last() {
            let fate = match self.step(definition).await? {
                Step::Settled(fate) => fate,
                Step::After(input) => match Layers::cycle(path.iter().copied(), input) {
                    Some(cycle) => self.fail(definition, DerivedError::Refused(cycle))?,
                    None => {
                        path.push(input);
                        continue;
                    }
                },
            };
            self.fates.insert(&definition.name, fate);
            path.pop();
        }
        Ok(())
    }

    async fn step(&mut self, definition: &'a Definition) -> Result<Step<'a>> {
        let (choice, layers, name) = (&self.choice, self.choice.layers, definition.name.as_str());
        if choice.must_wait(definition) {
            return Ok(Step::Settled(if choice.is_built(definition) { Fate::Left } else { Fate::StoppedBy(name) }));
        }
        if !self.roots.contains(name) && choice.will_do(definition) {
            return Ok(Step::Settled(Fate::Left));
        }
        let named = Vec::from_iter(definition.reads.iter().filter_map(|name| layers.get(name)));
        if let Some(step) = self.hindrance(definition, &named) {
            return Ok(step);
        }
        if choice.is_needless(definition, |input| self.fate(input) == Some(Fate::Left)) {
            return Ok(Step::Settled(Fate::Left));
        }
        let examined = match self.refresher.examine(definition).await {
            Ok(examined) => examined,
            Err(error) => return self.fail(definition, error).map(Step::Settled),
        };
        if let Some(step) = self.hindrance(definition, &defined(layers, &examined.reads)) {
            return Ok(step);
        }
        let request = self.choice.request(definition);
        let is_verified = request.verify;
        match self.refresher.refresh(examined, request).await {
            Ok(refreshed) => {
                self.tried.push((name, None));
                self.exit = self.exit.max(self.teller.refreshed(name, &refreshed, is_verified)?);
                Ok(Step::Settled(Fate::Refreshed(Timestamp::now())))
            }
            Err(error) => self.fail(definition, error).map(Step::Settled),
        }
    }

    /// What keeps a table from being refreshed now: an input that is not settled, or one that was stopped.
    fn hindrance(&self, definition: &Definition, inputs: &[&'a Definition]) -> Option<Step<'a>> {
        if let Some(input) = inputs.iter().find(|input| self.fate(&input.name).is_none()) {
            return Some(Step::After(input));
        }
        inputs.iter().find_map(|input| {
            let Some(Fate::StoppedBy(cause)) = self.fate(&input.name) else { return None };
            self.teller.skipped(&definition.name, cause);
            Some(Step::Settled(Fate::StoppedBy(cause)))
        })
    }

    fn fail(&mut self, definition: &'a Definition, error: DerivedError) -> Result<Fate<'a>> {
        let exit = match error {
            DerivedError::Refused(_) => Exit::Usage,
            DerivedError::Failed { .. } => Exit::Failure,
            DerivedError::Warehouse(_) => return Err(fatal(error)),
        };
        self.teller.failed(&error);
        self.tried.push((&definition.name, Some(error.to_string())));
        self.exit = self.exit.max(exit);
        Ok(Fate::StoppedBy(&definition.name))
    }

    fn fate(&self, name: &str) -> Option<Fate<'a>> {
        self.fates.get(name).copied()
    }

    fn next_time(&self, definition: &Definition) -> Option<Timestamp> {
        match self.fate(&definition.name) {
            Some(Fate::Refreshed(time)) => time.checked_add(definition.every?).ok(),
            _ => self.choice.next_time(definition),
        }
    }
}
