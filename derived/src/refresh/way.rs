//! How a table is to be refreshed: by following its logs, or else in full and why.

use creel_loader::db::{Db, Result};

use crate::capture::Capture;
use crate::catalog::{Column, Relation};
use crate::error::cause;
use crate::ledger::{Kept, Mode};
use crate::plan::Plan;
use crate::refresher::{Examined, Request};
use crate::sql::union;

/// Fewer logged rows than this are never a large change, however small their tables.
const SMALL_CHANGE: u64 = 5_000;
/// More than this share of the rows that a query reads, in percent, is one.
const LARGE_SHARE: u64 = 30;

/// A plan, and a capture for each of its tables.
pub(super) struct Watched<'a> {
    pub plan: &'a Plan,
    pub tables: Vec<(&'a Relation, Capture)>,
}

/// What one transaction sets out to do.
pub(super) enum Way<'a> {
    /// Follow the changes since a position, unless they turn out to call for a rebuild.
    Advance {
        watched: &'a Watched<'a>,
        position: String,
    },
    Rebuild {
        watched: &'a Watched<'a>,
        reason: String,
    },
    /// Run the query, and keep no state.
    Query {
        reason: String,
    },
}

/// What the logs hold that is new to a reader.
pub(super) enum News<'a> {
    /// The captures that have logged something.
    Changes(Vec<&'a Capture>),
    CallForRebuild {
        reason: String,
    },
}

impl<'a> Watched<'a> {
    /// Captures are in place before the snapshot is taken, so that every later change is logged. Gives the reason if
    /// the query can only be run whole.
    pub async fn of(db: &mut Db, examined: &'a Examined) -> std::result::Result<Self, String> {
        let plan = examined.plan.as_ref().map_err(String::clone)?;
        let mut tables = Vec::new();
        for (relation, places) in plan.tables() {
            let relation = &examined.reading.relations[relation];
            let unwatched = |error| format!("changes to {} cannot be captured yet: {}", relation.quoted, cause(&error));
            tables.push((relation, Capture::ensure(db, relation, &places).await.map_err(unwatched)?));
        }
        Ok(Self { plan, tables })
    }

    pub fn way(&'a self, examined: &Examined, request: Request, kept: Option<Kept>, live: &[Column]) -> Way<'a> {
        let Some(kept) = kept else { return Way::Rebuild { watched: self, reason: "first build".to_owned() } };
        let uncaptured = self.tables.iter().find(|(_, capture)| !kept.captures.contains(&capture.id));
        let reason = match (kept.outdated, kept.position, uncaptured) {
            _ if request.full => "--full was given".to_owned(),
            _ if kept.plan != examined.fingerprint => "its definition changed".to_owned(),
            (Some(why), ..) => why,
            (_, None, _) => "changes were not captured until now".to_owned(),
            (.., Some((table, _))) => format!("{} was altered or replaced", table.quoted),
            _ if live != examined.reading.columns => "its columns changed".to_owned(),
            // `verify` is there to show such edits, so it leaves them.
            _ if kept.is_edited && !request.verify => "it was changed by hand, or restored".to_owned(),
            (None, Some(position), None) => return Way::Advance { watched: self, position },
        };
        Way::Rebuild { watched: self, reason }
    }

    pub async fn news(&'a self, db: &mut Db, position: &str) -> Result<News<'a>> {
        let (mut changed, mut logged) = (Vec::new(), 0);
        for (table, capture) in &self.tables {
            let backlog = Capture::backlog(db, capture.id, position).await?;
            if let Some(gap) = backlog.gap {
                return Ok(News::CallForRebuild { reason: format!("{} {gap}", table.quoted) });
            }
            logged += backlog.rows;
            changed.extend((backlog.rows > 0).then_some(capture));
        }
        if logged > SMALL_CHANGE {
            let enough = logged * 100 / LARGE_SHARE;
            let tables = union(self.tables.iter().map(|(table, _)| format!("SELECT FROM {}", table.quoted)));
            let [rows] = db.counts(format!("SELECT count(*) FROM ({tables} LIMIT {enough}) r")).await?;
            if rows < enough {
                let reason =
                    format!("the change is so large that full is cheaper: {logged} rows came or went, of {rows}");
                return Ok(News::CallForRebuild { reason });
            }
        }
        Ok(News::Changes(changed))
    }
}

impl<'a> Way<'a> {
    pub fn watched(&self) -> Option<&'a Watched<'a>> {
        match self {
            Self::Advance { watched, .. } | Self::Rebuild { watched, .. } => Some(watched),
            Self::Query { .. } => None,
        }
    }

    pub fn mode(&self) -> Mode {
        match self {
            Self::Advance { .. } => Mode::Incremental,
            Self::Rebuild { reason, .. } | Self::Query { reason } => Mode::Full { reason: reason.clone() },
        }
    }

    /// What is left to try when this fails.
    pub fn fallback(&self, cause: &str) -> Option<Self> {
        match self {
            Self::Advance { watched, .. } => Some(Self::Rebuild { watched, reason: format!("upkeep failed: {cause}") }),
            Self::Rebuild { .. } => Some(Self::Query { reason: format!("its state cannot be kept: {cause}") }),
            Self::Query { .. } => None,
        }
    }
}
