//! A table's shape as its source file declared it. It is stored, so fields may be added but not changed.

use creel_shared::project::Load;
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
}

impl Declaration {
    pub fn of(layout: &Layout) -> Self {
        let table = layout.table;
        let names = |columns: Columns| columns.0.iter().map(|name| name.0.to_owned()).collect();
        let scope = match table.load {
            Load::Upsert | Load::Snapshot => Columns::default(),
            Load::Partition => layout.pick(&table.partition_by),
            Load::Append => layout.declared().and(&["_url"]),
            Load::ByPage => Columns::default().and(&["_url"]),
        };
        Self {
            columns: table.columns.iter().map(|column| (column.name.clone(), sql_type(column.kind).into())).collect(),
            key: names(layout.key()),
            load: table.load,
            history: table.history,
            scope: names(scope),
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
                Some(now) if now != was => breaks.push(format!("column {name} was {was} and is now {now}")),
                Some(_) => {}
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
