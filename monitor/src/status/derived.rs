//! How each derived table stands. One that reads a table which lags, lags too.

use std::collections::BTreeMap;

use creel_derived::{Definition, Lag, Layers};
use creel_loader::db::{Db, Result};
use jiff::Timestamp;
use serde::Serialize;

use super::trouble::{self, Kind, Level, Trouble};
use crate::phrases::{ago, amount};

#[derive(Debug, Default, Serialize)]
pub struct DerivedHealth {
    #[serde(rename = "derived")]
    pub name: String,
    /// The moment that it equals its query as of, so no waiting change is older. None if it was never built.
    pub refreshed_at: Option<Timestamp>,
    /// Rows of its inputs that came or went since; an update counts twice. None where that cannot be known.
    pub changes_waiting: Option<u64>,
    /// The derived table beneath it whose lag it shares.
    pub waits_for: Option<String>,
    /// The worst first.
    pub troubles: Vec<Trouble>,
}

pub(super) fn never_built(layers: &Layers) -> Vec<DerivedHealth> {
    layers.all().iter().map(|definition| DerivedHealth::of(definition, &Lag::default(), Timestamp::MIN)).collect()
}

pub(super) async fn read(db: &mut Db, layers: &Layers, at: Timestamp) -> Result<Vec<DerivedHealth>> {
    let (mut tables, mut readers) = (Vec::new(), BTreeMap::<String, Vec<usize>>::new());
    for (place, definition) in layers.all().iter().enumerate() {
        tables.push(match Lag::of(db, definition).await {
            Ok(lag) => {
                for input in definition.reads.iter().chain(&lag.derived_inputs) {
                    readers.entry(input.clone()).or_default().push(place);
                }
                DerivedHealth::of(definition, &lag, at)
            }
            Err(error) => DerivedHealth {
                name: definition.name.clone(),
                troubles: vec![Trouble::unreadable("its lag", error)],
                ..DerivedHealth::default()
            },
        });
    }
    // Those in trouble first, so that a table is blamed on one of them rather than on one that is merely not due.
    let mut causes =
        Vec::from_iter(tables.iter().filter(|table| table.lags()).map(|table| (table.level(), table.name.clone())));
    causes.sort_by_key(|(level, _)| (level.is_none(), *level));
    for (level, cause) in causes {
        let mut reached = vec![cause.clone()];
        while let Some(input) = reached.pop() {
            for &place in readers.get(&input).into_iter().flatten() {
                if let Some(reader) =
                    tables.get_mut(place).filter(|table| table.waits_for.is_none() && table.name != cause)
                {
                    reader.wait_for(&cause, level);
                    reached.push(reader.name.clone());
                }
            }
        }
    }
    Ok(tables)
}

impl DerivedHealth {
    fn of(definition: &Definition, lag: &Lag, at: Timestamp) -> Self {
        let refresh = refresh(&definition.name);
        let trouble = |level, kind, text: String| Trouble::new(level, kind, text, refresh.clone());
        let found = match (&lag.error, lag.refreshed_at) {
            (Some(error), _) => {
                Some(trouble(Level::Failing, Kind::Failed, format!("its last refresh failed: {error}")))
            }
            (None, None) => {
                Some(trouble(Level::Warning, Kind::NeverBuilt, format!("{} has no table yet", definition.path)))
            }
            (None, Some(_)) if lag.is_redefined => Some(trouble(
                Level::Warning,
                Kind::Edited,
                format!("{} has changed since its last refresh", definition.path),
            )),
            (None, Some(time)) => {
                behind(definition, lag, time, at).map(|text| trouble(Level::Warning, Kind::Behind, text))
            }
        };
        Self {
            name: definition.name.clone(),
            refreshed_at: lag.refreshed_at,
            changes_waiting: Some(lag.changes).filter(|changes| *changes > 0 || (lag.sees_all && lag.upset.is_none())),
            waits_for: None,
            troubles: Vec::from_iter(found),
        }
    }

    fn level(&self) -> Option<Level> {
        self.troubles.first().map(|trouble| trouble.level)
    }

    fn lags(&self) -> bool {
        !self.troubles.is_empty() || self.changes_waiting.is_some_and(|changes| changes > 0)
    }

    fn wait_for(&mut self, cause: &str, level: Option<Level>) {
        self.waits_for = Some(cause.to_owned());
        if let Some(level) = level.filter(|level| self.level().is_none_or(|own| *level < own)) {
            let text = format!("it depends on {}.{cause}, which is not up to date", Layers::HOME);
            self.troubles.push(Trouble::new(level, Kind::Behind, text, refresh(&self.name)));
            trouble::sort(&mut self.troubles);
        }
    }
}

/// A name that a shell would take apart is left out, which refreshes every table.
fn refresh(name: &str) -> [String; 1] {
    let is_plain = !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    [if is_plain { format!("refresh {name}") } else { "refresh".to_owned() }]
}

/// A table with an `every` is meant to lag, and is late only once it has missed a turn.
fn behind(definition: &Definition, lag: &Lag, refreshed_at: Timestamp, at: Timestamp) -> Option<String> {
    let age = at.duration_since(refreshed_at).unsigned_abs();
    if definition.every.is_some_and(|every| age < every.saturating_mul(2)) {
        return None;
    }
    let what = match &lag.upset {
        Some(why) => why.clone(),
        None if lag.changes > 0 => format!("{} waiting", amount(lag.changes, "change")),
        None if definition.every.is_some() && !lag.sees_all => "it has missed its `every`".to_owned(),
        None => return None,
    };
    Some(format!("{what}; last refreshed {}", ago(refreshed_at, at)))
}
