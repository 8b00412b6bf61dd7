//! What a run's window changes in a merge: which stored rows it speaks for.

use creel_shared::project::Load;
use creel_shared::window::{Edge, Pass};

use super::Merge;
use crate::db::{Db, Result};
use crate::layout::Layout;
use crate::sql::{Ident, literal, time};
use crate::stage::PAGES;

impl Merge<'_> {
    /// Whether the run has only part of the table. Beside windowed pages there may be others that are read whole.
    pub fn is_a_step(&self) -> bool {
        let (source, own) = (self.layout.source, self.layout.table.page);
        let windowed: Vec<usize> = (0..source.pages.len()).filter(|kind| source.pages[*kind].names_window()).collect();
        self.window.is_some_and(|window| window.pass == Pass::Step)
            && (windowed.is_empty() || windowed.iter().any(|kind| *kind == own || source.leads_to(*kind, own)))
    }

    /// Whether the run removes absent rows if it is complete. A step is never the whole of a `snapshot`.
    pub fn could_remove(&self) -> bool {
        let load = self.layout.table.load;
        load.removes_absent() && !(load == Load::Snapshot && self.is_a_step())
    }

    /// The column that dates a partition, and the window's first and last date.
    fn days(&self) -> Option<(Ident<'_>, [String; 2])> {
        let span = &self.window.filter(|window| window.span.times().is_some())?.span;
        let day = |edge| span.write(edge, Some("%F")).map(|day| format!("{}::date", literal(day)));
        Some((Ident(&self.layout.table.partition_day()?.name), [day(Edge::Start)?, day(Edge::Last)?]))
    }

    /// Whether the row `alias` is of a date that the run asked for. A stray row of another date replaces nothing.
    pub(super) fn is_in_window(&self, alias: &str) -> String {
        self.days()
            .map_or("true".to_owned(), |(day, [first, last])| format!("{alias}.{day} BETWEEN {first} AND {last}"))
    }

    /// The stored rows, with their `_creel_tid`, that a `partition` run replaces.
    pub(super) fn covered_partitions(&self) -> String {
        match self.days() {
            None => self.in_scope_of(&self.fresh()),
            // The scope's index holds a hash, so it can find each date but no range of them.
            Some((day, [first, last])) if self.scope.0.len() == 1 => {
                self.in_scope_of(&format!("(SELECT {first} + n AS {day} FROM generate_series(0, {last} - {first}) n)"))
            }
            Some(_) => {
                format!(
                    "(SELECT o.*, o.ctid AS _creel_tid FROM {} o WHERE {})",
                    self.into.current,
                    self.is_in_window("o")
                )
            }
        }
    }

    /// Those, and the ones that its stray rows may repeat.
    pub(super) fn compared_partitions(&self) -> String {
        if self.days().is_none() {
            return self.covered_partitions();
        }
        let strays = format!("(SELECT * FROM {} n WHERE ({}) IS NOT TRUE)", self.fresh(), self.is_in_window("n"));
        format!("({} UNION ALL {})", self.covered_partitions(), self.in_scope_of(&strays))
    }

    /// Whether this run could give the stored fact `o` again: if it makes the same request, or if their windows
    /// overlap. Windows are cut in many ways, so one fact comes under many requests.
    pub(super) fn could_be_given_again(&self, request: &str) -> String {
        let Some((start, end)) = self.window.and_then(|window| window.span.times()) else { return "true".to_owned() };
        if self.layout.source.repeats_across_windows(self.layout.table) {
            return "true".to_owned();
        }
        let (start, end) = (time(start), time(end));
        let overlaps = self.is_from_a_run(&format!("(window_end <= {start} OR window_start >= {end}) IS NOT TRUE"));
        // All of a query's windows go by one name, and are not one request.
        let query = self.layout.source.pages[self.layout.table.page].query.as_ref();
        let has_own_name = !query.is_some_and(|query| query.text.names_window());
        format!("({has_own_name} AND {request} IN (SELECT request FROM {PAGES}) OR {overlaps})")
    }

    /// Whether the `snapshot` row `o` may be of a time before this full pass, which then says nothing of it: it came
    /// by an older backfill, or `start` has moved since.
    pub(super) fn may_be_earlier(&self) -> String {
        let Layout { source, table, .. } = self.layout;
        match self.window.and_then(|window| window.span.times()) {
            Some((start, _)) if table.load == Load::Snapshot && source.is_windowed(table) => {
                self.is_from_a_run(&format!("window_start < {}", time(start)))
            }
            _ => "false".to_owned(),
        }
    }

    pub(super) fn is_from_a_run(&self, condition: &str) -> String {
        let chosen = format!("WHERE source = {} AND {condition}", literal(&self.layout.source.name));
        format!("o._run_id IN (SELECT id FROM creel.runs {chosen} UNION SELECT id FROM {} {chosen})", self.ledger.runs)
    }

    /// How many of the table's keys the run has neither as a row nor as a reject.
    pub async fn count_absent(&self, db: &mut Db) -> Result<u64> {
        let (layout, same_key) = (&self.layout, self.layout.key().equal("n", "o"));
        let lacks = |rows: String| format!("NOT EXISTS (SELECT FROM {rows} n WHERE {same_key})");
        let (current, staged, refused) = (&self.into.current, lacks(layout.staged()), lacks(layout.refused()));
        let [absent] = db.counts(format!("SELECT count(*) FROM {current} o WHERE {staged} AND {refused}")).await?;
        Ok(absent)
    }
}
