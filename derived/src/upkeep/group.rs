//! Groups. Each keeps the counts and totals that its aggregates come from, so that a change is added to them.

use creel_loader::db::{Db, Result};

use super::state::group_by;
use super::{Change, Upkeep, state_table};
use crate::catalog::Column;
use crate::plan::{Aggregate, Col, Function, Group, NodeId};
use crate::scratch::Scratch;
use crate::sql::{listed, spelling, union};

/// A numeric sum has as many decimals as the longest of its terms, and must lose them when that term goes. So a group
/// counts its terms of each scale, all in one number that gives each count this many digits.
const DIGITS: usize = 12;

/// One column of a group's state.
struct Tally {
    name: String,
    /// Its value, as an aggregate over the input.
    of_rows: String,
    /// Columns that sum up a change to the group.
    of_change: Vec<String>,
    /// Its new value, from those columns in `d` and the state in `s`.
    merged: String,
    /// When that cannot be trusted.
    dirty: Option<String>,
}

impl Tally {
    fn total(name: String, of_rows: &str, of_one_row: &str, sql_type: &str) -> Self {
        Self {
            of_rows: format!("coalesce({of_rows}, 0)::{sql_type}"),
            of_change: vec![format!("coalesce(sum({of_one_row} * _w::{sql_type}), 0)::{sql_type} AS {name}")],
            merged: format!("coalesce(s.{name}, 0) + d.{name}"),
            dirty: None,
            name,
        }
    }

    fn count(name: String, argument: impl std::fmt::Display) -> Self {
        Self::total(name, &format!("count({argument})"), &format!("num_nonnulls({argument})"), "bigint")
    }

    /// The extreme holds unless it went and nothing as good came.
    fn extreme(name: String, Aggregate { function, argument, .. }: Aggregate) -> Self {
        let (pick, beats) = if function == Function::Min { ("least", "<=") } else { ("greatest", ">=") };
        let side = |sign, suffix| format!("{function}({argument}) FILTER (WHERE _w {sign} 0) AS {name}{suffix}");
        Self {
            of_rows: format!("{function}({argument})"),
            of_change: vec![side(">", ""), side("<", "_gone")],
            merged: format!("{pick}(d.{name}, s.{name})"),
            dirty: Some(format!("d.{name}_gone {beats} s.{name} AND (d.{name} {beats} s.{name}) IS NOT TRUE")),
            name,
        }
    }

    /// Whether the group's rows write these keys in several ways. If so, the way that is shown may go with a row.
    fn spellings(keys: &[Col]) -> Self {
        let [own, came, shown] = ["", "d.", "s."].map(|of| spelling(keys.iter().map(|key| format!("{of}{key}"))));
        let differ = format!("min({own}) <> max({own})");
        let merged = format!("(d._is_mixed OR s._rows IS NOT NULL AND (s._is_mixed OR {came} <> {shown}))");
        Self {
            name: "_is_mixed".to_owned(),
            of_change: vec![format!("{differ} AS _is_mixed"), "bool_or(_w < 0) AS _has_losses".to_owned()],
            of_rows: differ,
            dirty: Some(format!("d._has_losses AND {merged}")),
            merged,
        }
    }
}

impl Upkeep<'_> {
    /// The state that a group keeps beside its keys, and each aggregate as a column that is computed from it.
    fn tallies(&self, group: &Group) -> (Vec<Tally>, Vec<String>) {
        let (mut tallies, mut results) = (vec![Tally::count("_rows".to_owned(), "true")], Vec::new());
        let mut loose = group.keys.clone();
        loose.retain(|&key| !self.type_of(group.input, key).is_some_and(Column::has_one_spelling));
        tallies.extend((!loose.is_empty()).then(|| Tally::spellings(&loose)));
        for &aggregate @ Aggregate { function, argument, result } in &group.aggregates {
            let (value, count, scales) =
                (format!("{result}_value"), format!("{result}_count"), format!("{result}_scales"));
            let sql_type = self.type_of(group.input, argument).and_then(|column| column.sql_type.split('(').next());
            let mut computed = value.clone();
            match (function, sql_type) {
                (Function::Count, _) => tallies.push(Tally::count(value, argument)),
                (Function::Min | Function::Max, _) => tallies.push(Tally::extreme(value, aggregate)),
                (_, Some(exact @ ("smallint" | "integer" | "bigint" | "numeric"))) => {
                    let mut total =
                        Tally::total(value.clone(), &format!("sum({argument})"), &argument.to_string(), "numeric");
                    if exact == "numeric" {
                        // NaN and the infinities have no scale, and cannot be taken out of a sum.
                        total.dirty = Some(format!("scale(d.{value}) IS NULL"));
                        let [one, two] = [DIGITS, 2 * DIGITS];
                        let unit = format!(
                            "CASE scale({argument}) WHEN 0 THEN 1 WHEN 1 THEN 1e{one} WHEN 2 THEN 1e{two}
                             ELSE ('1e' || {DIGITS} * scale({argument}))::numeric END"
                        );
                        tallies.push(Tally::total(scales.clone(), &format!("sum({unit})"), &unit, "numeric"));
                        computed = format!("round({value}, (length({scales}::text) - 1) / {DIGITS})");
                    }
                    computed = match (function, exact) {
                        (Function::Avg, _) => format!("{computed} / {count}"),
                        (_, "smallint" | "integer") => format!("{computed}::bigint"),
                        _ => computed,
                    };
                    computed = format!("CASE WHEN {count} > 0 THEN {computed} END");
                    tallies.extend([total, Tally::count(count, argument)]);
                }
                // What is taken out of a sum of floats leaves its rounding behind, so such a group is summed again.
                _ => tallies.push(Tally {
                    of_rows: format!("{function}({argument})"),
                    of_change: vec![format!("count({argument}) AS {value}")],
                    merged: format!("CASE WHEN d.{value} = 0 THEN s.{value} END"),
                    dirty: Some(format!("d.{value} > 0")),
                    name: value,
                }),
            }
            results.push(format!("{computed} AS {result}"));
        }
        (tallies, results)
    }

    pub(super) async fn build_group(&self, db: &mut Db, id: NodeId, group: &Group) -> Result<()> {
        let (tallies, results) = self.tallies(group);
        let groups = tallied(group, &tallies, &self.rows(group.input));
        self.create_state(db, id, group.input, &group.keys, &with_results(&groups, &results)).await
    }

    pub(super) async fn advance_group(
        &mut self,
        db: &mut Db,
        scratch: &mut Scratch,
        id: NodeId,
        group: &Group,
    ) -> Result<Option<Change>> {
        let Some(change) = self.settled(db, scratch, group.input).await? else { return Ok(None) };
        let ((tallies, results), keys) = (self.tallies(group), &group.keys);
        let summed = listed(keys, tallies.iter().flat_map(|tally| &tally.of_change).map(|item| &**item));
        let remains = if keys.is_empty() { "true" } else { "coalesce(s._rows, 0) + d._rows > 0" };
        let doubts = Vec::from_iter(tallies.iter().filter_map(|tally| tally.dirty.as_deref()).chain(["false"]));
        let dirty = format!("coalesce({remains} AND ({}), false) AS _dirty", doubts.join(" OR "));
        let shown = keys.iter().map(|key| format!("CASE WHEN s._rows IS NULL THEN d.{key} ELSE s.{key} END AS {key}"));
        let merged = tallies.iter().map(|tally| format!("{} AS {}", tally.merged, tally.name));
        let touched = format!(
            "SELECT {} FROM (SELECT {summed} FROM {change} {}) d LEFT JOIN {} s ON {}",
            listed(shown.chain(merged), ["s.ctid AS _row", &dirty, &format!("{remains} AS _remains")]),
            group_by(keys),
            state_table(self.name, id),
            self.same_keys(group.input, keys, "s", "d"),
        );
        let Some(touched) = scratch.table(db, &touched).await? else { return Ok(None) };
        let kept = listed(keys, tallies.iter().map(|tally| &*tally.name));
        let mut groups = vec![format!("SELECT {kept} FROM {touched} WHERE _remains AND NOT _dirty")];
        let reread = self.dirty_rows(db, scratch, group.input, keys, &touched).await?;
        groups.extend(reread.map(|rows| tallied(group, &tallies, &rows)));
        self.replace(db, scratch, id, &touched, &with_results(&union(groups), &results)).await
    }
}

fn tallied(group: &Group, tallies: &[Tally], rows: &str) -> String {
    let items = Vec::from_iter(tallies.iter().map(|tally| format!("{} AS {}", tally.of_rows, tally.name)));
    format!(
        "SELECT {} FROM ({rows}) r {}",
        listed(&group.keys, items.iter().map(|item| &**item)),
        group_by(&group.keys)
    )
}

fn with_results(groups: &str, results: &[String]) -> String {
    format!("SELECT {} FROM ({groups}) g", listed(["*"], results.iter().map(|result| &**result)))
}
