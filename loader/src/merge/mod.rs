//! Merging a staged run into a table, in two steps so that the gates can stand between them.
//!
//! `plan` writes one row into the changes table for each row that would be touched, and touches none.
//! `apply` carries those changes out. A row that is not in the changes table is never rewritten.
//! Where the table is empty every row is new, so none is listed, and they go straight from staging.

mod keyed;
mod keyless;
#[cfg(test)]
mod tests;
mod unchanged;
mod windowed;

use creel_shared::project::Load;
use creel_shared::reading::ParserVersion;
use creel_shared::run_id::RunId;
use creel_shared::window::Window;
use jiff::Timestamp;

use crate::db::{Db, Result};
use crate::layout::{Layout, Relations};
use crate::ledger::Ledger;
use crate::sql::{Columns, literal, sample, time};
use crate::stage::{PAGES, SHELTERED, Tally};

pub(crate) struct Merge<'a> {
    pub layout: Layout<'a>,
    pub into: &'a Relations,
    /// The columns that the table's scope index covers.
    pub scope: Columns<'a>,
    pub run: RunId,
    pub version: &'a ParserVersion,
    /// When the run had seen all that it would: the end of the versions that it removes.
    pub seen_at: Timestamp,
    pub is_complete: bool,
    /// The staged pages that an earlier run, still going when this one began, fetched later.
    pub overtaken: &'a [i32],
    /// A cluster fetches steps side by side, so a step outranks those before it whatever their fetch times.
    pub is_in_step_order: bool,
    pub window: Option<&'a Window>,
    pub ledger: Ledger,
    pub tally: &'a Tally,
}

#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Plan {
    /// Rows that lost to another of the same run, and those of them that had other values.
    pub losers: u64,
    pub conflicting: u64,
    pub new: u64,
    /// Rows that start a version, and rows in which only untracked columns changed.
    pub changed: u64,
    pub touched: u64,
    /// Rows older than the one that the table has.
    pub stale: u64,
    /// New rows that wait for a complete run.
    pub deferred: u64,
    pub gone: u64,
    /// Rows that are absent and stay all the same.
    pub kept: u64,
    listed: u64,
    is_into_empty: bool,
}

impl Merge<'_> {
    pub async fn plan(&self, db: &mut Db) -> Result<Plan> {
        let Self { layout, .. } = self;
        let is_into_empty = !db.exists(&format!("SELECT FROM {}", self.into.current)).await?;
        self.stage_what_may_differ(db, is_into_empty).await?;
        let joined = layout.key().and(&["_creel_line", "_creel_may_repeat"]);
        db.run(sample(&format!("{} ({joined}), {} (_creel_mask)", layout.staged(), layout.refused()))).await?;
        let stale = self.drop_overtaken(db).await?;
        let [losers, conflicting] =
            if self.tally.may_repeat() { db.counts(keyed::drop_losers(self)).await? } else { [0, 0] };
        let plan = Plan { losers, conflicting, stale, ..Plan::default() };
        if is_into_empty {
            let new = self.tally.good - stale - losers;
            return Ok(Plan { new, listed: new, is_into_empty, ..plan });
        }
        db.run(if layout.is_keyed() { keyed::plan(self) } else { keyless::plan(self) }).await?;
        let count = |change| format!("count(*) FILTER (WHERE _creel_change = '{change}')");
        let counts = ["new", "changed", "touched", "stale", "deferred", "gone", "kept"].map(count).join(", ");
        let [new, changed, touched, stale, deferred, gone, kept, listed] =
            db.counts(format!("SELECT {counts}, count(*) FROM {}", layout.changes())).await?;
        Ok(Plan { new, changed, touched, stale: stale + plan.stale, deferred, gone, kept, listed, ..plan })
    }

    /// What an overtaken page said is out of date. Facts do not age, and `order_by` knows better than the clock.
    async fn drop_overtaken(&self, db: &mut Db) -> Result<u64> {
        let table = self.layout.table;
        if self.overtaken.is_empty() || table.load == Load::Append || table.order_by.is_some() {
            return Ok(0);
        }
        let (lines, place) = (self.overtaken_lines(), self.layout.place);
        db.run(format!("INSERT INTO {SHELTERED} SELECT {place}, request FROM {PAGES} WHERE line IN ({lines})")).await?;
        db.run(format!("DELETE FROM {} WHERE _creel_line IN ({lines})", self.layout.staged())).await
    }

    fn overtaken_lines(&self) -> String {
        format!("SELECT unnest(ARRAY{:?}::integer[])", self.overtaken)
    }

    pub async fn apply(&self, db: &mut Db, plan: &Plan) -> Result<()> {
        let Self { layout, into, .. } = self;
        if plan.listed == 0 {
            return Ok(());
        }
        if !plan.is_into_empty {
            db.run(sample(&format!("{} ({})", layout.changes(), layout.key().and(&["_creel_change"])))).await?;
        }
        db.run(if layout.is_keyed() { keyed::apply(self, plan) } else { keyless::apply(self, plan) }).await?;
        refresh_statistics(db, layout, into, plan.new + plan.gone).await
    }

    /// Whether rows that the run lacks are removed.
    pub fn removes(&self) -> bool {
        self.layout.table.load == Load::ByPage || (self.could_remove() && self.is_complete)
    }

    /// The staged rows with their lineage and request.
    fn fresh(&self) -> String {
        self.with_lineage(&self.layout.staged())
    }

    fn with_lineage(&self, staged: &str) -> String {
        format!(
            "(SELECT s.*, p.url AS _url, p.fetched_at AS _fetched_at, p.status AS _status, p.raw_key AS _raw_key,
                 {} AS _run_id, {} AS _parser_version, p.request AS _creel_page
              FROM {staged} s JOIN {PAGES} p ON p.line = s._creel_line)",
            literal(self.run),
            literal(self.version),
        )
    }

    /// The rows that a plan changes, each with its `_creel_change`.
    fn listed(&self, plan: &Plan) -> String {
        if plan.is_into_empty {
            format!("(SELECT *, 'new'::text AS _creel_change FROM {} n)", self.fresh())
        } else {
            self.layout.changes()
        }
    }

    /// The table's rows, with their `_creel_tid`, that have the same scope as one of `rows`.
    ///
    /// Left to itself the planner hashes the whole table, since it thinks that cheap. `OFFSET 0` holds it to
    /// one lookup for each scope, and `BETWEEN` keeps that on the index even where a table has few scopes.
    fn in_scope_of(&self, rows: &str) -> String {
        let scope = &self.scope;
        format!(
            "(SELECT o.* FROM (SELECT DISTINCT {scope} FROM {rows} n) n, LATERAL (
                  SELECT o.*, o.ctid AS _creel_tid FROM {current} o
                  WHERE {old} BETWEEN {new} AND {new} AND NOT {differ} OFFSET 0
              ) o)",
            current = self.into.current,
            old = scope.hash("o"),
            new = scope.hash("n"),
            differ = scope.differ("o", "n"),
        )
    }

    /// The requests whose rows stay in this table, joined to the rows `o` and their homes as `u`.
    fn join_shelters(&self, request: &str) -> String {
        format!(
            "LEFT JOIN (SELECT DISTINCT request FROM {SHELTERED} WHERE coalesce(table_place, {place}) = {place}) u
             ON u.request = {request}",
            place = self.layout.place,
        )
    }

    fn seen_at(&self) -> String {
        time(self.seen_at)
    }

    /// In the order of their keys, so that the key's index is filled page by page and need not fit in memory.
    fn insert_new(&self, plan: &Plan) -> String {
        let (layout, stored, in_order) = (&self.layout, self.layout.stored(), keyed::in_key_order(self, "n"));
        let (sorted, rows) = if plan.is_into_empty {
            // Sorted before they take on their lineage, which may double their size.
            (
                layout.staged(),
                format!("{} n", self.with_lineage(&format!("(SELECT * FROM {} n {in_order})", layout.staged()))),
            )
        } else {
            (layout.changes(), format!("{} n WHERE _creel_change = 'new' {in_order}", layout.changes()))
        };
        with_memory_to_sort(
            &sorted,
            &format!("INSERT INTO {} ({stored}) SELECT {stored} FROM {rows}", self.into.current),
        )
    }

    /// Copies versions `o` into the past, closed at the time of their change `n`.
    fn close_versions(&self, versions_and_changes: &str) -> String {
        if !self.layout.table.history {
            return String::new();
        }
        let stored = self.layout.stored();
        format!(
            "INSERT INTO {} ({stored}, _valid_from, _valid_to, _creel_from, _creel_to)
             SELECT {}, o._valid_from, greatest(n._fetched_at, o._valid_from), o._creel_from, {}
             FROM {versions_and_changes};",
            self.into.past,
            stored.of("o"),
            literal(self.run),
        )
    }
}

/// Runs `statement` with the least `work_mem` that sorts `table` in one merge, between 8 and 64 MiB.
/// Short runs sort within the processor's cache, which nearly halves the time.
fn with_memory_to_sort(table: &str, statement: &str) -> String {
    let kibibytes =
        format!("least(greatest(sqrt(pg_relation_size({}::regclass) / 2), 8192), 65536)::int", literal(table));
    format!(
        "SELECT set_config('creel.work_mem', current_setting('work_mem'), true);
         SELECT set_config('work_mem', {kibibytes}::text, true);
         {statement};
         SELECT set_config('work_mem', current_setting('creel.work_mem'), true);"
    )
}

/// Autovacuum never sees a draft, and reaches a live table too late for the next run of the same command.
pub(crate) async fn refresh_statistics(db: &mut Db, layout: &Layout<'_>, into: &Relations, changed: u64) -> Result<()> {
    let current = &into.current;
    let is_outdated =
        format!("SELECT FROM pg_class WHERE oid = {}::regclass AND {changed} > reltuples / 2", literal(current));
    if changed > 0 && layout.is_keyed() && db.exists(&is_outdated).await? {
        db.run(sample(&format!("{current} ({})", layout.key()))).await?;
    }
    Ok(())
}
