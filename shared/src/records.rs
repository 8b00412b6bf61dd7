//! What one response holds for one table. Each record that was read is a row, a reject or filtered.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::reading::Record;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TableReading {
    /// The table's place in its source.
    pub table: usize,
    pub records: Records,
    /// How many more were read, and left out by `where`.
    pub filtered: u64,
    /// How many records have each field: a file's columns, or a JSON record's members as `price.amount`.
    pub fields: BTreeMap<String, u64>,
    /// For each column, in how many rows its `default` stood in. It may be shorter than the columns.
    pub defaulted: Vec<u64>,
}

impl TableReading {
    pub fn empty(table: usize) -> Self {
        Self { table, ..Self::default() }
    }
}

pub type Visit<'a> = &'a mut dyn FnMut(Record) -> ControlFlow<()>;

/// Parses a file again, and blocks while it does. It fails only if the bytes can no longer be read.
pub type Reread = dyn Fn(Visit) -> Result<(), String> + Send + Sync;

#[derive(Serialize, Deserialize)]
pub enum Records {
    Held(Vec<Record>),
    /// Too many to hold. The file has been read once, so its verdict is settled. To serialize it is an error.
    #[serde(skip)]
    Streamed {
        count: usize,
        reread: Arc<Reread>,
    },
}

impl Records {
    pub fn count(&self) -> usize {
        match self {
            Self::Held(records) => records.len(),
            Self::Streamed { count, .. } => *count,
        }
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Record) -> ControlFlow<()>) -> Result<(), String> {
        match self {
            Self::Held(records) => {
                let _ = records.iter().try_for_each(visit);
                Ok(())
            }
            Self::Streamed { reread, .. } => reread(&mut |record| visit(&record)),
        }
    }

    /// Changes each record, now or as it streams.
    pub fn amend(&mut self, change: impl Fn(&mut Record) + Send + Sync + 'static) {
        match self {
            Self::Held(records) => records.iter_mut().for_each(change),
            Self::Streamed { reread, .. } => {
                let unchanged = reread.clone();
                *reread = Arc::new(move |visit: Visit| {
                    unchanged(&mut |mut record| {
                        change(&mut record);
                        visit(record)
                    })
                });
            }
        }
    }
}

impl Default for Records {
    fn default() -> Self {
        Self::Held(Vec::new())
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Held(records) => records.fmt(f),
            Self::Streamed { count, .. } => write!(f, "{count} streamed records"),
        }
    }
}
