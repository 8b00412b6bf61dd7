//! Which derived tables a pass refreshes, and which it leaves as they are.

use std::collections::{BTreeMap, BTreeSet};

use creel_derived::{Definition, Layers, Request, Standing, TableName};
use creel_shared::project::Source;
use jiff::Timestamp;

pub enum Scope {
    /// These and all that they read, whatever `every` says.
    Asked { named: BTreeSet<String>, full: bool, verify: bool },
    /// Those whose time has come. The `resting` ones have an `every`, and failed a short while ago.
    Due { occasion: Occasion, resting: BTreeSet<String> },
}

pub enum Occasion {
    /// Sources have run. `idle` has the schema and name of each table of the others.
    Run {
        idle: BTreeSet<(String, String)>,
    },
    /// The definitions have changed.
    Edit,
    Clock,
}

impl Occasion {
    pub fn run_without<'a>(idle: impl Iterator<Item = &'a Source>) -> Self {
        let tables = idle.flat_map(|source| {
            let names =
                source.tables.iter().flat_map(|table| [table.name.to_string(), format!("{}_history", table.name)]);
            names.map(|name| (source.name.clone(), name))
        });
        Self::Run { idle: tables.collect() }
    }
}

/// The definitions among some tables.
pub fn defined<'a>(layers: &'a Layers, tables: &[TableName]) -> Vec<&'a Definition> {
    tables.iter().filter(|table| table.schema == Layers::HOME).filter_map(|table| layers.get(&table.name)).collect()
}

/// A scope, and how the tables stood when the pass began.
pub struct Choice<'a> {
    pub scope: &'a Scope,
    pub layers: &'a Layers,
    pub standings: BTreeMap<String, Standing>,
    pub now: Timestamp,
}

impl<'a> Choice<'a> {
    /// The tables that the pass sets out to refresh, in order.
    pub fn roots(&self) -> Vec<&'a Definition> {
        let all = self.layers.all().iter();
        match self.scope {
            Scope::Asked { named, .. } => all.filter(|definition| named.contains(&definition.name)).collect(),
            Scope::Due { occasion: Occasion::Run { .. }, .. } => all.collect(),
            Scope::Due { occasion, .. } => {
                let is_edited = |definition| matches!(occasion, Occasion::Edit) && self.current(definition).is_none();
                let due = all.clone().filter(|definition| definition.every.is_some() || is_edited(definition));
                let chosen = self.with_neighbours(due.filter(|definition| !self.must_wait(definition)).collect());
                all.filter(|definition| chosen.contains(definition.name.as_str())).collect()
            }
        }
    }

    /// Adds the tables that these read, and then all dependants, but for any that keep their own time.
    fn with_neighbours(&self, due: Vec<&'a Definition>) -> BTreeSet<&'a str> {
        let mut chosen = BTreeSet::from_iter(due.iter().map(|definition| definition.name.as_str()));
        let readers = self.layers.all().iter();
        let edges = Vec::from_iter(readers.flat_map(|to| self.inputs(to).into_iter().map(move |from| (from, to))));
        let upwards = Vec::from_iter(edges.iter().rev().map(|&(from, to)| (to, from)));
        for edges in [upwards, edges] {
            let mut size = 0;
            while size < chosen.len() {
                size = chosen.len();
                for (near, far) in &edges {
                    if far.every.is_none() && chosen.contains(near.name.as_str()) {
                        chosen.insert(&far.name);
                    }
                }
            }
        }
        chosen
    }

    fn inputs(&self, definition: &Definition) -> Vec<&'a Definition> {
        let known = self.current(definition).map(|standing| defined(self.layers, &standing.inputs));
        definition.reads.iter().filter_map(|name| self.layers.get(name)).chain(known.unwrap_or_default()).collect()
    }

    /// Its standing, if it was built from today's text.
    fn current(&self, definition: &Definition) -> Option<&Standing> {
        self.standings.get(&definition.name).filter(|standing| standing.query == definition.query)
    }

    pub fn is_built(&self, definition: &Definition) -> bool {
        self.standings.contains_key(&definition.name)
    }

    /// When its `every` next calls for it, if that is yet to come.
    pub fn next_time(&self, definition: &Definition) -> Option<Timestamp> {
        let (every, last) = (definition.every?, self.current(definition)?.refreshed_at);
        // A refresh from the far future was made under a wrong clock.
        let is_recent = self.now.duration_since(last).unsigned_abs() < every;
        last.checked_add(every).ok().filter(|_| is_recent)
    }

    pub fn must_wait(&self, definition: &Definition) -> bool {
        let Scope::Due { occasion, resting } = self.scope else { return false };
        // The run may have made the very table that a first build lacked.
        let has_new_chance = matches!(occasion, Occasion::Run { .. }) && !self.is_built(definition);
        self.next_time(definition).is_some() || (resting.contains(&definition.name) && !has_new_chance)
    }

    /// Whether a table that is no root, and is read by one, can be read as it is.
    pub fn will_do(&self, definition: &Definition) -> bool {
        matches!(self.scope, Scope::Due { .. }) && self.current(definition).is_some()
    }

    /// Whether it would run its whole query though none of its inputs can have changed.
    pub fn is_needless(&self, definition: &Definition, was_left: impl Fn(&str) -> bool) -> bool {
        let (Scope::Due { occasion: Occasion::Run { idle }, .. }, None, Some(standing)) =
            (self.scope, definition.every, self.current(definition))
        else {
            return false;
        };
        let is_older = |name| self.standings.get(name).is_some_and(|input| input.refreshed_at <= standing.refreshed_at);
        let Standing { is_incremental, error, inputs, .. } = standing;
        // With no table in sight, it may be reading through a function.
        !is_incremental
            && error.is_none()
            && !inputs.is_empty()
            && inputs.iter().all(|input| match input.schema == Layers::HOME {
                true => was_left(&input.name) && is_older(&input.name),
                false => idle.contains(&(input.schema.clone(), input.name.clone())),
            })
    }

    pub fn request(&self, definition: &Definition) -> Request {
        match self.scope {
            Scope::Asked { named, full, verify } if named.contains(&definition.name) => {
                Request { full: *full, verify: *verify }
            }
            _ => Request::default(),
        }
    }
}
