//! What became of a run, for the ledger and for the closing summary.

use std::collections::BTreeMap;

use creel_shared::project::{Column, Share};
use creel_shared::reading::Reason;
use creel_shared::run_id::RunId;
use creel_shared::text::counted;
use creel_shared::window::{Mark, Pass, Window};
use serde::{Deserialize, Serialize};

use crate::{Fields, Status, Trip};

#[derive(Debug, Clone)]
pub struct RunReport {
    pub id: RunId,
    pub status: Status,
    pub window: Option<Window>,
    /// The source's, once this run was loaded on top of the tables.
    pub watermark: Option<Mark>,
    pub pages: PageCounts,
    /// The first few of the pages that were not read, by URL.
    pub missed: Vec<MissedPage>,
    /// The run was stopped before it had tried every request.
    pub cut_short: bool,
    pub reached_max_pages: bool,
    /// Links that lead outside `hosts`.
    pub links_outside: u64,
    /// Archived responses of no page kind that the source has today.
    pub ignored: u64,
    /// Some page kind's files were all loaded before.
    pub has_no_new_file: bool,
    /// Empty unless the gates were judged.
    pub tables: Vec<TableReport>,
    /// On a published run, these were waived.
    pub trips: Vec<Trip>,
}

impl RunReport {
    /// Whether the run is partial by more than `max_failed_pages` allows.
    pub fn lacks_too_much(&self, allowed: Share) -> bool {
        let unread = self.pages.unread();
        self.cut_short || allowed.is_exceeded_by(unread, self.pages.all())
    }

    /// One process would not have come to this step yet. To publish it would put its rows before those of the steps
    /// that must still be fetched.
    pub(crate) fn is_set_aside(&self) -> bool {
        self.cut_short && self.window.as_ref().is_some_and(|window| window.is_early)
    }

    /// Why the status is not a success, in one line.
    pub fn error(&self) -> Option<String> {
        let example = self.missed.first().map(|page| format!(", such as {}: {}", page.url, page.reason));
        let example = example.unwrap_or_default();
        match self.status {
            Status::Held => Some(self.trips.iter().map(Trip::to_string).collect::<Vec<_>>().join("; ")),
            Status::Failed if self.is_set_aside() => {
                Some("it was set aside, since a step before it did not succeed; it will be fetched again".to_owned())
            }
            Status::Failed if self.missed.is_empty() && self.ignored > 0 => {
                Some("no response is of a page kind that the source has; `match` and `was` assign them".to_owned())
            }
            Status::Failed => Some(format!("no page was read{}", example.replacen(", such as", ";", 1))),
            Status::Partial | Status::Interrupted if self.cut_short => Some("the run was cut short".to_owned()),
            Status::Partial if self.reached_max_pages => {
                Some(format!("`max_pages` was reached, with {} not read", counted(self.pages.unread(), "page")))
            }
            Status::Partial => Some(format!("{} not read{example}", counted(self.pages.unread(), "page"))),
            _ => None,
        }
    }

    /// Each table that has fields which no earlier run had, with those. A run tells of them only once it is published.
    pub fn new_fields(&self) -> impl Iterator<Item = (&str, &[String])> {
        let tables = self.tables.iter().filter(|table| self.status.is_published() && !table.fields.new.is_empty());
        tables.map(|table| (&*table.name, &*table.fields.new))
    }

    pub fn is_a_full_pass(&self) -> bool {
        self.window.as_ref().is_some_and(|window| window.pass == Pass::Full)
    }

    /// Whether its counts say all that there is to say.
    pub fn is_unremarkable(&self) -> bool {
        matches!(self.status, Status::Succeeded | Status::Fetched)
            && self.pages.unread() + self.rows().rejected == 0
            && self.new_fields().next().is_none()
    }

    pub fn rows(&self) -> Counts {
        self.tables.iter().fold(Counts::default(), |sum, table| sum.plus(&table.counts))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PageCounts {
    pub ok: u64,
    pub blocked: u64,
    /// Failed, unexpected, never fetched, or gone where the site itself said that there was a page.
    pub failed: u64,
    /// Gone, behind a `follow` link, as the declared end of its pages, or by `allow_gone`.
    pub gone: u64,
    /// Forbidden by robots.txt, behind a `follow` link.
    pub disallowed: u64,
}

impl PageCounts {
    pub fn all(&self) -> u64 {
        self.ok + self.gone + self.disallowed + self.unread()
    }

    pub fn unread(&self) -> u64 {
        self.blocked + self.failed
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MissedPage {
    pub url: String,
    pub verdict: &'static str,
    pub reason: String,
}

#[derive(Debug, Clone)]
pub struct TableReport {
    pub name: String,
    pub counts: Counts,
    pub fill: Fill,
    pub fields: Fields,
    /// `empty_if` explains the pages that gave no rows, so `min_rows` was waived.
    pub is_declared_empty: bool,
    /// The largest first.
    pub rejects: Vec<RejectGroup>,
    /// The table's mode removes absent rows, and this run could not see what is absent.
    pub incomplete: bool,
    /// Absent rows that stay because their page was not read or a reject may be them.
    pub kept: u64,
    /// Rows that a full pass did not find, and that `upsert` keeps.
    pub lacking: u64,
    /// Rows, among the duplicates, that may correct one which this run could not remove.
    pub deferred: u64,
    /// Rows, among the good ones, of pages that `revisit` did not request.
    pub skipped: u64,
}

/// In a published run, `read` is the sum of the six counts after it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub read: u64,
    pub inserted: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub duplicate: u64,
    pub filtered: u64,
    pub rejected: u64,
    pub deleted: u64,
}

impl Counts {
    /// The rows that came, changed or went. In a full pass, they are what the steps had missed.
    pub fn changed(&self) -> u64 {
        self.inserted + self.updated + self.deleted
    }

    fn plus(self, other: &Self) -> Self {
        Self {
            read: self.read + other.read,
            inserted: self.inserted + other.inserted,
            updated: self.updated + other.updated,
            unchanged: self.unchanged + other.unchanged,
            duplicate: self.duplicate + other.duplicate,
            filtered: self.filtered + other.filtered,
            rejected: self.rejected + other.rejected,
            deleted: self.deleted + other.deleted,
        }
    }

    /// The counts that hold when nothing is published.
    pub(crate) fn unpublished(self) -> Self {
        Self { inserted: 0, updated: 0, unchanged: 0, deleted: 0, ..self }
    }
}

/// How many of some rows have a value of their own in each column that can do without one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fill {
    pub rows: u64,
    pub filled: BTreeMap<String, u64>,
}

impl Fill {
    /// A row that lacks any other column is rejected, and so is seen by `max_rejected`.
    pub(crate) fn watches(column: &Column) -> bool {
        column.optional || column.default.is_some()
    }
}

/// The rejects of one column and reason, with the one whose URL sorts first.
#[derive(Debug, Clone)]
pub struct RejectGroup {
    pub column: String,
    pub reason: Reason,
    pub count: u64,
    pub detail: String,
    pub url: String,
}
