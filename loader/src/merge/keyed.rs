//! The statements that merge rows by their key: `upsert`, `snapshot`, and `partition` with a key.

use creel_shared::project::{Column, Load};
use creel_shared::value::Type;

use super::{Merge, Plan};
use crate::layout::{HOME, Relations};
use crate::sql::{Ident, literal};
use crate::stage::{PAGES, SHELTERED};

/// Leaves one staged row for each key: the greatest by `order_by`, request and position.
/// Counts the losers, and those that tied on `order_by` yet had other values. A later file corrects an earlier one, so
/// files are in conflict only within themselves.
pub(super) fn drop_losers(merge: &Merge) -> String {
    let layout = &merge.layout;
    let (staged, key) = (layout.staged(), layout.key());
    let tracked = layout.filter(|column| column.track);
    let winners = tracked.map(", ", |column| format!("first_value(s.{column}) OVER rivals"));
    let (newest_first, is_tie) = order_column(merge).map_or((String::new(), "true".to_owned()), |column| {
        let value = ordered("s", column);
        (format!("{value} DESC NULLS LAST,"), format!("{value} IS NOT DISTINCT FROM first_value({value}) OVER rivals"))
    });
    format!(
        r#"WITH ranked AS (
            SELECT s.ctid AS place, row_number() OVER w AS rank,
                {is_tie} AND ROW({values}) IS DISTINCT FROM ROW({winners}) AS conflicts
            FROM {staged} s JOIN {PAGES} p ON p.line = s._creel_line
            WHERE ({staged_key}) IN (SELECT {key} FROM {staged} WHERE _creel_may_repeat)
            WINDOW w AS (PARTITION BY {staged_key} ORDER BY {order}),
                rivals AS (PARTITION BY {staged_key}, CASE WHEN p.is_file THEN p.line END ORDER BY {order})
        ), dropped AS (
            DELETE FROM {staged} s USING ranked r WHERE s.ctid = r.place AND r.rank > 1
        )
        SELECT count(*), count(*) FILTER (WHERE conflicts) FROM ranked WHERE rank > 1"#,
        order = format_args!(r#"{newest_first} p.request COLLATE "C" DESC, s._creel_position DESC"#),
        values = tracked.of("s"),
        staged_key = key.of("s"),
    )
}

pub(super) fn plan(merge: &Merge) -> String {
    let Merge { layout, into, .. } = merge;
    let (changes, stored) = (layout.changes(), layout.stored());
    let values = layout.declared().and(&["_flags"]);
    // Flags follow from the values, so where some are untracked a flag must not start a version either.
    let all_tracked = layout.table.columns.iter().all(|column| column.track);
    let tracked = if all_tracked { values.clone() } else { layout.filter(|column| column.track) };
    let (join_homes, has_moved) = if layout.table.load.removes_absent() {
        (layout.join_homes(into), format!("n._creel_page <> {HOME}"))
    } else {
        (String::new(), "false".to_owned())
    };
    let seen = format!(
        "INSERT INTO {changes} ({stored}, _creel_page, _creel_change)
         SELECT {fresh_columns}, n._creel_page, CASE
             WHEN o._run_id IS NULL THEN 'new'
             WHEN {is_stale} THEN 'stale'
             WHEN {tracked_differ} THEN 'changed'
             WHEN {values_differ} THEN 'touched'
             ELSE 'moved' END
         FROM {fresh} n LEFT JOIN {versions} o ON {same_key} {join_homes}
         WHERE o._run_id IS NULL OR {is_stale} OR {values_differ} OR {has_moved};",
        fresh_columns = stored.of("n"),
        is_stale = is_stale(merge),
        tracked_differ = tracked.differ("n", "o"),
        values_differ = values.differ("n", "o"),
        fresh = merge.fresh(),
        versions = layout.open_versions(into, &stored),
        same_key = layout.key().equal("o", "n"),
    );
    if merge.removes() { seen + &plan_absences(merge) } else { seen }
}

/// Lists the keys that the run lacks, and whether each goes or is kept.
///
/// A link may change only in its query, as with a session id. So a page that was not read, and is no row's
/// own, stands for every page of the same path that the run did not fetch.
fn plan_absences(merge: &Merge) -> String {
    let path_of = |request: &str| format!("substring({request} FROM '^[^?; ]*')");
    let Merge { layout, into, .. } = merge;
    let (key, is_partition) = (layout.key(), layout.table.load == Load::Partition);
    format!(
        "INSERT INTO {changes} ({key}, _fetched_at, _creel_change)
         SELECT {old_key}, {seen_at}, 
             CASE WHEN u.request IS NULL AND r._creel_mask IS NULL AND (m.path IS NULL OR p.request IS NOT NULL)
                 AND NOT {may_be_earlier} THEN 'gone' ELSE 'kept' END
         FROM {covered} o {join_homes} {join_shelters}
         LEFT JOIN (SELECT DISTINCT {key}, _creel_mask FROM {refused}) r ON {was_refused}
         LEFT JOIN (SELECT DISTINCT request FROM {PAGES}) p ON p.request = {HOME}
         LEFT JOIN (
             SELECT DISTINCT {unread_path} AS path FROM {SHELTERED} s WHERE s.table_place IS NULL
                 AND NOT EXISTS (SELECT FROM {current} o {join_homes} WHERE {HOME} = s.request)
         ) m ON m.path = {home_path}
         WHERE NOT EXISTS (SELECT FROM {staged} n WHERE {was_staged});",
        may_be_earlier = merge.may_be_earlier(),
        unread_path = path_of("s.request"),
        home_path = path_of(HOME),
        current = into.current,
        changes = layout.changes(),
        old_key = key.of("o"),
        seen_at = merge.seen_at(),
        covered = if is_partition { merge.covered_partitions() } else { into.current.clone() },
        join_homes = layout.join_homes(into),
        join_shelters = merge.join_shelters(HOME),
        refused = layout.refused(),
        was_refused = key.equal("r", "o"),
        staged = layout.staged(),
        was_staged = key.equal("n", "o"),
    )
}

pub(super) fn apply(merge: &Merge, plan: &Plan) -> String {
    let Merge { layout, into, .. } = merge;
    let Relations { current, since, .. } = into;
    let (changes, key, stored) = (layout.changes(), layout.key(), layout.stored());
    let changed_by = |kinds: &str| format!("{} AND n._creel_change IN ({kinds})", key.equal("o", "n"));
    let mut sql = String::new();
    if plan.touched > 0 {
        sql += &format!(
            "INSERT INTO {since} ({key}, _valid_from, _creel_from)
             SELECT {}, o._fetched_at, o._run_id FROM {current} o JOIN {changes} n ON {} ON CONFLICT DO NOTHING;",
            key.of("o"),
            changed_by("'touched'"),
        );
    }
    if plan.changed + plan.gone > 0 {
        let (ends, run) = (changed_by("'changed', 'gone'"), literal(merge.run));
        let ending = format!("{} o JOIN {changes} n ON {ends}", layout.open_versions(into, &stored));
        sql += &merge.close_versions(&ending);
        if merge.is_in_step_order {
            // No version begins before the one that it follows.
            sql += &format!(
                "INSERT INTO {since} ({key}, _valid_from, _creel_from) SELECT {}, o._valid_from, {run} FROM {ending}
                 WHERE n._creel_change = 'changed' AND n._fetched_at < o._valid_from
                 ON CONFLICT ({key}) DO UPDATE SET _creel_from = {run};",
                key.of("o"),
            );
        }
        sql += &format!("DELETE FROM {since} o USING {changes} n WHERE {ends} AND o._creel_from <> {run};");
    }
    if plan.gone > 0 {
        sql += &format!("DELETE FROM {current} o USING {changes} n WHERE {};", changed_by("'gone'"));
    }
    if plan.changed + plan.touched > 0 {
        let is_updated = changed_by("'changed', 'touched'");
        sql += &format!("UPDATE {current} o SET {} FROM {changes} n WHERE {is_updated};", stored.assign_from("n"));
    }
    if plan.new > 0 {
        sql += &merge.insert_new(plan);
    }
    if layout.table.load.removes_absent() {
        sql += &record_moves(merge, plan);
    }
    sql
}

/// Notes the request that each listed row was seen in, where the merged row does not already say so.
fn record_moves(merge: &Merge, plan: &Plan) -> String {
    let Merge { layout, into, .. } = merge;
    let (Relations { current, homes, .. }, changes, key) = (into, merge.listed(plan), layout.key());
    let run = literal(merge.run);
    format!(
        "UPDATE {homes} h SET _creel_to = {run} FROM {changes} n
         WHERE {is_home} AND h._creel_to IS NULL AND h._creel_page <> n._creel_page;
         INSERT INTO {homes} ({key}, _creel_page, _creel_from)
         SELECT {new_key}, n._creel_page, {run} FROM {changes} n JOIN {current} o ON {is_row} {join_homes}
         WHERE (n._creel_change IN ('moved', 'stale') OR n._creel_page <> n._url) AND n._creel_page <> {HOME};",
        is_home = key.equal("h", "n"),
        new_key = key.of("n"),
        is_row = key.equal("o", "n"),
        join_homes = layout.join_homes(into),
    )
}

/// Whether the fresh row `n` is older than the table's row `o`: by `order_by`, in which NULL is least,
/// then by fetch time. Only runs that overlap can make the fetch time go back.
fn is_stale(merge: &Merge) -> String {
    let mut was_fetched_earlier = "n._fetched_at < o._valid_from".to_owned();
    if merge.is_in_step_order {
        was_fetched_earlier = format!("({was_fetched_earlier} AND {})", merge.is_from_a_run("command = 'import'"));
    }
    let Some(column) = order_column(merge) else { return was_fetched_earlier };
    let (new, old) = (ordered("n", column), ordered("o", column));
    format!(
        "CASE WHEN {new} IS NOT DISTINCT FROM {old} THEN {was_fetched_earlier} ELSE coalesce({new} < {old}, {new} IS NULL) END"
    )
}

fn order_column<'a>(merge: &Merge<'a>) -> Option<&'a Column> {
    merge.layout.table.columns.get(merge.layout.table.order_by?)
}

/// An `ORDER BY` for the rows `alias`, or nothing where they have no key. Bytes sort several times faster than a
/// locale's letters, and in nearly the same order.
pub(super) fn in_key_order(merge: &Merge, alias: &str) -> String {
    let table = merge.layout.table;
    let key: Vec<_> = table.key.iter().map(|&place| ordered(alias, &table.columns[place])).collect();
    if key.is_empty() { String::new() } else { format!("ORDER BY {}", key.join(", ")) }
}

/// Text is ordered by its bytes, so that a rebuild on a server with another locale picks the same winner.
fn ordered(alias: &str, column: &Column) -> String {
    let collation = if matches!(column.stored_kind(), Type::Text | Type::Url) { r#" COLLATE "C""# } else { "" };
    format!("({alias}.{}{collation})", Ident(&column.name))
}
