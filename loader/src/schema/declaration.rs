//! A table's shape as its source file declared it. It is stored, so fields may be added but not changed.

use std::collections::BTreeMap;

use creel_shared::project::{Column, Load, Mask};
use serde::{Deserialize, Serialize};

use crate::layout::{Layout, sql_type};
use crate::sql::Columns;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Declaration {
    /// Names and Postgres types.
    pub columns: Vec<(String, String)>,
    pub key: Vec<String>,
    pub load: Load,
    pub history: bool,
    /// The columns by which a run finds the rows that it may touch, where the key does not.
    pub scope: Vec<String>,
    /// By column.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub masks: BTreeMap<String, Masking>,
}

/// All that decides what a masked column stores for a value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Masking {
    kind: String,
    /// A fingerprint of `mask_key`, where the mask uses it.
    key: Option<String>,
}

impl Masking {
    fn of(layout: &Layout, column: &Column) -> Option<Self> {
        let mask = column.mask?;
        let key = layout.source.mask_key.as_ref().filter(|_| mask == Mask::Hash).and_then(|key| key.reveal().ok());
        let derived = key.map(|key| blake3::derive_key("creel mask_key fingerprint", key.expose().as_bytes()));
        Some(Self { kind: mask.to_string(), key: derived.map(|key| blake3::Hash::from(key).to_hex()[..12].to_owned()) })
    }

    fn change(was: Option<&Self>, now: Option<&Self>) -> Option<String> {
        match (was, now) {
            (None, Some(now)) => Some(format!("is now masked by {}", now.kind)),
            (Some(was), None) => Some(format!("was masked by {} and is now clear", was.kind)),
            (Some(was), Some(now)) if was.kind != now.kind => {
                Some(format!("was masked by {} and is now masked by {}", was.kind, now.kind))
            }
            _ => (was != now).then(|| "was masked with another `mask_key`".to_owned()),
        }
    }
}

impl Declaration {
    pub fn of(layout: &Layout) -> Self {
        let table = layout.table;
        let names = |columns: Columns| columns.0.iter().map(|name| name.0.to_owned()).collect();
        let scope = match table.load {
            Load::Upsert | Load::Snapshot => Columns::default(),
            Load::Partition => layout.pick(&table.partition_by),
            // One fact comes under the URLs of many windows.
            Load::Append if layout.source.incremental.is_some() => layout.declared(),
            Load::Append => layout.declared().and(&["_url"]),
            Load::ByPage => Columns::default().and(&["_url"]),
        };
        let masking = |column: &Column| Some((column.name.clone(), Masking::of(layout, column)?));
        Self {
            columns: table.columns.iter().map(|column| (column.name.clone(), sql_type(column).into())).collect(),
            key: names(layout.key()),
            load: table.load,
            history: table.history,
            scope: names(scope),
            masks: table.columns.iter().filter_map(masking).collect(),
        }
    }

    pub fn type_of(&self, column: &str) -> Option<&str> {
        self.columns.iter().find(|(name, _)| name == column).map(|(_, sql_type)| &**sql_type)
    }

    /// How `today` differs in ways that stored rows cannot follow. A new column is not one of them.
    pub fn breaks(&self, today: &Self) -> Vec<String> {
        let added: Vec<&str> =
            today.columns.iter().map(|(name, _)| &**name).filter(|name| self.type_of(name).is_none()).collect();
        let mut breaks: Vec<String> = Vec::new();
        for (name, was) in &self.columns {
            match today.type_of(name) {
                None if added.is_empty() => breaks.push(format!("column {name} was dropped")),
                None => breaks.push(format!("column {name} was dropped or renamed (new: {})", added.join(", "))),
                Some(now) => {
                    let retyped = (now != was).then(|| format!("was {was} and is now {now}"));
                    let remasked = Masking::change(self.masks.get(name), today.masks.get(name));
                    breaks.extend(remasked.into_iter().chain(retyped).map(|change| format!("column {name} {change}")));
                }
            }
        }
        if self.key != today.key {
            breaks.push(format!("the key was ({}) and is now ({})", self.key.join(", "), today.key.join(", ")));
        } else if self.key.is_empty() && self.load != today.load {
            breaks.push(format!("it was loaded by {} and is now loaded by {}", self.load, today.load));
        }
        if self.history && !today.history {
            breaks.push("its history would be deleted".to_owned());
        }
        breaks
    }
}
